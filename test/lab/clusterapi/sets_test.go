package clusterapi_test

// These tests hold Cluster API to what Evacuator relies on, and upstream does not promise.

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

const hashLabel = clusterv1.MachineDeploymentUniqueLabel

func (w *world) setOf(machine string) *clusterv1.MachineSet {
	w.t.Helper()
	set := &clusterv1.MachineSet{ObjectMeta: w.meta(metav1.GetControllerOf(w.machine(machine)).Name)}
	w.must(w.Management.Get(w.ctx, client.ObjectKeyFromObject(set), set))
	return set
}

// detach removes the label until the set has made another Machine, whose name it returns.
func (w *world) detach(name, label string) (replacement string) {
	w.t.Helper()
	before := w.machines()
	w.Eventually(func(g Gomega) {
		w.patch(w.machine(name), `{"metadata":{"labels":{%q:null}}}`, label)
		added := slices.DeleteFunc(w.machines(), func(m fixture.Machine) bool {
			return slices.ContainsFunc(before, func(old fixture.Machine) bool { return old.GetUID() == m.GetUID() })
		})
		g.Expect(added).To(HaveLen(1))
		replacement = added[0].GetName()
	}).Should(Succeed())
	return replacement
}

func (w *world) reattach(name string) {
	w.t.Helper()
	w.patch(w.machine(name), `{"metadata":{"labels":{%q:%q}}}`, hashLabel, w.setOf(name).Spec.Selector.MatchLabels[hashLabel])
}

func (w *world) awaitAvailable(name string) {
	w.t.Helper()
	w.Eventually(w.machine).WithArguments(name).Should(haveCondition(clusterv1.MachineAvailableCondition, metav1.ConditionTrue))
}

func haveCondition(conditionType string, status metav1.ConditionStatus) OmegaMatcher {
	return HaveField("Status.Conditions", ContainElement(And(HaveField("Type", conditionType), HaveField("Status", status))))
}

func TestADetachedMachineIsReplacedWithReplicasUntouched(t *testing.T) {
	t.Parallel()
	for name, inPlace := range map[string]bool{"deployment": false, "HyperShift's InPlace set": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, plain)
			pool, label := w.Pool("workers"), hashLabel
			if inPlace {
				pool, label = pool.InPlace(), w.Managed.Name+"-"+w.Name+"-workers"
			}
			old := w.create(pool, 1)
			generation := w.setOf(old).Generation

			replacement := w.detach(old, label)
			w.awaitAvailable(replacement)
			w.awaitAvailable(old)
			w.Expect(w.machines()).To(ConsistOf(And(named(old), HaveField("Detached", true), Not(deleting())), named(replacement)))
			w.Expect(w.setOf(old).Status.Replicas).To(HaveValue(BeEquivalentTo(1)))

			w.must(w.Management.Delete(w.ctx, w.machine(old)))
			w.Eventually(w.machines).Should(ConsistOf(named(replacement)))
			w.Expect(w.setOf(replacement).Generation).To(Equal(generation))
		})
	}
}

func TestAReconcileInFlightPutsTheLabelBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	old := w.create(w.Pool("workers"), 1)

	held, release := w.holdTheSetsNextWrite()
	touches := 0
	w.Eventually(func() bool {
		touches++ // a set writes to a Machine again after any change to it
		w.annotate(w.machine(old), "touched", strconv.Itoa(touches))
		return held.Load()
	}).Should(BeTrue())
	w.patch(w.machine(old), `{"metadata":{"labels":{%q:null}}}`, hashLabel)
	release()
	w.Eventually(w.machine).WithArguments(old).Should(HaveField("Labels", HaveKey(hashLabel)))

	w.Eventually(w.machines).Should(ConsistOf(And(named(old), Not(deleting()))))
	replacement := w.detach(old, hashLabel)
	w.Consistently(w.machines).Should(ConsistOf(And(named(old), HaveField("Detached", true)), named(replacement)))
}

// holdTheSetsNextWrite delays the set controller's writes to the pool's Machines, by a webhook.
func (w *world) holdTheSetsNextWrite() (held *atomic.Bool, release func()) {
	w.t.Helper()
	held, released := &atomic.Bool{}, make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	server := httptest.NewTLSServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(in.Body).Decode(&review); err != nil {
			http.Error(out, err.Error(), http.StatusBadRequest)
			return
		}
		if strings.Contains(string(review.Request.Options.Raw), "capi-machineset") {
			held.Store(true)
			<-released
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		_ = json.NewEncoder(out).Encode(review)
	}))
	w.t.Cleanup(server.Close)
	w.t.Cleanup(release)
	w.must(w.Management.Create(w.ctx, &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: w.pool.Name},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name:                    "hold.lab.evacuator.dev",
			AdmissionReviewVersions: []string{"v1"},
			SideEffects:             new(registrationv1.SideEffectClassNone),
			FailurePolicy:           new(registrationv1.Ignore),
			ObjectSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{fixture.PoolLabel: w.pool.Name}},
			ClientConfig: registrationv1.WebhookClientConfig{
				URL:      &server.URL,
				CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Update},
				Rule:       registrationv1.Rule{APIGroups: []string{clusterv1.GroupVersion.Group}, APIVersions: []string{"*"}, Resources: []string{"machines"}},
			}},
		}},
	}))
	return held, release
}

func TestGivingAMachineBackKeepsItOnlyIfTheReplacementIsAnnotated(t *testing.T) {
	t.Parallel()
	for name, annotated := range map[string]bool{"annotated": true, "not annotated": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, plain)
			old := w.create(w.Pool("workers"), 1)
			w.patch(&clusterv1.MachineDeployment{ObjectMeta: w.meta(w.pool.Name)}, `{"spec":{"deletion":{"order":"Oldest"}}}`)
			replacement := w.detach(old, hashLabel)
			w.awaitAvailable(replacement)

			kept := replacement
			if annotated {
				kept = old
				w.annotate(w.machine(replacement), clusterv1.DeleteMachineAnnotation, "yes")
			}
			w.reattach(old)
			w.Eventually(w.machines).Should(ConsistOf(And(named(kept), Not(deleting()))))
		})
	}
}

func TestARolloutDeletesADetachedMachineWithItsSet(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	old := w.create(w.Pool("workers"), 1)
	w.must(w.pool.SetKnob(w.ctx, knob.NeverBoots, "true"))
	replacement := w.detach(old, hashLabel)
	set := w.setOf(old)

	w.must(w.pool.SetKnob(w.ctx, knob.NeverBoots, ""))
	w.must(w.pool.RollOut(w.ctx))
	w.Eventually(w.machines).ShouldNot(ContainElement(And(named(old), Not(deleting()))))
	w.Expect(w.machines()).To(ContainElement(And(Not(named(old)), Not(named(replacement)), HaveField("Node", Not(BeEmpty())))), "the rollout's own Machine comes first")
	w.Expect(w.Management.Get(w.ctx, client.ObjectKeyFromObject(set), set)).To(MatchError(ContainSubstring("not found")))
}

func TestAScaleDownTakesTheUnreadyReplacementAndLeavesTheDetachedMachine(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	old := w.create(w.Pool("workers"), 2)
	other := w.machines()[1].GetName()
	w.awaitAvailable(other)
	w.must(w.pool.SetKnob(w.ctx, knob.NeverBoots, "true"))
	w.detach(old, hashLabel)

	w.must(w.pool.Scale(w.ctx, 1))
	w.Eventually(w.machines).Should(ConsistOf(And(named(old), Not(deleting())), And(named(other), Not(deleting()))))
}
