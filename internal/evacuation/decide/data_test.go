package decide_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// localVolumeOn returns a volume whose data is on the disks of these nodes.
func localVolumeOn(nodeNames ...string) snapshot.Storage {
	nodes := &corev1.NodeSelector{}
	for _, name := range nodeNames {
		nodes.NodeSelectorTerms = append(nodes.NodeSelectorTerms, corev1.NodeSelectorTerm{
			MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{name}}},
		})
	}
	return snapshot.Storage{Volumes: []workload.Volume{{Name: "pv-1", Claim: types.NamespacedName{Namespace: "shop", Name: "data"}, Nodes: nodes, OnNodeDisk: true}}}
}

func TestDataOutlivesTheMove(t *testing.T) {
	const (
		advice    = ". Move the data, use a strategy that keeps it, or set drain.localVolumes: Discard in policy default"
		destroys  = "LocalVolumes: The VM stays, because deleting the Machine would destroy the local volume pv-1 (claim shop/data)" + advice
		wipesRoot = `LocalVolumes: The VM stays, because a restart would wipe the VM's root disk "root", which is not persistent` + advice
		forces    = ", deadline: 10s, onDeadline: Force}"
	)
	local, containerDisk, scratchDisk := localVolumeOn("node-vm01"), snapshot.VM{WipedDisks: []string{"root"}, RootWiped: true}, snapshot.VM{WipedDisks: []string{"scratch"}}
	for name, test := range map[string]struct {
		shape   poolShape
		policy  string
		storage snapshot.Storage
		disks   snapshot.VM
		outcome v1alpha1.Outcome
		blocker string
	}{
		"Replace and Delete would destroy a local volume": {shape: four, policy: "strategies: [Migrate, Replace, Delete]", storage: local, blocker: destroys},
		"Migrate keeps it":                {shape: fourMigratable, policy: "strategies: [Delete, Migrate]", storage: local, outcome: v1alpha1.OutcomeMigrated},
		"Restart keeps it":                {shape: four, policy: "strategies: [Replace, Restart]", storage: local, outcome: v1alpha1.OutcomeRestarted},
		"the policy discards it":          {shape: four, policy: "drain: {localVolumes: Discard}", storage: local, outcome: v1alpha1.OutcomeReplaced},
		"with no policy nothing waits":    {shape: four, storage: local, outcome: v1alpha1.OutcomeDeleted},
		"a node that stays has a copy":    {shape: four, policy: "strategies: [Delete]", storage: localVolumeOn("node-vm01", "node-vm02"), outcome: v1alpha1.OutcomeDeleted},
		"a deadline that does not force":  {shape: four, policy: "{strategies: [Delete], deadline: 10s}", storage: local, blocker: destroys},
		"a forcing deadline overrides it": {shape: four, policy: "{strategies: [Delete]" + forces, storage: local, outcome: v1alpha1.OutcomeForced},
		"but not on a control-plane node": {shape: poolShape{size: 3, machines: true, controlPlane: true}, policy: "{strategies: [Delete]" + forces, storage: local, blocker: destroys},

		"Restart would wipe the root disk":  {shape: fourNoMachines, policy: "strategies: [Restart]", disks: containerDisk, blocker: wipesRoot},
		"no deadline wipes etcd's":          {shape: threeControlling, policy: "{strategies: [Restart]" + forces, disks: containerDisk, blocker: wipesRoot},
		"a scratch disk alone is no reason": {shape: fourNoMachines, policy: "strategies: [Restart]", disks: scratchDisk, outcome: v1alpha1.OutcomeRestarted},
		"a scratch disk may hold the local volume": {
			shape: fourNoMachines, policy: "strategies: [Restart]", disks: scratchDisk, storage: local,
			blocker: `LocalVolumes: The VM stays, because a restart would wipe the VM's disk "scratch", which may hold the local volume pv-1 (claim shop/data)` + advice,
		},

		"the volumes cannot be read": {shape: four, policy: "strategies: [Delete]", storage: snapshot.Storage{Failure: "timeout"}, blocker: "StepFailed: Retrying: timeout"},
		"the manager lacks the right to read them": {
			shape: four, policy: "strategies: [Delete]", storage: snapshot.Storage{Forbidden: true, MissingRights: "list persistentvolumes"}, outcome: v1alpha1.OutcomeDeleted,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), newScene(t, test.shape, test.policy)
			s.vm(1).storage, s.vm(1).disks = test.storage, test.disks
			s.marks(1)
			s.playOut()
			g.Expect(s.firstBlocker()).To(Equal(test.blocker))
			g.Expect(s.status(1).Outcome).To(Equal(test.outcome))
		})
	}
}

func TestAForcingDeadlinePrefersTheStrategyThatKeepsData(t *testing.T) {
	s := newScene(t, four, "{strategies: [Delete, Restart], deadline: 10s, onDeadline: Force}")
	s.vm(1).storage, s.pdbBlocks = localVolumeOn("node-vm01"), true
	s.marks(1)
	s.pass(10 * time.Second)
	s.playOut()
	s.ended(v1alpha1.OutcomeForced, 1)
	NewWithT(t).Expect(s.status(1).Strategy).To(Equal(v1alpha1.StrategyRestart))
}

func TestDeletingTheNodeObjectDoesNotHideItsVolumes(t *testing.T) {
	s := newScene(t, four, "strategies: [Delete]")
	s.vm(1).storage, s.vm(1).node = localVolumeOn("node-vm01"), nil
	s.marks(1)
	s.waits(1, v1alpha1.ReasonLocalVolumes, "")
}

func TestACancelKeepsAReplacementThatHoldsData(t *testing.T) {
	g, s := NewWithT(t), newScene(t, four, "strategies: [Replace]")
	s.pdbBlocks = true
	s.marks(1)
	s.playOut()
	s.vm(5).storage = localVolumeOn("node-vm05")
	s.cancelsTheFirst()
	s.playOut()
	s.waits(1, v1alpha1.ReasonRollbackBlocked, "Removing the replacement, Node node-vm05, would destroy the local volume pv-1 (claim shop/data); "+
		"move the data, or raise the replicas of MachineDeployment workers by one to keep both nodes")
	g.Expect(s.scaledAway).To(BeEmpty())

	// The set fills the new place at once, and the cancel then removes that empty Machine.
	s.scale(5)
	s.runSet()
	s.playOut()
	s.ended(v1alpha1.OutcomeCancelled, 1)
	g.Expect(s.scaledAway).To(Equal([]string{"vm06"}))
}
