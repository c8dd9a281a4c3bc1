package hub

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// deletedWhileUnreachable returns a UserCluster whose deletion waits for a cluster that no longer answers.
func (w *world) deletedWhileUnreachable(name string) *v1alpha1.UserCluster {
	w.t.Helper()
	c := w.join(name, w.user.account, `{}`)
	w.awaitReason(c, v1alpha1.UserClusterSucceeded)
	w.must(infra.admin.PutSecret(w.ctx, w.namespace, name, w.fakeAPIServer(badGateway)))
	w.reconcileNow(c)
	w.awaitReason(c, v1alpha1.UserClusterUnreachable)
	w.must(infra.Delete(w.ctx, c))
	w.awaitReason(c, v1alpha1.UserClusterOffboarding)
	return c
}

func TestALostClusterDoesNotKeepItsNamespaceFromBeingDeleted(t *testing.T) {
	w := newWorld(t, true)
	c := w.deletedWhileUnreachable("t1")

	t.Log("A new hub has no kubeconfig, and the Secret can never come back")
	w.hub.Stop()
	w.must(infra.Delete(w.ctx, secret(w.namespace, "t1")))
	w.must(infra.Delete(w.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.namespace}}))
	w.startHub(w.namespace)
	w.awaitGone(infra, c)
}

func TestALostClusterIsGivenUpOnceKKPDeletesIt(t *testing.T) {
	t.Parallel()
	for name, finalizers := range map[string][]string{"being deleted": {"kubermatic.k8c.io/delete-nodes"}, "gone": nil} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, true, "--seed-kubeconfig="+string(infra.admin))
			kkp := &unstructured.Unstructured{}
			kkp.SetAPIVersion("kubermatic.k8c.io/v1")
			kkp.SetKind("Cluster")
			kkp.SetName(w.namespace)
			kkp.SetFinalizers(finalizers)
			w.must(infra.Create(w.ctx, kkp))
			c := w.deletedWhileUnreachable(kkp.GetName())
			w.reconcileNow(c)
			w.Expect(c.Finalizers).To(ConsistOf(v1alpha1.OffboardFinalizer), "the cluster may only be down")

			w.must(infra.Delete(w.ctx, kkp))
			w.awaitGone(infra, c)
		})
	}
}
