package undo_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/machine"
)

const (
	noScaleDown = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	// ownerJSON opens every undo note.
	ownerJSON = `{"namespace":"tenant","vmi":"vm1","vmiUID":"uid-1","host":"host-7","startedAt":"2027-01-04T12:00:00.000000Z"`
)

var (
	noon  = time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC)
	owner = undo.Owner{Namespace: "tenant", VMI: "vm1", VMIUID: "uid-1", Host: "host-7", StartedAt: v1alpha1.NewInstant(noon)}
	api   = machine.API{SkipDrainAnnotation: "example.com/skip-drain"}
)

func parseNode(t *testing.T, text string) *corev1.Node {
	t.Helper()
	n := &corev1.Node{}
	if err := yaml.UnmarshalStrict([]byte(text), n); err != nil {
		t.Fatal(err)
	}
	return n
}

// asStored ignores the difference between an empty map or list and none, as the API server does.
func asStored(n *corev1.Node) string {
	text, _ := yaml.Marshal(n)
	return string(text)
}

func TestChangesToANodeAndTheirUndoing(t *testing.T) {
	skipEviction := func(n *corev1.Node, owner undo.Owner) *corev1.Node { return undo.SkipEviction(n, owner, api) }
	for name, test := range map[string]struct {
		before string
		change func(*corev1.Node, undo.Owner) *corev1.Node
		// after leaves out the undo note, and note has the note's fields but for the owner's.
		after, note string
	}{
		"a taint": {
			before: "spec: {taints: [{key: gpu, effect: NoSchedule}]}", change: undo.Taint,
			after: "spec: {taints: [{key: gpu, effect: NoSchedule}, {key: " + v1alpha1.EvacuatingTaint + ", effect: PreferNoSchedule}]}",
		},
		"a cordon": {change: undo.Cordon, after: "spec: {unschedulable: true}", note: `,"draining":true,"cordoned":true`},
		"the tenant's own cordon stays": {
			before: "spec: {unschedulable: true}", change: undo.Cordon, after: "spec: {unschedulable: true}", note: `,"draining":true`,
		},
		"an exemption from scale-down": {
			change: undo.ExemptFromScaleDown, after: "metadata: {annotations: {" + noScaleDown + ": 'true'}}", note: `,"noScaleDown":true`,
		},
		"the tenant's own annotation keeps its value": {
			before: "metadata: {annotations: {" + noScaleDown + ": 'false'}}", change: undo.ExemptFromScaleDown,
			after: "metadata: {annotations: {" + noScaleDown + ": 'false'}}",
		},
		"skipping the second drain": {change: skipEviction, after: "metadata: {annotations: {example.com/skip-drain: 'true'}}", note: `,"skipEviction":true`},
		"the boot ID": {
			before: "status: {nodeInfo: {bootID: boot-1}}", change: undo.NoteBootID, after: "status: {nodeInfo: {bootID: boot-1}}", note: `,"restartFrom":"boot-1"`,
		},
		"a surge": {change: undo.ExpectSurge, note: `,"surges":true`},
	} {
		t.Run(name, func(t *testing.T) {
			g, before, want := NewWithT(t), parseNode(t, test.before), parseNode(t, test.after)
			metav1.SetMetaDataAnnotation(&want.ObjectMeta, "evacuator.dev/changes", ownerJSON+test.note+"}")

			changed := test.change(before, owner)
			g.Expect(changed).To(Equal(want))
			g.Expect(before).To(Equal(parseNode(t, test.before)), "the argument is left alone")
			g.Expect(test.change(changed, owner)).To(Equal(changed), "a second time changes nothing")
			g.Expect(asStored(undo.Restore(changed, api))).To(Equal(asStored(before)))
		})
	}
}

func TestAnAbandonedNodeStaysCordoned(t *testing.T) {
	abandoned := undo.Abandon(undo.Cordon(undo.Taint(&corev1.Node{}, owner), owner))
	NewWithT(t).Expect(asStored(abandoned)).To(Equal(asStored(parseNode(t, "spec: {unschedulable: true}"))))
}

func TestTheNextVMITakesTheChangesOverButNotTheBootID(t *testing.T) {
	next := owner
	next.VMIUID = "uid-2"
	changes := undo.ChangesOf(undo.Taint(undo.NoteBootID(undo.Cordon(&corev1.Node{}, owner), owner), next))
	NewWithT(t).Expect(changes).To(And(HaveField("VMIUID", next.VMIUID), HaveField("Cordoned", true), HaveField("RestartFrom", BeNil())))
}

func TestAClaimReplacesOnlyThatOfItsWorkload(t *testing.T) {
	n := undo.ClaimEvictions(&corev1.Node{}, owner, map[string]undo.EvictionClaim{"web": {Replicas: 3}, "cart": {Replicas: 2}})
	n = undo.ClaimEvictions(n, owner, map[string]undo.EvictionClaim{"web": {Replicas: 4}})
	NewWithT(t).Expect(undo.ChangesOf(n).Evictions).To(And(HaveKeyWithValue("web", HaveField("Replicas", 4)), HaveKeyWithValue("cart", HaveField("Replicas", 2))))
}

func TestAReplacementIsKeptFromTheAutoscalerUntilItIsReleased(t *testing.T) {
	for name, before := range map[string]string{
		"a plain node":                     "",
		"one that the tenant has exempted": "metadata: {annotations: {" + noScaleDown + ": 'true'}}",
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			candidate := undo.ProtectCandidate(parseNode(t, before), owner)
			g.Expect(candidate.Annotations).To(HaveKeyWithValue(noScaleDown, "true"))
			g.Expect(undo.PairedWith(candidate)).To(BeEmpty())

			paired := undo.Pair(candidate, owner)
			g.Expect(undo.PairedWith(paired)).To(Equal("vm1"))
			g.Expect(asStored(undo.Unpair(paired))).To(Equal(asStored(parseNode(t, before))))
		})
	}
}

func TestDetachingAMachineAndGivingOneBack(t *testing.T) {
	g := NewWithT(t)
	m := &machine.Machine{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"team": "shop"}, Labels: map[string]string{machine.TemplateHashLabel: "1234", "pool": "a"}}}

	detached := undo.Detach(m, machine.Label{Key: machine.TemplateHashLabel, Value: "1234"}, owner, v1alpha1.NewInstant(noon), undo.Newcomers{From: metav1.NewTime(noon)})
	g.Expect(detached.Labels).To(Equal(map[string]string{"pool": "a"}))
	g.Expect(detached.Annotations).To(HaveKeyWithValue("evacuator.dev/detached",
		ownerJSON+`,"hash":"1234","at":"2027-01-04T12:00:00.000000Z","newcomers":{"from":"2027-01-04T12:00:00Z"}}`))
	g.Expect(undo.DetachedOf(undo.RuleOut(detached, "vm9")).Newcomers.Except).To(ConsistOf("vm9"))
	g.Expect(undo.Reattach(detached)).To(Equal(m))

	byPool := undo.Detach(m, machine.Label{Key: "pool", Value: "a"}, owner, v1alpha1.NewInstant(noon), undo.Newcomers{})
	g.Expect(undo.DetachedOf(byPool)).To(HaveField("Label", "pool"))
	g.Expect(undo.Reattach(byPool)).To(Equal(m))

	given := undo.GiveBack(m, owner)
	g.Expect(given.DeleteFirst).To(BeTrue())
	g.Expect(undo.GivenBackBy(given)).To(Equal("vm1"))
	g.Expect(undo.Keep(given)).To(Equal(m))
}

func TestOnlyOurOwnAnnotationsAreRemovedFromAMachine(t *testing.T) {
	g := NewWithT(t)
	m := &machine.Machine{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"theirs": ""}}}
	g.Expect(undo.Annotate(m, owner, []string{"theirs"})).To(Equal(m))

	annotated := undo.Annotate(undo.Annotate(m, owner, []string{"first", "theirs"}), owner, []string{"second"})
	g.Expect(undo.Owners(annotated)).To(ConsistOf(HaveField("VMI", "vm1")))
	g.Expect(undo.Unannotate(annotated, []string{"first"}).Annotations).To(And(HaveKey("second"), Not(HaveKey("first"))))
	g.Expect(undo.Unannotate(annotated, []string{"first", "second", "theirs"})).To(Equal(m))
}

func TestWhichMachinesAreNewcomers(t *testing.T) {
	newcomers := undo.Newcomers{From: metav1.NewTime(noon), Except: []string{"old"}}
	for name, test := range map[string]struct {
		name    string
		created time.Time
		want    bool
	}{
		"an earlier one":                         {"vm2", noon.Add(-time.Second), false},
		"one of the same second":                 {"vm2", noon, true},
		"one of that second that existed before": {"old", noon, false},
	} {
		t.Run(name, func(t *testing.T) {
			m := &machine.Machine{ObjectMeta: metav1.ObjectMeta{Name: test.name, CreationTimestamp: metav1.NewTime(test.created)}}
			NewWithT(t).Expect(newcomers.Include(m)).To(Equal(test.want))
		})
	}
}

func TestSurgingAPodAndPuttingItBack(t *testing.T) {
	g := NewWithT(t)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Labels: map[string]string{"app": "wiki", "pod-template-hash": "abc"}, Annotations: map[string]string{"team": "shop"},
	}}
	surged := undo.Surge(pod, owner, "wiki", v1alpha1.NewInstant(noon))
	g.Expect(surged.Labels).To(Equal(map[string]string{"app": "wiki"}))
	g.Expect(surged.Annotations).To(HaveKeyWithValue("evacuator.dev/surged", ownerJSON+`,"deployment":"wiki","hash":"abc","at":"2027-01-04T12:00:00.000000Z"}`))
	g.Expect(undo.PutBack(surged)).To(Equal(pod))
}

func TestADamagedNoteIsReportedAndHasNoOwner(t *testing.T) {
	for name, note := range map[string]string{"empty": "", "cut short": ownerJSON, "without an owner": `{"cordoned":true}`} {
		t.Run(name, func(t *testing.T) {
			g, object := NewWithT(t), &metav1.ObjectMeta{Annotations: map[string]string{"evacuator.dev/changes": note}}
			g.Expect(undo.Check(object)).To(MatchError("annotation evacuator.dev/changes is Evacuator's own and has been damaged; restore or remove it"))
			g.Expect(undo.Owners(object)).To(BeEmpty())
		})
	}
}
