package annotation

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

var now = time.Date(2027, 1, 9, 4, 0, 0, 0, time.UTC)

func hour(n int) *metav1.Time { return new(metav1.NewTime(now.Add(time.Duration(n) * time.Hour))) }

func newVMI() *vmi.VMI {
	return &vmi.VMI{ObjectMeta: metav1.ObjectMeta{UID: "uid", Annotations: map[string]string{}}, Host: "h"}
}

// patcher applies a merge patch of annotations to the object that it is given.
type patcher struct {
	client.Writer
	patches int
}

func (p *patcher) Patch(_ context.Context, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
	data, err := patch.Data(object)
	var body struct{ Metadata annotationPatch }
	if err := errors.Join(err, json.Unmarshal(data, &body)); err != nil {
		return err
	}
	p.patches++
	for key, value := range body.Metadata.Annotations {
		delete(object.GetAnnotations(), key)
		if value != nil {
			object.GetAnnotations()[key] = *value
		}
	}
	return nil
}

func TestAskingAgainBuysNoTime(t *testing.T) {
	earlier := func(host string, deadline *metav1.Time) *v1alpha1.Request {
		return &v1alpha1.Request{VMIUID: "uid", Host: host, At: *hour(-1), Deadline: deadline}
	}
	for name, c := range map[string]struct {
		present          *v1alpha1.Request
		migratedAt       time.Time
		deadline         *metav1.Time
		lacking          bool
		at, wantDeadline *metav1.Time
	}{
		"first run":                 {deadline: hour(2), lacking: true, at: hour(0), wantDeadline: hour(2)},
		"again without a deadline":  {present: earlier("h", hour(1)), at: hour(-1), wantDeadline: hour(1)},
		"again with a later one":    {present: earlier("h", hour(1)), deadline: hour(2), at: hour(-1), wantDeadline: hour(1)},
		"again with an earlier one": {present: earlier("h", hour(2)), deadline: hour(1), lacking: true, at: hour(-1), wantDeadline: hour(1)},
		"again with a first one":    {present: earlier("h", nil), deadline: hour(1), lacking: true, at: hour(-1), wantDeadline: hour(1)},
		"void request":              {present: earlier("elsewhere", hour(-1)), lacking: true, at: hour(0)},
		"our clock is behind":       {migratedAt: hour(1).Time, lacking: true, at: hour(1)},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			v := newVMI()
			v.MigratedAt = c.migratedAt
			if c.present != nil {
				text, err := json.Marshal(c.present)
				g.Expect(err).NotTo(HaveOccurred())
				v.Annotations = map[string]string{v1alpha1.RequestAnnotation: string(text)}
			}
			want, infra := &v1alpha1.Request{VMIUID: "uid", Host: "h", At: *c.at, Deadline: c.wantDeadline}, &patcher{}
			g.Expect(RequestFor(v, c.deadline, now)).To(BeComparableTo(want))
			g.Expect(AddRequest(t.Context(), infra, v, "", c.deadline, now)).To(Succeed())
			g.Expect(infra.patches > 0).To(Equal(c.lacking))
			g.Expect(predicate.Request(v)).To(BeComparableTo(want))
		})
	}
}

func TestEachOwnerWithdrawsOnlyItsOwnRequest(t *testing.T) {
	g, ctx, infra, v := NewWithT(t), t.Context(), &patcher{}, newVMI()
	g.Expect(AddRequest(ctx, infra, v, "alice", nil, now)).To(Succeed())
	g.Expect(AddRequest(ctx, infra, v, "bob", hour(2), now)).To(Succeed())
	g.Expect(AddRequest(ctx, infra, v, "carol", hour(1), now)).To(Succeed())
	// The top level is all that a v0.1 manager reads.
	g.Expect(v.Annotations[v1alpha1.RequestAnnotation]).To(MatchJSON(`{
		"vmiUID": "uid", "host": "h", "at": "2027-01-09T04:00:00Z", "deadline": "2027-01-09T05:00:00Z", "owner": "carol",
		"others": [
			{"at": "2027-01-09T04:00:00Z", "deadline": "2027-01-09T06:00:00Z", "owner": "bob"},
			{"at": "2027-01-09T04:00:00Z", "owner": "alice"}
		]}`))

	g.Expect(WithdrawRequest(ctx, infra, v, "carol")).To(Succeed())
	g.Expect(WithdrawRequest(ctx, infra, v, "alice")).To(Succeed())
	g.Expect(WithdrawRequest(ctx, infra, v, "")).To(Succeed())
	g.Expect(v.Annotations[v1alpha1.RequestAnnotation]).To(MatchJSON(
		`{"vmiUID": "uid", "host": "h", "at": "2027-01-09T04:00:00Z", "deadline": "2027-01-09T06:00:00Z", "owner": "bob"}`))

	g.Expect(WithdrawRequest(ctx, infra, v, "bob")).To(Succeed())
	g.Expect(v.Annotations).To(BeEmpty())
}

func TestARequestWithoutAnOwnerOutlastsTheOthers(t *testing.T) {
	const ownerless = `{"vmiUID":"uid","host":"h","at":"2027-01-09T03:00:00Z","deadline":"2027-01-09T06:00:00Z"}`
	g, infra, v := NewWithT(t), &patcher{}, newVMI()
	v.Annotations[v1alpha1.RequestAnnotation] = ownerless
	g.Expect(AddRequest(t.Context(), infra, v, "alice", hour(1), now)).To(Succeed())
	g.Expect(WithdrawRequest(t.Context(), infra, v, "alice")).To(Succeed())
	g.Expect(v.Annotations[v1alpha1.RequestAnnotation]).To(MatchJSON(ownerless))
}

func TestAVoidRequestIsNotRevivedByANewOne(t *testing.T) {
	g, infra, v := NewWithT(t), &patcher{}, newVMI()
	g.Expect(AddRequest(t.Context(), infra, v, "alice", hour(1), now)).To(Succeed())
	v.MigratedAt = hour(2).Time
	g.Expect(AddRequest(t.Context(), infra, v, "bob", nil, hour(3).Time)).To(Succeed())
	g.Expect(predicate.Requests(v)).To(ConsistOf(And(HaveField("Owner", "bob"), HaveField("Deadline", BeNil()))))
}

func TestARequestThatDoesNotFitLeavesTheOthersValid(t *testing.T) {
	g, infra, v := NewWithT(t), &patcher{}, newVMI()
	g.Expect(AddRequest(t.Context(), infra, v, "alice", nil, now)).To(Succeed())
	g.Expect(AddRequest(t.Context(), infra, v, strings.Repeat("b", predicate.MaxRequestBytes), nil, now)).To(MatchError(ErrTooManyRequests))
	g.Expect(predicate.Requests(v)).To(ConsistOf(HaveField("Owner", "alice")))
}
