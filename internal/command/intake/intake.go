// Package intake turns signed messages into Commands, once each.
//
// A message's receipt is stored first, then its Commands under names derived from its content, and
// only then is it acknowledged. After a crash at any point, the next delivery finishes the job. Only
// the rate limit is kept in memory.
package intake

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/command/audit"
	"github.com/evacuator/evacuator/internal/command/message"
	"github.com/evacuator/evacuator/internal/phrase"
)

// clockSkew lets a sender whose clock is ahead use the longest lifetime.
const clockSkew = 5 * time.Minute

// Intake handles the messages for one cluster. It is safe for concurrent use.
type Intake struct {
	// Client must not use a cache.
	Client    client.Client
	ClusterID string
	// KeysFile is read for each message, so that a key can be revoked without a restart.
	KeysFile string
	// ReceiptNamespace should be the same for all shards.
	ReceiptNamespace string
	// Labels go on each Command.
	Labels labels.Set
	// EventsPerMinute is each actor's rate.
	EventsPerMinute int
	Trail           *audit.Trail
	Clock           clock.PassiveClock

	limiters sync.Map // actor to *rate.Limiter
}

// delivery is one arrival of a message. key and message are nil until they have been verified.
type delivery struct {
	id      string
	key     *message.Key
	message *message.Message
}

// Handle returns nil once the message is stored or its refusal is audited. After an error it must be delivered again.
func (in *Intake) Handle(ctx context.Context, messageID string, data []byte) error {
	// Going on with the last good file could honour a key that was meant to be revoked.
	keyring, err := message.LoadKeyring(in.KeysFile)
	if err != nil {
		return err
	}
	key, m, refusal := keyring.Open(data)
	d := delivery{id: messageID, key: key, message: m}
	if refusal != nil {
		return in.refuseAll(d, refusal)
	}
	if m.ClusterID != in.ClusterID {
		return in.refuseAll(d, message.Refuse(message.WrongCluster, "The message is for cluster %s", m.ClusterID))
	}
	return in.admit(ctx, d)
}

func (in *Intake) admit(ctx context.Context, d delivery) error {
	receipt, err := in.findReceipt(ctx, d)
	left := d.message.ExpiresAt.Sub(in.Clock.Now())
	switch {
	case err != nil:
		return err
	case receipt != nil && receipt.messageID() != d.id:
		return in.refuseAll(d, message.Refuse(message.Replayed, "The request ID was already used by message %s", receipt.messageID()))
	case receipt != nil && receipt.settled():
		return nil // Only the acknowledgement was lost.
	case receipt == nil && left <= 0:
		return in.refuseAll(d, message.Refuse(message.Expired, "The message expired at %s", phrase.Time(d.message.ExpiresAt)))
	case receipt == nil:
		if receipt, err = in.issueReceipt(ctx, d); err != nil {
			return err
		}
	}
	// A message that expires too far ahead gets a receipt too. Otherwise a replay of it would be accepted
	// once its expiry is near enough.
	if left > message.MaxLifetime+clockSkew {
		err = in.refuseAll(d, message.Refuse(message.TooLongLived, "The message expires at %s, which is more than %.0f hours away", phrase.Time(d.message.ExpiresAt), message.MaxLifetime.Hours()))
	} else {
		err = in.storeCommands(ctx, d)
	}
	if err != nil {
		return err
	}
	return in.settle(ctx, receipt)
}

// checkRate delays rather than refuses, so that the backlog after an outage is not lost.
func (in *Intake) checkRate(m *message.Message) error {
	limiter, _ := in.limiters.LoadOrStore(m.Actor, rate.NewLimiter(rate.Limit(float64(in.EventsPerMinute)/time.Minute.Seconds()), max(in.EventsPerMinute, message.MaxEvents)))
	if !limiter.(*rate.Limiter).AllowN(in.Clock.Now(), len(m.Events)) {
		return fmt.Errorf("actor %s is over its rate of %d events a minute, so request %s has to wait", m.Actor, in.EventsPerMinute, m.RequestID)
	}
	return nil
}

// refuseAll audits each event, or the message as a whole if its events are not known.
func (in *Intake) refuseAll(d delivery, refusal *message.Refusal) error {
	if d.message == nil {
		return in.refuse(d, message.Event{}, refusal)
	}
	for _, event := range d.message.Events {
		if err := in.refuse(d, event, refusal); err != nil {
			return err
		}
	}
	return nil
}

func (in *Intake) refuse(d delivery, event message.Event, refusal *message.Refusal) error {
	entry := audit.Entry{
		Result: audit.Refused, Reason: string(refusal.Reason), Message: refusal.Message,
		Source: audit.PubSub, MessageID: d.id,
		Action: event.Action, Target: audit.Target(event.Target), Force: event.Force,
	}
	if d.key != nil {
		entry.Actor, entry.KeyFingerprint = d.key.Actor, d.key.Fingerprint()
	}
	if d.message != nil {
		entry.RequestID = d.message.RequestID
	}
	return in.Trail.Record(entry)
}
