// Package progress says how far an evacuation has come, and what it waits for.
// The infra admin learns that from the annotations on the VMI, and the tenant
// from the Evacuation. The package reads no cluster.
package progress

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// No manager reports these reasons. They describe a status annotation that is missing or cannot be relied on.
const (
	// ReasonNoAnswer means that no manager has written a status annotation for the mark or request.
	ReasonNoAnswer v1alpha1.Reason = "NoAnswer"
	// ReasonHeartbeatStopped means that the manager has stopped renewing its status annotation.
	ReasonHeartbeatStopped v1alpha1.Reason = "HeartbeatStopped"
	// ReasonUnreadableAnswer means that the status annotation is malformed, too large or of a newer version.
	ReasonUnreadableAnswer v1alpha1.Reason = "UnreadableAnswer"
	// ReasonStaleMark means that the mark names a host that the VMI has left.
	ReasonStaleMark v1alpha1.Reason = "StaleMark"
)

// Entry is the state of one VM's evacuation. Fields that cannot be known are empty.
type Entry struct {
	// Host is the one that the VM must leave, or has left.
	Host      string    `json:"host"`
	Namespace string    `json:"namespace"`
	VMI       string    `json:"vmi"`
	UID       types.UID `json:"vmiUID"`
	// Node and Evacuation are known only from the user cluster.
	Node       string `json:"node,omitempty"`
	Evacuation string `json:"evacuation,omitempty"`
	// Marked and Requested are known only from the infra cluster.
	Marked    bool `json:"marked,omitempty"`
	Requested bool `json:"requested,omitempty"`

	Phase   v1alpha1.Phase   `json:"phase,omitempty"`
	Reason  v1alpha1.Reason  `json:"reason,omitempty"`
	Outcome v1alpha1.Outcome `json:"outcome,omitempty"`
	Message string           `json:"message,omitempty"`
	// NeedsPerson is true if waiting alone will not get the VM off its host.
	NeedsPerson bool `json:"needsPerson"`
	// Workloads are those that the evacuation forced or left Pending. They are known only from the user cluster.
	Workloads []v1alpha1.WorkloadStatus `json:"workloads,omitempty"`

	StartedAt *metav1.Time `json:"startedAt,omitempty"`
	Until     *metav1.Time `json:"until,omitempty"`
	Deadline  *metav1.Time `json:"deadline,omitempty"`
	ForceAt   *metav1.Time `json:"forceAt,omitempty"`
	Heartbeat *metav1.Time `json:"heartbeat,omitempty"`
	// FinishedAt is known only from the user cluster.
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`
}

// Name is the VMI's namespace and name.
func (e Entry) Name() string { return e.Namespace + "/" + e.VMI }

// FromRecord describes an evacuation as the tenant sees it.
func FromRecord(record *v1alpha1.Evacuation) Entry {
	spec, status := &record.Spec, &record.Status
	entry := Entry{
		Host: spec.Host, Namespace: spec.VMI.Namespace, VMI: spec.VMI.Name, UID: spec.VMI.UID, Evacuation: record.Name,
		Phase: cmp.Or(status.Phase, v1alpha1.PhaseWaiting), Outcome: status.Outcome,
		StartedAt: new(metav1.NewTime(spec.StartedAt.Time)), Deadline: status.Deadline, ForceAt: status.ForceAt,
	}
	if status.Node != nil {
		entry.Node = status.Node.Name
	}
	if at, finished := status.TimeOf(v1alpha1.StepFinished); finished {
		entry.FinishedAt = new(metav1.NewTime(at))
	}
	for _, w := range status.Workloads {
		if w.State == v1alpha1.WorkloadForced || w.State == v1alpha1.WorkloadPending {
			entry.Workloads = append(entry.Workloads, w)
		}
	}
	if blocker := status.Blocker; blocker != nil {
		entry.Reason, entry.Message, entry.Until, entry.NeedsPerson = blocker.Reason, blocker.Message, blocker.Until, blocker.Reason.NeedsPerson()
	} else if ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady); ready != nil {
		entry.Message = ready.Message
	}
	return entry
}

// LatestUnderPolicy returns the newest Evacuation of a Node under a policy, or nil. Its condition
// Unchecked is the latest word on the manager's optional rights, since only such a one needs them.
func LatestUnderPolicy(records []v1alpha1.Evacuation) *v1alpha1.Evacuation {
	var latest *v1alpha1.Evacuation
	for i := range records {
		record := &records[i]
		if record.Status.Reached(v1alpha1.StepNotified) && (latest == nil || record.Spec.StartedAt.After(latest.Spec.StartedAt.Time)) {
			latest = record
		}
	}
	return latest
}

// Join merges the entries from VMIs with those from Evacuations. An Evacuation has more
// detail and so wins, unless the VMI shows that the manager has stopped updating it.
func Join(fromVMIs, fromRecords []Entry) []Entry {
	joined := slices.Clone(fromVMIs)
	for _, record := range fromRecords {
		i := slices.IndexFunc(joined, func(e Entry) bool {
			return e.UID == record.UID && e.Evacuation == "" && e.Reason != ReasonStaleMark && e.Phase.Finished() == record.Phase.Finished()
		})
		switch {
		case i < 0:
			joined = append(joined, record)
		case joined[i].Reason == ReasonHeartbeatStopped || joined[i].Reason == v1alpha1.ReasonUserClusterUnreachable:
			joined[i].Node, joined[i].Evacuation = record.Node, record.Evacuation
		default:
			record.Marked, record.Requested, record.Heartbeat = joined[i].Marked, joined[i].Requested, joined[i].Heartbeat
			joined[i] = record
		}
	}
	Sort(joined)
	return joined
}

// Sort orders entries by host and VM.
func Sort(entries []Entry) {
	slices.SortStableFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.VMI, b.VMI), cmp.Compare(a.Evacuation, b.Evacuation))
	})
}
