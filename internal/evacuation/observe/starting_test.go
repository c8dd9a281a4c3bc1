package observe

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/pkg/vmi"
)

func TestOnlyTheNewestStartingVMIsAreRead(t *testing.T) {
	g, infra, cluster := NewWithT(t), &Hypothetical{}, &snapshot.Cluster{}
	cluster.Sets = []machine.Set{{ObjectMeta: metav1.ObjectMeta{UID: "set"}, DeploymentUID: "pool"}}
	for i := range 5 {
		meta := metav1.ObjectMeta{Name: fmt.Sprint("new-", i), CreationTimestamp: metav1.NewTime(time.Unix(int64(i), 0))}
		cluster.Machines = append(cluster.Machines, machine.Machine{ObjectMeta: meta, VMIName: meta.Name, MachineSetUID: "set"})
		g.Expect(infra.Request(&vmi.VMI{ObjectMeta: meta}, &v1alpha1.Request{})).To(Succeed())
	}
	view := &View{name: "old", observer: &Observer{}, Snapshot: snapshot.Snapshot{
		Cluster: cluster, Deployment: &machine.Deployment{ObjectMeta: metav1.ObjectMeta{UID: "pool"}},
	}}

	g.Expect(view.Fill(t.Context(), snapshot.PartStarting)).To(Succeed())
	g.Expect(view.Starting).To(And(Not(BeNil()), BeEmpty()), "a plan has no reader for the infra cluster")

	view.observer.Live.Infra = infra
	g.Expect(view.Fill(t.Context(), snapshot.PartStarting)).To(Succeed())
	g.Expect(view.Starting).To(And(HaveLen(3), HaveKey("new-2"), HaveKey("new-3"), HaveKey("new-4")))
}
