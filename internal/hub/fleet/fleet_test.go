package fleet

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/process/kubeconfig"
)

func TestAReconcileMayOutlastTheFleet(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	f := New(t.Context(), Options{Changed: func(types.NamespacedName) {}, Registry: prometheus.NewRegistry()})
	cluster := f.Cluster(types.NamespacedName{Name: "t1"}, "uid")
	g.Eventually(cluster.Connect, "1m").WithArguments(&kubeconfig.Kubeconfig{Config: &rest.Config{Host: server.URL}}).Should(Satisfy(State.Good))

	stopped, stop := context.WithCancel(t.Context())
	stop()
	g.Expect(f.Start(stopped)).To(Succeed())

	g.Eventually(func() error { return cluster.Client().List(t.Context(), &v1alpha1.EvacuationList{}) }, "1m").Should(MatchError(net.ErrClosed))
	g.Expect(cluster.Run(Controllers{})).To(Equal(starting))
}
