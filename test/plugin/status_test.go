package plugin_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/test/fixture"
)

// hostile would set the terminal's title, clear its screen and reverse what follows.
const hostile = "\x1b]0;owned\a\u009b2J\u202e"

func TestEachSideSeesWhyADrainHangs(t *testing.T) {
	w := newWorld(t, "hang")
	one := func(builder *fixture.PoolBuilder, policy string) (*fixture.Pool, fixture.Member) {
		pool, members := w.create(builder.On(w.home, 1))
		if policy != "" {
			w.govern(pool, policy)
		}
		return pool, members[0]
	}
	_, paused := one(w.Pool("paused"), "")
	w.must(fixture.Annotate(t.Context(), w.User, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: paused.Node}}, v1alpha1.PausedAnnotation, "secret launch"+hostile))
	_, budget := one(w.Pool("budget"), "strategies: [Delete], maxUnavailable: 0")
	opens := time.Now().UTC().Add(3 * time.Hour)
	_, window := one(w.Pool("window"), fmt.Sprintf("strategies: [Delete], windows: [{days: [%s], start: %q, duration: 1h}]", opens.Format("Mon"), opens.Format("15:04")))
	guarded, pdb := one(w.Pool("pdb"), "strategies: [Delete]")
	app, err := guarded.App("shop").MinAvailable(1).Create(t.Context())
	w.must(err)
	_, bare := one(w.Pool("bare").WithoutMachines(), "")
	w.must(w.Cordon(t.Context(), w.home))
	for _, member := range []fixture.Member{paused, budget, window, pdb, bare} {
		w.must(w.Mark(t.Context(), member.VMI))
	}

	distinctReasons := And(HaveLen(5),
		waitFor(paused.VMI, v1alpha1.ReasonPaused), waitFor(budget.VMI, v1alpha1.ReasonBudgetExhausted), waitFor(window.VMI, v1alpha1.ReasonOutsideWindow),
		waitFor(pdb.VMI, v1alpha1.ReasonPDBNeverAllows), waitFor(bare.VMI, v1alpha1.ReasonNoMachine))
	w.Eventually(w.statusOf(nobody, "--infra-kubeconfig", string(adminViewer))).Should(distinctReasons)
	w.Eventually(w.statusOf(tenantViewer)).Should(distinctReasons)
	w.Eventually(w.statusOf(tenantViewer, "--infra-kubeconfig", string(adminViewer))).Should(And(distinctReasons, HaveEach(And(HaveField("Marked", true), HaveField("Node", Not(BeEmpty()))))))

	w.Expect(w.run(3, adminViewer, "status", w.home)).To(And(
		ContainSubstring("5 evacuations open on host "+w.home+", 2 waiting for a person"), MatchRegexp(`OutsideWindow \(up to \d+`),
		Not(ContainSubstring(app.Name)), Not(ContainSubstring("secret launch"))))
	w.Expect(w.run(3, tenantViewer, "status", w.home)).To(And(ContainSubstring(app.BudgetName), ContainSubstring("secret launch"), ContainSubstring("only with --infra-kubeconfig")))
	w.Expect(w.run(3, managerInfra, "status", w.home)).To(And(ContainSubstring(bare.VMI), ContainSubstring("Only VMs in namespace "+w.InfraNamespace)))
	w.Expect(w.run(0, adminViewer, "status", w.home, "-n", "default")).To(ContainSubstring("No evacuation is open"))
	w.Expect(w.run(3, tenantViewer, "status", w.home, "-n", "default", "-A", "-o", "wide", "--infra-kubeconfig", string(adminViewer))).To(
		MatchRegexp(`ASKED BY +HEARTBEAT +EVACUATION\n(.*\n)*.* ` + bare.VMI + ` .* mark +\w+ ago +` + bare.VMI + `-1\n`))
	w.Expect(w.run(3, adminViewer, "plan", w.home)).To(ContainSubstring("has begun: NoMachine"))
	w.Expect(w.run(3, tenantViewer, "plan", "--node", budget.Node)).To(And(ContainSubstring("has begun"), ContainSubstring("BudgetNeverAllows")))
	w.Expect(w.run(1, adminViewer, "status", "no-such-host")).To(ContainSubstring("has no host"))
}

// The test writes the status annotations itself, since a real manager takes minutes to miss its heartbeats.
func TestStatusShowsMissingStaleAndUnreadableStatuses(t *testing.T) {
	w := newWorld(t, "mute")
	_, vms := w.create(w.unmanagedVMs("vm").On(w.home, 4).On(w.spare, 1))
	writeStatus := func(member fixture.Member, reason string, heartbeat time.Time) {
		vmi := w.vmi(member.VMI)
		text := fmt.Sprintf(`{"version":1,"vmiUID":%q,"phase":"Waiting","reason":"%s","heartbeat":%q}`, vmi.UID, reason, heartbeat.Format(time.RFC3339))
		w.must(fixture.Annotate(t.Context(), w.Infra, vmi, v1alpha1.StatusAnnotation, text))
	}
	for _, member := range vms[:4] {
		w.must(w.Mark(t.Context(), member.VMI))
	}
	writeStatus(vms[1], "Paused", time.Now().Add(-time.Hour))
	writeStatus(vms[2], "UserClusterUnreachable", time.Now())
	writeStatus(vms[3], hostile+strings.Repeat("x", 100_000), time.Now())
	w.plantMark(vms[4].VMI, w.home)

	w.Expect(w.statusOf(adminViewer)()).To(And(
		waitFor(vms[0].VMI, progress.ReasonNoAnswer), waitFor(vms[1].VMI, progress.ReasonHeartbeatStopped), waitFor(vms[2].VMI, v1alpha1.ReasonUserClusterUnreachable),
		waitFor(vms[3].VMI, progress.ReasonUnreadableAnswer), waitFor(vms[4].VMI, progress.ReasonStaleMark)))
	w.run(3, adminViewer, "status", w.home)
	w.run(3, adminViewer, "status", w.home, "-o", "yaml")

	w.Expect(w.run(0, admin, "cancel", w.home)).To(ContainSubstring("Cancelled 5 of 5"))
	w.Expect(w.vmi(vms[4].VMI).Status.EvacuationNodeName).To(BeEmpty())
}

func TestWatchFollowsAnEvacuationToItsEnd(t *testing.T) {
	w := newWorld(t, "watch")
	_, members := w.create(w.Pool("workers").On(w.home, 1))
	vm, node := members[0].VMI, "node/"+members[0].Node
	w.run(0, tenant, "pause", node, "--reason", "watching")
	asAdmin, asTenant := w.start(adminViewer, "status", w.home, "--watch"), w.start(tenantViewer, "status", w.home, "-w")
	asAdmin.says("No evacuation is open")

	w.must(w.Cordon(t.Context(), w.home))
	w.must(w.Mark(t.Context(), vm))
	asAdmin.says(vm + ": Waiting, Paused")
	asTenant.says(vm + `: Waiting, Paused.*"watching"`)
	w.run(0, tenant, "resume", node)
	asAdmin.says(vm + ": Ended")
	asTenant.says(vm + `: Succeeded \(Deleted\)`)

	asAdmin.interrupt().exits(0)
	asTenant.interrupt().exits(0)
}
