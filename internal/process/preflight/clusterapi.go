package preflight

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/machine/clusterapi"
	"github.com/evacuator/evacuator/internal/process/access"
)

// Management checks that the management cluster has Cluster API, grants the rights, and has the Cluster, on KubeVirt.
func Management(ctx context.Context, config *rest.Config, name types.NamespacedName, dryRun bool) error {
	rights := access.ManagementReads(name.Namespace)
	if !dryRun {
		rights = append(rights, access.ManagementWrites(name.Namespace)...)
	}
	return check(ctx, "management", config, func(ctx context.Context, c *cluster) error {
		reader, err := c.clusterAPIReader(ctx, config)
		if err != nil {
			return err
		}
		if err := c.requireRights(ctx, rights, "check --management-namespace, or create a kubeconfig with hack/create-management-kubeconfig.sh"); err != nil {
			return err
		}
		switch found, err := lookup.Find[clusterapi.Cluster](ctx, reader, name); {
		case err != nil:
			return err
		case found == nil:
			return &Mistake{c.name, fmt.Sprintf("namespace %s has no Cluster %s", name.Namespace, name.Name), "check --management-namespace and --cluster-name against kubectl get clusters --all-namespaces"}
		case !found.OnKubeVirt():
			return &Mistake{c.name, fmt.Sprintf("Cluster %s is not on KubeVirt", name), "name a Cluster whose infrastructureRef is a KubevirtCluster"}
		default:
			return nil
		}
	})
}

// clusterAPIReader returns a client for the version of Cluster API that the controllers will use.
func (c *cluster) clusterAPIReader(ctx context.Context, config *rest.Config) (client.Reader, error) {
	const fix = "point --management-kubeconfig at the cluster that runs Cluster API"
	// Discovery takes no context.
	bounded := rest.CopyConfig(config)
	bounded.Timeout = timeout
	reader, err := client.New(bounded, client.Options{Scheme: runtime.NewScheme()})
	if err != nil {
		return nil, err
	}
	version, err := clusterapi.ServedVersion(reader.RESTMapper())
	if errors.Is(err, clusterapi.ErrNotInstalled) {
		return nil, &Mistake{c.name, "it has no CRDs of Cluster API in version v1beta2 or v1beta1", fix}
	}
	if err != nil {
		return nil, err
	}
	clusterapi.AddToScheme(reader.Scheme(), version)
	if err := c.require(ctx, version, fix, "clusters", "machines", "machinesets", "machinedeployments"); err != nil {
		return nil, err
	}
	return reader, c.require(ctx, clusterapi.InfrastructureVersion, fix+" with its KubeVirt provider", "kubevirtmachines")
}

// Served checks that the infra cluster lets the manager say that it serves a cluster of Cluster API.
// Without that, host drains would pass the manager by.
func Served(ctx context.Context, infra *rest.Config, infraNamespace, clusterName string) error {
	return check(ctx, "infra", infra, func(ctx context.Context, c *cluster) error {
		return c.requireRights(ctx, access.Served(infraNamespace, clusterName), "run hack/create-infra-kubeconfig.sh with --cluster-api "+clusterName)
	})
}
