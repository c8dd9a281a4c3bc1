package faults

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/test/faults/proxy"
	"github.com/evacuator/evacuator/test/faults/watcher"
)

const (
	eventsPerRun = 14
	randomPool   = 3
)

// event is something that may happen in a random run. It takes its decisions from choice, which is
// drawn in advance, so that the seed alone determines the run.
type event struct {
	name   string
	weight int
	do     func(p *scenarioRun, choice int)
}

var events = []event{
	{"ask", 5, func(p *scenarioRun, choice int) {
		user, _ := p.watcher.Now()
		if serving := user.Serving(p.pool.Name); len(serving) > 0 {
			_ = p.tryToAsk(serving[choice%len(serving)]) // It may be leaving just now.
		}
	}},
	{"cancel", 3, func(p *scenarioRun, choice int) {
		user, _ := p.watcher.Now()
		if open := slices.DeleteFunc(user.EvacuationsOf(p.pool.Name), (*watcher.Evacuation).Finished); len(open) > 0 {
			p.withdraw(open[choice%len(open)].Spec.VMI.Name)
		}
	}},
	{"pause", 1, func(p *scenarioRun, _ int) { p.setPause(true) }},
	{"unpause", 2, func(p *scenarioRun, _ int) { p.setPause(false) }},
	{"scale", 2, func(p *scenarioRun, choice int) {
		if p.scaler() != nil {
			p.check(p.pool.Scale(p.ctx, randomPool-1+choice%3))
		}
	}},
	{"edit-policy", 2, func(p *scenarioRun, choice int) {
		if p.scenario.policy != "" {
			p.patch(p.policy(), `{"spec":{"maxUnavailable":%d,"maxSurge":%d}}`, 1+choice%2, 1+choice/2%2)
		}
	}},
	{"kill", 2, func(p *scenarioRun, _ int) { p.intercept(killAfter(p.run, nth(1))) }},
	{"lose-replies", 2, func(p *scenarioRun, _ int) { p.intercept(replaceReplies(p.run, everyNth(2), proxy.Lost())) }},
	{"errors", 2, func(p *scenarioRun, choice int) {
		status := []int{http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusGatewayTimeout}[choice%3]
		p.intercept(refusing(p.run, p.site.clusters[choice/3%len(p.site.clusters)], proxy.Failure(status, metav1.StatusReasonUnknown, 0)))
	}},
	{"delay-writes", 1, func(p *scenarioRun, _ int) {
		p.intercept(func(request *proxy.Request, forward func() proxy.Reply) proxy.Reply {
			if watcher.StepOf(request) != "" {
				p.injected.Add(1)
				p.waitForWrites(never, time.Second)
			}
			return forward()
		})
	}},
	{"hold", 2, func(p *scenarioRun, choice int) {
		p.background.start(func() {
			defer p.replicas[0].hold(watched[choice%len(watched)])()
			p.waitForWrites(never, staleFor)
		})
	}},
	{"relist", 1, func(p *scenarioRun, choice int) {
		p.background.start(func() { missEvents(p.replicas[0], time.Second, watched[choice%len(watched)]) })
	}},
}

// randomScenario returns a scenario whose script the seed fixes.
func randomScenario(bases []scenario, seed uint64) scenario {
	random := rand.New(rand.NewPCG(seed, 0))
	s := bases[seed%uint64(len(bases))]

	var weighted []event
	for _, m := range events {
		weighted = append(weighted, slices.Repeat([]event{m}, m.weight)...)
	}
	var script []func(*scenarioRun)
	var plan []string
	for range eventsPerRun {
		m, choice, gap := weighted[random.IntN(len(weighted))], random.IntN(120), random.Int64N(5)
		plan = append(plan, fmt.Sprintf("+%d %s(%d)", gap, m.name, choice))
		script = append(script, func(p *scenarioRun) {
			p.waitForWrites(gap, time.Second)
			m.do(p, choice)
		})
	}

	s.leaving, s.staying = randomPool-1, 1
	base := s.name
	s.script = func(p *scenarioRun) {
		p.t.Logf("%s, with %s\nreplay: make test-faults SEED=%d RUN=%s", base, strings.Join(plan, " "), seed, p.t.Name())
		p.ask(p.leaving...)
		for _, do := range script {
			do(p)
		}
		p.setPause(false)
		p.unblockRollbacks()
	}
	// Races decide how each Evacuation ends, so the test only checks that every outcome is one of these.
	// The invariants are checked as in any run.
	allowed := []string{s.want.Outcomes[0], "Cancelled", "RemovedExternally"}
	s.want = watcher.Result{}
	s.normalize = func(e *watcher.Result) {
		*e = watcher.Result{Outcomes: append([]string(nil), slices.DeleteFunc(e.Outcomes, func(o string) bool { return slices.Contains(allowed, o) })...)}
	}
	return s
}

// unblockRollbacks acts as the tenant when a RollbackBlocked blocker asks for more replicas. That
// happens when a cancel follows a scale-down.
func (p *scenarioRun) unblockRollbacks() {
	var asked string
	p.check(p.watcher.CatchUp(p.ctx))
	p.must("waiting for the end", func() error {
		user, _ := p.watcher.Now()
		for _, evacuation := range user.EvacuationsOf(p.pool.Name) {
			if evacuation.Status.Blocker.Reason == "RollbackBlocked" && evacuation.ResourceVersion != asked {
				asked = evacuation.ResourceVersion
				p.check(p.pool.Scale(p.ctx, user.Size(p.pool.Name)+1))
				break
			}
		}
		return p.watcher.Unsettled()
	})
}
