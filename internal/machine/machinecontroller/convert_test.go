package machinecontroller

import (
	"testing"

	"github.com/kubermatic/machine-controller/pkg/apis/cluster/common"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/internal/machine"
)

func newSet(kubelet string, replicas *int32) *Set {
	set := &Set{ObjectMeta: metav1.ObjectMeta{UID: "set-uid"}}
	set.Spec.Replicas = replicas
	set.Spec.Selector.MatchLabels = map[string]string{TemplateHashLabel: kubelet}
	set.Spec.Template.Labels = map[string]string{"pool": "workers", TemplateHashLabel: kubelet}
	set.Spec.Template.Spec.Versions.Kubelet = kubelet
	return set
}

func TestWhetherASetCountsAMachineAndDeletesItFirst(t *testing.T) {
	type membership struct{ counted, deletedFirst bool }
	for name, test := range map[string]struct {
		change func(*Machine)
		want   membership
	}{
		"healthy":          {func(*Machine) {}, membership{counted: true}},
		"detached":         {func(m *Machine) { m.Labels = nil }, membership{}},
		"being deleted":    {func(m *Machine) { m.DeletionTimestamp = &metav1.Time{} }, membership{}},
		"another set's":    {func(m *Machine) { m.OwnerReferences[0].UID = "other" }, membership{}},
		"error reason":     {func(m *Machine) { m.Status.ErrorReason = new(common.CreateMachineError) }, membership{true, true}},
		"error message":    {func(m *Machine) { m.Status.ErrorMessage = new("quota") }, membership{true, true}},
		"annotated":        {func(m *Machine) { m.Annotations[DeleteFirstAnnotation] = "yes" }, membership{true, true}},
		"empty annotation": {func(m *Machine) { m.Annotations[DeleteFirstAnnotation] = "" }, membership{counted: true}},
	} {
		t.Run(name, func(t *testing.T) {
			set := newSet("1.34", nil)
			m := &Machine{ObjectMeta: metav1.ObjectMeta{
				Labels: set.Spec.Template.Labels, Annotations: map[string]string{},
				OwnerReferences: []metav1.OwnerReference{{UID: set.UID, Controller: new(true)}},
			}}
			test.change(m)
			NewWithT(t).Expect(membership{toSet(set).Counts(toMachine(m)), toMachine(m).PreferredForScaleDown()}).To(Equal(test.want))
		})
	}
}

func TestNodeName(t *testing.T) {
	g, m := NewWithT(t), &Machine{}
	g.Expect(toMachine(m).NodeName).To(BeEmpty())
	m.Status.NodeRef = &corev1.ObjectReference{Name: "node-a"}
	g.Expect(toMachine(m).NodeName).To(Equal("node-a"))
}

func TestRollingOut(t *testing.T) {
	deployment := &Deployment{}
	deployment.Spec.Template = newSet("1.35", nil).Spec.Template
	delete(deployment.Spec.Template.Labels, TemplateHashLabel)
	none, some := new(int32(0)), new(int32(3))

	for name, test := range map[string]struct {
		sets []*Set
		want bool
	}{
		"settled":                        {[]*Set{newSet("1.34", none), newSet("1.35", some)}, false},
		"the new set is not made yet":    {[]*Set{newSet("1.34", some)}, true},
		"unset replicas are one":         {[]*Set{newSet("1.34", nil)}, true},
		"halfway":                        {[]*Set{newSet("1.35", some), newSet("1.34", some)}, true},
		"a difference that we can't see": {[]*Set{newSet("1.35", some), newSet("1.35", some)}, true},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var sets []*machine.Set
			for _, set := range test.sets {
				sets = append(sets, toSet(set))
			}
			g.Expect(toDeployment(deployment).RollingOut(sets)).To(Equal(test.want))
			// The sets may be a cache's own.
			g.Expect(test.sets).To(HaveEach(HaveField("Spec.Template.Labels", HaveKey(TemplateHashLabel))))
		})
	}
}

func TestAnEditOfAPausedDeploymentOutdatesNoSet(t *testing.T) {
	g, set, deployment := NewWithT(t), newSet("1.34", nil), &Deployment{}
	revision := func(number string) map[string]string {
		return map[string]string{"machinedeployment.clusters.k8s.io/revision": number}
	}
	deployment.Spec.Template, deployment.Annotations, set.Annotations = newSet("1.35", nil).Spec.Template, revision("2"), revision("2")
	g.Expect(toSet(set).Outdated(toDeployment(deployment))).To(BeTrue(), "the new revision is about to be made")
	deployment.Spec.Paused = true
	g.Expect(toSet(set).Outdated(toDeployment(deployment))).To(BeFalse())
	set.Annotations = revision("1")
	g.Expect(toSet(set).Outdated(toDeployment(deployment))).To(BeTrue())
}
