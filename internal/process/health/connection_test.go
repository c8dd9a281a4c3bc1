package health_test

import (
	"context"
	"errors"
	"net/http"
	"testing"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/internal/process/health"
)

// reply is a transport that responds with its status code, or fails to connect if that is 0.
type reply int

func (a reply) RoundTrip(*http.Request) (*http.Response, error) {
	if a == 0 {
		return nil, errors.New("connection refused")
	}
	return &http.Response{StatusCode: int(a), Status: http.StatusText(int(a)), Body: http.NoBody}, nil
}

func TestEachLossAndReturnIsReportedOnce(t *testing.T) {
	const (
		lost = `"msg"="Lost the API server; retrying with backoff" "error"=`
		back = `"level"=0 "msg"="The API server answers again"`
		of   = ` "role"="infra"`
	)
	g, logged := NewWithT(t), ""
	monitor := health.NewConnectionMonitor(funcr.New(func(_, line string) { logged += line }, funcr.Options{}))
	config := monitor.Watch("infra", &rest.Config{})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()

	for i, step := range []struct {
		reply     reply
		hungUp    bool
		reachable float64
		log       string
	}{
		{reply: 0},
		{reply: 200, reachable: 1},
		{reply: 0, hungUp: true, reachable: 1},
		{reply: 403, reachable: 1},
		{reply: 429, reachable: 1},
		{reply: 500, reachable: 1},
		{reply: 0, log: lost + `"connection refused"` + of},
		{reply: 503},
		{reply: 404, reachable: 1, log: back + of},
		{reply: 401, log: lost + `"Unauthorized"` + of},
	} {
		ctx := t.Context()
		if logged = ""; step.hungUp {
			ctx = cancelled
		}
		if response, err := config.WrapTransport(step.reply).RoundTrip((&http.Request{}).WithContext(ctx)); err == nil {
			g.Expect(response.Body.Close()).To(Succeed())
		}
		g.Expect(testutil.ToFloat64(monitor.WithLabelValues("infra"))).To(Equal(step.reachable), "step %d", i)
		g.Expect(logged).To(Equal(step.log), "step %d", i)
	}
}
