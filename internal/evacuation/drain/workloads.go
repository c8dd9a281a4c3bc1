package drain

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// namespace is what is known of a namespace that has pods on the node.
type namespace struct {
	pods         []workload.Pod
	pdbs         policyv1.PodDisruptionBudgetList
	deployments  appsv1.DeploymentList
	statefulSets appsv1.StatefulSetList
	// deploymentsListed is false without the right to list them.
	deploymentsListed bool
}

// addWorkloads fills in the workloads and the PodDisruptionBudgets of the evictable pods.
func addWorkloads(ctx context.Context, reader client.Reader, found *workload.OnNode, surge bool) error {
	namespaces := map[string]*namespace{}
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	for _, pod := range found.Evictable {
		if namespaces[pod.Namespace] == nil {
			ns := &namespace{}
			namespaces[pod.Namespace] = ns
			serving := workload.Filter(found.Evictable, func(other workload.Pod) bool { return other.Namespace == pod.Namespace && other.IsReplica() })
			ns.read(ctx, &group, reader, pod.Namespace, serving)
		}
	}
	if err := group.Wait(); err != nil {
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

// read starts one request for each kind, however many workloads the namespace has on the node.
func (ns *namespace) read(ctx context.Context, group *errgroup.Group, reader client.Reader, name string, serving []workload.Pod) {
	has := func(kind string) bool {
		return slices.ContainsFunc(serving, func(pod workload.Pod) bool { return pod.Workload.Kind == kind })
	}
	// The rights to list Deployments and StatefulSets are optional. Without them, a workload's size is told from its pods.
	listIfAllowed := func(list client.ObjectList) (listed bool, err error) {
		if err = reader.List(ctx, list, client.InNamespace(name)); err != nil && !apierrors.IsForbidden(err) {
			return false, fmt.Errorf("listing the workloads of namespace %s: %w", name, err)
		}
		return err == nil, nil
	}
	group.Go(func() error {
		if err := reader.List(ctx, &ns.pdbs, client.InNamespace(name)); err != nil {
			return fmt.Errorf("listing the PodDisruptionBudgets of namespace %s: %w", name, err)
		}
		return nil
	})
	if len(serving) > 0 {
		group.Go(func() (err error) {
			ns.pods, err = PodsIn(ctx, reader, name)
			return err
		})
	}
	if has(workload.KindDeployment) {
		group.Go(func() (err error) {
			ns.deploymentsListed, err = listIfAllowed(&ns.deployments)
			return err
		})
	}
	if has("StatefulSet") {
		group.Go(func() error {
			_, err := listIfAllowed(&ns.statefulSets)
			return err
		})
	}
}

// describe also returns the workload's Deployment, if it has one.
func (ns *namespace) describe(ref workload.Ref) (*workload.Workload, *appsv1.Deployment) {
	w := &workload.Workload{Ref: ref, Pods: workload.Filter(ns.pods, func(pod workload.Pod) bool { return pod.Workload == ref })}
	switch ref.Kind {
	case workload.KindDeployment:
		if i := slices.IndexFunc(ns.deployments.Items, func(d appsv1.Deployment) bool { return d.Name == ref.Name }); i >= 0 {
			w.Replicas = new(int(ptr.Deref(ns.deployments.Items[i].Spec.Replicas, 1)))
			return w, &ns.deployments.Items[i]
		}
		w.Gone = ns.deploymentsListed
	case "StatefulSet":
		if i := slices.IndexFunc(ns.statefulSets.Items, func(s appsv1.StatefulSet) bool { return s.Name == ref.Name }); i >= 0 {
			w.Replicas = new(int(ptr.Deref(ns.statefulSets.Items[i].Spec.Replicas, 1)))
		}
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
