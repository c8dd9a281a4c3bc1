package drain

import (
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// addWorkloads fills in the workloads and the PodDisruptionBudgets of the evictable pods.
func addWorkloads(ctx context.Context, reader client.Reader, found *workload.OnNode, surge bool) error {
	namespaces, refs := map[string]*namespace{}, map[string][]workload.Ref{}
	for _, pod := range found.Evictable {
		namespaces[pod.Namespace] = &namespace{name: pod.Namespace}
		if pod.IsReplica() && !slices.Contains(refs[pod.Namespace], pod.Workload) {
			refs[pod.Namespace] = append(refs[pod.Namespace], pod.Workload)
		}
	}
	if err := forEach(slices.Sorted(maps.Keys(namespaces)), func(_ int, name string) error { return namespaces[name].read(ctx, reader, refs[name]) }); err != nil {
		return err
	}
	for ref, pods := range workload.ByWorkload(workload.Filter(found.Evictable, workload.Pod.IsReplica)) {
		w, deployment := namespaces[ref.Namespace].describe(ref)
		if found.Workloads[ref] = w; surge && deployment != nil && len(workload.Running(w.Pods)) == 1 && rollsWithSurge(deployment) {
			shared, err := volumesAreShared(ctx, reader, pods[0])
			if err != nil {
				return err
			}
			w.CanSurge = shared
		}
	}
	for i := range found.Evictable {
		pod := &found.Evictable[i]
		pod.PDBs = covering(namespaces[pod.Namespace].pdbs.Items, *pod, found.Workloads[pod.Workload])
	}
	return nil
}

// describe also returns the workload's Deployment, if it has one.
func (ns *namespace) describe(ref workload.Ref) (*workload.Workload, *appsv1.Deployment) {
	w := &workload.Workload{Ref: ref, Pods: workload.Filter(ns.pods, func(pod workload.Pod) bool { return pod.Workload == ref })}
	controller, listed := ns.controllers[ref]
	switch controller := controller.(type) {
	case *appsv1.Deployment:
		w.Replicas = new(int(ptr.Deref(controller.Spec.Replicas, 1)))
		return w, controller
	case *appsv1.StatefulSet:
		w.Replicas = new(int(ptr.Deref(controller.Spec.Replicas, 1)))
	default:
		w.Gone = listed && ref.Kind == workload.KindDeployment
	}
	return w, nil
}

// rollsWithSurge reports whether a Deployment has one replica, and its own rollouts run two pods side by side.
func rollsWithSurge(deployment *appsv1.Deployment) bool {
	rolling := deployment.Spec.Strategy.RollingUpdate
	if ptr.Deref(deployment.Spec.Replicas, 1) != 1 || rolling == nil || deployment.DeletionTimestamp != nil {
		return false
	}
	surge, err := intstr.GetScaledValueFromIntOrPercent(rolling.MaxSurge, 1, true)
	return err == nil && surge > 0
}
