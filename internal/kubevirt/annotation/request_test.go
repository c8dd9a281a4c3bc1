package annotation

import (
	"encoding/json"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

func TestRequestFor(t *testing.T) {
	now := time.Date(2027, 1, 9, 4, 0, 0, 0, time.UTC)
	hour := func(n int) *metav1.Time { return new(metav1.NewTime(now.Add(time.Duration(n) * time.Hour))) }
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
			v := &vmi.VMI{ObjectMeta: metav1.ObjectMeta{UID: "uid"}, Host: "h", MigratedAt: c.migratedAt}
			annotate := func(request *v1alpha1.Request) {
				text, err := json.Marshal(request)
				g.Expect(err).NotTo(HaveOccurred())
				v.Annotations = map[string]string{v1alpha1.RequestAnnotation: string(text)}
			}
			if c.present != nil {
				annotate(c.present)
			}
			request, lacking := RequestFor(v, c.deadline, now)
			g.Expect(lacking).To(Equal(c.lacking))
			annotate(request)
			g.Expect(predicate.Request(v)).To(BeComparableTo(&v1alpha1.Request{VMIUID: "uid", Host: "h", At: *c.at, Deadline: c.wantDeadline}))
		})
	}
}
