package controllers_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
)

func TestAnotherTenantsVMIWithOurMachinesNameIsLeftAlone(t *testing.T) {
	for _, label := range []string{"kubermatic.k8c.io/cluster-id", "cluster.x-k8s.io/cluster-name"} {
		t.Run(label, func(t *testing.T) {
			tn := newTenant(t)
			w := tn.draftWorker("a")
			w.vmi.Labels[label] = "neighbour"
			tn.mark(tn.add(w))
			tn.start()
			tn.Expect(tn.event(w.machine.Name, "ForeignVMI")).To(And(
				HaveField("Type", corev1.EventTypeWarning), HaveField("Message", ContainSubstring(`labelled for cluster "neighbour"`))))
			tn.machineStays(w)
			tn.hasNoRecord(w)
		})
	}
}

func TestAnotherTenantsVMIWithOurNodesNameIsLeftAlone(t *testing.T) {
	tn := newTenant(t)
	w := tn.draftWorker("a")
	w.machine, w.node.Name, w.vmi.Labels["cluster.x-k8s.io/cluster-name"] = nil, w.vmi.Name, "neighbour"
	tn.mark(tn.add(w))
	tn.start()
	tn.Expect(tn.event(w.node.Name, "ForeignVMI").InvolvedObject.Kind).To(Equal("Node"))
	tn.hasNoRecord(w)
}

func TestAnUnlabelledVMIIsOursByItsMachineOrNode(t *testing.T) {
	tn := newTenant(t)
	unlabelled := func(name string) *worker {
		w := tn.draftWorker(name)
		w.vmi.Labels = map[string]string{"kubermatic.k8c.io/cluster-id": "", "cluster.x-k8s.io/cluster-name": ""}
		return w
	}
	byMachine, byProviderID, byName := unlabelled("machine"), unlabelled("provider-id"), unlabelled("name")
	byProviderID.machine, byProviderID.node.Spec.ProviderID = nil, "kubevirt://"+byProviderID.vmi.Name
	byName.machine, byName.node.Name = nil, byName.vmi.Name
	foreign, sameName, late := unlabelled("foreign"), unlabelled("same-name"), unlabelled("late")
	foreign.machine, foreign.node = nil, nil
	sameName.machine, sameName.node.Name, sameName.node.Labels[machinecontroller.OwnedByLabel] = nil, sameName.vmi.Name, "another-machine"
	late.machine, late.node = nil, nil
	for _, w := range []*worker{foreign, sameName, late, byMachine, byProviderID, byName} {
		tn.mark(tn.add(w))
	}
	tn.start()

	tn.machineGoes(byMachine)
	tn.record(byProviderID, 1, And(blockedBy(v1alpha1.ReasonNoMachine), HaveField("Node.Name", byProviderID.node.Name)))
	tn.waits(byName, v1alpha1.ReasonNoMachine)
	tn.catchUp()
	tn.hasNoRecord(foreign)
	tn.hasNoRecord(sameName)

	late.machine = tn.draftWorker("late").machine
	tn.create(user, late.machine)
	tn.machineGoes(late)
}

func TestTheNodeIsFoundByTheMachinesNodeRef(t *testing.T) {
	tn := newTenant(t)
	w := tn.draftWorker("a")
	likeTheHost, likeTheVMI := tn.draftWorker("b").node, tn.draftWorker("c").node
	likeTheHost.Name, likeTheVMI.Name = "metal-"+tn.name, w.vmi.Name
	w.vmi.Status.NodeName, w.vmi.Status.EvacuationNodeName = likeTheHost.Name, likeTheHost.Name
	tn.create(user, likeTheHost)
	tn.create(user, likeTheVMI)
	tn.addPolicy("strategies: [Delete]")
	tn.add(w)
	tn.start()

	tn.record(w, 1, And(blockedBy(v1alpha1.ReasonVMILeaving), HaveField("Node.Name", w.node.Name)))
	tn.Expect(current(tn, user, w.node).Spec.Unschedulable).To(BeTrue())
	for _, bystander := range []*corev1.Node{likeTheHost, likeTheVMI} {
		tn.Expect(current(tn, user, bystander).ResourceVersion).To(Equal(bystander.ResourceVersion))
	}
}

func TestAVMIWithNoMachineAsksForAPerson(t *testing.T) {
	tn := newTenant(t)
	w := tn.draftWorker("a")
	w.machine, w.node = nil, nil
	tn.mark(tn.add(w))
	tn.start()
	record := tn.record(w, 1, And(blockedBy(v1alpha1.ReasonNoMachine), HaveField("Conditions", ContainElement(HaveField("Type", v1alpha1.ConditionStalled)))))
	tn.Expect(tn.event(record.Name, "NoMachine")).To(And(
		HaveField("Type", corev1.EventTypeWarning), HaveField("Message", HavePrefix("The VMI has no Machine, so host host-7 will not empty"))))
}

func TestAMachineWithNoOwnerIsDeletedWithAWarning(t *testing.T) {
	tn := newTenant(t)
	w := tn.addWorker("a")
	tn.start()
	tn.mark(w)
	tn.machineGoes(w)
	tn.Expect(tn.event(w.vmi.Name+"-1", "Unreplaced")).To(And(
		HaveField("Type", corev1.EventTypeWarning), HaveField("Message", HaveSuffix("so nothing will replace it"))))
}

func TestClusterAPIsVMIsAreLeftToIt(t *testing.T) {
	tn := newTenant(t)
	w := tn.draftWorker("a")
	w.vmi.Labels["capk.cluster.x-k8s.io/kubevirt-machine-name"] = w.vmi.Name
	tn.addPolicy("strategies: [Delete]")
	tn.mark(tn.add(w))
	tn.start()
	tn.holds(w, v1alpha1.ReasonManagedByClusterAPI)
	tn.Expect(current(tn, user, w.node).ResourceVersion).To(Equal(w.node.ResourceVersion))
}
