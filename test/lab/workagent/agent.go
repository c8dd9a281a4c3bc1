// Package workagent simulates Open Cluster Management's work agent, v1.3.1, with
// its gRPC driver. Of the work service it knows only the generated types.
//
// It reproduces upstream's quirks: works are stored by name, a resync is sent
// once per connection, a status is sent only when it changes, and feedback lags
// behind the Applied condition. It remembers what it applied in memory, where
// upstream has AppliedManifestWorks and owner references.
package workagent

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pb "github.com/evacuator/evacuator/internal/delivery/cloudeventpb"
	"github.com/evacuator/evacuator/test/lab/workagent/protocol"
)

const syncEvery = 200 * time.Millisecond

// Agent keeps its works from one Run to the next, as upstream's does over a lost connection.
type Agent struct {
	access  protocol.Access
	cluster string
	applier *applier
	log     logr.Logger

	hub   pb.CloudEventServiceClient
	works map[string]*workv1.ManifestWork
}

// New returns the agent of a user cluster.
func New(access protocol.Access, cluster string, user client.Client, log logr.Logger) *Agent {
	return &Agent{
		access: access, cluster: cluster, log: log, works: map[string]*workv1.ManifestWork{},
		applier: &applier{client: user, owned: map[string]map[workv1.ResourceIdentifier]schema.GroupVersionKind{}},
	}
}

// Run is one connection to the hub. It returns when that or the context ends.
func (a *Agent) Run(ctx context.Context) error {
	connection, err := a.access.Dial()
	if err != nil {
		return err
	}
	defer func() { _ = connection.Close() }()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	a.hub = pb.NewCloudEventServiceClient(connection)
	stream, err := protocol.Subscribe(ctx, a.hub, a.cluster)
	if err != nil {
		return err
	}
	events := make(chan *pb.CloudEvent)
	go func() {
		for ctx.Err() == nil {
			event, err := stream.Recv()
			if err != nil {
				cancel(err)
				return
			}
			select {
			case events <- event:
			case <-ctx.Done():
			}
		}
	}()

	err = a.publish(ctx, protocol.ResyncEvent(a.cluster, slices.Collect(maps.Values(a.works))...))
	ticker := time.NewTicker(syncEvery)
	defer ticker.Stop()
	for {
		if err != nil && ctx.Err() == nil {
			a.log.Error(err, "The agent carries on")
		}
		err = nil
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case event := <-events:
			err = a.receive(ctx, event)
		case <-ticker.C:
			for _, work := range a.works {
				err = errors.Join(err, a.sync(ctx, work))
			}
		}
	}
}

func (a *Agent) receive(ctx context.Context, event *pb.CloudEvent) error {
	switch {
	case event.GetType() == protocol.Heartbeat:
		return nil
	case event.GetType() == protocol.Bundles+".status.resync_request":
		return a.resendStatuses(ctx, event)
	}
	work, err := protocol.DecodeWork(event)
	if err == nil && work.Namespace == a.cluster {
		a.store(work)
	}
	return err
}

func (a *Agent) store(work *workv1.ManifestWork) {
	held := a.works[work.Name]
	switch {
	case held == nil || held.UID != work.UID:
		// The same UID under another name is forgotten, and its objects stay.
		maps.DeleteFunc(a.works, func(_ string, other *workv1.ManifestWork) bool { return other.UID == work.UID })
		a.works[work.Name] = work
	case work.DeletionTimestamp != nil:
		held.DeletionTimestamp, held.Generation = work.DeletionTimestamp, work.Generation
	case work.Generation == 0 || work.Generation >= held.Generation:
		work.Finalizers, work.Status = held.Finalizers, held.Status
		a.works[work.Name] = work
	}
}

func (a *Agent) resendStatuses(ctx context.Context, inquiry *pb.CloudEvent) error {
	uids, err := protocol.DecodeInquiry(inquiry)
	for _, work := range a.works {
		if err == nil && (len(uids) == 0 || slices.Contains(uids, work.UID)) {
			event := protocol.StatusEvent(work)
			event.Type = protocol.Bundles + ".status.resync_response"
			err = a.publish(ctx, event)
		}
	}
	return err
}

func (a *Agent) sync(ctx context.Context, work *workv1.ManifestWork) error {
	if work.DeletionTimestamp != nil {
		return a.finalize(ctx, work)
	}
	applied := meta.FindStatusCondition(work.Status.Conditions, workv1.WorkApplied)
	if applied == nil || applied.ObservedGeneration != work.Generation || applied.Status != metav1.ConditionTrue {
		if err := a.report(ctx, work, a.applier.apply); err != nil {
			return err
		}
	}
	return a.report(ctx, work, a.applier.observe)
}

func (a *Agent) finalize(ctx context.Context, work *workv1.ManifestWork) error {
	if gone, err := a.applier.prune(ctx, work.Name, nil); err != nil || !gone {
		return err
	}
	if slices.ContainsFunc(work.Finalizers, func(finalizer string) bool { return finalizer != workv1.ManifestWorkFinalizer }) {
		return nil
	}
	last := work.DeepCopy()
	meta.SetStatusCondition(&last.Status.Conditions, metav1.Condition{Type: "Deleted", Status: metav1.ConditionTrue, Reason: "ManifestsDeleted"})
	if err := a.publish(ctx, protocol.StatusEvent(last)); err != nil {
		return err
	}
	delete(a.works, work.Name)
	return nil
}

// report keeps a changed status only once the hub has taken it.
func (a *Agent) report(ctx context.Context, work *workv1.ManifestWork, change func(context.Context, *workv1.ManifestWork) error) error {
	changed := work.DeepCopy()
	if err := change(ctx, changed); err != nil || equality.Semantic.DeepEqual(work.Status, changed.Status) {
		return err
	}
	if err := a.publish(ctx, protocol.StatusEvent(changed)); err != nil {
		return err
	}
	work.Status = changed.Status
	return nil
}

func (a *Agent) publish(ctx context.Context, event *pb.CloudEvent) error {
	_, err := a.hub.Publish(ctx, &pb.PublishRequest{Event: event})
	return err
}
