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
	// obstacle says why the strategy cannot apply to this VMI, or returns "" if it can.
	obstacle(e *Evaluation) (why string, needs snapshot.Part)
	// advance returns the next step or wait, never the zero Result. next is the strategy that would follow.
	// If there is none, it must wait rather than give up.
	advance(e *Evaluation, next v1alpha1.Strategy) Result
}

// A retrier is a strategy that can give up for lack of room, and is tried again when there may be room.
type retrier interface {
	mayHaveRoom(e *Evaluation) (may bool, needs snapshot.Part)
}

var strategies = map[v1alpha1.Strategy]strategy{
	v1alpha1.StrategyMigrate: migrate{},
	v1alpha1.StrategyReplace: replace{},
	v1alpha1.StrategyDelete:  remove{},
	v1alpha1.StrategyRestart: restart{},
}

// Advance takes the evacuation forward with the first strategy that can apply and has not given up.
func Advance(e *Evaluation) Result {
	forgetWhatIsUndone(e)
	return e.Run(GiveNotice, holdIfTooManyHooks, callAnnouncedHooks, joinPool, noteNodeDown, awaitOthersMigration, awaitStorage, runChain)
}

// forgetWhatIsUndone drops the steps that a cancel has undone, for a VMI that is marked again in the
// middle of one.
func forgetWhatIsUndone(e *Evaluation) {
	if e.Status.Reached(v1alpha1.StepCancelStarted) && e.Status.Migration != nil && e.Status.Migration.Failure == "" {
		beginAttempt(e)
	}
	if e.Status.Reached(v1alpha1.StepCancelStarted) {
		e.Status.Retract(v1alpha1.StepCancelStarted, v1alpha1.StepDetachTried)
	}
	if !e.Draining() {
		e.Status.Retract(v1alpha1.StepCordoned, v1alpha1.StepDrained, v1alpha1.StepLastEviction)
	}
	if !e.detached() {
		e.Status.Retract(v1alpha1.StepDetached, v1alpha1.StepRoomAwaited, v1alpha1.StepRoomFound, v1alpha1.StepReplaced)
		e.Status.ReplacementNode = ""
	}
	if !e.Forced {
		e.Status.Retract(v1alpha1.StepForced, v1alpha1.StepPodsDeleted)
		resumeHooks(e)
	}
}

func joinPool(e *Evaluation) Result {
	if e.Policy == nil || e.Draining() && e.Status.Pool != "" {
		return Result{}
	}
	return withPool(func(e *Evaluation, pool *budget.Pool) Result {
		e.Status.Pool = pool.Name
		if e.Forced {
			return Result{}
		}
		return settleGiveBack(e, pool)
	})(e)
}

func runChain(e *Evaluation) Result {
	order := e.order()
	o, result := surveyOptions(e, order)
	if result.Stops() {
		return result
	}
	viable, destructive, obstacles := o.viable, o.destructive, o.obstacles
	for i, name := range viable {
		var next v1alpha1.Strategy
		if i+1 < len(viable) {
			next = viable[i+1]
		}
		if gaveUp(e, name) && next != "" {
			if again, needs := triesAgain(e, name); needs != "" {
				return Result{Needs: needs}
			} else if !again {
				continue
			}
		}
		use(e, name, order, obstacles)
		result := tryStrategy(e, name, next)
		if result.giveUp == "" {
			return result
		}
		e.Status.PassedOver = append(e.Status.PassedOver, v1alpha1.PassedOverStrategy{Strategy: name, GaveUp: true, Message: result.giveUp})
	}
	use(e, "", order, obstacles)
	if len(destructive) > 0 {
		return e.Run(endOurMigrations(""), func(e *Evaluation) Result {
			return Wait(v1alpha1.ReasonLocalVolumes,
				"The VM stays, because %s. Move the data, use a strategy that keeps it, or set drain.localVolumes: Discard in policy %s", obstacles[destructive[0]], e.Policy.Name)
		})
	}
	return e.Run(endOurMigrations(""), noStrategy)
}

// options are the policy's strategies, sorted by whether they can apply.
type options struct {
	viable []v1alpha1.Strategy
	// destructive could apply, but would destroy data.
	destructive []v1alpha1.Strategy
	// obstacles says for each strategy that is not viable why it is not.
	obstacles map[v1alpha1.Strategy]string
}

func surveyOptions(e *Evaluation, order []v1alpha1.Strategy) (options, Result) {
	obstacles := map[v1alpha1.Strategy]string{}
	var viable, destructive []v1alpha1.Strategy
	for _, name := range order {
		why, needs := strategies[name].obstacle(e)
		if needs != "" {
			return options{}, Result{Needs: needs}
		}
		if why == "" && e.protectsData() {
			var result Result
			if why, result = e.DataLoss(name); result.Stops() {
				return options{}, result
			}
			if why != "" {
				destructive = append(destructive, name)
			}
		}
		if obstacles[name] = why; why == "" {
			viable = append(viable, name)
		}
	}
	// Even a forcing deadline destroys data only if nothing else is sure to empty the host.
	if e.mayLoseData() && !slices.ContainsFunc(viable, func(name v1alpha1.Strategy) bool { return name != v1alpha1.StrategyMigrate }) {
		viable = append(viable, destructive...)
	}
	if e.Forced && len(viable) > 1 {
		viable = slices.DeleteFunc(viable, func(name v1alpha1.Strategy) bool { return name == v1alpha1.StrategyMigrate })
		obstacles[v1alpha1.StrategyMigrate] = "a deadline forces the evacuation"
	}
	return options{viable, destructive, obstacles}, Result{}
}

func tryStrategy(e *Evaluation, name, next v1alpha1.Strategy) Result {
	if name != v1alpha1.StrategyMigrate {
		if result := endOurMigrations("")(e); result.Stops() {
			return result
		}
	}
	return strategies[name].advance(e, next)
}

// order returns the strategies to try. No policy means Delete. A forced evacuation always gets Delete as
// its last resort.
func (e *Evaluation) order() []v1alpha1.Strategy {
	switch {
	case e.Policy == nil:
		return []v1alpha1.Strategy{v1alpha1.StrategyDelete}
	case e.Forced && !e.Policy.Lists(v1alpha1.StrategyDelete):
		return append(slices.Clone(e.Policy.Strategies), v1alpha1.StrategyDelete)
	default:
		return e.Policy.Strategies
	}
}

func gaveUp(e *Evaluation, name v1alpha1.Strategy) bool {
	return slices.ContainsFunc(e.Status.PassedOver, func(passed v1alpha1.PassedOverStrategy) bool { return passed.Strategy == name && passed.GaveUp })
}

// triesAgain goes back to a strategy that gave up, unless a later one has been cleared to take the node down.
func triesAgain(e *Evaluation, name v1alpha1.Strategy) (bool, snapshot.Part) {
	earlier, retries := strategies[name].(retrier)
	if !retries || e.Forced || e.Draining() || e.Record.Status.Claimed {
		return false, ""
	}
	return earlier.mayHaveRoom(e)
}

// use records the chosen strategy, and why each one before it was passed over. The first cause given for a
// strategy is kept.
func use(e *Evaluation, chosen v1alpha1.Strategy, order []v1alpha1.Strategy, obstacles map[v1alpha1.Strategy]string) {
	var passedOver []v1alpha1.PassedOverStrategy
	for _, name := range order {
		if name == chosen {
			break
		}
		passed := v1alpha1.PassedOverStrategy{Strategy: name, Message: obstacles[name]}
		i := slices.IndexFunc(e.Status.PassedOver, func(earlier v1alpha1.PassedOverStrategy) bool { return earlier.Strategy == name })
		if i >= 0 && (chosen != "" || passed.Message == "") {
			passed = e.Status.PassedOver[i]
		}
		passedOver = append(passedOver, passed)
	}
	e.Status.Strategy, e.Status.PassedOver = chosen, passedOver
	if chosen != v1alpha1.StrategyReplace {
		e.Status.SurgeClaimed = false
	}
}

func noStrategy(e *Evaluation) Result {
	host := e.Record.Spec.Host
	if e.Policy == nil && e.Machine != nil {
		return Wait(v1alpha1.ReasonNoStrategy,
			"Host %s will not empty, because %s; select its node with an EvacuationPolicy that lists Migrate or Restart", host, whyUndeletable(e))
	}
	if e.Policy == nil {
		return Wait(v1alpha1.ReasonNoMachine,
			"The VMI has no Machine, so host %s will not empty; select its node with an EvacuationPolicy that lists Restart, or move the VM by hand", host)
	}
	var causes []string
	for _, passed := range e.Status.PassedOver {
		causes = append(causes, fmt.Sprintf("%s: %s", passed.Strategy, passed.Message))
	}
	reason := v1alpha1.ReasonNoStrategy
	if e.Machine == nil && !e.Policy.Lists(v1alpha1.StrategyRestart) {
		reason = v1alpha1.ReasonNoMachine
	}
	return Wait(reason, "No strategy of policy %s can apply, so host %s will not empty (%s)", e.Policy.Name, host, strings.Join(causes, "; "))
}
