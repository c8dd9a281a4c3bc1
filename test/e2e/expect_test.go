package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
)

// awaitEvacuations waits until the first Evacuation of each member exists and together they pass a
// check. A failure prints the status of each.
func (s *scene) awaitEvacuations(members []fixture.Member, check func(Gomega, []v1alpha1.Evacuation)) []v1alpha1.Evacuation {
	s.t.Helper()
	var evacuations []v1alpha1.Evacuation
	s.Eventually(func(g Gomega) {
		evacuations = make([]v1alpha1.Evacuation, len(members))
		for i, member := range members {
			g.Expect(s.User.Get(s.ctx, client.ObjectKey{Name: member.VMI + "-1"}, &evacuations[i])).To(Succeed())
		}
		check(g, evacuations)
	}).Should(Succeed(), func() string {
		var shown strings.Builder
		for _, evacuation := range evacuations {
			evacuation.Status.Conditions = nil // They repeat the blocker.
			status, _ := yaml.Marshal(evacuation.Status)
			fmt.Fprintf(&shown, "--- Evacuation %s\n%s", evacuation.Name, status)
		}
		return shown.String()
	})
	return evacuations
}

// statesOf returns the reason of each Evacuation's blocker, or its outcome if it has no blocker.
func statesOf(evacuations []v1alpha1.Evacuation) []string {
	states := make([]string, len(evacuations))
	for i, evacuation := range evacuations {
		states[i] = string(evacuation.Status.Outcome)
		if evacuation.Status.Blocker != nil {
			states[i] = string(evacuation.Status.Blocker.Reason)
		}
	}
	return states
}

// awaitBlockers waits until the members' Evacuations have these blockers, in any order. It returns the
// Evacuations in the order of the reasons.
func (s *scene) awaitBlockers(members []fixture.Member, reasons ...v1alpha1.Reason) []v1alpha1.Evacuation {
	s.t.Helper()
	var wanted []string
	for _, reason := range reasons {
		wanted = append(wanted, string(reason))
	}
	evacuations := s.awaitEvacuations(members, func(g Gomega, evacuations []v1alpha1.Evacuation) {
		g.Expect(statesOf(evacuations)).To(ConsistOf(wanted))
	})
	slices.SortFunc(evacuations, func(a, b v1alpha1.Evacuation) int {
		return slices.Index(reasons, a.Status.Blocker.Reason) - slices.Index(reasons, b.Status.Blocker.Reason)
	})
	return evacuations
}

func (s *scene) awaitBlocker(member fixture.Member, reason v1alpha1.Reason) v1alpha1.Evacuation {
	s.t.Helper()
	return s.awaitBlockers([]fixture.Member{member}, reason)[0]
}

func (s *scene) awaitOutcome(outcome v1alpha1.Outcome, members ...fixture.Member) []v1alpha1.Evacuation {
	s.t.Helper()
	return s.awaitEvacuations(members, func(g Gomega, evacuations []v1alpha1.Evacuation) {
		for _, evacuation := range evacuations {
			if actual := evacuation.Status.Outcome; actual != "" && actual != outcome {
				StopTrying(fmt.Sprintf("Evacuation %s ended as %s, not %s", evacuation.Name, actual, outcome)).Now()
			}
			g.Expect(evacuation.Status.Outcome).To(Equal(outcome))
		}
	})
}

// awaitEnd waits until the evacuations have ended with the outcome and the pool is back at its size.
// It then checks that Evacuator has left nothing on the pool's Nodes and Machines.
func (s *scene) awaitEnd(p *pool, outcome v1alpha1.Outcome) []v1alpha1.Evacuation {
	s.t.Helper()
	evacuations := s.awaitOutcome(outcome, p.leaving...)
	s.must(p.WaitWhole(s.ctx))
	s.Expect(s.leftovers(p)).To(BeEmpty())
	if outcome != v1alpha1.OutcomeCancelled {
		s.Expect(p.Members(s.ctx)).NotTo(ContainElement(HaveField("Host", s.host)))
	}
	return evacuations
}

// awaitStatusAnnotation waits until the VMI's status annotation, which the infra admin reads, gives
// the reason.
func (s *scene) awaitStatusAnnotation(member fixture.Member, reason v1alpha1.Reason) {
	s.t.Helper()
	s.Eventually(func(g Gomega) {
		vmi := s.vmi(member)
		var status v1alpha1.Answer
		g.Expect(json.Unmarshal([]byte(vmi.Annotations[v1alpha1.StatusAnnotation]), &status)).To(Succeed())
		g.Expect(status.VMIUID).To(Equal(vmi.UID))
		g.Expect(status.Reason).To(Equal(reason))
	}).Should(Succeed())
}

func (s *scene) awaitEvent(about, reason string) {
	s.t.Helper()
	s.Eventually(func(g Gomega) {
		var events corev1.EventList
		g.Expect(s.User.List(s.ctx, &events, client.MatchingFields{"involvedObject.name": about, "reason": reason})).To(Succeed())
		g.Expect(events.Items).NotTo(BeEmpty())
	}).Should(Succeed(), "the Event %s about %s", reason, about)
}

// leftovers lists the annotations, taints and conditions that Evacuator may have put on the pool's
// Nodes and Machines.
func (s *scene) leftovers(p *pool) []string {
	s.t.Helper()
	var found []string
	note := func(obj metav1.Object, key string) {
		if strings.HasPrefix(key, "evacuator.dev/") || slices.Contains([]string{
			string(v1alpha1.NodeEvacuating),
			"cluster-autoscaler.kubernetes.io/scale-down-disabled",
			"cluster.k8s.io/delete-machine",
			"kubermatic.io/skip-eviction",
			clusterv1.DeleteMachineAnnotation,
			clusterv1.MachineSkipRemediationAnnotation,
			clusterv1.ExcludeNodeDrainingAnnotation,
			clusterv1.ExcludeWaitForNodeVolumeDetachAnnotation,
		}, key) {
			found = append(found, obj.GetName()+" has "+key)
		}
	}
	var nodes corev1.NodeList
	s.must(s.User.List(s.ctx, &nodes, client.MatchingLabels{fixture.PoolLabel: p.Name}))
	for _, node := range nodes.Items {
		for key := range node.Annotations {
			note(&node, key)
		}
		for _, taint := range node.Spec.Taints {
			note(&node, taint.Key)
		}
		for _, condition := range node.Status.Conditions {
			note(&node, string(condition.Type))
		}
	}
	machines, err := p.ListMachines(s.ctx)
	s.must(err)
	for _, machine := range machines {
		for key := range machine.GetAnnotations() {
			note(machine, key)
		}
		if machine.Detached {
			found = append(found, machine.GetName()+" is detached")
		}
	}
	return found
}

// gaveUp matches an Evacuation's PassedOver if the strategy was tried and given up for this cause.
func gaveUp(strategy v1alpha1.Strategy, cause string) OmegaMatcher {
	return ContainElement(And(HaveField("Strategy", strategy), HaveField("GaveUp", true), HaveField("Message", ContainSubstring(cause))))
}
