package fleet

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/internal/process/supervise"
	"github.com/evacuator/evacuator/pkg/pause"
)

// startTimeout fails a start that hangs, so that the hub reports the outage on the cluster's VMIs.
const startTimeout = time.Minute

// retryTooLarge is long, because each try reads the cluster up to the hub's limit.
const retryTooLarge = 10 * time.Minute

var errSlowStart = fmt.Errorf("its objects could not be read, or its lease taken, within %s; see the hub's log", startTimeout)

// userScheme is shared by all clusters, so nothing may be added to it.
var userScheme = controllers.NewScheme()

var starting = Statef(v1alpha1.UserClusterProgressing, "Reading the cluster and taking its lease")

// Controllers configures the evacuation controllers of one cluster.
type Controllers struct {
	// Infra is the infra cluster's cache and client, which all clusters share.
	Infra   *controllers.SharedInfra
	Options controllers.Options
	// PauseSources is called each time that the controllers start.
	PauseSources func() ([]pause.Source, error)
}

// clusterManager runs one cluster's controllers under a controller-runtime
// manager. It is replaced when the connection or the options change.
type clusterManager struct {
	Controllers
	sharedState
	cluster    *Cluster
	connection *connection
}

// keepRunning starts the manager again whenever it fails, until ctx ends.
func (m *clusterManager) keepRunning(ctx context.Context) {
	for backoff := initialBackoff; ctx.Err() == nil; {
		startedAt := time.Now()
		err := m.runOnce(ctx)
		if ctx.Err() != nil {
			return
		}
		if time.Since(startedAt) > 2*backoff.Cap {
			backoff = initialBackoff
		}
		state, delay := Failed(v1alpha1.UserClusterManagerUnavailable, "evacuate the cluster", err), backoff.Step()
		if state.Reason == v1alpha1.UserClusterTooLarge {
			delay = retryTooLarge
		}
		m.setState(state)
		select {
		case <-ctx.Done():
		case <-time.After(delay):
		}
	}
}

func (m *clusterManager) runOnce(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(logr.NewContext(ctx, m.cluster.log))
	defer cancel(nil)
	defer time.AfterFunc(startTimeout, func() {
		if state := m.getState(); !state.Good() && state.Reason != v1alpha1.UserClusterLeaseHeld {
			cancel(errSlowStart)
		}
	}).Stop()
	rights := newRightsMonitor(m.connection.config, "The kubeconfig", bindRoles)
	mgr, err := m.newManager(ctx, rights.monitoredConfig(), cancel)
	if err != nil {
		return err
	}
	options := m.Options
	options.Registry = m.cluster.registry()
	if options.PauseSources, err = m.PauseSources(); err != nil {
		return err
	}
	if options.ManagementConfig != nil {
		own := newRightsMonitor(options.ManagementConfig, "The hub", GrantClusterAPI)
		if err := own.start(ctx, m.managementRights(), cancel); err != nil {
			return err
		}
		options.ManagementConfig = own.monitoredConfig()
	}
	if err := m.Infra.Add(ctx, pagingManager{mgr}, options); err != nil {
		return err
	}
	needed, err := m.userRights(mgr.GetRESTMapper())
	if err != nil {
		return err
	}
	if err := cmp.Or(rights.start(ctx, needed, cancel), m.watchForDrift(ctx, mgr), mgr.Add(m.reportRunning(mgr))); err != nil {
		return err
	}
	err = mgr.Start(ctx)
	return cmp.Or(context.Cause(ctx), err) // After an abort, the manager's own error is only a symptom.
}

func (m *clusterManager) newManager(ctx context.Context, cluster *rest.Config, abort func(error)) (manager.Manager, error) {
	identity := fmt.Sprintf("evacuator-hub_%s_%s", m.cluster.fleet.identity, m.cluster.uid)
	lease, err := newLease(supervise.GuardLease(cluster, leaseDuration, abort), identity, func(holder string) {
		m.setState(Statef(v1alpha1.UserClusterLeaseHeld, "%s holds the lease %s/%s, so the hub stands by", phrase.Quote(holder), access.LeaseNamespace, access.LeaseName))
	})
	if err != nil {
		return nil, err
	}
	return manager.New(cluster, manager.Options{
		Scheme:         userScheme,
		MapperProvider: lookup.NewSmallMapper,
		Cache:          m.cacheOptions(ctx, abort),
		NewCache:       supervise.StoppableCache(ctx),
		BaseContext:    func() context.Context { return ctx },
		// The manager's log is dropped, since it reports each stop as a lost election. Its errors are reported
		// in the state.
		Logger:     funcr.New(func(string, string) {}, funcr.Options{}),
		Controller: config.Controller{Logger: m.cluster.log},
		Metrics:    metricsserver.Options{BindAddress: "0"},

		LeaderElection:                      true,
		LeaderElectionID:                    access.LeaseName,
		LeaderElectionResourceLockInterface: lease,
		LeaderElectionReleaseOnCancel:       true,
		LeaseDuration:                       new(leaseDuration),
		RenewDeadline:                       new(renewDeadline),
		RetryPeriod:                         new(renewEvery),
	})
}

func (m *clusterManager) cacheOptions(ctx context.Context, abort func(error)) cache.Options {
	options := controllers.CacheOptions(m.Options.MachineNamespace)
	limit := &cacheLimit{maxBytes: maxCacheBytes, exceeded: abort}
	options.NewInformer = func(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
		return backgroundInformer{SharedIndexInformer: limit.newInformer(source, kind, resync, indexers), lifetime: ctx}
	}
	options.DefaultWatchErrorHandler = func(ctx context.Context, reflector *toolscache.Reflector, err error) {
		if apierrors.IsNotFound(err) {
			m.cluster.noteDrift() // One of our CRDs may have been deleted.
		}
		toolscache.DefaultWatchErrorHandler(ctx, reflector, err)
	}
	return options
}

// pagingManager gives the controllers a reader whose lists fit the limits of a response.
type pagingManager struct{ manager.Manager }

func (m pagingManager) GetAPIReader() client.Reader { return InPages(m.Manager.GetAPIReader()) }

// reportRunning returns a runnable, which the manager starts once the caches have synced and the lease
// is ours.
func (m *clusterManager) reportRunning(mgr manager.Manager) manager.RunnableFunc {
	return func(ctx context.Context) error {
		m.setState(Statef(v1alpha1.UserClusterSucceeded, "The hub holds the lease and evacuates the cluster"))
		// No event tells of a policy that was deleted before the watch began.
		for _, name := range m.Options.ExpectedPolicies {
			if mgr.GetCache().Get(ctx, client.ObjectKey{Name: name}, &v1alpha1.EvacuationPolicy{}) != nil {
				m.cluster.noteDrift()
			}
		}
		return nil
	}
}
