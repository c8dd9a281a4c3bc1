package faults

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/test/faults/proxy"
	"github.com/evacuator/evacuator/test/faults/watcher"
)

// fault is a failure that is injected into a run.
type fault struct {
	name string
	// arm sets the fault up. It is called once the manager is ready, just before the scenarios start.
	arm func(*run) proxy.Interceptor
	// waits is true if the run mostly waits for timeouts, so that it need not count as busy.
	waits bool
	// elects runs a leader and a standby.
	elects bool
	// mayMiss is true if the run may end before the fault is injected.
	mayMiss bool
}

const (
	// staleFor is long enough for an evacuation to go from its mark to its deletion.
	staleFor = 4 * time.Second
	never    = 1 << 30
)

var (
	noFault             = fault{name: "none"}
	killAfterEveryWrite = fault{name: "kill-after-every-write", arm: func(r *run) proxy.Interceptor { return killAfter(r, always) }}
	loseEveryReply      = fault{name: "lose-every-reply", arm: func(r *run) proxy.Interceptor { return replaceReplies(r, always, proxy.Lost()) }}
)

// quickFaults cost a run a few seconds.
func quickFaults() []fault {
	return []fault{
		killAfterEveryWrite,
		loseEveryReply,
		holdBack("vmis", vmis),
		holdBack("evacuations", evacuations),
		holdBack("nodes", nodes),
		holdBack("machines", machines),
		holdBack("the-rest", sets, deployments, policies, namespaces, capiClusters),
		{name: "relist", arm: func(r *run) proxy.Interceptor {
			return afterWrite(r, nth(1), func(m *replica) { missEvents(m, staleFor/2, watched...) })
		}},
	}
}

// slowFaults make the manager back off or time out.
func (s *site) slowFaults() []fault {
	var hangs []fault
	for _, cluster := range s.clusters {
		hangs = append(hangs, hang(cluster))
	}
	return append(hangs, []fault{
		{name: "timeouts", waits: true, arm: timeOut},
		refuse("429", proxy.Failure(http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests, 1)),
		refuse("500", proxy.Failure(http.StatusInternalServerError, metav1.StatusReasonInternalError, 0)),
	}...)
}

// trigger says whether to inject a fault at this request. Some triggers count their calls.
type trigger func(*proxy.Request) bool

func always(*proxy.Request) bool { return true }

func nth(n int) trigger {
	var calls atomic.Int64
	return func(*proxy.Request) bool { return calls.Add(1) == int64(n) }
}

// everyNth fires at its first call, and at every nth after that.
func everyNth(n int64) trigger {
	var calls atomic.Int64
	return func(*proxy.Request) bool { return calls.Add(1)%n == 1 }
}

// first fires at the first request whose step matches.
func first(matches func(watcher.Step) bool) trigger {
	var fired atomic.Bool
	return func(request *proxy.Request) bool { return matches(watcher.StepOf(request)) && !fired.Swap(true) }
}

func isCordon(step watcher.Step) bool { return step == watcher.Cordon }

// afterWrite calls do in the background once the API server has stored a write that fires the trigger.
func afterWrite(r *run, when trigger, do func(*replica)) proxy.Interceptor {
	return func(request *proxy.Request, forward func() proxy.Reply) proxy.Reply {
		reply := forward()
		if stored(request) && when(request) {
			r.background.start(func() { do(r.replicas[0]) })
		}
		return reply
	}
}

// killAfter kills the manager after a write is stored and before the manager gets the reply.
func killAfter(r *run, when trigger) proxy.Interceptor {
	return func(request *proxy.Request, forward func() proxy.Reply) proxy.Reply {
		if !writes(request) {
			return forward()
		}
		sender := r.replicas[0].current()
		reply := forward()
		if stored(request) && when(request) {
			r.replicas[0].crash(sender)
		}
		return reply
	}
}

// replaceReplies lets writes reach the API server, but gives the manager another reply.
func replaceReplies(r *run, when trigger, told proxy.Reply) proxy.Interceptor {
	return func(request *proxy.Request, forward func() proxy.Reply) proxy.Reply {
		reply := forward()
		if stored(request) && when(request) {
			r.injected.Add(1)
			return told
		}
		return reply
	}
}

// The number of writes varies a little from run to run, so with a high n these two faults may never be
// injected.

func killAfterWrite(n int) fault {
	return fault{name: fmt.Sprint("kill-after-write-", n), mayMiss: true, arm: func(r *run) proxy.Interceptor { return killAfter(r, nth(n)) }}
}

func loseReply(n int) fault {
	return fault{name: fmt.Sprint("lose-reply-", n), mayMiss: true, arm: func(r *run) proxy.Interceptor { return replaceReplies(r, nth(n), proxy.Lost()) }}
}

// holdBack freezes the manager's view of some kinds at its first write, and then delivers all that it missed.
func holdBack(name string, resources ...string) fault {
	return fault{name: "hold-" + name, arm: func(r *run) proxy.Interceptor {
		return afterWrite(r, nth(1), func(m *replica) {
			defer m.hold(resources...)()
			r.waitForWrites(never, staleFor)
		})
	}}
}

// missEvents drops the watch events of a period, so that the manager must list again to learn what
// changed.
func missEvents(m *replica, duration time.Duration, resources ...string) {
	defer m.hold(resources...)()
	m.run.waitForWrites(never, duration)
	m.expire(resources...)
}

// refusing fails every other write and some reads, before they reach the API server.
func refusing(r *run, cluster string, told proxy.Reply) proxy.Interceptor {
	// One decision takes about a dozen reads of the user cluster and a few of each other one, and must get through now and then.
	writeFails, readFails := everyNth(2), everyNth(map[string]int64{userCluster: 31, infraCluster: 7, managementCluster: 17}[cluster])
	return func(request *proxy.Request, forward func() proxy.Reply) proxy.Reply {
		if request.Cluster == cluster && (writes(request) && writeFails(request) || request.Reads() && readFails(request)) {
			r.injected.Add(1)
			return told
		}
		return forward()
	}
}

// refuse applies refusing to every cluster.
func refuse(name string, told proxy.Reply) fault {
	return fault{name: name, arm: func(r *run) proxy.Interceptor {
		return onEachCluster(func(cluster string) proxy.Interceptor { return refusing(r, cluster, told) })
	}}
}

func onEachCluster(arm func(cluster string) proxy.Interceptor) proxy.Interceptor {
	armed := map[string]proxy.Interceptor{userCluster: arm(userCluster), infraCluster: arm(infraCluster), managementCluster: arm(managementCluster)}
	return func(request *proxy.Request, forward func() proxy.Reply) proxy.Reply {
		return armed[request.Cluster](request, forward)
	}
}

// timeOut delays the first read of the infra cluster until the manager has given up on it, and the first
// step in each cluster for as long. It also replies 504 to every other write after storing it, which makes
// client-go send that write again.
func timeOut(r *run) proxy.Interceptor {
	return onEachCluster(func(cluster string) proxy.Interceptor {
		readStalls, stepStalls := nth(1), first(func(step watcher.Step) bool { return step != "" })
		timedOut := replaceReplies(r, everyNth(2), proxy.Failure(http.StatusGatewayTimeout, metav1.StatusReasonTimeout, 1))
		return func(request *proxy.Request, forward func() proxy.Reply) proxy.Reply {
			if stepStalls(request) || cluster == infraCluster && request.Reads() && readStalls(request) {
				r.injected.Add(1)
				r.waitForWrites(never, quietPeriod)
			}
			return timedOut(request, forward)
		}
	})
}

// hang makes the manager's connection go silent just after its second write. The manager can notice
// that only because its HTTP/2 pings get no reply.
func hang(cluster string) fault {
	return fault{name: "hang-of-" + cluster, waits: true, arm: func(r *run) proxy.Interceptor {
		return afterWrite(r, nth(2), func(m *replica) {
			r.injected.Add(1)
			m.proxies[cluster].Hang()
		})
	}}
}

func restartAPIServer(cluster string) fault {
	return fault{name: "restart-of-" + cluster, arm: func(r *run) proxy.Interceptor {
		return afterWrite(r, first(isCordon), func(*replica) {
			r.injected.Add(1)
			r.site.controlPlanes[cluster].StopAPIServer()
			r.check(r.site.controlPlanes[cluster].StartAPIServer(r.t.Context()))
		})
	}}
}

var leaderFaults = []fault{
	{name: "killed-after-a-cordon", elects: true, arm: func(r *run) proxy.Interceptor {
		return afterWrite(r, first(isCordon), func(leader *replica) {
			r.injected.Add(1)
			leader.current().Kill()
		})
	}},
	freezeLeader("frozen-in-a-cordon", isCordon),
	freezeLeader("frozen-in-a-deletion", watcher.Step.Removes),
}

// freezeLeader suspends the leader while one of its steps is in flight. Once the standby has taken
// over and is at work, the leader resumes and its delayed requests arrive.
func freezeLeader(name string, step func(watcher.Step) bool) fault {
	return fault{name: name, elects: true, arm: func(r *run) proxy.Interceptor {
		leader, when := r.replicas[0], first(step)
		var frozen sync.RWMutex
		var standbySteps atomic.Int64
		return func(request *proxy.Request, forward func() proxy.Reply) proxy.Reply {
			if request.Client != leader.name {
				if watcher.StepOf(request) != "" {
					standbySteps.Add(1)
				}
				return forward()
			}
			if when(request) {
				frozen.Lock()
				r.injected.Add(1)
				r.background.start(func() {
					defer frozen.Unlock()
					process := leader.current()
					r.check(process.Signal(syscall.SIGSTOP))
					r.await("the standby to take over", func(watcher.User, watcher.Infra) bool { return standbySteps.Load() >= 3 })
					r.check(process.Signal(syscall.SIGCONT))
				})
			}
			frozen.RLock()
			defer frozen.RUnlock()
			return forward()
		}
	}}
}
