package bench

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/night"
)

// migrationsPerHost is KubeVirt's default limit.
const migrationsPerHost = 2

// bestNight works out how short a night could be if every step took only its own time, and began as
// soon as the budgets let it. It leaves out some waits that are needed, which can only make it shorter.
type bestNight struct {
	stepTimes
	moves []night.Move
	apps  []night.App
}

// length is the longer of two chains: the hosts, shared out as evenly as possible
// between the two that may be out at once, and the nodes that Delete takes one by one.
func (n bestNight) length(hosts []string) time.Duration {
	var outages []time.Duration
	for _, host := range hosts {
		outages = append(outages, n.drain(host)+n.reboot)
	}
	return max(twoAtATime(outages), n.deleteInTurn(n.movesBy(v1alpha1.StrategyDelete))+n.reboot)
}

// drain is the time to empty a host. Its tenants move side by side, and the plain VMs migrate meanwhile.
func (n bestNight) drain(host string) time.Duration {
	n.moves = slices.DeleteFunc(slices.Clone(n.moves), func(move night.Move) bool { return move.From != host })
	migrationRounds := (len(n.movesBy(v1alpha1.StrategyMigrate)) + migrationsPerHost - 1) / migrationsPerHost
	longest := max(time.Duration(migrationRounds)*n.migration, n.deleteInTurn(n.movesBy(v1alpha1.StrategyDelete)))
	if replaced := n.movesBy(v1alpha1.StrategyReplace); len(replaced) > 0 {
		longest = max(longest, n.boot+n.evictPods(replaced...)+n.removal)
	}
	return longest
}

// movesBy returns one tenant's moves, since each has another strategy. The plain VMs belong to the one that migrates.
func (n bestNight) movesBy(strategy v1alpha1.Strategy) []night.Move {
	return slices.DeleteFunc(slices.Clone(n.moves), func(move night.Move) bool { return move.Tenant.Strategy != strategy })
}

// deleteInTurn is the time until the last of these VMs is gone, if each node must wait for the one that replaces the previous.
func (n bestNight) deleteInTurn(moves []night.Move) time.Duration {
	if len(moves) == 0 {
		return 0
	}
	total := time.Duration(len(moves)-1)*n.boot + n.removal
	for _, move := range moves {
		total += n.evictPods(move)
	}
	return total
}

// evictPods is the time to drain these nodes together. An only pod waits for its successor
// before it is evicted, and each of several replicas for the successor of the previous one.
func (n bestNight) evictPods(moves ...night.Move) (longest time.Duration) {
	for _, app := range n.apps {
		pods := harness.Count(app.Pods, func(pod harness.PodHistory) bool {
			return slices.ContainsFunc(moves, func(move night.Move) bool { return move.Node == pod.Node })
		})
		if pods == 0 {
			continue
		}
		starts := pods - 1
		if app.Replicas == 1 {
			starts = 1
		}
		longest = max(longest, time.Duration(starts)*n.startUp+n.shutdown)
	}
	return longest
}

// twoAtATime tries every way to split the outages into two rows, and returns the length of the best.
func twoAtATime(outages []time.Duration) time.Duration {
	var split func(rest []time.Duration, one, other time.Duration) time.Duration
	split = func(rest []time.Duration, one, other time.Duration) time.Duration {
		if len(rest) == 0 {
			return max(one, other)
		}
		return min(split(rest[1:], one+rest[0], other), split(rest[1:], one, other+rest[0]))
	}
	return split(outages, 0, 0)
}

func TestTheBestNightIsItsLongestChain(t *testing.T) {
	steps := stepTimes{boot: 100, startUp: 10, shutdown: 3, removal: 1, migration: 20, reboot: 50}
	vms := func(strategy v1alpha1.Strategy, hosts ...string) (moves []night.Move) {
		for _, host := range hosts {
			moves = append(moves, night.Move{Tenant: &night.Tenant{Strategy: strategy}, From: host, Node: string(strategy) + "-" + host})
		}
		return moves
	}
	app := func(replicas int, nodes ...string) night.App {
		app := night.App{Replicas: replicas}
		for _, node := range nodes {
			app.Pods = append(app.Pods, harness.PodHistory{Node: node})
		}
		return app
	}
	replace, migrate, remove := v1alpha1.StrategyReplace, v1alpha1.StrategyMigrate, v1alpha1.StrategyDelete
	for name, c := range map[string]struct {
		moves []night.Move
		apps  []night.App
		want  time.Duration
	}{
		"three empty hosts take two rounds":    {want: 2 * 50},
		"two short hosts go beside a long one": {moves: vms(replace, "a"), want: 100 + 1 + 50},
		"tenants move side by side":            {moves: slices.Concat(vms(replace, "a", "a"), vms(migrate, "a"), vms(remove, "a")), want: 100 + 1 + 50},
		"two VMs migrate at once":              {moves: vms(migrate, "a", "a", "a", "a", "a"), want: 3*20 + 50},
		"an only pod waits for its successor":  {moves: vms(replace, "a"), apps: []night.App{app(1, "Replace-a", "elsewhere")}, want: 100 + 10 + 3 + 1 + 50},
		"replicas leave one by one":            {moves: vms(replace, "a"), apps: []night.App{app(3, "Replace-a", "Replace-a", "Replace-a")}, want: 100 + 2*10 + 3 + 1 + 50},
		"a pool's budget spans the hosts":      {moves: vms(remove, "a", "b", "c"), apps: []night.App{app(3, "Delete-b")}, want: 2*100 + 3 + 1 + 50},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(bestNight{steps, c.moves, c.apps}.length([]string{"a", "b", "c"})).To(Equal(c.want))
		})
	}
}
