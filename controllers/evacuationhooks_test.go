package controllers_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
)

// addHook adds an EvacuationHook for the tenant's nodes. Its name ends in the tenant's, since all tenants share the cluster.
func (tn *tenant) addHook(name, spec string) *v1alpha1.EvacuationHook {
	tn.t.Helper()
	hook := &v1alpha1.EvacuationHook{ObjectMeta: metav1.ObjectMeta{Name: name + "-" + tn.name}}
	hook.Spec.NodeSelector.MatchLabels = map[string]string{poolLabel: tn.name}
	hook.Spec.ServiceAccount = v1alpha1.ServiceAccountReference{Namespace: tn.name, Name: "hooks"}
	tn.Expect(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &hook.Spec)).To(Succeed())
	tn.create(user, hook)
	return hook
}

func TestEvacuationHooksRunBesideThePolicy(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	tn.annotate(user, w.node, "example.com/owner", "team-db")
	tell := tn.addHook("tell", "when: Announced, timeout: 2h, resources: [{apiVersion: v1, kind: Pod, spec: {containers: [{name: tell, image: tell}]}}]")
	move := tn.addHook("move", "when: BeforeDrain, resources: ["+podResource+"]")
	done := tn.addHook("done", `when: Finished, values: {data: {room: ops}}, copyFromNode: {labels: [pool], annotations: [example.com/*]},
  resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: done}, data: '{{ .Values.data }}'}]`)
	tn.addHook("other", "when: BeforeDrain, nodeSelector: {matchLabels: {rack: none}}, resources: ["+podResource+"]")
	tn.startWithHooks("notice: 1h\nhooks:", "name: own, when: BeforeDrain, resources: ["+configMapResource+"]")

	tn.mark(w)
	announcement := tn.hookPod(tell.Name)
	tn.record(w, 1, And(blockedBy(v1alpha1.ReasonNoticePeriod), HaveField("Hooks", HaveLen(1))))

	tn.skip(time.Hour + time.Second)
	moving := tn.hookPod(move.Name)
	tn.holds(w, v1alpha1.ReasonHookRunning)
	tn.endPod(moving, corev1.PodSucceeded)
	tn.machineGoes(w)
	tn.remove(user, w.node)
	tn.remove(infra, w.vmi)

	tn.record(w, 1, hookWith(done.Name, HaveField("State", v1alpha1.HookStateSucceeded)))
	created := current(tn, user, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: tn.name, Name: "done"}})
	tn.Expect(created.Data).To(Equal(map[string]string{"room": "ops"}))
	tn.Expect(created.Labels).To(HaveKeyWithValue(poolLabel, tn.name))
	tn.Expect(created.Annotations).To(Equal(map[string]string{"example.com/owner": "team-db"}))

	// Nothing has waited for the announcement, and its result is still recorded.
	tn.endPod(announcement, corev1.PodSucceeded)
	record := tn.record(w, 1, hookWith(tell.Name, HaveField("State", v1alpha1.HookStateSucceeded)))
	tn.Expect(record.Status.Hooks).To(HaveExactElements(HaveField("Name", tell.Name), HaveField("Name", "own"), HaveField("Name", move.Name), HaveField("Name", done.Name)))
	tn.Expect(record.Status.Hook(move.Name).Resources[0].Status.Raw).To(ContainSubstring(`"phase":"Succeeded"`))
}

func TestEvacuationHooksOnANodeWithNoPolicy(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	tell := tn.addHook("tell", "when: Announced, resources: ["+configMapResource+"]")
	move := tn.addHook("move", "when: BeforeDrain, resources: ["+podResource+"]")
	wipe := tn.addHook("wipe", "when: AfterDrain, resources: ["+configMapResource+"]")
	tn.startWithHookAccount()

	tn.mark(w)
	tn.Expect(tn.holds(w, v1alpha1.ReasonHookBlocked)).To(ContainSubstring("select the node with an EvacuationPolicy"))
	tn.record(w, 1, hookWith(tell.Name, HaveField("State", v1alpha1.HookStateSucceeded)))

	tn.remove(user, wipe)
	moving := tn.hookPod(move.Name)
	tn.holds(w, v1alpha1.ReasonHookRunning)
	tn.endPod(moving, corev1.PodSucceeded)
	tn.machineGoes(w)
}

func TestAFinishedHookGoesByTheLabelsOfANodeThatIsGone(t *testing.T) {
	tn := newSoleTenant(t)
	w := tn.addWorker("a")
	others := tn.addHook("others", "when: Finished, nodeSelector: {matchLabels: null, matchExpressions: [{key: pool, operator: DoesNotExist}]}, resources: ["+configMapResource+"]")
	defer tn.remove(user, others)
	tn.startWithHookAccount()
	tn.mark(w)
	tn.machineGoes(w)
	for _, object := range []client.Object{w.node, w.machine} {
		tn.remove(user, object)
	}
	tn.remove(infra, w.vmi)
	tn.Expect(tn.ends(w, v1alpha1.OutcomeDeleted).Status.Hooks).To(BeEmpty())
}

func TestHooksThatCannotBeListedHold(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	move := tn.addHook("move", "when: BeforeDrain, resources: ["+podResource+"]")
	tn.startWithHookAccount()
	tn.mark(w)
	tn.hookPod(move.Name)
	tn.on(http.MethodGet, "/evacuationhooks", refusal(http.StatusNotFound, "the API server is starting"))
	tn.remove(user, move)
	tn.Expect(tn.holds(w, v1alpha1.ReasonStepFailed)).To(ContainSubstring("listing EvacuationHooks"))
}

func TestANodeWithTooManyEvacuationHooksWaits(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	var last client.Object
	for i := range policy.MaxEvacuationHooks + 1 {
		last = tn.addHook(fmt.Sprint("h", i), "when: Finished, resources: ["+configMapResource+"]")
	}
	tn.startWithHookAccount()
	tn.mark(w)
	tn.Expect(tn.holds(w, v1alpha1.ReasonHookBlocked)).To(ContainSubstring("17 EvacuationHooks select the node"))
	tn.remove(user, last)
	tn.machineGoes(w)
}

func TestMistakesShowInTheStatusOfAHookAndOfAPolicy(t *testing.T) {
	tn := newSoleTenant(t)
	tn.addWorker("a")
	valid := tn.addHook("valid", "when: Finished, resources: ["+configMapResource+"]")
	broken := tn.addHook("broken", "when: Finished, nodeSelector: {matchLabels: {'no key': x}}, resources: ["+configMapResource+"]")
	conflicting := tn.addPolicy("strategies: [Delete, Migrate]")
	tn.startWithHookAccount()

	tn.Eventually(func() v1alpha1.EvacuationHookStatus { return current(tn, user, valid).Status }).Should(And(
		HaveField("Nodes", BeEquivalentTo(1)), HaveField("Conditions", ConsistOf(HaveField("Reason", v1alpha1.CauseValid)))))
	tn.Eventually(func() []metav1.Condition { return current(tn, user, broken).Status.Conditions }).Should(ContainElement(And(
		HaveField("Type", v1alpha1.ConditionStalled), HaveField("Message", HavePrefix("The hook will fail: spec.nodeSelector")))))
	tn.Eventually(func() []metav1.Condition { return current(tn, user, conflicting).Status.Conditions }).Should(ConsistOf(
		HaveField("Reason", v1alpha1.CauseValid),
		And(HaveField("Type", v1alpha1.ConditionSettingsConflict), HaveField("Reason", v1alpha1.CauseStrategyAfterDelete))))
}
