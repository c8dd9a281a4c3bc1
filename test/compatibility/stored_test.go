package compatibility_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/controllers/command"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
	"github.com/evacuator/evacuator/test/harness"
)

// upgrade is today's code on a release's objects. No simulator runs: the test plays the others' parts.
type upgrade struct {
	*WithT
	release
	ctx         context.Context
	user, infra *restored
}

func TestWhatAReleaseStored(t *testing.T) {
	forEachRelease(t, func(t *testing.T, r release) {
		user, infra := r.restore(t)
		step := func(name string, test func(*upgrade)) {
			t.Run(name, func(t *testing.T) { test(&upgrade{NewWithT(t), r, t.Context(), user, infra}) })
		}
		step("opens whole", (*upgrade).opensWhole)
		step("a message does not run again", (*upgrade).messageStaysSpent)
		step("a Command ends", (*upgrade).commandEnds)
		step("the evacuations end", (*upgrade).evacuationsEnd)
		if filepath.Base(string(r)) != "v0.1" { // It had no HostMaintenance.
			step("a maintenance ends", (*upgrade).maintenanceEnds)
		}
	})
}

// opensWhole passes each of our objects through today's CRD and Go type, and back.
func (u *upgrade) opensWhole() {
	var kinds []string
	for _, cluster := range []*restored{u.user, u.infra} {
		for _, stored := range cluster.objects {
			if stored.GroupVersionKind().Group != v1alpha1.GroupVersion.Group {
				continue
			}
			kinds = append(kinds, stored.GetKind())
			typed := must(cluster.Scheme().New(stored.GroupVersionKind())).(client.Object)
			u.Expect(cluster.Get(u.ctx, client.ObjectKeyFromObject(stored), typed)).To(Succeed())
			var read map[string]any
			check(json.Unmarshal(must(json.Marshal(typed)), &read))
			for _, part := range []string{"spec", "status"} {
				u.Expect(lost(part, stored.Object[part], read[part])).To(BeEmpty(), "%s %s", stored.GetKind(), stored.GetName())
			}
			// A creation, since an update is not held to new rules where a field has not changed.
			again := stored.DeepCopy()
			again.SetName("again")
			u.Expect(cluster.Create(u.ctx, again, client.DryRunAll)).To(Succeed())
			u.Expect(cluster.Status().Update(u.ctx, typed, client.DryRunAll)).To(Succeed())
		}
	}
	u.Expect(kinds).To(ContainElements("Evacuation", "EvacuationPolicy", "UserCluster", "Command"))
}

// lost returns the paths of stored values that were not read. Further ones, such as new defaults, do no harm.
func lost(path string, stored, read any) (paths []string) {
	switch stored := stored.(type) {
	case map[string]any:
		fields, _ := read.(map[string]any)
		for key, value := range stored {
			paths = append(paths, lost(path+"."+key, value, fields[key])...)
		}
	case []any:
		items, _ := read.([]any)
		if len(items) != len(stored) {
			return []string{path}
		}
		for i, value := range stored {
			paths = append(paths, lost(fmt.Sprintf("%s[%d]", path, i), value, items[i])...)
		}
	default:
		if !same(stored, read) {
			return []string{fmt.Sprintf("%s: %v is now %v", path, stored, read)}
		}
	}
	return paths
}

// same allows for Go's types, which leave out a zero and spell 2h as 2h0m0s.
func same(stored, read any) bool {
	was, is := fmt.Sprint(stored), fmt.Sprint(read)
	duration, err := time.ParseDuration(was)
	return was == is || read == nil && slices.Contains([]string{"", "0", "false"}, was) || err == nil && duration.String() == is
}

func (u *upgrade) messageStaysSpent() {
	var trail bytes.Buffer
	in := u.intake(u.infra, u.clock(), &trail)
	u.Expect(in.Handle(u.ctx, messageID, u.read("message.jws"))).To(Succeed())
	u.Expect(trail.String()).To(BeEmpty())
	u.Expect(in.Handle(u.ctx, "a-copy", u.read("message.jws"))).To(Succeed())
	u.Expect(trail.String()).To(ContainSubstring(`"reason":"Replayed"`))
	u.Expect(u.infra.all("Command")).To(HaveLen(1))
}

func (u *upgrade) commandEnds() {
	stored, now := typed[v1alpha1.Command](u.infra.stored("Command")[0]), u.clock()
	reconciler := must(command.NewReconciler(u.infra.Config, u.infra, command.Options{AuditLog: io.Discard, Clock: now}))
	reconcileOnce := func() v1alpha1.CommandStatus {
		_, err := reconciler.Reconcile(u.ctx, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(stored)})
		u.Expect(err).NotTo(HaveOccurred())
		return current(u.infra, stored).Status
	}
	u.Expect(reconcileOnce()).To(HaveField("Phase", v1alpha1.CommandPhaseRunning))
	u.completeMigration(string(stored.Spec.Target.Name))
	u.Expect(reconcileOnce()).To(HaveField("Phase", v1alpha1.CommandPhaseSucceeded))
	u.Expect(current(u.infra, stored).Finalizers).To(BeEmpty())
}

func (u *upgrade) evacuationsEnd() {
	records := map[string]*v1alpha1.Evacuation{}
	for _, object := range u.user.stored("Evacuation") {
		record := typed[v1alpha1.Evacuation](object)
		records[record.Status.Policy] = record
	}
	// Meanwhile the admin has withdrawn the request, and the pods that blocked the drains have gone.
	cancelled := records["cancel"]
	u.infra.patch(vmiOf(cancelled), `{"metadata":{"annotations":{%q:null}}}`, v1alpha1.RequestAnnotation)
	allowHook(u.ctx, harness.Kubeconfig(u.user.Kubeconfig))
	defer u.startManager()()

	u.endsWithItsMachine(records["replace"], v1alpha1.OutcomeReplaced)

	u.Eventually(func() map[string]string { return current(u.user, machineNamed(cancelled.Status.Machine.Name)).Labels }).Should(HaveKey(machinecontroller.TemplateHashLabel))
	replacement := machineNamed(current(u.user, nodeNamed(cancelled.Status.ReplacementNode)).Spec.ProviderID[len("kubevirt://"):])
	u.Eventually(func() map[string]string { return current(u.user, replacement).Annotations }).Should(HaveKey(machinecontroller.DeleteFirstAnnotation))
	u.user.remove(replacement)
	u.ends(cancelled, v1alpha1.OutcomeCancelled)
	u.nodeIsClean(cancelled)

	u.completeMigration(records["migrate"].Spec.VMI.Name)
	u.ends(records["migrate"], v1alpha1.OutcomeMigrated)

	u.user.patchStatus(nodeNamed(records["restart"].Status.Node.Name), `{"status":{"nodeInfo":{"bootID":"new"},"conditions":[{"type":"Ready","status":"True"}]}}`)
	u.ends(records["restart"], v1alpha1.OutcomeRestarted)
	u.nodeIsClean(records["restart"])

	u.Expect(current(u.user, machineNamed(records["hook"].Status.Machine.Name)).DeletionTimestamp).To(BeNil())
	u.user.patchStatus(u.user.stored("Pod")[0], `{"status":{"phase":"Succeeded"}}`)
	u.endsWithItsMachine(records["hook"], v1alpha1.OutcomeDeleted)

	u.Expect(current(u.user, records["ended"]).Status).To(Equal(records["ended"].Status))
	for _, kind := range []string{"Evacuation", "Pod"} {
		u.Expect(u.user.all(kind)).To(HaveLen(len(u.user.stored(kind))), "a second %s was made", kind)
	}
}

func (u *upgrade) startManager() (stop func()) {
	mgr := must(manager.New(u.user.Config, manager.Options{
		Scheme: controllers.NewScheme(), Cache: controllers.CacheOptions(metav1.NamespaceSystem), Metrics: metricsserver.Options{BindAddress: "0"},
	}))
	check(controllers.Add(u.ctx, mgr, u.infra.Config, controllers.Options{
		InfraNamespace: infraNamespace, ClusterName: clusterName, HookNamespaces: []string{"default"}, Clock: u.clock(), Registry: prometheus.NewRegistry(),
	}))
	return u.start(mgr)
}

func (u *upgrade) ends(stored *v1alpha1.Evacuation, outcome v1alpha1.Outcome) {
	u.Eventually(func() v1alpha1.EvacuationStatus { return current(u.user, stored).Status }).Should(HaveField("Outcome", outcome), func() string {
		return fmt.Sprintf("%s waits for %+v", stored.Name, current(u.user, stored).Status.Blocker)
	})
}

func (u *upgrade) endsWithItsMachine(stored *v1alpha1.Evacuation, outcome v1alpha1.Outcome) {
	u.Eventually(func() *metav1.Time {
		return current(u.user, machineNamed(stored.Status.Machine.Name)).DeletionTimestamp
	}).ShouldNot(BeNil(), stored.Name)
	u.Expect(current(u.user, stored).Status.Deadline).To(Equal(stored.Status.Deadline))
	u.infra.remove(vmiOf(stored))
	u.ends(stored, outcome)
}

func (u *upgrade) nodeIsClean(stored *v1alpha1.Evacuation) {
	node := current(u.user, nodeNamed(stored.Status.Node.Name))
	u.Expect(node.Spec.Unschedulable).To(BeFalse())
	u.Expect(node.Spec.Taints).NotTo(ContainElement(HaveField("Key", v1alpha1.EvacuatingTaint)))
	u.Expect(node.Annotations).NotTo(HaveKey(Or(HavePrefix("evacuator.dev/"), HavePrefix("cluster-autoscaler"))))
}

// completeMigration also sees that the VMI has no second one.
func (u *upgrade) completeMigration(name string) {
	var migrations kubevirtv1.VirtualMachineInstanceMigrationList
	check(u.infra.List(u.ctx, &migrations))
	migrations.Items = slices.DeleteFunc(migrations.Items, func(m kubevirtv1.VirtualMachineInstanceMigration) bool { return m.Spec.VMIName != name })
	u.Expect(migrations.Items).To(HaveExactElements(HaveField("DeletionTimestamp", BeNil())))
	moving := current(u.infra, &kubevirtv1.VirtualMachineInstance{ObjectMeta: metav1.ObjectMeta{Namespace: infraNamespace, Name: name}})
	u.infra.patch(moving, `{"status":{"nodeName":%q,"evacuationNodeName":null,"migrationState":{"completed":true}}}`, moving.Status.MigrationState.TargetNode)
	u.infra.patchStatus(&migrations.Items[0], `{"status":{"phase":"Succeeded"}}`)
}

func vmiOf(record *v1alpha1.Evacuation) *kubevirtv1.VirtualMachineInstance {
	return &kubevirtv1.VirtualMachineInstance{ObjectMeta: metav1.ObjectMeta{Namespace: infraNamespace, Name: record.Spec.VMI.Name}}
}

func machineNamed(name string) *machinecontroller.Machine {
	return &machinecontroller.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: name}}
}

func nodeNamed(name string) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
}
