package observe

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// countingInfra applies label selectors, and counts requests.
type countingInfra struct {
	Hypothetical
	unlabelled bool
	requests   atomic.Int64
}

func (c *countingInfra) Get(ctx context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	c.requests.Add(1)
	return c.Hypothetical.Get(ctx, key, object)
}

func (c *countingInfra) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	c.requests.Add(1)
	err, selector, vmis := c.Hypothetical.List(ctx, list), new(client.ListOptions).ApplyOptions(options).LabelSelector, list.(*vmi.List)
	vmis.Items = slices.DeleteFunc(vmis.Items, func(v vmi.VMI) bool { return c.unlabelled || !selector.Matches(labels.Set{"kubevirt.io/vm": v.Name}) })
	return err
}

func TestThePoolsVMIsAreReadInFewRequests(t *testing.T) {
	for name, test := range map[string]struct {
		size                   int
		unlabelled, plain      bool
		wantRead, wantRequests int
		wantMissing            bool
	}{
		"a small deployment":                           {size: 4, wantRead: 4, wantRequests: 2, wantMissing: true},
		"a large one":                                  {size: 200, wantRead: 200, wantRequests: 4, wantMissing: true},
		"a large one whose VMIs lack the label":        {size: 200, unlabelled: true, wantRead: 32, wantRequests: 35, wantMissing: true},
		"nodes without Machines, one of them not a VM": {size: 4, plain: true, wantRead: 3, wantRequests: 4},
	} {
		t.Run(name, func(t *testing.T) {
			g, infra := NewWithT(t), &countingInfra{unlabelled: test.unlabelled}
			view := &View{name: "self", observer: &Observer{Live: Readers{Infra: infra}}, Snapshot: snapshot.Snapshot{
				Cluster: &snapshot.Cluster{}, Node: &corev1.Node{}, Policies: policy.NewSet([]v1alpha1.EvacuationPolicy{{}}),
			}}
			ready := corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}}
			if !test.plain {
				view.Deployment = &machine.Deployment{ObjectMeta: metav1.ObjectMeta{UID: "pool"}}
				view.Cluster.Sets = []machine.Set{{ObjectMeta: metav1.ObjectMeta{UID: "set"}, DeploymentUID: "pool"}}
				view.Cluster.Nodes = []corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "of-another-pool"}, Status: ready}}
			}
			for i := range test.size {
				meta := metav1.ObjectMeta{Name: fmt.Sprint("vm-", i)}
				view.Cluster.Nodes = append(view.Cluster.Nodes, corev1.Node{ObjectMeta: meta, Status: ready})
				if !test.plain {
					view.Cluster.Machines = append(view.Cluster.Machines, machine.Machine{ObjectMeta: meta, VMIName: meta.Name, MachineSetUID: "set"})
				}
				if i > 0 {
					infra.requested = append(infra.requested, vmi.VMI{ObjectMeta: meta})
				}
			}

			g.Expect(view.Fill(t.Context(), snapshot.PartPoolVMIs)).To(Succeed())

			g.Expect(view.Cluster.VMIs).To(HaveLen(test.wantRead))
			g.Expect(infra.requests.Load()).To(BeEquivalentTo(test.wantRequests))
			first, read := view.Cluster.VMIs["vm-0"]
			g.Expect(read && first == nil).To(Equal(test.wantMissing))
		})
	}
}
