package night

import (
	"testing"

	. "github.com/onsi/gomega"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/test/faults/watcher"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// The cordoned host uses up one of the two that may be out of service, so the other two must take turns.
func TestNightOfThreeHosts(t *testing.T) {
	r := newRun(t, "three", 3)
	r.create(r.Pool("workers").On(r.hosts[1], 1))
	r.create(r.Pool(migratingPool).WithoutMachines().Migratable().EvictionStrategy(kubevirtv1.EvictionStrategyLiveMigrate).On(r.hosts[2], 1))
	r.Expect(r.Cordon(t.Context(), r.hosts[0])).To(Succeed())

	r.begin("maxUnavailable: 2", r.hosts...)

	// The VM of the host that goes first can only go to the other, and so moves twice.
	r.Expect(r.succeed()).To(Equal(3))
	r.deleteAndFindNothingLeft()
}

func TestNightWithASkippedHost(t *testing.T) {
	r := newRun(t, "skip", 2)
	node := r.members(r.create(r.Pool("workers").On(r.hosts[0], 1)))[0].Node
	r.kubectl(site.tenant, "annotate", "node", node, watcher.PausedAnnotation+"=sale")

	r.begin("drain: {skipAfter: 2s}", r.hosts[0])
	r.Eventually(r.watcher.Now).Should(And(
		HaveField("Maintenance().Status.Hosts", ConsistOf(HaveField("Skipped.Count", BeNumerically(">", 0)))),
		HaveField("Hosts", HaveKeyWithValue(r.hosts[0], HaveField("Spec.Unschedulable", false))),
		HaveField("VMIs", HaveEach(HaveField("Annotations", Not(HaveKey(watcher.RequestAnnotation))))),
	))
	r.kubectl(site.tenant, "annotate", "node", node, watcher.PausedAnnotation+"-")

	r.Expect(r.succeed()).To(Equal(1))
	r.deleteAndFindNothingLeft()
}

func TestNightDeletedInMidDrain(t *testing.T) {
	r := newRun(t, "delete", 3)
	workers := r.create(r.Pool("workers").On(r.hosts[0], 1))
	others := r.create(r.Pool("others").On(r.hosts[1], 1))
	before := append(r.members(workers), r.members(others)...)
	r.Expect(workers.SetKnob(t.Context(), knob.NeverBoots, "true")).To(Succeed())
	r.Expect(others.SetKnob(t.Context(), knob.NeverBoots, "true")).To(Succeed())
	r.Expect(r.Cordon(t.Context(), r.hosts[0])).To(Succeed())

	r.begin("maxUnavailable: 2", r.hosts[:2]...)
	r.Eventually(r.watcher.Now).Should(HaveField("VMIs", HaveLen(4)), "both replacements must have begun")

	r.deleteAndFindNothingLeft()
	r.Expect(append(r.members(workers), r.members(others)...)).To(Equal(before))
}
