package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// testCase is one run.
type testCase struct {
	name      string
	site      *site
	fault     fault
	scenarios []scenario
}

func (c testCase) run(t *testing.T) int { return c.site.runScenarios(t, c.fault, c.scenarios...) }

// casesOf returns the cases of every site, each named after its Machine API first.
func casesOf(ofSite func(s *site, add func(name string, f fault, scenarios ...scenario))) (cases []testCase) {
	for _, s := range shared.sites {
		ofSite(s, func(name string, f fault, scenarios ...scenario) {
			cases = append(cases, testCase{s.ClusterName + "/" + name, s, f, scenarios})
		})
	}
	return cases
}

// chosen returns this part's share of the cases. In a sample, those are the named ones and a few that the
// seed picks. It picks none for Cluster API, whose runs can take several times as long.
func chosen(cases []testCase, few int, named ...string) (share []testCase) {
	if *extent == sample {
		rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
		cases = slices.DeleteFunc(cases, func(c testCase) bool {
			if few > 0 && !c.site.usesClusterAPI() {
				few--
				return false
			}
			return !slices.Contains(named, c.name)
		})
	}
	for i := *part - 1; i < len(cases); i += *parts {
		share = append(share, cases[i])
	}
	return share
}

func oneAtATime(t *testing.T, cases []testCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.run(t) })
	}
}

func sideBySide(t *testing.T, cases []testCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.run(t)
		})
	}
}

// The next four tests run first and not in parallel, since each affects a cluster that all runs share.

func TestRestores(t *testing.T) {
	oneAtATime(t, chosen(casesOf(func(s *site, add func(string, fault, ...scenario)) {
		for _, cluster := range s.clusters {
			add(cluster, noFault, restoring(cluster))
		}
	}), 0))
}

func TestOutages(t *testing.T) {
	oneAtATime(t, chosen(casesOf(func(s *site, add func(string, fault, ...scenario)) {
		for _, cluster := range s.clusters {
			add(cluster, restartAPIServer(cluster), s.adapt(scenarios...)...)
		}
	}), 0))
}

func TestCRDsAppliedAgain(t *testing.T) {
	oneAtATime(t, chosen(casesOf(func(_ *site, add func(string, fault, ...scenario)) {
		add(noFault.name, noFault, losingThePolicy("crds-lost", reapplyCRDs))
	}), 0))
}

func TestClusterPauses(t *testing.T) {
	oneAtATime(t, chosen(casesOf(func(s *site, add func(string, fault, ...scenario)) {
		add(noFault.name, noFault, underEachPause("cluster-pauses", "", s.clusterPauses()))
	}), 0))
}

// TestLeaders runs one case at a time, since a cluster has one lease.
func TestLeaders(t *testing.T) {
	t.Parallel()
	oneAtATime(t, chosen(casesOf(func(s *site, add func(string, fault, ...scenario)) {
		for _, f := range leaderFaults {
			add(f.name, f, s.adapt(scenarios...)...)
		}
	}), 0))
}

func TestFaults(t *testing.T) {
	t.Parallel()
	sideBySide(t, chosen(casesOf(func(s *site, add func(string, fault, ...scenario)) {
		faults := quickFaults()
		if *extent != sample {
			faults = slices.Concat([]fault{noFault}, s.slowFaults(), faults)
		}
		for _, one := range s.adapt(scenarios...) {
			for _, f := range faults {
				add(one.name+"/"+f.name, f, one)
			}
		}
	}), 3, machineController+"/replicas/lose-every-reply", clusterAPI+"/replace/lose-every-reply", clusterAPI+"/health-check/kill-after-every-write"))
}

// TestEachWrite counts a scenario's writes, and then repeats it twice for each: once the manager is killed
// after that write, and once the reply is lost.
func TestEachWrite(t *testing.T) {
	t.Parallel()
	if *extent != exhaustive {
		return
	}
	for _, c := range chosen(casesOf(func(s *site, add func(string, fault, ...scenario)) {
		for _, one := range s.adapt(scenarios...) {
			add(one.name, noFault, one)
		}
	}), 0) {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			var cases []testCase
			for n := range c.run(t) {
				for _, f := range []fault{killAfterWrite(n + 1), loseReply(n + 1)} {
					cases = append(cases, testCase{f.name, c.site, f, c.scenarios})
				}
			}
			sideBySide(t, cases)
		})
	}
}

// TestIncidents gives each incident a run of its own, since most of them concern a whole cluster.
func TestIncidents(t *testing.T) {
	t.Parallel()
	var sampled []string
	for _, name := range []string{"partition-delete", "records-lost", "queued", "no-room-delete", "cut-off"} {
		sampled = append(sampled, machineController+"/"+name+"/"+noFault.name)
	}
	sideBySide(t, chosen(casesOf(func(s *site, add func(string, fault, ...scenario)) {
		for _, i := range incidents {
			faults := []fault{noFault, killAfterEveryWrite, loseEveryReply}
			if i.withoutFaults {
				faults = faults[:1]
			}
			for _, one := range s.adapt(i.scenario) {
				for _, f := range faults {
					add(one.name+"/"+f.name, f, one)
				}
			}
		}
	}), 0, sampled...))
}

func TestTraps(t *testing.T) {
	t.Parallel()
	sideBySide(t, chosen(casesOf(func(s *site, add func(string, fault, ...scenario)) {
		for _, one := range s.adapt(plainScenarios()...) {
			for _, trap := range traps {
				if !trap.removal || !one.migratable {
					add(one.name+"/"+trap.name, noFault, trap.set(one))
				}
			}
		}
	}), 1))
}

func TestRandom(t *testing.T) {
	t.Parallel()
	sideBySide(t, chosen(casesOf(func(s *site, add func(string, fault, ...scenario)) {
		for i := range uint64(max(*randoms, 1)) {
			add(fmt.Sprint(*seed+i), noFault, randomScenario(s.adapt(plainScenarios()...), *seed+i))
		}
	}), 1))
}
