package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/internal/maintenance/host"
)

const (
	// evictAgainAfter is kubectl drain's.
	evictAgainAfter = 5 * time.Second
	evictAtOnce     = 16
)

type podState struct {
	triedAt time.Time
	refusal string
}

// evictRest evicts one round and never waits, unlike kubectl's own loop, which would not notice a late VM or a cancel.
func (d *drainer) evictRest(ctx context.Context, s *survey) error {
	if d.pods == nil {
		d.pods = map[types.UID]*podState{}
		for i := range s.pods {
			d.pods[s.pods[i].UID] = &podState{}
		}
	}
	// As with kubectl, a pod that comes in spite of the cordon may stay: it would only come again. A VM may not.
	remaining := slices.DeleteFunc(slices.Clone(s.pods), func(pod corev1.Pod) bool { return d.pods[pod.UID] == nil && s.mover(&pod) == "" })
	var evictions errgroup.Group
	evictions.SetLimit(evictAtOnce)
	for i := range remaining {
		pod := &remaining[i]
		state := cmp.Or(d.pods[pod.UID], &podState{})
		d.pods[pod.UID] = state
		if s.mayEvict(pod) && pod.DeletionTimestamp == nil && time.Since(state.triedAt) >= evictAgainAfter {
			evictions.Go(func() error { return d.evict(ctx, pod, state) })
		}
	}
	err := evictions.Wait()

	d.report.Pods = []Pod{}
	for i := range remaining {
		pod := &remaining[i]
		d.report.Pods = append(d.report.Pods, Pod{Namespace: pod.Namespace, Name: pod.Name, Message: waitsFor(pod, s.mover(pod), d.pods[pod.UID])})
	}
	d.report.Drained = len(remaining) == 0
	return err
}

func (d *drainer) evict(ctx context.Context, pod *corev1.Pod, state *podState) error {
	err := d.kubectl(ctx).EvictPod(*pod, policyv1.SchemeGroupVersion)
	state.triedAt, state.refusal = time.Now(), ""
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil || apierrors.IsNotFound(err):
		return nil
	case !answered || lasting(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return fmt.Errorf("evicting pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	state.refusal = refusal.Error()
	if cause, found := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); found {
		state.refusal = cause.Message
	}
	return nil
}

func waitsFor(pod *corev1.Pod, mover host.Mover, state *podState) string {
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
		return cmp.Or(state.refusal, "It is shutting down")
	}
}
