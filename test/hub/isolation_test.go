package hub

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
)

// fakeAPIServer returns a kubeconfig for a server that is no API server.
func (w *world) fakeAPIServer(handler http.HandlerFunc) harness.Kubeconfig {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	w.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return w.edited(infra.admin, func(cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
		*cluster = clientcmdapi.Cluster{Server: server.URL, CertificateAuthorityData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})}
		*user = clientcmdapi.AuthInfo{Token: "made-up"}
	})
}

func hang(_ http.ResponseWriter, request *http.Request) {
	_, _ = io.Copy(io.Discard, request.Body)
	<-request.Context().Done()
}

func badGateway(out http.ResponseWriter, _ *http.Request) { out.WriteHeader(http.StatusBadGateway) }

func TestClustersThatMisbehaveDelayNoOther(t *testing.T) {
	w := newWorld(t, true)
	var stalled, followed atomic.Bool
	stalling := w.join("stalling", w.fakeAPIServer(func(out http.ResponseWriter, request *http.Request) {
		if request.URL.Path != "/api" {
			stalled.Store(true)
			hang(out, request)
		}
	}), `{}`)
	hanging := w.join("hanging", w.fakeAPIServer(hang), `{}`)
	redirecting := w.join("redirecting", w.fakeAPIServer(func(out http.ResponseWriter, request *http.Request) {
		followed.CompareAndSwap(false, request.URL.Path == "/elsewhere")
		http.Redirect(out, request, "/elsewhere", http.StatusFound)
	}), `{}`)
	shouting := w.join("shouting", w.fakeAPIServer(func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("Content-Type", "application/json")
		out.WriteHeader(http.StatusInternalServerError)
		_, _ = fmt.Fprintf(out, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":500,"message":"\u001b[2J\n%s"}`, strings.Repeat("x", 1<<16))
	}), `{}`)
	silent := w.marked("hanging")
	w.Eventually(stalled.Load).Should(BeTrue())

	w.join("t1", w.user.account, `{}`)
	w.awaitGone(w.user, w.marked("t1").machine)
	w.Expect(w.exists(infra, stalling)).To(BeTrue())
	w.Expect(stalling.Status.Conditions).NotTo(ContainElement(HaveField("Reason", "ApplyFailed")), "its apply must still hang")

	w.Expect(w.awaitReason(hanging, v1alpha1.UserClusterUnreachable)).To(HaveSuffix("no answer within 5s"))
	w.awaitStatusAnnotation(silent, v1alpha1.ReasonUserClusterUnreachable)
	w.Expect(w.awaitReason(redirecting, v1alpha1.UserClusterUnreachable)).To(ContainSubstring("the server redirects"))
	w.Expect(followed.Load()).To(BeFalse())
	w.Expect(w.awaitReason(shouting, v1alpha1.UserClusterUnreachable)).To(And(HaveLen(1024), MatchRegexp(`^[[:print:]]*$`)))

	t.Log("The status annotation is removed with the mark")
	w.patch(infra, silent.vmi, `status: {evacuationNodeName: null}`)
	w.Eventually(w.statusOf).WithArguments(silent).Should(BeZero())
}

// Each stalling cluster holds the hub for 30 s, and an edit that waited for that would find it failed.
func TestManyClustersThatStallDelayNoPolicyEdit(t *testing.T) {
	const stalling = 70
	w := newWorld(t, true)
	healthy := w.join("healthy", w.user.account, `policies: [{name: default}]`)
	w.awaitReason(healthy, v1alpha1.UserClusterSucceeded)

	var stalled sync.Map
	var gaveUp atomic.Bool
	w.must(infra.admin.PutSecret(w.ctx, w.namespace, "stalling", w.fakeAPIServer(func(out http.ResponseWriter, request *http.Request) {
		if request.URL.Path != "/api" {
			stalled.Store(request.RemoteAddr, true)
			hang(out, request)
			gaveUp.Store(true)
		}
	})))
	for i := range stalling {
		w.join(fmt.Sprint("stalling-", i), "", `kubeconfigSecretRef: {name: stalling}`)
	}
	// A cluster's three CRDs are applied at once, each over a connection of its own.
	w.Eventually(func() int { return len(maps.Collect(stalled.Range)) }).Should(BeNumerically(">=", 3*stalling))

	w.patch(infra, healthy, `spec: {policies: [{name: default, spec: {priority: 7}}]}`)
	w.awaitReason(healthy, v1alpha1.UserClusterSucceeded)
	w.Expect(w.specOf("default")).To(HaveField("Priority", BeEquivalentTo(7)))
	w.Expect(gaveUp.Load()).To(BeFalse(), "every stalled request must still hang")
	w.hub.Stop() // Otherwise it would keep the server busy.
}

func TestAKubeconfigThatRunsAProgramIsRefused(t *testing.T) {
	w := newWorld(t, false)
	proof := w.file()
	c := w.join("t1", w.edited(infra.admin, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
		*user = clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", Command: "touch", Args: []string{proof}, InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		}}
	}), `{}`)
	w.Expect(w.awaitReason(c, v1alpha1.UserClusterKubeconfigRefused)).To(MatchRegexp(
		`^The kubeconfig in Secret t1 sets exec in user ".*", which would run a program; use a token or a client certificate$`))
	w.Expect(proof).NotTo(BeAnExistingFile())

	t.Log("Nothing was applied, so it may go at once")
	w.must(infra.Delete(w.ctx, c))
	w.awaitGone(infra, c)
}

func TestARotatedSecretTakesEffectAndALostClusterCanBeAbandoned(t *testing.T) {
	w := newWorld(t, true)
	rotate := func(c *v1alpha1.UserCluster, kubeconfig harness.Kubeconfig) {
		w.must(infra.admin.PutSecret(w.ctx, w.namespace, c.Name, kubeconfig))
		w.reconcileNow(c)
	}
	expired := w.edited(w.user.account, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) { user.Token = "expired" })
	c := w.join("t1", expired, `policies: [{name: default, spec: {nodeSelector: {matchLabels: {pool: none}}}}]`)
	w.Expect(w.awaitReason(c, v1alpha1.UserClusterAccessDenied)).To(HaveSuffix("renew its token or certificate"))
	v := w.marked("t1")
	w.awaitStatusAnnotation(v, v1alpha1.ReasonRightsMissing)

	// No reconcile is requested: the hub polls the Secret.
	w.must(infra.admin.PutSecret(w.ctx, w.namespace, c.Name, w.user.account))
	w.awaitGone(w.user, v.machine)
	w.awaitStatusAnnotation(v, v1alpha1.ReasonVMILeaving)

	rotate(c, w.fakeAPIServer(badGateway))
	w.awaitStatusAnnotation(v, v1alpha1.ReasonUserClusterUnreachable)
	w.Expect(w.statusOf(v).Phase).To(Equal(v1alpha1.PhaseDeleting), "what was known stays")
	w.must(infra.Delete(w.ctx, c))
	w.Expect(w.awaitReason(c, v1alpha1.UserClusterOffboarding)).To(ContainSubstring(v1alpha1.AbandonAnnotation))
	w.patch(infra, c, `metadata: {annotations: {%s: ""}}`, v1alpha1.AbandonAnnotation)
	w.awaitGone(infra, c)
	w.Expect(w.exists(w.user, policy("default"))).To(BeTrue())
	w.Eventually(w.statusOf).WithArguments(v).Should(BeZero())
}

func TestClustersThatComeAndGoLeaveNothingBehind(t *testing.T) {
	w := newWorld(t, true)
	visit := func(name string) {
		c := w.join(name, w.user.account, `paused: true`)
		v := w.marked(name) // For its Events, which take goroutines too.
		w.awaitStatusAnnotation(v, v1alpha1.ReasonPaused)
		rotated, err := os.ReadFile(string(w.user.account))
		w.must(err)
		w.patch(infra, secret(w.namespace, name), `stringData: {kubeconfig: %q}`, string(rotated)+"\n")
		w.reconcileNow(c)
		w.awaitReason(c, v1alpha1.UserClusterSucceeded)
		w.must(infra.Delete(w.ctx, c))
		w.awaitGone(infra, c)
		w.Eventually(w.leaseHolder).Should(BeEmpty())
	}
	// The first also starts what the hub keeps for good, such as its own Events.
	visit("first")
	goroutines, files := w.metric(w.hub, "go_goroutines"), w.metric(w.hub, "process_open_fds")
	const visits = 3
	for i := range visits {
		visit(fmt.Sprint("t", i))
	}
	// Each round has two connections and three managers, so one leak in any of them would show.
	w.Eventually(w.metric).WithArguments(w.hub, "go_goroutines").Should(BeNumerically("<", goroutines+visits))
	w.Eventually(w.metric).WithArguments(w.hub, "process_open_fds").Should(BeNumerically("<", files+visits))
}
