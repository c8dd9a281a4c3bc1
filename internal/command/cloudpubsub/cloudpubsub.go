// Package cloudpubsub carries messages over Google Cloud Pub/Sub, with the official
// client. That client finds its own credentials, and honours PUBSUB_EMULATOR_HOST.
package cloudpubsub

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"cloud.google.com/go/pubsub/v2"
	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

const (
	// Pub/Sub allows messages of 10 MB. These two limit the memory that unverified messages can take.
	maxInFlight      = 16
	maxBytesInFlight = 16 << 20

	// After a crash, the messages that were in flight are delivered again this much later. It is the least
	// that Pub/Sub allows.
	leaseExtension = 10 * time.Second
	// A subscription without a retry policy would deliver a returned message again at once.
	returnDelay    = time.Second
	reconnectDelay = 10 * time.Second
	handleTimeout  = 30 * time.Second
)

var faults = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "evacuator_command_intake_faults_total", Help: "Times that the subscription failed, or that a message was returned for another delivery.",
}, []string{"fault"})

var fullName = regexp.MustCompile(`^projects/([a-z0-9][\w.:-]*)/(topics|subscriptions)/[A-Za-z][\w.~+%-]*$`)

// projectOf takes only full names. With a short one, the client would have to guess the project.
func projectOf(name, collection string) (string, error) {
	match := fullName.FindStringSubmatch(name)
	if match == nil || match[2] != collection {
		return "", fmt.Errorf("use the full name, projects/PROJECT/%s/NAME", collection)
	}
	return match[1], nil
}

// Topic is a topic's full name, as a flag's value.
type Topic struct{ project, name string }

// Set implements flag.Value.
func (t *Topic) Set(name string) (err error) {
	t.name = name
	t.project, err = projectOf(name, "topics")
	return err
}

func (t *Topic) String() string { return t.name }

// Publish returns the message's ID once Pub/Sub has stored it.
func (t *Topic) Publish(ctx context.Context, data []byte) (string, error) {
	client, err := pubsub.NewClient(ctx, t.project)
	if err != nil {
		return "", err
	}
	// Closing the client also ends a publication that the context has given up on.
	defer func() { _ = client.Close() }()
	return client.Publisher(t.name).Publish(ctx, &pubsub.Message{Data: data}).Get(ctx)
}

// Subscription is a subscription's full name, as a flag's value.
type Subscription struct{ project, name string }

// Set implements flag.Value.
func (s *Subscription) Set(name string) (err error) {
	s.name = name
	s.project, err = projectOf(name, "subscriptions")
	return err
}

func (s *Subscription) String() string { return s.name }

// Handler returns nil to acknowledge a message, and an error to have it delivered again. Calls are concurrent.
type Handler func(ctx context.Context, messageID string, data []byte) error

// Receive runs until the context ends. It retries after every error, since a broken subscription must
// not stop the hub's other work.
func (s *Subscription) Receive(ctx context.Context, log logr.Logger, handle Handler) {
	log = log.WithValues("subscription", s.name)
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		log.Info("Receiving messages")
		err := s.receive(ctx, log, handle)
		if ctx.Err() != nil {
			return
		}
		faults.WithLabelValues("SubscriptionFailed").Inc()
		log.Error(err, "Cannot receive messages; check that the subscription exists and that the hub has roles/pubsub.subscriber on it", "retryAfter", reconnectDelay)
	}, reconnectDelay)
}

func (s *Subscription) receive(ctx context.Context, log logr.Logger, handle Handler) error {
	client, err := pubsub.NewClient(ctx, s.project, option.WithGRPCDialOption(grpc.WithChainStreamInterceptor(reportFailures(log))))
	if err != nil {
		return err
	}
	subscriber := client.Subscriber(s.name)
	subscriber.ReceiveSettings.MaxOutstandingMessages = maxInFlight
	subscriber.ReceiveSettings.MaxOutstandingBytes = maxBytesInFlight
	subscriber.ReceiveSettings.MaxDurationPerAckExtension = leaseExtension
	err = subscriber.Receive(ctx, func(ctx context.Context, m *pubsub.Message) {
		handleCtx, cancel := context.WithTimeout(ctx, handleTimeout)
		defer cancel()
		if err := handle(handleCtx, m.ID, m.Data); err != nil {
			faults.WithLabelValues("MessageReturned").Inc()
			log.Info("Returning a message for another delivery", "messageID", m.ID, "error", err.Error())
			select {
			case <-ctx.Done():
			case <-time.After(returnDelay):
			}
			m.Nack()
			return
		}
		m.Ack()
	})
	return errors.Join(err, client.Close())
}

// reportFailures logs and counts failures to reach Pub/Sub, which the client would retry silently.
func reportFailures(log logr.Logger) grpc.StreamClientInterceptor {
	sometimes := rate.Sometimes{Interval: time.Minute}
	return func(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, opts ...grpc.CallOption) (grpc.ClientStream, error) {
		stream, err := open(ctx, desc, conn, method, opts...)
		if err != nil && ctx.Err() == nil {
			faults.WithLabelValues("SubscriptionFailed").Inc()
			sometimes.Do(func() { log.Error(err, "Cannot reach Pub/Sub; retrying") })
		}
		return stream, err
	}
}
