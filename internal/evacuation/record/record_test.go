package record_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/record"
)

const namespace = "tenant"

func evacuation(name, vmiName string, phase v1alpha1.Phase) v1alpha1.Evacuation {
	draft := record.Draft(name, v1alpha1.EvacuationSpec{VMI: v1alpha1.Reference{Namespace: namespace, Name: vmiName}})
	draft.Status.Phase = phase
	return *draft
}

func TestEveryVMIGetsValidNamesOfItsOwn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		// The dots and dashes land around the place where a long name is cut.
		vmiName := strings.Repeat("a", rapid.SampledFrom([]int{1, 177, 178, 179, 195}).Draw(t, "head")) +
			rapid.StringMatching(`((\.|-{1,3})[a-z0-9]){0,3}`).Draw(t, "middle") + strings.Repeat("1", rapid.SampledFrom([]int{0, 3, 45}).Draw(t, "tail"))
		g.Expect(record.Stem(vmiName)).NotTo(Equal(record.Stem(vmiName + "b")))

		var history record.History
		for wanted := 1; wanted <= 11; wanted++ {
			name := history.NextName(vmiName)
			g.Expect(validation.IsDNS1123Subdomain(name)).To(BeEmpty())
			stem, number := record.Split(name)
			g.Expect(stem).To(Equal(record.Stem(vmiName)))
			g.Expect(number).To(Equal(wanted))
			history = append(history, evacuation(name, vmiName, v1alpha1.PhaseCancelled))
			g.Expect(history.Current(namespace)).To(HaveField("Name", name))
		}
	})
}

func TestNamesThatEvacuatorWouldNotGiveAreNotGenuine(t *testing.T) {
	for _, name := range []string{"worker", "7", "worker-0", "worker-01", "worker-x", "worker-99999999999", "other-1", "worker-1-1"} {
		handMade := evacuation(name, "worker", "")
		NewWithT(t).Expect(record.Genuine(&handMade, namespace)).To(BeFalse(), name)
	}
}

func TestHistory(t *testing.T) {
	elsewhere := evacuation("worker-4", "worker", "")
	elsewhere.Spec.VMI.Namespace = "other"
	for name, test := range map[string]struct {
		history       record.History
		current, next string
	}{
		"empty": {next: "worker-1"},
		"the oldest open one, by number": {
			record.History{evacuation("worker-10", "worker", ""), evacuation("worker-9", "worker", v1alpha1.PhaseDraining), evacuation("worker-11", "worker", v1alpha1.PhaseSucceeded)},
			"worker-9", "worker-12",
		},
		"after the highest number, the numbers start over": {
			record.History{evacuation("worker-2147483646", "worker", v1alpha1.PhaseCancelled), evacuation("worker-2147483647", "worker", v1alpha1.PhaseCancelled)},
			"worker-2147483647", "worker-1",
		},
		"a record from after that is the newer one": {
			record.History{evacuation("worker-2147483647", "worker", v1alpha1.PhaseCancelled), evacuation("worker-1", "worker", v1alpha1.PhaseSucceeded)},
			"worker-1", "worker-2",
		},
		"others' records only take up names": {record.History{elsewhere, evacuation("worker-2", "another-vmi", "")}, "", "worker-5"},
	} {
		t.Run(name, func(t *testing.T) {
			g, current := NewWithT(t), ""
			if found := test.history.Current(namespace); found != nil {
				current = found.Name
			}
			g.Expect(current).To(Equal(test.current))
			g.Expect(test.history.NextName("worker")).To(Equal(test.next))
		})
	}
}

func TestFieldsThatACRDDrops(t *testing.T) {
	g := NewWithT(t)
	stored := v1alpha1.EvacuationStatus{Phase: v1alpha1.PhaseDraining, PassedOver: []v1alpha1.PassedOverStrategy{{Strategy: v1alpha1.StrategyMigrate}}}
	sent := stored.DeepCopy()
	sent.Workloads, sent.PassedOver[0].GaveUp = []v1alpha1.WorkloadStatus{{Name: "shop"}}, true

	dropped := record.Dropped(sent, &stored)
	g.Expect(dropped).To(HaveExactElements("status.passedOver.gaveUp", "status.workloads"))
	g.Expect(record.EqualButFor(sent, &stored, dropped)).To(BeTrue())
	sent.PassedOver[0].Message = "it failed"
	g.Expect(record.EqualButFor(sent, &stored, dropped)).To(BeFalse())
	g.Expect(record.Dropped(sent, &stored)).To(Equal(dropped), "a field that only differs was not dropped")
}
