package faults

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/evacuator/evacuator/test/faults/proxy"
	"github.com/evacuator/evacuator/test/faults/watcher"
	"github.com/evacuator/evacuator/test/harness"
)

const (
	// runLabel is on every object of a run. Its manager lists and watches no others.
	runLabel = "faults.evacuator.dev/run"

	// quietPeriod is longer than the manager's longest requeue interval.
	quietPeriod = 11 * time.Second

	pollEvery = 50 * time.Millisecond
)

var totals struct{ runs, injected, writes atomic.Int64 }

// run is some scenarios under one manager and one fault.
type run struct {
	t    *testing.T
	site *site
	name string
	// ctx ends with the run, or with its first error.
	ctx   context.Context
	abort context.CancelCauseFunc

	watcher      *watcher.Watcher
	scenarioRuns []*scenarioRun
	replicas     []*replica

	// interceptor is the fault. obstacle lies between it and the API servers, and belongs to a scenario.
	interceptor, obstacle atomic.Pointer[proxy.Interceptor]
	credentials           harness.Credentials
	// idle gives up the run's token for the CPU.
	idle func()
	// writes counts the stored writes since the scenarios began. injected counts the faults that took
	// effect.
	writes, injected atomic.Int64
	// background holds the work that faults still have to do. The run waits for it before it ends.
	background tasks
}

// runScenarios runs scenarios side by side, checks the invariants and each result, and returns the number of writes.
func (s *site) runScenarios(t *testing.T, f fault, scenarios ...scenario) int {
	idle := func() {}
	// Runs with leader election already go one at a time. They skip the limit, or each would wait behind
	// all other runs.
	if !f.elects {
		shared.busy <- struct{}{}
		idle = sync.OnceFunc(func() { <-shared.busy })
	}
	defer idle()

	r := &run{t: t, site: s, name: fmt.Sprint("run", totals.runs.Add(1)), credentials: s.credentials, idle: idle}
	r.ctx, r.abort = context.WithCancelCause(t.Context())
	for _, one := range scenarios {
		r.scenarioRuns = append(r.scenarioRuns, &scenarioRun{run: r, scenario: one})
	}
	var main tasks
	main.start(func() {
		r.setUp(f)
		if f.waits {
			idle()
		}
		r.act(f)
		idle()
		r.awaitNoMoreWrites()
		r.settle()
	})
	main.wait()
	failure := context.Cause(r.ctx)
	for _, replica := range r.replicas {
		replica.stop()
	}
	r.report(failure)
	for _, p := range r.scenarioRuns {
		if err := p.retire(t.Context()); err != nil {
			t.Error(err)
		}
	}
	r.abort(nil)

	t.Logf("%s: %d writes by the manager, %d faults", r.name, r.writes.Load(), r.injected.Load())
	totals.writes.Add(r.writes.Load())
	totals.injected.Add(r.injected.Load())
	if r.injected.Load() == 0 && f.arm != nil && !f.mayMiss {
		t.Error("the fault was never injected")
	}
	return int(r.writes.Load())
}

func (r *run) setUp(f fault) {
	r.eachScenario(func(i int, p *scenarioRun) { p.build(fmt.Sprintf("%s-%d", r.name, i)) })
	if r.scenarioRuns[0].scenario.ownAccount {
		r.useOwnAccount()
	}
	var err error
	// The watcher uses the test's context, so that it can still report violations after the run is
	// aborted.
	r.watcher, err = watcher.Start(r.t.Context(), r.site.watched, runLabel+"="+r.name)
	r.check(err)
	r.startReplicas(f.elects)
}

func (r *run) act(f fault) {
	r.writes.Store(0)
	if f.arm != nil {
		r.intercept(f.arm(r))
	}
	r.eachScenario(func(_ int, p *scenarioRun) {
		if p.scenario.script != nil {
			p.scenario.script(p)
		} else {
			p.ask(p.leaving...)
		}
	})
	r.settle()
	r.interceptor.Store(nil)
	r.background.wait()
}

// eachScenario works on the scenarioRuns side by side.
func (r *run) eachScenario(do func(int, *scenarioRun)) {
	var each tasks
	for i, p := range r.scenarioRuns {
		each.start(func() { do(i, p) })
	}
	each.wait()
	r.check(context.Cause(r.ctx))
}

func (r *run) intercept(interceptor proxy.Interceptor) { r.interceptor.Store(&interceptor) }

// settle waits until all work is done and nothing is left behind.
func (r *run) settle() {
	r.check(r.watcher.CatchUp(r.ctx))
	r.must("waiting for the end", func() error {
		user, _ := r.watcher.Now()
		for _, p := range r.scenarioRuns {
			if got, want := len(user.EvacuationsOf(p.pool.Name)), len(p.scenario.want.Outcomes); got < want {
				return fmt.Errorf("%s has %d of %d Evacuations", p.scenario.name, got, want)
			}
		}
		if err := r.watcher.Unsettled(); err != nil {
			return err
		}
		return errors.Join(r.watcher.CatchUp(r.ctx), r.watcher.Unsettled())
	})
}

func (r *run) awaitNoMoreWrites() {
	since := time.Now()
	r.must("waiting for the manager to stop writing", func() error {
		if time.Since(since) < quietPeriod || time.Since(r.watcher.LastWrite()) < quietPeriod {
			return errors.New("it is still writing")
		}
		return nil
	})
}

func (r *run) report(failure error) {
	t := r.t
	if failure != nil {
		t.Error(failure)
	}
	if r.watcher == nil {
		return
	}
	ctx, cancel := context.WithTimeout(t.Context(), *patience)
	defer cancel()
	violations, err := r.watcher.Violations(ctx)
	if err != nil {
		t.Error(err)
	}
	for _, message := range violations {
		t.Error(message)
	}
	for _, p := range r.scenarioRuns {
		got := r.watcher.Result(p.pool.Name)
		if p.scenario.normalize != nil {
			p.scenario.normalize(&got)
		}
		if diff := cmp.Diff(p.scenario.want, got); diff != "" {
			t.Errorf("%s had a different result than without faults (-want +got):\n%s", p.scenario.name, diff)
		}
	}
	if t.Failed() {
		t.Logf("In the logs this is %s. The manager's writes:\n%s", r.name, strings.Join(r.watcher.Journal(), "\n"))
	}
}

// check aborts the run on an error, and ends the calling task.
func (r *run) check(err error) {
	if err != nil {
		r.abort(err)
		runtime.Goexit()
	}
}

// must tries until it works, since an API server may be down.
func (r *run) must(what string, try func() error) {
	var last error
	err := wait.PollUntilContextTimeout(r.ctx, pollEvery, *patience, true, func(context.Context) (bool, error) {
		last = try()
		return last == nil, nil
	})
	if err != nil {
		r.check(fmt.Errorf("%s: %w", what, errors.Join(err, last)))
	}
}

func (r *run) await(what string, holds func(watcher.User, watcher.Infra) bool) {
	r.must("waiting for "+what, func() error {
		if !holds(r.watcher.Now()) {
			return errors.Join(errors.New("it has not happened"), r.watcher.Unsettled())
		}
		return nil
	})
}

// waitForWrites waits until the manager has made this many more writes, or until atMost has passed. It
// only sets how long a fault lasts, and no check depends on it.
func (r *run) waitForWrites(writes int64, atMost time.Duration) {
	target := r.writes.Load() + writes
	_ = wait.PollUntilContextTimeout(r.ctx, 5*time.Millisecond, atMost, true, func(context.Context) (bool, error) {
		return r.writes.Load() >= target, nil
	})
}

// tasks is a group of goroutines that may end through run.check. Unlike a WaitGroup, it may be added
// to during a wait.
type tasks struct{ running atomic.Int64 }

func (t *tasks) start(task func()) {
	t.running.Add(1)
	go func() {
		defer t.running.Add(-1)
		task()
	}()
}

func (t *tasks) wait() {
	_ = wait.PollUntilContextCancel(context.Background(), pollEvery, true, func(context.Context) (bool, error) { return t.running.Load() == 0, nil })
}
