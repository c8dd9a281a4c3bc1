package policy

import (
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// HooksAt returns the policy's hooks for a point, in order.
func (p *Policy) HooksAt(point v1alpha1.HookPoint) []*v1alpha1.Hook {
	var hooks []*v1alpha1.Hook
	for i := 0; p != nil && i < len(p.Hooks); i++ {
		if p.Hooks[i].When == point {
			hooks = append(hooks, &p.Hooks[i])
		}
	}
	return hooks
}

// HookFor returns the hook that a run belongs to, or nil if the policy no longer has it.
func (p *Policy) HookFor(run *v1alpha1.HookStatus) *v1alpha1.Hook {
	for _, hook := range p.HooksAt(run.When) {
		if hook.Name == run.Name {
			return hook
		}
	}
	return nil
}

// HookTimeout returns the hook's timeout, or the default.
func HookTimeout(hook *v1alpha1.Hook) time.Duration {
	return durationOr(hook.Timeout, 10*time.Minute)
}

// HookBlocksOnFailure reports whether the hook's failure holds the evacuation.
func HookBlocksOnFailure(hook *v1alpha1.Hook) bool {
	return hook.When != v1alpha1.HookFinished && hook.OnFailure != v1alpha1.FailureContinue
}
