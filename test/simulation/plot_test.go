package simulation

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/simulation/world"
)

// plot is a run's pool, policy and marks.
type plot struct {
	world.Shape
	marks int
	// strategies is empty if there is no policy.
	strategies     []v1alpha1.Strategy
	maxUnavailable int
	notice         time.Duration
	// forcesAfter is zero if there is no deadline.
	forcesAfter time.Duration
	localVolume bool
	// rivals has two replicas act at once. Budgets need a leader, so there is then only one mark.
	rivals bool
}

const (
	migrate, replace = v1alpha1.StrategyMigrate, v1alpha1.StrategyReplace
	remove, restart  = v1alpha1.StrategyDelete, v1alpha1.StrategyRestart
)

func drawPlot(a *world.Agenda) plot {
	p := plot{
		Shape: world.Shape{Nodes: world.Pick(a, 3, 3, 4), ControlPlane: a.Chance(10)}, marks: world.Pick(a, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3),
		maxUnavailable: world.Pick(a, 1, 1, 2), notice: world.Pick(a, 0, 0, 5*time.Second),
		strategies: world.Pick(a, [][]v1alpha1.Strategy{nil, {remove}, {remove}, {replace}, {replace}, {restart}, {replace, restart}, {migrate, replace, remove}}...),
	}
	if p.ControlPlane {
		p.strategies = world.Pick(a, [][]v1alpha1.Strategy{{restart}, {migrate, restart}}...)
	}
	if a.Chance(15) {
		p.forcesAfter = a.Between(5*time.Second, time.Minute).Round(time.Second)
	}
	p.Migratable, p.localVolume = slices.Contains(p.strategies, migrate), slices.Contains(p.strategies, restart) && a.Chance(50)
	p.rivals = p.marks == 1 && a.Chance(60)
	p.Apps = []world.App{world.Pick(a, world.App{Name: "web", Replicas: 1}, world.App{Name: "web", Replicas: 2}, world.App{Name: "web", Replicas: 3}, world.App{Name: "web", Replicas: 3, MinAvailable: 2})}
	return p
}

// stage applies the policy, and puts the marks and the incidents on the agenda.
func (r *run) stage(p plot) {
	if len(p.strategies) > 0 {
		policy := &v1alpha1.EvacuationPolicy{ObjectMeta: metav1.ObjectMeta{Name: world.Pool}, Spec: v1alpha1.EvacuationPolicySpec{
			Strategies: p.strategies, MaxUnavailable: new(intstr.FromInt(p.maxUnavailable)), Notice: &metav1.Duration{Duration: p.notice},
		}}
		policy.Spec.Drain.PodReadyTimeout = &metav1.Duration{Duration: 5 * time.Minute}
		if p.forcesAfter > 0 {
			policy.Spec.Deadline, policy.Spec.OnDeadline = &metav1.Duration{Duration: p.forcesAfter}, v1alpha1.DeadlineForce
		}
		r.User.Create(policy)
	}
	r.Shuffle(len(r.vmis), func(i, j int) { r.vmis[i], r.vmis[j] = r.vmis[j], r.vmis[i] })
	marked, spread := r.vmis[:p.marks], world.Pick(r.Agenda, 10*time.Millisecond, 3*time.Second, 15*time.Second)
	if p.localVolume {
		r.AddLocalVolume(marked[0])
	}
	for _, name := range marked {
		r.at(time.Second+r.Between(0, spread), name+" is marked", func() { r.Mark(name, true) })
	}
	incidents := []func(time.Duration, string){r.cancel, r.cancel, r.pause, r.crashReplica, r.silence, r.deleteEvacuation, r.scaleUp}
	// The watcher holds Replace to the pool's size, which the tenant's cordon of another node would take from it.
	if p.marks == 1 || !slices.Equal(p.strategies, []v1alpha1.Strategy{replace}) {
		incidents = append(incidents, r.cordon)
	}
	if !p.rivals && len(p.strategies) > 0 {
		incidents = append(incidents, r.markNewNode)
	}
	for range r.IntN(4) {
		world.Pick(r.Agenda, incidents...)(r.Between(time.Second, spread+world.Pick(r.Agenda, 3*time.Second, 20*time.Second)), world.Pick(r.Agenda, marked...))
	}
	r.calmAt = r.calmAt.Add(r.Between(5*time.Second, 20*time.Second))
}

func (r *run) at(delay time.Duration, what string, happen func()) {
	if at := time.Now().Add(delay); at.After(r.calmAt) {
		r.calmAt = at
	}
	r.After(delay, func() {
		r.note(line{text: what})
		happen()
	})
}

func (r *run) cancel(at time.Duration, vmi string) {
	r.at(at, vmi+"'s mark is cleared", func() { r.Mark(vmi, false) })
	if r.Chance(30) {
		r.at(at+r.Between(0, 10*time.Second), vmi+" is marked again", func() { r.Mark(vmi, true) })
	}
}

// markNewNode drains the host of the first new node a moment after it has joined, often as the given VMI's mark is cleared.
func (r *run) markNewNode(at time.Duration, vmi string) {
	var marked bool
	cancels := r.Chance(70)
	for delay := at; delay < at+30*time.Second; delay += r.Between(time.Second, 3*time.Second) {
		cancelAfter := r.Between(0, 3*time.Second)
		r.at(delay, "a new node is looked for", func() {
			nodes := world.All[corev1.Node](r.User)
			i := slices.IndexFunc(nodes, func(n *corev1.Node) bool { return !slices.Contains(r.vmis, n.Name) })
			if marked || i < 0 {
				return
			}
			marked, r.newAndMarked = true, append(r.newAndMarked, nodes[i].Name)
			r.at(0, nodes[i].Name+" is marked", func() { r.MarkNew(nodes[i].Name) })
			if cancels {
				r.cancel(cancelAfter, vmi)
			}
		})
	}
}

func (r *run) scaleUp(at time.Duration, _ string) { r.at(at, "the pool is scaled up", r.ScaleUp) }

func (r *run) pause(at time.Duration, _ string) {
	annotate := func(annotations map[string]string) func() {
		return func() {
			world.Edit(r.User, world.Get[corev1.Namespace](r.User, metav1.NamespaceSystem), func(n *corev1.Namespace) { n.Annotations = annotations })
		}
	}
	r.at(at, "the cluster is paused", annotate(map[string]string{v1alpha1.PausedAnnotation: "true"}))
	r.at(at+r.Between(0, 20*time.Second), "the pause ends", annotate(nil))
}

// crashReplica has the next replica take over when the lease has run out. The writes that were sent still arrive.
func (r *run) crashReplica(at time.Duration, _ string) {
	var crashed bool
	r.at(at, "the newest replica crashes", func() {
		newest := r.replicas[len(r.replicas)-1]
		crashed = newest.ctx.Err() == nil
		newest.crash()
	})
	r.at(at+r.Between(longestLatency+time.Second, 20*time.Second), "its lease has run out", func() {
		if crashed {
			r.startReplica()
		}
	})
}

// cordon is the tenant's own, which only the tenant may lift.
func (r *run) cordon(at time.Duration, name string) {
	var ours bool
	set := func(n *corev1.Node, cordoned bool) {
		world.Edit(r.User, n, func(n *corev1.Node) { n.Spec.Unschedulable = cordoned })
	}
	r.at(at, "the tenant cordons "+name, func() {
		if n := world.Get[corev1.Node](r.User, name); n != nil && !n.Spec.Unschedulable {
			ours = true
			set(n, true)
		}
	})
	r.at(at+r.Between(0, 30*time.Second), "the tenant lifts its cordon of "+name, func() {
		switch n := world.Get[corev1.Node](r.User, name); {
		case n == nil || !ours:
		case n.Spec.Unschedulable:
			set(n, false)
		default:
			r.faults = append(r.faults, "harm: the tenant's cordon of "+name+" was lifted")
		}
	})
}

func (r *run) silence(at time.Duration, _ string) {
	name := world.Pick(r.Agenda, r.vmis...)
	set := func(silent bool) func() {
		return func() {
			r.Silent[name] = silent
			r.WakeAll()
		}
	}
	r.at(at, name+" has lost its network", set(true))
	r.at(at+r.Between(0, 20*time.Second), name+" has its network back", set(false))
}

func (r *run) deleteEvacuation(at time.Duration, vmi string) {
	r.at(at, "the Evacuation of "+vmi+" is deleted", func() {
		if e := world.Get[v1alpha1.Evacuation](r.User, vmi+"-1"); e != nil {
			r.User.Delete(e)
		}
	})
}

// acknowledgeCutOffs is what a person must do after a node has lost its network during its migration.
func (r *run) acknowledgeCutOffs() {
	for _, e := range world.All[v1alpha1.Evacuation](r.User) {
		if e.Status.Outcome == v1alpha1.OutcomeCutOff && !metav1.HasAnnotation(e.ObjectMeta, v1alpha1.AcknowledgedAnnotation) {
			world.Edit(r.User, e, func(e *v1alpha1.Evacuation) {
				metav1.SetMetaDataAnnotation(&e.ObjectMeta, v1alpha1.AcknowledgedAnnotation, "true")
			})
		}
	}
}
