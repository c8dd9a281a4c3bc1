package budget_test

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/machine"
)

var (
	now        = time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC)
	agentTaint = corev1.Taint{Key: "agent-not-ready", Effect: corev1.TaintEffectNoSchedule}
	workers    = machine.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "workers", UID: "workers"}, Replicas: 3, MinReady: 90 * time.Second}
)

type option func(*budget.Member)

// member returns a Machine of the deployment workers whose Node has been Ready for an hour.
func member(name string, options ...option) budget.Member {
	meta := metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.NewTime(now.Add(-time.Hour))}
	m := budget.Member{
		Name: name, Node: &corev1.Node{ObjectMeta: meta},
		Machine: &machine.Machine{ObjectMeta: meta, VMIName: name, NodeName: name, MachineSetUID: "set"},
	}
	for _, apply := range append([]option{readyFor(time.Hour)}, options...) {
		apply(&m)
	}
	return m
}

func readyFor(duration time.Duration) option {
	return func(m *budget.Member) {
		m.Node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(now.Add(-duration))}}
	}
}

func notReady(m *budget.Member)  { m.Node.Status.Conditions = nil }
func cordoned(m *budget.Member)  { m.Node.Spec.Unschedulable = true }
func tainted(m *budget.Member)   { m.Node.Spec.Taints = []corev1.Taint{agentTaint} }
func noMachine(m *budget.Member) { m.Machine = nil }
func newcomer(m *budget.Member)  { m.Machine.CreationTimestamp = metav1.NewTime(now) }
func claimed(m *budget.Member)   { m.Record.Status.Claimed = true }

func controlPlane(m *budget.Member) {
	m.Node.Labels = map[string]string{"node-role.kubernetes.io/control-plane": ""}
}

func markedAgo(duration time.Duration) option {
	return func(m *budget.Member) {
		m.Record = &v1alpha1.Evacuation{ObjectMeta: metav1.ObjectMeta{Name: m.Name}}
		m.Record.Spec.VMI.Name, m.Record.Spec.StartedAt = m.Name, v1alpha1.NewInstant(now.Add(-duration))
	}
}

func status(s v1alpha1.EvacuationStatus) option {
	return func(m *budget.Member) { m.Record.Status = s }
}

func waitsFor(reason v1alpha1.Reason) option {
	return status(v1alpha1.EvacuationStatus{Blocker: &v1alpha1.Blocker{Reason: reason}})
}

func detached(m *budget.Member) {
	m.Machine = undo.Detach(m.Machine, machine.Label{Key: machine.TemplateHashLabel, Value: "1234"}, undo.Owner{VMI: m.Name}, v1alpha1.NewInstant(now), undo.Newcomers{From: metav1.NewTime(now)})
}

func pairedWith(name string) option {
	return func(m *budget.Member) { m.Node = undo.Pair(m.Node, undo.Owner{VMI: name}) }
}

// poolOf returns the pool as self sees it. The policy default selects every node.
func poolOf(self budget.Member, others ...budget.Member) *budget.Pool {
	inventory := &budget.Inventory{Sets: []machine.Set{{ObjectMeta: metav1.ObjectMeta{UID: "set"}, DeploymentUID: workers.UID}}}
	for _, m := range append(slices.Clone(others), self) {
		inventory.Nodes = append(inventory.Nodes, *m.Node)
		if m.Machine != nil {
			inventory.Machines = append(inventory.Machines, *m.Machine)
		}
		if m.Record != nil {
			inventory.Records = append(inventory.Records, *m.Record)
		}
	}
	deployment := &workers
	if self.Machine == nil {
		deployment = nil
	}
	return budget.NewPool(inventory, self, deployment, policy.NewSet([]v1alpha1.EvacuationPolicy{{ObjectMeta: metav1.ObjectMeta{Name: "default"}}}))
}

func TestWhichNodesShareABudget(t *testing.T) {
	cluster := []budget.Member{member("worker"), member("static", noMachine), member("master", noMachine, controlPlane)}
	for name, test := range map[string]struct {
		self   budget.Member
		name   string
		size   int
		others []string
	}{
		"those of a MachineDeployment":    {member("self"), "MachineDeployment/workers", 3, []string{"worker"}},
		"the other nodes of a policy":     {member("self", noMachine), "EvacuationPolicy/default", 2, []string{"static"}},
		"the control plane is kept apart": {member("self", noMachine, controlPlane), "EvacuationPolicy/default/control-plane", 2, []string{"master"}},
	} {
		t.Run(name, func(t *testing.T) {
			g, pool := NewWithT(t), poolOf(test.self, cluster...)
			g.Expect(pool).To(And(HaveField("Name", test.name), HaveField("Size", test.size)))
			g.Expect(budget.Names(pool.Others)).To(Equal(test.others))
		})
	}
}

func TestWhichNodesAreCapacity(t *testing.T) {
	for name, test := range map[string]struct {
		self, other []option
		counts      bool
		why         string
	}{
		"a Ready node":                           {counts: true},
		"one that is not Ready":                  {other: []option{notReady}},
		"one that is waiting for its evacuation": {other: []option{markedAgo(time.Minute)}, counts: true},
		"one whose evacuation has a claim":       {other: []option{markedAgo(time.Minute), claimed}},
		"one that the tenant has cordoned":       {other: []option{cordoned}},
		"but for another cordoned node":          {self: []option{cordoned}, other: []option{cordoned}, counts: true},
		"one whose Machine is being deleted":     {other: []option{func(m *budget.Member) { m.Machine.DeletionTimestamp = &metav1.Time{} }}},
		"one that is being given back":           {other: []option{func(m *budget.Member) { m.Machine = undo.GiveBack(m.Machine, undo.Owner{VMI: "vm"}) }}},
		"one that lacks its Machine's labels":    {other: []option{func(m *budget.Member) { m.Machine.NodeLabels = map[string]string{"disk": "fast"} }}},
		"one with a start-up taint":              {other: []option{tainted}, why: "has the taint agent-not-ready:NoSchedule"},
		"a taint that the leaving node has too":  {self: []option{tainted}, other: []option{tainted}, counts: true},
		"a taint that its Machine asks for":      {other: []option{tainted, func(m *budget.Member) { m.Machine.NodeTaints = m.Node.Spec.Taints }}, counts: true},
		"one within minReadySeconds":             {other: []option{readyFor(89 * time.Second)}, why: "has been Ready for less than minReadySeconds (1m30s)"},
		"one past minReadySeconds":               {other: []option{readyFor(90 * time.Second)}, counts: true},
	} {
		t.Run(name, func(t *testing.T) {
			g, pool := NewWithT(t), poolOf(member("self", test.self...), member("other", test.other...))
			g.Expect(pool.Available(pool.Others[0], now)).To(Equal(test.counts))
			g.Expect(pool.WhyUnavailable(pool.Others[0], now)).To(Equal(test.why))
		})
	}
}

func TestWhoIsAheadInLine(t *testing.T) {
	earlier, later := markedAgo(time.Hour), markedAgo(time.Second)
	for name, test := range map[string]struct {
		other []option
		ahead bool
	}{
		"an earlier mark":                       {[]option{earlier, waitsFor(v1alpha1.ReasonBudgetExhausted)}, true},
		"a later mark":                          {[]option{later}, false},
		"a later mark with a deadline":          {[]option{later, status(v1alpha1.EvacuationStatus{Deadline: new(metav1.NewTime(now))})}, true},
		"a descheduler's earlier mark":          {[]option{earlier, status(v1alpha1.EvacuationStatus{Source: v1alpha1.SourceDescheduler})}, false},
		"an earlier mark that is held":          {[]option{earlier, waitsFor(v1alpha1.ReasonHeld)}, false},
		"an earlier mark that needs a person":   {[]option{earlier, waitsFor(v1alpha1.ReasonLocalVolumes)}, false},
		"an earlier mark with another strategy": {[]option{earlier, status(v1alpha1.EvacuationStatus{Strategy: v1alpha1.StrategyMigrate})}, false},
	} {
		t.Run(name, func(t *testing.T) {
			pool := poolOf(member("self", markedAgo(time.Minute)), member("other", test.other...))
			NewWithT(t).Expect(len(pool.Ahead(now, v1alpha1.StrategyDelete)) == 1).To(Equal(test.ahead))
		})
	}
}

func TestWhichNodeIsTheReplacement(t *testing.T) {
	first := member("first", markedAgo(time.Hour), detached)
	for name, test := range map[string]struct {
		others      []budget.Member
		replacement string
		// remaining is the number of nodes that would serve without self.
		remaining int
	}{
		"an old node is none":                {[]budget.Member{member("old")}, "", 1},
		"a new node":                         {[]budget.Member{member("new", newcomer)}, "new", 1},
		"not while it has a start-up taint":  {[]budget.Member{member("new", newcomer, tainted)}, "", 0},
		"the first in line gets the first":   {[]budget.Member{first, member("new", newcomer)}, "", 1},
		"also while it has no Evacuation":    {[]budget.Member{member("first", detached), member("new", newcomer)}, "", 1},
		"and the second gets the second":     {[]budget.Member{first, member("new", newcomer), member("newer", newcomer)}, "newer", 2},
		"a pairing stands whoever is ahead":  {[]budget.Member{first, member("new", newcomer, pairedWith("self"))}, "new", 2},
		"another's replacement is not taken": {[]budget.Member{member("new", newcomer, pairedWith("gone"))}, "", 1},
	} {
		t.Run(name, func(t *testing.T) {
			g, pool := NewWithT(t), poolOf(member("self", markedAgo(time.Minute), detached), test.others...)
			replacement, _ := pool.Replacement(now)
			g.Expect(replacement.Name).To(Equal(test.replacement))
			g.Expect(pool.Remaining(now)).To(Equal(test.remaining))
		})
	}
}

func TestAPairingWithANodeThatHasReplacedAnotherDoesNotCount(t *testing.T) {
	self := member("self", markedAgo(time.Minute), detached)
	self.Machine = undo.RuleOut(self.Machine, "taken")
	taken := member("taken", newcomer, pairedWith("self"))
	_, found := poolOf(self, taken).Replacement(now)
	NewWithT(t).Expect(found).To(BeFalse())
	replacement, _ := poolOf(self, member("new", newcomer, pairedWith("self")), taken).Replacement(now)
	NewWithT(t).Expect(replacement.Name).To(Equal("new"))
}

func TestPercentagesRoundUp(t *testing.T) {
	for value, want := range map[string]int{"2": 2, "0%": 0, "1%": 1, "34%": 2, "100%": 3, "many": 0} {
		NewWithT(t).Expect(poolOf(member("self")).Scale(intstr.Parse(value))).To(Equal(want), value)
	}
}

func TestTheControlPlaneIsGuardedAcrossPools(t *testing.T) {
	pool := poolOf(member("self", noMachine, controlPlane),
		member("up", noMachine, controlPlane), member("down", controlPlane, notReady), member("worker", notReady))
	NewWithT(t).Expect(budget.Names(pool.ControlPlaneDown())).To(ConsistOf("down"))
}
