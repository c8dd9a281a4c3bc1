package hostdrain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/pkg/predicate"
)

const (
	// evictAgainAfter is the same interval that kubectl drain uses.
	evictAgainAfter     = 5 * time.Second
	concurrentEvictions = 16
	// stuckAfter is how long a pod may outlast its grace period before it counts as blocked.
	stuckAfter = 5 * time.Minute
)

// expectedRefusal matches what KubeVirt's webhook answers when all is well: it has turned the
// eviction into a mark, or the pod is the end of a migration at which the VM does not run.
var expectedRefusal = regexp.MustCompile(`Eviction triggered evacuation of VMI|Eviction request for target Pod`)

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
		podState := ptr.Deref(known, PodState{UID: pod.UID})
		// A refusal was about the VM, and is void once that has left the pod. KubeVirt before 1.5 refuses through a PodDisruptionBudget.
		if podState.Marked && !host.Running(pod) {
			podState = PodState{UID: pod.UID}
		}
		podState.noteMark(c.vmIn(pod), d.Clock.Now())
		remaining, tracked = append(remaining, pod), append(tracked, podState)
	}
	state.Pods = tracked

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
		reason, message := c.waitsFor(pod, tracked[i].Refusal)
		described := Pod{Namespace: pod.Namespace, Name: pod.Name, Reason: reason, Message: cmp.Or(postponed[pod.UID], message)}
		described.Leaving, described.Blocked = c.outlook(pod, reason, tracked[i].Refusal, d.Clock.Now())
		if why := tracked[i].whyOverdue(d.Clock.Now()); why != "" {
			described.Leaving, described.Blocked, described.Message = false, true, why
		}
		pods = append(pods, described)
	}
	return pods, err
}

// outlook says whether waiting is likely to get the pod off the host.
func (c *contents) outlook(pod *corev1.Pod, reason v1alpha1.Reason, refusal string, now time.Time) (leaving, blocked bool) {
	switch v := c.vmIn(pod); {
	case pod.DeletionTimestamp != nil:
		overdue := now.Sub(pod.DeletionTimestamp.Time) > stuckAfter
		return !overdue, overdue
	case v == nil || v.Mark == "":
		return false, refusal != "" || c.mover(pod) == host.Nobody
	default:
		return v.Migrating || reason == v1alpha1.ReasonMigrationQueued || c.mover(pod) == host.ClusterAPI,
			reason == v1alpha1.ReasonNoRoom || reason == v1alpha1.ReasonMigrationBackoff || reason == progress.ReasonStaleMark
	}
}

// checkMarks stops the drain if someone has cleared a mark, since its next eviction would undo that cancel.
func (c *contents) checkMarks(state *State) error {
	for i := range c.pods {
		v, known := c.vmIn(&c.pods[i]), state.pod(c.pods[i].UID)
		if v == nil || known == nil {
			continue
		}
		if known.Marked && v.Mark == "" {
			return &WithdrawnError{Host: c.host.Name, VM: client.ObjectKeyFromObject(v)}
		}
		known.Marked = predicate.Marked(v)
	}
	return nil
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
	case err == nil || apierrors.IsNotFound(err) || expectedRefusal.MatchString(err.Error()):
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

func (c *contents) waitsFor(pod *corev1.Pod, refusal string) (v1alpha1.Reason, string) {
	switch mover, v := c.mover(pod), c.vmIn(pod); {
	case pod.DeletionTimestamp != nil:
		return "", "It is shutting down"
	case mover == host.Evacuator || mover == host.Unknown || v == nil && mover != "" && mover != host.Shutdown:
		return "", "Its VM is starting or has just left"
	case mover == host.Nobody:
		return "", progress.CannotMigrate
	case mover == "" || mover == host.Shutdown:
		return "", cmp.Or(refusal, "It is shutting down")
	case v.Mark != "" && !predicate.Marked(v):
		return progress.ReasonStaleMark, fmt.Sprintf("An eviction does not move its VM, which still has a mark for host %s; kubectl evacuator status %s says how to clear that", v.Mark, v.Mark)
	case v.Mark == "" && refusal != "":
		return "", refusal
	case mover == host.ClusterAPI:
		return "", "Cluster API's provider is draining its VM"
	default:
		reason, message := progress.OfMigration(v, c.migrations)
		return reason, cmp.Or(message, progress.WaitingForKubeVirt)
	}
}
