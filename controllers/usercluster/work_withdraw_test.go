package usercluster

import (
	"encoding/json"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/pkg/vmi"
)

func TestWhichEvacuationsADeliveredManagerMayStillHave(t *testing.T) {
	start := time.Date(2027, 1, 9, 4, 0, 0, 0, time.UTC)
	unmarked := []vmi.VMI{{ObjectMeta: metav1.ObjectMeta{Name: "w1"}, Host: "host"}}
	silent := []vmi.VMI{{ObjectMeta: metav1.ObjectMeta{Name: "w1"}, Host: "host", Mark: "host"}}
	says := func(clusterName string, phase v1alpha1.Phase, reason v1alpha1.Reason) []vmi.VMI {
		text, err := json.Marshal(v1alpha1.Answer{Version: v1alpha1.AnswerVersion, ClusterName: clusterName, Phase: phase, Reason: reason, Heartbeat: metav1.NewTime(start)})
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		return []vmi.VMI{{ObjectMeta: metav1.ObjectMeta{Name: "w1", Annotations: map[string]string{v1alpha1.StatusAnnotation: string(text)}}}}
	}
	waiting := says("t1", v1alpha1.PhaseWaiting, v1alpha1.ReasonPaused)
	for name, c := range map[string]struct {
		// The VMIs before the manager's restart, and some time after it.
		before, after []vmi.VMI
		later         time.Duration
		open          bool
	}{
		"idle":                      {unmarked, unmarked, 0, false},
		"waiting":                   {waiting, waiting, 0, true},
		"the manager fell silent":   {waiting, waiting, time.Hour, true},
		"the manager is down":       {waiting, says("t1", v1alpha1.PhaseReplacing, v1alpha1.ReasonUserClusterUnreachable), time.Hour, true},
		"undone":                    {waiting, says("t1", v1alpha1.PhaseCancelled, ""), 0, false},
		"its record was lost":       {waiting, says("t1", v1alpha1.PhaseWaiting, v1alpha1.ReasonNoRecord), 0, true},
		"another cluster's":         {nil, says("t2", v1alpha1.PhaseDraining, ""), 0, false},
		"the VMI has just gone":     {waiting, nil, time.Second, true},
		"the VMI is long gone":      {waiting, nil, unreportedGrace, false},
		"no status is written":      {silent, silent, time.Second, true},
		"no status, after a minute": {silent, silent, unreportedGrace, false},
		"marked after the restart":  {unmarked, silent, 0, false},
	} {
		cluster, evacuations := &v1alpha1.UserCluster{ObjectMeta: metav1.ObjectMeta{Name: "t1"}}, deliveredEvacuations{}
		evacuations.update(cluster, c.before, false, start)
		NewWithT(t).Expect(len(evacuations.update(cluster, c.after, true, start.Add(c.later))) > 0).To(Equal(c.open), name)
	}
}

func TestAWorkOfTheFirstReleaseIsStillOurs(t *testing.T) {
	work := &metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{Kind: "UserCluster", Name: "t1", Controller: new(true)}}}
	NewWithT(t).Expect(userClusterOf(work)).To(Equal("t1"))
}
