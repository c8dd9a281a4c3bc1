package workload_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

var now = time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC)

func ready(name string, pdbs ...workload.PDB) workload.Pod {
	return workload.Pod{NamespacedName: types.NamespacedName{Namespace: "shop", Name: name}, Ready: true, PDBs: pdbs}
}

func unreadyFor(duration time.Duration, name string, pdbs ...workload.PDB) workload.Pod {
	pod := ready(name, pdbs...)
	pod.Ready, pod.ReadinessSince = false, now.Add(-duration)
	return pod
}

func pastGraceBy(duration time.Duration, name string) workload.Pod {
	pod := ready(name)
	pod.Terminating, pod.GraceEnds = true, now.Add(-duration)
	return pod
}

func TestExplain(t *testing.T) {
	var (
		open      = workload.PDB{Name: "shop/web", Allows: true}
		closed    = workload.PDB{Name: "shop/web"}
		tooStrict = workload.PDB{Name: "shop/db", NeverAllows: true}
		operators = workload.PDB{Name: "shop/db", NeverAllows: true, Operator: "Cluster db"}
	)
	const (
		notReady = "PodDisruptionBudget shop/web blocks shop/web-1, which is itself not Ready; " +
			"fix the workload, or set unhealthyPodEvictionPolicy: AlwaysAllow in it to let such a pod go"
		neverAllows = "PodDisruptionBudget shop/db can never allow a disruption, even with all its pods healthy, and so blocks shop/db-0; relax it or add replicas"
		operatorDue = "PodDisruptionBudget shop/db allows no disruption now and blocks shop/db-0; " +
			"the operator of Cluster db manages it, and is expected to allow the eviction once the node is cordoned"
	)
	for name, test := range map[string]struct {
		pods       []workload.Pod
		cordonedAt time.Time
		reason     v1alpha1.Reason
		message    string
	}{
		"nothing is in the way": {
			pods:   []workload.Pod{ready("web-1", open), pastGraceBy(time.Minute, "cart-1")},
			reason: v1alpha1.ReasonPodsLeaving, message: "Waiting for pods to leave: shop/cart-1, shop/web-1",
		},
		"a budget is closed for now": {
			pods:   []workload.Pod{ready("web-1", closed), ready("web-2", closed), ready("cart-1")},
			reason: v1alpha1.ReasonPDBBlocked, message: "PodDisruptionBudget shop/web allows no disruption now and blocks shop/web-1, shop/web-2",
		},
		"the blocked pod has just turned unready": {
			pods: []workload.Pod{unreadyFor(time.Minute, "web-1", closed)}, reason: v1alpha1.ReasonPDBBlocked, message: notReady,
		},
		"the blocked pod has been unready for long": {
			pods: []workload.Pod{unreadyFor(workload.StuckAfter, "web-1", closed)}, reason: v1alpha1.ReasonWorkloadUnhealthy, message: notReady,
		},
		"a budget that never allows is named ahead of one that is closed for now": {
			pods: []workload.Pod{ready("web-1", closed), ready("db-0", tooStrict)}, reason: v1alpha1.ReasonPDBNeverAllows, message: neverAllows,
		},
		"an operator's budget before the cordon": {
			pods: []workload.Pod{ready("db-0", operators)}, reason: v1alpha1.ReasonPDBBlocked, message: operatorDue,
		},
		"an operator's budget soon after the cordon": {
			pods: []workload.Pod{ready("db-0", operators)}, cordonedAt: now.Add(-14 * time.Minute), reason: v1alpha1.ReasonPDBBlocked, message: operatorDue,
		},
		"an operator that does not react": {
			pods: []workload.Pod{ready("db-0", operators)}, cordonedAt: now.Add(-15 * time.Minute), reason: v1alpha1.ReasonPDBNeverAllows,
			message: "PodDisruptionBudget shop/db still blocks shop/db-0, 15m0s after the node was cordoned; check why the operator of Cluster db does not move the pod",
		},
		"a budget that Kubernetes cannot work out": {
			pods: []workload.Pod{ready("web-1", workload.PDB{Name: "shop/web", Broken: "no scale subresource"})}, reason: v1alpha1.ReasonPDBNeverAllows,
			message: `PodDisruptionBudget shop/web blocks shop/web-1, because Kubernetes cannot tell how many pods it should have ("no scale subresource"); ` +
				"give it a whole number as minAvailable",
		},
		"two budgets for one pod": {
			pods: []workload.Pod{ready("web-1", open, workload.PDB{Name: "shop/all", Allows: true})}, reason: v1alpha1.ReasonPDBNeverAllows,
			message: "Pod shop/web-1 has more than one PodDisruptionBudget (shop/all, shop/web), so Kubernetes can never evict it; keep one",
		},
		"a pod that does not end": {
			pods: []workload.Pod{pastGraceBy(workload.StuckAfter, "cart-1"), ready("web-1", closed)}, reason: v1alpha1.ReasonPodsStuck,
			message: "Still terminating long after the grace period: shop/cart-1; check the node's kubelet and the pods' finalizers",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			reason, message := workload.Explain(test.pods, test.cordonedAt, now)
			g.Expect(message).To(Equal(test.message))
			g.Expect(reason).To(Equal(test.reason))
		})
	}
}
