package e2e

import (
	"fmt"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/fixture"
)

// managed reads an object of the Cluster's namespace.
func managed[T any, P interface {
	*T
	client.Object
}](s *scene, name string) P {
	s.t.Helper()
	obj := P(new(T))
	s.must(s.Management.Get(s.ctx, client.ObjectKey{Namespace: s.Managed.Namespace, Name: name}, obj))
	return obj
}

func (s *scene) cluster() *clusterv1.Cluster {
	s.t.Helper()
	return managed[clusterv1.Cluster](s, s.Managed.Name)
}

func (s *scene) managedMachine(member fixture.Member) *clusterv1.Machine {
	s.t.Helper()
	return managed[clusterv1.Machine](s, member.VMI)
}

func (s *scene) setOf(member fixture.Member) *clusterv1.MachineSet {
	s.t.Helper()
	return managed[clusterv1.MachineSet](s, metav1.GetControllerOf(s.managedMachine(member)).Name)
}

func (s *scene) patchManaged(obj client.Object, format string, args ...any) {
	s.t.Helper()
	s.must(s.Management.Patch(s.ctx, obj, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))))
}

// awaitMachineCondition waits until Cluster API has given the member's Machine that condition.
func (s *scene) awaitMachineCondition(member fixture.Member, conditionType string, status metav1.ConditionStatus) {
	s.t.Helper()
	s.Eventually(s.managedMachine).WithArguments(member).
		Should(HaveField("Status.Conditions", ContainElement(And(HaveField("Type", conditionType), HaveField("Status", status)))))
}
