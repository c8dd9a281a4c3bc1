package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// withoutCloudProvider makes Nodes without a provider ID. The cloud controller ignores them, and they
// are matched to their VMIs by name.
func withoutCloudProvider(builder *fixture.PoolBuilder) *fixture.PoolBuilder {
	return builder.Knob(knob.NoCloudProvider, "true").Knob(knob.NodeNamePrefix, "")
}

func (s *scene) setRestartsHeld(p *pool, value string) {
	s.t.Helper()
	for _, member := range p.leaving {
		s.must(fixture.Annotate(s.ctx, s.Infra, s.vm(member), knob.HoldRestart, value))
	}
}

func TestRestartWorksInAClusterWithoutMachines(t *testing.T) {
	s := ownScene(t, withoutMachines)
	s.Expect(s.hasMachines()).To(BeFalse())
	s.startOperator()
	workers := s.create(withoutCloudProvider(s.workers(2, 1).WithoutMachines()))
	app := s.deploy(workers.App("shop").Replicas(3).MinAvailable(2))
	before := s.node(workers.leaving[0])
	report := s.watch(workers, app)

	drained := s.drain()
	s.awaitBlockers(workers.leaving, v1alpha1.ReasonNoMachine, v1alpha1.ReasonNoMachine)
	s.policy(`strategies: [Restart]`)
	drained()

	s.awaitEnd(workers, v1alpha1.OutcomeRestarted)
	s.Expect(report().FewestServing).To(Equal(2))
	s.Expect(report().FewestReadyPods).To(BeNumerically(">=", 2))
	after := s.node(workers.leaving[0])
	s.Expect(after.UID).To(Equal(before.UID))
	s.Expect(after.Status.NodeInfo.BootID).NotTo(Equal(before.Status.NodeInfo.BootID))
}

func TestControlPlaneNodesRestartOneAtATime(t *testing.T) {
	t.Parallel()
	for name, nodeIsDeleted := range map[string]bool{"while the Node stays": false, "while the cloud controller deletes the Node": true} {
		t.Run(name, func(t *testing.T) {
			s := ownScene(t, withoutMachines)
			s.startOperator()
			builder := s.workers(2, 1).ControlPlane()
			if !nodeIsDeleted {
				withoutCloudProvider(builder)
			}
			controlPlane := s.create(builder)
			s.applySample("no-machines.yaml")
			// Control-plane nodes must go one at a time even if the budget allows more.
			s.kubectl("patch", "evacuationpolicy", "no-machines", "--type=merge", `--patch={"spec":{"maxUnavailable":"100%"}}`)
			report := s.watch(controlPlane, nil)
			s.setRestartsHeld(controlPlane, "true")

			drained := s.drain()
			reasons := []v1alpha1.Reason{v1alpha1.ReasonNodeRestarting, v1alpha1.ReasonControlPlaneGuard}
			first := s.awaitBlockers(controlPlane.leaving, reasons...)[0]
			if nodeIsDeleted {
				s.Eventually(s.User.Get).WithArguments(s.ctx, client.ObjectKey{Name: first.Status.Node.Name}, &corev1.Node{}).
					Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
				s.awaitBlockers(controlPlane.leaving, reasons...)
			}
			s.setRestartsHeld(controlPlane, "")

			s.awaitEnd(controlPlane, v1alpha1.OutcomeRestarted)
			s.Expect(report().FewestServing).To(Equal(2))
			drained()
		})
	}
}
