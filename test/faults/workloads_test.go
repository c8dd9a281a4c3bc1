package faults

import (
	"errors"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/faults/watcher"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
)

const (
	surgePolicy  = `{strategies: [Replace], drain: {surge: SingleReplica}}`
	startupTaint = "example.com/starting"
)

// replicated returns a Deployment that has no PodDisruptionBudget.
func replicated(replicas int32) func(*scenarioRun, []fixture.Member) {
	return func(p *scenarioRun, _ []fixture.Member) {
		p.check(p.deploy(p.pool.App("shop").Replicas(replicas)).WaitReady(p.ctx))
	}
}

// singleReplica has a PodDisruptionBudget that allows no eviction until there is a second pod.
func singleReplica(p *scenarioRun, _ []fixture.Member) {
	p.check(p.deploy(p.pool.App("wiki").MinAvailable(1)).WaitReady(p.ctx))
}

// singleReplicaWithoutSuccessor is a Deployment of which only the first pod ever becomes Ready.
func singleReplicaWithoutSuccessor(p *scenarioRun, _ []fixture.Member) {
	app := p.deploy(p.pool.App("wiki").Annotation(knob.FailsReadiness, "true"))
	p.must("letting the first pod become Ready", func() error {
		pods, err := app.Pods(p.ctx)
		if len(pods) == 0 {
			return errors.Join(err, errors.New("there is none"))
		}
		return fixture.Annotate(p.ctx, p.site.User, &pods[0], knob.FailsReadiness, "")
	})
	p.check(app.WaitReady(p.ctx))
}

// database has one replica, with a volume on the disk of the first node.
func database(p *scenarioRun, members []fixture.Member) {
	p.check(p.deploy(p.pool.StatefulSet("database").LocalVolumes(members[0])).WaitReady(p.ctx))
}

// deploy creates an application, and labels its objects so that the run's manager and watcher see them.
func (p *scenarioRun) deploy(builder *fixture.AppBuilder) *fixture.App {
	app, err := builder.Label(runLabel, p.name).Label(fixture.PoolLabel, p.pool.Name).StartDelay(podTime).ShutdownDelay(podTime).CreateWithoutWaiting(p.ctx)
	p.check(err)
	objects := []client.Object{&appsv1.Deployment{ObjectMeta: p.meta(fixture.AppNamespace, app.Name)}}
	if app.Kind == "StatefulSet" {
		objects[0] = &appsv1.StatefulSet{ObjectMeta: p.meta(fixture.AppNamespace, app.Name)}
	}
	if app.BudgetName != "" {
		objects = append(objects, &policyv1.PodDisruptionBudget{ObjectMeta: p.meta(fixture.AppNamespace, app.BudgetName)})
	}
	for _, name := range app.Volumes {
		objects = append(objects, &corev1.PersistentVolume{ObjectMeta: p.meta("", name)})
	}
	for _, object := range objects {
		p.patch(object, `{"metadata":{"labels":{%q:%q}}}`, runLabel, p.name)
	}
	return app
}

// taintTheReplacement lets the replacement join with a taint that the pods do not tolerate, and
// removes it once the Evacuation names it.
func taintTheReplacement(p *scenarioRun) {
	p.must("tainting new nodes", func() error { return p.pool.SetKnob(p.ctx, knob.NodeTaints, startupTaint+"=true:NoSchedule") })
	p.ask(p.leaving...)
	p.awaitEvacuations("the Evacuation to name the taint", func(r *watcher.Evacuation) bool {
		return strings.Contains(r.Status.Blocker.Message, startupTaint) || r.Status.Phase == "Draining" || r.Finished()
	})
	p.must("catching up", func() error { return p.watcher.CatchUp(p.ctx) })
	user, _ := p.watcher.Now()
	for name, node := range user.Nodes {
		if watcher.PoolOf(node) == p.pool.Name && node != user.NodeOf(p.leaving[0]) {
			p.patch(nodeNamed(name), `{"spec":{"taints":null}}`)
		}
	}
}
