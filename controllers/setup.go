package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	utilcache "k8s.io/apimachinery/pkg/util/cache"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/evacuator/evacuator/internal/evacuation/act"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/hook"
	"github.com/evacuator/evacuator/internal/evacuation/metrics"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/internal/process/ondemand"
)

const (
	// name is the field manager and the source of Events.
	name = "evacuator"

	evacuationWorkers = 16
	firstRetry        = 50 * time.Millisecond
)

func addControllers(ctx context.Context, user manager.Manager, infra cluster.Cluster, vmis vmiSource, options Options) error {
	if err := addKinds(user.GetScheme()); err != nil {
		return fmt.Errorf("registering kinds: %w", err)
	}
	machines, err := newMachineSource(ctx, user, options)
	if err != nil {
		return err
	}
	observer, err := newObserver(ctx, user, infra, machines, options)
	if err != nil {
		return err
	}
	measured, err := metrics.Register(options.Registry)
	if err != nil {
		return fmt.Errorf("registering metrics: %w", err)
	}
	actor, err := newActor(user, infra, machines, observer)
	if err != nil {
		return err
	}
	// The other controllers read through their client, so theirs is the manager's, with its cache.
	userWriter := client.WithFieldOwner(user.GetClient(), name)
	failures := &failureLog{metrics: measured, onFault: options.OnFault, streaks: map[string]failureStreak{}}
	evacuations := &reconciler{
		observer: observer,
		decide:   options.decide,
		actor:    actor,
		records:  &recordWriter{client: userWriter, events: user.GetEventRecorder(name), metrics: measured, superseded: utilcache.NewExpiring(), outdated: utilcache.NewExpiring()},
		failures: failures,
		clock:    options.Clock,
		freshFor: options.freshFor,
	}
	watches := &watches{user: user.GetCache(), machines: machines.GetCache(), vmis: vmis, observer: observer}
	errs := []error{
		options.addController(user, "evacuation", evacuationWorkers, evacuations, watches.forEvacuations()),
		options.addController(user, "evacuationpolicy", 1, &policyReconciler{client: userWriter, observer: observer, hookNamespaces: options.HookNamespaces, clock: options.Clock}, watches.forPolicies()),
		options.addController(user, "evacuationexpiry", 1, &expiryReconciler{client: userWriter, rights: observer.UserRights, infraNamespace: options.InfraNamespace, retention: options.Retention, clock: options.Clock}, watches.forRecords()),
		user.Add(manager.RunnableFunc(func(ctx context.Context) error {
			defer failures.clearAll()
			measured.Serve(ctx, observer)
			return nil
		})),
	}
	if !options.DryRun && options.ManagementConfig != nil {
		errs = append(errs, addAnnouncer(user, infra, options))
	}
	if !options.DryRun {
		runner := &hook.Runner{Config: user.GetConfig(), Mapper: user.GetRESTMapper(), Namespaces: options.HookNamespaces}
		notices := &plannedReconciler{actor: actor, observer: observer, clock: options.Clock}
		errs = append(errs,
			options.addController(user, "plannedmaintenance", 1, notices, notices.watches(watches)),
			options.addController(user, "evacuationanswer", 2, &statusAnnotationReconciler{
				infra: actor.Infra, observer: observer, failures: failures, clock: options.Clock,
			}, append(watches.forStatusAnnotations(), failures.changes())),
			options.addController(user, "evacuationhook", 4, &hookReconciler{
				client: userWriter, observer: observer, runner: runner, events: evacuations.records.events, clock: options.Clock,
			}, watches.forRecords()),
		)
	}
	return errors.Join(errs...)
}

// newActor makes clients of its own, which obey act.SendBy. They share the clusters' connections.
func newActor(user, infra, machines cluster.Cluster, observer *observe.Observer) (*act.Actor, error) {
	writerFor := func(c cluster.Cluster) (client.Client, error) {
		return client.New(c.GetConfig(), client.Options{
			HTTPClient: act.PunctualClient(c.GetHTTPClient()), Scheme: c.GetScheme(), Mapper: c.GetRESTMapper(), FieldOwner: name,
		})
	}
	userWriter, userErr := writerFor(user)
	infraWriter, infraErr := writerFor(infra)
	machineWriter, machineErr := writerFor(machines)
	pods, podsErr := corev1client.NewForConfigAndClient(user.GetConfig(), act.PunctualClient(user.GetHTTPClient()))
	if err := cmp.Or(userErr, infraErr, machineErr, podsErr); err != nil {
		return nil, fmt.Errorf("making the clients for writes: %w", err)
	}
	return &act.Actor{User: userWriter, Infra: client.NewNamespacedClient(infraWriter, observer.InfraNamespace), Management: machineWriter, Machines: observer.Machines, Pods: pods}, nil
}

func newObserver(ctx context.Context, user manager.Manager, infra cluster.Cluster, machines *machineSource, options Options) (_ *observe.Observer, err error) {
	observer := &observe.Observer{
		Settings:         options.settings(),
		InfraNamespace:   options.InfraNamespace,
		MachineNamespace: options.MachineNamespace,
		Cached:           observe.Readers{User: user.GetCache(), Infra: infra.GetCache(), Machines: machines.GetCache()},
		Live:             observe.Readers{User: observe.Share(user.GetAPIReader()), Infra: infra.GetAPIReader(), Machines: machines.live},
		Machines:         machines.provider,
		MachinesCached:   machines.installed,
		Recent:           utilcache.NewExpiring(),
		PauseSources:     options.PauseSources,
	}
	if observer.UserRights, err = access.NewChecker(user.GetConfig()); err != nil {
		return nil, fmt.Errorf("making the user cluster's client: %w", err)
	}
	if observer.InfraRights, err = access.NewChecker(infra.GetConfig()); err != nil {
		return nil, fmt.Errorf("making the infra cluster's client: %w", err)
	}
	whyNoHooks, err := observe.WhyNoHooks(ctx, user.GetRESTMapper(), observer.UserRights)
	if err != nil {
		return nil, err
	}
	if observer.HooksCached = whyNoHooks == ""; !observer.HooksCached {
		user.GetControllerOptions().Logger.Info("EvacuationHooks do not run, because " + whyNoHooks + ". They will once this release's CRDs and roles are applied, and get their status after a restart")
	}
	if err := errors.Join(observer.IndexUser(ctx, user.GetFieldIndexer()), observer.IndexMachines(ctx, machines.GetFieldIndexer())); err != nil {
		return nil, fmt.Errorf("indexing the caches: %w", err)
	}
	userKinds, machineKinds := observer.SharedKinds()
	return observer, errors.Join(inform(ctx, user, userKinds), inform(ctx, machines, machineKinds))
}

// inform creates informers before the start, so that they sync before leader election.
func inform(ctx context.Context, c cluster.Cluster, kinds []client.Object) error {
	for _, kind := range kinds {
		if _, err := c.GetCache().GetInformer(ctx, kind); err != nil {
			return fmt.Errorf("watching %T: %w", kind, err)
		}
	}
	return nil
}

// addController caps the retry backoff, so that a deadline, or the end of a fault, is never noticed late.
func (o *Options) addController(mgr manager.Manager, name string, workers int, r reconcile.Reconciler, sources []source.Source) error {
	options := controller.Options{
		Reconciler:              r,
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](firstRetry, decide.MaxRecheck),
		// A process may call Add again after a reconnect.
		SkipNameValidation: new(true),
	}
	if o.sharesClusters {
		options.DefaultFromConfig(mgr.GetControllerOptions())
		return mgr.Add(ondemand.New(name, options, sources...))
	}
	c, err := controller.New(name, mgr, options)
	if err != nil {
		return fmt.Errorf("making the %s controller: %w", name, err)
	}
	var errs []error
	for _, source := range sources {
		errs = append(errs, c.Watch(source))
	}
	return errors.Join(errs...)
}
