package faults

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/faults/proxy"
	"github.com/evacuator/evacuator/test/faults/watcher"
)

// trap changes the clusters while the manager cannot see it, so that its cached state calls for a step
// that is now wrong.
type trap struct {
	name string
	// removal is true if the trap needs a scenario that deletes.
	removal bool
	set     func(scenario) scenario
}

var traps = []trap{
	{name: "paused-unseen", set: func(s scenario) scenario {
		s.script = func(p *scenarioRun) {
			release := p.replicas[0].hold(deployments, nodes)
			defer release()
			p.askPaused()
			release()
			p.setPause(false)
		}
		return s
	}},
	{name: "withdrawn-unseen", set: func(s scenario) scenario {
		s.want = watcher.Result{Outcomes: slices.Repeat([]string{"Cancelled"}, s.leaving), Serving: s.want.Serving}
		s.script = func(p *scenarioRun) {
			p.askPaused()
			defer p.replicas[0].hold(vmis)()
			p.withdraw(p.leaving...)
			p.setPause(false)
			p.awaitStepOrEnd()
		}
		return s
	}},
	{name: "recreated-unseen", set: func(s scenario) scenario {
		s = withRecreatedVMI(s)
		s.want.Outcomes = []string{"RemovedExternally"}
		s.script = func(p *scenarioRun) {
			p.askPaused()
			release := p.replicas[0].hold(vmis, machines)
			defer release()
			p.recreate(p.leaving[0])
			p.setPause(false)
			p.awaitStepOrEnd()
			release()
			p.deleteRecreatedMachine()
		}
		return s
	}},
	{name: "recreated-in-flight", removal: true, set: func(s scenario) scenario {
		s = withRecreatedVMI(s)
		// The manager has already noted that it is deleting, so it takes the other deletion for its own and
		// reports the usual outcome.
		s.want.Outcomes = s.want.Outcomes[:1]
		s.script = func(p *scenarioRun) {
			sent, recreated, arrived := make(chan struct{}), make(chan struct{}), make(chan struct{})
			when := first(watcher.Step.Removes)
			p.intercept(func(request *proxy.Request, forward func() proxy.Reply) proxy.Reply {
				if when(request) {
					p.injected.Add(1)
					close(sent)
					defer close(arrived)
					<-recreated
				}
				return forward()
			})
			func() {
				defer close(recreated)
				p.ask(p.leaving...)
				p.awaitClosed("the deletion to be sent", sent)
				p.recreate(p.leaving[0])
			}()
			p.awaitClosed("the deletion to arrive", arrived)
			p.deleteRecreatedMachine()
		}
		return s
	}},
}

// withRecreatedVMI asks for one VMI, which someone else then removes and creates anew.
func withRecreatedVMI(s scenario) scenario {
	s.leaving, s.staying = 1, s.leaving+s.staying-1
	if s.restarts() {
		s.want = watcher.Result{Outcomes: s.want.Outcomes, Serving: s.want.Serving, Reboots: 1}
	} else {
		s.want = watcher.Result{Outcomes: s.want.Outcomes, Serving: s.want.Serving, MachinesLost: 1, MachinesMade: 2}
	}
	return s
}

func (p *scenarioRun) askPaused() {
	p.setPause(true)
	p.ask(p.leaving...)
	p.await("the Evacuations to say Paused", func(user watcher.User, _ watcher.Infra) bool {
		all := user.EvacuationsOf(p.pool.Name)
		return len(all) == len(p.leaving) && !slices.ContainsFunc(all, func(r *watcher.Evacuation) bool { return r.Status.Blocker.Reason != "Paused" }) ||
			p.watcher.Stepped()
	})
}

// awaitStepOrEnd waits until the manager has either noticed the change and ended the Evacuations, or
// taken the wrong step.
func (p *scenarioRun) awaitStepOrEnd() {
	p.awaitEvacuations("the Evacuations to end", func(r *watcher.Evacuation) bool { return r.Finished() || p.watcher.Stepped() })
}

func (p *scenarioRun) awaitClosed(what string, channel chan struct{}) {
	p.await(what, func(watcher.User, watcher.Infra) bool {
		select {
		case <-channel:
			return true
		default:
			return false
		}
	})
}

// recreate replaces a VMI, with its Machine and Node unless the scenario restarts, by ones of the same names that nobody has asked for.
func (p *scenarioRun) recreate(name string) {
	_, infra := p.watcher.Now()
	if p.scenario.restarts() {
		p.check(p.site.Infra.Delete(p.ctx, p.vmiNamed(name)))
	} else {
		p.recreateMachine(name)
	}
	p.await("the recreated VMI to boot", func(user watcher.User, now watcher.Infra) bool {
		vmi, node := now.VMIs[name], user.NodeOf(name)
		return vmi != nil && vmi.UID != infra.VMIs[name].UID && node != nil && node.Status.NodeInfo.BootID == string(vmi.UID)
	})
}

// deleteRecreatedMachine removes the extra Machine once the Evacuation has ended, so that the pool is
// back at its size.
func (p *scenarioRun) deleteRecreatedMachine() {
	p.awaitEvacuations("the Evacuation to end", (*watcher.Evacuation).Finished)
	if !p.scenario.restarts() {
		p.check(client.IgnoreNotFound(p.site.Management.Delete(p.ctx, p.site.machineObject("Machine", p.leaving[0]))))
	}
}
