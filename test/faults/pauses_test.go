package faults

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/faults/watcher"
	"github.com/evacuator/evacuator/test/fixture"
)

// pause is one way to pause an evacuation: by an annotation on an object of a kind, or else by its spec.paused.
type pause struct{ kind, annotation string }

var (
	ownPoolPauses        = []pause{{"Node", watcher.PausedAnnotation}, {"Machine", watcher.PausedAnnotation}, {"MachineDeployment", watcher.PausedAnnotation}}
	clusterAPIPoolPauses = []pause{
		{"KubevirtMachine", clusterv1.PausedAnnotation}, {"Machine", clusterv1.PausedAnnotation}, {"MachineSet", clusterv1.PausedAnnotation},
		{"MachineDeployment", clusterv1.PausedAnnotation}, {kind: "MachineDeployment"},
	}
)

// clusterPauses stop all runs of the site.
func (s *site) clusterPauses() []pause {
	pauses := []pause{{"Namespace", watcher.PausedAnnotation}}
	if s.usesClusterAPI() {
		pauses = append(pauses, pause{"Cluster", watcher.PausedAnnotation}, pause{"Cluster", clusterv1.PausedAnnotation}, pause{kind: "Cluster"})
	}
	return pauses
}

// underEachPause returns a scenario that asks for a VMI once under each pause, and withdraws before that ends.
// It has no policy, so nothing else keeps the Machine.
func underEachPause(name, only string, pauses []pause) scenario {
	return scenario{
		name: name, only: only, leaving: 1,
		want: watcher.Result{Outcomes: slices.Repeat([]string{"Cancelled"}, len(pauses)), Serving: 1},
		script: func(p *scenarioRun) {
			vmi := p.leaving[0]
			for _, one := range pauses {
				p.togglePause(one, vmi, true)
				p.ask(vmi)
				p.expectBlocker("Paused", vmi)
				p.withdraw(vmi)
				p.togglePause(one, vmi, false)
				p.await("the Evacuation to end", func(user watcher.User, _ watcher.Infra) bool { return user.OpenEvacuationOf(vmi) == nil })
			}
		},
	}
}

// setPause pauses the MachineDeployment, or each Node of a pool that has none.
func (p *scenarioRun) setPause(on bool) {
	if p.scaler() != nil {
		p.togglePause(pause{"MachineDeployment", watcher.PausedAnnotation}, "", on)
		return
	}
	user, _ := p.watcher.Now()
	for _, node := range user.Nodes {
		if watcher.PoolOf(node) == p.pool.Name {
			p.togglePause(pause{"Node", watcher.PausedAnnotation}, watcher.GuestOf(node), on)
		}
	}
}

func (p *scenarioRun) togglePause(how pause, vmi string, on bool) {
	cluster, object := p.objectAbove(vmi, how.kind)
	if how.annotation == "" {
		p.patchIn(cluster, object, `{"spec":{"paused":%t}}`, on)
		return
	}
	value := map[bool]string{true: "a test"}[on]
	p.must("setting the pause", func() error { return fixture.Annotate(p.ctx, cluster, object, how.annotation, value) })
}

// objectAbove returns the object of a kind that a VMI belongs to, and its cluster.
func (p *scenarioRun) objectAbove(vmi, kind string) (client.Client, client.Object) {
	user, _ := p.watcher.Now()
	name := vmi
	switch kind {
	case "Namespace":
		return p.site.User, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceSystem}}
	case "Node":
		return p.site.User, nodeNamed(user.NodeOf(vmi).Name)
	case "Cluster":
		name = p.site.Managed.Name
	case "MachineDeployment":
		name = p.pool.Name
	case "MachineSet":
		name = metav1.GetControllerOf(user.Machines[vmi]).Name
	}
	return p.site.Management, p.site.machineObject(kind, name)
}
