package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/internal/process/preflight"
	"github.com/evacuator/evacuator/internal/process/supervise"
	"github.com/evacuator/evacuator/pkg/pause"
)

// startTimeout turns a start that hangs into a fault, so that the cluster's VMIs are told.
const startTimeout = time.Minute

var errSlowStart = fmt.Errorf("its objects could not be read, or its lease taken, within %s; see the hub's log", startTimeout)

var starting = Statef(v1alpha1.UserClusterProgressing, "Reading the cluster and taking its lease")

// run is Evacuator for one cluster, over one link and with one set of options.
type run struct {
	board
	member       *Member
	link         *link
	options      controllers.Options
	pauseSources func() ([]pause.Source, error)
}

// missingRights is the fault of a kubeconfig that may not do all that Evacuator does.
type missingRights []access.Right

func (m missingRights) Error() string { return "The kubeconfig may not " + access.Describe(m) }

// keepUp starts the manager again whenever it fails, until ctx ends.
func (r *run) keepUp(ctx context.Context) {
	for backoff := initialBackoff; ctx.Err() == nil; {
		startedAt := time.Now()
		err := r.manage(ctx)
		if ctx.Err() != nil {
			return
		}
		if time.Since(startedAt) > 2*backoff.Cap {
			backoff = initialBackoff
		}
		if missing, found := errors.AsType[missingRights](err); found {
			r.show(Statef(v1alpha1.UserClusterAccessDenied, "%v; %s", missing, bindRoles))
		} else {
			r.show(Failed(v1alpha1.UserClusterManagerUnavailable, "evacuate the cluster", err))
		}
		select {
		case <-ctx.Done():
		case <-time.After(backoff.Step()):
		}
	}
}

func (r *run) manage(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(logr.NewContext(ctx, r.member.log))
	defer cancel(nil)
	defer time.AfterFunc(startTimeout, func() {
		if state := r.read(); !state.Good() && state.Reason != v1alpha1.UserClusterLeaseHeld {
			cancel(errSlowStart)
		}
	}).Stop()
	mgr, err := r.newManager(ctx, cancel)
	if err != nil {
		return err
	}
	options := r.options
	options.Registry = r.member.registry()
	if options.PauseSources, err = r.pauseSources(); err != nil {
		return err
	}
	if err := r.member.fleet.options.Infra.Add(ctx, mgr, options); err != nil {
		return err
	}
	if err := cmp.Or(r.checkRights(ctx, mgr), r.watchForDrift(ctx, mgr), mgr.Add(r.announcer(mgr))); err != nil {
		return err
	}
	return cmp.Or(mgr.Start(ctx), context.Cause(ctx))
}

func (r *run) newManager(ctx context.Context, abort func(error)) (manager.Manager, error) {
	identity := fmt.Sprintf("evacuator-hub_%s_%s", r.member.fleet.identity, r.member.uid)
	lease, err := newLease(r.link.config, identity, func(holder string) {
		r.show(Statef(v1alpha1.UserClusterLeaseHeld, "%s holds the lease %s/%s, so the hub stands by", phrase.Quote(holder), access.LeaseNamespace, access.LeaseName))
	})
	if err != nil {
		return nil, err
	}
	caches, err := r.cacheOptions(abort)
	if err != nil {
		return nil, err
	}
	return manager.New(r.link.config, manager.Options{
		Scheme:         controllers.NewScheme(),
		MapperProvider: controllers.NewMapper,
		Cache:          caches,
		NewCache:       supervise.StoppableCache(ctx),
		BaseContext:    func() context.Context { return ctx },
		// The manager itself would log each stop as a lost election. Its faults reach the state.
		Logger:     funcr.New(func(string, string) {}, funcr.Options{}),
		Controller: config.Controller{Logger: r.member.log},
		Metrics:    metricsserver.Options{BindAddress: "0"},

		LeaderElection:                      true,
		LeaderElectionID:                    access.LeaseName,
		LeaderElectionResourceLockInterface: lease,
		LeaderElectionReleaseOnCancel:       true,
	})
}

func (r *run) cacheOptions(abort func(error)) (cache.Options, error) {
	options := controllers.CacheOptions(r.options.MachineNamespace)
	options.DefaultWatchErrorHandler = func(ctx context.Context, reflector *toolscache.Reflector, err error) {
		switch {
		case errors.Is(err, errTooLarge):
			abort(errTooLarge)
		case apierrors.IsNotFound(err):
			r.member.noteDrift() // One of our CRDs may have been deleted.
		}
		toolscache.DefaultWatchErrorHandler(ctx, reflector, err)
	}
	authenticated, err := rest.TransportFor(r.link.config)
	options.HTTPClient = &http.Client{Transport: &allowance{next: authenticated, spent: abort}}
	return options, err
}

// checkRights finds what would otherwise fail in the middle of an evacuation.
func (r *run) checkRights(ctx context.Context, mgr manager.Manager) error {
	checker, err := access.NewChecker(r.link.config)
	if err != nil {
		return err
	}
	withMachines, err := machinecontroller.Installed(mgr.GetRESTMapper())
	if err != nil {
		return err
	}
	needs := preflight.UserNeeds{MachineNamespace: r.options.MachineNamespace, DryRun: r.options.DryRun, LeaderElect: true}
	missing, err := checker.Missing(ctx, needs.Rights(withMachines))
	if err != nil || len(missing) == 0 {
		return err
	}
	return missingRights(missing)
}

func (r *run) watchForDrift(ctx context.Context, mgr manager.Manager) error {
	informer, err := mgr.GetCache().GetInformer(ctx, &v1alpha1.EvacuationPolicy{})
	if err != nil {
		return err
	}
	edited := predicate.Or(predicate.TypedGenerationChangedPredicate[*v1alpha1.EvacuationPolicy]{}, predicate.TypedLabelChangedPredicate[*v1alpha1.EvacuationPolicy]{})
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		UpdateFunc: func(before, after any) {
			if edited.Update(event.TypedUpdateEvent[*v1alpha1.EvacuationPolicy]{ObjectOld: before.(*v1alpha1.EvacuationPolicy), ObjectNew: after.(*v1alpha1.EvacuationPolicy)}) {
				r.member.noteDrift()
			}
		},
		DeleteFunc: func(any) { r.member.noteDrift() },
	})
	return err
}

// announcer is started once the caches have synced and the lease is ours.
func (r *run) announcer(mgr manager.Manager) manager.RunnableFunc {
	return func(ctx context.Context) error {
		r.show(Statef(v1alpha1.UserClusterSucceeded, "The hub holds the lease and evacuates the cluster"))
		// No event tells of a policy that was deleted before the watch began.
		for _, name := range r.options.ExpectedPolicies {
			if mgr.GetCache().Get(ctx, client.ObjectKey{Name: name}, &v1alpha1.EvacuationPolicy{}) != nil {
				r.member.noteDrift()
			}
		}
		return nil
	}
}
