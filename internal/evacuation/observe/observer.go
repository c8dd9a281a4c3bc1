package observe

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/planned"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/machine/provider"
	"github.com/evacuator/evacuator/internal/process/access"
	"github.com/evacuator/evacuator/pkg/pause"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// Readers read the clusters.
type Readers struct {
	User, Infra client.Reader
	// Machines reads the cluster that has the Machines: the user cluster, or Cluster API's management cluster.
	Machines client.Reader
}

// Observer gathers snapshots of one user cluster's VMIs.
type Observer struct {
	snapshot.Settings
	InfraNamespace, MachineNamespace string

	// Cached must have the indexes of Observer.IndexUser, Observer.IndexMachines and IndexInfra.
	Cached, Live Readers
	Machines     provider.Provider
	// MachinesCached is false if the Machine CRDs were missing at the start.
	// Machines are then always read live, so that a later installation is not overlooked.
	MachinesCached bool
	// HooksCached is false if the CRD of EvacuationHooks, or a right to them, was missing at the start.
	// Only live views then have any.
	HooksCached bool
	InfraRights *access.Checker
	// UserRights may be nil, if the caller's rights say nothing about the manager's.
	UserRights *access.Checker
	// Recent, if set, lets views reuse a recent read of volumes or of a VMI that is starting, and repeat the last queries.
	Recent       *utilcache.Expiring
	PauseSources []pause.Source
}

// InfraError is a failure to read the infra cluster.
type InfraError struct{ Err error }

func (e *InfraError) Error() string { return "reading the infra cluster: " + e.Err.Error() }

func (e *InfraError) Unwrap() error { return e.Err }

// FromCache returns a view of the VMI of that name, or nil if there is no work for it.
func (o *Observer) FromCache(ctx context.Context, vmiName string, now time.Time) (*View, error) {
	return o.observe(ctx, vmiName, now, nil)
}

// FromServers is FromCache with all that a step relies on read from the API servers.
func (o *Observer) FromServers(ctx context.Context, vmiName string, now time.Time) (*View, error) {
	return o.observe(ctx, vmiName, now, newPass())
}

// Concerns reports whether the caches show an open Evacuation for the VMI, or a mark or request on it.
func (o *Observer) Concerns(ctx context.Context, vmiName string) bool {
	history, historyErr := o.History(ctx, vmiName)
	v, err := o.CachedVMI(ctx, vmiName)
	return historyErr != nil || err != nil || predicate.Asks(v) || o.openIn(history) != nil
}

// CachedVMI returns nil if there is no such VMI. It may also do so for one with no mark, request or status
// annotation.
func (o *Observer) CachedVMI(ctx context.Context, name string) (*vmi.VMI, error) {
	return o.getVMI(ctx, o.Cached.Infra, name)
}

func (o *Observer) observe(ctx context.Context, name string, now time.Time, live *pass) (*View, error) {
	history, err := o.History(ctx, name)
	if err != nil {
		return nil, err
	}
	changed, err := o.changedFor(ctx, name)
	if err != nil {
		return nil, err
	}
	if live == nil && !changed.any() && !o.Concerns(ctx, name) {
		return nil, nil
	}
	view := o.newView(name, live)
	view.Record, view.HasUndoNotes = o.openIn(history), changed.any()
	recordName := history.NextName(name)
	if view.Record != nil {
		recordName = view.Record.Name
	}
	if err := view.gather(ctx, recordName, changed, now); err != nil {
		return nil, err
	}
	if view.Record == nil {
		return view.draft(ctx, recordName, changed, now)
	}
	if !record.Open(view.Record, o.InfraNamespace) {
		return nil, nil // The cache lags, and its next event will say so.
	}
	return view, nil
}

func (o *Observer) openIn(history record.History) *v1alpha1.Evacuation {
	if current := history.Current(o.InfraNamespace); current != nil && !current.Status.Phase.Finished() {
		return current
	}
	return nil
}

// gather reads the parts of a snapshot that every decision needs, in parallel.
func (v *View) gather(ctx context.Context, recordName string, changed changedObjects, now time.Time) error {
	var clusterPause pause.State
	var group errgroup.Group
	group.Go(func() (err error) {
		v.VMI, err = v.observer.getVMI(ctx, v.readers.Infra, v.name)
		return err
	})
	group.Go(func() error {
		clusterPause = v.observer.clusterPause(ctx, v.live(), now)
		return nil
	})
	group.Go(func() (err error) {
		if v.live() {
			if v.Record, err = get[v1alpha1.Evacuation](ctx, v.readers.User, "Evacuation", "", recordName); err != nil {
				return err
			}
		}
		group.Go(func() error { return v.gatherPolicies(ctx) })
		group.Go(func() error { return v.gatherHooks(ctx) })
		return v.gatherMachineAndNode(ctx, changed)
	})
	if err := group.Wait(); err != nil {
		return err
	}
	v.Pause = pause.First(clusterPause, v.ownPause(ctx, now))
	if v.VMI != nil && v.Node != nil {
		v.PlannedSince = planned.Since(v.Node, v.observer.InfraNamespace, annotation.Planned(v.VMI), now)
	}
	return nil
}

// gatherPolicies believes a cache that has none, until the Evacuation has been created. The next decision reads them
// live before any step. Two live lists in a row would make the second wait 100 ms for the API server's cache.
func (v *View) gatherPolicies(ctx context.Context) (err error) {
	reader := v.readers.User
	if v.Record == nil && !v.observer.hasPolicies(ctx) {
		reader = v.observer.Cached.User
	}
	var policies v1alpha1.EvacuationPolicyList
	if err := reader.List(ctx, &policies); err != nil {
		return fmt.Errorf("listing EvacuationPolicies: %w", err)
	}
	if v.Policies = policy.NewSet(policies.Items); len(v.Policies) == 0 {
		v.OnNotice, err = v.observer.firstOnNotice(ctx)
	}
	return err
}

// hasPolicies is false only if the cache shows that there are none.
func (o *Observer) hasPolicies(ctx context.Context) bool {
	var policies v1alpha1.EvacuationPolicyList
	return o.Cached.User.List(ctx, &policies, client.UnsafeDisableDeepCopy) != nil || len(policies.Items) > 0
}

// ClusterPause returns the pause state of the whole cluster, with the annotation read from the cache.
func (o *Observer) ClusterPause(ctx context.Context) pause.State {
	return o.clusterPause(ctx, false, time.Now())
}

func (o *Observer) clusterPause(ctx context.Context, live bool, now time.Time) pause.State {
	readers := o.Cached
	if live {
		readers = o.Live
	}
	for _, source := range o.PauseSources {
		check := source.Check
		if cached, has := source.(pause.CachedSource); has && !live {
			check = cached.CheckCached
		}
		if state := check(ctx); state.Holds() {
			return state
		}
	}
	var namespace corev1.Namespace
	if err := readers.User.Get(ctx, client.ObjectKey{Name: o.MachineNamespace}, &namespace); err != nil {
		return pause.Unknown("Namespace "+o.MachineNamespace, err)
	}
	return pause.First(pause.AnnotatedAt("Namespace", &namespace, now), o.Machines.ClusterPause(ctx, readers.Machines, now))
}

func (v *View) ownPause(ctx context.Context, now time.Time) pause.State {
	var states []pause.State
	if v.Deployment != nil {
		states = append(states, pause.AnnotatedAt(v.Deployment.Kind(), v.Deployment, now))
	}
	if v.Machine != nil {
		states = append(states, pause.AnnotatedAt("Machine", v.Machine, now), v.observer.Machines.MachinePause(ctx, v.machineReader(anyTime), v.Machine, v.Set, v.Deployment))
	}
	if v.Node != nil {
		states = append(states, pause.AnnotatedAt("Node", v.Node, now))
	}
	return pause.First(states...)
}

func (o *Observer) getVMI(ctx context.Context, reader client.Reader, name string) (*vmi.VMI, error) {
	v, err := get[vmi.VMI](ctx, reader, "VMI", o.InfraNamespace, name)
	if err != nil {
		return nil, &InfraError{err}
	}
	return v, nil
}

// get returns nil for an object that does not exist, or whose kind is not installed.
func get[T any, P interface {
	*T
	client.Object
}](ctx context.Context, reader client.Reader, kind, namespace, name string) (P, error) {
	object, err := lookup.Find[T, P](ctx, reader, client.ObjectKey{Namespace: namespace, Name: name})
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("reading %s %s: %w", kind, name, err)
	}
	return object, nil
}
