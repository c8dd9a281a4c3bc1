package hub

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
)

func TestTheHubStandsByWhileAManagerHoldsTheLease(t *testing.T) {
	w := newWorld(t, true)
	w.must(w.user.admin.Install(w.ctx))
	manager, err := harness.StartManager(w.ctx, harness.ManagerOptions{
		Credentials: harness.Credentials{User: w.user.account, Infra: infra.admin}, LogFile: w.file(),
		Flags: []string{"--infra-namespace=" + w.namespace, "--cluster-name=t1", "--paused"},
	})
	w.must(err)
	defer manager.Stop()
	v := w.marked("t1")
	w.awaitStatusAnnotation(v, v1alpha1.ReasonPaused)

	c := w.join("t1", w.user.account, `{}`)
	w.Expect(w.awaitReason(c, v1alpha1.UserClusterLeaseHeld)).To(ContainSubstring(w.leaseHolder()))
	w.reconcileNow(c)
	w.Expect(w.exists(w.user, v.machine)).To(BeTrue())
	w.Expect(w.statusOf(v).Reason).To(Equal(v1alpha1.ReasonPaused))

	manager.Stop()
	w.awaitGone(w.user, v.machine)
	w.Expect(w.leaseHolder()).To(HavePrefix("evacuator-hub_"))
}

func TestALabelMovesAClusterToAnotherShard(t *testing.T) {
	w := newWorld(t, true, "--paused")
	other := w.startHub(w.namespace + "-b")
	c := w.join("t1", w.user.account, `{}`)
	v := w.marked("t1")
	w.awaitStatusAnnotation(v, v1alpha1.ReasonPaused)
	ready := w.seriesOf("evacuator_user_cluster_ready", c)
	w.Expect(w.metric(other, ready)).To(BeEquivalentTo(-1))

	w.patch(infra, c, `metadata: {labels: {shard: %s-b}}`, w.namespace)
	w.awaitGone(w.user, v.machine)
	w.Eventually(w.metric).WithArguments(other, ready).Should(BeEquivalentTo(1))
	w.Expect(w.metric(w.hub, ready)).To(BeEquivalentTo(-1))
}

func TestDeliveryWithoutOpenClusterManagementSaysWhatIsMissing(t *testing.T) {
	w := newWorld(t, false, "--manager-image=evacuator:test")
	c := &v1alpha1.UserCluster{Spec: v1alpha1.UserClusterSpec{ManifestWork: &v1alpha1.ManifestWorkDelivery{InfraKubeconfigSecretName: "infra"}}}
	c.Namespace, c.Name, c.Labels = w.namespace, "t1", map[string]string{"shard": w.namespace}
	w.must(infra.Create(w.ctx, c))
	w.Expect(w.awaitReason(c, v1alpha1.UserClusterCannotDeliver)).To(HavePrefix("The infra cluster has no ManifestWork CRD"))
	w.must(infra.Delete(w.ctx, c))
	w.awaitGone(infra, c)
}
