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

	"github.com/evacuator/evacuator/internal/delivery/auth"
	"github.com/evacuator/evacuator/internal/delivery/cloudeventpb"
	"github.com/evacuator/evacuator/internal/delivery/ledger"
	"github.com/evacuator/evacuator/internal/delivery/wire"
)

const (
	headerSubscriptionID = "subscription-id"
	heartbeatEvery       = 10 * time.Second
	// recheckEvery ends the idle stream of an agent that has lost its right, and covers gaps in the watch.
	recheckEvery = 5 * time.Minute
)

// stream belongs to the goroutine of one Subscribe call, which alone waits for that agent.
type stream struct {
	*Service
	*subscription
	out    grpc.ServerStreamingServer[cloudeventpb.CloudEvent]
	log    logr.Logger
	ledger ledger.Ledger

	// informed is true once the agent has said what it holds, or has been asked.
	informed bool
	// checkedAt is zero while something may be due.
	checkedAt time.Time
	namesDue  <-chan time.Time
}

func (s *stream) run(ctx context.Context) error {
	heartbeats := s.clock.NewTicker(heartbeatEvery)
	defer heartbeats.Stop()
	if err := s.out.SendHeader(metadata.Pairs(headerSubscriptionID, string(uuid.NewUUID()))); err != nil {
		return err
	}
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
		case <-s.namesDue:
			err = s.catchUp(ctx)
		case <-heartbeats.C():
			if err = s.out.Send(wire.Heartbeat()); err == nil && s.watch.hasStarted() {
				err = s.makeUp(ctx)
			}
		}
		if err == nil || ctx.Err() != nil {
			continue
		}
		// A refusal or a broken stream ends it. An outage does not, since agents wait up to minutes to reconnect.
		if _, final := status.FromError(err); final {
			return err
		}
		s.log.Error(err, "Cannot bring an agent up to date; retrying", "retryAfter", heartbeatEvery)
	}
}

// makeUp does what a failure has left undone. An agent never repeats a failed resync, so it is asked instead.
func (s *stream) makeUp(ctx context.Context) error {
	if s.informed && s.clock.Since(s.checkedAt) < recheckEvery {
		return nil
	}
	if err := s.catchUp(ctx); err != nil || s.informed {
		return err
	}
	s.informed = true
	return s.inquire(nil)
}

// catchUp sends all that the agent is owed.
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
	due := s.ledger.Compare(works, s.clock.Now())
	for _, item := range due.Works {
		if err := s.sendWork(ctx, item); err != nil {
			return err
		}
	}
	for _, item := range due.Removed {
		removed := metav1.ObjectMeta{Namespace: s.cluster, Name: item.Name, UID: item.UID, Generation: item.Generation, DeletionTimestamp: &metav1.Time{Time: s.clock.Now()}}
		if err := s.send(item.Action, &workv1.ManifestWork{ObjectMeta: removed}); err != nil {
			return err
		}
	}
	s.checkedAt = began
	s.ledger.Settled(due, s.clock.Now())
	if len(due.Unnamed) == 0 {
		return nil
	}
	s.namesDue = s.clock.After(ledger.NameWait)
	return s.inquire(due.Unnamed)
}

func (s *stream) readInbox() {
	posted := s.subscriptions.collect(s.subscription)
	if posted.resync != nil {
		s.informed = true
		s.ledger.Resync(posted.resync.Held)
	}
	for uid, stray := range posted.strays {
		s.ledger.Found(uid, stray)
	}
}

func (s *stream) sendWork(ctx context.Context, item ledger.Item) error {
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
	s.ledger.Sent(&work.ObjectMeta)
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

func (s *stream) inquire(uids []types.UID) error {
	event, err := wire.Inquiry(s.cluster, uids, s.clock.Now())
	if err != nil {
		return err
	}
	return s.out.Send(event)
}
