package harness

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HubAccount is the service account that config/rbac/hub binds its roles to.
const HubAccount = "evacuator-hub"

// HubOptions says how to run the hub.
type HubOptions struct {
	// Kubeconfig is the one from SetupHub.
	Kubeconfig Kubeconfig
	// Flags come last, so they override the harness's own.
	Flags []string
	// LogFile is required. A restarted hub appends to it.
	LogFile string
}

// SetupHub installs the hub's CRDs and roles in the infra cluster, and writes its
// kubeconfig into dir. Features name further files of config/rbac/hub, such as "restart".
func SetupHub(ctx context.Context, dir string, infraAdmin Kubeconfig, features ...string) (Kubeconfig, error) {
	names := []string{"config/crd/hub", "config/manager/namespace.yaml", "config/rbac/hub"}
	for _, feature := range features {
		names = append(names, "config/rbac/hub/"+feature+".yaml")
	}
	for _, name := range names {
		if err := infraAdmin.Apply(ctx, name); err != nil {
			return "", err
		}
	}
	if _, err := infraAdmin.Kubectl(ctx, "wait", "--for=condition=Established", "--timeout=1m", "crd/userclusters.evacuator.dev", "crd/commands.evacuator.dev"); err != nil {
		return "", err
	}
	kubeconfig := Kubeconfig(filepath.Join(dir, "hub.kubeconfig"))
	return kubeconfig, infraAdmin.WriteAccountKubeconfig(ctx, Namespace, HubAccount, kubeconfig)
}

// Onboard gives the hub an identity in a user cluster, with the roles of config/onboarding, and writes its kubeconfig.
func (k Kubeconfig) Onboard(ctx context.Context, target Kubeconfig) error {
	if err := k.Apply(ctx, "config/onboarding"); err != nil {
		return err
	}
	return k.WriteAccountKubeconfig(ctx, Namespace, ServiceAccount, target)
}

// PutSecret stores a kubeconfig in a Secret, for a UserCluster to name.
func (k Kubeconfig) PutSecret(ctx context.Context, namespace, name string, kubeconfig Kubeconfig) error {
	return k.PutSecretValue(ctx, namespace, name, "kubeconfig", kubeconfig)
}

// PutSecretValue is PutSecret with another key.
func (k Kubeconfig) PutSecretValue(ctx context.Context, namespace, name, key string, kubeconfig Kubeconfig) error {
	data, err := os.ReadFile(string(kubeconfig))
	if err != nil {
		return err
	}
	manifest, err := json.Marshal(&corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Data:       map[string][]byte{key: data},
	})
	if err == nil {
		_, err = k.KubectlWithInput(ctx, string(manifest), "apply", "--server-side", "--force-conflicts", "--filename=-")
	}
	return err
}

// StartHub starts cmd/hub and returns once it is ready. It is controlled through the same type as a manager.
func StartHub(ctx context.Context, opts HubOptions) (*Manager, error) {
	hub, err := LaunchHub(ctx, opts)
	if err != nil {
		return nil, err
	}
	return hub.readyOrKilled(ctx)
}

// LaunchHub starts cmd/hub and does not wait for it. The context bounds only the build.
func LaunchHub(ctx context.Context, opts HubOptions) (*Manager, error) {
	return launch(ctx, "hub", opts.LogFile, append([]string{"--kubeconfig=" + string(opts.Kubeconfig)}, opts.Flags...))
}
