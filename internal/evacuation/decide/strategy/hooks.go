package strategy

import (
	"slices"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
)

// A decision only calls for a hook, by adding a run to the record, and reads how
// the run stands. Another controller creates the resources and updates the run.

// NoteHookLabels keeps the labels for the templates while the objects are still there.
func NoteHookLabels(t *Turn) Result {
	if t.Policy == nil || len(t.Policy.Hooks) == 0 || t.Status.HookLabels != nil || t.Preview {
		return Result{}
	}
	if t.VMILabels == nil {
		return Result{Needs: snapshot.PartVMILabels}
	}
	t.Status.HookLabels = &v1alpha1.HookLabels{VMI: t.VMILabels}
	if t.Machine != nil {
		t.Status.HookLabels.Machine = t.Machine.Labels
	}
	if t.Node != nil {
		t.Status.HookLabels.Node = t.Node.Labels
	}
	return Result{}
}

// HooksBegun reports whether a hook has been called for at the point.
func HooksBegun(status *v1alpha1.EvacuationStatus, point v1alpha1.HookPoint) bool {
	return slices.ContainsFunc(status.Hooks, func(run v1alpha1.HookStatus) bool { return run.When == point })
}

// awaitHooks runs the point's hooks one after another.
func awaitHooks(point v1alpha1.HookPoint) Stage {
	return func(t *Turn) Result {
		for _, hook := range t.Policy.HooksAt(point) {
			if result := awaitHook(t, hook); result.Stops() && !t.Preview {
				return result
			}
		}
		return Result{}
	}
}

func awaitHook(t *Turn, hook *v1alpha1.Hook) Result {
	run := t.Status.Hook(hook.Name)
	if run == nil || run.When != hook.When {
		// Like a step, a hook comes only after the claim is stored and checked again.
		if t.Record.Status.Claimed && !t.Preview {
			callFor(t, hook)
		}
		return Wait(v1alpha1.ReasonHookRunning, "Hook %s is starting", hook.Name)
	}
	switch {
	case run.Done:
		return Result{}
	case run.State == v1alpha1.HookStateFailed && policy.HookInsists(hook):
		return Wait(v1alpha1.ReasonHookBlocked, "Hook %s has failed, and onFailure is Wait: %s", hook.Name, run.Message)
	case run.State == v1alpha1.HookStateTimedOut && policy.HookInsists(hook):
		return Wait(v1alpha1.ReasonHookBlocked, "Hook %s has not succeeded within %s, and onFailure is Wait: %s", hook.Name, policy.HookTimeout(hook), run.Message)
	case run.Message == "":
		return Wait(v1alpha1.ReasonHookRunning, "Hook %s is starting", hook.Name)
	default:
		return Wait(v1alpha1.ReasonHookRunning, "Waiting for hook %s: %s", hook.Name, run.Message).until(run.StartedAt.Add(policy.HookTimeout(hook)))
	}
}

func callFor(t *Turn, hook *v1alpha1.Hook) {
	t.Status.Hooks = append(slices.DeleteFunc(t.Status.Hooks, func(run v1alpha1.HookStatus) bool { return run.Name == hook.Name }),
		v1alpha1.HookStatus{Name: hook.Name, When: hook.When, StartedAt: v1alpha1.NewInstant(t.Now), State: v1alpha1.HookStateRunning})
}

// AbandonHooks ends the runs that nothing waits for any more. Their resources stay until the record expires.
func AbandonHooks(t *Turn, why string) {
	for i := range t.Status.Hooks {
		if run := &t.Status.Hooks[i]; !run.Done {
			run.State, run.Done, run.Message = v1alpha1.HookStateAbandoned, true, why
		}
	}
}

// resumeHooks takes up the runs that were abandoned for a cancel or a deadline that has since been taken back.
func resumeHooks(t *Turn) {
	for i := range t.Status.Hooks {
		if run := &t.Status.Hooks[i]; run.State == v1alpha1.HookStateAbandoned && t.Policy.HookFor(run) != nil {
			run.State, run.Done, run.Message = v1alpha1.HookStateRunning, false, ""
		}
	}
}

// CallFinishedHooks calls for all of them at once, since nothing waits for them.
func CallFinishedHooks(t *Turn) {
	for _, hook := range t.Policies.Named(t.Status.Policy).HooksAt(v1alpha1.HookFinished) {
		if !t.Preview {
			callFor(t, hook)
		}
	}
}
