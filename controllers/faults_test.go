package controllers_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers"
)

// runAsOwnUser gives the operator a user of the tenant's name, with every right until its binding is deleted.
func (tn *tenant) runAsOwnUser() {
	tn.username = tn.name
	tn.create(user, tn.binding())
	tn.create(infra, tn.binding())
}

func (tn *tenant) binding() *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: tn.name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: tn.name}},
	}
}

// vitals is what an operator tells its probe and Prometheus.
type vitals struct {
	registry *prometheus.Registry
	fault    atomic.Value
}

func (v *vitals) follow(options *controllers.Options) {
	v.registry = prometheus.NewRegistry()
	options.Registry, options.OnFault = v.registry, func(err error) { v.fault.Store(fmt.Sprint(err)) }
}

// unrecorded has the reason of each VMI that the metrics count as unrecorded.
func (v *vitals) unrecorded() (reasons []string, _ error) {
	families, err := v.registry.Gather()
	for _, family := range families {
		for _, series := range family.GetMetric() {
			if family.GetName() == "evacuator_evacuations_unrecorded" {
				reasons = append(reasons, slices.Repeat([]string{series.GetLabel()[0].GetValue()}, int(series.GetGauge().GetValue()))...)
			}
		}
	}
	return reasons, err
}

func (tn *tenant) reportsFault(v *vitals, w *worker, reason v1alpha1.Reason) {
	tn.t.Helper()
	tn.statusAnnotation(w, HaveField("Reason", reason))
	tn.Eventually(v.fault.Load).Should(HavePrefix(string(reason) + ": "))
	tn.Expect(v.unrecorded()).To(ConsistOf(string(reason)))
}

func (tn *tenant) reportsNoFault(v *vitals) {
	tn.t.Helper()
	tn.Eventually(v.fault.Load).Should(Equal("<nil>"))
	tn.Expect(v.unrecorded()).To(BeEmpty())
}

func TestAWebhookThatHangsOnlySlowsAnEvacuation(t *testing.T) {
	tn := newTenant(t)
	tn.runAsOwnUser()
	tn.addPolicy("strategies: [Delete]")
	w := tn.addWorker("a")
	pod := tn.addPod("web", w)
	inUser := tn.addWebhook(user, 1, hang, "evacuations", "evacuations/status", "nodes", "nodes/status", "machines", "pods/eviction")
	inInfra := tn.addWebhook(infra, 1, hang, "virtualmachineinstances")
	// A real webhook may hang for far longer than this one.
	tn.interceptor.Store(new(func(request *http.Request) *http.Response { //nolint:unparam // With no response, the request goes on.
		writes := request.Method != http.MethodGet && !strings.HasSuffix(request.URL.Path, "reviews")
		if deadline, limited := request.Context().Deadline(); writes && limited && time.Until(deadline) < 30*time.Second {
			t.Errorf("%s %s waits only %s for its response", request.Method, request.URL.Path, time.Until(deadline))
		}
		return nil
	}))
	tn.start(controllers.WithReadsFreshFor(900 * time.Millisecond))
	tn.mark(w)
	tn.podIsEvicted(pod)
	tn.remove(user, pod)
	tn.machineGoes(w)
	tn.statusAnnotation(w, HaveField("Reason", v1alpha1.ReasonVMILeaving))
	tn.Expect([]int32{inUser.calls.Load(), inInfra.calls.Load()}).To(HaveEach(BeNumerically(">", 0)))
}

// The first evictions hang for longer than reads stay fresh, so the others must wait for new reads.
func TestNoEvictionIsSentOnOldReads(t *testing.T) {
	const pods, atOnce = 10, 8
	tn := newTenant(t)
	tn.runAsOwnUser()
	tn.addPolicy("strategies: [Delete]")
	w := tn.addWorker("a")
	for i := range pods {
		tn.addPod(fmt.Sprint("web-", i), w)
	}
	hook := tn.addWebhook(user, 3, hang, "pods/eviction")
	tn.on(http.MethodPost, "/eviction", sync.OnceValue(func() *http.Response {
		tn.pause()
		return nil
	}))
	tn.start(controllers.WithReadsFreshFor(2900 * time.Millisecond))
	tn.mark(w)
	tn.waits(w, v1alpha1.ReasonPaused)
	tn.Expect(hook.calls.Load()).To(BeNumerically("<=", atOnce))
}

func TestARefusalThatLastsIsNamedAndThenAsksForAPerson(t *testing.T) {
	for reason, code := range map[metav1.StatusReason]int32{
		metav1.StatusReasonConflict: http.StatusConflict, metav1.StatusReasonNotFound: http.StatusNotFound, metav1.StatusReasonForbidden: http.StatusForbidden,
	} {
		t.Run(string(reason), func(t *testing.T) {
			tn := newTenant(t)
			tn.runAsOwnUser()
			tn.addPolicy("strategies: [Delete]")
			w := tn.addWorker("a")
			hook := tn.addWebhook(user, 30, refuse(code, reason), "nodes")
			tn.start()
			tn.mark(w)
			tn.Expect(tn.holds(w, v1alpha1.ReasonStepFailed)).To(And(ContainSubstring("cannot taint Node"), ContainSubstring("not today")))
			tn.statusAnnotation(w, HaveField("Reason", v1alpha1.ReasonStepFailed))
			tn.Expect(hook.calls.Load()).To(BeNumerically("<", 25), "the retries did not back off")

			tn.stop()
			tn.skip(5 * time.Minute)
			tn.start()
			stuck := tn.record(w, 1, blockedBy(v1alpha1.ReasonStepStuck))
			tn.Expect(stuck.Status.Blocker.Message).To(ContainSubstring("not today"))
			tn.Expect(meta.IsStatusConditionTrue(stuck.Status.Conditions, v1alpha1.ConditionStalled)).To(BeTrue())

			hook.off.Store(true)
			tn.machineGoes(w)
		})
	}
}

func TestARecordThatCannotBeWrittenIsReportedElsewhere(t *testing.T) {
	for _, resource := range []string{"evacuations", "evacuations/status"} {
		t.Run(resource, func(t *testing.T) {
			tn := newTenant(t)
			tn.runAsOwnUser()
			w, withdrawn := tn.addWorker("a"), tn.addWorker("withdrawn")
			hook, v := tn.addWebhook(user, 30, refuse(http.StatusForbidden, metav1.StatusReasonForbidden), resource), &vitals{}
			tn.start(v.follow)
			tn.mark(w)
			tn.reportsFault(v, w, v1alpha1.ReasonNoRecord)
			tn.machineStays(w)
			if resource == "evacuations" {
				tn.mark(withdrawn)
				tn.statusAnnotation(withdrawn, HaveField("Reason", v1alpha1.ReasonNoRecord))
				tn.unmark(withdrawn)
				tn.Eventually(func() map[string]string { return current(tn, infra, withdrawn.vmi).Annotations }).ShouldNot(HaveKey(v1alpha1.StatusAnnotation))
			}

			hook.off.Store(true)
			tn.statusAnnotation(w, HaveField("Reason", v1alpha1.ReasonVMILeaving))
			tn.reportsNoFault(v)
		})
	}
}

func TestRightsThatAreRevokedAreNamed(t *testing.T) {
	tn := newTenant(t)
	tn.runAsOwnUser()
	waiting, late := tn.addWorker("waiting"), tn.addWorker("late")
	tn.pause()
	v := &vitals{}
	tn.start(v.follow)
	tn.mark(waiting)
	tn.statusAnnotation(waiting, HaveField("Reason", v1alpha1.ReasonPaused))

	tn.Expect(user.Delete(t.Context(), tn.binding())).To(Succeed())
	tn.mark(late)
	tn.reportsFault(v, late, v1alpha1.ReasonRightsMissing)
	// An evacuation that only waits sends no request, until its heartbeat is due.
	tn.skip(time.Minute)
	tn.annotate(infra, waiting.vmi, v1alpha1.RequestAnnotation, `{"vmiUID":"another","host":"host-7","at":"2027-01-04T12:00:00Z"}`)
	tn.statusAnnotation(waiting, HaveField("Reason", v1alpha1.ReasonRightsMissing))

	tn.create(user, tn.binding())
	tn.statusAnnotation(late, HaveField("Reason", v1alpha1.ReasonPaused))
	tn.reportsNoFault(v)

	tn.Expect(infra.Delete(t.Context(), tn.binding())).To(Succeed())
	tn.Eventually(func() error {
		_, err := tn.infraAsOperator().Get().AbsPath("/apis/kubevirt.io/v1/virtualmachineinstances").DoRaw(t.Context())
		return err
	}).Should(HaveOccurred())
	tn.resume()
	tn.Expect(tn.holds(late, v1alpha1.ReasonRightsMissing)).To(ContainSubstring(`cannot get resource "virtualmachineinstances"`))
	tn.create(infra, tn.binding())
	tn.machineGoes(late)
}

// It changes the CRD, which all tenants share.
func TestAnIntentThatTheCRDDropsIsNamed(t *testing.T) {
	tn := newSoleTenant(t)
	tn.addPolicy("strategies: [Delete]")
	w := tn.addWorker("a")
	crd := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: "evacuations.evacuator.dev"}}
	crd.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	rename := func(from, to string) {
		const fields = "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/"
		patch := fmt.Appendf(nil, `[{"op":"move","from":%q,"path":%q}]`, fields+from, fields+to)
		tn.Expect(user.Patch(t.Context(), crd, client.RawPatch(types.JSONPatchType, patch))).To(Succeed())
	}
	rename("claimed", "renamed")
	restore := sync.OnceFunc(func() { rename("renamed", "claimed") })
	defer restore()
	var writes atomic.Int32
	tn.on(http.MethodPut, "/evacuations/", func() *http.Response {
		writes.Add(1)
		return nil
	})
	tn.start()
	tn.mark(w)
	tn.Expect(tn.holds(w, v1alpha1.ReasonStepFailed)).To(ContainSubstring("has no field status.claimed"))
	tn.statusAnnotation(w, HaveField("Reason", v1alpha1.ReasonStepFailed))
	tn.Expect(writes.Load()).To(BeNumerically("<", 30), "the retries did not back off")

	restore()
	tn.machineGoes(w)
}

func TestARecordWithTheHighestNumberWedgesNothing(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	tn.create(user, &v1alpha1.Evacuation{ObjectMeta: metav1.ObjectMeta{Name: w.vmi.Name + "-2147483647"}, Spec: v1alpha1.EvacuationSpec{
		VMI: v1alpha1.Reference{Namespace: tn.name, Name: w.vmi.Name, UID: w.vmi.UID}, Host: host, StartedAt: v1alpha1.NewInstant(time.Now()),
	}})
	tn.start()
	tn.record(w, 2147483647, HaveField("Outcome", v1alpha1.OutcomeCancelled))
	tn.mark(w)
	tn.waits(w, v1alpha1.ReasonVMILeaving)
}
