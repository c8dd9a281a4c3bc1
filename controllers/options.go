package controllers

import (
	"cmp"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	kubevirtv1 "kubevirt.io/api/core/v1"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/pkg/pause"
)

// DefaultRetention is how long finished records are kept.
const DefaultRetention = 7 * 24 * time.Hour

// Options configure Evacuator for one user cluster. Only InfraNamespace is required.
type Options struct {
	// InfraNamespace is where the cluster's VMIs are.
	InfraNamespace string
	// ClusterName tells this cluster's VMIs from others in the same namespace.
	ClusterName string
	// MachineNamespace is where the Machines are. The default is kube-system.
	MachineNamespace string
	// ManagementConfig, if set, reaches the cluster in which Cluster API keeps this cluster's Machines. That cluster must be up
	// when Add is called. ClusterName and ManagementNamespace then name the Cluster, and MachineNamespace only has the pause annotation.
	ManagementConfig    *rest.Config
	ManagementNamespace string
	// DefaultEvictionStrategy is the infra cluster's default, for VMIs that have none.
	DefaultEvictionStrategy kubevirtv1.EvictionStrategy
	// MaxDelay forces every evacuation that has lasted this long. Zero is no limit.
	MaxDelay time.Duration
	// RequirePolicy holds a node with no policy rather than delete its Machine at once.
	RequirePolicy bool
	// ExpectedPolicies name policies that hold every node while one of them is missing.
	ExpectedPolicies []string
	// RequireClusterLabel leaves out VMIs whose labels do not name this cluster.
	RequireClusterLabel bool
	// WindDown starts no evacuation, and cancels those under way unless they are past undoing. Use it
	// before an uninstall.
	WindDown bool
	// DryRun records what would happen and changes nothing else.
	DryRun bool
	// HookNamespaces are where hooks may act. With none, every hook fails.
	HookNamespaces []string
	// PauseSources can pause the whole cluster, besides the annotation.
	PauseSources []pause.Source
	// Retention is how long finished records are kept. The default is DefaultRetention.
	Retention time.Duration
	// Registry takes the metrics. The default is controller-runtime's.
	Registry prometheus.Registerer
	// Clock tells the time. The default is the real one.
	Clock clock.PassiveClock
	// OnFault is called with an error when evacuations cannot be recorded in the user cluster, and with nil
	// once they can. It suits a readiness probe, and must not block.
	OnFault func(error)

	decide   decide.Func
	freshFor time.Duration
	// sharesClusters is true if other user clusters have the same infra and management clusters.
	sharesClusters bool
}

func (o *Options) complete() error {
	if o.InfraNamespace == "" {
		return errors.New("the options have no InfraNamespace")
	}
	if onClusterAPI := o.ManagementConfig != nil; onClusterAPI != (o.ManagementNamespace != "") || onClusterAPI && o.ClusterName == "" {
		return errors.New("a cluster of Cluster API's needs all of the options ManagementConfig, ManagementNamespace and ClusterName")
	}
	o.MachineNamespace = cmp.Or(o.MachineNamespace, metav1.NamespaceSystem)
	o.Retention = cmp.Or(o.Retention, DefaultRetention)
	o.freshFor = cmp.Or(o.freshFor, freshFor)
	if o.OnFault == nil {
		o.OnFault = func(error) {}
	}
	if o.Registry == nil {
		o.Registry = ctrlmetrics.Registry
	}
	if o.Clock == nil {
		o.Clock = clock.RealClock{}
	}
	if o.DryRun {
		o.decide = decide.DryRun
	} else if o.decide == nil {
		o.decide = decide.Next
	}
	return nil
}

func (o *Options) clusterAPIName() types.NamespacedName {
	return types.NamespacedName{Namespace: o.ManagementNamespace, Name: o.ClusterName}
}

func (o *Options) settings() snapshot.Settings {
	return snapshot.Settings{
		ClusterName: o.ClusterName, ManagementNamespace: o.ManagementNamespace, DefaultEvictionStrategy: o.DefaultEvictionStrategy, MaxDelay: o.MaxDelay,
		RequirePolicy: o.RequirePolicy, ExpectedPolicies: o.ExpectedPolicies, RequireClusterLabel: o.RequireClusterLabel, WindDown: o.WindDown,
	}
}
