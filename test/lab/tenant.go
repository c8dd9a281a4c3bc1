package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/lab/cloudcontroller"
	"github.com/evacuator/evacuator/test/lab/clusterapi"
	"github.com/evacuator/evacuator/test/lab/controlplane"
	"github.com/evacuator/evacuator/test/lab/crds"
	"github.com/evacuator/evacuator/test/lab/kubelet"
	"github.com/evacuator/evacuator/test/lab/machinecontroller"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

// TenantOptions configures a user cluster.
type TenantOptions struct {
	// Name is the cluster's name, and is required.
	Name string
	// InfraNamespace is where its VMs run; tenants may share one. The default is "cluster-" and the name,
	// or with HyperShift "clusters-" and the name.
	InfraNamespace string
	// NoMachines leaves out machine-controller and its CRDs, as with kubeadm or k3s.
	NoMachines bool
	// ClusterAPI makes the tenant's Machines Cluster API's, in the lab's management cluster.
	ClusterAPI bool
	// HyperShift implies ClusterAPI, and names and labels things as HyperShift does.
	HyperShift bool
	// Standalone runs machine-controller as outside KKP, so the VMs' cluster labels are empty.
	Standalone bool
	// CloudController deletes a Node whose VMI is missing, and taints one whose VMI has ended.
	CloudController bool
	// CRDs are installed in the user cluster besides machine-controller's.
	CRDs []*apiextensionsv1.CustomResourceDefinition
}

func (o TenantOptions) usesClusterAPI() bool { return o.ClusterAPI || o.HyperShift }

func (o TenantOptions) usesMachineController() bool { return !o.NoMachines && !o.usesClusterAPI() }

// Tenant is a running user cluster. It starts without nodes. machine-controller's Machines belong in kube-system.
type Tenant struct {
	*controlplane.Cluster
	// TenantOptions has its defaults filled in.
	TenantOptions
	// Managed says where the tenant's Cluster is, and is nil without Cluster API.
	Managed *clusterapi.Cluster
}

// AddTenant starts another user cluster, which runs until the lab stops.
func (l *Lab) AddTenant(ctx context.Context, opts TenantOptions) (*Tenant, error) {
	tenant, err := l.startUserCluster(ctx, opts)
	if err != nil {
		return nil, err
	}
	if err := l.simulate(ctx, tenant); err != nil {
		return nil, err
	}
	return tenant, nil
}

// startUserCluster starts a tenant's real programs, which need no infra cluster.
func (l *Lab) startUserCluster(ctx context.Context, opts TenantOptions) (*Tenant, error) {
	if err := l.reserveName(opts.Name); err != nil {
		return nil, err
	}
	if opts.HyperShift {
		opts.InfraNamespace = cmp.Or(opts.InfraNamespace, clusterapi.HyperShiftNamespace(opts.Name))
	}
	opts.InfraNamespace = cmp.Or(opts.InfraNamespace, "cluster-"+opts.Name)
	definitions := opts.CRDs
	if opts.usesMachineController() {
		definitions = append(crds.Machines(), definitions...)
	}
	cluster, err := controlplane.Start(ctx, controlplane.Options{
		Name:        opts.Name,
		Dir:         filepath.Join(l.Dir, "tenant-"+opts.Name),
		Controllers: true,
		CRDs:        definitions,
	})
	if err != nil {
		return nil, err
	}
	l.onStop(cluster.Stop)
	if opts.usesMachineController() {
		if _, err := cluster.Run("setcontrollers", "--kubeconfig="+cluster.Kubeconfig); err != nil {
			return nil, err
		}
	}
	return &Tenant{Cluster: cluster, TenantOptions: opts}, nil
}

func (l *Lab) reserveName(name string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if name == "" || slices.Contains(l.tenantNames, name) {
		return fmt.Errorf("a tenant needs a name of its own, not %q", name)
	}
	l.tenantNames = append(l.tenantNames, name)
	return nil
}

// simulate starts the simulators that join a tenant to the infra cluster.
func (l *Lab) simulate(ctx context.Context, tenant *Tenant) error {
	if err := l.ensureInfraNamespace(ctx, tenant.InfraNamespace); err != nil {
		return fmt.Errorf("preparing infra namespace %s: %w", tenant.InfraNamespace, err)
	}
	user, err := simulator.Connect(tenant.Config, l.log.WithName(tenant.Name))
	if err != nil {
		return err
	}
	both := simulator.Tenant{Name: tenant.Name, InfraNamespace: tenant.InfraNamespace, User: user, Infra: l.infraSimulators}

	err = kubelet.AddGuests(both)
	if tenant.usesMachineController() {
		opts := machinecontroller.Options{Namespace: metav1.NamespaceSystem}
		if !tenant.Standalone {
			opts.ClusterID, opts.ProjectID = tenant.Name, "project-of-"+tenant.Name
		}
		err = errors.Join(err, machinecontroller.Add(both, opts))
	}
	if tenant.usesClusterAPI() {
		err = errors.Join(err, kubelet.AddPressureConditions(user), l.manage(ctx, tenant, both))
	}
	if tenant.CloudController {
		err = errors.Join(err, cloudcontroller.Add(both))
	}
	if err != nil {
		return fmt.Errorf("adding the simulators of tenant %s: %w", tenant.Name, err)
	}
	l.onStop(user.Start())
	return nil
}

// ensureInfraNamespace also waits for the service account that launcher pods need.
func (l *Lab) ensureInfraNamespace(ctx context.Context, name string) error {
	infra := l.infraSimulators
	if err := infra.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		account, err := simulator.Find[corev1.ServiceAccount](ctx, infra, name, "default")
		return account != nil, err
	})
}
