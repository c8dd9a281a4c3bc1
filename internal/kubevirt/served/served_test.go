package served_test

import (
	"testing"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/evacuator/evacuator/internal/kubevirt/served"
	"github.com/evacuator/evacuator/pkg/vmi"
)

func TestAClusterOfTheSameNameCannotTakeOrRemoveAnothersLease(t *testing.T) {
	g, ctx, infra := NewWithT(t), t.Context(), fake.NewFakeClient()
	first, second := types.NamespacedName{Namespace: "first", Name: "shop"}, types.NamespacedName{Namespace: "second", Name: "shop"}
	isServed := func(cluster types.NamespacedName) bool {
		var leases coordinationv1.LeaseList
		g.Expect(infra.List(ctx, &leases)).To(Succeed())
		return served.Of(leases.Items).Include(&vmi.VMI{
			ObjectMeta: metav1.ObjectMeta{Namespace: "vms"}, ClusterAPI: true, ClusterName: cluster.Name, ManagementNamespace: cluster.Namespace,
		})
	}

	g.Expect(served.Announce(ctx, infra, "vms", first)).To(Succeed())
	g.Expect(served.Announce(ctx, infra, "vms", second)).To(MatchError(ContainSubstring("is not that of Cluster second/shop")))
	g.Expect(served.Withdraw(ctx, infra, "vms", second)).To(Succeed())
	g.Expect(isServed(first)).To(BeTrue())
	g.Expect(isServed(second)).To(BeFalse())

	g.Expect(served.Withdraw(ctx, infra, "vms", first)).To(Succeed())
	g.Expect(isServed(first)).To(BeFalse())
}
