package world

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/kubelet"
)

// This file is the ReplicaSet controller, the scheduler, the kubelets' pods and the pod garbage collector.

// App is a Deployment.
type App struct {
	Name     string
	Replicas int32
	// MinAvailable is zero if it has no PodDisruptionBudget.
	MinAvailable int32
}

func (w *World) createApps() {
	for _, app := range w.shape.Apps {
		selector := &metav1.LabelSelector{MatchLabels: map[string]string{fixture.AppLabel: app.Name}}
		w.User.Create(&appsv1.Deployment{ObjectMeta: inPool(appNamespace, app.Name), Spec: appsv1.DeploymentSpec{Replicas: &app.Replicas, Selector: selector}})
		if app.MinAvailable > 0 {
			w.User.Create(&policyv1.PodDisruptionBudget{
				ObjectMeta: inPool(appNamespace, app.Name),
				Spec:       policyv1.PodDisruptionBudgetSpec{Selector: selector, MinAvailable: new(intstr.FromInt32(app.MinAvailable))},
			})
		}
	}
}

// AddLocalVolume binds a claim to a volume on the node's disk.
func (w *World) AddLocalVolume(nodeName string) {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: inPool(appNamespace, nodeName), Spec: corev1.PersistentVolumeClaimSpec{VolumeName: nodeName}}
	w.User.Create(claim)
	onNode := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{nodeName}}
	w.User.Create(&corev1.PersistentVolume{ObjectMeta: inPool("", nodeName), Spec: corev1.PersistentVolumeSpec{
		PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/data"}},
		ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
		NodeAffinity:           &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{onNode}}}}},
	}})
}

func podsOf(s *Server, app string) []*corev1.Pod {
	return slices.DeleteFunc(All[corev1.Pod](s), func(pod *corev1.Pod) bool { return pod.Labels[fixture.AppLabel] != app })
}

func (w *World) runReplicaSets() {
	for _, app := range All[appsv1.Deployment](w.User) {
		active := slices.DeleteFunc(podsOf(w.User, app.Name), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
		for range int(*app.Spec.Replicas) - len(active) {
			set := app.Name + "-" + hash
			pod := &corev1.Pod{ObjectMeta: inPool(appNamespace, w.newName(set)), Status: corev1.PodStatus{Phase: corev1.PodPending}}
			pod.Labels[fixture.AppLabel], pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = app.Name, hash
			pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: set, UID: app.UID + "-set", Controller: new(true)}}
			pod.Spec.RestartPolicy, pod.Spec.TerminationGracePeriodSeconds = corev1.RestartPolicyAlways, new(int64(30))
			w.User.Create(pod)
		}
	}
}

func (w *World) runPods() {
	for _, pod := range All[corev1.Pod](w.User) {
		node := Get[corev1.Node](w.User, pod.Spec.NodeName)
		switch {
		case pod.Spec.NodeName == "":
			w.schedule(pod)
		case node == nil, w.kubeletRuns(node) && pod.DeletionTimestamp != nil && w.takes("stop", pod, 0, 2*time.Second):
			Edit(w.User, pod, func(pod *corev1.Pod) {
				pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(now()), new(int64(0))
			})
		case !kubelet.NodeReady(node) && kubelet.PodReady(pod):
			Edit(w.User, pod, func(pod *corev1.Pod) { setCondition(pod, corev1.PodReady, corev1.ConditionFalse) })
		case w.kubeletRuns(node) && kubelet.NodeReady(node) && pod.DeletionTimestamp == nil && !kubelet.PodReady(pod) && w.takes("start", pod, 0, 3*time.Second):
			Edit(w.User, pod, func(pod *corev1.Pod) {
				pod.Status.Phase = corev1.PodRunning
				setCondition(pod, corev1.PodReady, corev1.ConditionTrue)
			})
		}
	}
}

// schedule prefers nodes with no taint, and takes any of those.
func (w *World) schedule(pod *corev1.Pod) {
	nodes := slices.DeleteFunc(All[corev1.Node](w.User), func(n *corev1.Node) bool {
		return !kubelet.NodeReady(n) || n.Spec.Unschedulable || slices.Contains(n.Spec.Taints, cordonTaint)
	})
	if untainted := slices.DeleteFunc(slices.Clone(nodes), func(n *corev1.Node) bool { return len(n.Spec.Taints) > 0 }); len(untainted) > 0 {
		nodes = untainted
	}
	if len(nodes) > 0 {
		Edit(w.User, pod, func(pod *corev1.Pod) {
			pod.Spec.NodeName = Pick(w.Agenda, nodes...).Name
			setCondition(pod, corev1.PodScheduled, corev1.ConditionTrue)
		})
	} else if len(pod.Status.Conditions) == 0 {
		Edit(w.User, pod, func(pod *corev1.Pod) { setCondition(pod, corev1.PodScheduled, corev1.ConditionFalse) })
	}
}

func setCondition(pod *corev1.Pod, kind corev1.PodConditionType, status corev1.ConditionStatus) {
	pod.Status.Conditions = slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: kind, Status: status, LastTransitionTime: now()})
}
