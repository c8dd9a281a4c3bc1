package act_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/internal/evacuation/act"
)

func TestARequestIsSentInTimeOrNotAtAll(t *testing.T) {
	const limit = 900 * time.Millisecond
	for name, test := range map[string]struct {
		limit, dialTakes, responseTakes time.Duration
		throttled                       bool
		received                        int
		err                             error
	}{
		"a slow response is waited for":         {limit: limit, responseTakes: 2 * limit, received: 1},
		"the time has passed":                   {limit: -time.Nanosecond, err: act.ErrTooLate},
		"the connection comes too late":         {limit: limit, dialTakes: 2 * limit, err: act.ErrTooLate},
		"client-go's retry would come too late": {limit: limit, throttled: true, received: 1, err: act.ErrTooLate},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			var received atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				received.Add(1)
				time.Sleep(test.responseTakes)
				if test.throttled {
					w.Header().Set("Retry-After", "1")
					w.WriteHeader(http.StatusTooManyRequests)
				}
			}))
			defer server.Close()
			base := &http.Client{Timeout: limit, Transport: &http.Transport{DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				time.Sleep(test.dialTakes)
				return (&net.Dialer{}).DialContext(ctx, network, address)
			}}}
			core, err := corev1client.NewForConfigAndClient(&rest.Config{Host: server.URL}, act.PunctualClient(base))
			g.Expect(err).NotTo(HaveOccurred())

			err = core.Pods("shop").Delete(act.SendBy(t.Context(), time.Now().Add(test.limit)), "web", metav1.DeleteOptions{})
			if test.err == nil {
				g.Expect(err).NotTo(HaveOccurred())
			} else {
				g.Expect(err).To(MatchError(test.err))
			}
			g.Expect(received.Load()).To(BeEquivalentTo(test.received))
		})
	}
}
