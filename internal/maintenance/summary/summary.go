// Package summary adds up the history in a HostMaintenance's status, for each host and each tenant. It does no I/O.
package summary

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// Maintenance is how far a HostMaintenance has come, and what has happened so far.
type Maintenance struct {
	Name string    `json:"name"`
	UID  types.UID `json:"uid"`
	// Phase is empty until a hub has picked the maintenance up.
	Phase v1alpha1.MaintenancePhase `json:"phase,omitempty"`
	// Reason and Message are those of the condition Ready.
	Reason  v1alpha1.MaintenanceReason `json:"reason,omitempty"`
	Message string                     `json:"message,omitempty"`
	// Stalled is true if the maintenance waits for a person or a pause.
	Stalled bool `json:"stalled"`
	// Observed is false while no hub has acted on the present spec.
	Observed bool `json:"observed"`
	Deleting bool `json:"deleting,omitempty"`

	CreatedAt v1alpha1.Instant `json:"createdAt"`
	// Ran is nil until the maintenance has started.
	Ran *Period `json:"ran,omitempty"`
	// AsOf is the time of the summary.
	AsOf v1alpha1.Instant `json:"asOf"`

	Total  int `json:"total"`
	Done   int `json:"done"`
	Failed int `json:"failed"`
	// Skipped counts the hosts that were skipped at least once, and Merged those whose history has lost detail.
	Skipped int `json:"skipped"`
	Merged  int `json:"merged"`
	Sums

	// Hosts are in the order in which they began.
	Hosts   []*Host   `json:"hosts"`
	Tenants []*Tenant `json:"tenants"`
}

// Tenant is the history of the VMs in one namespace.
type Tenant struct {
	// Namespace is empty for the tenants whose entries were merged. If there is such a Tenant, the sums of the others may be too low.
	Namespace string `json:"namespace,omitempty"`
	// Hosts counts the hosts that its VMs have left or waited on.
	Hosts int `json:"hosts"`
	Sums
}

// Of sums up a maintenance in any phase. The result shares memory with it.
func Of(m *v1alpha1.HostMaintenance, now time.Time) *Maintenance {
	status := &m.Status
	s := &Maintenance{
		Name: m.Name, UID: m.UID, Phase: status.Phase, Stalled: meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionStalled),
		Observed: status.Phase != "" && status.ObservedGeneration == m.Generation, Deleting: m.DeletionTimestamp != nil,
		CreatedAt: v1alpha1.NewInstant(m.CreationTimestamp.Time), Ran: newPeriod(status.StartedAt, status.FinishedAt, now), AsOf: v1alpha1.NewInstant(now),
		Total: len(status.Hosts), Hosts: []*Host{}, Tenants: []*Tenant{},
	}
	if ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady); ready != nil {
		s.Reason, s.Message = v1alpha1.MaintenanceReason(ready.Reason), ready.Message
	}
	tenants := map[string]*Tenant{}
	for i := range status.Hosts {
		h := newHost(&status.Hosts[i], now)
		s.addHost(h)
		s.addHistory(h, &status.Hosts[i], tenants, now)
	}
	slices.SortFunc(s.Hosts, compareHosts)
	s.Tenants = slices.AppendSeq(s.Tenants, maps.Values(tenants))
	slices.SortFunc(s.Tenants, func(a, b *Tenant) int { return compareNamespaces(a.Namespace, b.Namespace) })
	return s
}

func (s *Maintenance) addHost(h *Host) {
	s.Hosts = append(s.Hosts, h)
	switch h.Phase {
	case v1alpha1.HostDone:
		s.Done++
	case v1alpha1.HostFailed:
		s.Failed++
	}
	if h.Skipped != nil {
		s.Skipped++
	}
	if h.Merged {
		s.Merged++
	}
}

func (s *Maintenance) addHistory(h *Host, status *v1alpha1.HostStatus, tenants map[string]*Tenant, now time.Time) {
	shares := map[string]*Share{}
	// sumsOf returns every sum that an entry of this host and namespace counts towards.
	sumsOf := func(namespace string) []*Sums {
		if tenants[namespace] == nil {
			tenants[namespace] = &Tenant{Namespace: namespace}
		}
		if shares[namespace] == nil {
			shares[namespace] = &Share{Namespace: namespace}
			tenants[namespace].Hosts++
		}
		return []*Sums{&s.Sums, &h.Sums, &tenants[namespace].Sums, &shares[namespace].Sums}
	}
	for _, move := range status.Moves {
		for _, sums := range sumsOf(move.Namespace) {
			sums.addMove(move)
		}
		shares[move.Namespace].Moves = append(shares[move.Namespace].Moves, move)
	}
	for _, wait := range status.Waits {
		for _, sums := range sumsOf(wait.Namespace) {
			sums.addWait(wait.Reason, int64(wait.Seconds))
		}
	}
	for _, vm := range h.Leaving {
		for _, sums := range sumsOf(vm.Namespace) {
			if vm.Reason != "" {
				sums.addWait(vm.Reason, secondsBetween(vm.Since.Time, now))
			}
		}
	}
	h.Tenants = slices.SortedFunc(maps.Values(shares), func(a, b *Share) int { return compareNamespaces(a.Namespace, b.Namespace) })
}
