package delivery

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/delivery/agentstate"
	"github.com/evacuator/evacuator/internal/delivery/auth"
	"github.com/evacuator/evacuator/internal/delivery/cloudeventpb"
	"github.com/evacuator/evacuator/internal/delivery/presence"
	"github.com/evacuator/evacuator/internal/delivery/wire"
)

const (
	headerSubscriptionID = "subscription-id"
	heartbeatEvery       = 10 * time.Second
	// recheckEvery is how often an idle stream checks the agent's rights and works again. That ends the
	// stream of an agent that has lost access, and covers gaps in the watch.
	recheckEvery = 5 * time.Minute
)

// stream serves one Subscribe call. Only that call's goroutine ever waits for the agent.
type stream struct {
	*Service
	*subscription
	out   grpc.ServerStreamingServer[cloudeventpb.CloudEvent]
	log   logr.Logger
	agent agentstate.Tracker

	// resynced is true once the agent has said which works it has, or has been asked to.
	resynced bool
	// checkedAt is when the agent was last brought up to date. It is zero after a failure.
	checkedAt    time.Time
	nameWaitOver <-chan time.Time
	renewedAt    time.Time
}

func (s *stream) run(ctx context.Context) error {
	heartbeats := s.clock.NewTicker(heartbeatEvery)
	defer heartbeats.Stop()
	if err := s.out.SendHeader(metadata.Pairs(headerSubscriptionID, string(uuid.NewUUID()))); err != nil {
		return err
	}
	s.renewLease(ctx)
	// Until the watch has started, the agent gets only heartbeats.
	started, woken := s.watch.started(), (<-chan struct{})(nil)
	for {
		var err error
		select {
		case <-ctx.Done():
			return nil
		case <-started:
			started, woken = nil, s.woken
		case <-woken:
			err = s.catchUp(ctx)
		case <-s.nameWaitOver:
			err = s.catchUp(ctx)
		case <-heartbeats.C():
			s.renewLease(ctx)
			if err = s.out.Send(wire.Heartbeat()); err == nil && s.watch.hasStarted() {
				err = s.recheck(ctx)
			}
		}
		if err == nil || ctx.Err() != nil {
			continue
		}
		// A refusal or a broken connection ends the stream. An outage of the infra cluster does not, since
		// agents wait up to minutes to reconnect.
		if _, final := status.FromError(err); final {
			return err
		}
		s.log.Error(err, "Cannot bring an agent up to date; retrying", "retryAfter", heartbeatEvery)
	}
}

// renewLease tells every replica that the agent is connected. A failure does not keep the agent from its works.
func (s *stream) renewLease(ctx context.Context) {
	if s.clock.Since(s.renewedAt) < presence.RenewEvery {
		return
	}
	s.renewedAt = s.clock.Now()
	if err := presence.Renew(ctx, s.client, s.cluster, s.renewedAt); err != nil && ctx.Err() == nil {
		s.log.Error(err, "Cannot renew the agent's Lease, by which the hub tells that it is connected; if that is forbidden, apply config/rbac/hub/work-service.yaml")
	}
}

// recheck runs with each heartbeat, and catches up after a failure or when recheckEvery has passed. An
// agent never repeats a failed resync request, so one that has sent none is asked for the status of
// all its works.
func (s *stream) recheck(ctx context.Context) error {
	if s.resynced && s.clock.Since(s.checkedAt) < recheckEvery {
		return nil
	}
	if err := s.catchUp(ctx); err != nil || s.resynced {
		return err
	}
	s.resynced = true
	return s.requestStatus(nil)
}

// catchUp sends everything that the agent lacks.
func (s *stream) catchUp(ctx context.Context) error {
	began := s.clock.Now()
	s.checkedAt = time.Time{}
	user, err := s.gate.Identify(ctx)
	if err != nil {
		return err
	}
	if err := s.gate.Authorize(ctx, user, auth.Subscribe, s.cluster); err != nil {
		return err
	}
	s.readInbox()
	works, err := s.listWorks(ctx, s.cluster)
	if err != nil {
		return err
	}
	diff := s.agent.Compare(works, s.clock.Now())
	for _, item := range diff.Works {
		if err := s.sendWork(ctx, item); err != nil {
			return err
		}
	}
	for _, item := range diff.Removed {
		removed := metav1.ObjectMeta{Namespace: s.cluster, Name: item.Name, UID: item.UID, Generation: item.Generation, DeletionTimestamp: &metav1.Time{Time: s.clock.Now()}}
		if err := s.send(item.Action, &workv1.ManifestWork{ObjectMeta: removed}); err != nil {
			return err
		}
	}
	s.checkedAt = began
	s.agent.DiffSent(diff, s.clock.Now())
	if len(diff.Unnamed) == 0 {
		return nil
	}
	s.nameWaitOver = s.clock.After(agentstate.NameWait)
	return s.requestStatus(diff.Unnamed)
}

func (s *stream) readInbox() {
	posted := s.subscriptions.collect(s.subscription)
	if posted.resync != nil {
		s.resynced = true
		s.agent.Resync(posted.resync.Held)
	}
	for uid, orphan := range posted.orphans {
		s.agent.AddOrphan(uid, orphan)
	}
}

func (s *stream) sendWork(ctx context.Context, item agentstate.Item) error {
	work := &workv1.ManifestWork{}
	err := s.client.Get(ctx, client.ObjectKey{Namespace: s.cluster, Name: item.Name}, work)
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading ManifestWork %s: %w", item.Name, err)
	}
	if work.UID != item.UID {
		// It has just been removed, which wakes this stream again.
		return nil
	}
	if err := s.send(item.Action, work); err != nil {
		return err
	}
	s.agent.Sent(&work.ObjectMeta)
	return nil
}

func (s *stream) send(action wire.Action, work *workv1.ManifestWork) error {
	event, err := wire.Work(action, work, s.clock.Now())
	if err != nil {
		return fmt.Errorf("encoding ManifestWork %s: %w", work.UID, err)
	}
	s.log.V(1).Info("Sending a work", "action", action, "work", work.Name, "uid", work.UID, "generation", work.Generation, "deleting", work.DeletionTimestamp != nil)
	s.metrics.events.WithLabelValues(string(action)).Inc()
	return s.out.Send(event)
}

func (s *stream) requestStatus(uids []types.UID) error {
	event, err := wire.StatusRequest(s.cluster, uids, s.clock.Now())
	if err != nil {
		return err
	}
	return s.out.Send(event)
}
