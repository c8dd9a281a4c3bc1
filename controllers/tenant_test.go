package controllers_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/evacuator/evacuator/controllers"
)

const host = "host-7"

var tenants atomic.Int32

// tenant is one test's share of the two clusters, with an operator of its own.
// Its name is that of its cluster, of its namespace in both, and of its nodes' pool label.
type tenant struct {
	*WithT
	t     *testing.T
	name  string
	clock *skippingClock
	// username is whom the operator impersonates, if anyone.
	username string
	// interceptor may answer one of the operator's requests in the API server's place.
	interceptor atomic.Pointer[func(*http.Request) *http.Response]
	stop        func()
}

func newTenant(t *testing.T) *tenant {
	t.Helper()
	t.Parallel()
	return newSoleTenant(t)
}

// newSoleTenant is for a test that cannot share the clusters.
func newSoleTenant(t *testing.T) *tenant {
	t.Helper()
	tn := &tenant{WithT: NewWithT(t), t: t, name: fmt.Sprintf("t%d", tenants.Add(1)), clock: &skippingClock{}}
	tn.create(user, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: tn.name}})
	tn.create(infra, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: tn.name}})
	return tn
}

// start embeds the operator as another program would: with one call.
func (tn *tenant) start(tweaks ...func(*controllers.Options)) {
	tn.t.Helper()
	options := controllers.Options{InfraNamespace: tn.name, MachineNamespace: tn.name, ClusterName: tn.name, Clock: tn.clock, Registry: prometheus.NewRegistry()}
	for _, tweak := range tweaks {
		tweak(&options)
	}
	scheme := runtime.NewScheme()
	tn.Expect(corev1.AddToScheme(scheme)).To(Succeed())
	mgr, err := manager.New(tn.intercepted(userCluster.Config), manager.Options{
		Scheme: scheme, Cache: controllers.CacheOptions(tn.name), Metrics: metricsserver.Options{BindAddress: "0"},
	})
	tn.Expect(err).NotTo(HaveOccurred())
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	tn.stop = sync.OnceFunc(func() {
		cancel()
		tn.Expect(<-done).To(Succeed())
	})
	tn.Expect(controllers.Add(ctx, mgr, tn.intercepted(infraCluster.Config), options)).To(Succeed())
	go func() { done <- mgr.Start(ctx) }()
	tn.t.Cleanup(tn.stop)
	tn.Eventually(mgr.Elected()).Should(BeClosed())
}

type roundTripperFunc func(*http.Request) (*http.Response, error)

func (f roundTripperFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (tn *tenant) intercepted(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Impersonate.UserName = tn.username
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripperFunc(func(request *http.Request) (*http.Response, error) {
			if interceptor := tn.interceptor.Load(); interceptor != nil {
				if response := (*interceptor)(request); response != nil {
					return response, nil
				}
			}
			return next.RoundTrip(request)
		})
	})
	return config
}

func (tn *tenant) infraAsOperator() rest.Interface {
	return discovery.NewDiscoveryClientForConfigOrDie(tn.intercepted(infraCluster.Config)).RESTClient()
}

// on calls the handler for each request with the method and a path that contains the text. It replaces any earlier one.
func (tn *tenant) on(method, path string, handler func() *http.Response) {
	tn.interceptor.Store(new(func(request *http.Request) *http.Response {
		if request.Method != method || !strings.Contains(request.URL.Path, path) {
			return nil
		}
		return handler()
	}))
}

func (tn *tenant) stopIntercepting() { tn.interceptor.Store(nil) }

func refusal(code int, message string) func() *http.Response {
	return func() *http.Response {
		body := fmt.Sprintf(`{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,"message":%q}`, code, message)
		return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body))}
	}
}

// skippingClock runs like the real one, and can jump ahead.
type skippingClock struct{ skipped atomic.Int64 }

func (c *skippingClock) Now() time.Time                  { return time.Now().Add(time.Duration(c.skipped.Load())) }
func (c *skippingClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// skip moves the operator's clock, and wakes it, since its queue keeps real time.
func (tn *tenant) skip(duration time.Duration) {
	tn.annotate(user, tn.namespace(), "skipped", fmt.Sprint(tn.clock.skipped.Add(int64(duration))))
}

func (tn *tenant) namespace() *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: tn.name}}
}
