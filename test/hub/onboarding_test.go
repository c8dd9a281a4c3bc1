package hub

import (
	"testing"
	"time"

	kstatus "github.com/fluxcd/cli-utils/pkg/kstatus/status"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

const (
	evacuationsID = "_evacuations.evacuator.dev_apiextensions.k8s.io_CustomResourceDefinition"
	hooksID       = "_evacuationhooks.evacuator.dev_apiextensions.k8s.io_CustomResourceDefinition"
	policiesID    = "_evacuationpolicies.evacuator.dev_apiextensions.k8s.io_CustomResourceDefinition"
)

func (w *world) kstatusOf(c *v1alpha1.UserCluster) kstatus.Status {
	w.t.Helper()
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("UserCluster"))
	w.must(infra.Get(w.ctx, client.ObjectKeyFromObject(c), object))
	result, err := kstatus.Compute(object)
	w.must(err)
	return result.Status
}

func (w *world) specOf(name string) (v1alpha1.EvacuationPolicySpec, error) {
	stored := policy(name)
	err := w.user.Get(w.ctx, client.ObjectKeyFromObject(stored), stored)
	return stored.Spec, err
}

func inventory(ids ...string) OmegaMatcher {
	var entries []OmegaMatcher
	for _, id := range ids {
		entries = append(entries, HaveField("ID", id))
	}
	return ConsistOf(entries)
}

func TestAClusterIsOnboardedKeptUpToDateAndOffboarded(t *testing.T) {
	w := newWorld(t, true)
	_, err := w.user.admin.Kubectl(w.ctx, "delete", "--ignore-not-found", "crd/evacuations.evacuator.dev", "crd/evacuationpolicies.evacuator.dev")
	w.must(err)

	t.Log("Its Secret comes late")
	c := w.join("t1", "", `policies: [{name: default, spec: {maxUnavailable: 2}}, {name: spare}]`)
	w.Expect(w.awaitReason(c, v1alpha1.UserClusterSecretUnavailable)).To(Equal(
		"Secret t1 does not exist in namespace " + w.namespace + `; create it, with the kubeconfig under the key "kubeconfig"`))
	w.Expect(w.kstatusOf(c)).To(Equal(kstatus.InProgressStatus))
	w.Eventually(w.metric).WithArguments(w.hub, w.seriesOf("evacuator_user_cluster_ready", c)).Should(BeZero())
	w.Eventually(w.metric).WithArguments(w.hub, w.seriesOf("evacuator_user_cluster_reconciling", c)).Should(BeEquivalentTo(1))
	w.must(infra.admin.PutSecret(w.ctx, w.namespace, "t1", w.user.account))
	w.reconcileNow(c)
	w.awaitReason(c, v1alpha1.UserClusterSucceeded)
	w.Expect(w.kstatusOf(c)).To(Equal(kstatus.CurrentStatus))
	w.Expect(c.Status.Inventory).To(inventory(evacuationsID, hooksID, policiesID, "_default_evacuator.dev_EvacuationPolicy", "_spare_evacuator.dev_EvacuationPolicy"))
	w.Eventually(w.metric).WithArguments(w.hub, w.seriesOf("evacuator_user_cluster_ready", c)).Should(BeEquivalentTo(1))
	w.Expect(w.metric(w.hub, w.seriesOf("evacuator_user_cluster_reconcile_duration_seconds_count", c))).To(BeNumerically(">", 0))
	w.Eventually(w.metric).WithArguments(w.hub, w.seriesOf("evacuator_user_cluster_reconciling", c)).Should(BeZero())
	w.Expect(w.metric(w.hub, w.seriesOf("evacuator_paused", c))).To(BeZero())
	wanted, err := w.specOf("default")
	w.Expect(wanted.MaxUnavailable.IntValue(), err).To(Equal(2))

	t.Log("Drift is corrected")
	w.patch(w.user, policy("default"), `spec: {maxUnavailable: 9, deadline: 1s}`)
	w.must(w.user.Delete(w.ctx, policy("spare")))
	w.Eventually(w.specOf).WithArguments("default").Should(Equal(wanted))
	w.Eventually(w.exists).WithArguments(w.user, policy("spare")).Should(BeTrue())

	t.Log("A name that the tenant uses holds the cluster, and changes nothing of theirs")
	w.must(w.user.Create(w.ctx, policy("theirs")))
	w.patch(infra, c, `spec: {policies: [{name: default, spec: {maxUnavailable: 2}}, {name: theirs, spec: {priority: 7}}]}`)
	w.Expect(w.awaitReason(c, v1alpha1.UserClusterNotOwned)).To(HavePrefix("EvacuationPolicy/theirs exists and is someone else's"))
	w.Expect(w.kstatusOf(c)).To(Equal(kstatus.FailedStatus))
	w.Expect(c.Status.Inventory).To(ContainElement(HaveField("ID", "_spare_evacuator.dev_EvacuationPolicy")), "what is not pruned yet stays listed")
	held := w.marked("t1")
	w.awaitStatusAnnotation(held, v1alpha1.ReasonPaused)
	w.must(infra.Delete(w.ctx, held.vmi))

	t.Log("What is no longer wanted is pruned")
	w.patch(infra, c, `spec: {policies: [{name: default, spec: {maxUnavailable: 2}}]}`)
	w.awaitReason(c, v1alpha1.UserClusterSucceeded)
	w.Expect(w.exists(w.user, policy("spare"))).To(BeFalse())
	w.Expect(c.Status.Inventory).To(inventory(evacuationsID, hooksID, policiesID, "_default_evacuator.dev_EvacuationPolicy"))

	t.Log("Deletion leaves the CRDs, and what is the tenant's")
	w.must(infra.Delete(w.ctx, c))
	w.awaitGone(infra, c)
	w.Expect(w.exists(w.user, policy("default"))).To(BeFalse())
	w.Expect(w.specOf("theirs")).To(HaveField("Priority", BeZero()))
	w.Expect(w.exists(w.user, held.machine)).To(BeTrue())
	w.Eventually(w.leaseHolder).Should(BeEmpty())
	w.Eventually(w.hub.Metrics).WithArguments(w.ctx).ShouldNot(ContainSubstring("user_cluster="))
}

func TestDeletionUndoesAnEvacuationEvenIfTheSecretWentFirst(t *testing.T) {
	w := newWorld(t, true)
	c := w.join("t1", w.user.account, `policies: [{name: default, spec: {strategies: [Delete], notice: 1h}}]`)
	w.awaitReason(c, v1alpha1.UserClusterSucceeded)
	v := w.marked("t1")
	w.awaitStatusAnnotation(v, v1alpha1.ReasonNoticePeriod)
	taints := func() []corev1.Taint {
		node := &corev1.Node{}
		w.must(w.user.Get(w.ctx, client.ObjectKeyFromObject(v.node), node))
		return node.Spec.Taints
	}
	w.Expect(taints()).To(ContainElement(HaveField("Key", v1alpha1.EvacuatingTaint)))

	w.must(infra.Delete(w.ctx, secret(w.namespace, "t1")))
	w.must(infra.Delete(w.ctx, c))
	w.awaitGone(infra, c)

	var records v1alpha1.EvacuationList
	w.must(w.user.List(w.ctx, &records))
	w.Expect(records.Items).To(ConsistOf(HaveField("Status.Outcome", v1alpha1.OutcomeCancelled)))
	w.Expect(taints()).NotTo(ContainElement(HaveField("Key", v1alpha1.EvacuatingTaint)))
	w.Expect(w.exists(w.user, v.machine)).To(BeTrue())
	w.Expect(w.statusOf(v)).To(BeZero())
}

func TestAPauseHoldsAndDeletionWaitsForWhatCannotBeUndone(t *testing.T) {
	w := newWorld(t, true)
	v := w.marked("t1")
	c := w.join("t1", w.user.account, `paused: true`)
	w.awaitStatusAnnotation(v, v1alpha1.ReasonPaused)
	w.Expect(w.exists(w.user, v.machine)).To(BeTrue())

	w.patch(infra, c, `spec: {paused: false}`)
	w.awaitGone(w.user, v.machine)
	w.awaitStatusAnnotation(v, v1alpha1.ReasonVMILeaving)

	w.must(infra.Delete(w.ctx, c))
	w.Eventually(w.awaitReason).WithArguments(c, v1alpha1.UserClusterOffboarding).Should(Equal("Waiting for evacuations to end or be undone: " + v.vmi.Name + "-1"))
	w.must(infra.Delete(w.ctx, v.vmi))
	w.awaitGone(infra, c)
}

func TestUserClustersShareANamespaceByLabel(t *testing.T) {
	w := newWorld(t, true)
	first := w.join("a", w.user.account, `clusterName: t1`)
	w.join("b", "", `clusterName: t2`)
	twin := w.join("c", w.user.account, `clusterName: t1`)
	w.Expect(w.awaitReason(twin, v1alpha1.UserClusterDuplicateName)).To(Equal("UserCluster a already has the cluster name t1; change spec.clusterName, or delete one of the two"))
	w.reconcileNow(first)
	w.awaitReason(first, v1alpha1.UserClusterSucceeded)

	// The cluster has a Machine of each name.
	unlabelled, theirs, ours := w.marked(""), w.marked("t2"), w.marked("t1")
	w.awaitGone(w.user, ours.machine)
	w.awaitStatusAnnotation(ours, v1alpha1.ReasonVMILeaving)
	w.Expect(w.statusOf(theirs)).To(And(HaveField("ClusterName", "t2"), HaveField("Reason", v1alpha1.ReasonUserClusterUnreachable)))
	w.Expect(w.statusOf(unlabelled)).To(BeZero())
	w.Expect(w.exists(w.user, theirs.machine) && w.exists(w.user, unlabelled.machine)).To(BeTrue())

	t.Log("Alone in the namespace, it takes an unlabelled VMI that has its Machine's name")
	w.must(infra.Delete(w.ctx, &v1alpha1.UserCluster{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: "b"}}))
	w.awaitGone(w.user, unlabelled.machine)
	w.Expect(w.exists(w.user, theirs.machine)).To(BeTrue())
}

func TestAForgedEvacuationCannotTouchANeighboursMigration(t *testing.T) {
	w := newWorld(t, true)
	w.awaitReason(w.join("t1", w.user.account, `{}`), v1alpha1.UserClusterSucceeded)
	theirs := w.marked("t2").vmi
	migration := &kubevirtv1.VirtualMachineInstanceMigration{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: "theirs", Labels: map[string]string{
			kubevirtv1.MigrationSelectorLabel: theirs.Name, "evacuator.dev/vmi-uid": string(theirs.UID),
		}},
		Spec: kubevirtv1.VirtualMachineInstanceMigrationSpec{VMIName: theirs.Name},
	}
	w.must(infra.Create(w.ctx, migration))

	// Its status must be there when the hub first sees it.
	w.hub.Stop()
	forged := &v1alpha1.Evacuation{ObjectMeta: metav1.ObjectMeta{Name: theirs.Name + "-1"}, Spec: v1alpha1.EvacuationSpec{
		VMI: v1alpha1.Reference{Namespace: w.namespace, Name: theirs.Name, UID: theirs.UID}, Host: host, StartedAt: v1alpha1.NewInstant(time.Now()),
	}}
	w.must(w.user.Create(w.ctx, forged))
	forged.Status = v1alpha1.EvacuationStatus{Phase: v1alpha1.PhaseMigrating, Policy: "any", Strategy: v1alpha1.StrategyMigrate, Migration: &v1alpha1.MigrationAttempt{Name: migration.Name, Number: 1, StartedAt: forged.Spec.StartedAt}}
	w.must(w.user.Status().Update(w.ctx, forged))
	w.startHub(w.namespace)

	w.Eventually(func() v1alpha1.Outcome {
		w.exists(w.user, forged)
		return forged.Status.Outcome
	}).Should(Equal(v1alpha1.OutcomeCancelled))
	w.Expect(w.exists(infra, migration)).To(BeTrue())
}
