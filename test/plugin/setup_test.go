package plugin_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/plugin"
	"github.com/evacuator/evacuator/internal/plugin/doctor"
	"github.com/evacuator/evacuator/internal/plugin/pause"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
)

// It pauses the whole cluster, so it runs by itself, ahead of the parallel tests.
func TestPauseHoldsUntilEveryPauseHasEnded(t *testing.T) {
	w := newWorldAt(t, site, "pause")
	pool, members := w.create(w.Pool("workers").On(w.home, 1))
	vm, target := members[0].VMI, "machinedeployment/"+pool.Name

	w.Expect(w.run(1, tenantViewer, "pause", "--reason", "release")).To(ContainSubstring("ask for the ClusterRole evacuator-pauser"))
	w.Expect(w.run(1, admin, "pause", "--reason", "release")).To(ContainSubstring("is an infra cluster"))
	w.Expect(w.run(1, tenant, "pause", "node/absent", "--reason", "release")).To(ContainSubstring("not found"))
	w.Expect(w.run(0, tenant, "pause", "--reason", "release"+hostile)).To(ContainSubstring("Paused the whole cluster"))
	w.must(w.Mark(t.Context(), vm))
	w.Eventually(w.statusOf(tenantViewer)).Should(And(waitFor(vm, v1alpha1.ReasonPaused), HaveKeyWithValue(vm, HaveField("Message", ContainSubstring("release")))))
	w.Expect(w.run(0, tenant, "pause", target, "--reason", "backup")).To(MatchRegexp(`ALSO PAUSED.*\ncluster +release\\x1b`))
	w.Expect(w.run(0, tenantViewer, "doctor")).To(MatchRegexp(`warn +Pauses +2 pauses`))
	w.Expect(w.run(0, tenant, "__complete", "resume", "")).To(HavePrefix(target + "\n:4\n"))

	w.Expect(w.run(0, tenant, "resume")).To(MatchRegexp(`STILL PAUSED.*\n` + target + ` +backup`))
	w.Eventually(w.statusOf(tenantViewer)).Should(HaveKeyWithValue(vm, HaveField("Message", ContainSubstring("backup"))))
	w.run(0, tenant, "resume", target)
	w.Eventually(w.statusOf(tenantViewer, "--all")).Should(endAs(vm, v1alpha1.OutcomeDeleted))
	w.Expect(w.run(0, tenant, "resume")).To(ContainSubstring("There was no pause"))
}

func TestAPauseThatHasEndedNeitherCountsNorVoidsTheNext(t *testing.T) {
	w := newWorld(t, "until")
	_, members := w.create(w.Pool("workers").On(w.home, 1))
	node, target := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: members[0].Node}}, "node/"+members[0].Node
	end := func() string {
		w.must(w.User.Get(t.Context(), client.ObjectKeyFromObject(node), node))
		return node.Annotations[v1alpha1.PausedUntilAnnotation]
	}

	w.Expect(w.run(0, tenant, "pause", target, "--reason", "sale", "--until", "2999-01-01T00:00:00Z")).To(ContainSubstring("until 2999-01-01T00:00:00Z"))
	w.Expect(end()).To(Equal("2999-01-01T00:00:00Z"))
	w.must(fixture.Annotate(t.Context(), w.User, node, v1alpha1.PausedUntilAnnotation, "2001-01-01T00:00:00Z"))
	w.Expect(w.run(0, tenant, "__complete", "resume", "")).NotTo(ContainSubstring(target))

	w.Expect(reportOf[pause.Report](w, 0, tenant, "pause", target, "--reason", "again").WasPaused).To(BeFalse())
	node.Annotations = nil
	w.Expect(end()).To(BeEmpty())
	w.Expect(w.run(0, tenant, "resume", target)).To(ContainSubstring("Resumed"))
}

func TestDoctorNamesEachFindingAndItsFix(t *testing.T) {
	w := newWorld(t, "doctor")

	// The shipped roles allow every command.
	report := reportOf[doctor.Report](w, 0, tenant, "doctor", "--infra-kubeconfig", string(admin))
	for _, section := range report.Clusters {
		w.Expect(section.Checks).To(ContainElement(HaveField("Name", HavePrefix("Command"))))
		w.Expect(section.Checks).To(HaveEach(Or(HaveField("Result", doctor.Pass), HaveField("Name", BeElementOf("Pauses", "Policies")),
			And(HaveField("Name", BeElementOf("Optional rights", "HostMaintenance")), HaveField("Result", doctor.Skip)))))
	}
	w.Expect(w.run(0, adminViewer, "doctor")).To(And(MatchRegexp(`warn +Command drain .*\n +fix: ask for the ClusterRole evacuator-infra-drainer`), MatchRegexp(`skip +Connection`)))

	manager := []string{"doctor", "--manager", "--infra-kubeconfig", string(managerInfra)}
	w.Expect(w.run(0, harness.Kubeconfig(site.UserKubeconfig), append(manager, "--as", "system:serviceaccount:evacuator-system:evacuator")...)).To(And(
		MatchRegexp(`pass +CRD fields`), MatchRegexp(`pass +Optional rights`), MatchRegexp(`pass +Feature migrate`), MatchRegexp(`warn +Feature hosts .*\n +fix: .*hosts.yaml`)))
	w.Expect(w.run(3, tenant, manager...)).To(And(MatchRegexp(`fail +Manager's rights +this identity may not`), MatchRegexp(`warn +Optional rights +the manager may not .*patch pods`)))
	w.Expect(w.run(3, nobody, "doctor")).To(ContainSubstring("there is no kubeconfig"))
	w.Expect(w.run(3, nobody, "doctor", "--infra-kubeconfig", string(tenant))).To(ContainSubstring("does not run KubeVirt"))
}

func TestOneSideIsEnoughWhenTheOtherFails(t *testing.T) {
	w := newWorld(t, "side")
	expired := harness.Kubeconfig(filepath.Join(t.TempDir(), "expired"))
	w.must(tenant.WriteEdited(expired, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) { user.Token = "expired-token" }))
	status := []string{"status", w.home, "--infra-kubeconfig", string(adminViewer)}

	w.Expect(w.run(0, expired, status...)).To(ContainSubstring("No evacuation is open"), "an admin's current context does not matter")
	w.Expect(w.run(1, nobody, append(status, "--kubeconfig", string(expired))...)).To(And(ContainSubstring("No evacuation is open"), ContainSubstring("renew its token")))
	w.Expect(w.run(3, expired, "doctor")).To(And(ContainSubstring("fix: renew its token"), Not(ContainSubstring("expired-token"))))
}

func TestKubectlFindsAndCompletesThePlugin(t *testing.T) {
	w := newWorld(t, "tab")
	bin := t.TempDir()
	for _, name := range []string{"kubectl-evacuator", plugin.CompleterName} {
		w.must(os.Symlink(pluginPath, filepath.Join(bin, name)))
	}
	kubectl := func(args ...string) string {
		cmd, err := adminViewer.Command(t.Context(), "kubectl", args...)
		w.must(err)
		cmd.Env = append(cmd.Env, "PATH="+bin)
		printed, err := cmd.Output()
		w.must(err)
		return string(printed)
	}
	w.Expect(kubectl("evacuator", "plan", w.home)).To(HavePrefix("Host " + w.home + " has no VM to move."))
	w.Expect(kubectl("__complete", "evacuator", "drain", "tab-")).To(HavePrefix(w.home + "\n" + w.spare + "\n"))
}
