// Package claim says what the HostMaintenances want a host's Node to show: who has it, its cordon,
// its taint, its label and its conditions. It derives all that from their statuses, and does no I/O.
//
// So a status is always written first, and the Node follows. After a crash at
// any point, the same statuses give the same Node.
package claim

import (
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/host"
)

// Use is one HostMaintenance's part in a host.
type Use struct {
	Maintenance *v1alpha1.HostMaintenance
	Host        *v1alpha1.HostStatus
}

// Uses returns the uses of each host, in the order of the maintenances.
func Uses(maintenances []*v1alpha1.HostMaintenance) map[string][]Use {
	uses := map[string][]Use{}
	for _, m := range maintenances {
		for i := range m.Status.Hosts {
			h := &m.Status.Hosts[i]
			uses[h.Name] = append(uses[h.Name], Use{m, h})
		}
	}
	return uses
}

func (u Use) deleted() bool { return u.Maintenance.DeletionTimestamp != nil }

// Active reports whether the host has begun, in a maintenance that is not being deleted.
func (u Use) Active() bool { return !u.deleted() && u.Host.Phase.Active() }

// Ahead reports whether the host's VMs will still have to leave it.
func (u Use) Ahead() bool {
	return u.Active() || !u.deleted() && u.Host.Phase == v1alpha1.HostPending && !u.Maintenance.Status.Phase.Finished()
}

// steers reports whether VMs should land on other hosts. Before the start they may as well stay spread out.
func (u Use) steers() bool { return u.Ahead() && u.Maintenance.Status.StartedAt != nil }

// Of returns the host's claim, or nil. One that is damaged belongs to no maintenance.
func Of(n *corev1.Node) *v1alpha1.HostClaim {
	text, found := n.Annotations[v1alpha1.MaintenanceAnnotation]
	if !found {
		return nil
	}
	claim := &v1alpha1.HostClaim{}
	if json.Unmarshal([]byte(text), claim) != nil {
		return &v1alpha1.HostClaim{}
	}
	return claim
}

// HeldBy reports whether the maintenance has claimed the host.
func HeldBy(n *corev1.Node, m *v1alpha1.HostMaintenance) bool {
	claim := Of(n)
	return claim != nil && claim.UID == m.UID
}

// Apply returns the Node as it should be. It does not change n.
func Apply(n *corev1.Node, uses []Use, now time.Time) *corev1.Node {
	wanted := n.DeepCopy()
	holder, abandoned := keepOrRelease(wanted, uses)
	// A claim that has just been released is stored before the next is made, so that the next finds the cordon as it was left.
	if i := slices.IndexFunc(uses, Use.Active); i >= 0 && Of(n) == nil {
		holder = &uses[i]
		take(wanted, *holder)
	}

	delete(wanted.Labels, v1alpha1.EmptyLabel)
	if isEmpty(wanted, holder) {
		metav1.SetMetaDataLabel(&wanted.ObjectMeta, v1alpha1.EmptyLabel, holder.Maintenance.Name)
	}
	host.SetSoftTaint(wanted, v1alpha1.MaintenancePendingTaint, slices.ContainsFunc(uses, Use.steers))
	setConditions(wanted, uses, holder, abandoned, now)
	return wanted
}

// keepOrRelease returns the use that still holds the host. If it releases a host
// that has to stay cordoned, it returns the name of the maintenance that has left it so.
func keepOrRelease(n *corev1.Node, uses []Use) (holder *Use, abandonedBy *string) {
	claim := Of(n)
	if claim == nil {
		return nil, nil
	}
	i := slices.IndexFunc(uses, func(u Use) bool { return u.Maintenance.UID == claim.UID })
	// Only an annotation that is made after a failure shows that a person has looked at it.
	if i >= 0 && uses[i].Host.Phase == v1alpha1.HostFailed && !claim.Failed {
		claim.Failed = true
		store(n, *claim)
		delete(n.Annotations, v1alpha1.MaintenanceDoneAnnotation)
	}
	if i >= 0 && (uses[i].Active() || !uses[i].deleted() && uses[i].Host.Phase == v1alpha1.HostFailed && n.Spec.Unschedulable) {
		return &uses[i], nil
	}
	delete(n.Annotations, v1alpha1.MaintenanceAnnotation)
	// Work that has begun may have left the host half patched, or about to reboot. Without the maintenance, that cannot be ruled out.
	if i < 0 || uses[i].Host.EmptyAt != nil && uses[i].Host.Phase != v1alpha1.HostDone {
		return nil, &claim.Name
	}
	if claim.Cordoned {
		n.Spec.Unschedulable = false
	}
	return nil, nil
}

// take claims the host. It cordons only a host whose drain is still to begin, and so never undoes a person's uncordon.
func take(n *corev1.Node, u Use) {
	claim := v1alpha1.HostClaim{Name: u.Maintenance.Name, UID: u.Maintenance.UID}
	if u.Host.Drain != nil && u.Host.Drain.State == nil {
		claim.Cordoned, n.Spec.Unschedulable = !n.Spec.Unschedulable, true
		// It would be about an earlier maintenance of this name.
		delete(n.Annotations, v1alpha1.MaintenanceDoneAnnotation)
	}
	store(n, claim)
}

func store(n *corev1.Node, claim v1alpha1.HostClaim) {
	text, _ := json.Marshal(claim) // This type always encodes.
	metav1.SetMetaDataAnnotation(&n.ObjectMeta, v1alpha1.MaintenanceAnnotation, string(text))
}

// isEmpty reports whether work may go on. It may not on a host that someone has uncordoned, since a VM could land there.
func isEmpty(n *corev1.Node, holder *Use) bool {
	return holder != nil && holder.Host.Phase == v1alpha1.HostEmpty && n.Spec.Unschedulable
}

// Settled reports whether the Node is as it should be.
func Settled(n *corev1.Node, uses []Use) bool {
	if !Shows(n) && !slices.ContainsFunc(uses, Use.Ahead) {
		return true
	}
	return equality.Semantic.DeepEqual(n, Apply(n, uses, time.Time{}))
}
