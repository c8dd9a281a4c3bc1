package e2e

import (
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
)

func TestDryRunAndPausedWriteEvacuationsAndChangeNothingElse(t *testing.T) {
	t.Parallel()
	for flag, want := range map[string]struct {
		reason  v1alpha1.Reason
		message string
	}{
		"--dry-run": {v1alpha1.ReasonDryRun, "would delete Machine"},
		"--paused":  {v1alpha1.ReasonPaused, "--paused"},
	} {
		t.Run(flag, func(t *testing.T) {
			s := ownScene(t, withMachines)
			manager := s.startOperator(flag)
			workers := s.create(s.workers(1, 0))
			member := workers.leaving[0]
			report := s.watch(workers, nil)

			s.mark(member)
			s.Expect(s.awaitBlocker(member, want.reason).Status.Blocker.Message).To(ContainSubstring(want.message))
			manager.Stop()
			s.Expect(report().DeletedMachines).To(BeEmpty())
			s.Expect(report().FewestServing).To(Equal(1))
			s.Expect(s.leftovers(workers)).To(BeEmpty())

			s.startOperator()
			s.awaitEnd(workers, v1alpha1.OutcomeDeleted)
		})
	}
}

func TestAStandbyIsReadyAndTakesOverOnSIGTERM(t *testing.T) {
	s := ownScene(t, withMachines)
	leader := s.startOperator()
	workers := s.create(s.workers(1, 0))
	s.policy(`{}`)
	report := s.watch(workers, nil)
	s.holdBoots(workers)
	s.mark(workers.leaving...)
	s.awaitReplacement(workers.leaving[0])

	var holders []string
	lease, err := harness.Follow(s.ctx, s.User, &coordinationv1.LeaseList{}, func(leases []*coordinationv1.Lease) {
		if holder := ptr.Deref(leases[0].Spec.HolderIdentity, ""); len(holders) == 0 || holder != holders[len(holders)-1] {
			holders = append(holders, holder)
		}
	}, client.InNamespace(metav1.NamespaceSystem), client.MatchingFields{"metadata.name": "evacuator"})
	s.must(err)
	standby := s.startOperator()
	for _, manager := range []*harness.Manager{leader, standby} {
		s.Expect(manager.Probe(s.ctx, "/healthz")).To(Succeed())
		s.Expect(manager.Probe(s.ctx, "/readyz")).To(Succeed())
	}

	s.must(leader.Signal(syscall.SIGTERM))
	s.Eventually(leader.Exited()).Should(BeClosed())
	s.Expect(leader.Wait(s.ctx)).To(Succeed())
	s.releaseBoots(workers)

	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	s.Expect(report().CreatedMachines).To(HaveLen(1))
	s.must(lease.Stop(s.ctx))
	s.Expect(holders).To(HaveExactElements(Not(BeEmpty()), BeEmpty(), Not(BeEmpty())), "the lease must be released, not left to expire")
}
