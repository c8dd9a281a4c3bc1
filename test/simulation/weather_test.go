package simulation

import (
	"time"

	"github.com/evacuator/evacuator/test/simulation/world"
)

// longestLatency is less than the 5 s by which a leader's lease outlasts the freshness of its reads. A write
// that takes longer can arrive under the next leader, which docs/guarantees.md names as a limit.
const longestLatency = 4 * time.Second

// weather is how the network and the API servers behave until a run's incidents are over. Each is a percentage.
type weather struct {
	// slowRequests take seconds.
	slowRequests int
	// failures are requests that get an error, and as many writes that take effect and get no response.
	failures int
	// stalls are writes that wait up to half a minute for a connection.
	stalls int
	// cacheLags are changes that hold up a cache for seconds.
	cacheLags int
}

func drawWeather(a *world.Agenda) weather {
	return weather{slowRequests: world.Pick(a, 0, 3, 15), failures: world.Pick(a, 0, 0, 1, 4), stalls: world.Pick(a, 0, 0, 5), cacheLags: world.Pick(a, 0, 5, 30)}
}

func (r *run) strikes(percent int) bool { return time.Now().Before(r.calmAt) && r.Chance(percent) }

func (r *run) fails() bool { return r.strikes(r.failures) }

func (r *run) latency() time.Duration { return r.delay(r.slowRequests, longestLatency) }

func (r *run) connecting() time.Duration { return r.delay(r.stalls, 30*time.Second) }

func (r *run) cacheLag() time.Duration { return r.delay(r.cacheLags, 10*time.Second) }

func (r *run) delay(percent int, longest time.Duration) time.Duration {
	if r.strikes(percent) {
		return r.Between(0, longest)
	}
	return r.Between(time.Millisecond, 30*time.Millisecond)
}
