package strategy

import (
	"slices"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
)

// A decision only asks for a hook, by adding it to the Evacuation's status, and reads its state from
// there. The hook controller creates the resources and updates that state.

// NoteHookLabels saves the labels that hook templates see, since the objects may be gone by the time a
// hook runs.
func NoteHookLabels(e *Evaluation) Result {
	if e.Policy == nil || len(e.Policy.Hooks) == 0 || e.Status.HookLabels != nil || e.Preview {
		return Result{}
	}
	if e.VMILabels == nil {
		return Result{Needs: snapshot.PartVMILabels}
	}
	e.Status.HookLabels = &v1alpha1.HookLabels{VMI: e.VMILabels}
	if e.Machine != nil {
		e.Status.HookLabels.Machine = e.Machine.Labels
	}
	if e.Node != nil {
		e.Status.HookLabels.Node = e.Node.Labels
	}
	return Result{}
}

// HooksBegun reports whether a hook has been called for at the point.
func HooksBegun(status *v1alpha1.EvacuationStatus, point v1alpha1.HookPoint) bool {
	return slices.ContainsFunc(status.Hooks, func(run v1alpha1.HookStatus) bool { return run.When == point })
}

// awaitHooks runs the point's hooks one after another.
func awaitHooks(point v1alpha1.HookPoint) Stage {
	return func(e *Evaluation) Result {
		for _, hook := range e.Policy.HooksAt(point) {
			if result := awaitHook(e, hook); result.Stops() && !e.Preview {
				return result
			}
		}
		return Result{}
	}
}

func awaitHook(e *Evaluation, hook *v1alpha1.Hook) Result {
	run := e.Status.Hook(hook.Name)
	if run == nil || run.When != hook.When {
		// Like a step, a hook comes only after the claim is stored and checked again.
		if e.Record.Status.Claimed && !e.Preview {
			callFor(e, hook)
		}
		return Wait(v1alpha1.ReasonHookRunning, "Hook %s is starting", hook.Name)
	}
	switch {
	case run.Done:
		return Result{}
	case run.State == v1alpha1.HookStateFailed && policy.HookBlocksOnFailure(hook):
		return Wait(v1alpha1.ReasonHookBlocked, "Hook %s has failed, and onFailure is Wait: %s", hook.Name, run.Message)
	case run.State == v1alpha1.HookStateTimedOut && policy.HookBlocksOnFailure(hook):
		return Wait(v1alpha1.ReasonHookBlocked, "Hook %s has not succeeded within %s, and onFailure is Wait: %s", hook.Name, policy.HookTimeout(hook), run.Message)
	case run.Message == "":
		return Wait(v1alpha1.ReasonHookRunning, "Hook %s is starting", hook.Name)
	default:
		return Wait(v1alpha1.ReasonHookRunning, "Waiting for hook %s: %s", hook.Name, run.Message).until(run.StartedAt.Add(policy.HookTimeout(hook)))
	}
}

func callFor(e *Evaluation, hook *v1alpha1.Hook) {
	e.Status.Hooks = append(slices.DeleteFunc(e.Status.Hooks, func(run v1alpha1.HookStatus) bool { return run.Name == hook.Name }),
		v1alpha1.HookStatus{Name: hook.Name, When: hook.When, StartedAt: v1alpha1.NewInstant(e.Now), State: v1alpha1.HookStateRunning})
}

// AbandonHooks ends the runs that nothing waits for any more. Their resources stay until the record expires.
func AbandonHooks(e *Evaluation, why string) {
	for i := range e.Status.Hooks {
		if run := &e.Status.Hooks[i]; !run.Done {
			run.State, run.Done, run.Message = v1alpha1.HookStateAbandoned, true, why
		}
	}
}

// resumeHooks restarts the hooks that were abandoned for a cancel or a forcing deadline that no longer
// applies.
func resumeHooks(e *Evaluation) {
	for i := range e.Status.Hooks {
		if run := &e.Status.Hooks[i]; run.State == v1alpha1.HookStateAbandoned && e.Policy.HookFor(run) != nil {
			run.State, run.Done, run.Message = v1alpha1.HookStateRunning, false, ""
		}
	}
}

// CallFinishedHooks starts all Finished hooks at once, since nothing waits for them.
func CallFinishedHooks(e *Evaluation) {
	for _, hook := range e.Policies.Named(e.Status.Policy).HooksAt(v1alpha1.HookFinished) {
		if !e.Preview {
			callFor(e, hook)
		}
	}
}
