package world

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/test/fixture"
)

// The names in a World, which has one pool.
const (
	Pool           = "pool"
	InfraNamespace = "tenant"
	appNamespace   = "shop"

	firstHost, otherHost = "host-1", "host-2"
)

// World is the two clusters and their controllers.
type World struct {
	*Agenda
	User, Infra *Server
	// Silent has the VMs whose kubelet cannot reach the user cluster.
	Silent map[string]bool
	// ScaledAway are the Machines that the MachineSet has deleted.
	ScaledAway []string

	shape       Shape
	controllers []*controller
	// running is the controller that is making a pass.
	running *controller
	timers  map[timer]time.Time
	// started is false while the World is being set up, when nothing takes time.
	started bool
	serial  int
}

// Shape is what a World begins with.
type Shape struct {
	Nodes int
	// ControlPlane makes the pool one of control-plane nodes, which have no Machines.
	ControlPlane, Migratable bool
	Apps                     []App
}

// controller looks at all its objects, some time after any of the resources that it watches has changed.
type controller struct {
	pass    func()
	watches []string
	due     bool
}

// New returns a World in which all nodes and pods are Ready.
func New(agenda *Agenda, shape Shape) *World {
	w := &World{
		Agenda: agenda, shape: shape, Silent: map[string]bool{}, timers: map[timer]time.Time{},
		User: &Server{Name: "user", objects: map[string][]*Version{}}, Infra: &Server{Name: "infra", objects: map[string][]*Version{}},
	}
	const vms, vmis, nodes, pods, budgets = "virtualmachines", "virtualmachineinstances", "nodes", "pods", "poddisruptionbudgets"
	w.controllers = []*controller{
		{pass: w.runSet, watches: []string{"machines", "machinesets"}},
		{pass: w.runMachines, watches: []string{"machines", vms, nodes, pods, budgets}},
		{pass: w.runVMs, watches: []string{vms, vmis}},
		{pass: w.runMigrations, watches: []string{"virtualmachineinstancemigrations", vmis}},
		{pass: w.runNodes, watches: []string{vmis, nodes}},
		{pass: w.runReplicaSets, watches: []string{pods}},
		{pass: w.runPods, watches: []string{pods, nodes}},
		{pass: w.runBudgets, watches: []string{pods, budgets}},
	}
	w.User.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceSystem}})
	w.createPool()
	w.settle()
	w.createApps()
	w.settle()
	w.started = true
	w.User.watchers, w.Infra.watchers = append(w.User.watchers, w.notify), append(w.Infra.watchers, w.notify)
	return w
}

func (w *World) settle() {
	for before := int64(-1); before != w.User.Revision+w.Infra.Revision; {
		before = w.User.Revision + w.Infra.Revision
		for _, c := range w.controllers {
			c.pass()
		}
	}
}

func (w *World) notify(change Change) {
	for _, c := range w.controllers {
		for _, resource := range c.watches {
			if resource == change.Resource {
				w.wake(c)
			}
		}
	}
}

// WakeAll is for a change that no object shows.
func (w *World) WakeAll() {
	for _, c := range w.controllers {
		w.wake(c)
	}
}

func (w *World) wake(c *controller) {
	if c.due {
		return
	}
	c.due = true
	w.After(w.Between(time.Millisecond, Pick(w.Agenda, 20*time.Millisecond, time.Second)), func() {
		c.due, w.running = false, c
		c.pass()
	})
}

type timer struct{ what, of string }

// takes reports whether something is over that began when this was first asked. Its length is drawn.
func (w *World) takes(what string, of metav1.Object, least, most time.Duration) bool {
	if !w.started {
		return true
	}
	key := timer{what, string(of.GetUID())}
	end, begun := w.timers[key]
	if c := w.running; !begun {
		length := w.Between(least, most)
		end = time.Now().Add(length)
		w.timers[key] = end
		w.After(length, func() { w.wake(c) })
	}
	return !time.Now().Before(end)
}

// newName ends in no particular order, like the names that the API server generates.
func (w *World) newName(prefix string) string {
	w.serial++
	return prefix + "-" + string([]byte{byte('a' + w.IntN(26)), byte('a' + w.serial/26%26), byte('a' + w.serial%26)})
}

func inPool(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{fixture.PoolLabel: Pool}}
}
