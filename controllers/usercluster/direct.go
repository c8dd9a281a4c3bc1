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

// serveDirectly has the hub itself evacuate a cluster, through its kubeconfig. The controllers run
// even if the apply has failed: they treat the cluster as paused, and its Evacuations say why.
func (s *scope) serveDirectly(ctx context.Context) (err error) {
	if err := s.connect(ctx); err != nil || !s.conditions.connected.Good() {
		return err
	}
	if s.conditions.applied, err = s.keepApplied(ctx); err != nil {
		return err
	}
	// They wait for the first apply, which brings their CRDs.
	if s.conditions.applied != applying || s.remote().Running() {
		s.runControllers()
	}
	return s.checkVMs(ctx)
}

func (s *scope) runControllers() {
	if s.reconcileRequested() {
		s.remote().Retry()
	}
	s.conditions.available = s.remote().Run(s.controllers())
}

func (s *scope) connect(ctx context.Context) error {
	fault, err := s.checkCluster(ctx)
	if fault == nil && err == nil {
		fault, err = s.loadKubeconfig(ctx)
	}
	switch {
	case err != nil:
		return err
	// Deleting a namespace removes its Secrets at once, so offboarding falls back on the last kubeconfig.
	case fault == nil || s.cluster.DeletionTimestamp != nil && s.memory.kubeconfig != nil:
		s.conditions.connected = s.remote().Connect(s.memory.kubeconfig)
	default:
		s.remote().Disconnect()
		s.conditions.connected = *fault
	}
	if !s.conditions.connected.Good() {
		s.memory.applied = attempt{} // Nothing watches for drift while disconnected, so apply again after reconnecting.
	}
	return nil
}

func (s *scope) loadKubeconfig(ctx context.Context) (fault *fleet.State, err error) {
	data, err := tenancy.Secret(ctx, s.live, s.cluster)
	if _, unavailable := errors.AsType[*tenancy.SecretError](err); unavailable {
		return new(fleet.Statef(v1alpha1.UserClusterSecretUnavailable, "%v", err)), nil
	} else if err != nil {
		return nil, err
	}
	loaded, refusal := kubeconfig.Untrusted(data)
	if refusal != nil {
		return new(fleet.Statef(v1alpha1.UserClusterKubeconfigRefused, "The kubeconfig in Secret %s %v", s.cluster.KubeconfigSecret().Name, refusal)), nil
	}
	tenancy.QualifyService(s.cluster, loaded.Config)
	s.memory.kubeconfig = loaded
	return nil, nil
}

func (s *scope) controllers() fleet.Controllers {
	return fleet.Controllers{Infra: s.sharedInfra, Options: s.evacuationOptions(), PauseSources: s.pauseSources()}
}

// evacuationOptions returns the options for this cluster's controllers, whether the hub or a delivered manager runs them.
func (s *scope) evacuationOptions() controllers.Options {
	options, settings := s.Evacuation, s.neighbours.Settings(s.cluster)
	options.InfraNamespace, options.MachineNamespace = s.cluster.Namespace, string(s.cluster.Spec.MachineNamespace)
	options.ClusterName, options.RequireClusterLabel = settings.ClusterName, settings.RequireClusterLabel
	options.ExpectedPolicies, options.WindDown = settings.ExpectedPolicies, settings.WindDown
	if options.ManagementNamespace = settings.ManagementNamespace; options.ManagementNamespace != "" {
		options.ManagementConfig = s.management.config
	}
	options.PauseSources = nil // They are in pauseSources.
	options.HookNamespaces = slices.Clone(options.HookNamespaces)
	for _, namespace := range s.cluster.Spec.HookNamespaces {
		options.HookNamespaces = append(options.HookNamespaces, string(namespace))
	}
	slices.Sort(options.HookNamespaces)
	options.HookNamespaces = slices.Compact(options.HookNamespaces)
	return options
}
