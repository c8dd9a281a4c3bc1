package decide_test

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// This file adds workloads to the model, with their controllers, the scheduler and the Eviction API.

const appNamespace = "shop"

// app is a Deployment, or a StatefulSet if it is stateful.
type app struct {
	name     string
	replicas int
	// stateful makes the controller recreate a pod only once the old one is gone.
	stateful bool
	// unlisted hides the number of replicas, as for a custom kind. orphaned leaves only the ReplicaSet.
	unlisted, orphaned bool
	// minAvailable is zero if the app has no PodDisruptionBudget.
	minAvailable int
	nodeSelector map[string]string
	// template has the fields that all its pods share.
	template    workload.Pod
	annotations map[string]string
	// crashes keeps new pods from becoming Ready.
	crashes bool

	created     int
	fewestReady int
}

func (a *app) ref() workload.Ref {
	if a.stateful {
		return workload.Ref{Kind: "StatefulSet", Namespace: appNamespace, Name: a.name}
	}
	return workload.Ref{Kind: workload.KindDeployment, Namespace: appNamespace, Name: a.name}
}

func (w *world) appOf(pod workload.Pod) *app {
	return w.apps[slices.IndexFunc(w.apps, func(a *app) bool { return a.ref() == pod.Workload })]
}

// deploy gives each of the VMs a replica that has been Ready for an hour. The pods are numbered from 1.
func (w *world) deploy(a *app, on ...*vm) *app {
	a.replicas, a.fewestReady = len(on), len(on)
	w.apps = append(w.apps, a)
	for _, v := range on {
		pod := a.newPod(w.now.Add(-time.Hour))
		pod.Node, pod.Ready = v.node.Name, true
		v.pods = append(workload.Filter(v.pods, func(pod workload.Pod) bool { return !pod.Bare() }), pod)
	}
	return a
}

func (a *app) newPod(now time.Time) workload.Pod {
	a.created++
	pod := a.template
	pod.NamespacedName = types.NamespacedName{Namespace: appNamespace, Name: fmt.Sprintf("%s-%d", a.name, a.created)}
	pod.UID, pod.Workload, pod.Created, pod.ReadinessSince = types.UID(pod.Name), a.ref(), now, now
	pod.Object = &corev1.Pod{Spec: corev1.PodSpec{NodeSelector: a.nodeSelector}}
	pod.Object.Labels, pod.Object.Annotations = map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: templateHash}, a.annotations
	return pod
}

// pods returns the pods of all apps.
func (w *world) pods() []workload.Pod {
	pods := slices.Clone(w.unscheduled)
	for _, v := range w.all() {
		pods = append(pods, workload.Filter(v.pods, func(pod workload.Pod) bool { return !pod.Bare() })...)
	}
	return pods
}

func (a *app) among(pods []workload.Pod) []workload.Pod {
	return workload.Filter(pods, func(pod workload.Pod) bool { return pod.Workload == a.ref() })
}

func countReady(pods []workload.Pod) int {
	return len(workload.Filter(workload.Running(pods), func(pod workload.Pod) bool { return pod.Ready }))
}

// ready is the truth: a pod whose VM is being removed does not count, whatever its status says.
func (w *world) ready(a *app) int {
	ready := 0
	for _, v := range w.all() {
		if v.up() {
			ready += countReady(a.among(v.pods))
		}
	}
	return ready
}

func (v *vm) up() bool {
	return v.joined && v.vmi.DeletionTimestamp == nil && (v.machine == nil || v.machine.Alive())
}

// pdbsOf gives bare pods the budget that pdbBlocks opens and closes.
func (w *world) pdbsOf(pod workload.Pod) []workload.PDB {
	if pod.Bare() {
		return []workload.PDB{{Name: "shop/web", Allows: !w.pdbBlocks}}
	}
	a := w.appOf(pod)
	if a.minAvailable == 0 {
		return nil
	}
	pods := a.among(w.pods())
	spare := countReady(pods) - a.minAvailable
	return []workload.PDB{{
		Name: appNamespace + "/" + a.name, Allows: spare > 0 || spare == 0 && !pod.Ready, Disruptions: max(spare, 0),
		NeverAllows: a.minAvailable >= max(a.replicas, len(pods)),
	}}
}

func (w *world) mayEvict(pod workload.Pod) bool {
	pod.PDBs = w.pdbsOf(pod)
	return !pod.Blocked()
}

// survey stands in for drain.Survey.
func (w *world) survey(v *vm) *workload.OnNode {
	found := &workload.OnNode{Evictable: slices.Clone(v.pods), Workloads: map[workload.Ref]*workload.Workload{}}
	for i := range found.Evictable {
		pod := &found.Evictable[i]
		if !pod.Terminating {
			pod.Ready, pod.PDBs = pod.Ready || pod.Bare(), w.pdbsOf(*pod)
		}
		if pod.IsReplica() {
			found.Workloads[pod.Workload] = w.describe(w.appOf(*pod))
		}
		if !pod.Bare() && !pod.Terminating && (pod.DoNotDisrupt != "" && pod.RunsToCompletion || pod.Object.Annotations[v1alpha1.HoldUntilAnnotation] != "") {
			found.Holding = append(found.Holding, *pod)
		}
	}
	return found
}

func (w *world) describe(a *app) *workload.Workload {
	described := &workload.Workload{Ref: a.ref(), Pods: a.among(w.pods()), Gone: a.orphaned}
	if !a.unlisted && !a.orphaned {
		described.Replicas = new(a.replicas)
		described.CanSurge = !a.stateful && a.replicas == 1 && len(workload.Running(described.Pods)) == 1
	}
	return described
}

// recreatePods is the workloads' controllers. A ReplicaSet does not count a surged pod.
func (w *world) recreatePods() {
	for _, a := range w.apps {
		counted := workload.Filter(a.among(w.pods()), func(pod workload.Pod) bool { return pod.Surged == nil && (a.stateful || !pod.Terminating) })
		for range a.replicas - len(counted) {
			w.unscheduled = append(w.unscheduled, a.newPod(w.now))
		}
	}
}

// schedulePods lets choose pick among the nodes that admit each pod. The first is the scheduler's
// favourite: it has the fewest of the app's pods, and is not waiting for an evacuation.
func (w *world) schedulePods(choose func(among int) int) {
	var left []workload.Pod
	for _, pod := range w.unscheduled {
		var preferred, others []*vm
		for _, v := range w.all() {
			switch {
			case v.node == nil || !v.ready() || v.node.Spec.Unschedulable && !pod.IgnoresCordon:
			case slices.ContainsFunc(v.node.Spec.Taints, node.KeepsPodsOff):
			case !labels.SelectorFromSet(pod.Object.Spec.NodeSelector).Matches(labels.Set(v.node.Labels)):
			case len(v.node.Spec.Taints) == 0 || pod.IgnoresCordon:
				preferred = append(preferred, v)
			default:
				others = append(others, v)
			}
		}
		siblings := func(v *vm) int { return len(workload.Running(w.appOf(pod).among(v.pods))) }
		slices.SortStableFunc(preferred, func(a, b *vm) int { return siblings(a) - siblings(b) })
		candidates := slices.Concat(preferred, others)
		if pod.Unschedulable = len(candidates) == 0; pod.Unschedulable {
			left = append(left, pod)
			continue
		}
		v := candidates[choose(len(candidates))]
		pod.Node = v.node.Name
		v.pods = append(v.pods, pod)
	}
	w.unscheduled = left
}

// startPods makes each starting pod Ready for which isDone says so.
func (w *world) startPods(isDone func() bool) {
	for _, v := range w.all() {
		for i := range v.pods {
			if pod := &v.pods[i]; !pod.Bare() && !pod.Ready && !pod.Terminating && v.up() && !w.appOf(*pod).crashes && isDone() {
				pod.Ready, pod.ReadinessSince = true, w.now
			}
		}
	}
}
