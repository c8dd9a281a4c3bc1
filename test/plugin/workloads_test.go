package plugin_test

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/forecast"
	"github.com/evacuator/evacuator/internal/plugin/plan"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
)

func (w *world) deploy(builder *fixture.AppBuilder) *fixture.App {
	w.t.Helper()
	app, err := builder.Create(w.t.Context())
	w.must(err)
	return app
}

// plan returns the home host's plan as text and as a report, for someone who may read both clusters.
func (w *world) plan(code int, args ...string) (string, *plan.Report) {
	w.t.Helper()
	args = append([]string{"plan", w.home, "--infra-kubeconfig", string(adminViewer)}, args...)
	return w.run(code, tenantViewer, args...), reportOf[plan.Report](w, code, tenantViewer, args...)
}

func affect(app *fixture.App, types ...forecast.EffectType) OmegaMatcher {
	var each []OmegaMatcher
	for _, effectType := range types {
		each = append(each, HaveField("Type", effectType))
	}
	return HaveField("Workloads", ContainElement(And(HaveField("Name", app.Name), HaveField("Effects", ConsistOf(each)))))
}

func TestPlanSaysWhichWorkloadsWouldBeDown(t *testing.T) {
	w := newWorld(t, "down")
	pool, members := w.create(w.Pool("web").On(w.home, 2))
	shop, wiki := w.deploy(pool.App("shop").Replicas(3)), w.deploy(pool.App("wiki"))

	text, report := w.plan(6)
	w.Expect(text).To(ContainSubstring("2 workloads would be down"), "with no policy")
	w.Expect(report).To(And(affect(wiki, forecast.EffectDown), HaveField("Workloads", ContainElement(And(HaveField("Name", shop.Name), HaveField("Pods", 3))))))

	w.govern(pool, "strategies: [Replace], notice: 24h")
	text, report = w.plan(6, "--deadline", "10m")
	w.Expect(text).To(And(ContainSubstring("1 workload would be down"), MatchRegexp(`Replace +waits: NoticePeriod \(up to [45]m`), Not(ContainSubstring("nothing\n"))))
	w.Expect(report).To(And(affect(shop, forecast.EffectPaced), affect(wiki, forecast.EffectDown)))

	_, err := harness.Kubeconfig(site.UserKubeconfig).Kubectl(t.Context(),
		"patch", "evacuationpolicy", pool.Name, "--type=merge", `--patch={"spec":{"drain":{"surge":"SingleReplica"}}}`)
	w.must(err)
	text, report = w.plan(0)
	w.Expect(text).To(And(HavePrefix("A drain of host "+w.home+" would move 2 VMs.\n"), ContainSubstring("nothing\n")))
	w.Expect(report).To(affect(wiki, forecast.EffectSurged))

	const unchecked = "could not all be checked"
	w.Expect(w.run(0, adminViewer, "plan", w.home)).To(ContainSubstring(unchecked))
	w.Expect(w.run(6, w.viewerOfFirstRelease(), "plan", "--node", members[0].Node+","+members[1].Node)).To(And(
		ContainSubstring(unchecked), ContainSubstring("Local volumes were not checked"), ContainSubstring("deployments")))
}

// viewerOfFirstRelease may not list PersistentVolumes, Deployments or StatefulSets.
func (w *world) viewerOfFirstRelease() harness.Kubeconfig {
	w.t.Helper()
	root, name := harness.Kubeconfig(site.UserKubeconfig), w.Name+"-viewer"
	const resources = "evacuations,evacuationpolicies,namespaces,nodes,machines,machinesets,machinedeployments," +
		"pods,daemonsets,poddisruptionbudgets,volumeattachments,persistentvolumeclaims,leases"
	for _, args := range [][]string{
		{"create", "serviceaccount", name, "--namespace=kube-public"},
		{"create", "clusterrole", name, "--verb=get,list,watch", "--resource", resources},
		{"create", "clusterrolebinding", name, "--clusterrole", name, "--serviceaccount=kube-public:" + name},
	} {
		_, err := root.Kubectl(w.t.Context(), args...)
		w.must(err)
	}
	viewer := harness.Kubeconfig(filepath.Join(w.t.TempDir(), name))
	w.must(root.WriteAccountKubeconfig(w.t.Context(), "kube-public", name, viewer))
	return viewer
}

func TestPlanNamesLocalVolumesAndTheDrainSaysWhatItForced(t *testing.T) {
	w := newWorld(t, "data")
	pool, members := w.create(w.Pool("db").On(w.home, 1).On(w.spare, 2))
	db := w.deploy(pool.StatefulSet("db").LocalVolumes(members...))

	text, report := w.plan(6)
	w.Expect(text).To(And(ContainSubstring("1 workload would lose data"), ContainSubstring(db.Volumes[0]), Not(ContainSubstring(db.Volumes[1]))), "with no policy")
	w.Expect(report).To(affect(db, forecast.EffectLost, forecast.EffectPending))

	w.govern(pool, "strategies: [Replace, Delete]")
	text, report = w.plan(3)
	w.Expect(text).To(And(ContainSubstring("1 would need a person"), ContainSubstring(db.Volumes[0]), Not(ContainSubstring("nothing\n"))))
	w.Expect(report).To(affect(db, forecast.EffectHolds))

	text, report = w.plan(6, "--deadline", "1h")
	w.Expect(text).To(ContainSubstring("when forced: LocalVolumes"))
	w.Expect(report).To(And(affect(db, forecast.EffectLost, forecast.EffectForced, forecast.EffectPending), HaveField("Pools", ConsistOf(HaveField("LostAtOnce", 1)))))

	w.Expect(w.run(0, admin, "drain", w.home, "--deadline", "3s")).To(And(ContainSubstring(members[0].VMI+": Left (Forced)"), ContainSubstring("drained (1 VM forced)")))
	w.Eventually(w.statusOf(tenantViewer)).Should(And(endAs(members[0].VMI, v1alpha1.OutcomeForced),
		HaveEach(HaveField("Workloads", ConsistOf(HaveField("Name", db.Name))))))
	w.Expect(w.run(0, tenantViewer, "status", w.home)).To(ContainSubstring("StatefulSet " + fixture.AppNamespace + "/" + db.Name))
}

func TestPlanWarnsOfTheLastNodeOfAVolumesZone(t *testing.T) {
	w := newWorld(t, "zone")
	pool, members := w.create(w.Pool("db").On(w.home, 1).On(w.spare, 1))
	w.govern(pool, "strategies: [Replace]")
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: members[0].Node}}
	w.must(w.User.Patch(t.Context(), node, mergePatch(`{"metadata":{"labels":{"`+corev1.LabelTopologyZone+`":"by-hand"}}}`)))
	db := w.deploy(pool.StatefulSet("db").ZonalVolumes("by-hand"))

	text, report := w.plan(3)
	w.Expect(text).To(ContainSubstring("This is the last node that can use volume " + db.Volumes[0]))
	w.Expect(report.VMs).To(ConsistOf(warnOf(plan.WarningLastNodeForVolume, v1alpha1.ReasonNoRoomForPods)))
}

func TestAnAttachmentPodStaysAsLongAsItsVM(t *testing.T) {
	w := newWorld(t, "plug")
	_, vms := w.create(w.unmanagedVMs("pinned").EvictionStrategy("LiveMigrate").On(w.home, 1))
	launcher := &w.podsOn(w.home)[0]
	attachment := w.barePod(launcher.Namespace, "hp-volume", w.home)
	attachment.Labels["kubevirt.io"] = "hotplug-disk"
	attachment.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(launcher, corev1.SchemeGroupVersion.WithKind("Pod"))}
	w.must(w.Infra.Create(t.Context(), attachment))

	w.Expect(w.run(3, adminViewer, "plan", w.home)).To(ContainSubstring("--pod-selector 'kubevirt.io!=hotplug-disk'"))
	draining := w.start(admin, "drain", w.home)
	draining.says("It attaches a volume to VM " + vms[0].VMI)
	draining.interrupt().exits(130)
	w.must(w.Infra.Get(t.Context(), client.ObjectKeyFromObject(attachment), attachment))
	w.Expect(attachment.DeletionTimestamp).To(BeNil())
}
