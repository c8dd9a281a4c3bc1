package doctor

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

func TestFieldsThatACRDLacksAreNamed(t *testing.T) {
	const document = `{"components": {"schemas": {
		"dev.evacuator.v1alpha1.Evacuation": {"properties": {"status": {"properties": {"workloads": {}}}}},
		"dev.evacuator.v1alpha1.EvacuationPolicy": {"properties": {"spec": {"properties": {"drain": {"properties": {"surge": {}}}}}}}}}}`
	NewWithT(t).Expect(missingFields([]byte(document))).To(ConsistOf("Evacuation.status.addresses", "EvacuationHook", "EvacuationPolicy.spec.drain.localVolumes", "EvacuationPolicy.spec.drain.podReadyTimeout"))
}

func TestOnlyTheLatestEvacuationTellsOfTheManagersRights(t *testing.T) {
	startedAt := func(minute int64, conditions ...metav1.Condition) v1alpha1.Evacuation {
		at := time.Unix(minute*60, 0)
		record := v1alpha1.Evacuation{Spec: v1alpha1.EvacuationSpec{StartedAt: v1alpha1.NewInstant(at)}, Status: v1alpha1.EvacuationStatus{Conditions: conditions}}
		record.Status.Reach(v1alpha1.StepNotified, at)
		return record
	}
	unchecked := metav1.Condition{Type: v1alpha1.ConditionUnchecked, Message: "the manager may not list persistentvolumes"}
	s := &Section{}
	s.addReportedRights(nil)
	s.addReportedRights([]v1alpha1.Evacuation{startedAt(2, unchecked), startedAt(1)})
	s.addReportedRights([]v1alpha1.Evacuation{startedAt(2, unchecked), startedAt(3)})
	NewWithT(t).Expect(s.Checks).To(HaveExactElements(
		HaveField("Result", Skip), And(HaveField("Result", Warn), HaveField("Message", ContainSubstring(unchecked.Message))), HaveField("Result", Pass)))
}
