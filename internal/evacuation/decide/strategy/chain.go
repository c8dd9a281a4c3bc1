package strategy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
)

// A strategy is one way to get a VMI off its host.
type strategy interface {
	// obstacle says why the strategy cannot apply. It is empty if it can.
	obstacle(t *Turn) (why string, needs snapshot.Part)
	// advance always stops. The last strategy that can apply must wait rather than give up.
	advance(t *Turn, last bool) Result
}

var strategies = map[v1alpha1.Strategy]strategy{
	v1alpha1.StrategyMigrate: migrate{},
	v1alpha1.StrategyReplace: replace{},
	v1alpha1.StrategyDelete:  remove{},
	v1alpha1.StrategyRestart: restart{},
}

// Advance takes the evacuation forward with the first strategy that can apply and has not given up.
func Advance(t *Turn) Result {
	forgetWhatIsUndone(t)
	return t.Run(giveNotice, joinPool, awaitOthersMigration, runChain)
}

// forgetWhatIsUndone keeps the record true where a mark has come back in the middle of a cancel.
func forgetWhatIsUndone(t *Turn) {
	if t.Status.Reached(v1alpha1.StepCancelStarted) && t.Status.Migration != nil && t.Status.Migration.Failure == "" {
		t.Status.Migration = nextTry(t)
	}
	t.Status.Retract(v1alpha1.StepCancelStarted)
	if !t.draining() {
		t.Status.Retract(v1alpha1.StepCordoned, v1alpha1.StepDrained)
	}
	if !t.detached() {
		t.Status.Retract(v1alpha1.StepDetached, v1alpha1.StepReplaced)
		t.Status.ReplacementNode = ""
	}
	if !t.Forced {
		t.Status.Retract(v1alpha1.StepForced)
		resumeHooks(t)
	}
}

func joinPool(t *Turn) Result {
	if t.Policy == nil || t.draining() && t.Status.Pool != "" {
		return Result{}
	}
	return withPool(func(t *Turn, pool *budget.Pool) Result {
		t.Status.Pool = pool.Name
		if t.Forced {
			return Result{}
		}
		return settleGiveBack(t, pool)
	})(t)
}

func runChain(t *Turn) Result {
	order := t.order()
	obstacles := map[v1alpha1.Strategy]string{}
	var viable []v1alpha1.Strategy
	for _, name := range order {
		why, needs := strategies[name].obstacle(t)
		if needs != "" {
			return Result{Needs: needs}
		}
		if obstacles[name] = why; why == "" {
			viable = append(viable, name)
		}
	}
	if t.Forced && len(viable) > 1 {
		viable = slices.DeleteFunc(viable, func(name v1alpha1.Strategy) bool { return name == v1alpha1.StrategyMigrate })
		obstacles[v1alpha1.StrategyMigrate] = "a deadline forces the evacuation"
	}
	for i, name := range viable {
		last := i == len(viable)-1
		if gaveUp(t, name) && !last {
			continue
		}
		use(t, name, order, obstacles)
		result := tryStrategy(t, name, last)
		if result.giveUp == "" {
			return result
		}
		t.Status.PassedOver = append(t.Status.PassedOver, v1alpha1.PassedOverStrategy{Strategy: name, GaveUp: true, Message: result.giveUp})
	}
	use(t, "", order, obstacles)
	return t.Run(endOurMigrations(""), noStrategy)
}

func tryStrategy(t *Turn, name v1alpha1.Strategy, last bool) Result {
	if name != v1alpha1.StrategyMigrate {
		if result := endOurMigrations("")(t); result.Stops() {
			return result
		}
	}
	return strategies[name].advance(t, last)
}

// order adds Delete, which is what no policy means, to a forced evacuation that would otherwise have no way out.
func (t *Turn) order() []v1alpha1.Strategy {
	switch {
	case t.Policy == nil:
		return []v1alpha1.Strategy{v1alpha1.StrategyDelete}
	case t.Forced && !t.Policy.Lists(v1alpha1.StrategyDelete):
		return append(slices.Clone(t.Policy.Strategies), v1alpha1.StrategyDelete)
	default:
		return t.Policy.Strategies
	}
}

func gaveUp(t *Turn, name v1alpha1.Strategy) bool {
	return slices.ContainsFunc(t.Status.PassedOver, func(passed v1alpha1.PassedOverStrategy) bool { return passed.Strategy == name && passed.GaveUp })
}

// use notes the chosen strategy, and for each one before it the first cause for which it was passed over.
func use(t *Turn, chosen v1alpha1.Strategy, order []v1alpha1.Strategy, obstacles map[v1alpha1.Strategy]string) {
	var passedOver []v1alpha1.PassedOverStrategy
	for _, name := range order {
		if name == chosen {
			break
		}
		passed := v1alpha1.PassedOverStrategy{Strategy: name, Message: obstacles[name]}
		i := slices.IndexFunc(t.Status.PassedOver, func(earlier v1alpha1.PassedOverStrategy) bool { return earlier.Strategy == name })
		if i >= 0 && (chosen != "" || passed.Message == "") {
			passed = t.Status.PassedOver[i]
		}
		passedOver = append(passedOver, passed)
	}
	t.Status.Strategy, t.Status.PassedOver = chosen, passedOver
	if chosen != v1alpha1.StrategyReplace {
		t.Status.SurgeClaimed = false
	}
}

func noStrategy(t *Turn) Result {
	host := t.Record.Spec.Host
	if t.Policy == nil {
		return Wait(v1alpha1.ReasonNoMachine,
			"The VMI has no Machine, so host %s will not empty; select its node with an EvacuationPolicy that lists Restart, or move the VM by hand", host)
	}
	var causes []string
	for _, passed := range t.Status.PassedOver {
		causes = append(causes, fmt.Sprintf("%s: %s", passed.Strategy, passed.Message))
	}
	reason := v1alpha1.ReasonNoStrategy
	if t.Machine == nil && !t.Policy.Lists(v1alpha1.StrategyRestart) {
		reason = v1alpha1.ReasonNoMachine
	}
	return Wait(reason, "No strategy of policy %s can apply, so host %s will not empty (%s)", t.Policy.Name, host, strings.Join(causes, "; "))
}
