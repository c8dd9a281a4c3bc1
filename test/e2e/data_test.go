package e2e

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

func TestAMachineWithALocalVolumeIsNotDeleted(t *testing.T) {
	t.Parallel()
	for name, inUse := range map[string]bool{"while a pod uses it": true, "while no pod uses it": false} {
		t.Run(name, func(t *testing.T) {
			s := sharedScene(t)
			workers := s.create(s.workers(2, 1))
			db := s.deploy(workers.StatefulSet("db").LocalVolumes(slices.Concat(workers.leaving, workers.staying)...))
			if !inUse {
				s.kubectl("scale", "statefulset", db.Name, "--replicas=0")
				s.Eventually(db.Pods).WithArguments(s.ctx).Should(BeEmpty())
			}
			s.policy(`strategies: [Migrate, Replace, Delete]`)
			report := s.watch(workers, db)

			s.mark(workers.leaving...)

			for i, member := range workers.leaving {
				s.awaitStatus(member, And(waitFor(v1alpha1.ReasonLocalVolumes, db.Volumes[i]), needAPerson()))
			}
			s.Expect(report().DeletedMachines).To(BeEmpty())
			s.Expect(report().CreatedMachines).To(BeEmpty())
			s.Expect(report().FewestServing).To(Equal(3))
			if inUse {
				s.Expect(report().FewestReadyPods).To(Equal(3))
			}
		})
	}
}

func TestMigrateAndRestartKeepALocalVolume(t *testing.T) {
	t.Parallel()
	for outcome, test := range map[v1alpha1.Outcome]struct {
		configure   func(*fixture.PoolBuilder) *fixture.PoolBuilder
		fewestReady int
	}{
		v1alpha1.OutcomeMigrated:  {(*fixture.PoolBuilder).Migratable, 2},
		v1alpha1.OutcomeRestarted: {(*fixture.PoolBuilder).WithoutMachines, 1},
	} {
		t.Run(string(outcome), func(t *testing.T) {
			s := sharedScene(t)
			workers := s.create(test.configure(s.workers(1, 1)))
			member := workers.leaving[0]
			db := s.deploy(workers.StatefulSet("db").LocalVolumes(member, workers.staying[0]))
			s.policy(`strategies: [Migrate, Restart]`)
			nodeUID, report := s.node(member).UID, s.watchWorkloads()

			s.mark(member)

			s.awaitEnd(workers, outcome)
			s.must(db.WaitReady(s.ctx))
			s.Expect(s.node(member).UID).To(Equal(nodeUID))
			s.Expect(report(db).FewestReady).To(Equal(test.fewestReady))
			s.Expect(report(db).Pods).To(HaveEach(HaveField("EndedWithVM", false)))
		})
	}
}

func TestDiscardGivesUpALocalVolumeAndReportsThePendingWorkload(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 1))
	db := s.deploy(workers.StatefulSet("db").LocalVolumes(workers.leaving[0], workers.staying[0]))
	s.policy(`{strategies: [Replace], drain: {localVolumes: Discard, podReadyTimeout: 1s}}`)
	report := s.watchWorkloads()

	s.mark(workers.leaving...)

	evacuation := s.awaitEnd(workers, v1alpha1.OutcomeReplaced)[0]
	s.Expect(s.workloadState(evacuation, db)).To(Equal("Pending"))
	s.Expect(report(db).FewestReady).To(Equal(1))
}

func TestReplaceWaitsWhileNoOtherNodeIsInAVolumesZone(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 1).Knob(knob.NodeLabels, corev1.LabelTopologyZone+"=b"))
	member := workers.leaving[0]
	moveToZoneA := func(node *corev1.Node) { s.patch(node, `{"metadata":{"labels":{%q:"a"}}}`, corev1.LabelTopologyZone) }
	moveToZoneA(s.node(member))
	db := s.deploy(workers.StatefulSet("db").ZonalVolumes("a"))
	s.policy(`strategies: [Replace]`)
	report := s.watchWorkloads()

	s.mark(member)
	replacement := s.awaitNewNode(workers)
	s.awaitStatus(member, waitFor(v1alpha1.ReasonNoRoomForPods, db.Name))
	s.Expect(report(db).FewestReady).To(Equal(1))
	moveToZoneA(replacement)

	evacuation := s.awaitEnd(workers, v1alpha1.OutcomeReplaced)[0]
	s.must(db.WaitReady(s.ctx))
	s.Expect(s.workloadState(evacuation, db)).To(Equal("Moved"))
}

// refuseToWipeTheRootDisk matches the status of an Evacuation that waits for a person because of a containerDisk.
func refuseToWipeTheRootDisk() OmegaMatcher {
	return And(needAPerson(), HaveField("Blocker.Message", MatchRegexp(`(?i)containerDisk`)))
}

func TestRestartDoesNotWipeAContainerDiskRoot(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 1).WithoutMachines().ContainerDiskRoot())
	member := workers.leaving[0]
	s.policy(`strategies: [Restart]`)
	uid, report := s.vmi(member).UID, s.watch(workers, nil)

	s.mark(member)

	s.awaitStatus(member, refuseToWipeTheRootDisk())
	s.Expect(s.vmi(member).UID).To(Equal(uid))
	s.Expect(report().FewestServing).To(Equal(2))
}

func TestAForcingDeadlineDoesNotWipeAControlPlaneNodesRootDisk(t *testing.T) {
	s := ownScene(t, withoutMachines)
	s.startOperator()
	controlPlane := s.create(s.workers(1, 2).ControlPlane().ContainerDiskRoot())
	member := controlPlane.leaving[0]
	s.policy(`{strategies: [Restart], deadline: 1s, onDeadline: Force}`)
	uid, report := s.vmi(member).UID, s.watch(controlPlane, nil)

	s.mark(member)

	s.awaitStatus(member, And(haveCondition(v1alpha1.ConditionDeadlineExceeded), refuseToWipeTheRootDisk()))
	s.Expect(s.vmi(member).UID).To(Equal(uid))
	s.Expect(report().FewestServing).To(Equal(3))
}
