package maintenance

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/internal/maintenance/claim"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/hostdrain"
	"github.com/evacuator/evacuator/internal/maintenance/order"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

const (
	ownerPrefix = "maintenance-"

	concurrentWrites = 16
	// writeFor is how long one kind of write may keep the drains that are under way waiting. The next reconcile does the rest.
	writeFor = 30 * time.Second
	// staleFor is how long a conflict is put down to the cache. One that lasts is reported, since a webhook may be its cause.
	staleFor = 30 * time.Second
)

// requestOwner is the owner of a maintenance's requests.
func requestOwner(m *v1alpha1.HostMaintenance) string { return ownerPrefix + string(m.UID) }

// requestOwners returns the maintenances among the owners of the VMI's requests.
func requestOwners(v *vmi.VMI) []string {
	var owners []string
	requests, _ := predicate.Requests(v)
	for _, request := range requests {
		if strings.HasPrefix(request.Owner, ownerPrefix) {
			owners = append(owners, request.Owner)
		}
	}
	return owners
}

type syncResult struct {
	// pending is true if a write met a newer object, or was left for the next reconcile.
	pending bool
	// err is the first failure, in the order of the objects' names.
	err error
	// staleSince says since when each write has been meeting a conflict, or an object that is missing.
	staleSince map[string]time.Time
}

// write is one change to one object.
type write struct {
	object string
	send   func(context.Context) error
}

// sync brings hosts and VMIs in line with the statuses. It updates the snapshot's Nodes.
// Requests go before the cordons that they came with, and taints and notices come before any new request.
func (r *reconciler) sync(ctx context.Context, s *snapshot) syncResult {
	result := syncResult{staleSince: map[string]time.Time{}}
	r.send(ctx, &result, r.withdrawals(s))
	r.send(ctx, &result, r.hostWrites(s))
	r.send(ctx, &result, r.noticeWrites(s))
	r.staleSince = result.staleSince
	return result
}

func (r *reconciler) send(ctx context.Context, result *syncResult, writes []write) {
	slices.SortFunc(writes, func(a, b write) int { return strings.Compare(a.object, b.object) })
	errs, sent := make([]error, len(writes)), make([]bool, len(writes))
	sending, stop := context.WithTimeout(ctx, writeFor)
	defer stop()
	workqueue.ParallelizeUntil(sending, concurrentWrites, len(writes), func(i int) { errs[i], sent[i] = writes[i].send(ctx), true })
	for i, err := range errs {
		if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
			since := cmp.Or(r.staleSince[writes[i].object], r.Clock.Now())
			result.staleSince[writes[i].object] = since
			if r.Clock.Since(since) < staleFor {
				result.pending = true
				continue
			}
		}
		result.pending, result.err = result.pending || !sent[i], cmp.Or(result.err, err)
	}
}

// withdrawals takes back each request whose maintenance is no longer draining the VMI's host.
func (r *reconciler) withdrawals(s *snapshot) []write {
	var writes []write
	for key, v := range s.vmis {
		for _, owner := range requestOwners(v) {
			if slices.ContainsFunc(s.uses[v.Host], func(u claim.Use) bool {
				return u.Active() && u.Host.Phase == v1alpha1.HostDraining && requestOwner(u.Maintenance) == owner
			}) {
				continue
			}
			writes = append(writes, write{key.String(), func(ctx context.Context) error {
				if err := annotation.WithdrawRequest(ctx, r.live, v.DeepCopy(), owner); err != nil {
					return fmt.Errorf("withdrawing the request on VM %s: %w", key, err)
				}
				return nil
			}})
		}
	}
	return writes
}

func (r *reconciler) hostWrites(s *snapshot) []write {
	var writes []write
	var updating sync.Mutex
	for name, n := range s.nodes {
		if claim.Settled(n, s.uses[name]) {
			continue
		}
		wanted := claim.Apply(n, s.uses[name], r.Clock.Now())
		writes = append(writes, write{name, func(ctx context.Context) error {
			if n.Spec.Unschedulable && !wanted.Spec.Unschedulable {
				r.clearOwnMarks(ctx, name, s.onHost[name])
			}
			stored, err := r.updateHost(ctx, n, wanted)
			if err != nil {
				return fmt.Errorf("updating host %s: %w", name, err)
			}
			updating.Lock()
			defer updating.Unlock()
			s.nodes[name] = stored
			return nil
		}})
	}
	return writes
}

// updateHost conflicts if the Node has changed since it was read, which is what keeps two maintenances
// off one host. The conditions go first: they say why a host is cordoned, and take back that it is drained.
func (r *reconciler) updateHost(ctx context.Context, n, wanted *corev1.Node) (*corev1.Node, error) {
	stored := n.DeepCopy()
	if !equality.Semantic.DeepEqual(n.Status, wanted.Status) {
		stored.Status = wanted.Status
		if err := r.live.Status().Patch(ctx, stored, client.StrategicMergeFrom(n, client.MergeFromWithOptimisticLock{})); err != nil {
			return nil, err
		}
	}
	changed := stored.DeepCopy()
	changed.Labels, changed.Annotations, changed.Spec = wanted.Labels, wanted.Annotations, wanted.Spec
	if equality.Semantic.DeepEqual(stored, changed) {
		return stored, nil
	}
	return changed, r.live.Patch(ctx, changed, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{}))
}

// clearOwnMarks stops KubeVirt from trying to migrate the VMs whose pods a drain has tried to evict. If
// that fails, they merely migrate when they can, which is no reason to keep the host out of service.
func (r *reconciler) clearOwnMarks(ctx context.Context, hostName string, vmis []*vmi.VMI) {
	migrating := slices.DeleteFunc(slices.Clone(vmis), func(v *vmi.VMI) bool { return host.MoverOf(v, r.DefaultEvictionStrategy) != host.KubeVirt })
	if _, err := hostdrain.ClearMarks(ctx, r.infra, hostName, migrating); err != nil {
		log.FromContext(ctx).Error(err, "Cannot clear the marks of a host that is back in service", "host", hostName)
	}
}

// noticeWrites gives each VM that is still to move the notice of the maintenance that may come first, and removes all other notices.
func (r *reconciler) noticeWrites(s *snapshot) []write {
	now, notices := r.Clock.Now(), map[string]v1alpha1.Planned{}
	for _, m := range s.maintenances {
		beginsAt := order.NotBefore(m, now)
		for i := range m.Status.Hosts {
			use, notBefore := claim.Use{Maintenance: m, Host: &m.Status.Hosts[i]}, beginsAt
			if use.Active() {
				notBefore = now
			}
			if first, found := notices[use.Host.Name]; use.Ahead() && (!found || notBefore.Before(first.NotBefore.Time)) {
				notices[use.Host.Name] = v1alpha1.Planned{Host: use.Host.Name, Maintenance: m.Name, NotBefore: metav1.NewTime(notBefore)}
			}
		}
	}

	var writes []write
	for key, v := range s.vmis {
		var wanted *v1alpha1.Planned
		if notice, found := notices[v.Host]; found && !v.Ended() {
			notice.VMIUID = v.UID
			wanted = &notice
		}
		if !hasNotice(v, wanted, now) {
			writes = append(writes, write{key.String(), func(ctx context.Context) error { return annotation.WritePlanned(ctx, r.live, v.DeepCopy(), wanted) }})
		}
	}
	return writes
}

// hasNotice takes any two times that have passed for the same, so that a notice is not written again as time goes by.
func hasNotice(v *vmi.VMI, wanted *v1alpha1.Planned, now time.Time) bool {
	if wanted == nil {
		return !metav1.HasAnnotation(v.ObjectMeta, v1alpha1.PlannedAnnotation)
	}
	shown := annotation.Planned(v)
	return shown != nil && shown.Maintenance == wanted.Maintenance &&
		(shown.NotBefore.Unix() == wanted.NotBefore.Unix() || !shown.NotBefore.After(now) && !wanted.NotBefore.After(now))
}
