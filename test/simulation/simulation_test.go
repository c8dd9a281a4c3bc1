// Package simulation runs the real reconciler against the clusters of package world, on a simulated clock. The
// fault suite's watcher judges each run.
package simulation

import (
	"flag"
	"fmt"
	goruntime "runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/pkg/vmi"
)

var (
	firstSeed = flag.Uint64("seed", 1, "The seed of the first run. Each further run has the next one.")
	runs      = flag.Uint64("runs", 100, "The number of runs. A single run prints its journal.")
	keepGoing = flag.Bool("keep-going", false, "Go on after a run has failed.")
)

// TestMain trades some memory for time: a run allocates much, and keeps little.
func TestMain(m *testing.M) {
	debug.SetGCPercent(2000)
	m.Run()
}

func newSchemes() schemes { return schemes{controllers.NewScheme(), vmi.NewScheme()} }

func playInBubble(t *testing.T, seed uint64, s schemes) (r result) {
	synctest.Test(t, func(*testing.T) { r = play(seed, s) })
	return r
}

func TestNoRunBreaksAnInvariant(t *testing.T) {
	var begun atomic.Uint64
	var mu sync.Mutex
	reconciles, outcomes := 0, map[string]int{}
	t.Cleanup(func() { t.Logf("%d reconciles; outcomes: %v", reconciles, outcomes) })
	for worker := range goruntime.GOMAXPROCS(0) {
		t.Run(fmt.Sprint(worker), func(t *testing.T) {
			t.Parallel()
			s := newSchemes()
			for number := begun.Add(1); number <= *runs; number = begun.Add(1) {
				seed := *firstSeed + number - 1
				r := playInBubble(t, seed, s)
				mu.Lock()
				reconciles += r.reconciles
				for _, outcome := range r.outcomes {
					outcomes[outcome]++
				}
				mu.Unlock()
				if *runs == 1 {
					t.Log("\n" + r.story())
				}
				if len(r.faults) == 0 {
					continue
				}
				if t.Errorf("make test-simulation SEED=%d RUNS=1 replays this:\n%s", seed, strings.Join(r.faults, "\n")); !*keepGoing {
					begun.Store(*runs)
				}
			}
		})
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	s := newSchemes()
	for seed := *firstSeed; seed < *firstSeed+min(*runs, 25); seed++ {
		first, second := playInBubble(t, seed, s), playInBubble(t, seed, s)
		if first.story() != second.story() || first.reconciles != second.reconciles {
			t.Fatalf("seed %d went\n%s\nand then\n%s", seed, first.story(), second.story())
		}
	}
}
