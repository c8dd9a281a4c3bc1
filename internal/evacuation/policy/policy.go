// Package policy turns EvacuationPolicies into rules with every default filled
// in, and finds the one that governs a node.
package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// Policy is an EvacuationPolicy that is ready for use.
type Policy struct {
	Name     string
	Priority int32
	Created  time.Time
	// Fault is what is wrong with the policy. A faulty policy still governs its
	// nodes, and holds them: letting them fall to no policy would delete their Machines at once.
	Fault error

	Strategies                                          []v1alpha1.Strategy
	MaxUnavailable, MaxSurge                            intstr.IntOrString
	MigrateTimeout, ReplaceTimeout, VolumeDetachTimeout time.Duration
	Notice                                              time.Duration
	Windows                                             Schedule
	// PodReadyTimeout is zero if evictions are not paced.
	PodReadyTimeout                         time.Duration
	DiscardLocalVolumes, SurgeSingleReplica bool
	// Deadline is zero if there is none.
	Deadline time.Duration
	Forces   bool
	// Hooks are not checked here. A broken one fails when it runs, and its onFailure decides.
	Hooks Hooks

	selector labels.Selector
}

// Resolve fills in the defaults of the CRD, so that a policy that never passed
// through an API server means the same, and checks what the schema cannot.
func Resolve(object *v1alpha1.EvacuationPolicy) *Policy {
	spec := &object.Spec
	p := &Policy{
		Name:                object.Name,
		Priority:            spec.Priority,
		Created:             object.CreationTimestamp.Time,
		Strategies:          spec.Strategies,
		MaxUnavailable:      ptr.Deref(spec.MaxUnavailable, intstr.FromInt32(1)),
		MaxSurge:            ptr.Deref(spec.MaxSurge, intstr.FromString("100%")),
		MigrateTimeout:      durationOr(spec.Migrate.Timeout, 15*time.Minute),
		ReplaceTimeout:      durationOr(spec.Replace.Timeout, 20*time.Minute),
		VolumeDetachTimeout: durationOr(spec.Drain.VolumeDetachTimeout, 5*time.Minute),
		PodReadyTimeout:     durationOr(spec.Drain.PodReadyTimeout, 5*time.Minute),
		DiscardLocalVolumes: spec.Drain.LocalVolumes == v1alpha1.LocalVolumesDiscard,
		SurgeSingleReplica:  spec.Drain.Surge == v1alpha1.SurgeSingleReplica,
		Notice:              durationOr(spec.Notice, 0),
		Deadline:            durationOr(spec.Deadline, 0),
		Forces:              spec.OnDeadline == v1alpha1.DeadlineForce,
	}
	if len(p.Strategies) == 0 {
		p.Strategies = []v1alpha1.Strategy{v1alpha1.StrategyMigrate, v1alpha1.StrategyReplace, v1alpha1.StrategyDelete}
	}
	for _, hook := range spec.Hooks {
		p.Hooks = append(p.Hooks, &Hook{Hook: hook})
	}
	var selectorFault, windowFault error
	p.selector, selectorFault = readableSelector(spec.NodeSelector)
	p.Windows, windowFault = ParseWindows(spec.Windows)
	p.Fault = cmp.Or(selectorFault, windowFault)
	return p
}

// Lists reports whether the policy has a strategy.
func (p *Policy) Lists(strategy v1alpha1.Strategy) bool {
	return p != nil && slices.Contains(p.Strategies, strategy)
}

// Lead is how long a graceful drain gets ahead of a forcing deadline, given all the time that there was.
// Windows, notice and holds end that much earlier.
func Lead(available time.Duration) time.Duration { return min(max(available/2, 0), 15*time.Minute) }

func durationOr(duration *metav1.Duration, fallback time.Duration) time.Duration {
	if duration == nil {
		return fallback
	}
	return duration.Duration
}

// readableSelector leaves out malformed terms. A faulty policy then selects, and holds, every node that it
// might have meant.
func readableSelector(selector metav1.LabelSelector) (labels.Selector, error) {
	var terms []metav1.LabelSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		terms = append(terms, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{selector.MatchLabels[key]}})
	}
	var fault error
	var readable []labels.Requirement
	for _, term := range append(terms, selector.MatchExpressions...) {
		parsed, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{term}})
		if err != nil {
			fault = cmp.Or(fault, fmt.Errorf("spec.nodeSelector: %w", err))
			continue
		}
		requirements, _ := parsed.Requirements()
		readable = append(readable, requirements...)
	}
	return labels.NewSelector().Add(readable...), fault
}

// Set is a cluster's policies in order of precedence.
type Set []*Policy

// NewSet resolves and orders policies: the highest priority first, then by name.
func NewSet(objects []v1alpha1.EvacuationPolicy) Set {
	var set Set
	for i := range objects {
		set = append(set, Resolve(&objects[i]))
	}
	slices.SortFunc(set, func(a, b *Policy) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Name, b.Name))
	})
	return set
}

// For returns the policy that governs a node with these labels, or nil.
func (s Set) For(nodeLabels map[string]string) *Policy {
	for _, p := range s {
		if p.selector.Matches(labels.Set(nodeLabels)) {
			return p
		}
	}
	return nil
}

// Named returns the policy of that name, or nil.
func (s Set) Named(name string) *Policy {
	for _, p := range s {
		if p.Name == name {
			return p
		}
	}
	return nil
}
