package hostdrain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/maintenance/host"
)

const (
	// evictAgainAfter is the same interval that kubectl drain uses.
	evictAgainAfter     = 5 * time.Second
	concurrentEvictions = 16
)

// evictPods tries one round of evictions and returns the pods that are still on the host.
// It does not use kubectl's own loop, which would wait and so miss a late VM or a cancel.
func (d *Drainer) evictPods(ctx context.Context, state *State, c *contents) ([]Pod, error) {
	var remaining []*corev1.Pod
	var tracked []PodState
	for i := range c.pods {
		pod := &c.pods[i]
		known := state.pod(pod.UID)
		// As with kubectl, a pod that arrives in spite of the cordon may stay, since it would only come back. A VM may not.
		if known == nil && state.Evicting && c.mover(pod) == "" {
			continue
		}
		remaining, tracked = append(remaining, pod), append(tracked, ptr.Deref(known, PodState{UID: pod.UID}))
	}
	state.Evicting, state.Pods = true, tracked

	postponed := c.postponed(remaining)
	var evictions errgroup.Group
	evictions.SetLimit(concurrentEvictions)
	for i, pod := range remaining {
		if c.mayEvict(pod) && postponed[pod.UID] == "" && pod.DeletionTimestamp == nil && d.Clock.Since(tracked[i].TriedAt.Time) >= evictAgainAfter {
			evictions.Go(func() error { return d.evict(ctx, pod, &tracked[i]) })
		}
	}
	err := evictions.Wait()

	var pods []Pod
	for i, pod := range remaining {
		pods = append(pods, Pod{Namespace: pod.Namespace, Name: pod.Name, Message: cmp.Or(postponed[pod.UID], waitsFor(pod, c.mover(pod), tracked[i].Refusal))})
	}
	return pods, err
}

// postponed returns the pods that must outlast others which they serve, each with the reason.
func (c *contents) postponed(remaining []*corev1.Pod) map[types.UID]string {
	postponed, ranks, first := map[types.UID]string{}, map[types.UID]int{}, math.MaxInt
	for _, pod := range remaining {
		// An attachment pod gets no rank, since its launcher may have a later one and would then wait for it.
		if vm, serves := host.ServedBy(pod, c.pods); serves && pod.DeletionTimestamp == nil {
			postponed[pod.UID] = fmt.Sprintf("It attaches a volume to VM %s, and stays until that has left", vm.Name)
		} else if host.Running(pod) {
			ranks[pod.UID] = workload.EvictionRank(ptr.Deref(pod.Spec.Priority, 0))
			first = min(first, ranks[pod.UID])
		}
	}
	for _, pod := range remaining {
		if ranks[pod.UID] > first && pod.DeletionTimestamp == nil {
			postponed[pod.UID] = "It is system-critical, and stays until the pods of lower priority have left"
		}
	}
	return postponed
}

// evict puts a refusal, such as that of a PodDisruptionBudget, into the pod's state and does not return it as an error.
func (d *Drainer) evict(ctx context.Context, pod *corev1.Pod, state *PodState) error {
	err := d.kubectl(ctx).EvictPod(*pod, policyv1.SchemeGroupVersion)
	state.TriedAt, state.Refusal = metav1.NewTime(d.Clock.Now()), ""
	refusal, fromServer := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil || apierrors.IsNotFound(err):
		return nil
	case !fromServer || IsPermanent(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return fmt.Errorf("evicting pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	state.Refusal = refusal.Error()
	if cause, found := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); found {
		state.Refusal = cause.Message
	}
	return nil
}

func waitsFor(pod *corev1.Pod, mover host.Mover, refusal string) string {
	switch {
	case pod.DeletionTimestamp != nil:
		return "It is shutting down"
	case mover == host.Evacuator || mover == host.Unknown:
		return "Its VM is starting or has just left"
	case mover == host.Nobody:
		return "Its VM must live-migrate and cannot; stop the VM, or change its eviction strategy"
	case mover == host.KubeVirt:
		return "KubeVirt is live-migrating its VM"
	case mover == host.ClusterAPI:
		return "Cluster API's provider is draining its VM"
	default:
		return cmp.Or(refusal, "It is shutting down")
	}
}
