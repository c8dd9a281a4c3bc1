package connection_test

import (
	"context"
	"errors"
	"net/http"
	"testing"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/internal/process/connection"
)

// answer is a transport that gives its status code, or no answer if that is 0.
type answer int

func (a answer) RoundTrip(*http.Request) (*http.Response, error) {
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
	monitor := connection.NewMonitor(funcr.New(func(_, line string) { logged += line }, funcr.Options{}))
	config := monitor.Watch("infra", &rest.Config{})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()

	for i, step := range []struct {
		answer    answer
		hungUp    bool
		reachable float64
		log       string
	}{
		{answer: 0},
		{answer: 200, reachable: 1},
		{answer: 0, hungUp: true, reachable: 1},
		{answer: 403, reachable: 1},
		{answer: 429, reachable: 1},
		{answer: 500, reachable: 1},
		{answer: 0, log: lost + `"connection refused"` + of},
		{answer: 503},
		{answer: 404, reachable: 1, log: back + of},
		{answer: 401, log: lost + `"Unauthorized"` + of},
	} {
		ctx := t.Context()
		if logged = ""; step.hungUp {
			ctx = cancelled
		}
		if response, err := config.WrapTransport(step.answer).RoundTrip((&http.Request{}).WithContext(ctx)); err == nil {
			g.Expect(response.Body.Close()).To(Succeed())
		}
		g.Expect(testutil.ToFloat64(monitor.WithLabelValues("infra"))).To(Equal(step.reachable), "step %d", i)
		g.Expect(logged).To(Equal(step.log), "step %d", i)
	}
}
