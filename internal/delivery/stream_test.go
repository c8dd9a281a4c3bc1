package delivery_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/delivery/agentstate"
	"github.com/evacuator/evacuator/test/lab/crds"
	"github.com/evacuator/evacuator/test/lab/workagent/protocol"
)

const heartbeat = 10 * time.Second

func TestAWorksLife(t *testing.T) {
	t.Parallel()
	a := startHub(t).addCluster().connect()
	work := a.create("w")
	a.expect("spec.create_request w@1")
	a.rewrite(work, "new")
	a.expect("spec.update_request w@2")
	a.patch(work, `{"metadata":{"labels":{"a":"b"}}}`)
	a.expect("spec.update_request w@2")
	a.patch(work, `{"metadata":{"annotations":{"a":"b"}}}`)
	a.expect("spec.update_request w@2")

	a.Expect(a.report(work, "Applied")).To(Succeed())
	a.expectNothingElse()

	a.Expect(admin.Delete(a.ctx, work)).To(Succeed())
	a.expect("spec.update_request w@3 deleting")
	a.Expect(a.report(a.read(work), "Deleting")).To(Succeed())
	a.expectNothingElse()
	a.Expect(a.report(work, "Deleted")).To(Succeed())
	a.expect("spec.delete_request w@3 deleting")
	a.Expect(a.report(work, "Deleted")).To(Succeed())
	a.expectNothingElse()
}

func TestAResyncBringsWhatWasMissed(t *testing.T) {
	t.Parallel()
	c := startHub(t).addCluster()
	current, changed, deleting, removed := c.create("current"), c.create("changed"), c.create("deleting", "example.com/keep"), c.create("removed")
	c.create("new")
	c.rewrite(changed.DeepCopy(), "new")
	c.Expect(errors.Join(admin.Delete(c.ctx, deleting), admin.Delete(c.ctx, removed))).To(Succeed())
	// A new service, so that none of these changes is still on its way.
	c.restart()

	a := c.connect()
	a.Expect(a.resync(current, changed, deleting, removed)).To(Succeed())
	a.expect("spec.resync_response changed@2", "spec.resync_response deleting@2 deleting", "spec.resync_response new@1", "inquiry ["+string(removed.UID)+"]")
	a.Expect(a.report(removed, "Applied")).To(Succeed())
	a.expect("spec.resync_response removed@1 deleting")
	a.expectNothingElse()
}

func TestAnAgentThatNamesNothingGetsTheBareUID(t *testing.T) {
	t.Parallel()
	a := startHub(t).addCluster().connect()
	a.Expect(a.resync(a.madeUp())).To(Succeed())
	a.expect("inquiry [made-up]")
	a.clock.Step(agentstate.NameWait)
	a.expect("spec.resync_response made-up@1 deleting")
}

func TestAnAgentWhoseResyncWasLostIsAsked(t *testing.T) {
	t.Parallel()
	a := startHub(t).addCluster().connect()
	a.expectNothingElse()
	a.clock.Step(heartbeat)
	a.expect("heartbeat", "inquiry []")
	a.Expect(a.report(a.madeUp(), "Applied")).To(Succeed())
	a.expect("spec.delete_request w@0 deleting")
	a.clock.Step(heartbeat)
	a.expect("heartbeat")
	a.expectNothingElse()
}

func TestOneAgentsResyncIsNotTakenForAnothers(t *testing.T) {
	t.Parallel()
	c := startHub(t).addCluster()
	first, second := c.connect(), c.connect()
	c.create("w")
	first.expect("spec.create_request w@1")
	second.expect("spec.create_request w@1")
	c.Expect(second.resync()).To(Succeed())
	second.expect("spec.resync_response w@1")
	first.expectNothingElse()
}

// stalled passes nothing on while frozen is set.
type stalled struct {
	io.ReadCloser
	frozen *atomic.Bool
	ended  <-chan struct{}
}

func (s stalled) Read(buffer []byte) (int, error) {
	n, err := s.ReadCloser.Read(buffer)
	if s.frozen.Load() {
		<-s.ended
	}
	return n, err
}

func TestALaggingWatchDeletesNothing(t *testing.T) {
	t.Parallel()
	var frozen atomic.Bool
	a := startHub(t, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err == nil && request.URL.Query().Has("watch") {
			response.Body = stalled{response.Body, &frozen, request.Context().Done()}
		}
		return response, err
	}).addCluster().connect()
	a.expectNothingElse()

	frozen.Store(true)
	held := a.create("held")
	a.create("new")
	a.Expect(a.resync(held, a.madeUp())).To(Succeed())
	a.expect("spec.resync_response new@1", "inquiry [made-up]")
}

func TestAWorkThatIsOlderThanTheWatchComesWithTheFirstHeartbeat(t *testing.T) {
	t.Parallel()
	created := make(chan struct{})
	a := launchHub(t, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if strings.HasSuffix(request.URL.Path, "/manifestworks") {
			select {
			case <-created:
			case <-request.Context().Done():
			}
		}
		return next.RoundTrip(request)
	}).addCluster().connect()
	a.create("w")
	close(created)
	a.awaitWatch()
	a.clock.Step(heartbeat)
	a.expect("heartbeat", "spec.create_request w@1", "inquiry []")
}

// Not parallel, since it takes the CRD away.
func TestAResyncWaitsForTheCRD(t *testing.T) {
	g := NewWithT(t)
	var leftOver workv1.ManifestWorkList
	g.Expect(admin.List(t.Context(), &leftOver)).To(Succeed())
	for _, work := range leftOver.Items {
		g.Expect(admin.Patch(t.Context(), &work, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))).To(Succeed())
	}
	g.Expect(admin.Delete(t.Context(), workCRD)).To(Succeed())
	g.Eventually(func() error { return admin.Get(t.Context(), client.ObjectKeyFromObject(workCRD), workCRD.DeepCopy()) }).Should(Satisfy(apierrors.IsNotFound))
	a := launchHub(t).addCluster().connect()
	a.Expect(a.resync(a.madeUp())).To(Succeed())
	a.Eventually(a.log).Should(gbytes.Say("Agents wait until the ManifestWork CRD is installed"))
	for range 2 {
		a.clock.Step(heartbeat)
		a.expect("heartbeat")
	}
	a.Expect(crds.Install(a.ctx, infra.Config, workCRD)).To(Succeed())
	a.expect("inquiry [made-up]")
}

func TestAStreamOutlivesAnOutage(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	a := startHub(t, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if down.Load() {
			return nil, errors.New("no route to the API server")
		}
		return next.RoundTrip(request)
	}).addCluster().connect()
	a.Expect(a.resync(a.madeUp())).To(Succeed())
	a.expect("inquiry [made-up]")
	a.Expect(a.report(a.madeUp(), "Deleted")).To(Succeed())
	a.expectNothingElse()

	down.Store(true)
	work := a.create("w")
	a.Eventually(a.log).Should(gbytes.Say("Cannot bring an agent up to date"))
	a.Expect(a.report(work, "Applied")).To(beRefused(codes.Unavailable, "its log says why; try again$"))
	down.Store(false)
	a.clock.Step(heartbeat)
	a.Expect([]string{a.next(), a.next()}).To(ConsistOf("heartbeat", "spec.create_request w@1"))
}

func TestASlowAgentBlocksNoOtherAndGetsOnlyTheLatest(t *testing.T) {
	t.Parallel()
	const changes, window = 7, 64 << 10
	c := startHub(t).addCluster()
	slow, quick := c.connect(grpc.WithStaticStreamWindowSize(window)), c.connect()
	work := c.create("w")
	quick.expect("spec.create_request w@1")
	for i := range changes {
		c.rewrite(work, fmt.Sprint(i, strings.Repeat("x", 3*window)))
		quick.expect(fmt.Sprintf("spec.update_request w@%d", work.Generation))
	}
	received := 1
	for !strings.HasSuffix(slow.next(), fmt.Sprintf(" w@%d", work.Generation)) {
		received++
	}
	c.Expect(received).To(BeNumerically("<=", 4), "only the first, two in gRPC's hands, and the latest")
}

func TestSubscriptionsAreLimitedAndFreed(t *testing.T) {
	t.Parallel()
	h := startHub(t)
	c := h.addCluster()
	var agents []*agent
	for range 8 {
		agents = append(agents, c.connect())
	}
	ninth := c.dial(protocol.Access{Token: c.token})
	c.Expect(ninth.subscribe()).To(beRefused(codes.ResourceExhausted, "has 8 subscriptions, which is the limit"))
	h.addCluster().connect().expectNothingElse()

	c.Expect(agents[0].hangUp()).To(Succeed())
	c.Eventually(ninth.subscribe).Should(Succeed())
}

func TestTheNextServiceTakesOverAddressAndMetrics(t *testing.T) {
	t.Parallel()
	c := startHub(t).addCluster()
	before := c.connect()
	before.expectNothingElse()
	c.restart()
	c.Expect(before.stream.Recv()).Error().To(HaveOccurred())
	c.connect().expectNothingElse()

	families, err := c.options.Registry.(*prometheus.Registry).Gather()
	c.Expect(err).NotTo(HaveOccurred())
	sums := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			sums[family.GetName()] += metric.GetGauge().GetValue() + metric.GetCounter().GetValue()
		}
	}
	c.Expect(sums).To(Equal(map[string]float64{"evacuator_work_subscriptions": 1, "evacuator_work_calls_total": 1, "evacuator_work_events_total": 4}))
}
