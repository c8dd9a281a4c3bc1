package hostdrain

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/pkg/vmi"
)

// hostWith returns a host with one launcher pod.
func hostWith(v *vmi.VMI) *contents {
	if v != nil {
		v.Namespace, v.Name = "shop", "web"
	}
	return &contents{
		host: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "here"}},
		vmis: map[types.NamespacedName]*vmi.VMI{{Namespace: "shop", Name: "web"}: v},
		pods: []corev1.Pod{{ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Labels: map[string]string{kubevirtv1.AppLabel: "virt-launcher"}, Annotations: map[string]string{kubevirtv1.DomainAnnotation: "web"},
		}}},
	}
}

func TestNoEvictionCanMarkAVMThatEvacuatorMoves(t *testing.T) {
	for name, c := range map[string]struct {
		vmi      *vmi.VMI
		mayEvict bool
	}{
		"External":                         {&vmi.VMI{EvictionStrategy: "External", Host: "here"}, false},
		"External, still starting":         {&vmi.VMI{EvictionStrategy: "External"}, false},
		"External, migrating here":         {&vmi.VMI{EvictionStrategy: "External", Host: "there"}, false},
		"perhaps External":                 {&vmi.VMI{Host: "here"}, false},
		"gone, and perhaps soon recreated": {nil, false},
		"Cluster API's, which needs marks": {&vmi.VMI{EvictionStrategy: "External", Host: "here", ClusterAPI: true}, true},
		"LiveMigrate":                      {&vmi.VMI{EvictionStrategy: "LiveMigrate", Host: "here", Migratable: true}, true},
	} {
		if s := hostWith(c.vmi); s.mayEvict(&s.pods[0]) != c.mayEvict {
			t.Errorf("%s: mayEvict is %t", name, !c.mayEvict)
		}
	}
}

func TestAVMOfUnknownStrategyStopsTheDrainAtOnce(t *testing.T) {
	g := NewWithT(t)
	s := hostWith(&vmi.VMI{Host: "here"})
	g.Expect(s.checkDrainable(true)).To(MatchError(ContainSubstring("--default-eviction-strategy")))
	s.movers.DefaultStrategy = kubevirtv1.EvictionStrategyExternal
	g.Expect(s.checkDrainable(true)).To(Succeed())
}

func TestAVMThatIgnoresTheCordonIsNotChasedForever(t *testing.T) {
	v := &vmi.VMI{EvictionStrategy: "External", Host: "here"}
	s := hostWith(v)
	s.pods[0].Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	err := (&Drainer{}).requestAll(t.Context(), &State{Started: true}, s, []*vmi.VMI{v})
	NewWithT(t).Expect(err).To(BeAssignableToTypeOf(&BlockedError{}))
}

func TestAHotpluggedVolumeLosesNoData(t *testing.T) {
	g, s := NewWithT(t), hostWith(nil)
	s.pods[0] = corev1.Pod{Spec: corev1.PodSpec{Volumes: []corev1.Volume{{VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}}}
	g.Expect(s.checkDrainable(false)).To(MatchError(ContainSubstring("--delete-emptydir-data")))
	s.pods[0].Labels = map[string]string{kubevirtv1.AppLabel: "hotplug-disk"}
	g.Expect(s.checkDrainable(false)).To(Succeed())
}

func TestOneFailedReadOfADaemonSetDoesNotEndTheDrain(t *testing.T) {
	g, d, state, healthy := NewWithT(t), &Drainer{}, &State{}, hostWith(nil)
	refusing := hostWith(nil)
	refusing.refusals = []error{errors.New("cannot delete connection refused: kube-system/cni")}
	for range 2 {
		g.Expect(d.checkStillDrainable(state, healthy)).To(Succeed())
		g.Expect(d.checkStillDrainable(state, refusing)).To(And(HaveOccurred(), Not(Satisfy(IsPermanent))))
	}
	g.Expect(d.checkStillDrainable(state, refusing)).To(Satisfy(IsPermanent))
}
