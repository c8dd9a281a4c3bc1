package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// TestOutages runs first and not in parallel, since it restarts the API servers that all runs share.
func TestOutages(t *testing.T) {
	if *extent == sample {
		return
	}
	for _, cluster := range clusters {
		t.Run(cluster, func(t *testing.T) { runScenarios(t, restartAPIServer(cluster), scenarios...) })
	}
}

// TestCRDsAppliedAgain is not parallel either, since it deletes the Evacuations and policies of all runs.
func TestCRDsAppliedAgain(t *testing.T) {
	if *extent != sample {
		runScenarios(t, noFault, losingThePolicy("crds-lost", reapplyCRDs))
	}
}

// TestLeaders runs one case at a time, since there is one lease.
func TestLeaders(t *testing.T) {
	t.Parallel()
	if *extent == sample {
		return
	}
	for _, f := range leaderFaults {
		t.Run(f.name, func(t *testing.T) { runScenarios(t, f, scenarios...) })
	}
}

func TestFaults(t *testing.T) {
	t.Parallel()
	faults := quickFaults()
	if *extent != sample {
		faults = slices.Concat([]fault{noFault}, slowFaults(), faults)
	}
	var cases []testCase
	for _, s := range scenarios {
		for _, f := range faults {
			cases = append(cases, testCase{s.name + "/" + f.name, s, f})
		}
	}
	for _, c := range sampleOf(cases, 3, "replicas/lose-every-reply") {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			writes := runScenarios(t, c.fault, c.scenario)
			if c.fault.name == noFault.name && *extent == exhaustive {
				runWithFaultAtEachWrite(t, c.scenario, writes)
			}
		})
	}
}

type testCase struct {
	name     string
	scenario scenario
	fault    fault
}

// sampleOf returns the named cases and a few that the seed picks, or all if the extent is larger.
func sampleOf(cases []testCase, few int, named ...string) []testCase {
	if *extent != sample {
		return cases
	}
	rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
	return append(cases[:few:few], slices.DeleteFunc(cases[few:], func(c testCase) bool { return !slices.Contains(named, c.name) })...)
}

// runWithFaultAtEachWrite repeats a scenario twice for each of its writes: once the manager is killed
// after that write, and once the reply is lost.
func runWithFaultAtEachWrite(t *testing.T, s scenario, writes int) {
	for n := 1; n <= writes; n++ {
		for _, f := range []fault{killAfterWrite(n), loseReply(n)} {
			t.Run(f.name, func(t *testing.T) {
				t.Parallel()
				runScenarios(t, f, s)
			})
		}
	}
}

// TestIncidents gives each incident a run of its own, since most of them concern a whole cluster.
func TestIncidents(t *testing.T) {
	t.Parallel()
	var cases []testCase
	for _, i := range incidents {
		cases = append(cases, testCase{i.name + "/" + noFault.name, i.scenario, noFault})
		if !i.withoutFaults {
			for _, f := range []fault{killAfterEveryWrite, loseEveryReply} {
				cases = append(cases, testCase{i.name + "/" + f.name, i.scenario, f})
			}
		}
	}
	for _, c := range sampleOf(cases, 0, "partition-delete/none", "records-lost/none", "queued/none", "no-room-delete/none", "cut-off/none") {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			runScenarios(t, c.fault, c.scenario)
		})
	}
}

func TestTraps(t *testing.T) {
	t.Parallel()
	var cases []testCase
	for _, s := range plainScenarios() {
		for _, trap := range traps {
			if !trap.removal || !s.migratable {
				cases = append(cases, testCase{s.name + "/" + trap.name, trap.set(s), noFault})
			}
		}
	}
	for _, c := range sampleOf(cases, 1) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			runScenarios(t, c.fault, c.scenario)
		})
	}
}

func TestRandom(t *testing.T) {
	t.Parallel()
	count := uint64(max(*randoms, 0))
	if *extent == sample {
		count = 1
	}
	for i := range count {
		t.Run(fmt.Sprint(*seed+i), func(t *testing.T) {
			t.Parallel()
			s, plan := randomScenario(*seed + i)
			t.Logf("%s, with %s\nreplay: make test-faults SEED=%d RUN=%s", s.name, plan, *seed+i, t.Name())
			runScenarios(t, noFault, s)
		})
	}
}
