package policy

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// MaxEvacuationHooks is how many may select one node. It bounds the size of an Evacuation.
const MaxEvacuationHooks = 16

// Hook is a policy's hook, or an EvacuationHook.
type Hook struct {
	v1alpha1.Hook
	// Fault is what is wrong with an EvacuationHook's selector. The hook then fails on every node that it might have meant.
	Fault error

	selector labels.Selector
}

// TimeLimit returns the hook's timeout, or the default.
func (h *Hook) TimeLimit() time.Duration { return durationOr(h.Timeout, 10*time.Minute) }

// Holds reports whether the hook's failure holds the evacuation.
func (h *Hook) Holds() bool {
	return (h.When == v1alpha1.HookBeforeDrain || h.When == v1alpha1.HookAfterDrain) && h.OnFailure != v1alpha1.FailureContinue
}

// Hooks are in the order in which they run.
type Hooks []*Hook

// NewHooks resolves EvacuationHooks, and orders them by name.
func NewHooks(objects []v1alpha1.EvacuationHook) Hooks {
	var hooks Hooks
	for i := range objects {
		hook := &Hook{Hook: objects[i].Hook()}
		hook.selector, hook.Fault = readableSelector(objects[i].Spec.NodeSelector)
		hooks = append(hooks, hook)
	}
	slices.SortFunc(hooks, func(a, b *Hook) int { return cmp.Compare(a.Name, b.Name) })
	return hooks
}

// Selecting returns the EvacuationHooks that select a node which has, or had, one of these sets of labels.
func (h Hooks) Selecting(nodeLabels ...map[string]string) Hooks {
	return h.where(func(hook *Hook) bool {
		return slices.ContainsFunc(nodeLabels, func(set map[string]string) bool { return hook.selector.Matches(labels.Set(set)) })
	})
}

// Beside returns the hooks of the policy, which may be nil, followed by those of these whose names it has not taken.
func (h Hooks) Beside(p *Policy) Hooks {
	if p == nil {
		return h
	}
	return slices.Concat(p.Hooks, h.where(func(hook *Hook) bool { return p.Hooks.Named(hook.Name) == nil }))
}

// At returns the hooks for a point.
func (h Hooks) At(point v1alpha1.HookPoint) Hooks {
	return h.where(func(hook *Hook) bool { return hook.When == point })
}

// For returns the hook that a run belongs to, or nil if there is none any more.
func (h Hooks) For(run *v1alpha1.HookStatus) *Hook { return h.At(run.When).Named(run.Name) }

// Named returns the hook of that name, or nil.
func (h Hooks) Named(name string) *Hook {
	if i := slices.IndexFunc(h, func(hook *Hook) bool { return hook.Name == name }); i >= 0 {
		return h[i]
	}
	return nil
}

func (h Hooks) where(keep func(*Hook) bool) Hooks {
	return slices.DeleteFunc(slices.Clone(h), func(hook *Hook) bool { return !keep(hook) })
}

// Copied returns the labels or annotations that the patterns name. Evacuator's own are never copied.
func Copied(from map[string]string, patterns []v1alpha1.KeyPattern) map[string]string {
	copied := map[string]string{}
	for key, value := range from {
		named := slices.ContainsFunc(patterns, func(pattern v1alpha1.KeyPattern) bool {
			prefix, open := strings.CutSuffix(string(pattern), "*")
			return key == prefix || open && strings.HasPrefix(key, prefix)
		})
		if named && !strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/") {
			copied[key] = value
		}
	}
	return copied
}
