package commands_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/kubevirt/served"
)

// A Command knows Cluster API's VMs only by their labels, so this needs no provider.
func TestAVMOfClusterAPIIsRequestedOnlyIfItsClusterIsServed(t *testing.T) {
	s := newStepper(t)
	vm, cluster := s.vm("vm", kubevirtv1.RunStrategyAlways), types.NamespacedName{Namespace: "managed", Name: s.id}
	s.must(infra.Patch(t.Context(), s.liveVMI(vm), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{
		"capk.cluster.x-k8s.io/kubevirt-machine-name": "`+vm.Name+`",
		"capk.cluster.x-k8s.io/kubevirt-machine-namespace": "`+cluster.Namespace+`",
		"cluster.x-k8s.io/cluster-name": "`+cluster.Name+`"}}}`))))

	s.Expect(s.reconcile(s.create(v1alpha1.ActionEvacuate, vm))).To(haveStatus("Failed", "NotApplicable", "does not serve its cluster"))
	s.Expect(s.requestsOn(vm)).To(BeEmpty())

	s.must(served.Announce(t.Context(), infra, vm.Namespace, cluster))
	s.awaitRequest(s.create(v1alpha1.ActionEvacuate, vm))
	s.Expect(s.requestsOn(vm)).To(HaveLen(1))
}
