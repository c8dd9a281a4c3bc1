package supervise_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/evacuator/evacuator/internal/process/supervise"
	"github.com/evacuator/evacuator/pkg/vmi"
)

func TestAManagerStopsWhileItsListHangs(t *testing.T) {
	g := NewWithT(t)
	ctx, cancel := context.WithCancel(t.Context())
	stopOnce := sync.OnceFunc(cancel)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		stopOnce()
		<-request.Context().Done()
	}))
	defer server.Close()
	defer server.CloseClientConnections()
	mgr, err := manager.New(&rest.Config{Host: server.URL}, manager.Options{
		Scheme: vmi.NewScheme(), MapperProvider: vmi.NewMapper, NewCache: supervise.StoppableCache(ctx),
		Logger: logr.Discard(), Metrics: metricsserver.Options{BindAddress: "0"},
	})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(mgr.GetCache().GetInformer(ctx, &vmi.VMI{})).NotTo(BeNil())

	ended := make(chan error, 1)
	go func() { ended <- mgr.Start(ctx) }()
	g.Eventually(ended, time.Minute).Should(Receive())
}
