package faults

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/faults/proxy"
	"github.com/evacuator/evacuator/test/faults/watcher"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
)

// These scripts have the API servers delay or refuse the manager's requests.

// obstruct puts an interceptor in front of the API servers. It stays while faults come and go.
func (r *run) obstruct(obstacle proxy.Interceptor) (remove func()) {
	r.obstacle.Store(&obstacle)
	return func() { r.obstacle.Store(nil) }
}

// refuseAll refuses the requests that match, as a webhook would.
func (r *run) refuseAll(matches trigger, status int, reason metav1.StatusReason) (remove func()) {
	return r.obstruct(func(request *proxy.Request, forward func() proxy.Reply) proxy.Reply {
		if matches(request) {
			return proxy.Failure(status, reason, 0)
		}
		return forward()
	})
}

func takes(step watcher.Step) trigger {
	return func(request *proxy.Request) bool { return watcher.StepOf(request) == step }
}

// refuseForGood returns a script after which only the next strategy can move the VM.
func refuseForGood(step watcher.Step) func(*scenarioRun) {
	return func(p *scenarioRun) {
		p.refuseAll(takes(step), http.StatusForbidden, metav1.StatusReasonForbidden)
		p.ask(p.leaving...)
	}
}

// refuseTheCordon returns a script that refuses with a status that usually means a lost race.
func refuseTheCordon(status int, reason metav1.StatusReason) func(*scenarioRun) {
	return func(p *scenarioRun) {
		remove := p.refuseAll(takes(watcher.Cordon), status, reason)
		p.ask(p.leaving...)
		p.expectBlocker("StepFailed", p.leaving...)
		p.backdateBlocker(time.Hour)
		p.expectBlocker("StepStuck", p.leaving...)
		p.expectStalled()
		remove()
	}
}

func (p *scenarioRun) backdateBlocker(by time.Duration) {
	user, _ := p.watcher.Now()
	patch := fmt.Appendf(nil, `{"status":{"blocker":{"since":%q}}}`, time.Now().Add(-by).UTC().Format(time.RFC3339))
	p.check(p.site.User.Status().Patch(p.ctx, evacuationNamed(user.OpenEvacuationOf(p.leaving[0]).Name), client.RawPatch(types.MergePatchType, patch)))
}

// pruneTheClaim drops a field from each status, as a CRD that lacks it would.
func pruneTheClaim(p *scenarioRun) {
	const mostWrites = 40
	remove := p.obstruct(func(request *proxy.Request, forward func() proxy.Reply) proxy.Reply {
		var evacuation unstructured.Unstructured
		if request.Resource == evacuations && request.Subresource == "status" && json.Unmarshal(request.Body, &evacuation) == nil {
			unstructured.RemoveNestedField(evacuation.Object, "status", "claimed")
			request.Body, _ = evacuation.MarshalJSON() // It has just been decoded.
		}
		return forward()
	})
	p.ask(p.leaving...)
	p.awaitEvacuations("the Evacuation to name the field", func(evacuation *watcher.Evacuation) bool {
		if p.writes.Load() > mostWrites {
			p.check(fmt.Errorf("the manager has made more than %d writes, and so does not back off", mostWrites))
		}
		return strings.Contains(evacuation.Status.Blocker.Message, "status.claimed")
	})
	p.expectBlocker("StepFailed", p.leaving...)
	p.expectNoStep("its claim on the budget could not be stored")
	remove()
}

func refuseRecords(p *scenarioRun) {
	remove := p.refuseAll(func(request *proxy.Request) bool { return request.Verb == "create" && request.Resource == evacuations },
		http.StatusForbidden, metav1.StatusReasonForbidden)
	p.ask(p.leaving...)
	p.expectUnrecorded("NoRecord", remove)
}

func revokeRights(p *scenarioRun) {
	binding := &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: p.name}}
	p.check(p.site.User.Get(p.ctx, client.ObjectKeyFromObject(binding), binding))
	p.check(p.site.User.Delete(p.ctx, binding))
	p.must("waiting for the rights to go", func() error {
		if _, err := p.credentials.User.Kubectl(p.ctx, "get", evacuations); err == nil {
			return errors.New("they are still there")
		}
		return nil
	})
	p.ask(p.leaving...)
	p.expectUnrecorded("RightsMissing", func() {
		binding.ObjectMeta = metav1.ObjectMeta{Name: p.name}
		p.check(p.site.User.Create(p.ctx, binding))
	})
}

// expectUnrecorded expects the VMI, the metrics and the readiness probe to tell why there is no
// Evacuation, until the cause is removed.
func (p *scenarioRun) expectUnrecorded(reason string, removeCause func()) {
	manager := p.replicas[0].current()
	counted := regexp.MustCompile(`evacuator_evacuations_unrecorded{.*reason="` + reason + `".*} 1\n`)
	expectVitals := func(faulty bool) {
		p.must("checking the metrics and the probe", func() error {
			metrics, err := manager.Metrics(p.ctx)
			if probe := manager.Probe(p.ctx, "/readyz"); err == nil && (counted.MatchString(metrics) != faulty || (probe != nil) != faulty) {
				return fmt.Errorf("the metrics have %q, and the probe says: %w", counted.FindString(metrics), probe)
			}
			return err
		})
	}
	p.await("the VMI to show "+reason, func(_ watcher.User, infra watcher.Infra) bool {
		return watcher.Shown(infra.VMIs[p.leaving[0]]).Reason == reason
	})
	expectVitals(true)
	p.expectNoStep("it had no Evacuation")
	removeCause()
	expectVitals(false)
}

// useOwnAccount makes a service account with copies of the shipped bindings. Each is named after the run.
func (r *run) useOwnAccount() {
	const shipped = "evacuator"
	r.check(r.site.User.Create(r.ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: harness.Namespace, Name: r.name}}))
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: harness.Namespace, Name: r.name}}
	r.check(r.site.User.Create(r.ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: r.name}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: shipped}, Subjects: subjects,
	}))
	var bindings rbacv1.RoleBindingList
	r.check(r.site.User.List(r.ctx, &bindings))
	for _, binding := range bindings.Items {
		if slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool { return s.Name == harness.ServiceAccount }) {
			r.check(r.site.User.Create(r.ctx, &rbacv1.RoleBinding{
				ObjectMeta: metav1.ObjectMeta{Namespace: binding.Namespace, Name: r.name + "-" + binding.Name}, RoleRef: binding.RoleRef, Subjects: subjects,
			}))
		}
	}
	r.credentials.User = harness.Kubeconfig(filepath.Join(filepath.Dir(shared.lab.Dir), r.name+"-account.kubeconfig"))
	r.check(harness.Kubeconfig(r.site.UserKubeconfig).WriteAccountKubeconfig(r.ctx, harness.Namespace, r.name, r.credentials.User))
}

// hangingWebhook registers a real webhook that fails open and never answers. The API server waits for it
// for its default of ten seconds, when the Evacuation is created and again when the Machine is deleted.
func hangingWebhook(p *scenarioRun) {
	listener, err := new(net.ListenConfig).Listen(p.ctx, "tcp", "127.0.0.1:0")
	p.check(err)
	p.t.Cleanup(func() { _ = listener.Close() })
	var calls atomic.Int64
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			calls.Add(1)
			go func() {
				_, _ = io.Copy(io.Discard, connection)
				_ = connection.Close()
			}()
		}
	}()
	rule := func(operation registrationv1.OperationType, resource string) registrationv1.RuleWithOperations {
		return registrationv1.RuleWithOperations{
			Operations: []registrationv1.OperationType{operation},
			Rule:       registrationv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{resource}},
		}
	}
	webhook := &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: p.name},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name:                    "hangs.faults.evacuator.dev",
			ClientConfig:            registrationv1.WebhookClientConfig{URL: new("https://" + listener.Addr().String())},
			Rules:                   []registrationv1.RuleWithOperations{rule(registrationv1.Create, evacuations), rule(registrationv1.Delete, machines)},
			ObjectSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{runLabel: p.name}},
			FailurePolicy:           new(registrationv1.Ignore),
			SideEffects:             new(registrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	}
	p.check(p.site.User.Create(p.ctx, webhook.DeepCopy()))
	if p.site.usesClusterAPI() {
		p.check(p.site.Management.Create(p.ctx, webhook))
	}
	// An API server drops a request whose client gives up while the webhook hangs.
	p.obstruct(func(request *proxy.Request, forward func() proxy.Reply) proxy.Reply {
		request.Cancellable = true
		return forward()
	})
	p.idle()
	p.ask(p.leaving...)
	p.awaitFirstEnd()
	if calls.Load() == 0 {
		p.check(errors.New("the webhook was never called"))
	}
}

// plantTheHighestRecord leaves no number for the VMI's next Evacuation.
func plantTheHighestRecord(p *scenarioRun, members []fixture.Member) {
	vmi, err := p.site.VMI(p.ctx, members[0].VMI)
	p.check(err)
	planted := evacuationNamed(fmt.Sprintf("%s-%d", vmi.Name, math.MaxInt32))
	planted.SetLabels(map[string]string{runLabel: p.name})
	planted.Object["spec"] = map[string]any{
		"vmi":  map[string]any{"namespace": vmi.Namespace, "name": vmi.Name, "uid": string(vmi.UID)},
		"host": vmi.Status.NodeName, "startedAt": time.Now().UTC().Format(time.RFC3339),
	}
	p.check(p.site.User.Create(p.ctx, planted))
}

func askOnceThatHasEnded(p *scenarioRun) {
	p.awaitFirstEnd()
	p.ask(p.leaving...)
}
