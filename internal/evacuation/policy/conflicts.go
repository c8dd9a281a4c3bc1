package policy

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// Conflict is a way in which one of a policy's settings defeats another.
type Conflict struct {
	Reason, Message string
}

// Conflicts returns what the policy's author is unlikely to have meant. The policy applies all the same.
func (p *Policy) Conflicts() []Conflict {
	var found []Conflict
	add := func(reason, format string, args ...any) {
		found = append(found, Conflict{reason, fmt.Sprintf(format, args...)})
	}

	waitsEnd := p.Deadline
	if p.Forces {
		waitsEnd -= Lead(p.Deadline)
	}
	if p.Deadline > 0 && p.Notice > waitsEnd {
		add(v1alpha1.CauseNoticeCutShort, "The notice is %s, but the deadline ends it after %s; shorten the notice or lengthen the deadline",
			duration.HumanDuration(p.Notice), duration.HumanDuration(waitsEnd))
	}
	if gap := p.Windows.LongestGap(); p.Deadline > 0 && gap > waitsEnd {
		add(v1alpha1.CauseWindowMayBeMissed, "The next window can be %s away, but the deadline ends the wait after %s, so nodes will be drained outside the windows; lengthen the deadline or add windows",
			duration.HumanDuration(gap), duration.HumanDuration(waitsEnd))
	}

	// Percentages round up, so only 0% comes to none.
	spare, _ := intstr.GetScaledValueFromIntOrPercent(&p.MaxUnavailable, 100, true)
	if spare == 0 && !p.Lists(v1alpha1.StrategyMigrate) && !p.Lists(v1alpha1.StrategyReplace) {
		add(v1alpha1.CauseBudgetNeverAllows, "maxUnavailable is 0, and %s takes a node away before another has come, so no node leaves until a deadline forces it; add Replace or raise maxUnavailable", p.Strategies[0])
	}
	if i := slices.Index(p.Strategies, v1alpha1.StrategyDelete); i >= 0 {
		for _, later := range p.Strategies[i+1:] {
			if later != v1alpha1.StrategyRestart {
				add(v1alpha1.CauseStrategyAfterDelete, "%s is listed after Delete, so it is never tried for a node whose Machine may be deleted; list it first", later)
			}
		}
	}
	return found
}
