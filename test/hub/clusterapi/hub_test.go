package clusterapi

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/knob"
)

func TestOneLabelOnboardsAClusterAndItsRemovalUndoesAnEvacuation(t *testing.T) {
	w := newWorld(t, shared.Tenants[0], account)
	w.enable()
	w.setPolicy(`{"strategies":["Replace"]}`)
	app, err := w.pool.App("shop").Replicas(2).Create(w.ctx)
	w.must(err)
	watcher, err := harness.Watch(w.ctx, w.User, harness.Subject{
		Nodes: client.MatchingLabels{fixture.PoolLabel: w.pool.Name}, Pods: client.MatchingLabels{fixture.AppLabel: app.Name},
	})
	w.must(err)

	t.Log("A VM leaves its host, after its replacement has come")
	replaced := w.request()
	w.must(w.WaitHostEmpty(w.ctx, replaced.Host))
	w.Eventually(w.evacuation).WithArguments(replaced, "outcome").Should(BeEquivalentTo(v1alpha1.OutcomeReplaced))
	w.must(w.Uncordon(w.ctx, replaced.Host))

	t.Log("The label is removed while the next replacement boots")
	w.must(w.pool.SetKnob(w.ctx, knob.NeverBoots, "true"))
	kept := w.request()
	w.Eventually(w.pool.ListMachines).WithArguments(w.ctx).Should(And(HaveLen(3), ContainElement(HaveField("Detached", true))))
	w.run("label", "cluster", v1alpha1.EnabledLabel+"-")
	w.awaitOffboarded()
	w.Expect(w.evacuation(kept, "outcome")).To(BeEquivalentTo(v1alpha1.OutcomeCancelled))
	w.Eventually(w.pool.ListMachines).WithArguments(w.ctx).Should(
		And(HaveLen(2), ContainElement(HaveField("GetName()", kept.VMI)), HaveEach(And(HaveField("Detached", false), HaveField("GetDeletionTimestamp()", BeNil())))))
	w.Expect(watcher.Report(w.ctx)).To(And(HaveField("FewestServing", 2), HaveField("Downtime", BeZero())))
}

func TestAHostedClusterIsServedThroughV1beta1UntilItIsDeleted(t *testing.T) {
	old, err := shared.Management.OnlyV1beta1(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	throughOld := harness.Kubeconfig(filepath.Join(t.TempDir(), "hub"))
	NewWithT(t).Expect(account.WriteEdited(throughOld, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		cluster.Server, cluster.CertificateAuthorityData = old.Config.Host, old.Config.CAData
	})).To(Succeed())
	w := newWorld(t, shared.Tenants[1], throughOld)
	w.nameAServiceInTheKubeconfig(shared.Tenants[1].Config.Host)
	w.enable()
	w.Expect(w.condition(v1alpha1.ConditionConnected)).To(HaveSuffix("Connected to https://kube-apiserver.clusters-hosted.svc:6443"))

	t.Log("With no policy, a requested VM's Machine is deleted")
	deleted := w.request()
	w.must(w.WaitHostEmpty(w.ctx, deleted.Host))
	w.Eventually(w.evacuation).WithArguments(deleted, "outcome").Should(BeEquivalentTo(v1alpha1.OutcomeDeleted))
	w.must(w.Uncordon(w.ctx, deleted.Host))
	w.must(w.pool.WaitWhole(w.ctx))

	t.Log("The Cluster is deleted in mid-evacuation")
	w.setPolicy(`{"strategies":["Delete"],"notice":"1h"}`)
	waiting := w.request()
	w.Eventually(w.evacuation).WithArguments(waiting, "phase").ShouldNot(BeEmpty())
	w.run("delete", "cluster", "--wait=false")
	w.awaitOffboarded()
	w.Expect(w.evacuation(waiting, "outcome")).NotTo(BeEmpty())
}

// nameAServiceInTheKubeconfig gives Cluster API's Secret the server that HyperShift writes. The lab has no
// DNS, so a proxy stands in for it, and leads to the tenant's API server.
func (w *world) nameAServiceInTheKubeconfig(server string) {
	target, err := url.Parse(server)
	w.must(err)
	proxy := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		back, err := new(net.Dialer).DialContext(request.Context(), "tcp", target.Host)
		if err != nil {
			http.Error(out, err.Error(), http.StatusBadGateway)
			return
		}
		defer func() { _ = back.Close() }()
		front, _, err := http.NewResponseController(out).Hijack()
		if err != nil {
			return
		}
		_, _ = io.WriteString(front, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(front, back)
			_ = front.Close()
		}()
		_, _ = io.Copy(back, front)
	}))
	w.t.Cleanup(proxy.Close)
	kubeconfig := harness.Kubeconfig(filepath.Join(w.t.TempDir(), "tenant"))
	w.must(harness.Kubeconfig(w.UserKubeconfig).WriteEdited(kubeconfig, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		cluster.Server, cluster.ProxyURL, cluster.TLSServerName = "https://kube-apiserver:6443", proxy.URL, target.Hostname()
	}))
	w.must(harness.Kubeconfig(w.InfraKubeconfig).PutSecretValue(w.ctx, w.InfraNamespace, w.Managed.KubeconfigSecret(), "value", kubeconfig))
}
