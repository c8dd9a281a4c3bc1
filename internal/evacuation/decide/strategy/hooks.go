package strategy

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
)

// A decision only asks for a hook, by adding it to the Evacuation's status, and reads its state from
// there. The hook controller creates the resources and updates that state.

// firstTryWithin bounds the wait for an Announced hook's resources to be created.
const firstTryWithin = 30 * time.Second

// Hooks returns the node's hooks: its policy's, and then the EvacuationHooks that select it.
func (e *Evaluation) Hooks() policy.Hooks { return e.hooksBeside(e.Policy) }

func (e *Evaluation) hooksBeside(p *policy.Policy) policy.Hooks {
	selected := e.selectedHooks()
	return selected[:min(len(selected), policy.MaxEvacuationHooks)].Beside(p)
}

// selectedHooks also goes by the saved labels, since the Node may be gone, or a hook may have relabelled it.
func (e *Evaluation) selectedHooks() policy.Hooks {
	switch saved := e.Status.HookLabels; {
	case len(e.EvacuationHooks) == 0:
		return nil
	case saved == nil || saved.Node == nil:
		return e.EvacuationHooks.Selecting(e.NodeLabels())
	case e.Node == nil:
		return e.EvacuationHooks.Selecting(saved.Node)
	default:
		return e.EvacuationHooks.Selecting(saved.Node, e.NodeLabels())
	}
}

// NoteHookLabels saves the labels that hooks select by and that their templates see, and the annotations that
// they copy, since the objects may be gone by the time a hook runs.
func NoteHookLabels(e *Evaluation) Result {
	hooks := e.Hooks()
	if len(hooks)+len(e.EvacuationHooks) == 0 || e.Preview {
		return Result{}
	}
	if e.Status.HookLabels == nil {
		if e.VMILabels == nil {
			return Result{Needs: snapshot.PartVMILabels}
		}
		e.Status.HookLabels = &v1alpha1.HookLabels{VMI: e.VMILabels, Node: e.NodeLabels()}
		if e.Machine != nil {
			e.Status.HookLabels.Machine = e.Machine.Labels
		}
	}
	for _, hook := range hooks {
		if saved := e.Status.HookLabels; e.Node != nil && hook.CopyFromNode != nil {
			saved.NodeAnnotations = labels.Merge(policy.Copied(e.Node.Annotations, hook.CopyFromNode.Annotations), saved.NodeAnnotations)
		}
	}
	return Result{}
}

// holdIfTooManyHooks holds, since leaving a hook out could lose what it protects.
func holdIfTooManyHooks(e *Evaluation) Result {
	if selected := len(e.selectedHooks()); selected > policy.MaxEvacuationHooks && !e.Forced {
		return Wait(v1alpha1.ReasonHookBlocked, "%d EvacuationHooks select the node, and the limit is %d; merge or remove some", selected, policy.MaxEvacuationHooks)
	}
	return Result{}
}

// callAnnouncedHooks starts them all at once. The move waits until each has had a first try at creating its
// resources, since none is created once the VM is leaving, and never for their results.
func callAnnouncedHooks(e *Evaluation) (result Result) {
	if e.Preview || e.Forced {
		return Result{}
	}
	for _, hook := range e.Hooks().At(v1alpha1.HookAnnounced) {
		if run := e.Status.Hook(hook.Name); run == nil || run.When != hook.When {
			callFor(e, hook)
		}
		run := e.Status.Hook(hook.Name)
		if end := run.StartedAt.Add(firstTryWithin); !run.Done && len(run.Resources) == 0 && e.Now.Before(end) {
			result = Wait(v1alpha1.ReasonHookRunning, "Hook %s is starting", hook.Name).until(end)
		}
	}
	return result
}

// awaitHooksWithoutPolicy is for a node whose drain is left to the Machine's controller. The VM goes as soon as that
// ends, so there is no moment for an AfterDrain hook.
func awaitHooksWithoutPolicy(e *Evaluation) Result {
	hooks := e.Hooks()
	for _, hook := range hooks.At(v1alpha1.HookAfterDrain) {
		if hook.Holds() {
			return Wait(v1alpha1.ReasonHookBlocked,
				"Hook %s must run after the drain, and with no policy Evacuator does not drain the node itself; select the node with an EvacuationPolicy", hook.Name)
		}
	}
	if len(hooks.At(v1alpha1.HookBeforeDrain)) == 0 {
		return Result{}
	}
	return e.Run(claim, awaitHooks(v1alpha1.HookBeforeDrain))
}

// HooksBegun reports whether a hook has been called for at the point.
func HooksBegun(status *v1alpha1.EvacuationStatus, point v1alpha1.HookPoint) bool {
	return slices.ContainsFunc(status.Hooks, func(run v1alpha1.HookStatus) bool { return run.When == point })
}

// awaitHooks runs the point's hooks one after another.
func awaitHooks(point v1alpha1.HookPoint) Stage {
	return func(e *Evaluation) Result {
		for _, hook := range e.Hooks().At(point) {
			if result := awaitHook(e, hook); result.Stops() && !e.Preview {
				return result
			}
		}
		return Result{}
	}
}

func awaitHook(e *Evaluation, hook *policy.Hook) Result {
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
	case run.State == v1alpha1.HookStateFailed && hook.Holds():
		return Wait(v1alpha1.ReasonHookBlocked, "Hook %s has failed, and onFailure is Wait: %s", hook.Name, run.Message)
	case run.State == v1alpha1.HookStateTimedOut && hook.Holds():
		return Wait(v1alpha1.ReasonHookBlocked, "Hook %s has not succeeded within %s, and onFailure is Wait: %s", hook.Name, hook.TimeLimit(), run.Message)
	case run.Message == "":
		return Wait(v1alpha1.ReasonHookRunning, "Hook %s is starting", hook.Name)
	default:
		return Wait(v1alpha1.ReasonHookRunning, "Waiting for hook %s: %s", hook.Name, run.Message).until(run.StartedAt.Add(hook.TimeLimit()))
	}
}

func callFor(e *Evaluation, hook *policy.Hook) {
	e.Status.Hooks = append(slices.DeleteFunc(e.Status.Hooks, func(run v1alpha1.HookStatus) bool { return run.Name == hook.Name }),
		v1alpha1.HookStatus{Name: hook.Name, When: hook.When, StartedAt: v1alpha1.NewInstant(e.Now), State: v1alpha1.HookStateRunning})
}

// AbandonHooks ends the runs that nothing waits for any more. Their resources stay until the record expires.
func AbandonHooks(e *Evaluation, why string) {
	for i := range e.Status.Hooks {
		if run := &e.Status.Hooks[i]; !run.Done && !announcing(run) {
			run.State, run.Done, run.Message = v1alpha1.HookStateAbandoned, true, why
		}
	}
}

// announcing is true for an Announced hook whose resources all exist. Nothing waited for it in the first
// place, so it is followed to its end.
func announcing(run *v1alpha1.HookStatus) bool {
	return run.When == v1alpha1.HookAnnounced && len(run.Resources) > 0 &&
		!slices.ContainsFunc(run.Resources, func(resource v1alpha1.HookResource) bool { return !resource.Created })
}

// resumeHooks restarts the hooks that were abandoned for a cancel or a forcing deadline that no longer
// applies.
func resumeHooks(e *Evaluation) {
	for i := range e.Status.Hooks {
		if run := &e.Status.Hooks[i]; run.State == v1alpha1.HookStateAbandoned && e.Hooks().For(run) != nil {
			run.State, run.Done, run.Message = v1alpha1.HookStateRunning, false, ""
		}
	}
}

// CallFinishedHooks starts all Finished hooks at once, since nothing waits for them.
func CallFinishedHooks(e *Evaluation) {
	for _, hook := range e.hooksBeside(e.Policies.Named(e.Status.Policy)).At(v1alpha1.HookFinished) {
		if !e.Preview {
			callFor(e, hook)
		}
	}
}
