package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/evacuator/evacuator/test/fixture"
)

// The service account that config/rbac binds its roles to.
const (
	Namespace      = "evacuator-system"
	ServiceAccount = "evacuator"
)

// Values for InfraAccess.Features.
const (
	NoFeatures  = "none"
	AllFeatures = "status,migrate,restart,hosts"
)

// InfraAccess says what an infra kubeconfig may do.
type InfraAccess struct {
	// Namespace is where the VMIs are.
	Namespace string
	// Features is the --features of hack/create-infra-kubeconfig.sh. The default is the script's.
	Features string
	// Account names the service account. Kubeconfigs with different features need different ones.
	Account string
	// ClusterAPI names the Cluster, if the user cluster is one of Cluster API.
	ClusterAPI string
}

// Credentials are the manager's kubeconfigs.
type Credentials struct {
	User, Infra Kubeconfig
	// Management is empty without Cluster API. With it, Cluster names the Cluster in its context's namespace.
	Management Kubeconfig
	Cluster    string
}

// SetupSite is Setup with every infra feature, for a user cluster of either Machine API.
// A manager for Cluster API gets no right to machine-controller's Machines.
func SetupSite(ctx context.Context, dir string, site fixture.Options) (Credentials, error) {
	userAdmin, access := Kubeconfig(site.UserKubeconfig), InfraAccess{Namespace: site.InfraNamespace, Features: AllFeatures}
	if site.Managed == nil {
		return Setup(ctx, dir, userAdmin, Kubeconfig(site.InfraKubeconfig), access)
	}
	// Tenants may share the namespace, and each one's account names its own Lease.
	access.ClusterAPI, access.Account = site.Managed.Name, ServiceAccount+"-"+site.ClusterName
	credentials, err := Setup(ctx, dir, userAdmin, Kubeconfig(site.InfraKubeconfig), access)
	if err != nil {
		return credentials, err
	}
	if _, err := userAdmin.Kubectl(ctx, "delete", "role,rolebinding", "evacuator-machines", "--namespace", fixture.MachineNamespace); err != nil {
		return credentials, err
	}
	credentials.Management, credentials.Cluster = Kubeconfig(filepath.Join(dir, "manager-management.kubeconfig")), site.Managed.Name
	return credentials, Kubeconfig(site.Managed.ManagementKubeconfig).CreateManagementKubeconfig(ctx, site.Managed.Namespace, credentials.Management)
}

// Setup installs Evacuator in a user cluster and writes the manager's kubeconfigs into dir.
func Setup(ctx context.Context, dir string, userAdmin, infraAdmin Kubeconfig, access InfraAccess) (Credentials, error) {
	credentials := Credentials{
		User:  Kubeconfig(filepath.Join(dir, "manager-user.kubeconfig")),
		Infra: Kubeconfig(filepath.Join(dir, "manager-infra.kubeconfig")),
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return credentials, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := userAdmin.Install(ctx); err != nil {
			return err
		}
		return userAdmin.WriteAccountKubeconfig(ctx, Namespace, ServiceAccount, credentials.User)
	})
	group.Go(func() error { return infraAdmin.CreateInfraKubeconfig(ctx, access, credentials.Infra) })
	return credentials, group.Wait()
}

// Install applies the CRDs and the user cluster's roles, but not the Deployment.
func (k Kubeconfig) Install(ctx context.Context) error {
	for _, name := range []string{"config/crd", "config/manager/namespace.yaml", "config/rbac"} {
		if err := k.Apply(ctx, name); err != nil {
			return err
		}
	}
	_, err := k.Kubectl(ctx, "wait", "--for=condition=Established", "--timeout=1m",
		"crd/evacuations.evacuator.dev", "crd/evacuationpolicies.evacuator.dev", "crd/evacuationhooks.evacuator.dev")
	return err
}

// Apply applies a YAML file or a kustomization directory of the checkout.
func (k Kubeconfig) Apply(ctx context.Context, name string) error {
	path, err := Path(name)
	if err != nil {
		return err
	}
	source := "--kustomize"
	if filepath.Ext(path) == ".yaml" {
		source = "--filename"
	}
	_, err = k.Kubectl(ctx, "apply", "--server-side", source, path)
	return err
}

// ApplyPolicy applies an EvacuationPolicy's YAML and waits until a manager has accepted it.
func (k Kubeconfig) ApplyPolicy(ctx context.Context, manifest string) error {
	for _, args := range [][]string{{"apply"}, {"wait", "--for=condition=Ready", "--timeout=1m"}} {
		if _, err := k.KubectlWithInput(ctx, manifest, append(args, "--filename=-")...); err != nil {
			return err
		}
	}
	return nil
}

// WriteAccountKubeconfig writes a kubeconfig with a new token of an existing service account.
func (k Kubeconfig) WriteAccountKubeconfig(ctx context.Context, namespace, account string, target Kubeconfig) error {
	token, err := k.Kubectl(ctx, "create", "token", account, "--namespace", namespace, "--duration=720h")
	if err != nil {
		return err
	}
	return k.WriteEdited(target, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
		*user = clientcmdapi.AuthInfo{Token: strings.TrimSpace(token)}
	})
}

// WriteEdited writes a changed copy of the current context. It replaces the
// target in one step, as the kubelet does with a mounted Secret.
func (k Kubeconfig) WriteEdited(target Kubeconfig, edit func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) error {
	config, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: string(k)}).Load()
	if err == nil {
		err = clientcmdapi.MinifyConfig(config)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", k, err)
	}
	current := config.Contexts[config.CurrentContext]
	edit(config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo])
	partial := string(target) + ".partial"
	if err := clientcmd.WriteToFile(*config, partial); err != nil {
		return err
	}
	return os.Rename(partial, string(target))
}

// CreateInfraKubeconfig writes what hack/create-infra-kubeconfig.sh prints.
func (k Kubeconfig) CreateInfraKubeconfig(ctx context.Context, access InfraAccess, target Kubeconfig) error {
	args := []string{access.Namespace, "--name", cmp.Or(access.Account, ServiceAccount)}
	if access.Features != "" {
		args = append(args, "--features", access.Features)
	}
	if access.ClusterAPI != "" {
		args = append(args, "--cluster-api", access.ClusterAPI)
	}
	return k.writePrinted(ctx, target, "hack/create-infra-kubeconfig.sh", args...)
}

// CreateManagementKubeconfig writes what hack/create-management-kubeconfig.sh prints.
func (k Kubeconfig) CreateManagementKubeconfig(ctx context.Context, namespace string, target Kubeconfig) error {
	return k.writePrinted(ctx, target, "hack/create-management-kubeconfig.sh", namespace)
}

func (k Kubeconfig) writePrinted(ctx context.Context, target Kubeconfig, name string, args ...string) error {
	script, err := Path(name)
	if err != nil {
		return err
	}
	cmd, err := k.Command(ctx, script, args...)
	if err != nil {
		return err
	}
	kubeconfig, err := output(cmd)
	if err != nil {
		return err
	}
	return os.WriteFile(string(target), []byte(kubeconfig), 0o600)
}
