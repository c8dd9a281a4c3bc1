package claim_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/claim"
)

var now = time.Date(2027, 1, 9, 22, 0, 0, 0, time.UTC)

// use parses a maintenance's name with the host's state in it, such as "a Draining" or "a Empty deleted".
func use(text string) claim.Use {
	words, at := strings.Fields(text), new(v1alpha1.NewInstant(now))
	m := &v1alpha1.HostMaintenance{ObjectMeta: metav1.ObjectMeta{Name: words[0], UID: types.UID(words[0])}}
	m.Status.Phase, m.Status.StartedAt = v1alpha1.MaintenanceRunning, at
	h := &v1alpha1.HostStatus{Phase: v1alpha1.HostPhase(words[1])}
	switch h.Phase {
	case v1alpha1.HostDraining:
		h.Drain = &v1alpha1.HostDrainStatus{}
	case v1alpha1.HostEmpty, v1alpha1.HostDone, v1alpha1.HostFailed:
		h.EmptyAt = at
	}
	switch words[len(words)-1] {
	case "deleted":
		m.DeletionTimestamp = new(metav1.NewTime(now))
	case "scheduled":
		m.Status.Phase, m.Status.StartedAt = v1alpha1.MaintenancePending, nil
	case "stopped":
		m.Status.Phase = v1alpha1.MaintenanceFailed
	}
	return claim.Use{Maintenance: m, Host: h}
}

func describe(n *corev1.Node) string {
	var words []string
	if c := claim.Of(n); c != nil {
		words = append(words, "held by "+c.Name)
	}
	for _, shown := range []struct {
		word string
		is   bool
	}{{"cordoned", n.Spec.Unschedulable}, {"tainted", len(n.Spec.Taints) > 0}, {"labelled", len(n.Labels) > 0}} {
		if shown.is {
			words = append(words, shown.word)
		}
	}
	for _, condition := range n.Status.Conditions {
		words = append(words, string(condition.Type))
	}
	return strings.Join(words, ", ")
}

func TestApply(t *testing.T) {
	// Each step is a person's cordon or uncordon, or the host's uses from then on.
	for name, test := range map[string]struct {
		steps []string
		want  string
	}{
		"before the start":           {[]string{"a Pending scheduled"}, "MaintenancePlanned"},
		"still to do":                {[]string{"a Pending"}, "tainted, MaintenancePlanned"},
		"draining":                   {[]string{"a Pending", "a Draining"}, "held by a, cordoned, tainted, DrainInProgress, MaintenanceInProgress"},
		"empty":                      {[]string{"a Draining", "a Empty"}, "held by a, cordoned, tainted, labelled, MaintenanceInProgress, Drained"},
		"empty and uncordoned":       {[]string{"a Draining", "a Empty", "uncordon"}, "held by a, tainted, MaintenanceInProgress"},
		"done":                       {[]string{"a Draining", "a Empty", "a Done"}, ""},
		"skipped":                    {[]string{"a Draining", "a Pending"}, "tainted, MaintenancePlanned"},
		"another's cordon stays":     {[]string{"cordon", "a Draining", "a Empty", "a Done"}, "cordoned"},
		"failed":                     {[]string{"a Draining", "a Failed"}, "held by a, cordoned, MaintenanceInProgress"},
		"failed and uncordoned":      {[]string{"a Draining", "a Failed", "uncordon"}, ""},
		"others have failed":         {[]string{"a Pending", "a Pending stopped"}, ""},
		"deleted while draining":     {[]string{"a Draining", "a Draining deleted"}, ""},
		"deleted at work":            {[]string{"a Draining", "a Empty", "a Empty deleted", ""}, "cordoned, MaintenanceInProgress"},
		"then uncordoned":            {[]string{"a Draining", "a Empty", "a Empty deleted", "", "uncordon"}, ""},
		"gone without its finalizer": {[]string{"a Draining", ""}, "cordoned, MaintenanceInProgress"},
		"the first keeps the host":   {[]string{"b Draining", "a Draining; b Draining"}, "held by b, cordoned, tainted, DrainInProgress, MaintenanceInProgress"},
		"done, with more to come":    {[]string{"a Draining; b Pending", "a Done; b Pending"}, "tainted, MaintenancePlanned"},
		"handed on with its cordon":  {[]string{"a Draining", "a Done; b Draining", "a Done; b Done"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			n := &corev1.Node{}
			var uses []claim.Use
			for _, step := range test.steps {
				if strings.HasSuffix(step, "cordon") {
					n.Spec.Unschedulable = step == "cordon"
				} else {
					uses = nil
					for text := range strings.FieldsFuncSeq(step, func(r rune) bool { return r == ';' }) {
						uses = append(uses, use(text))
					}
				}
				// Handing a host on takes two writes, and nothing takes more.
				n = claim.Apply(claim.Apply(n, uses, now), uses, now)
				NewWithT(t).Expect(claim.Settled(n, uses)).To(BeTrue(), step)
			}
			NewWithT(t).Expect(describe(n)).To(Equal(test.want))
		})
	}
}

func TestAnotherToolsConditionIsLeftAlone(t *testing.T) {
	theirs := corev1.NodeCondition{Type: corev1.NodeMaintenancePlanned, Status: corev1.ConditionTrue, Reason: "Firmware"}
	n := &corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{theirs}}}
	for _, step := range []string{"a Pending", "a Done"} {
		n = claim.Apply(n, []claim.Use{use(step)}, now)
		NewWithT(t).Expect(n.Status.Conditions).To(ConsistOf(theirs))
	}
}

func TestOnlyAnAnnotationFromAfterTheDrainOrTheFailureCounts(t *testing.T) {
	n := &corev1.Node{}
	annotatedAfter := func(step string) bool {
		metav1.SetMetaDataAnnotation(&n.ObjectMeta, v1alpha1.MaintenanceDoneAnnotation, "a")
		n = claim.Apply(n, []claim.Use{use(step)}, now)
		return metav1.HasAnnotation(n.ObjectMeta, v1alpha1.MaintenanceDoneAnnotation)
	}
	NewWithT(t).Expect([]bool{annotatedAfter("a Draining"), annotatedAfter("a Empty"), annotatedAfter("a Failed"), annotatedAfter("a Failed")}).
		To(Equal([]bool{false, true, false, true}))
}
