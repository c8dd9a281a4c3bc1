package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/evacuator/evacuator/internal/evacuation/act"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/drain"
	"github.com/evacuator/evacuator/internal/evacuation/hook"
	"github.com/evacuator/evacuator/internal/evacuation/metrics"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/kubevirt/vmicache"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/internal/process/supervise"
	"github.com/evacuator/evacuator/pkg/vmi"
)

const (
	// name is the field manager and the source of Events.
	name = "evacuator"

	evacuationWorkers = 16
	firstRetry        = 50 * time.Millisecond
)

// Add runs Evacuator under the user cluster's manager, which must not have
// started. It registers the kinds that it needs in that manager's scheme. The
// user cluster must be reachable and have Evacuator's CRDs; the infra cluster may be down.
// The context should be the one that the manager will run with.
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
	// The user manager starts it with its own caches, ahead of the election, so standbys are warm.
	if err := user.Add(infra); err != nil {
		return fmt.Errorf("adding the infra cluster's manager: %w", err)
	}
	return addControllers(ctx, user, infra, func(handle vmiHandler, filter vmiPredicate) source.Source {
		return source.Kind(infra.GetCache(), &vmi.VMI{}, handle, filter)
	}, options)
}

func addControllers(ctx context.Context, user manager.Manager, infra cluster.Cluster, vmis vmiSource, options Options) error {
	observer, err := newObserver(ctx, user, infra, options)
	if err != nil {
		return err
	}
	measured, err := metrics.Register(options.Registry)
	if err != nil {
		return fmt.Errorf("registering metrics: %w", err)
	}
	userWriter := client.WithFieldOwner(user.GetClient(), name)
	infraWriter := client.WithFieldOwner(client.NewNamespacedClient(infra.GetClient(), options.InfraNamespace), name)
	evacuations := &reconciler{
		observer: observer,
		decide:   options.decide,
		actor:    &act.Actor{User: userWriter, Infra: infraWriter, Workloads: observer.Workloads},
		records:  &recordWriter{client: userWriter, events: user.GetEventRecorder(name), metrics: measured, superseded: utilcache.NewExpiring()},
		// It measures the API servers' load, which no other clock would follow.
		rush:  &rush{clock: clock.RealClock{}},
		clock: options.Clock,
	}
	watches := &watches{user: user.GetCache(), vmis: vmis, observer: observer}
	errs := []error{
		addController(user, "evacuation", evacuationWorkers, evacuations, watches.forEvacuations()),
		addController(user, "evacuationpolicy", 1, &policyReconciler{client: userWriter, observer: observer, hookNamespaces: options.HookNamespaces, clock: options.Clock}, watches.forPolicies()),
		addController(user, "evacuationexpiry", 1, &expiryReconciler{client: userWriter, infraNamespace: options.InfraNamespace, retention: options.Retention, clock: options.Clock}, watches.forRecords()),
		user.Add(manager.RunnableFunc(func(ctx context.Context) error {
			measured.Serve(ctx, observer)
			return nil
		})),
	}
	if !options.DryRun {
		runner := &hook.Runner{Config: user.GetConfig(), Mapper: user.GetRESTMapper(), Namespaces: options.HookNamespaces}
		errs = append(errs,
			addController(user, "evacuationanswer", 2, &answerReconciler{infra: infraWriter, observer: observer, rush: evacuations.rush, clock: options.Clock}, watches.forAnswers()),
			addController(user, "evacuationhook", 4, &hookReconciler{
				client: userWriter, observer: observer, runner: runner, events: evacuations.records.events, clock: options.Clock,
			}, watches.forRecords()),
		)
	}
	return errors.Join(errs...)
}

func newObserver(ctx context.Context, user manager.Manager, infra cluster.Cluster, options Options) (*observe.Observer, error) {
	if err := observe.AddKinds(user.GetScheme()); err != nil {
		return nil, fmt.Errorf("registering kinds: %w", err)
	}
	withMachines, err := machinecontroller.Installed(user.GetRESTMapper())
	if err != nil {
		return nil, err
	}
	observer := &observe.Observer{
		Settings:         options.settings(),
		InfraNamespace:   options.InfraNamespace,
		MachineNamespace: options.MachineNamespace,
		Cached:           observe.Readers{User: user.GetCache(), Infra: infra.GetCache()},
		Live:             observe.Readers{User: observe.Share(user.GetAPIReader()), Infra: infra.GetAPIReader()},
		MachinesCached:   withMachines,
		PauseSources:     options.PauseSources,
	}
	if observer.Workloads, err = drain.NewClients(user.GetConfig(), user.GetHTTPClient()); err != nil {
		return nil, fmt.Errorf("making the user cluster's client: %w", err)
	}
	if observer.InfraRights, err = access.NewChecker(infra.GetConfig()); err != nil {
		return nil, fmt.Errorf("making the infra cluster's client: %w", err)
	}
	if err := observe.IndexUser(ctx, user.GetFieldIndexer(), observer.MachinesCached); err != nil {
		return nil, fmt.Errorf("indexing the user cluster: %w", err)
	}
	// Informers that exist before the start are synced before the election.
	for _, kind := range observe.SharedKinds(observer.MachinesCached) {
		if _, err := user.GetCache().GetInformer(ctx, kind); err != nil {
			return nil, fmt.Errorf("watching %T: %w", kind, err)
		}
	}
	return observer, nil
}

// addController caps the backoff, so that a fault that has ended, or a deadline, is never noticed late.
func addController(mgr manager.Manager, name string, workers int, r reconcile.Reconciler, sources []source.Source) error {
	c, err := controller.New(name, mgr, controller.Options{
		Reconciler:              r,
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, decide.MaxRecheck),
		// A process may call Add again after a reconnect.
		SkipNameValidation: new(true),
	})
	if err != nil {
		return fmt.Errorf("making the %s controller: %w", name, err)
	}
	var errs []error
	for _, source := range sources {
		errs = append(errs, c.Watch(source))
	}
	return errors.Join(errs...)
}
