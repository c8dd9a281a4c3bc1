package supervise

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
)

// slowServer answers each request with its status after ten seconds.
type slowServer struct{ status *int }

func (s slowServer) RoundTrip(*http.Request) (*http.Response, error) {
	time.Sleep(10 * time.Second)
	return &http.Response{StatusCode: *s.status, Body: http.NoBody}, nil
}

func TestALeaderStopsBeforeItsLeaseCanEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, status := NewWithT(t), http.StatusOK
		ctx, stop := context.WithCancelCause(t.Context())
		defer stop(nil)
		transport := GuardLease(&rest.Config{}, 30*time.Second, stop).WrapTransport(slowServer{&status})
		send := func(method, path string) {
			response, err := transport.RoundTrip(httptest.NewRequestWithContext(t.Context(), method, path, nil))
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(response.Body.Close()).To(Succeed())
		}

		send(http.MethodGet, "/leases/evacuator")
		send(http.MethodPost, "/events")
		time.Sleep(time.Hour)
		g.Expect(ctx.Err()).To(Succeed(), "a standby holds no lease")

		var lastRenewal time.Time
		for range 10 {
			lastRenewal = time.Now()
			send(http.MethodPut, "/leases/evacuator")
			time.Sleep(4 * time.Second)
		}
		status = http.StatusConflict
		send(http.MethodPut, "/leases/evacuator")
		g.Expect(ctx.Err()).To(Succeed(), "slow renewals are enough")

		<-ctx.Done()
		g.Expect(context.Cause(ctx)).To(MatchError(ErrLeaseEnding))
		g.Expect(time.Since(lastRenewal)).To(Equal(27 * time.Second))
	})
}
