package progress

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

const (
	// heartbeatTimeout allows for three missed heartbeats, which also covers a change of leader.
	heartbeatTimeout = 3 * time.Minute
	// firstStatusTimeout is how long a manager may take to write its first status before a person should look.
	firstStatusTimeout = 30 * time.Second
	// clockSkew is how far a host's clock may be ahead of a manager's.
	clockSkew = 10 * time.Second
)

// FromVMI describes an evacuation as the infra admin sees it. It returns false for a VMI that has none.
// The entry has no host if the VM has migrated since the evacuation began.
func FromVMI(v *vmi.VMI, now time.Time) (Entry, bool) {
	entry := Entry{Host: v.Host, Namespace: v.Namespace, VMI: v.Name, UID: v.UID, Marked: predicate.Marked(v)}
	status, unreadable := readStatus(v)
	switch {
	case predicate.Asks(v):
		// A finished status is about an earlier evacuation of this VMI.
		if status != nil && !status.Phase.Finished() {
			entry.addStatus(status, now)
		}
		entry.addRequest(v, unreadable, now)
		entry.addProvider(v)
	case v.Mark != "" && v.Host != "" && !v.Ended():
		entry.Host, entry.Reason = v.Mark, ReasonStaleMark
		entry.Message = fmt.Sprintf("The VM has moved to host %s, so nothing acts on the mark for its old host; kubectl evacuator cancel %s clears it", v.Host, v.Mark)
	case status != nil:
		entry.addStatus(status, now)
		if status.Outcome == v1alpha1.OutcomeMigrated || migratedSince(v, status.StartedAt.Time) {
			entry.Host = ""
		}
	default:
		return Entry{}, false
	}
	return entry, true
}

// LeftByLastMigration reports whether the VMI's last migration is the one that its status annotation is about.
// The source of that migration is then the evacuation's host.
func LeftByLastMigration(v *vmi.VMI) bool {
	status, _ := readStatus(v)
	return status != nil && migratedSince(v, status.StartedAt.Time) && (!status.Phase.Finished() || !v.MigratedAt.After(status.Heartbeat.Add(clockSkew)))
}

func migratedSince(v *vmi.VMI, since time.Time) bool {
	return !v.MigratedAt.IsZero() && !v.MigratedAt.Before(since)
}

// readStatus ignores a status that is about an earlier VMI of the same name.
func readStatus(v *vmi.VMI) (*v1alpha1.Answer, error) {
	status, err := annotation.ReadStatus(v)
	if status == nil || status.VMIUID != v.UID {
		return nil, err
	}
	return status, nil
}

func (e *Entry) addStatus(status *v1alpha1.Answer, now time.Time) {
	e.Phase, e.Reason, e.Outcome, e.NeedsPerson = status.Phase, status.Reason, status.Outcome, status.Reason.NeedsPerson()
	e.StartedAt, e.Heartbeat = earliest(&status.StartedAt), &status.Heartbeat
	e.Until, e.Deadline, e.ForceAt = earliest(status.Until), earliest(status.Deadline), earliest(status.ForceAt)
	e.Message = Explain(status.Reason)
	if status.Phase.Finished() {
		return
	}
	switch age := now.Sub(status.Heartbeat.Time); {
	case age > heartbeatTimeout:
		e.Message = fmt.Sprintf("The tenant's manager has not updated its status since %s; ask the tenant to run kubectl evacuator doctor", phrase.Time(status.Heartbeat.Time))
		if status.Reason != "" {
			e.Message += ". It last waited for " + string(status.Reason)
		}
	case age < -heartbeatTimeout:
		e.Message = "The heartbeat lies in the future, so it does not show that the tenant's manager runs; check your clock and the tenant's"
	default:
		return
	}
	e.Reason, e.Until, e.NeedsPerson = ReasonHeartbeatStopped, nil, true
}

// addRequest adds the request's times. If no manager has reported a status, it says why.
func (e *Entry) addRequest(v *vmi.VMI, unreadable error, now time.Time) {
	request, malformed := predicate.Request(v)
	if request != nil {
		e.Requested, e.StartedAt = true, earliest(e.StartedAt, &request.At)
		e.Deadline, e.ForceAt = earliest(e.Deadline, request.Deadline), earliest(e.ForceAt, request.Deadline)
	}
	if e.Phase != "" {
		return
	}
	switch mover := host.MoverOf(v, ""); {
	case mover != host.Evacuator && mover != host.ClusterAPI && mover != host.Unknown:
		e.Reason = v1alpha1.ReasonNotExternal
	case unreadable != nil:
		e.Reason, e.NeedsPerson = ReasonUnreadableAnswer, true
		e.Message = fmt.Sprintf("The annotation %s %v", v1alpha1.StatusAnnotation, unreadable)
		return
	case malformed != nil:
		e.Reason, e.NeedsPerson = v1alpha1.ReasonInvalidAnnotation, true
	case request != nil && now.Sub(request.At.Time) <= firstStatusTimeout:
		e.Phase, e.Message = v1alpha1.PhaseWaiting, "The tenant's manager has been asked to move it"
		return
	default:
		e.Reason, e.NeedsPerson = ReasonNoAnswer, true
	}
	e.Message = Explain(e.Reason)
}

// earliest returns nil if none of the times is set.
func earliest(times ...*metav1.Time) *metav1.Time {
	var first *metav1.Time
	for _, t := range times {
		if !t.IsZero() && (first == nil || t.Before(first)) {
			first = t
		}
	}
	return first
}
