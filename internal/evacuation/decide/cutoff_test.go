package decide_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

func (w *world) acknowledge() {
	for _, e := range w.records {
		if e.HoldsOthers() {
			metav1.SetMetaDataAnnotation(&e.ObjectMeta, v1alpha1.AcknowledgedAnnotation, "")
		}
	}
}

func (s *scene) migratesTheFirst() {
	for range 2 {
		s.runMigration(s.vm(1), true)
		s.pass(0)
	}
}

func (s *scene) firstEnding() string {
	return meta.FindStatusCondition(s.status(1).Conditions, v1alpha1.ConditionReady).Message
}

func TestAMigrationEndsOnceItsNodeIsHeardFrom(t *testing.T) {
	for name, test := range map[string]struct {
		forbidden bool
		takes     time.Duration
	}{"by its next heartbeat": {false, 2 * time.Second}, "or, without that right, by staying Ready": {true, time.Minute}} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, fourMigratable, "{}")
			s.leasesForbidden = test.forbidden
			s.marks(1)
			s.migratesTheFirst()
			s.pass(test.takes - 1500*time.Millisecond)
			s.waits(1, v1alpha1.ReasonHeartbeatAwaited, "The VMI has migrated off host host-7; waiting to see that Node node-vm01 still reaches the cluster")
			s.pass(1500 * time.Millisecond)
			s.ended(v1alpha1.OutcomeMigrated, 1)
		})
	}
}

func TestAMigrationThatCutsANodeOffStopsTheOthers(t *testing.T) {
	g, s := NewWithT(t), newScene(t, fourMigratable, "{}")
	s.migrationCutsOff = true
	s.marks(1, 2)
	s.migratesTheFirst()
	s.pass(50 * time.Second)
	s.waits(1, v1alpha1.ReasonHeartbeatAwaited, "")
	s.turnReady(false, 1)
	s.ended(v1alpha1.OutcomeCutOff, 1)
	g.Expect(s.firstEnding()).To(Equal("The VMI has left host host-7, but Node node-vm01 is not Ready since the migration. " +
		"No other node is moved in this way until this Evacuation has the annotation evacuator.dev/acknowledged"))

	s.waits(2, v1alpha1.ReasonMigrationAborting, "")
	s.marks(3)
	s.endures()
	s.keeps(2, 3)
	s.waits(3, v1alpha1.ReasonMigrationUnsafe, "Migrating VM vm01 has cut its node off. "+
		"Take Migrate out of the policy, or make the network keep a VM's address and run: kubectl annotate evacuation vm01-1 evacuator.dev/acknowledged=true")

	s.migrationCutsOff = false
	s.acknowledge()
	s.playOut()
	s.ended(v1alpha1.OutcomeMigrated, 2, 3)
}

func TestANodeThatWasDownBeforeItsMigrationIsNotCutOff(t *testing.T) {
	s := newScene(t, fourMigratable, "{}")
	s.queueFull = true
	s.marks(1)
	s.runMigration(s.vm(1), true)
	s.turnReady(false, 1)
	s.pass(time.Minute)
	s.queueFull = false
	s.migratesTheFirst()
	s.ended(v1alpha1.OutcomeMigrated, 1)
}

func TestAControlPlaneNodeMustKeepItsAddress(t *testing.T) {
	for policy, outcome := range map[string]v1alpha1.Outcome{
		"strategies: [Migrate]": v1alpha1.OutcomeMigrated,
		"strategies: [Restart]": v1alpha1.OutcomeRestarted,
		"{strategies: [Restart], deadline: 1s, onDeadline: Force}": v1alpha1.OutcomeForced,
	} {
		t.Run(policy, func(t *testing.T) {
			s := newScene(t, poolShape{size: 3, controlPlane: true, migratable: true}, policy)
			s.movesChangeAddress = true
			s.marks(1, 2)
			s.playOut()
			s.ended(v1alpha1.OutcomeCutOff, 1)
			NewWithT(t).Expect(s.firstEnding()).To(MatchRegexp(`but control-plane Node node-vm01 now has the address \S+ instead of \S+\. `))
			s.endures()
			s.keeps(2)
			s.waits(2, v1alpha1.ReasonMigrationUnsafe, "")
			NewWithT(t).Expect(s.vm(2).serves()).To(BeTrue())

			s.movesChangeAddress = false
			s.acknowledge()
			s.playOut()
			s.ended(outcome, 2)
		})
	}
}

func TestAWorkerMayChangeItsAddress(t *testing.T) {
	s := newScene(t, fourNoMachines, "strategies: [Restart]")
	s.movesChangeAddress = true
	s.marks(1, 2)
	s.playOut()
	s.ended(v1alpha1.OutcomeRestarted, 1, 2)
}
