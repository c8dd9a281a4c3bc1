package pause

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/pkg/pause"
)

// List returns all that the plugin can resume in a user cluster.
func List(ctx context.Context, tenant *connect.Tenant) ([]Pause, error) {
	pauses := []Pause{}
	err := visit(ctx, tenant, func(t target, object metav1.Object) {
		if p := t.pauseOf(object); p != nil {
			pauses = append(pauses, *p)
		}
	})
	return pauses, err
}

// visit calls back with the whole cluster and each of its parts.
func visit(ctx context.Context, tenant *connect.Tenant, visitor func(target, metav1.Object)) error {
	whole := target{kind: wholeCluster}
	namespace := whole.object(tenant)
	if err := tenant.Client.Get(ctx, client.ObjectKeyFromObject(namespace), namespace); err != nil {
		return err
	}
	visitor(whole, namespace)
	if err := visitMachines(ctx, tenant.Machines, visitor); err != nil {
		return err
	}
	nodes, err := listMetadata(ctx, tenant.Client, corev1.SchemeGroupVersion.WithKind(nodeKind.apiKind), "")
	for i := range nodes {
		visitor(target{nodeKind, nodes[i].Name}, &nodes[i])
	}
	return err
}

// visitMachines calls back with the cluster's pools and Machines, and with none of another cluster in the same namespace.
func visitMachines(ctx context.Context, machines *connect.Machines, visitor func(target, metav1.Object)) error {
	if !machines.Installed {
		return nil
	}
	machineSets, err := machines.ListSets(ctx, machines.Client)
	if err != nil {
		return err
	}
	pools := sets.New[types.UID]()
	for i := range machineSets {
		set := &machineSets[i]
		if pools.Insert(set.DeploymentUID); set.DeploymentUID == set.UID {
			visitor(target{setKind, set.Name}, set)
		}
	}
	deployments, err := listMetadata(ctx, machines.Client, machines.API().GroupVersion.WithKind(deploymentKind.apiKind), machines.Namespace)
	if err != nil {
		return err
	}
	for i := range deployments {
		if !machines.Managed() || pools.Has(deployments[i].UID) {
			visitor(target{deploymentKind, deployments[i].Name}, &deployments[i])
		}
	}
	all, err := machines.ListMachines(ctx, machines.Client)
	for i := range all {
		visitor(target{machineKind, all[i].Name}, &all[i])
	}
	return err
}

func listMetadata(ctx context.Context, reader client.Reader, kind schema.GroupVersionKind, namespace string) ([]metav1.PartialObjectMetadata, error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	err := reader.List(ctx, list, client.InNamespace(namespace))
	return list.Items, err
}

// InManagement returns the pauses in a management cluster that the plugin cannot end. Each message says how to.
func InManagement(ctx context.Context, machines *connect.Machines) ([]string, error) {
	if !machines.Managed() {
		return nil, nil
	}
	ctx, stopCache := context.WithCancel(ctx)
	defer stopCache()
	cached, err := machines.Cache(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the management cluster: %w", err)
	}
	all, err := machines.ListMachines(ctx, cached)
	if err != nil {
		return nil, err
	}
	states := []pause.State{machines.ClusterPause(ctx, cached, time.Now())}
	for i := range all {
		set, deployment, err := machines.OwnersOf(ctx, cached, &all[i])
		if err != nil {
			return nil, err
		}
		states = append(states, machines.MachinePause(ctx, cached, &all[i], set, deployment))
	}
	var messages []string
	for _, state := range states {
		if state.Holds() {
			messages = append(messages, state.Message)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(messages))), nil
}
