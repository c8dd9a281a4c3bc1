package usercluster

import (
	"context"
	"errors"
	"slices"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/internal/hub/fleet"
	"github.com/evacuator/evacuator/internal/hub/tenancy"
	"github.com/evacuator/evacuator/internal/process/kubeconfig"
)

// serve has the hub itself evacuate a cluster. The controllers run even if the
// apply has failed: they hold then, and their records say so.
func (t *turn) serve(ctx context.Context) (err error) {
	if err := t.connect(ctx); err != nil || !t.standing.connected.Good() {
		return err
	}
	if t.standing.applied, err = t.keepApplied(ctx); err != nil {
		return err
	}
	t.standing.available = t.member().Run(t.evacuationOptions(), t.pauseSources())
	return nil
}

func (t *turn) connect(ctx context.Context) error {
	fault, err := t.loadKubeconfig(ctx)
	switch {
	case err != nil:
		return err
	// When a namespace is deleted, its Secrets go first.
	case fault == nil || t.cluster.DeletionTimestamp != nil && t.memory.kubeconfig != nil:
		t.standing.connected = t.member().Connect(t.memory.kubeconfig)
	default:
		t.member().Disconnect()
		t.standing.connected = *fault
	}
	if !t.standing.connected.Good() {
		t.memory.applied = attempt{} // Nothing watches for drift meanwhile.
	}
	return nil
}

func (t *turn) loadKubeconfig(ctx context.Context) (fault *fleet.State, err error) {
	data, err := tenancy.Secret(ctx, t.live, t.cluster)
	if _, withheld := errors.AsType[*tenancy.SecretError](err); withheld {
		return new(fleet.Statef(v1alpha1.UserClusterSecretUnavailable, "%v", err)), nil
	} else if err != nil {
		return nil, err
	}
	loaded, refusal := kubeconfig.Untrusted(data)
	if refusal != nil {
		return new(fleet.Statef(v1alpha1.UserClusterKubeconfigRefused, "The kubeconfig in Secret %s %v", t.cluster.Spec.KubeconfigSecretRef.Name, refusal)), nil
	}
	t.memory.kubeconfig = loaded
	return nil, nil
}

// evacuationOptions are what a manager for this cluster would be given.
func (t *turn) evacuationOptions() controllers.Options {
	options, settings := t.Evacuation, t.neighbours.Settings(t.cluster)
	options.InfraNamespace, options.MachineNamespace = t.cluster.Namespace, string(t.cluster.Spec.MachineNamespace)
	options.ClusterName, options.RequireClusterLabel = settings.ClusterName, settings.RequireClusterLabel
	options.ExpectedPolicies, options.WindDown = settings.ExpectedPolicies, settings.WindDown
	options.HookNamespaces = slices.Clone(options.HookNamespaces)
	for _, namespace := range t.cluster.Spec.HookNamespaces {
		options.HookNamespaces = append(options.HookNamespaces, string(namespace))
	}
	slices.Sort(options.HookNamespaces)
	options.HookNamespaces = slices.Compact(options.HookNamespaces)
	return options
}
