package machinecontroller

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/machine"
)

// patchRecorder keeps the patch that would be sent.
type patchRecorder struct {
	client.Writer
	target    client.ObjectKey
	patchType types.PatchType
	body      []byte
}

func (r *patchRecorder) Patch(_ context.Context, object client.Object, patch client.Patch, _ ...client.PatchOption) (err error) {
	r.target, r.patchType = client.ObjectKeyFromObject(object), patch.Type()
	r.body, err = patch.Data(object)
	return err
}

func TestUpdateSendsOnlyTheChangeAndTheResourceVersion(t *testing.T) {
	for name, test := range map[string]struct {
		stored func(*Machine)
		change func(*machine.Machine)
		patch  string
	}{
		"detaching, with its undo note": {
			change: func(m *machine.Machine) { delete(m.Labels, TemplateHashLabel); m.Annotations["note"] = "1234" },
			patch:  `{"metadata": {"resourceVersion": "7", "labels": {"machine-template-hash": null}, "annotations": {"note": "1234"}}}`,
		},
		"reattaching": {
			stored: func(m *Machine) { delete(m.Labels, TemplateHashLabel); m.Annotations["note"] = "1234" },
			change: func(m *machine.Machine) { m.Labels[TemplateHashLabel] = "1234"; delete(m.Annotations, "note") },
			patch:  `{"metadata": {"resourceVersion": "7", "labels": {"machine-template-hash": "1234"}, "annotations": {"note": null}}}`,
		},
		"choosing it for the next scale-down": {
			change: func(m *machine.Machine) { m.DeleteFirst = true },
			patch:  `{"metadata": {"resourceVersion": "7", "annotations": {"cluster.k8s.io/delete-machine": "true"}}}`,
		},
		"keeping it after all": {
			stored: func(m *Machine) { m.Annotations[DeleteFirstAnnotation] = "true" },
			change: func(m *machine.Machine) { m.DeleteFirst = false },
			patch:  `{"metadata": {"resourceVersion": "7", "annotations": {"cluster.k8s.io/delete-machine": null}}}`,
		},
		"the tenant's own choice keeps its value": {
			stored: func(m *Machine) { m.Annotations[DeleteFirstAnnotation] = "yes" },
			change: func(m *machine.Machine) { m.Annotations["note"] = "1234" },
			patch:  `{"metadata": {"resourceVersion": "7", "annotations": {"note": "1234"}}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, recorder := NewWithT(t), &patchRecorder{}
			stored := &Machine{ObjectMeta: metav1.ObjectMeta{
				Namespace: "kube-system", Name: "worker", ResourceVersion: "7",
				Labels: map[string]string{"pool": "workers", TemplateHashLabel: "1234"}, Annotations: map[string]string{"team": "shop"},
			}}
			stored.Spec.Versions.Kubelet = "1.34"
			if test.stored != nil {
				test.stored(stored)
			}
			cached, before := stored.DeepCopy(), Provider{}.Convert(stored)
			after := before.DeepCopy()
			test.change(after)

			g.Expect(Provider{}.Update(t.Context(), recorder, before, after)).To(Succeed())
			g.Expect(recorder.body).To(MatchJSON(test.patch))
			g.Expect(recorder.patchType).To(Equal(types.MergePatchType))
			g.Expect(recorder.target.String()).To(Equal("kube-system/worker"))
			g.Expect(stored).To(Equal(cached), "the cache's object is left alone")
		})
	}
}
