package faults

import (
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/faults/watcher"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// lostRevisions is how far a restore takes resource versions back, at the least. It is more than a run
// adds afterwards, so that a watch which resumes at its old version gets no events.
const lostRevisions = 3000

// restoring returns a scenario in which a cluster's etcd goes back to before the first of two evacuations.
// Whichever cluster that is, the pool then has a Machine that does not serve, though its Node may say so.
func restoring(cluster string) scenario {
	return scenario{
		name: "restore-of-" + cluster, policy: `{strategies: [Delete], maxUnavailable: 1}`, leaving: 2, staying: 1,
		// What else the result counts depends on what the cluster has forgotten.
		want:      watcher.Result{Outcomes: []string{"Deleted"}, Serving: 3},
		normalize: func(r *watcher.Result) { *r = watcher.Result{Outcomes: slices.Compact(r.Outcomes), Serving: r.Serving} },
		script: func(p *scenarioRun) {
			p.holdRecovery()
			p.backUp(cluster)
			p.releaseNewGuests()
			p.ask(p.leaving[0])
			p.awaitFirstEnd()
			p.check(p.pool.WaitWhole(p.ctx))
			p.holdRecovery()
			p.restore(cluster)

			p.ask(p.leaving[1])
			p.expectBlocker("BudgetExhausted", p.leaving[1])

			p.setKnobOnNodes(knob.SilenceUnnoticed, "")
			p.removeOrphans()
			p.releaseNewGuests()
		},
	}
}

// holdRecovery prolongs the first minute after a restore: a Node without a VM is still Ready, and a VM
// that is made again has not booted. It must be in force both in the backup and at the restore.
func (p *scenarioRun) holdRecovery() {
	p.check(p.watcher.CatchUp(p.ctx))
	p.setKnobOnNodes(knob.SilenceUnnoticed, "true")
	p.holdNewGuests()
}

func (p *scenarioRun) setKnobOnNodes(name, value string) {
	user, _ := p.watcher.Now()
	for node := range user.Nodes {
		p.setNodeKnob(node, name, value)
	}
}

func (p *scenarioRun) backUp(cluster string) {
	controlPlane := p.site.controlPlanes[cluster]
	p.check(controlPlane.BackUp(p.ctx))
	for range lostRevisions {
		p.check(controlPlane.Restore(p.ctx, "filler", []byte("{}")))
	}
}

// restore keeps the manager running, and has its connections refused meanwhile, as by a server that is down.
func (p *scenarioRun) restore(cluster string) {
	p.injected.Add(1)
	controlPlane, proxy := p.site.controlPlanes[cluster], p.replicas[0].proxies[cluster]
	proxy.Refuse()
	controlPlane.StopAPIServer()
	p.watcher.NoteRestore(cluster)
	p.check(controlPlane.RestoreBackup(p.t.Context()))
	if cluster == userCluster && p.site.usesClusterAPI() {
		p.check(shared.lab.Management.RestartControllers()) // They cache the user cluster's Nodes.
	}
	p.check(proxy.Accept(p.ctx))
	p.check(p.watcher.CatchUp(p.ctx))
}

// removeOrphans does what an admin must do after a restore. It deletes the VMs and Nodes that have no
// Machine, and restarts a guest whose Node is missing, since a kubelet registers only when it starts.
func (p *scenarioRun) removeOrphans() {
	user, infra := p.watcher.Now()
	p.must("removing orphans", func() error {
		var errs []error
		remove := func(cluster client.Client, object client.Object) {
			errs = append(errs, client.IgnoreNotFound(cluster.Delete(p.ctx, object)))
		}
		for name, vmi := range infra.VMIs {
			if user.Machines[name] == nil {
				remove(p.site.Infra, &kubevirtv1.VirtualMachine{ObjectMeta: metav1.ObjectMeta{Namespace: vmi.Namespace, Name: name}})
			} else if user.NodeOf(name) == nil && !knob.On(vmi, knob.NeverBoots) {
				remove(p.site.Infra, p.vmiNamed(name))
			}
		}
		for name, node := range user.Nodes {
			if user.Machines[watcher.GuestOf(node)] == nil {
				remove(p.site.User, nodeNamed(name))
			}
		}
		return errors.Join(errs...)
	})
}
