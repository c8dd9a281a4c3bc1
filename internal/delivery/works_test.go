package delivery_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/evacuator/evacuator/test/lab/workagent/protocol"
)

func TestTheFirstStatusAddsTheFinalizerAndDeletedRemovesIt(t *testing.T) {
	t.Parallel()
	a := startHub(t).addCluster().connect()
	work := a.create("w", "example.com/keep")
	work.Status.ResourceStatus.Manifests = []workv1.ManifestCondition{{
		ResourceMeta:    workv1.ManifestResourceMeta{Name: "m"},
		Conditions:      []metav1.Condition{{Type: "Applied", Status: metav1.ConditionTrue, Reason: "Reported", LastTransitionTime: metav1.Unix(1e9, 0)}},
		StatusFeedbacks: workv1.StatusFeedbackResult{Values: []workv1.FeedbackValue{{Name: "replicas", Value: workv1.FieldValue{Type: workv1.Integer, Integer: new(int64(1))}}}},
	}}
	a.Expect(a.report(work, "Applied")).To(Succeed())
	stored := a.read(work)
	a.Expect(stored.Finalizers).To(ConsistOf("example.com/keep", workv1.ManifestWorkFinalizer))
	a.Expect(stored.Status.Conditions).To(ConsistOf(HaveField("Type", "Applied")))
	a.Expect(stored.Status.ResourceStatus).To(Equal(work.Status.ResourceStatus))

	a.Expect(admin.Delete(a.ctx, work)).To(Succeed())
	a.Expect(a.report(work, "Deleted")).To(Succeed(), "though its generation is stale")
	a.Expect(a.read(work).Finalizers).To(ConsistOf("example.com/keep"))
	a.Expect(a.report(a.read(work), "Deleting")).To(Succeed())
	a.Expect(a.read(work).Finalizers).To(ConsistOf("example.com/keep"))
}

func TestAStatusOfAnotherGenerationOrUIDIsDropped(t *testing.T) {
	t.Parallel()
	a := startHub(t).addCluster().connect()
	work := a.create("w")
	stale := work.DeepCopy()
	a.rewrite(work, "new")
	future, namesake := work.DeepCopy(), work.DeepCopy()
	future.Generation++
	namesake.UID = "another"
	a.Expect(errors.Join(a.report(stale, "Applied"), a.report(future, "Applied"), a.report(namesake, "Applied"))).To(Succeed())
	a.Expect(a.read(work).ResourceVersion).To(Equal(work.ResourceVersion))
}

func TestAStatusThatGoesStaleOnItsWayIsDropped(t *testing.T) {
	t.Parallel()
	var (
		c    *cluster
		work *workv1.ManifestWork
		once sync.Once
	)
	ready := make(chan struct{})
	c = startHub(t, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if strings.HasSuffix(request.URL.Path, "/status") {
			<-ready
			once.Do(func() { c.rewrite(work.DeepCopy(), "new") })
		}
		return next.RoundTrip(request)
	}).addCluster()
	work = c.create("w")
	close(ready)
	c.Expect(c.connect().report(work, "Applied")).To(Succeed())
	c.Expect(c.read(work)).To(And(HaveField("Generation", int64(2)), HaveField("Status.Conditions", BeEmpty())))
}

func TestAnInvalidStatusGetsTheAPIServersRejection(t *testing.T) {
	t.Parallel()
	a := startHub(t).addCluster().connect()
	err := a.report(a.create("w"), "not a type "+strings.Repeat("x", 50_000))
	a.Expect(status.Code(err)).To(Equal(codes.FailedPrecondition))
	rejection := &apierrors.StatusError{}
	a.Expect(json.Unmarshal([]byte(status.Convert(err).Message()), rejection)).To(Succeed())
	a.Expect(rejection).To(And(Satisfy(apierrors.IsInvalid), MatchError(ContainSubstring("conditions[0].type"))))
}

func TestBadCallsAreRefusedAndHarmNothing(t *testing.T) {
	t.Parallel()
	c := startHub(t).addCluster()
	a := c.dial(protocol.Access{Token: c.token})
	a.Expect(a.resync()).To(beRefused(codes.FailedPrecondition, "subscribe first"))
	a.Expect(a.subscribe()).To(Succeed())
	a.Expect(a.publish(nil)).To(beRefused(codes.InvalidArgument, "the request has no event"))

	event := protocol.StatusEvent(a.madeUp())
	event.BinaryData = []byte("{")
	a.Expect(a.publish(event)).To(beRefused(codes.InvalidArgument, "the data is not the JSON"))
	event.BinaryData = make([]byte, 4<<20)
	a.Expect(a.publish(event)).To(beRefused(codes.ResourceExhausted, `larger than max \(\d+ vs. 4194304\)`))
	a.expectNothingElse()
}
