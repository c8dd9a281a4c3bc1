package standing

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
	// heartbeatPatience is three missed beats, which also covers a change of leader.
	heartbeatPatience = 3 * time.Minute
	// answerPatience is how long a new request may go unanswered before that is news.
	answerPatience = 30 * time.Second
)

// FromVMI is the infra admin's side. It reports false for a VMI that has nothing to do with any evacuation.
func FromVMI(v *vmi.VMI, now time.Time) (Entry, bool) {
	entry := Entry{Host: v.Host, Namespace: v.Namespace, VMI: v.Name, UID: v.UID, Marked: predicate.Marked(v)}
	answer, unreadable := readAnswer(v)
	switch {
	case predicate.Asks(v):
		// A finished answer is about an earlier episode.
		if answer != nil && !answer.Phase.Finished() {
			entry.take(answer, now)
		}
		entry.ask(v, unreadable, now)
	case v.Mark != "" && v.Host != "" && !v.Ended():
		entry.Host, entry.Reason = v.Mark, ReasonStaleMark
		entry.Message = fmt.Sprintf("The mark names a host that the VM has left for %s, so nothing acts on it; kubectl evacuator cancel %s clears it", v.Host, v.Mark)
	case answer != nil:
		entry.take(answer, now)
	default:
		return Entry{}, false
	}
	return entry, true
}

// readAnswer takes an answer about another VMI for none.
func readAnswer(v *vmi.VMI) (*v1alpha1.Answer, error) {
	shown, err := annotation.ReadStatus(v)
	if shown == nil || shown.VMIUID != v.UID {
		return nil, err
	}
	return shown, nil
}

func (e *Entry) take(answer *v1alpha1.Answer, now time.Time) {
	e.Phase, e.Reason, e.Outcome, e.NeedsPerson = answer.Phase, answer.Reason, answer.Outcome, answer.Reason.NeedsPerson()
	e.StartedAt, e.Heartbeat = earliest(&answer.StartedAt), &answer.Heartbeat
	e.Until, e.Deadline, e.ForceAt = earliest(answer.Until), earliest(answer.Deadline), earliest(answer.ForceAt)
	e.Message = Explain(answer.Reason)
	if answer.Phase.Finished() {
		return
	}
	switch silence := now.Sub(answer.Heartbeat.Time); {
	case silence > heartbeatPatience:
		e.Message = fmt.Sprintf("The tenant's manager has been silent since %s; ask the tenant to run kubectl evacuator doctor", phrase.Time(answer.Heartbeat.Time))
		if answer.Reason != "" {
			e.Message += ". It last waited for " + string(answer.Reason)
		}
	case silence < -heartbeatPatience:
		e.Message = "The heartbeat lies in the future, so it does not show that the tenant's manager runs; check your clock and the tenant's"
	default:
		return
	}
	e.Reason, e.Until, e.NeedsPerson = ReasonHeartbeatStopped, nil, true
}

// ask adds what the VMI itself says, and explains the lack of an answer.
func (e *Entry) ask(v *vmi.VMI, unreadable error, now time.Time) {
	request, malformed := predicate.Request(v)
	if request != nil {
		e.Requested, e.StartedAt = true, earliest(e.StartedAt, &request.At)
		e.Deadline, e.ForceAt = earliest(e.Deadline, request.Deadline), earliest(e.ForceAt, request.Deadline)
	}
	if e.Phase != "" {
		return
	}
	switch mover := host.MoverOf(v, ""); {
	case mover == host.ClusterAPI:
		e.Reason = v1alpha1.ReasonManagedByClusterAPI
	case mover != host.Evacuator && mover != host.Unknown:
		e.Reason = v1alpha1.ReasonNotExternal
	case unreadable != nil:
		e.Reason, e.NeedsPerson = ReasonUnreadableAnswer, true
		e.Message = fmt.Sprintf("The annotation %s %v", v1alpha1.StatusAnnotation, unreadable)
		return
	case malformed != nil:
		e.Reason, e.NeedsPerson = v1alpha1.ReasonInvalidAnnotation, true
	default:
		e.Reason, e.NeedsPerson = ReasonNoAnswer, request == nil || now.Sub(request.At.Time) > answerPatience
		if !e.NeedsPerson {
			e.Message = "Waiting for the tenant's manager to answer"
			return
		}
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
