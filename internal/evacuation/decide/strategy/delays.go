package strategy

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/phrase"
)

// Delay returns the window, notice or hold on the Node that its drain would wait for, if any.
func (e *Evaluation) Delay() Result { return e.Run(awaitWindow, awaitNotice, awaitNodeHold) }

// HoldOf returns the wait that the pods' annotations ask for, if any.
func (e *Evaluation) HoldOf(pods []workload.Pod) Result { return awaitHoldsOf(e, pods) }

func awaitWindow(e *Evaluation) Result {
	opening := e.Policy.Windows.NextOpen(e.Now)
	if e.waitsAreOver() || !opening.After(e.Now) {
		return Result{}
	}
	return e.waitWithinDeadline(opening, v1alpha1.ReasonOutsideWindow,
		"The next window of policy %s opens at %s", e.Policy.Name, opening.Format(time.RFC3339))
}

func awaitNodeHold(e *Evaluation) Result {
	value, held := e.Node.Annotations[v1alpha1.HoldUntilAnnotation]
	if !held {
		return Result{}
	}
	return awaitHolds(e, map[string]string{"Node " + e.Node.Name: value})
}

// awaitLastingPodHolds waits, ahead of the cordon, for the holds of long-running pods that were there before the
// notice. Such a hold can last for days, and meanwhile the node keeps serving and uses none of the budget.
// Other holds are waited for after the cordon, or new pods could keep bringing new ones.
func awaitLastingPodHolds(e *Evaluation) Result {
	if e.Pods == nil {
		return Result{Needs: snapshot.PartPods}
	}
	notifiedAt, notified := e.Status.TimeOf(v1alpha1.StepNotified)
	return awaitHoldsOf(e, workload.Filter(e.Pods.Holding, func(pod workload.Pod) bool {
		return e.Preview || !pod.RunsToCompletion && (!notified || pod.Created.Before(notifiedAt))
	}))
}

func awaitPodHolds(e *Evaluation) Result {
	if e.Pods == nil {
		return Result{Needs: snapshot.PartPods}
	}
	// A pod that ignores the cordon could otherwise renew its hold for ever.
	return awaitHoldsOf(e, workload.Filter(e.Pods.Holding, func(pod workload.Pod) bool { return !pod.RunsToCompletion || !pod.CameAfter(e.cordonedAt()) }))
}

func awaitHoldsOf(e *Evaluation, pods []workload.Pod) Result {
	holds := map[string]string{}
	for _, pod := range pods {
		if value, held := pod.Object.Annotations[v1alpha1.HoldUntilAnnotation]; held {
			holds["Pod "+pod.String()] = value
		}
	}
	result := awaitHolds(e, holds)
	jobs := workload.Filter(pods, func(pod workload.Pod) bool { return pod.RunsToCompletion && pod.DoNotDisrupt != "" })
	if !result.Stops() && len(jobs) > 0 && !e.waitsAreOver() {
		result = e.waitWithinDeadline(time.Time{}, v1alpha1.ReasonHeld, "Waiting for %s to finish, as the annotation %s asks", workload.Names(jobs), jobs[0].DoNotDisrupt)
	}
	if result.Stops() && e.Draining() {
		return result.pollSince(e.cordonedAt()) // No watch tells when the pod ends.
	}
	return result
}

// awaitHolds waits for the hold that ends last. A hold whose time cannot be read holds too, since its
// author meant it to.
func awaitHolds(e *Evaluation, holds map[string]string) Result {
	if e.waitsAreOver() {
		return Result{}
	}
	latest, latestHolder := e.Now, ""
	for _, holder := range slices.Sorted(maps.Keys(holds)) {
		end, err := time.Parse(time.RFC3339, strings.ToUpper(strings.TrimSpace(holds[holder])))
		if err != nil {
			return e.waitWithinDeadline(time.Time{}, v1alpha1.ReasonInvalidAnnotation,
				"%s has %s=%s, which is not an RFC 3339 time; write it like 2027-01-09T04:00:00Z, or remove it",
				holder, v1alpha1.HoldUntilAnnotation, phrase.Quote(holds[holder]))
		}
		if end.After(latest) {
			latest, latestHolder = end, holder
		}
	}
	if latestHolder == "" {
		return Result{}
	}
	return e.waitWithinDeadline(latest, v1alpha1.ReasonHeld, "%s holds the drain until %s", latestHolder, phrase.Time(latest))
}

// waitWithinDeadline returns a wait that the deadline cuts short. A zero end means that it has no end of its own.
func (e *Evaluation) waitWithinDeadline(end time.Time, reason v1alpha1.Reason, format string, args ...any) Result {
	result := Wait(reason, format, args...).until(end)
	if !e.WaitsEnd.IsZero() && (end.IsZero() || e.WaitsEnd.Before(end)) {
		result.Message += "; the deadline ends this wait at " + phrase.Time(e.WaitsEnd)
		result.Until = e.WaitsEnd
	}
	return result
}
