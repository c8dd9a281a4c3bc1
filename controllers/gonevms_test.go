package controllers_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// No node lifecycle controller runs here, so a Node stays Ready when its VM is gone, as it does for a while in a real cluster.

func (tn *tenant) ownedByReplicaSetOfTwo() func(*corev1.Pod) {
	labels := map[string]string{"app": "web"}
	set := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: tn.name, Name: "web"}, Spec: appsv1.ReplicaSetSpec{
		Replicas: new(int32(2)), Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}}},
	}}
	tn.create(user, set)
	return func(pod *corev1.Pod) {
		pod.Labels, pod.OwnerReferences = labels, []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
	}
}

func (tn *tenant) setPhase(w *worker, phase string) {
	tn.patch(infra, w.vmi, `{"status":{"phase":%q}}`, phase)
}

func TestAReplicaOnANodeWithoutAVMDoesNotCount(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("{strategies: [Delete], maxUnavailable: 100%}")
	_, set := tn.addDeployment()
	w, ofAnotherPool, spare := tn.add(tn.draftWorker("a").ownedBy(set)), tn.addWorker("b"), tn.draftWorker("spare")
	spare.node.Status.Allocatable = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("10")}
	tn.add(spare)
	web := tn.ownedByReplicaSetOfTwo()
	pod := tn.addPod("web-1", w, web)
	tn.addPod("web-2", ofAnotherPool, web)
	tn.setPhase(ofAnotherPool, "Failed")
	tn.start()
	tn.mark(w)

	tn.Expect(tn.holds(w, v1alpha1.ReasonWorkloadsRecovering)).To(ContainSubstring("has 1 of 2 replicas Ready"))
	tn.Expect(current(tn, user, pod).DeletionTimestamp).To(BeNil())

	tn.setPhase(ofAnotherPool, "Running")
	tn.skip(time.Minute)
	tn.podIsEvicted(pod)
}

func TestACopyOfALocalVolumeOnANodeWithoutAVMDoesNotCount(t *testing.T) {
	tn := newTenant(t)
	tn.addPolicy("{strategies: [Delete], maxUnavailable: 100%}")
	_, set := tn.addDeployment()
	w, ofAnotherPool := tn.add(tn.draftWorker("a").ownedBy(set)), tn.addWorker("b")
	modes, size := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	tn.create(user, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: tn.name, Name: "data"},
		Spec:       corev1.PersistentVolumeClaimSpec{AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}},
	})
	tn.create(user, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: tn.name}, Spec: corev1.PersistentVolumeSpec{
		AccessModes: modes, Capacity: size, ClaimRef: &corev1.ObjectReference{Namespace: tn.name, Name: "data"},
		PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/data"}},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: poolLabel, Operator: corev1.NodeSelectorOpIn, Values: []string{tn.name}}},
		}}}},
	}})
	tn.setPhase(ofAnotherPool, "Failed")
	tn.start()
	tn.mark(w)

	tn.holds(w, v1alpha1.ReasonLocalVolumes)

	tn.setPhase(ofAnotherPool, "Running")
	tn.skip(time.Minute)
	tn.machineGoes(w)
}

func TestAControlPlaneNodeWithoutAVMDoesNotCount(t *testing.T) {
	tn := newSoleTenant(t)
	tn.addPolicy("{strategies: [Delete], maxUnavailable: 100%}")
	add := func(name, pool string) *worker {
		w := tn.draftWorker(name)
		w.node.Labels["node-role.kubernetes.io/control-plane"], w.node.Labels[poolLabel] = "", pool
		w.machine.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "ControlPlane", Name: "main", UID: "main", Controller: new(true)}}
		return tn.add(w)
	}
	w, underNoPolicy := add("a", tn.name), add("b", "other")
	defer tn.remove(user, w.node)
	defer tn.remove(user, underNoPolicy.node)
	tn.remove(infra, underNoPolicy.vmi)
	tn.start()
	tn.mark(w)

	tn.Expect(tn.holds(w, v1alpha1.ReasonControlPlaneGuard)).To(HaveSuffix("not serving: " + underNoPolicy.node.Name))
}
