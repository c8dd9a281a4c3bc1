package decide_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

const (
	deletesThree = "{strategies: [Delete], maxUnavailable: 3}"
	surges       = "{strategies: [Delete], maxUnavailable: 3, drain: {surge: SingleReplica}}"
)

// runs deploys the app with one replica on each of the numbered VMs.
func (s *scene) runs(a app, numbers ...int) *app {
	var on []*vm
	for _, number := range numbers {
		on = append(on, s.vm(number))
	}
	return s.deploy(&a, on...)
}

// leaving names the pods that are shutting down.
func (s *scene) leaving() string {
	return workload.Names(workload.Filter(s.pods(), func(pod workload.Pod) bool { return pod.Terminating }))
}

func TestWhichPodsADrainEvictsFirst(t *testing.T) {
	for name, test := range map[string]struct {
		policy  string
		app     app
		on      []int
		marked  []int
		leaving string
	}{
		"one replica of three":                  {deletesThree, app{}, []int{1, 1, 1}, []int{1}, "shop/web-1"},
		"one, however many nodes are drained":   {deletesThree, app{}, []int{1, 2, 3}, []int{1, 2, 3}, "shop/web-1"},
		"a quarter of eight":                    {deletesThree, app{}, []int{1, 2, 2, 2, 3, 3, 4, 4}, []int{1, 2, 3}, "shop/web-1, shop/web-2"},
		"one of a kind whose size is not known": {deletesThree, app{unlisted: true, stateful: true}, []int{1, 2}, []int{1, 2}, "shop/web-1"},
		"one of a ReplicaSet that has lost its Deployment": {
			deletesThree, app{orphaned: true}, []int{1, 1, 1}, []int{1}, "shop/web-1",
		},
		"as many as a PodDisruptionBudget allows": {deletesThree, app{minAvailable: 1}, []int{1, 1, 1}, []int{1}, "shop/web-1, shop/web-2"},
		"all but the last with pacing off": {
			"{strategies: [Delete], drain: {podReadyTimeout: 0s}}", app{}, []int{1, 1, 1}, []int{1}, "shop/web-1, shop/web-2",
		},
		"a single replica":      {deletesThree, app{}, []int{1}, []int{1}, "shop/web-1"},
		"all the pods of a Job": {deletesThree, app{template: workload.Pod{RunsToCompletion: true}}, []int{1, 1}, []int{1}, "shop/web-1, shop/web-2"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, four, test.policy)
			test.app.name = "web"
			s.runs(test.app, test.on...)
			s.marks(test.marked...)
			NewWithT(t).Expect(s.leaving()).To(Equal(test.leaving))

			s.playOut()
			s.ended(v1alpha1.OutcomeDeleted, test.marked...)
		})
	}
}

func TestDrainsThatShareNoWorkloadRunSideBySide(t *testing.T) {
	s := newScene(t, four, deletesThree)
	s.runs(app{name: "web"}, 1, 4)
	s.runs(app{name: "cart"}, 2, 4)
	s.marks(1, 2)
	NewWithT(t).Expect(s.leaving()).To(Equal("shop/cart-1, shop/web-1"))
}

func TestADrainThatWaitsForManyWorkloadsPollsLessOften(t *testing.T) {
	for workloads, want := range map[int]time.Duration{1: 250 * time.Millisecond, 10: 500 * time.Millisecond, 40: time.Second} {
		s := newScene(t, four, deletesThree)
		for i := range workloads {
			s.runs(app{name: fmt.Sprint("web", i)}, 1, 1, 4)
		}
		s.marks(1)
		NewWithT(t).Expect(s.think(s.vm(1), decide.Next).RecheckAfter).To(Equal(want), "%d workloads", workloads)
	}
}

func TestCriticalPodsLeaveLast(t *testing.T) {
	g, s := NewWithT(t), newScene(t, four, deletesThree)
	s.runs(app{name: "storage", template: workload.Pod{Priority: 2_000_001_000}}, 1)
	s.runs(app{name: "dns", template: workload.Pod{Priority: 2_000_000_000}}, 1)
	s.runs(app{name: "writer"}, 1)
	s.marks(1)
	for _, want := range []string{"shop/writer-1", "shop/dns-1", "shop/storage-1"} {
		g.Expect(s.leaving()).To(Equal(want))
		s.live(1, s.counting)
	}
}

func TestTheLastReadyReplicaStaysWhileSomeoneElseRemovesAnother(t *testing.T) {
	for name, a := range map[string]app{"of a StatefulSet": {stateful: true}, "of a kind whose size is not known": {stateful: true, unlisted: true}} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, four, deletesThree)
			a.name = "db"
			s.runs(a, 1, 2)
			s.vm(2).pods[0].Terminating, s.vm(2).pods[0].GraceEnds = true, s.now.Add(gracePeriod)
			s.marks(1)
			s.waits(1, v1alpha1.ReasonWorkloadsRecovering, "StatefulSet shop/db has 1 of 2 replicas Ready; waiting for more before evicting shop/db-1")
		})
	}
}

func TestAPodThatBecomesReadyDuringItsEvictionIsNotReliedOn(t *testing.T) {
	s := newScene(t, four, deletesThree)
	web := s.runs(app{name: "web"}, 1, 2)
	s.vm(1).pods[0].Ready = false
	var delayed *intention
	s.mark(s.vm(1), true)
	s.mark(s.vm(2), true)
	s.pass(0)
	s.now = s.now.Add(time.Second)
	delayEviction := func(i *intention) bool {
		if i.Step != nil && i.Step.Describe() == "evict shop/web-1" {
			delayed = i
			return false
		}
		return s.carryOut(i)
	}
	s.reconcile(delayEviction)
	s.vm(1).pods[0].Ready = true
	s.reconcile(func(i *intention) bool { return i.vm == s.vm(2) && s.carryOut(i) })
	s.carryOut(delayed)
	NewWithT(t).Expect(s.ready(web)).To(Equal(1))
}

// A drain reads the pods and the others' claims at different moments.
func TestPodsThatWereEvictedSinceTheyWereReadStillCountAgainstThePace(t *testing.T) {
	s := newScene(t, four, deletesThree)
	s.runs(app{name: "web"}, 1, 2, 2, 2, 4, 4, 4, 4)
	earlier := s.survey(s.vm(1))
	s.marks(2)
	s.pass(6 * time.Second)
	NewWithT(t).Expect(s.leaving()).To(Equal("shop/web-2, shop/web-3"))

	s.mark(s.vm(1), true)
	for range 20 {
		s.now = s.now.Add(100 * time.Millisecond)
		if i := s.think(s.vm(1), func(seen *snapshot.Snapshot, now time.Time) decide.Decision {
			seen.Pods = earlier
			return decide.Next(seen, now)
		}); i != nil {
			s.carryOut(i)
		}
	}
	s.waits(1, v1alpha1.ReasonWorkloadsRecovering, "")
	NewWithT(t).Expect(s.leaving()).To(Equal("shop/web-2, shop/web-3"))
}

func TestWhenSuccessorsNeverBecomeReady(t *testing.T) {
	for name, test := range map[string]struct {
		minAvailable int
		on           []int
		// atFirst and later are the blocker's reason and message, before and after podReadyTimeout.
		atFirst, later string
	}{
		"the drain goes on if the workload has other replicas": {
			on:      []int{1, 1, 4},
			atFirst: "WorkloadsRecovering: Deployment shop/web has 2 of 3 replicas Ready; waiting for more before evicting shop/web-2",
			later:   "PodsLeaving: Waiting for pods to leave: shop/web-2",
		},
		"the last replica stays, and a person is asked for": {
			on:      []int{1, 1},
			atFirst: "WorkloadsRecovering: Deployment shop/web has 1 of 2 replicas Ready; waiting for more before evicting shop/web-2",
			later: "WorkloadUnhealthy: Deployment shop/web has 1 of 2 replicas Ready on nodes that stay up, and cannot spare shop/web-2; " +
				"find out why its other pods are not Ready there, or delete the pod yourself",
		},
		"a PodDisruptionBudget stays closed, and a person is asked for": {
			minAvailable: 2, on: []int{1, 1, 4},
			atFirst: "PDBBlocked: PodDisruptionBudget shop/web allows no disruption now and blocks shop/web-2",
			later: "WorkloadUnhealthy: PodDisruptionBudget shop/web blocks shop/web-2, because Deployment shop/web has only 2 of 3 replicas Ready; " +
				"find out why the others are not",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), newScene(t, four, deletesThree)
			s.runs(app{name: "web", crashes: true, minAvailable: test.minAvailable}, test.on...)
			s.marks(1)
			s.playOut()
			g.Expect(s.firstBlocker()).To(Equal(test.atFirst))
			s.pass(5 * time.Minute)
			g.Expect(s.firstBlocker()).To(Equal(test.later))
		})
	}
}

func TestPodsThatReturnToCordonedNodesKeepTheirBudget(t *testing.T) {
	s := newScene(t, four, deletesThree)
	gateway := s.runs(app{name: "gateway", minAvailable: 2, template: workload.Pod{IgnoresCordon: true}}, 1, 2, 3)
	s.marks(1, 2)
	s.playOut()
	s.ended(v1alpha1.OutcomeDeleted, 1, 2)
	NewWithT(t).Expect(gateway.fewestReady).To(Equal(2))
}

func TestPodsThatArriveAfterTheLastEvictionKeepTheirBudget(t *testing.T) {
	s := newScene(t, four, "{strategies: [Delete], maxUnavailable: 2, hooks: [{name: wipe, when: AfterDrain}]}")
	s.marks(1, 2)
	s.playOut()
	s.status(1).Reach(v1alpha1.StepLastEviction, s.now)
	s.status(2).Reach(v1alpha1.StepLastEviction, s.now)

	// The budget would let either of the first two pods go, but not both.
	gateway := s.runs(app{name: "gateway", minAvailable: 2, template: workload.Pod{IgnoresCordon: true}}, 1, 2, 3)
	s.vm(1).pods[0].Created, s.vm(2).pods[0].Created = s.now, s.now
	s.hookSucceeds(2, "wipe")
	s.hookSucceeds(1, "wipe")
	s.waits(2, v1alpha1.ReasonWorkloadsRecovering, "Deployment shop/gateway has 1 of 3 replicas Ready; waiting for more before evicting shop/gateway-2")

	s.playOut()
	s.ended(v1alpha1.OutcomeDeleted, 1, 2)
	NewWithT(t).Expect(gateway.fewestReady).To(Equal(2))
}

func TestAReturnedPodIsNotEvictedOnTheStrengthOfOneThatGoesDownWithItsVM(t *testing.T) {
	s := newScene(t, four, "{strategies: [Delete], maxUnavailable: 2, hooks: [{name: wipe, when: AfterDrain}]}")
	s.marks(1, 2)
	s.playOut()
	s.status(1).Reach(v1alpha1.StepLastEviction, s.now)
	gateway := s.runs(app{name: "gateway", minAvailable: 2, template: workload.Pod{IgnoresCordon: true}}, 1, 2, 3)
	s.vm(1).pods[0].Created, s.vm(2).pods[0].Created = s.now, s.now
	s.pass(time.Second)

	// The first Machine is deleted. Its pod is still Ready, so the Eviction API would let the second go.
	s.hookSucceeds(1, "wipe")
	s.hookSucceeds(2, "wipe")
	NewWithT(t).Expect(s.leaving()).To(BeEmpty())

	s.playOut()
	s.ended(v1alpha1.OutcomeDeleted, 1, 2)
	NewWithT(t).Expect(gateway.fewestReady).To(Equal(2))
}

func TestSurge(t *testing.T) {
	const surging = "PodSurging: Pod shop/wiki-1 keeps serving until the second pod of Deployment shop/wiki is Ready"
	for name, test := range map[string]struct {
		app app
		// then runs once the pod has been taken out of its ReplicaSet.
		then    func(*scene)
		outcome v1alpha1.Outcome
		blocker string
	}{
		"the pod goes once the second is Ready": {then: (*scene).playOut, outcome: v1alpha1.OutcomeDeleted},
		"so it does under minAvailable 1":       {app: app{minAvailable: 1}, then: (*scene).playOut, outcome: v1alpha1.OutcomeDeleted},
		"a second pod that never starts needs a person": {
			app:  app{crashes: true},
			then: func(s *scene) { s.playOut(); s.pass(5 * time.Minute) },
			blocker: "WorkloadUnhealthy: The second pod of Deployment shop/wiki has not become Ready within 5m0s, so pod shop/wiki-1 keeps serving; " +
				"find out why, or delete that pod yourself",
		},
		"a pause leaves both pods running": {then: func(s *scene) { s.paused = true; s.playOut() }, blocker: "Paused: The cluster is paused"},
		"a cancel puts the pod back":       {then: func(s *scene) { s.cancelsTheFirst() }, outcome: v1alpha1.OutcomeCancelled},
		"so does a cancel during a pause":  {then: func(s *scene) { s.paused = true; s.cancelsTheFirst() }, outcome: v1alpha1.OutcomeCancelled},
		"the second pod's node is drained too": {
			then: func(s *scene) {
				s.recreatePods()
				s.schedulePods(func(int) int { return 0 })
				s.startPods(func() bool { return true })
				s.annotate(s.vm(1).node, v1alpha1.HoldUntilAnnotation, "2027-01-04T12:00:10Z")
				s.marks(2)
				s.waits(2, v1alpha1.ReasonPodSurging, "Pod shop/wiki-2 is taking over from shop/wiki-1, and stays until that has been evicted")
				s.playOut()
				s.ended(v1alpha1.OutcomeDeleted, 2)
			},
			outcome: v1alpha1.OutcomeDeleted,
		},
		"the second pod starts on the same node, which someone has uncordoned": {
			then: func(s *scene) {
				s.vm(1).node.Spec.Unschedulable = false
				s.recreatePods()
				s.schedulePods(func(among int) int { return among - 1 })
				s.playOut()
			},
			outcome: v1alpha1.OutcomeDeleted,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), newScene(t, four, surges)
			test.app.name = "wiki"
			wiki := s.runs(test.app, 1)
			s.marks(1)
			g.Expect(s.firstBlocker()).To(Equal(surging))

			test.then(s)
			g.Expect(s.firstBlocker()).To(Equal(test.blocker))
			g.Expect(s.status(1).Outcome).To(Equal(test.outcome))
			g.Expect(wiki.fewestReady).To(Equal(1))
			if test.outcome != "" {
				g.Expect(s.pods()).To(HaveEach(HaveField("Surged", BeNil())))
			}
		})
	}
}

func TestPodsNeedSomewhereToGo(t *testing.T) {
	zoneA := map[string]string{corev1.LabelTopologyZone: "a"}
	oneWorker := poolShape{size: 1, machines: true}
	for name, test := range map[string]struct {
		shape   poolShape
		policy  string
		app     app
		on      []int
		blocker string
	}{
		"Replace waits if the replacement is in another zone": {
			oneWorker, "strategies: [Replace]", app{nodeSelector: zoneA}, []int{1},
			"NoRoomForPods: No node that stays can take pod shop/web-1 (1 ruled out by its node selector or affinity); add a node that can, or change the pod's constraints",
		},
		"Delete does not take the only worker from a replicated workload": {
			oneWorker, "strategies: [Delete]", app{}, []int{1, 1},
			"NoRoomForPods: No other node can take pod shop/web-2 (there is no such node), and Delete adds no node before the drain, " +
				"so Deployment shop/web would have no Ready replica; add a node that can take the pods, or put Replace first in policy default",
		},
		"Restart does not begin a drain that a budget would never let end": {
			fourNoMachines, "strategies: [Restart]", app{nodeSelector: zoneA, minAvailable: 2}, []int{1, 1, 2},
			"NoRoomForPods: No other node can take pod shop/web-2 (3 ruled out by its node selector or affinity), and Restart adds no node before the drain, " +
				"so PodDisruptionBudget shop/web would never let the drain end; add a node that can take the pods",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), newScene(t, test.shape, test.policy)
			s.vm(1).node.Labels, test.app.name = zoneA, "web"
			s.runs(test.app, test.on...)
			s.marks(1)
			s.playOut()
			g.Expect(s.firstBlocker()).To(Equal(test.blocker))
			g.Expect(s.vm(1).node.Spec.Unschedulable).To(BeFalse())
		})
	}
}

func TestTheOutcomeListsWhatWasMovedAndWhatIsPending(t *testing.T) {
	g, s := NewWithT(t), newScene(t, four, deletesThree)
	s.vm(1).node.Labels = map[string]string{"disk": "fast"}
	s.runs(app{name: "db", stateful: true, nodeSelector: s.vm(1).node.Labels}, 1)
	s.runs(app{name: "web"}, 1, 2)
	s.marks(1)
	s.playOut()
	g.Expect(s.status(1).Workloads).To(ConsistOf(
		v1alpha1.WorkloadStatus{Kind: "StatefulSet", Namespace: "shop", Name: "db", State: v1alpha1.WorkloadPending},
		v1alpha1.WorkloadStatus{Kind: "Deployment", Namespace: "shop", Name: "web", State: v1alpha1.WorkloadMoved},
	))
	g.Expect(s.status(1).Conditions).To(ContainElement(HaveField("Message",
		"The Machine was deleted and the VMI has left host host-7; left with Pending pods: StatefulSet shop/db")))
}

func TestWhatPodsAskForWithAnnotations(t *testing.T) {
	const annotation = "karpenter.sh/do-not-disrupt"
	hold := map[string]string{v1alpha1.HoldUntilAnnotation: "2027-01-04T13:00:00Z"}
	for name, test := range map[string]struct {
		app      app
		cordoned bool
		blocker  string
	}{
		"a Job that must not be disrupted is waited for": {
			app{template: workload.Pod{RunsToCompletion: true, DoNotDisrupt: annotation}}, true,
			"Held: Waiting for shop/work-1 to finish, as the annotation karpenter.sh/do-not-disrupt asks; the deadline ends this wait at 2027-01-04T14:00:00Z",
		},
		"a pod that never ends is not": {app{template: workload.Pod{DoNotDisrupt: annotation}}, true, "PodsLeaving: Waiting for pods to leave: shop/work-1"},
		"a Job's hold comes after the cordon, so that no more Jobs arrive": {
			app{template: workload.Pod{RunsToCompletion: true}, annotations: hold}, true, "Held: Pod shop/work-1 holds the drain until 2027-01-04T13:00:00Z",
		},
		"a long-running pod's hold comes before it": {app{annotations: hold}, false, "Held: Pod shop/work-1 holds the drain until 2027-01-04T13:00:00Z"},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), newScene(t, four, "{strategies: [Delete], deadline: 2h}")
			test.app.name = "work"
			s.runs(test.app, 1)
			s.marks(1)
			g.Expect(s.firstBlocker()).To(Equal(test.blocker))
			g.Expect(s.vm(1).node.Spec.Unschedulable).To(Equal(test.cordoned))
		})
	}
}

func TestAForcedPodGetsItsGracePeriodUpToABound(t *testing.T) {
	for name, test := range map[string]struct{ grace, wait time.Duration }{
		"the usual 30 seconds": {30 * time.Second, 30 * time.Second},
		"an hour":              {time.Hour, 5 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			g, s := NewWithT(t), newScene(t, four, "{strategies: [Delete], deadline: 45s, onDeadline: Force}")
			s.runs(app{name: "db", minAvailable: 1}, 1)
			s.marks(1)
			s.pass(44 * time.Second)
			s.vm(1).pods[0].GraceEnds = s.now.Add(test.grace)
			s.pass(test.wait - time.Second)
			s.waits(1, v1alpha1.ReasonPodsLeaving, "A deadline forces the drain of Node node-vm01; waiting for pods to shut down: shop/db-1")
			s.pass(time.Second)
			g.Expect(s.vm(1).machine.Alive()).To(BeFalse())
			g.Expect(s.status(1).Workloads).To(ConsistOf(HaveField("State", v1alpha1.WorkloadForced)))
		})
	}
}

func TestADryRunTouchesNoWorkload(t *testing.T) {
	g, s := NewWithT(t), newScene(t, four, surges)
	s.runs(app{name: "wiki"}, 1)
	s.runs(app{name: "web"}, 1, 2)
	s.mark(s.vm(1), true)
	for range 3 {
		s.carryOut(s.think(s.vm(1), decide.DryRun))
	}
	s.waits(1, v1alpha1.ReasonDryRun, "Dry run: would cordon and drain Node node-vm01")
	g.Expect(s.status(1).Workloads).To(BeEmpty())
	g.Expect(undo.ChangesOf(s.vm(1).node)).To(BeZero())
}
