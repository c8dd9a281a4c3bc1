package controllers

import (
	"context"
	"fmt"
	"net/http"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/observe"
	"github.com/evacuator/evacuator/internal/kubevirt/served"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/machine/clusterapi"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
	"github.com/evacuator/evacuator/internal/machine/provider"
	"github.com/evacuator/evacuator/internal/process/supervise"
)

// announceEvery is how soon a Lease that someone has deleted is back.
const announceEvery = 5 * time.Minute

// machineSource is where a user cluster's Machines are: in that cluster for machine-controller, and in the
// management cluster for Cluster API.
type machineSource struct {
	cluster.Cluster
	provider provider.Provider
	live     client.Reader
	// installed is false if the Machine CRDs are missing.
	installed bool
}

func newMachineSource(ctx context.Context, user manager.Manager, options Options) (*machineSource, error) {
	if options.ManagementConfig == nil {
		installed, err := machinecontroller.Installed(user.GetRESTMapper())
		return &machineSource{user, machinecontroller.Provider{Namespace: options.MachineNamespace}, observe.Share(user.GetAPIReader()), installed}, err
	}
	httpClient, err := rest.HTTPClientFor(options.ManagementConfig)
	if err != nil {
		return nil, fmt.Errorf("making the management cluster's client: %w", err)
	}
	newMapper := NewMapper
	if options.sharesClusters {
		newMapper = lookup.NewSmallMapper
	}
	mapper, err := newMapper(options.ManagementConfig, httpClient)
	if err != nil {
		return nil, fmt.Errorf("making the management cluster's client: %w", err)
	}
	version, err := clusterapi.ServedVersion(mapper)
	if err != nil {
		return nil, err
	}
	management, err := cluster.New(options.ManagementConfig, func(o *cluster.Options) {
		o.Scheme, o.HTTPClient, o.Logger = runtime.NewScheme(), httpClient, user.GetLogger().WithValues("role", "management")
		o.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return mapper, nil }
		o.Cache, o.NewCache = clusterapi.CacheOptions(options.clusterAPIName()), supervise.StoppableCache(ctx)
		clusterapi.AddToScheme(o.Scheme, version)
	})
	if err == nil {
		err = user.Add(management)
	}
	if err != nil {
		return nil, fmt.Errorf("adding the management cluster: %w", err)
	}
	live := management.GetAPIReader()
	if options.sharesClusters {
		live = newRateLimitedReader(live)
	}
	return &machineSource{management, clusterapi.Provider{Cluster: options.clusterAPIName(), Version: version}, observe.Management(observe.Share(observe.Paged(live))), true}, nil
}

// addAnnouncer keeps the Lease by which the infra cluster knows that this Cluster API cluster is served.
func addAnnouncer(user manager.Manager, infra cluster.Cluster, options Options) error {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(coordinationv1.SchemeGroupVersion.WithKind("Lease"), meta.RESTScopeNamespace)
	leases, err := client.New(infra.GetConfig(), client.Options{HTTPClient: infra.GetHTTPClient(), Scheme: user.GetScheme(), Mapper: mapper, FieldOwner: name})
	if err != nil {
		return fmt.Errorf("making the infra cluster's client: %w", err)
	}
	keep, failure := served.Announce, "Cannot tell the infra cluster that this cluster is served, so a drain may leave its VMs to Cluster API's provider"
	if options.WindDown {
		keep, failure = served.Withdraw, "Cannot tell the infra cluster that this cluster is no longer served, so a drain would wait for it"
	}
	return user.Add(manager.RunnableFunc(func(ctx context.Context) error {
		for wait := time.Duration(0); ; {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(wait):
			}
			wait = announceEvery
			attempt, cancel := context.WithTimeout(ctx, writeTimeout)
			if err := keep(attempt, leases, options.InfraNamespace, options.clusterAPIName()); err != nil && ctx.Err() == nil {
				user.GetControllerOptions().Logger.Error(err, failure)
				wait = decide.MaxRecheck
			}
			cancel()
		}
	}))
}
