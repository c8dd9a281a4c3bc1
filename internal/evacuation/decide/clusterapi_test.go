package decide_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/machine"
)

const (
	skipRemediation = "cluster.x-k8s.io/skip-remediation"
	excludeDraining = "machine.cluster.x-k8s.io/exclude-node-draining"
)

// newClusterAPIScene is a scene whose VMs are Cluster API's, and whose manager serves them.
func newClusterAPIScene(t *testing.T, shape poolShape, policy string) *scene {
	t.Helper()
	s := newScene(t, shape, policy)
	s.settings.ManagementNamespace = "clusters"
	for _, v := range s.all() {
		v.vmi.ClusterAPI, v.vmi.ManagementNamespace = true, "clusters"
	}
	return s
}

// requests is marks, with requests.
func (s *scene) requests(numbers ...int) {
	for _, number := range numbers {
		v := s.vm(number).vmi
		s.annotate(v, v1alpha1.RequestAnnotation, fmt.Sprintf(`{"vmiUID":%q,"host":%q,"at":%q}`, v.UID, v.Host, s.now.Format(time.RFC3339)))
	}
	s.pass(0)
	s.pass(time.Second)
}

func (s *scene) withdrawsTheFirstRequest() {
	delete(s.vm(1).vmi.Annotations, v1alpha1.RequestAnnotation)
	s.pass(0)
}

func TestARequestIsOursAndAMarkIsTheProviders(t *testing.T) {
	t.Run("a request", func(t *testing.T) {
		s := newClusterAPIScene(t, four, "")
		s.requests(1)
		s.playOut()
		s.ended(v1alpha1.OutcomeDeleted, 1)
	})
	t.Run("a request in a cluster that is not served", func(t *testing.T) {
		s := newClusterAPIScene(t, four, "")
		s.settings.ManagementNamespace = ""
		s.requests(1)
		s.waits(1, v1alpha1.ReasonManagedByClusterAPI, "")
	})
	t.Run("a request for a Cluster of the same name in another namespace", func(t *testing.T) {
		s := newClusterAPIScene(t, four, "")
		s.vm(1).vmi.ManagementNamespace = "others"
		s.requests(1)
		NewWithT(t).Expect(s.records).To(BeEmpty())
	})
	t.Run("a mark in mid-replacement, even past a forcing deadline", func(t *testing.T) {
		s := newClusterAPIScene(t, four, "{deadline: 30s, onDeadline: Force}")
		s.requests(1)
		s.marks(1)
		s.playOut()
		s.waits(1, v1alpha1.ReasonManagedByClusterAPI, "")
		NewWithT(t).Expect(s.vm(1).serves()).To(BeTrue())
	})
	t.Run("a mark that a migration has left behind, on which the provider acts too", func(t *testing.T) {
		s := newClusterAPIScene(t, four, "")
		s.vm(1).vmi.Mark = "an-earlier-host"
		s.requests(1)
		s.waits(1, v1alpha1.ReasonManagedByClusterAPI, "")
	})
	t.Run("a mark that is KubeVirt's own", func(t *testing.T) {
		s := newClusterAPIScene(t, four, "")
		s.vm(1).vmi.EvictionStrategy = kubevirtv1.EvictionStrategyLiveMigrate
		s.marks(1)
		s.waits(1, v1alpha1.ReasonNotExternal, "")
	})
	t.Run("a marked node uses up the budget before the provider has cordoned it", func(t *testing.T) {
		s := newClusterAPIScene(t, four, "{strategies: [Delete], maxUnavailable: 1}")
		s.marks(1)
		s.requests(2)
		s.waits(2, v1alpha1.ReasonBudgetExhausted, "")
	})
}

func TestAReplacementStaysWhileTheProviderLeavesTheOldNodeCordoned(t *testing.T) {
	for outcome, end := range map[v1alpha1.Outcome]func(*scene){
		v1alpha1.OutcomeRemovedExternally: func(s *scene) { s.terminate(s.vm(1).vmi) },
		v1alpha1.OutcomeCancelled: func(s *scene) {
			s.mark(s.vm(1), false)
			s.withdrawsTheFirstRequest()
		},
	} {
		t.Run(string(outcome), func(t *testing.T) {
			g, s := NewWithT(t), newClusterAPIScene(t, four, "{}")
			s.requests(1)
			s.marks(1)
			s.runSet()
			s.vm(1).node.Spec.Unschedulable = true
			end(s)
			s.playOut()
			s.waits(1, v1alpha1.ReasonRollbackBlocked, "")
			g.Expect(s.serving()).To(Equal(4))

			s.vm(1).node.Spec.Unschedulable = false
			s.playOut()
			s.ended(outcome, 1)
			g.Expect(s.scaledAway).To(Equal([]string{"vm05"}))
		})
	}
}

func TestAMachineWhoseLabelIsPutBackIsDetachedAgain(t *testing.T) {
	relabelled := func(t *testing.T) *scene {
		s := newClusterAPIScene(t, four, "{}")
		s.requests(1)
		s.runSet()
		s.vm(1).machine.Labels[machine.TemplateHashLabel] = templateHash
		s.pass(0)
		NewWithT(t).Expect(undo.DetachedOf(s.vm(1).machine)).NotTo(BeNil())
		return s
	}
	t.Run("and replaced by the Machine that its set had created", func(t *testing.T) {
		s := relabelled(t)
		s.playOut()
		s.ended(v1alpha1.OutcomeReplaced, 1)
		NewWithT(t).Expect(s.status(1).ReplacementNode).To(Equal("node-vm05"))
	})
	t.Run("and a cancel gives that Machine back", func(t *testing.T) {
		s := relabelled(t)
		s.withdrawsTheFirstRequest()
		s.playOut()
		s.ended(v1alpha1.OutcomeCancelled, 1)
		NewWithT(t).Expect(s.scaledAway).To(Equal([]string{"vm05"}))
	})
}

func TestACancelKeepsTheReplacementOfAMachineThatHasFailedItsHealthCheck(t *testing.T) {
	s := newClusterAPIScene(t, four, "{}")
	s.requests(1)
	s.runSet()
	s.vm(1).machine.AwaitsRemediation = true
	s.withdrawsTheFirstRequest()
	s.ended(v1alpha1.OutcomeCancelled, 1)
	NewWithT(t).Expect(s.vm(5).machine.DeleteFirst).To(BeFalse())
}

func TestAPoolThatCannotBeReplacedFirstUsesTheNextStrategy(t *testing.T) {
	for want, change := range map[string]func(*machine.Set){
		"MachineSet workers-1234 would create no replacement, because it is told so":     func(set *machine.Set) { set.CannotGrow = "it is told so" },
		"MachineSet workers-1234 selects its Machines by no label that could be removed": func(set *machine.Set) { set.SelectsBy = machine.Label{} },
	} {
		t.Run(want, func(t *testing.T) {
			s := newClusterAPIScene(t, four, "strategies: [Replace, Delete]")
			change(s.set)
			s.requests(1)
			NewWithT(t).Expect(s.status(1).Strategy).To(Equal(v1alpha1.StrategyDelete))
			NewWithT(t).Expect(s.status(1).PassedOver).To(Equal([]v1alpha1.PassedOverStrategy{{Strategy: v1alpha1.StrategyReplace, Message: want}}))
		})
	}
}

func TestAControlPlaneMachineIsNeverDeleted(t *testing.T) {
	const forces = ", deadline: 10s, onDeadline: Force, drain: {localVolumes: Discard}}"
	for name, test := range map[string]struct {
		policy     string
		migratable bool
		disks      snapshot.VM
		outcome    v1alpha1.Outcome
	}{
		"with no policy":                   {},
		"past a forcing deadline":          {policy: "{strategies: [Replace, Delete]" + forces},
		"it migrates":                      {policy: "strategies: [Delete, Migrate]", migratable: true, outcome: v1alpha1.OutcomeMigrated},
		"it restarts if its disks last":    {policy: "strategies: [Delete, Restart]", outcome: v1alpha1.OutcomeRestarted},
		"and not if one of them would not": {policy: "{strategies: [Restart]" + forces, disks: snapshot.VM{WipedDisks: []string{"etcd"}}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newClusterAPIScene(t, poolShape{size: 3, machines: true, migratable: test.migratable}, test.policy)
			for _, v := range s.all() {
				v.machine.ControlPlane, v.disks = true, test.disks
			}
			s.requests(1)
			s.playOut()
			if s.ended(test.outcome, 1); test.outcome == "" {
				s.waits(1, v1alpha1.ReasonNoStrategy, "")
			}
			NewWithT(t).Expect(s.vm(1).machine.Alive()).To(BeTrue())
		})
	}
}

func TestARestartIsShieldedFromHealthChecksUntilTheNodeIsBack(t *testing.T) {
	g, s := NewWithT(t), newClusterAPIScene(t, four, "strategies: [Restart]")
	s.requests(1)
	s.hostsFull = true
	s.playOut()
	s.waits(1, v1alpha1.ReasonNodeRestarting, "")
	g.Expect(s.vm(1).machine.Annotations).To(HaveKey(skipRemediation))

	s.hostsFull = false
	s.playOut()
	s.ended(v1alpha1.OutcomeRestarted, 1)
	g.Expect(s.vm(1).machine.Annotations).To(BeEmpty())
}

func TestOnlyAForcedDrainSkipsThatOfClusterAPI(t *testing.T) {
	for policy, skips := range map[string]bool{"strategies: [Delete]": false, "{strategies: [Delete], maxUnavailable: 0, deadline: 1s, onDeadline: Force}": true} {
		s := newClusterAPIScene(t, four, policy)
		s.requests(1)
		s.vm(1).pods = nil
		s.pass(time.Second)
		g, m := NewWithT(t), s.vm(1).machine
		g.Expect(m.Alive()).To(BeFalse())
		g.Expect(m.Annotations[excludeDraining] != "").To(Equal(skips), policy)
		g.Expect(s.vm(1).node.Annotations).NotTo(HaveKey(""))
	}
}

func TestADrainFollowsTheRulesOfClusterAPI(t *testing.T) {
	g, s := NewWithT(t), newClusterAPIScene(t, four, "{strategies: [Delete], deadline: 1h}")
	pod := func(name string, rule machine.DrainRule) workload.Pod {
		return workload.Pod{NamespacedName: types.NamespacedName{Namespace: "shop", Name: name}, Rule: rule}
	}
	v := s.vm(1)
	v.pods = []workload.Pod{
		pod("last", machine.DrainRule{Order: 10}), pod("first", machine.DrainRule{Order: -1}), pod("plain", machine.DrainRule{}),
		pod("backup", machine.DrainRule{Source: "MachineDrainRule backups", AwaitCompletion: true}),
	}
	running := func() string { return workload.Names(workload.Running(v.pods)) }
	s.requests(1)
	g.Expect(running()).To(Equal("shop/backup, shop/last, shop/plain"))

	s.playOut()
	s.pass(2 * time.Hour)
	g.Expect(running()).To(Equal("shop/backup, shop/last"))
	s.waits(1, v1alpha1.ReasonHeld, "Waiting for shop/backup to finish, as MachineDrainRule backups asks")

	v.pods = v.pods[:1]
	s.playOut()
	s.ended(v1alpha1.OutcomeDeleted, 1)
}
