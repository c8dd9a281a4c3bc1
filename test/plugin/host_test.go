package plugin_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/internal/plugin/status"
	"github.com/evacuator/evacuator/test/lab/knob"
)

func TestStatusNeverLetsAHostPassForEmpty(t *testing.T) {
	w := newWorld(t, "left")
	_, vms := w.create(w.liveMigrateVMs("mail").On(w.home, 1))
	w.Expect(w.run(0, adminViewer, "status", w.home)).To(ContainSubstring("The host is not empty: it runs 1 VM"))

	w.must(w.Cordon(t.Context(), w.home))
	w.Expect(w.run(3, adminViewer, "status", w.home)).To(And(ContainSubstring("cordoned, but not empty"), ContainSubstring(vms[0].VMI), Not(ContainSubstring("No evacuation is open"))))
	w.Expect(reportOf[status.Report](w, 3, formerAdmin, "status", w.home)).To(And(HaveField("Empty", false), HaveField("Remaining", ConsistOf(HaveField("VMI", vms[0].VMI)))))
	w.Expect(reportOf[status.Report](w, 0, adminViewer, "status", w.spare).Empty).To(BeTrue())

	for _, command := range []string{"status", "plan", "cancel"} {
		w.Expect(w.run(1, admin, command, w.home, "-n", "cluster-shpo")).To(ContainSubstring("has no namespace cluster-shpo"))
		w.Expect(w.run(0, formerAdmin, command, w.home, "-n", "cluster-shpo")).To(ContainSubstring("has no VM at all, so check its name"))
	}
	w.Expect(w.run(0, adminViewer, "status", w.home, "-n", "default")).To(ContainSubstring("may run VMs of other namespaces"))
	w.Expect(w.run(0, adminViewer, "plan", w.home, "-n", "default")).To(ContainSubstring("has no VM to move in namespace default"))
	w.Expect(w.run(0, tenantViewer, "status", "no-such-host")).To(ContainSubstring("Whether there is such a host"))
	w.Expect(w.run(0, managerInfra, "status", "no-such-host")).To(ContainSubstring("Whether there is such a host"))
}

func TestEveryCommandSaysThatAHostIsDown(t *testing.T) {
	w := newWorld(t, "dead")
	w.create(w.Pool("workers").On(w.home, 1))
	w.must(w.SetHostKnob(t.Context(), w.home, knob.PoweredOff, "true"))
	wayOut := And(ContainSubstring("HostDown: Host "+w.home), ContainSubstring("kubectl taint node "+w.home+" node.kubernetes.io/out-of-service"), ContainSubstring("powered off"))

	w.Eventually(func() string { return w.start(adminViewer, "status", w.home).wait() }).Should(wayOut)
	w.run(3, adminViewer, "status", w.home)
	w.Expect(w.run(3, adminViewer, "plan", w.home)).To(wayOut)
	draining := w.start(admin, "drain", w.home)
	draining.says("HostDown")
	w.Eventually(w.statusOf(adminViewer)).Should(HaveLen(1))
	w.Expect(w.start(adminViewer, "status").wait()).To(wayOut)

	w.must(w.DeclareOutOfService(t.Context(), w.home))
	w.Expect(draining.exits(0)).To(And(wayOut, ContainSubstring("take the taint off when the host is back")))
}

func TestAMarkForADeletedHostIsExplained(t *testing.T) {
	w := newWorld(t, "gone")
	_, vms := w.create(w.liveMigrateVMs("mail").On(w.home, 1))
	w.plantMark(vms[0].VMI, "gone-host")
	advice := And(ContainSubstring("host gone-host no longer exists"), ContainSubstring("virtctl migrate"), Not(ContainSubstring("evacuator cancel")))

	w.Expect(w.run(0, adminViewer, "status", "gone-host")).To(advice)
	w.Expect(w.run(3, admin, "cancel", "gone-host")).To(And(advice, ContainSubstring("Cancelled 0 of 1")))
	draining := w.start(admin, "drain", w.home)
	draining.says("StaleMark.*still has a mark for host gone-host")
	draining.interrupt().exits(130)
}
