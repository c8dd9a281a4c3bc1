package controllers_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/test/lab/crds"
)

// The operator in these tests is an admin, so each refusal shows that it has not used its own rights.

const (
	configMapResource = "{apiVersion: v1, kind: ConfigMap}"
	podResource       = "{apiVersion: v1, kind: Pod, spec: {nodeName: '{{ .Node.Name }}', containers: [{name: hook, image: hook}]}}"
)

// startWithHooks gives each hook the tenant's service account, which may create ConfigMaps, Pods and the group hooks.example.com.
func (tn *tenant) startWithHooks(spec string, hooks ...string) {
	tn.t.Helper()
	for _, hook := range hooks {
		if !strings.Contains(hook, "serviceAccount") {
			hook = fmt.Sprintf("serviceAccount: {namespace: %s, name: hooks}, %s", tn.name, hook)
		}
		spec += "\n- {" + hook + "}"
	}
	tn.addPolicy("strategies: [Delete]\n" + spec)
	tn.startWithHookAccount()
}

func (tn *tenant) startWithHookAccount() {
	tn.t.Helper()
	name := metav1.ObjectMeta{Namespace: tn.name, Name: "hooks"}
	tn.create(user, &rbacv1.Role{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{"", "hooks.example.com"}, Resources: []string{"configmaps", "pods", "tickets"}, Verbs: []string{"create", "get"}},
	}})
	tn.create(user, &rbacv1.RoleBinding{
		ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name.Name},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: tn.name, Name: "hooks"}},
	})
	tn.start(func(o *controllers.Options) { o.HookNamespaces = []string{tn.name} })
}

func hookWith(name string, matchers ...types.GomegaMatcher) types.GomegaMatcher {
	return HaveField("Hooks", ContainElement(And(append(matchers, HaveField("Name", name))...)))
}

func resourceIn(state v1alpha1.HookState, message string) types.GomegaMatcher {
	return And(HaveField("State", state), HaveField("Message", ContainSubstring(message)))
}

func (tn *tenant) hookPod(hook string) *corev1.Pod {
	tn.t.Helper()
	var pods corev1.PodList
	tn.Eventually(func() ([]corev1.Pod, error) {
		err := user.List(tn.t.Context(), &pods, client.InNamespace(tn.name), client.MatchingLabels{v1alpha1.HookLabel: hook})
		return pods.Items, err
	}).Should(HaveLen(1))
	return &pods.Items[0]
}

func (tn *tenant) endPod(pod *corev1.Pod, phase corev1.PodPhase) {
	tn.t.Helper()
	pod.Status.Phase = phase
	tn.Expect(user.Status().Update(tn.t.Context(), pod)).To(Succeed())
}

func TestHooksRunAtTheirPointsAndWithinTheBudget(t *testing.T) {
	tn := newTenant(t)
	w, next := tn.addWorker("a"), tn.addWorker("b")
	app := tn.addPod("app", w)
	tn.startWithHooks("hooks:",
		"name: before, when: BeforeDrain, resources: ["+podResource+"]",
		"name: after, when: AfterDrain, resources: ["+podResource+"]",
		`name: done, when: Finished, resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: done},
  data: {text: '{{ .Outcome }} {{ .Node.Labels.pool }} {{ index .VMI.Labels "cluster.x-k8s.io/cluster-name" }}'}}]`)
	tn.mark(w)
	before := tn.hookPod("before")
	tn.mark(next)
	tn.record(next, 1, And(blockedBy(v1alpha1.ReasonBudgetExhausted), HaveField("Hooks", BeEmpty())))
	tn.unmark(next)
	tn.ends(next, v1alpha1.OutcomeCancelled)
	done := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: tn.name, Name: "done"}}
	tn.record(next, 1, hookWith("done", HaveField("State", v1alpha1.HookStateSucceeded)))
	tn.Expect(current(tn, user, done).Data["text"]).To(HavePrefix("Cancelled "))
	tn.remove(user, done)

	tn.holds(w, v1alpha1.ReasonHookRunning)
	tn.Expect(current(tn, user, w.node).Spec.Unschedulable).To(BeFalse())
	tn.endPod(before, corev1.PodSucceeded)
	tn.podIsEvicted(app)
	tn.remove(user, app)

	after := tn.hookPod("after")
	tn.record(w, 1, hookWith("after", HaveField("Resources", ConsistOf(resourceIn(v1alpha1.HookStateRunning, "")))))
	tn.machineStays(w)
	tn.endPod(after, corev1.PodSucceeded)
	tn.machineGoes(w)
	tn.remove(user, w.node)
	tn.remove(infra, w.vmi)

	record := tn.record(w, 1, hookWith("done", HaveField("State", v1alpha1.HookStateSucceeded)))
	done = current(tn, user, done)
	tn.Expect(done.Data["text"]).To(Equal("Deleted " + tn.name + " " + tn.name))
	tn.Expect(metav1.IsControlledBy(done, record)).To(BeTrue())
}

func TestOneFailureHidesNoOtherAndNoRightIsBorrowed(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	theirs := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: tn.name, Name: "theirs"}, Data: map[string]string{"keep": "this"}}
	tn.create(user, theirs)
	tn.startWithHooks("hooks:",
		"name: elsewhere, when: BeforeDrain, onFailure: Continue, serviceAccount: {namespace: kube-system, name: default}, resources: ["+configMapResource+"]",
		`name: mixed, when: BeforeDrain, resources: [
  {apiVersion: v1, kind: Secret},
  {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding},
  {apiVersion: v1, kind: ConfigMap, metadata: {name: theirs}},
  {apiVersion: v1, kind: ConfigMap, data: {a: '{{ .Nope }}'}},
  {apiVersion: v1, kind: ConfigMap, dta: {}},
  `+configMapResource+`]`)
	tn.mark(w)
	tn.record(w, 1, And(blockedBy(v1alpha1.ReasonHookBlocked),
		hookWith("elsewhere", HaveField("Done", true), HaveField("Resources", ConsistOf(resourceIn(v1alpha1.HookStateFailed, "--hook-namespaces")))),
		hookWith("mixed", HaveField("Resources", HaveExactElements(
			resourceIn(v1alpha1.HookStateFailed, `User "system:serviceaccount:`+tn.name+`:hooks" cannot get resource "secrets"`),
			resourceIn(v1alpha1.HookStateFailed, "cluster-scoped"),
			resourceIn(v1alpha1.HookStateFailed, "is not this evacuation's"),
			resourceIn(v1alpha1.HookStateFailed, "the template is broken"),
			resourceIn(v1alpha1.HookStateFailed, `unknown field "dta"`),
			resourceIn(v1alpha1.HookStateSucceeded, ""),
		))),
	))
	tn.machineStays(w)
	tn.Expect(current(tn, user, theirs).ResourceVersion).To(Equal(theirs.ResourceVersion))
}

func TestAPassingFaultIsRetriedAndALateCRDWorks(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	tn.on(http.MethodPost, "/configmaps", refusal(http.StatusServiceUnavailable, "the webhook is down"))
	tn.startWithHooks("hooks:", "name: ticket, when: BeforeDrain, resources: [{apiVersion: hooks.example.com/v1, kind: Ticket}, "+configMapResource+"]")
	tn.mark(w)
	tn.record(w, 1, hookWith("ticket", HaveField("Resources", HaveExactElements(
		resourceIn(v1alpha1.HookStatePending, "no matches for"), resourceIn(v1alpha1.HookStatePending, "the webhook is down")))))

	tn.stopIntercepting()
	tn.Expect(crds.Install(t.Context(), userCluster.Config, &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "tickets.hooks.example.com"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "hooks.example.com", Scope: apiextensionsv1.NamespaceScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "Ticket", Plural: "tickets"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}},
			}},
		},
	})).To(Succeed())
	tn.machineGoes(w)
}

func TestAFailedResourceMayBeRetriedALostOneIsNotAndForceOverridesIt(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	tn.startWithHooks("deadline: 1h\nonDeadline: Force\nhooks:", "name: move, when: BeforeDrain, resources: ["+podResource+"]")
	resource := func(state v1alpha1.HookState) {
		t.Helper()
		tn.record(w, 1, hookWith("move", HaveField("Resources", ConsistOf(resourceIn(state, "")))))
	}
	tn.mark(w)
	tn.endPod(tn.hookPod("move"), corev1.PodFailed)
	resource(v1alpha1.HookStateFailed)
	tn.remove(user, tn.hookPod("move"))
	resource(v1alpha1.HookStateRunning)
	tn.on(http.MethodGet, "/pods/move-", refusal(http.StatusNotFound, "a proxy has no route"))
	resource(v1alpha1.HookStatePending)
	tn.stopIntercepting()
	tn.remove(user, tn.hookPod("move"))
	resource(v1alpha1.HookStateLost)
	tn.holds(w, v1alpha1.ReasonHookBlocked)

	tn.skip(time.Hour + time.Second)
	tn.machineGoes(w)
	tn.record(w, 1, hookWith("move", HaveField("State", v1alpha1.HookStateAbandoned)))
}

func TestAHookCreatesNothingDuringAPause(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	tn.on(http.MethodPost, "/configmaps", refusal(http.StatusServiceUnavailable, "not yet"))
	tn.startWithHooks("hooks:", "name: note, when: BeforeDrain, resources: ["+configMapResource+"]", "name: done, when: Finished, resources: ["+podResource+"]")
	tn.mark(w)
	tn.record(w, 1, hookWith("note", HaveField("Resources", ConsistOf(resourceIn(v1alpha1.HookStatePending, "not yet")))))
	tn.pause()
	tn.statusAnnotation(w, HaveField("Reason", v1alpha1.ReasonPaused))
	tn.stopIntercepting()
	tn.annotate(user, tn.record(w, 1, HaveField("Claimed", true)), "wake", "up")

	tn.unmark(w)
	tn.hookPod("done")
	var created corev1.ConfigMapList
	tn.Expect(user.List(t.Context(), &created, client.InNamespace(tn.name))).To(Succeed())
	tn.Expect(created.Items).To(BeEmpty())
}

func TestABrokenHookShowsInThePolicysStatus(t *testing.T) {
	tn := newSoleTenant(t)
	tn.startWithHooks("hooks:", "name: note, when: Finished, resources: [{apiVersion: v1, kind: ConfigMap, data: {a: '{{ .Node.Title }}'}}]")
	policy := &v1alpha1.EvacuationPolicy{ObjectMeta: metav1.ObjectMeta{Name: tn.name}}
	tn.Eventually(func() []metav1.Condition { return current(tn, user, policy).Status.Conditions }).Should(ContainElement(And(
		HaveField("Type", v1alpha1.ConditionReady), HaveField("Reason", "InvalidHook"),
		HaveField("Message", `A hook will fail: spec.hooks[0].resources[0]: "data.a": there is no field ".Node.Title"`))))
}
