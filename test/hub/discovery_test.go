package hub

import (
	"testing"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/clusterapi"
	"github.com/evacuator/evacuator/test/lab/crds"
)

var v1beta1 = schema.GroupVersion{Group: "cluster.x-k8s.io", Version: "v1beta1"}

// managedCluster makes a Cluster that asks to be served. No controller of Cluster API's runs here.
func (w *world) managedCluster(name, shard, infrastructureKind string) *unstructured.Unstructured {
	w.t.Helper()
	cluster := clusterapi.Object(v1beta1.WithKind("Cluster"), w.namespace, name)
	cluster.SetLabels(map[string]string{v1alpha1.EnabledLabel: "true", "shard": shard, "app.kubernetes.io/instance": "gitops"})
	cluster.Object["spec"] = map[string]any{"infrastructureRef": map[string]any{"kind": infrastructureKind}}
	w.must(infra.Create(w.ctx, cluster))
	return cluster
}

func (w *world) userCluster(name string) *v1alpha1.UserCluster {
	return &v1alpha1.UserCluster{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: name}}
}

func (w *world) awaitWarning(cluster client.Object, note string) {
	w.t.Helper()
	w.Eventually(func() ([]eventsv1.Event, error) {
		var events eventsv1.EventList
		err := infra.List(w.ctx, &events, client.InNamespace(w.namespace))
		return events.Items, err
	}).Should(ContainElement(And(HaveField("Regarding.UID", cluster.GetUID()), HaveField("Type", "Warning"), HaveField("Note", ContainSubstring(note)))))
}

// This is one test, because Cluster API's CRDs come to the shared infra cluster in the middle of it.
// test/hub/clusterapi has the real Cluster API, and the shipped roles.
func TestClustersOfClusterAPIAreDiscoveredAndSayWhatIsMissing(t *testing.T) {
	w := newWorld(t, true)
	shard := w.namespace + "-discovering"
	startDiscovering := func() *harness.Manager {
		return w.startHub(shard, "--discover-cluster-api", "--kubeconfig="+string(infra.admin))
	}
	discovering := startDiscovering()

	t.Log("Cluster API is installed after the hubs, with only v1beta1")
	withoutRole := w.join("without-role", "", `clusterAPI: {clusterName: first}`)
	w.Expect(w.awaitReason(withoutRole, v1alpha1.UserClusterClusterUnavailable)).To(HavePrefix("The infra cluster serves no Cluster API"))
	w.must(crds.Install(w.ctx, infra.server.Config, crds.ClusterAPI(v1beta1.Version)...))
	w.Eventually(w.awaitReason).WithArguments(withoutRole, v1alpha1.UserClusterClusterUnavailable).Should(ContainSubstring("config/rbac/hub/cluster-api.yaml"))
	w.patch(infra, withoutRole, `metadata: {labels: {shard: %s}}`, shard)
	w.Eventually(w.awaitReason).WithArguments(withoutRole, v1alpha1.UserClusterClusterUnavailable).Should(ContainSubstring("/first does not exist"))

	t.Log("What someone has made by hand stays as it is")
	plain, namesake := w.join("plain", "", `clusterName: second`), w.join("third", "", `clusterName: unrelated`)
	first, second, third := w.managedCluster("first", shard, "KubevirtCluster"), w.managedCluster("second", shard, "KubevirtCluster"), w.managedCluster("third", shard, "KubevirtCluster")
	w.awaitWarning(second, "UserCluster plain has this cluster's name, but no spec.clusterAPI")
	w.awaitWarning(third, "UserCluster third exists and is another cluster's")
	w.awaitWarning(w.managedCluster("on-aws", shard, "AWSCluster"), `is not on KubeVirt: the kind of its infrastructureRef is "AWSCluster"`)
	w.awaitReason(withoutRole, v1alpha1.UserClusterSecretUnavailable)
	for _, cluster := range []client.Object{first, second, third} {
		w.must(infra.Delete(w.ctx, cluster))
	}

	t.Log("The Secret comes late, and is held to the rules for kubeconfigs")
	w.managedCluster("of-another-shard", "another", "KubevirtCluster")
	cluster, c := w.managedCluster("t1", shard, "KubevirtCluster"), w.userCluster("t1")
	w.Eventually(w.exists).WithArguments(infra, c).Should(BeTrue())
	w.Expect(c.Labels).To(Equal(map[string]string{v1alpha1.DiscoveredLabel: "true", "shard": shard}))
	w.Expect(w.awaitReason(c, v1alpha1.UserClusterSecretUnavailable)).To(And(HavePrefix("Secret t1-kubeconfig does not exist"), ContainSubstring("Cluster API creates it")))
	rotate := func(kubeconfig harness.Kubeconfig) {
		w.must(infra.admin.PutSecretValue(w.ctx, w.namespace, "t1-kubeconfig", "value", kubeconfig))
		w.reconcileNow(c)
	}
	rotate(w.edited(w.user.account, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) { user.TokenFile = w.file() }))
	w.Expect(w.awaitReason(c, v1alpha1.UserClusterKubeconfigRefused)).To(HavePrefix("The kubeconfig in Secret t1-kubeconfig sets tokenFile"))
	rotate(w.user.account)
	w.awaitReason(c, v1alpha1.UserClusterSucceeded)
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: "evacuator-t1"}}
	w.Eventually(w.exists).WithArguments(infra, lease).Should(BeTrue())

	t.Log("Its VMs run elsewhere")
	machine := clusterapi.Object(v1beta1.WithKind("Machine"), w.namespace, "t1-worker")
	machine.SetLabels(map[string]string{"cluster.x-k8s.io/cluster-name": "t1"})
	machine.Object["status"] = map[string]any{"nodeRef": map[string]any{"name": "t1-worker"}}
	w.must(infra.Create(w.ctx, machine))
	w.reconcileNow(c)
	w.Expect(w.awaitReason(c, v1alpha1.UserClusterVMsNotFound)).To(And(ContainSubstring("no VMI in namespace "+w.namespace), ContainSubstring("--management-kubeconfig")))

	t.Log("An unreachable cluster loses its label while the hub is down")
	rotate(w.fakeAPIServer(badGateway))
	w.awaitReason(c, v1alpha1.UserClusterUnreachable)
	discovering.Stop()
	w.Expect(w.exists(infra, lease)).To(BeTrue(), "an outage must not hand the VMs to the provider")
	w.patch(infra, cluster, `metadata: {labels: {%s: null}}`, v1alpha1.EnabledLabel)
	startDiscovering()
	w.Expect(w.awaitReason(c, v1alpha1.UserClusterOffboarding)).To(HavePrefix("Waiting to reach the cluster"))
	w.awaitGone(infra, lease)

	t.Log("It is given up once its Cluster is deleted")
	w.must(infra.Delete(w.ctx, cluster))
	w.awaitGone(infra, c)
	var left v1alpha1.UserClusterList
	w.must(infra.List(w.ctx, &left, client.InNamespace(w.namespace)))
	w.Expect(left.Items).To(ConsistOf(HaveField("UID", withoutRole.UID), HaveField("UID", plain.UID), HaveField("UID", namesake.UID)))
	w.Expect(left.Items).To(HaveEach(And(HaveField("Generation", BeEquivalentTo(1)), HaveField("DeletionTimestamp", BeNil()))))
}
