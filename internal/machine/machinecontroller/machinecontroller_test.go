package machinecontroller_test

import (
	"testing"

	"github.com/kubermatic/machine-controller/pkg/apis/cluster/common"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
)

func newSet(kubelet string, replicas *int32) *machinecontroller.Set {
	set := &machinecontroller.Set{ObjectMeta: metav1.ObjectMeta{UID: "set-uid"}}
	set.Spec.Replicas = replicas
	set.Spec.Selector.MatchLabels = map[string]string{machinecontroller.TemplateHashLabel: kubelet}
	set.Spec.Template.Labels = map[string]string{"pool": "workers", machinecontroller.TemplateHashLabel: kubelet}
	set.Spec.Template.Spec.Versions.Kubelet = kubelet
	return set
}

func TestStandingInItsSet(t *testing.T) {
	type standing struct{ counted, deletedFirst bool }
	for name, test := range map[string]struct {
		change func(*machinecontroller.Machine)
		want   standing
	}{
		"healthy":          {func(*machinecontroller.Machine) {}, standing{counted: true}},
		"detached":         {func(m *machinecontroller.Machine) { m.Labels = nil }, standing{}},
		"being deleted":    {func(m *machinecontroller.Machine) { m.DeletionTimestamp = &metav1.Time{} }, standing{}},
		"another set's":    {func(m *machinecontroller.Machine) { m.OwnerReferences[0].UID = "other" }, standing{}},
		"error reason":     {func(m *machinecontroller.Machine) { m.Status.ErrorReason = new(common.CreateMachineError) }, standing{true, true}},
		"error message":    {func(m *machinecontroller.Machine) { m.Status.ErrorMessage = new("quota") }, standing{true, true}},
		"annotated":        {func(m *machinecontroller.Machine) { m.Annotations[machinecontroller.DeleteFirstAnnotation] = "yes" }, standing{true, true}},
		"empty annotation": {func(m *machinecontroller.Machine) { m.Annotations[machinecontroller.DeleteFirstAnnotation] = "" }, standing{counted: true}},
	} {
		t.Run(name, func(t *testing.T) {
			set := newSet("1.34", nil)
			m := &machinecontroller.Machine{ObjectMeta: metav1.ObjectMeta{
				Labels: set.Spec.Template.Labels, Annotations: map[string]string{},
				OwnerReferences: []metav1.OwnerReference{{UID: set.UID, Controller: new(true)}},
			}}
			test.change(m)
			NewWithT(t).Expect(standing{machinecontroller.Counted(set, m), machinecontroller.DeletedFirst(m)}).To(Equal(test.want))
		})
	}
}

func TestNodeName(t *testing.T) {
	g, m := NewWithT(t), &machinecontroller.Machine{}
	g.Expect([]string{machinecontroller.NodeName(nil), machinecontroller.NodeName(m)}).To(HaveEach(""))
	m.Status.NodeRef = &corev1.ObjectReference{Name: "node-a"}
	g.Expect(machinecontroller.NodeName(m)).To(Equal("node-a"))
}

func TestRollingOut(t *testing.T) {
	deployment := &machinecontroller.Deployment{}
	deployment.Spec.Template = newSet("1.35", nil).Spec.Template
	delete(deployment.Spec.Template.Labels, machinecontroller.TemplateHashLabel)
	none, some := new(int32(0)), new(int32(3))

	for name, test := range map[string]struct {
		sets []*machinecontroller.Set
		want bool
	}{
		"settled":                        {[]*machinecontroller.Set{newSet("1.34", none), newSet("1.35", some)}, false},
		"the new set is not made yet":    {[]*machinecontroller.Set{newSet("1.34", some)}, true},
		"unset replicas are one":         {[]*machinecontroller.Set{newSet("1.34", nil)}, true},
		"halfway":                        {[]*machinecontroller.Set{newSet("1.35", some), newSet("1.34", some)}, true},
		"a difference that we can't see": {[]*machinecontroller.Set{newSet("1.35", some), newSet("1.35", some)}, true},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(machinecontroller.RollingOut(deployment, test.sets)).To(Equal(test.want))
			// The sets may be a cache's own.
			g.Expect(test.sets).To(HaveEach(HaveField("Spec.Template.Labels", HaveKey(machinecontroller.TemplateHashLabel))))
		})
	}
}

func TestAnEditOfAPausedDeploymentOutdatesNoSet(t *testing.T) {
	g, set, deployment := NewWithT(t), newSet("1.34", nil), &machinecontroller.Deployment{}
	revision := func(number string) map[string]string {
		return map[string]string{"machinedeployment.clusters.k8s.io/revision": number}
	}
	deployment.Spec.Template, deployment.Annotations, set.Annotations = newSet("1.35", nil).Spec.Template, revision("2"), revision("2")
	g.Expect(machinecontroller.Outdated(set, deployment)).To(BeTrue(), "the new revision is about to be made")
	deployment.Spec.Paused = true
	g.Expect(machinecontroller.Outdated(set, deployment)).To(BeFalse())
	set.Annotations = revision("1")
	g.Expect(machinecontroller.Outdated(set, deployment)).To(BeTrue())
}
