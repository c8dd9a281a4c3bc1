package order_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/internal/maintenance/order"
	"github.com/evacuator/evacuator/internal/maintenance/room"
)

// largeSite has 1,000 hosts of 128 CPUs and 20,000 VMs of 2 to 8, in 500 pools. It is 73% full, and unevenly so.
func largeSite(seed uint64) *site {
	const hosts, vms, cpus = 1000, 20000, 128
	random, s := rand.New(rand.NewPCG(seed, 0)), &site{}
	sizes, used := make([][]int64, hosts), make([]int64, hosts)
	for placed := 0; placed < vms; {
		if h, size := random.IntN(hosts), int64(2)<<random.IntN(3); used[h]+size <= cpus {
			sizes[h], used[h] = append(sizes[h], size), used[h]+size
			placed++
		}
	}
	for h := range hosts {
		s.host(fmt.Sprint("host-", h), cpus)
		for _, size := range sizes[h] {
			s.vm(fmt.Sprint("pool-", random.IntN(500)), size)
		}
	}
	return s
}

func TestEachVMOfALargeSiteMovesAboutOnce(t *testing.T) {
	for _, maxUnavailable := range []int{1, 10} {
		t.Run(fmt.Sprint("maxUnavailable ", maxUnavailable), func(t *testing.T) {
			t.Parallel()
			g, s := NewWithT(t), largeSite(uint64(maxUnavailable))
			moves, firstMoves, perRound := 0, 0, map[int]int{}
			for _, step := range order.Forecast(s.input(maxUnavailable)) {
				g.Expect(step.Round).To(BeNumerically(">", 0), "%s: %s", step.Host, step.Obstacle.Message)
				g.Expect(step.Moves.Unplaced).To(BeZero())
				perRound[step.Round]++
				if moves += len(step.Moves.VMs); step.Round == 1 {
					firstMoves = moves
				}
			}
			t.Logf("%d moves for %d VMs, %d of them on the first hosts, in %d rounds", moves, len(s.vmis), firstMoves, len(perRound))
			g.Expect(perRound).To(HaveEach(BeNumerically("<=", maxUnavailable)))
			g.Expect(moves).To(BeNumerically(">=", len(s.vmis)))
			g.Expect(moves).To(BeNumerically("<=", 1.05*float64(len(s.vmis)+firstMoves)))
		})
	}
}

// BenchmarkNext compares one choice with what has to come before it: taking in the hosts, pods and VMIs that were read.
func BenchmarkNext(b *testing.B) {
	s := largeSite(1)
	b.Run("baseline", func(b *testing.B) {
		for b.Loop() {
			room.New(s.nodes, s.pods, s.vmis, room.Options{})
		}
	})
	b.Run("choice", func(b *testing.B) {
		in := s.input(1)
		for b.Loop() {
			order.Next(in)
		}
	})
	b.Run("choice with no room anywhere", func(b *testing.B) {
		in := s.input(1)
		for i := range in.Hosts {
			in.DrainedByOthers = append(in.DrainedByOthers, in.Hosts[i].Name)
		}
		for b.Loop() {
			order.Next(in)
		}
	})
}
