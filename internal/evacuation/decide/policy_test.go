package decide_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
)

// deleteCRDs returns the policies that went with them.
func (w *world) deleteCRDs() []v1alpha1.EvacuationPolicy {
	policies := w.policies
	w.policies = nil
	clear(w.records)
	return policies
}

func TestAVanishedPolicyDoesNotDeleteTheQueue(t *testing.T) {
	const advice = "; apply one, or delete the Machine yourself if it may go at once"
	const named = "The evacuation began under policy default, and no policy selects the node now" + advice
	for name, test := range map[string]struct {
		policy  string
		vanish  func(*scene)
		message string
	}{
		"pruned":                 {"strategies: [Delete]", func(s *scene) { s.policies = nil }, named},
		"with the CRDs":          {"strategies: [Delete]", func(s *scene) { s.deleteCRDs() }, named},
		"while it was not valid": {"windows: [{start: '02:00', duration: 1h, timeZone: Mars/Olympus}]", func(s *scene) { s.deleteCRDs() }, named},
		"with the CRDs, after v0.1 gave notice": {"strategies: [Delete]", func(s *scene) {
			s.deleteCRDs()
			s.vm(2).node = undo.NotePolicy(s.vm(2).node, undo.ChangesOf(s.vm(2).node).Owner, "")
		}, "The evacuation began under a policy, and none selects the node now" + advice},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, four, test.policy)
			s.pdbBlocks = true
			s.marks(1, 2, 3)
			test.vanish(s)
			s.marks(4)
			s.playOut()
			s.keeps(1, 2, 3, 4)
			s.waits(2, v1alpha1.ReasonPolicyRemoved, test.message)
			s.waits(4, v1alpha1.ReasonPolicyRemoved, "The cluster has lost its policies while Node node-vm01 was being evacuated under one"+advice)

			s.policies, s.pdbBlocks = newScene(t, four, "strategies: [Delete]").policies, false
			s.playOut()
			s.playOut()
			s.ended(v1alpha1.OutcomeDeleted, 1, 2, 3, 4)
			NewWithT(t).Expect(s.fewest).To(Equal(3))
		})
	}
}

func TestANodeWaitsAMomentForItsOwnPolicyToBeAppliedAgain(t *testing.T) {
	s := newScene(t, four, "{strategies: [Delete], notice: 1h}")
	s.marks(1)
	s.deleteCRDs()
	s.policies = []v1alpha1.EvacuationPolicy{{ObjectMeta: s.meta("general")}}
	s.pass(5 * time.Second)
	s.waitsUntil(1, v1alpha1.ReasonPolicyRemoved,
		"The evacuation began under policy default; unless that is applied again in a moment, the new policy general takes over", "2027-01-04T12:00:11Z")
	s.playOut()
	s.ended(v1alpha1.OutcomeReplaced, 1)
}

func TestANodeIsMatchedByTheLabelsThatItsMachineWillGiveIt(t *testing.T) {
	g, s := NewWithT(t), newScene(t, four, "{nodeSelector: {matchLabels: {workload: database, zone: a}}, strategies: [Delete], notice: 1h}")
	s.vm(1).machine.NodeLabels = map[string]string{"workload": "database", "zone": "b", controlPlane: ""}
	metav1.SetMetaDataLabel(&s.vm(1).node.ObjectMeta, "zone", "a") // machine-controller leaves a value that the Node has.
	s.marks(1)
	s.waits(1, v1alpha1.ReasonNoticePeriod, "")
	g.Expect(s.status(1)).To(And(HaveField("Policy", "default"), HaveField("ControlPlane", true)))
}
