package decide_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
)

// replaceVMI gives a VM a new VMI a minute after its Node last reported. The Node stays Ready.
func (s *scene) replaceVMI(v *vm) {
	node.Condition(v.node, corev1.NodeReady).LastHeartbeatTime = metav1.NewTime(s.now)
	s.now = s.now.Add(time.Minute)
	s.startVMI(v)
}

func TestAReadyNodeWithoutAVMDoesNotCount(t *testing.T) {
	for name, lose := range map[string]func(*scene, *vm){
		"its VMI is missing":           func(_ *scene, v *vm) { v.vmi = nil },
		"its VMI has ended":            func(_ *scene, v *vm) { v.vmi.Phase = kubevirtv1.Failed },
		"its VMI is being deleted":     func(s *scene, v *vm) { s.terminate(v.vmi) },
		"its new VMI has not reported": (*scene).replaceVMI,
	} {
		t.Run(name+", towards the budget", func(t *testing.T) {
			s := newScene(t, four, "{strategies: [Delete], maxUnavailable: 1}")
			lose(s, s.vm(2))
			s.marks(1)
			s.waits(1, v1alpha1.ReasonBudgetExhausted, "Pool MachineDeployment/workers must keep 3 of 4 nodes serving (maxUnavailable 1) and would have 2; "+
				"not serving: node-vm02 (it shows Ready, but its VM is gone or is starting again)")
			NewWithT(t).Expect(s.vm(1).node.Spec.Unschedulable).To(BeFalse())

			s.startVMI(s.vm(2))
			s.boot(s.vm(2))
			s.pass(time.Second)
			s.playOut()
			s.ended(v1alpha1.OutcomeDeleted, 1)
		})
		t.Run(name+", towards the quorum", func(t *testing.T) {
			s := newScene(t, poolShape{size: 3, controlPlane: true, machines: true}, "{strategies: [Restart], maxUnavailable: 100%}")
			lose(s, s.vm(2))
			s.marks(1)
			s.waits(1, v1alpha1.ReasonControlPlaneGuard, "A control-plane node goes only while every other one serves; not serving: node-vm02")
		})
	}
}

func TestANodeCountsWhenItsVMIsItsOwn(t *testing.T) {
	for name, report := range map[string]func(*scene, *vm){
		"it has reported since its restart": func(s *scene, v *vm) {
			s.replaceVMI(v)
			node.Condition(v.node, corev1.NodeReady).LastHeartbeatTime = metav1.NewTime(s.now)
		},
		"it has never restarted, and its clock is slow": func(s *scene, v *vm) {
			node.Condition(v.node, corev1.NodeReady).LastHeartbeatTime = metav1.NewTime(s.now.Add(-time.Hour))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, four, "{strategies: [Delete], maxUnavailable: 1}")
			report(s, s.vm(2))
			s.marks(1)
			NewWithT(t).Expect(s.vm(1).node.Spec.Unschedulable).To(BeTrue())
		})
	}
}
