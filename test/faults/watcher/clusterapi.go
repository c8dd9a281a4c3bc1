package watcher

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/evacuator/evacuator/test/lab/kubelet"
)

// This file checks what Evacuator promises to Cluster API's clusters besides the invariants.

const providerLabel = "capk.cluster.x-k8s.io/kubevirt-machine-name"

// leftToProvider reports whether Cluster API's KubeVirt provider is at work on the VMI, as it is on each of its own that is marked.
func leftToProvider(vmi *kubevirtv1.VirtualMachineInstance) bool {
	return Marked(vmi) && metav1.HasLabel(vmi.ObjectMeta, providerLabel)
}

func (t *checker) checkProviderLeftAlone(s *takenStep) {
	if !s.infras.ever(func(i Infra) bool { return !leftToProvider(i.VMIs[s.vmi]) }) {
		t.violation("harm: %s for VMI %s, whose mark is for Cluster API's provider to act on", s.step, s.vmi)
	}
}

func (t *checker) checkControlPlaneKept(s *takenStep) {
	if s.step != DeleteMachine {
		return
	}
	t.wrongThroughout(s, func(u User) string {
		if machine := u.Machines[s.vmi]; machine != nil && metav1.HasLabel(machine.ObjectMeta, clusterv1.MachineControlPlaneLabel) {
			return "removed a control-plane Machine"
		}
		return ""
	})
}

func shielded(machine *Machine) bool {
	return annotated(machine, clusterv1.MachineSkipRemediationAnnotation)
}

// checkRestartShielded checks that health checks were told to spare a Machine before its restart, and did so.
func (t *checker) checkRestartShielded(s *takenStep) {
	last := s.users.last()
	if s.step != DeleteVMI || len(last.Clusters) == 0 || last.Machines[s.vmi] == nil {
		return
	}
	t.wrongThroughout(s, func(u User) string {
		if machine := u.Machines[s.vmi]; machine != nil && !shielded(machine) {
			return "came before its Machine was exempt from remediation"
		}
		return ""
	})
	if t.users.ever(func(u User) bool {
		machine := u.Machines[s.vmi]
		return machine != nil && slices.Contains(machine.Status.Conditions, struct{ Type string }{clusterv1.MachineOwnerRemediatedCondition})
	}) {
		t.violation("harm: a health check had Machine %s remediated, whose VM was being restarted", s.vmi)
	}
}

// checkShieldKept checks that a restarted Machine stays exempt from remediation until its Node is back.
func (t *checker) checkShieldKept(s *takenStep) {
	if shielded(decode[Machine](s.Upstream.Body)) {
		return
	}
	t.wrongThroughout(s, func(u User) string {
		node := u.NodeOf(s.vmi)
		for _, restart := range t.taken {
			if restart.step == DeleteVMI && restart.vmi == s.vmi && (!kubelet.NodeReady(node) || node.Status.NodeInfo.BootID == string(restart.deleted())) {
				return "exposed its Machine to remediation before its Node was back"
			}
		}
		return ""
	})
}
