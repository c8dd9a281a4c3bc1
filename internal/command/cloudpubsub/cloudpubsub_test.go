package cloudpubsub

import (
	"context"
	"testing"
	"time"

	"cloud.google.com/go/pubsub/v2/pstest"
	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
)

func TestAPubSubThatCannotBeReachedIsReported(t *testing.T) {
	g, server := NewWithT(t), pstest.NewServerWithAddress("127.0.0.1:0")
	t.Setenv("PUBSUB_EMULATOR_HOST", server.Addr)
	g.Expect(server.Close()).To(Succeed())
	var subscription Subscription
	g.Expect(subscription.Set("projects/ops/subscriptions/eu-1")).To(Succeed())

	logged := make(chan string, 100)
	go subscription.Receive(t.Context(), funcr.New(func(_, line string) { logged <- line }, funcr.Options{}), func(context.Context, string, []byte) error { return nil })
	g.Eventually(logged, time.Minute).Should(Receive(ContainSubstring("Cannot reach Pub/Sub")))
}
