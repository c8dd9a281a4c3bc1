package observe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/pkg/vmi"
)

func (v *View) cluster(ctx context.Context) (*snapshot.Cluster, error) {
	cluster, observer := &snapshot.Cluster{}, v.observer
	err := observer.listRecords(ctx, observer.Cached.User, cluster, client.MatchingFields{inEffectIndex: yes}, client.UnsafeDisableDeepCopy)
	if err == nil && (!v.live() || !v.dependsOnEveryone()) {
		err = observer.listMembers(ctx, observer.Cached.User, observer.newView(v.name, nil).machineReader(anyTime), &cluster.Inventory)
	}
	if err == nil && v.live() {
		err = v.readLive(ctx, cluster)
	}
	if err != nil {
		return nil, err
	}
	cluster.WithoutRecord, err = v.withoutRecord(ctx, cluster)
	return cluster, err
}

// readLive replaces what the caches gave by live reads: the Evacuations, and the pool or else every member.
func (v *View) readLive(ctx context.Context, cluster *snapshot.Cluster) error {
	if record.Archived(v.Record) {
		return fmt.Errorf("the label %s hides Evacuation %s from the others; remove it", v1alpha1.ArchivedLabel, v.Record.Name)
	}
	pool := v.scopeIn(&cluster.Inventory)
	var group errgroup.Group
	group.Go(func() error {
		return v.observer.listRecords(ctx, v.readers.User, cluster, client.MatchingLabelsSelector{Selector: record.NotArchived})
	})
	if v.checksClaim() {
		if err := group.Wait(); err != nil {
			return err
		}
	}
	group.Go(func() error {
		if pool == nil {
			return v.observer.listMembers(ctx, v.userReader(ofMembers), v.machineReader(ofMembers), &cluster.Inventory)
		}
		return pool.read(ctx)
	})
	if err := group.Wait(); err != nil || pool == nil {
		return err
	}
	v.scope = pool
	return pool.complete(ctx)
}

// checksClaim reports whether the decision may rest on the claims of others, as it does before a drain and in a clean-up.
func (v *View) checksClaim() bool {
	status := &v.Record.Status
	return status.Claimed && !undo.ChangesOf(v.Node).Draining || status.ControlPlane || v.cleansUp()
}

func (v *View) cleansUp() bool {
	return v.Record.Status.Reached(v1alpha1.StepCancelStarted) || v.Record.Status.Reached(v1alpha1.StepLeftHost)
}

// listRecords keeps those of the Evacuations that other evacuations must take into account.
func (o *Observer) listRecords(ctx context.Context, reader client.Reader, into *snapshot.Cluster, options ...client.ListOption) error {
	var records v1alpha1.EvacuationList
	if err := reader.List(ctx, &records, options...); err != nil {
		return fmt.Errorf("listing Evacuations: %w", err)
	}
	into.Records, into.CutOffs = nil, nil
	for i := range records.Items {
		switch e := &records.Items[i]; {
		case record.Open(e, o.InfraNamespace):
			into.Records = append(into.Records, *e)
		case record.Genuine(e, o.InfraNamespace) && e.HoldsOthers():
			into.CutOffs = append(into.CutOffs, *e)
		}
	}
	slices.SortFunc(into.CutOffs, func(a, b v1alpha1.Evacuation) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

// listMembers lists in parallel, since a live list can wait 100 ms for the API server's cache to catch up with etcd.
func (o *Observer) listMembers(ctx context.Context, nodeReader, machineReader client.Reader, into *budget.Inventory) error {
	var group errgroup.Group
	group.Go(func() (err error) {
		into.Machines, err = o.Machines.ListMachines(ctx, machineReader)
		return err
	})
	group.Go(func() (err error) {
		into.Sets, err = o.Machines.ListSets(ctx, machineReader)
		return err
	})
	group.Go(func() error {
		var nodes corev1.NodeList
		if err := nodeReader.List(ctx, &nodes, client.UnsafeDisableDeepCopy); err != nil {
			return fmt.Errorf("listing Nodes: %w", err)
		}
		into.Nodes = nodes.Items
		return nil
	})
	return group.Wait()
}

func (v *View) withoutRecord(ctx context.Context, cluster *snapshot.Cluster) ([]string, error) {
	var asking vmi.List
	if err := v.observer.Cached.Infra.List(ctx, &asking, client.InNamespace(v.observer.InfraNamespace), client.MatchingFields{askingIndex: yes}); err != nil {
		return nil, &InfraError{err}
	}
	candidates := map[string]bool{}
	for i := range asking.Items {
		name := asking.Items[i].Name
		recorded := slices.ContainsFunc(cluster.Records, func(e v1alpha1.Evacuation) bool { return e.Spec.VMI.Name == name })
		if !recorded && v.ShouldEvacuate(&asking.Items[i]) {
			candidates[name] = true
		}
	}
	if len(candidates) == 0 {
		return nil, nil
	}
	var names []string
	for _, member := range cluster.Members() {
		if candidates[member.Name] {
			names = append(names, member.Name)
		}
	}
	return names, nil
}
