package hub

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
)

func TestRevokedRightsAreNoOutage(t *testing.T) {
	w := newWorld(t, true)
	c := w.join("t1", w.user.account, `{}`)
	w.awaitReason(c, v1alpha1.UserClusterSucceeded)

	binding := &rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "evacuator-machines"}}
	restore := func() {
		w.patch(w.user, binding, `subjects: [{kind: ServiceAccount, namespace: evacuator-system, name: evacuator}]`)
	}
	t.Cleanup(restore)
	w.patch(w.user, binding, `subjects: []`)
	w.Eventually(func() error {
		_, err := w.user.account.Kubectl(w.ctx, "get", "machines", "--namespace", metav1.NamespaceSystem)
		return err
	}).Should(MatchError(ContainSubstring("forbidden")))

	v := w.marked("t1")
	w.Expect(w.awaitReason(c, v1alpha1.UserClusterAccessDenied)).To(And(ContainSubstring("machines"), ContainSubstring("config/onboarding")))
	w.awaitStatusAnnotation(v, v1alpha1.ReasonRightsMissing)

	restore()
	w.awaitGone(w.user, v.machine)
}

func TestAWebhookThatHangsAndFailsOpenOnlySlowsTheHub(t *testing.T) {
	w := newWorld(t, true)
	w.must(w.user.admin.Install(w.ctx))
	webhook := httptest.NewTLSServer(http.HandlerFunc(hang))
	t.Cleanup(webhook.Close)
	// The timeout is left at its default of 10 s.
	configuration := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "hangs"}, Webhooks: []admissionv1.ValidatingWebhook{{
		Name: "hangs.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone), FailurePolicy: new(admissionv1.Ignore),
		ClientConfig: admissionv1.WebhookClientConfig{URL: &webhook.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw})},
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
			Rule:       admissionv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{"evacuationpolicies", "leases"}},
		}},
	}}}
	w.must(w.user.Create(w.ctx, configuration))
	t.Cleanup(func() { w.must(w.user.Delete(w.ctx, configuration)) })
	w.Eventually(func() error {
		ctx, cancel := context.WithTimeout(w.ctx, time.Second)
		defer cancel()
		return w.user.Create(ctx, policy("probe"), client.DryRunAll)
	}).Should(MatchError(context.DeadlineExceeded))

	w.SetDefaultEventuallyTimeout(2 * time.Minute) // The webhook alone takes 30 s.
	c := w.join("t1", w.user.account, `policies: [{name: a}, {name: b}, {name: c}, {name: d}]`)
	w.awaitReason(c, v1alpha1.UserClusterSucceeded)
	w.Expect(w.leaseHolder()).To(HavePrefix("evacuator-hub_"))
}

func TestAClusterThatIsTooLargeSaysSo(t *testing.T) {
	w := newWorld(t, true)
	var large atomic.Bool
	large.Store(true)
	c := w.join("t1", w.proxied(func(out http.ResponseWriter, request *http.Request) bool {
		if request.URL.Path != "/api/v1/nodes" || !large.Load() {
			return false
		}
		out.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(out, `{"kind": "%s`, strings.Repeat("x", 33<<20))
		return true
	}), `{}`)
	v := w.marked("t1")
	w.Expect(w.awaitReason(c, v1alpha1.UserClusterTooLarge)).To(And(ContainSubstring("32 MiB"), ContainSubstring("manager")))
	w.Expect(w.kstatusOf(c)).To(Equal(kstatus.FailedStatus))
	w.awaitStatusAnnotation(v, v1alpha1.ReasonNoRecord)

	t.Log("The next try is minutes away, unless someone asks for it")
	large.Store(false)
	w.reconcileNow(c)
	w.awaitGone(w.user, v.machine)
	w.hub.Stop() // It needs the proxy to release its lease.
}

// proxied returns a kubeconfig for the user cluster. A request goes there unless intercept has answered it.
func (w *world) proxied(intercept func(http.ResponseWriter, *http.Request) bool) harness.Kubeconfig {
	config, err := clientcmd.BuildConfigFromFlags("", string(w.user.account))
	w.must(err)
	server, err := url.Parse(config.Host)
	w.must(err)
	proxy := httputil.NewSingleHostReverseProxy(server)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(config)
	w.must(err)
	return w.fakeAPIServer(func(out http.ResponseWriter, request *http.Request) {
		if !intercept(out, request) {
			request.Header.Del("Authorization")
			proxy.ServeHTTP(out, request)
		}
	})
}
