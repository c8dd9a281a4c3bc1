package planned_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/planned"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
)

const namespace = "tenant"

var night = time.Date(2027, 1, 9, 22, 0, 0, 0, time.UTC)

// cluster has a policy for all its nodes, and a notice for the first.
func cluster(names ...string) *planned.Cluster {
	c := &planned.Cluster{
		InfraNamespace: namespace,
		Policies:       policy.NewSet([]v1alpha1.EvacuationPolicy{{ObjectMeta: metav1.ObjectMeta{Name: "all"}}}),
		Notices:        map[string]*v1alpha1.Planned{names[0]: {Host: "host-1", Maintenance: "kernel", NotBefore: metav1.NewTime(night)}},
	}
	for _, name := range names {
		c.Members = append(c.Members, budget.Member{Name: name, Node: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}})
	}
	return c
}

// settle makes the changes, and checks that no more follow.
func settle(g *WithT, c *planned.Cluster, now time.Time) {
	for _, change := range c.Changes(now) {
		if change.SetTaints {
			change.Node.Spec.Taints = change.Taints
		}
		if change.SetCondition {
			if change.Node.Status.Conditions = nil; change.Condition != nil {
				change.Node.Status.Conditions = []corev1.NodeCondition{*change.Condition}
			}
		}
	}
	g.Expect(c.Changes(now.Add(time.Nanosecond))).To(BeEmpty())
}

func TestTheConditionComesAtOnceAndTheTaintWithTheNight(t *testing.T) {
	g, c, told := NewWithT(t), cluster("a"), night.Add(-48*time.Hour)
	n := c.Members[0].Node
	settle(g, c, told)
	g.Expect(n.Status.Conditions).To(ConsistOf(HaveField("Message",
		`The node's VM tenant/a will have to leave host "host-1" for the maintenance "kernel", not before 2027-01-09T22:00:00Z`)))
	g.Expect(n.Spec.Taints).To(BeEmpty())

	settle(g, c, night)
	g.Expect(n.Spec.Taints).To(ConsistOf(HaveField("Effect", corev1.TaintEffectPreferNoSchedule)))

	c.Notices["a"].NotBefore.Time = night.Add(24 * time.Hour)
	settle(g, c, night)
	g.Expect(n.Spec.Taints).To(BeEmpty())
	g.Expect(n.Status.Conditions).To(ConsistOf(And(HaveField("Message", HaveSuffix("2027-01-10T22:00:00Z")), HaveField("LastTransitionTime.Time", told))))

	c.Notices = nil
	settle(g, c, night)
	g.Expect(planned.Shown(n, namespace)).To(BeFalse())
}

func TestANodeWithNoPolicyIsNotTainted(t *testing.T) {
	g, c := NewWithT(t), cluster("a")
	c.Policies = policy.NewSet(nil)
	settle(g, c, night)
	g.Expect(c.Members[0].Node).To(And(HaveField("Spec.Taints", BeEmpty()), HaveField("Status.Conditions", HaveLen(1))))
}

func TestANodeThatIsBeingEvacuatedLooksWorst(t *testing.T) {
	g, c := NewWithT(t), cluster("planned", "evacuating", "stays")
	c.Members[1].Node = undo.Taint(c.Members[1].Node, undo.OwnerFor(&v1alpha1.Evacuation{Spec: v1alpha1.EvacuationSpec{
		VMI: v1alpha1.Reference{Namespace: namespace, Name: "evacuating", UID: "1"}, Host: "host-2", StartedAt: v1alpha1.NewInstant(night),
	}}))
	taints := func() (counts []int) {
		settle(g, c, night)
		for _, m := range c.Members {
			counts = append(counts, len(m.Node.Spec.Taints))
		}
		return counts
	}
	g.Expect(taints()).To(HaveExactElements(1, 2, 0))
	c.Notices = nil
	g.Expect(taints()).To(HaveExactElements(0, 1, 0))
}

func TestWhatOthersHaveSetIsLeftAlone(t *testing.T) {
	elsewhere := cluster("a")
	elsewhere.InfraNamespace = namespace + "-2"
	settle(NewWithT(t), elsewhere, night)
	for name, condition := range map[string]corev1.NodeCondition{
		"by an admin":               {Type: corev1.NodeMaintenancePlanned, Status: corev1.ConditionTrue, Reason: "Upgrade"},
		"by the hub, on a host":     {Type: corev1.NodeMaintenancePlanned, Status: corev1.ConditionTrue, Reason: v1alpha1.CauseHostMaintenance},
		"for other VMIs' namespace": elsewhere.Members[0].Node.Status.Conditions[0],
	} {
		g, c := NewWithT(t), cluster("a")
		n := c.Members[0].Node
		n.Status.Conditions, n.Spec.Taints = []corev1.NodeCondition{condition}, elsewhere.Members[0].Node.Spec.Taints
		g.Expect(c.Changes(night)).To(BeEmpty(), name)
		c.Notices = nil
		g.Expect(c.Changes(night)).To(BeEmpty(), name)
	}
}
