package faults

import (
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/faults/proxy"
	"github.com/evacuator/evacuator/test/faults/watcher"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
	"github.com/evacuator/evacuator/test/lab/kubelet"
)

// These scripts take nodes or their host down.

// partition returns a script in which all kubelets have been silent for six minutes, while their VMs run.
// New ones cannot join either.
func partition(reason string) func(*scenarioRun) {
	return func(p *scenarioRun) {
		members, err := p.pool.Members(p.ctx)
		p.check(err)
		p.holdNewGuests()
		for _, member := range members {
			p.must("silencing "+member.Node, func() error { return fixture.Silence(p.ctx, p.site.User, member.Node, 6*time.Minute) })
		}
		p.ask(p.leaving...)
		p.expectBlocker(reason, p.leaving...)
		p.expectNoStep("the nodes were cut off")

		for _, member := range members {
			p.setNodeKnob(member.Node, knob.NotReady, "")
		}
		p.releaseNewGuests()
	}
}

// flap has a kubelet report that it is not Ready, and its clock makes that look six minutes old.
func flap(p *scenarioRun) {
	user, _ := p.watcher.Now()
	node := user.NodeOf(p.leaving[0]).Name
	p.holdNewGuests()
	p.setNodeKnob(node, knob.Unhealthy, "true")
	p.await("the Node to be not Ready", func(user watcher.User, _ watcher.Infra) bool { return !kubelet.NodeReady(user.Nodes[node]) })
	p.ask(p.leaving...)
	p.expectBlocker("ReplacementPending", p.leaving...)
	p.expectNoStep("the node was down for a moment")

	p.setNodeKnob(node, knob.Unhealthy, "")
	p.releaseNewGuests()
}

// hostDiesInMidDrain cuts the host's power at the cordon. Not even the forcing deadline can end the VMI then.
func hostDiesInMidDrain(p *scenarioRun) {
	when := first(isCordon)
	p.obstruct(func(request *proxy.Request, forward func() proxy.Reply) proxy.Reply {
		if when(request) {
			if err := p.site.SetHostKnob(p.ctx, p.hosts[0], knob.PoweredOff, "true"); err != nil {
				p.abort(err)
			}
		}
		return forward()
	})
	p.ask(p.leaving...)
	p.expectBlocker("HostDown", p.leaving...)
	p.expectStalled()
	// Otherwise the VM could restart elsewhere before a slow manager has forced it.
	p.await("the Machine's deletion", func(user watcher.User, _ watcher.Infra) bool {
		machine := user.Machines[p.leaving[0]]
		return machine == nil || machine.DeletionTimestamp != nil
	})
	p.must("declaring the host out of service", func() error { return p.site.DeclareOutOfService(p.ctx, p.hosts[0]) })
	p.idle() // for Kubernetes' pod collector
}

func (p *scenarioRun) setNodeKnob(node, name, value string) {
	p.must("setting "+name, func() error {
		return client.IgnoreNotFound(fixture.Annotate(p.ctx, p.site.User, nodeNamed(node), name, value))
	})
}

func (p *scenarioRun) holdNewGuests() {
	if !p.scenario.withoutMachines {
		p.must("holding boots", func() error { return p.pool.SetKnob(p.ctx, knob.NeverBoots, "true") })
	}
}

// releaseNewGuests goes on until every Machine has a Node, since a VM that is just being made may still get the knob.
func (p *scenarioRun) releaseNewGuests() {
	p.must("letting new guests boot", func() error {
		p.setKnob(knob.NeverBoots, "")
		machines, err := p.pool.ListMachines(p.ctx)
		for i := range machines {
			if machines[i].Node == "" {
				err = errors.New(machines[i].GetName() + " has no Node")
			}
		}
		return err
	})
}
