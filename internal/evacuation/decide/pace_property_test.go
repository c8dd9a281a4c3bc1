package decide_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
)

// pacedDrains is one random history of several nodes that are drained at once.
type pacedDrains struct {
	*world
	t *rapid.T
	// underWay has the reconcile of each VM that has begun and has not written yet.
	underWay map[*vm]*intention
	// impatient is true once podReadyTimeout may have passed.
	impatient bool
}

func TestNoOrderOfEventsTakesAWorkloadDown(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawPacedDrains(t)
		t.Repeat(map[string]func(*rapid.T){
			"race":      p.race,
			"race more": p.race,
			"one alone": p.runOneAlone,
			"pods move": p.movePods,
			"time":      p.passTime,
		})
		p.end()
	})
}

func drawPacedDrains(t *rapid.T) *pacedDrains {
	draining := rapid.IntRange(2, 4).Draw(t, "nodes to drain")
	p := &pacedDrains{t: t, underWay: map[*vm]*intention{}, world: newWorld(poolShape{size: draining + 1, machines: true}, &v1alpha1.EvacuationPolicySpec{
		Strategies: []v1alpha1.Strategy{v1alpha1.StrategyDelete}, MaxUnavailable: new(intstr.FromInt(draining)),
		Drain: v1alpha1.DrainSettings{PodReadyTimeout: &metav1.Duration{Duration: 24 * time.Hour}},
	})}
	for i := range rapid.IntRange(1, 2).Draw(t, "workloads") {
		var on []*vm
		for range rapid.SampledFrom([]int{2, 3, 4, 8}).Draw(t, "replicas") {
			on = append(on, p.all()[rapid.IntRange(0, draining).Draw(t, "node")])
		}
		a := &app{name: fmt.Sprintf("app%d", i), stateful: rapid.Bool().Draw(t, "stateful"), unlisted: rapid.Bool().Draw(t, "unlisted")}
		if rapid.IntRange(0, 3).Draw(t, "has a budget") == 3 {
			a.minAvailable = rapid.IntRange(1, len(on)-1).Draw(t, "minAvailable")
		}
		p.deploy(a, on...)
	}
	for _, v := range p.all()[:draining] {
		p.mark(v, true)
	}
	// The history begins when the notice is over.
	p.reconcile(p.carryOut)
	p.now = p.now.Add(time.Second)
	return p
}

func (p *pacedDrains) pick() *vm {
	return p.all()[rapid.IntRange(0, min(len(p.vms), 4)-1).Draw(p.t, "vm")]
}

// advance takes a VM's reconcile one request further: it reads one part of the snapshot, or it writes.
func (p *pacedDrains) advance(v *vm) {
	i := p.underWay[v]
	switch {
	case i == nil:
		if i = (&intention{vm: v, snapshot: p.observe(v)}); i.snapshot == nil {
			return
		}
	case i.Needs != "":
		p.fill(i.snapshot, v, i.Needs)
	default:
		delete(p.underWay, v)
		p.judged(i)
		return
	}
	i.Decision, p.underWay[v] = decide.Next(i.snapshot, p.now), i
}

func (p *pacedDrains) race(t *rapid.T) {
	for range rapid.IntRange(1, 20).Draw(t, "requests") {
		p.advance(p.pick())
	}
}

// runOneAlone lets one VM's reconciles overtake those of the others.
func (p *pacedDrains) runOneAlone(t *rapid.T) {
	v := p.pick()
	for range rapid.IntRange(1, 20).Draw(t, "requests") {
		p.advance(v)
	}
}

func (p *pacedDrains) movePods(t *rapid.T) {
	if rapid.Bool().Draw(t, "a node makes progress") {
		p.reap(p.pick())
	}
	p.recreatePods()
	p.schedulePods(func(among int) int { return rapid.IntRange(0, among-1).Draw(t, "node") })
	p.startPods(func() bool { return rapid.Bool().Draw(t, "becomes Ready") })
}

// passTime ends the reconciles that are under way, as their timeout would.
func (p *pacedDrains) passTime(t *rapid.T) {
	clear(p.underWay)
	p.recreatePods()
	if rapid.IntRange(0, 9).Draw(t, "for long") == 9 {
		p.now, p.impatient = p.now.Add(24*time.Hour), true
	}
	p.now = p.now.Add(rapid.SampledFrom([]time.Duration{time.Second, 31 * time.Second, 61 * time.Second}).Draw(t, "duration"))
}

// judged carries a decision out, and checks what it has left of each workload.
func (p *pacedDrains) judged(i *intention) bool {
	changed := p.carryOut(i)
	for _, a := range p.apps {
		floor := max(a.minAvailable, 1)
		if a.minAvailable == 0 && !p.impatient {
			floor = a.replicas - max(a.replicas/4, 1)
		}
		if ready := p.ready(a); ready < floor {
			p.t.Fatalf("%s has %d of %d replicas Ready, and must keep %d, after %s did this: %s", a.name, ready, a.replicas, floor, i.vm.name, i.Step.Describe())
		}
	}
	return changed
}

// end gives every controller its time. Each evacuation must then finish, with no timeout to help it.
func (p *pacedDrains) end() {
	const rounds = 60
	for range rounds {
		if p.live(1, p.judged); !slices.ContainsFunc(p.all(), func(v *vm) bool { return p.openRecord(v) != nil }) {
			return
		}
	}
	for _, v := range p.all() {
		if e := p.openRecord(v); e != nil {
			p.t.Errorf("the evacuation of %s does not end: %+v", v.name, e.Status.Blocker)
		}
	}
}
