package plugin_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/summary"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/plugin/plan"
	"github.com/evacuator/evacuator/internal/plugin/report"
	"github.com/evacuator/evacuator/internal/plugin/status"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/knob"
)

const jobNamespace = "ops"

// The lab has neither the CRD nor a hub until this test brings them, and its subtests then share both.
func TestMaintenance(t *testing.T) {
	w := newWorld(t, "nohub")
	w.Expect(w.run(1, admin, "maintain", w.home)).To(ContainSubstring("no CRD for HostMaintenances"))
	w.Expect(w.run(1, adminViewer, "report", "kernel")).To(ContainSubstring("no CRD for HostMaintenances"))
	w.Expect(w.run(0, adminViewer, "status", w.home)).NotTo(ContainSubstring("aintenance"))
	w.Expect(w.run(0, adminViewer, "doctor")).To(MatchRegexp(`skip +HostMaintenance .*--enable-maintenance`))
	dryRun := w.start(adminViewer, "maintain", w.home, "--name", w.Name, "--start-at", "2d", "--dry-run")
	w.Expect(dryRun.exits(0)).To(MatchRegexp(`--start-at is .+, in 2d\.`))
	manifest := string(dryRun.stdout.Contents())

	kubeconfig, err := harness.SetupMaintenanceHub(t.Context(), t.TempDir(), infraRoot(), jobNamespace)
	w.must(err)
	_, err = admin.KubectlWithInput(t.Context(), manifest, "create", "--filename=-")
	w.must(err)
	w.Expect(w.run(0, adminViewer, "status", "--maintenance", w.Name)).To(ContainSubstring("No hub has picked up"))
	following := w.start(adminViewer, "maintain", "--name", w.Name)
	following.says("waiting for a hub")

	hub, err := harness.StartHub(t.Context(), harness.HubOptions{
		Kubeconfig: kubeconfig, LogFile: filepath.Join(shared.Dir, "hub.log"), Flags: []string{"--enable-maintenance", "--maintenance-namespace", jobNamespace},
	})
	w.must(err)
	t.Cleanup(hub.Kill)
	following.says("Scheduled")
	_, err = admin.Kubectl(t.Context(), "delete", "hostmaintenance", w.Name, "--wait=false")
	w.must(err)
	w.Expect(following.exits(5)).To(ContainSubstring("someone has deleted HostMaintenance " + w.Name))

	t.Run("a saved Job patches each host", aSavedJobPatchesEachHost)
	t.Run("leaving does not stop it", leavingDoesNotStopIt)
	t.Run("a tenant is told and postpones", aTenantIsToldAndPostpones)
	t.Run("a failure is reported as text", aFailureIsReportedAsText)
}

func infraRoot() harness.Kubeconfig { return harness.Kubeconfig(shared.Infra.Kubeconfig) }

func (w *world) hostLabels() string { return fixture.ScenarioLabel + "=" + w.Name }

func (w *world) save(text string) string {
	w.t.Helper()
	path := filepath.Join(w.t.TempDir(), "job.yaml")
	w.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (w *world) job(exitCode int) string {
	return fmt.Sprintf(`apiVersion: batch/v1
kind: Job
metadata: {name: %s, namespace: %s}
spec:
  backoffLimit: 0
  template:
    metadata: {annotations: {%q: "%d", %q: 100ms}}
    spec: {restartPolicy: Never, containers: [{name: patch, image: patch}]}
`, w.Name, jobNamespace, knob.ExitCode, exitCode, knob.RunTime)
}

func aSavedJobPatchesEachHost(t *testing.T) {
	w := newWorld(t, "night")
	_, vms := w.create(w.Pool("vm").WithoutMachines().Migratable().EvictionStrategy(kubevirtv1.EvictionStrategyLiveMigrate).On(w.home, 1))
	// This is the Job as the API server returns it, with the selector and labels of that one run.
	saved, err := infraRoot().KubectlWithInput(t.Context(), w.job(0), "create", "--dry-run=server", "--filename=-", "--output=yaml", "--show-managed-fields")
	w.must(err)
	w.Expect(saved).To(ContainSubstring("controller-uid"))
	maintain := []string{"maintain", "-l", w.hostLabels(), "--name", w.Name, "--job", w.save(saved)}

	w.Expect(w.run(1, adminViewer, maintain...)).To(ContainSubstring("evacuator-infra-maintainer"))
	w.Expect(w.run(0, admin, maintain...)).To(And(
		ContainSubstring("Host "+w.home+": Done"), MatchRegexp(`2 of 2 hosts done in \w+\. 1 VM move: 1 Migrated`), ContainSubstring("kubectl evacuator report "+w.Name)))
	w.Expect([]bool{w.cordoned(w.home), w.cordoned(w.spare)}).To(HaveEach(BeFalse()))
	w.Expect(w.run(2, admin, maintain...)).To(ContainSubstring("has already succeeded"))

	told := reportOf[report.Report](w, 0, adminViewer, "report", w.Name)
	w.Expect(told.Hosts).To(HaveExactElements(HaveField("Name", w.spare), HaveField("Name", w.home)))
	w.Expect(told.Hosts[1].Tenants).To(ConsistOf(HaveField("Moves", ConsistOf(And(HaveField("VM", vms[0].VMI), HaveField("To", w.spare))))))
	w.Expect(told.Tenants).To(ConsistOf(And(HaveField("Namespace", w.InfraNamespace), HaveField("Outcomes", []summary.OutcomeCount{{Outcome: v1alpha1.OutcomeMigrated, Count: 1}}))))
	w.Expect(w.run(0, adminViewer, "report", w.Name, "-o", "html")).To(And(HavePrefix("<!DOCTYPE html>"), ContainSubstring(vms[0].VMI+": Migrated")))
	w.Expect(w.run(0, adminViewer, "status", w.home)).NotTo(ContainSubstring("HostMaintenance"))
	w.Expect(w.run(0, adminViewer, "__complete", "report", w.Name[:3])).To(HavePrefix(w.Name + "\n:4"))
}

func leavingDoesNotStopIt(t *testing.T) {
	w := newWorld(t, "leave")
	w.Expect(w.run(1, admin, "maintain", w.home, "no-such-host")).To(ContainSubstring("has no host no-such-host"))
	w.Expect(w.run(1, admin, "maintain", "-l", "rack=none")).To(ContainSubstring("no host has the labels"))
	w.Expect(w.run(2, admin, "maintain", w.home, "--done-when", "JobComplete")).To(ContainSubstring("spec.work.job"))
	first := w.start(admin, "maintain", w.home, "--name", w.Name, "--deadline", "4h")
	first.says("kubectl annotate --overwrite node " + w.home)
	w.Expect(first.interrupt().exits(130)).To(ContainSubstring("kubectl evacuator maintain --name " + w.Name))

	w.Expect(w.run(0, adminViewer, "status", w.home)).To(ContainSubstring("HostMaintenance " + w.Name + " has host " + w.home))
	w.Expect(w.run(0, formerAdmin, "status", w.home)).NotTo(ContainSubstring("aintenance"), "the roles of v0.1 give the status of v0.1")
	w.Expect(w.run(2, admin, "maintain", w.home)).To(ContainSubstring("selects the same hosts"))
	w.Expect(w.run(2, admin, "maintain", w.home, w.spare, "--name", w.Name, "--deadline", "1h", "--skip-after", "30m")).To(ContainSubstring("differs in the hosts, --deadline."))
	w.run(4, admin, "maintain", w.home, "--name", w.Name, "--deadline", "240m", "--timeout", "1ms")

	second := w.start(adminViewer, "maintain", "--name", w.Name, "-o", "json")
	w.must(fixture.Annotate(t.Context(), w.Infra, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: w.home}}, v1alpha1.MaintenanceDoneAnnotation, w.Name))
	second.exits(0)
	w.Expect(decoded[report.Report](second).Hosts).To(ConsistOf(And(HaveField("Name", w.home), HaveField("Phase", v1alpha1.HostDone))))
}

func aTenantIsToldAndPostpones(t *testing.T) {
	w := newWorld(t, "told")
	_, members := w.create(w.Pool("workers").On(w.home, 1))
	vm, node := members[0].VMI, members[0].Node
	start, end := phrase.Time(time.Now().Add(24*time.Hour)), phrase.Time(time.Now().Add(48*time.Hour))
	w.run(0, admin, "maintain", w.home, "--name", w.Name, "--start-at", start, "--no-wait")
	statusOf := func(person harness.Kubeconfig, args ...string) func() string {
		return func() string { return w.start(person, append([]string{"status"}, args...)...).wait() }
	}

	w.Expect(w.run(0, adminViewer, "status", w.home)).To(ContainSubstring("will drain host " + w.home + ", not before " + start))
	w.Eventually(statusOf(tenantViewer)).Should(MatchRegexp(node + ` .*not before ` + start))
	w.Expect(reportOf[status.Report](w, 0, managerInfra, "status", w.home).Planned).To(ConsistOf(And(HaveField("Name", vm), HaveField("Maintenance", w.Name))))

	w.Expect(w.run(0, tenant, "pause", "node/"+node, "--reason", "secret launch", "--until", end)).To(ContainSubstring("until " + end))
	_, err := admin.Kubectl(t.Context(), "patch", "hostmaintenance", w.Name, "--type=merge", `--patch={"spec":{"startAt":null}}`)
	w.must(err)
	w.Eventually(statusOf(adminViewer, "--maintenance", w.Name)).Should(And(MatchRegexp(w.home+` +Draining +Paused`), ContainSubstring("until "+end)))
	// The hub takes each VM's wait from its cache, which may be a pass behind the host's reason.
	w.Eventually(func() string { return w.start(adminViewer, "report", w.Name).wait() }).Should(And(ContainSubstring("Paused until "+end), Not(ContainSubstring("secret launch"))))
}

func aFailureIsReportedAsText(t *testing.T) {
	w := newWorld(t, "fail")
	w.Expect(w.run(3, admin, "maintain", w.spare, "--name", w.Name+"-elsewhere", "--job", w.save(w.job(0)), "--job-namespace", "default")).To(ContainSubstring("cannot start (JobNotAllowed)"))
	w.Expect(w.run(3, admin, "maintain", w.home, "--name", w.Name, "--job", w.save(w.job(1)))).To(And(ContainSubstring("JobFailed"), ContainSubstring("Repair it")))
	w.Expect(w.run(3, adminViewer, "status", w.home)).To(ContainSubstring("has failed on host " + w.home))

	// The hub leaves the history of a failed host as it is, so the test can put a tenant's worst into it.
	text := `</td><script>alert(1)</script>\u001b[2J\u202e`
	patch := fmt.Sprintf(`[{"op":"replace","path":"/status/hosts/0/message","value":"%[1]s"},`+
		`{"op":"add","path":"/status/hosts/0/moves","value":[{"namespace":"%[1]s","vm":"%[1]s","to":"%[1]s","count":1,"outcome":"Forced"}]}]`, text)
	_, err := infraRoot().Kubectl(t.Context(), "patch", "hostmaintenance", w.Name, "--subresource=status", "--type=json", "--patch", patch)
	w.must(err)
	w.Expect(w.run(0, adminViewer, "report", w.Name, "-o", "html")).To(And(ContainSubstring(`&lt;script&gt;alert(1)&lt;/script&gt;\x1b[2J\u202e`), Not(ContainSubstring("<script"))))
	w.Expect(w.run(0, adminViewer, "report", w.Name)).To(ContainSubstring(`</script>\x1b[2J\u202e`))
	w.Expect(w.run(3, adminViewer, "status", "--maintenance", w.Name)).To(ContainSubstring(`\x1b[2J`))
}

func TestPlanShowsAWholeMaintenance(t *testing.T) {
	w := newWorld(t, "rack")
	more, err := w.AddHosts(t.Context(), 1)
	w.must(err)
	pool, members := w.create(w.Pool("workers").On(w.home, 2).On(w.spare, 1))
	w.govern(pool, "strategies: [Replace]")
	w.run(0, tenant, "pause", "node/"+members[0].Node, "--reason", "release")
	w.must(w.Infra.Create(t.Context(), w.barePod("default", "debug", more[0])))
	in := func(name string, round, moves int, needsPerson bool) OmegaMatcher {
		return And(HaveField("Name", name), HaveField("Round", round), HaveField("Moves", moves), HaveField("NeedsPerson", needsPerson))
	}

	w.Expect(w.run(3, adminViewer, "plan", "-l", w.hostLabels())).To(And(MatchRegexp(`never +`+more[0]+` .* Undrainable`), ContainSubstring("--force")))
	allowed := []string{"plan", "-l", w.hostLabels(), "--force", "--delete-emptydir-data"}
	night := reportOf[plan.Maintenance](w, 0, adminViewer, allowed...)
	w.Expect(night.Hosts).To(HaveExactElements(in(more[0], 1, 0, false), in(w.spare, 2, 1, false), in(w.home, 3, 2, false)))
	w.Expect([]int{night.VMs, night.Moves}).To(Equal([]int{3, 3}))

	both := slices.Concat(allowed, []string{"--infra-kubeconfig", string(adminViewer)})
	w.Expect(reportOf[plan.Maintenance](w, 3, tenantViewer, both...).Hosts).To(HaveExactElements(in(more[0], 1, 0, false), in(w.spare, 2, 1, false), in(w.home, 3, 2, true)))
	w.Expect(w.run(3, tenantViewer, both...)).To(MatchRegexp(members[0].VMI + ` +waits: Paused`))
	w.run(0, tenant, "pause", "node/"+members[0].Node, "--reason", "release", "--until", "1h")
	w.Expect(w.run(0, tenantViewer, both...)).To(MatchRegexp(members[0].VMI + ` +waits: Paused \(up to`))

	w.must(w.Cordon(t.Context(), w.spare))
	w.must(w.Cordon(t.Context(), more[0]))
	w.Expect(w.run(3, adminViewer, "plan", w.home, "--max-unavailable", "1")).To(ContainSubstring("no room for the VMs of 1 host"))
}
