package controllers

import (
	"context"
	"fmt"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/kubevirt/vmicache"
	"github.com/evacuator/evacuator/internal/process/supervise"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// Add runs Evacuator as two managers that share one reconciler. The caller passes the user cluster's
// manager, which has the Machines and Nodes. Add makes the infra cluster's, which has the VMIs.
//
// The user cluster's manager must not have started, and ctx should be the context that it will run
// with. Add registers the kinds that it needs in that manager's scheme. The user cluster must be
// reachable and have Evacuator's CRDs. The infra cluster may be down.
func Add(ctx context.Context, user manager.Manager, infraConfig *rest.Config, options Options) error {
	if err := options.complete(); err != nil {
		return err
	}
	vmis, err := vmicache.Options(infraConfig, options.InfraNamespace, vmicache.Involved)
	if err != nil {
		return fmt.Errorf("making the infra cluster's client: %w", err)
	}
	infra, err := manager.New(infraConfig, manager.Options{
		Scheme:         vmi.NewScheme(),
		MapperProvider: vmi.NewMapper,
		NewCache:       supervise.StoppableCache(ctx),
		Logger:         user.GetLogger().WithValues("role", "infra"),
		Metrics:        metricsserver.Options{BindAddress: "0"},
		Cache:          vmis,
	})
	if err != nil {
		return fmt.Errorf("making the infra cluster's manager: %w", err)
	}
	if err := observe.IndexInfra(ctx, infra.GetFieldIndexer()); err != nil {
		return fmt.Errorf("indexing VMIs: %w", err)
	}
	// The user cluster's manager starts this one along with its own caches, before leader election, so
	// that a standby replica is ready to take over.
	if err := user.Add(infra); err != nil {
		return fmt.Errorf("adding the infra cluster's manager: %w", err)
	}
	// The reconciler runs under the user cluster's manager, and also gets the infra manager's VMI events.
	return addControllers(ctx, pagedManager{user}, infra, func(handle vmiHandler, filter vmiPredicate) source.Source {
		return source.Kind(infra.GetCache(), &vmi.VMI{}, handle, filter)
	}, options)
}

// pagedManager reads long lists in pages. The hub brings a reader of its own, which also limits their size.
type pagedManager struct{ manager.Manager }

func (m pagedManager) GetAPIReader() client.Reader { return observe.Paged(m.Manager.GetAPIReader()) }
