package decide_test

import (
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/undo"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// TestMain fixes the seed. To search further: go test ./internal/evacuation/decide -rapid.seed=0 -rapid.checks=20000.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "100", "rapid.steps": "60", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// trial is one random history, with a referee that judges each step by the model's own state.
type trial struct {
	*world
	t              *rapid.T
	shape          poolShape
	maxUnavailable int
	maxSurge       int
	pending        []*intention

	deleted        map[string]bool // by UID
	tenantCordoned map[string]bool
	// released counts the nodes that went under Replace on the strength of a replacement.
	released int
	// upset is true once the tenant's own changes may make the set delete any Machine.
	upset bool
}

func TestNoHistoryBreaksAnInvariant(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		trial := drawTrial(t)
		t.Repeat(trial.actions())
		trial.end()
	})
}

func drawTrial(t *rapid.T) *trial {
	tr := &trial{t: t, deleted: map[string]bool{}, tenantCordoned: map[string]bool{}}
	rarely := func(label string) bool { return rapid.IntRange(0, 4).Draw(t, label) == 4 }
	tr.shape = poolShape{size: rapid.IntRange(1, 5).Draw(t, "size"), machines: !rarely("no Machines"), controlPlane: rarely("control plane"), migratable: rarely("migratable")}
	tr.maxUnavailable, tr.maxSurge = rapid.IntRange(1, 2).Draw(t, "maxUnavailable"), rapid.IntRange(1, 4).Draw(t, "maxSurge")
	policy := &v1alpha1.EvacuationPolicySpec{
		Strategies: rapid.SampledFrom([][]v1alpha1.Strategy{
			{"Replace", "Delete"}, {"Migrate", "Replace", "Delete", "Restart"}, {"Delete", "Restart"}, {"Replace", "Restart"}, {"Migrate", "Restart"},
		}).Draw(t, "strategies"),
		MaxUnavailable: new(intstr.FromInt(tr.maxUnavailable)),
		MaxSurge:       new(intstr.FromInt(tr.maxSurge)),
	}
	if rarely("deadline") {
		policy.Deadline, policy.OnDeadline = &metav1.Duration{Duration: time.Hour}, rapid.SampledFrom([]v1alpha1.DeadlineAction{"Wait", "Force"}).Draw(t, "onDeadline")
	}
	if tr.shape.machines && rarely("no policy") {
		policy = nil
	}
	tr.world = newWorld(tr.shape, policy)
	tr.movesChangeAddress = tr.shape.controlPlane && tr.flip("moves change addresses")
	if rarely("max-delay") {
		tr.settings.MaxDelay = 2 * time.Hour
	}
	for _, v := range tr.all() {
		tr.mark(v, !rarely("unmarked"))
	}
	return tr
}

func (tr *trial) pick() *vm {
	return tr.all()[rapid.IntRange(0, len(tr.vms)-1).Draw(tr.t, "vm")]
}

func (tr *trial) flip(label string) bool { return rapid.Bool().Draw(tr.t, label) }

// event drops the intentions that are under way, as a crash would. No program
// can be right about a change between its last read and its write, so the
// model interleaves reconciles only with each other.
func (tr *trial) event(happen func()) func(*rapid.T) {
	return func(*rapid.T) {
		tr.pending = nil
		happen()
	}
}

func (tr *trial) actions() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"race":      tr.race,
		"race more": tr.race,
		"reconcile": tr.event(func() { tr.reconcile(tr.judged) }),
		"live":      tr.event(func() { tr.live(1, tr.judged) }),
		"mark":      tr.event(func() { tr.mark(tr.pick(), true) }),
		"drain": tr.event(func() {
			for _, v := range tr.all() {
				tr.mark(v, v.marked() || v.vmi != nil && v.vmi.Host == oldHost)
			}
		}),
		"cancel":  tr.event(func() { tr.mark(tr.pick(), false) }),
		"pause":   tr.event(func() { tr.paused = !tr.paused && tr.flip("paused") }),
		"set":     tr.event(tr.runSet),
		"boot":    tr.event(func() { tr.boot(tr.pick()) }),
		"reap":    tr.event(func() { tr.reap(tr.pick()) }),
		"migrate": tr.event(func() { tr.runMigration(tr.pick(), tr.flip("succeeds")) }),
		"wait": tr.event(func() {
			tr.runSet() // The rollback relies on a set that acts within seconds.
			for _, v := range tr.all() {
				if v.node != nil && v.ready() && !v.joined {
					tr.setReady(v, false)
				}
			}
			tr.now = tr.now.Add(rapid.SampledFrom([]time.Duration{time.Second, time.Minute, 25 * time.Minute}).Draw(tr.t, "duration"))
		}),
		"trouble": tr.event(tr.trouble),
	}
}

// race has several workers, perhaps of two leaders, read and write in any order.
func (tr *trial) race(t *rapid.T) {
	for _, move := range rapid.SliceOfN(rapid.IntRange(0, 99), 1, 40).Draw(t, "moves") {
		if len(tr.pending) > 0 && move%2 == 0 {
			i := move / 2 % len(tr.pending)
			tr.judged(tr.pending[i])
			tr.pending = slices.Delete(tr.pending, i, i+1)
		} else if intention := tr.think(tr.all()[move/2%len(tr.vms)], decide.Next); intention != nil {
			tr.pending = append(tr.pending, intention)
		}
	}
}

func (tr *trial) trouble() {
	switch v := tr.pick(); rapid.SampledFrom([]string{"flap", "partition", "CRDs", "quota", "capacity", "room", "room", "queue", "pdb", "record", "cordon", "scale", "others' migration"}).Draw(tr.t, "trouble") {
	case "flap":
		tr.setReady(v, v.node != nil && !v.ready())
	case "partition":
		ready := tr.flip("ends")
		for _, v := range tr.all() {
			tr.setReady(v, ready)
		}
	case "CRDs":
		tr.loseCRDs()
	case "quota":
		tr.quotaFull = !tr.quotaFull
	case "capacity":
		tr.hostsFull = !tr.hostsFull
	case "room":
		tr.infraLacks = rapid.SampledFrom([]lack{lacksNothing, lacksHosts, lacksQuota}).Draw(tr.t, "lack")
		for _, v := range tr.all() {
			tr.schedule(v)
		}
	case "queue":
		tr.queueFull = !tr.queueFull
	case "pdb":
		tr.pdbBlocks = !tr.pdbBlocks
	case "record":
		delete(tr.records, v.name)
	case "cordon":
		if v.node != nil && !v.node.Spec.Unschedulable {
			v.node.Spec.Unschedulable, tr.tenantCordoned[v.name] = true, true
			tr.touch(v.node)
		}
	case "scale":
		if tr.set != nil {
			size := rapid.IntRange(1, 5).Draw(tr.t, "replicas")
			tr.upset = tr.upset || size < tr.size()
			tr.scale(size)
		}
	default:
		v.migrateByHand()
	}
}

func (v *vm) migrateByHand() {
	if v.vmi != nil && v.vmi.Migratable && !slices.ContainsFunc(v.migrations, func(m snapshot.Migration) bool { return !m.Ended() }) {
		v.migrations = append(v.migrations, snapshot.Migration{Name: "by-hand"})
	}
}

// loseCRDs deletes the CRDs and applies them again. Only a Node that is on notice shows that the cluster had a policy.
func (tr *trial) loseCRDs() {
	if !slices.ContainsFunc(tr.all(), func(v *vm) bool {
		return undo.OnNotice(v.node) && v.marked() && v.machine.Alive() && v.vmi.DeletionTimestamp == nil
	}) {
		return
	}
	policies := tr.deleteCRDs()
	for _, v := range tr.all() {
		if i := tr.think(v, decide.Preview); i != nil && tr.settings.MaxDelay == 0 {
			_, deletes := i.Step.(step.DeleteMachine)
			tr.require(!deletes, "%s would be deleted because its policy went with the CRDs", v.name)
		}
	}
	tr.policies = policies
}

func (tr *trial) require(holds bool, format string, args ...any) {
	tr.t.Helper()
	if !holds {
		for _, v := range tr.all() {
			if e := tr.records[v.name]; e != nil {
				tr.t.Logf("%s: %s %s %s %+v", e.Name, e.Status.Phase, e.Status.Strategy, e.Status.Outcome, e.Status.Blocker)
			}
		}
		tr.t.Fatalf(format, args...)
	}
}

// judged carries an intention out, and checks the invariants against what it did.
func (tr *trial) judged(i *intention) bool {
	v := i.vm
	served, cordoned, detached := v.serves(), v.node != nil && v.node.Spec.Unschedulable, tr.detached(v)
	podsRan := slices.ContainsFunc(v.pods, func(pod workload.Pod) bool { return !pod.Terminating })
	if !tr.carryOut(i) {
		return false
	}
	if i.Step == nil {
		tr.require(i.Advances || i.Status.Phase.Finished() || i.Status.Blocker != nil, "%s waits and names no blocker", v.name)
		return true
	}
	tr.t.Logf("%s: %s", v.name, i.Step.Describe())

	disruptive := !cordoned && v.node != nil && v.node.Spec.Unschedulable
	switch s := i.Step.(type) {
	case step.EvictPods, step.DeletePods:
		disruptive = true
	case step.DeleteMachine:
		disruptive = true
		tr.judgeDeletion(i, string(s.Machine.UID), podsRan)
	case step.DeleteVMI:
		disruptive = true
		tr.judgeDeletion(i, string(s.VMI.UID), podsRan)
		tr.require(!tr.hasCutOff(v1alpha1.StrategyRestart), "%s was restarted after another restart had cut a node off", v.name)
	}
	_, migrates := i.Step.(step.CreateMigration)
	detaches := !detached && tr.detached(v)
	if disruptive || migrates || detaches {
		tr.require(!tr.paused, "%s moved forward while paused", v.name)
		tr.require(v.marked(), "%s moved forward with no mark", v.name)
	}
	if migrates {
		tr.judgeMigration(v)
	}
	if detaches {
		tr.judgeSurge()
	}
	if disruptive {
		tr.judgeDisruption(i, served && !v.serves())
	}
	return true
}

func (tr *trial) judgeMigration(v *vm) {
	// A migration that was under way may end just as the next one is created. Control-plane nodes go in turn.
	tr.require(!tr.shape.controlPlane || !tr.hasCutOff(v1alpha1.StrategyMigrate), "%s migrated after another migration had cut a node off", v.name)
	for _, other := range tr.all() {
		migrating := other != v && other.vmi != nil && slices.ContainsFunc(other.migrations, func(m snapshot.Migration) bool { return m.Ours && !m.Ended() && !m.Aborting })
		tr.require(!tr.shape.controlPlane || !migrating || !tr.stillClaims(other), "control-plane nodes %s and %s migrate at once", v.name, other.name)
	}
}

func (tr *trial) hasCutOff(by v1alpha1.Strategy) bool {
	return slices.ContainsFunc(tr.all(), func(v *vm) bool {
		e := tr.records[v.name]
		return e != nil && e.HoldsOthers() && e.Status.Strategy == by
	})
}

// stillClaims is false after a pause or the loss of a record, which let a migration run on unclaimed.
func (tr *trial) stillClaims(v *vm) bool {
	return tr.openRecord(v) != nil && tr.openRecord(v).Status.Claimed
}

func (tr *trial) detached(v *vm) bool {
	return v.machine != nil && v.machine.DeletionTimestamp == nil && len(v.machine.Labels) == 0
}

// forced is lenient about pauses, which postpone only the policy's deadline; the table tests pin that down.
func (tr *trial) forced(i *intention) bool {
	age := tr.now.Sub(i.snapshot.Record.Spec.StartedAt.Time)
	return tr.settings.MaxDelay > 0 && age >= tr.settings.MaxDelay ||
		len(tr.policies) > 0 && tr.policies[0].Spec.OnDeadline == v1alpha1.DeadlineForce && age >= tr.policies[0].Spec.Deadline.Duration
}

func (tr *trial) judgeDeletion(i *intention, uid string, podsRan bool) {
	tr.require(!tr.deleted[uid], "%s was deleted twice", i.vm.name)
	tr.deleted[uid] = true
	alive := i.vm.node != nil && i.vm.ready()
	tr.require(!podsRan || !alive || len(tr.policies) == 0 || tr.forced(i), "%s was deleted with its pods running", i.vm.name)
	if i.vm.node == nil || alive || len(tr.policies) == 0 || tr.forced(i) {
		return
	}
	// Its pods may still run, and so may those of the others that are down.
	othersDown := slices.ContainsFunc(tr.all(), func(v *vm) bool {
		return v != i.vm && v.node != nil && v.joined && !v.ready() && v.vmi.DeletionTimestamp == nil && (v.machine == nil || v.machine.Alive())
	})
	running := len(slices.DeleteFunc(tr.all(), func(v *vm) bool { return v.node == nil || !v.ready() }))
	replaced := i.Status.Strategy == v1alpha1.StrategyReplace && tr.newcomersBooted() > 0
	tr.require(!othersDown || running > 0 && (replaced || running >= tr.size()-tr.maxUnavailable), "%s was deleted while several nodes were down and %d ran", i.vm.name, running)
}

func (tr *trial) judgeDisruption(i *intention, tookServingNode bool) {
	v := i.vm
	tr.require(!v.vmi.Migrating, "%s was disrupted while it migrated", v.name)
	if tr.shape.controlPlane && tookServingNode {
		for _, other := range tr.all() {
			tr.require(other == v || other.node == nil || other.serves(), "%s went while control-plane node %s did not serve", v.name, other.name)
		}
	}
	if !tookServingNode || len(tr.policies) == 0 || tr.forced(i) {
		return
	}
	if i.Status.Strategy != v1alpha1.StrategyReplace {
		tr.require(tr.serving() >= tr.size()-tr.maxUnavailable, "%s left %d of %d serving", v.name, tr.serving(), tr.size())
		for _, other := range tr.all() {
			stranded := other.machine.Alive() && other.node == nil && other.vmi != nil && other.vmi.Unschedulable
			tr.require(!stranded, "%s went while no host had room for %s", v.name, other.name)
		}
	} else if tr.serving() < tr.size() {
		tr.released++
		tr.require(tr.released <= tr.newcomersBooted(), "%s went although no replacement was left for it", v.name)
	}
}

func (tr *trial) newcomersBooted() int {
	return len(slices.DeleteFunc(tr.all()[tr.shape.size:], func(v *vm) bool { return v.node == nil && v.machine != nil }))
}

func (tr *trial) judgeSurge() {
	waiting := slices.DeleteFunc(tr.all(), func(v *vm) bool {
		e := tr.openRecord(v)
		return e == nil || !tr.detached(v) || !e.Status.SurgeClaimed
	})
	tr.require(len(waiting) <= tr.maxSurge, "%d replacements boot at once", len(waiting))
}

// end clears all faults, and then expects every evacuation to end, by going through or by being cancelled.
func (tr *trial) end() {
	if tr.flip("cancel all") {
		for _, v := range tr.all() {
			tr.mark(v, false)
		}
	} else {
		tr.paused = false
	}
	tr.quotaFull, tr.hostsFull, tr.pdbBlocks, tr.queueFull, tr.infraLacks = false, false, false, false, lacksNothing
	tr.runSet()
	for _, v := range tr.all() {
		tr.setReady(v, true)
	}
	tr.live(4, tr.judged)
	tr.checkCordons()
	for _, v := range tr.all() {
		if tr.tenantCordoned[v.name] && v.node != nil && !v.marked() {
			v.node.Spec.Unschedulable = false
			tr.touch(v.node)
			delete(tr.tenantCordoned, v.name)
		}
	}
	for round := 0; round < 12 && tr.unfinished() != nil; round++ {
		tr.acknowledge()
		tr.live(5, tr.judged)
		tr.now = tr.now.Add(25 * time.Minute)
	}
	tr.live(3, tr.judged)

	if e := tr.unfinished(); e != nil {
		// Only the tenant's own doing leaves a choice that is theirs to make.
		cannotRestart := tr.set == nil && !slices.Contains(tr.policies[0].Spec.Strategies, v1alpha1.StrategyRestart)
		tr.require(cannotRestart && e.Status.Blocker.Reason == v1alpha1.ReasonNoMachine ||
			tr.upset && tr.rollbackBlocked() ||
			len(tr.tenantCordoned) > 0 && e.Status.Blocker.Reason == v1alpha1.ReasonControlPlaneGuard, "%s never ended", e.Name)
		return
	}
	tr.checkCordons()
	tr.checkNothingLeft()
}

func (tr *trial) rollbackBlocked() bool {
	return slices.ContainsFunc(tr.all(), func(v *vm) bool {
		return tr.openRecord(v) != nil && tr.openRecord(v).Status.Blocker.Reason == v1alpha1.ReasonRollbackBlocked
	})
}

func (tr *trial) unfinished() *v1alpha1.Evacuation {
	for _, v := range tr.all() {
		if e := tr.openRecord(v); e != nil {
			return e
		}
	}
	return nil
}

func (tr *trial) checkCordons() {
	for _, v := range tr.all() {
		tr.require(!tr.tenantCordoned[v.name] || v.node == nil || v.node.Spec.Unschedulable, "the tenant's cordon of %s was undone", v.name)
	}
}

func (tr *trial) checkNothingLeft() {
	for _, name := range tr.scaledAway {
		tr.require(tr.upset || !slices.Contains(tr.all()[:tr.shape.size], tr.vms[name]), "a cancel cost Machine %s, which was no replacement", name)
	}
	tr.require(tr.set == nil || len(tr.counted()) == tr.size(), "the pool has %d of %d Machines", len(tr.counted()), tr.size())
	for _, v := range tr.all() {
		tr.require(!v.marked(), "%s is still marked and has no open record", v.name)
		tr.require(!tr.detached(v), "%s is still detached", v.name)
		tr.require(v.machine == nil || v.machine.DeletionTimestamp != nil || len(v.machine.Annotations) == 0 && !v.machine.DeleteFirst, "Machine %s is left with annotations", v.name)
		if n := v.node; n != nil && (v.machine == nil || v.machine.DeletionTimestamp == nil) {
			clean := corev1.NodeSpec{ProviderID: n.Spec.ProviderID, Unschedulable: tr.tenantCordoned[v.name]}
			tr.require(equality.Semantic.DeepEqual(n.Spec, clean) && len(n.Annotations) == 0 && len(n.Status.Conditions) == 1,
				"Node %s is left with %+v, %v", n.Name, n.Spec, n.Annotations)
		}
	}
}
