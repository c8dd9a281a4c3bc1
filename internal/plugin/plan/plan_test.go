package plan

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/pkg/vmi"
)

func TestTheTenantsNamespaceAndNameAreInferredFromItsNodes(t *testing.T) {
	g := NewWithT(t)
	inventory := &budget.Inventory{Nodes: []corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "a"}}, {ObjectMeta: metav1.ObjectMeta{Name: "b"}}}}
	vm := func(namespace, name, cluster string) vmi.VMI {
		return vmi.VMI{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(namespace + name)}, ClusterID: cluster}
	}
	ours := []vmi.VMI{vm("ours", "a", "shop"), vm("ours", "b", ""), vm("ours", "c", "neighbour"), vm("theirs", "a", "bank")}
	g.Expect(namespaceOf(inventory, nil, ours)).To(Equal("ours"))
	g.Expect(clusterNameOf(inventory, ours, "ours")).To(Equal("shop"))
	g.Expect(namespaceOf(inventory, nil, nil)).To(BeEmpty())

	twins := append([]vmi.VMI{vm("theirs", "b", "bank")}, ours...)
	g.Expect(namespaceOf(inventory, nil, twins)).Error().To(MatchError(ContainSubstring("--infra-namespace")))
	proof := v1alpha1.Evacuation{Spec: v1alpha1.EvacuationSpec{VMI: v1alpha1.Reference{Namespace: "ours", UID: "oursb"}}}
	g.Expect(namespaceOf(inventory, []v1alpha1.Evacuation{proof}, twins)).To(Equal("ours"))
}
