package watcher

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
)

// oldestRead is the age beyond which no step may be based on a read. It is well within the leader's lease.
const oldestRead = 15 * time.Second

// checker holds everything that the watcher has recorded, and the violations found in it.
type checker struct {
	first  User
	users  timeline[User]
	infras timeline[Infra]
	calls  []call
	// taken are the steps that an API server accepted, in order.
	taken      []*takenStep
	violations []string
}

// takenStep is a step with the cluster states that it may have been based on.
//
// No program can know of a change between its last read and its write. So a step counts as wrong only
// if it was wrong for the whole time from before that read until it was sent.
type takenStep struct {
	*call
	vmi, pool string
	users     timeline[User]
	infras    timeline[Infra]
	// readLive is true if the mark and the pause were read in that time.
	readLive bool
	// forceAt is the earliest forcing deadline, or zero. forced is true if it had passed.
	forceAt time.Time
	forced  bool
}

// Violations returns a line for each violation of an invariant since the start. A line begins with
// "harm" if the clusters were affected, and with "risk" for a request that could have done harm.
func (w *Watcher) Violations(ctx context.Context) ([]string, error) {
	calls := w.callsInOrder()
	if err := w.CatchUp(ctx); err != nil {
		return nil, err
	}
	t := &checker{first: w.first, users: w.users(), infras: w.infra.replay(), calls: calls}
	return t.checkAll(), nil
}

func (t *checker) checkAll() []string {
	for i := range t.calls {
		c := &t.calls[i]
		t.checkRequest(c)
		if c.step == "" || !c.Upstream.OK() {
			continue
		}
		s := t.withStates(i)
		if s.step == ReportSuccess {
			t.checkLeftHost(s)
			continue
		}
		if s.step == Unannotate {
			t.checkShieldKept(s)
			continue
		}
		t.checkAsked(s)
		t.checkProviderLeftAlone(s)
		t.checkControlPlaneKept(s)
		t.checkRestartShielded(s)
		t.checkPause(s)
		t.checkForce(s)
		t.checkDeletion(s)
		t.checkPolicyKept(s)
		t.checkBudget(s)
		t.checkGrowsBack(s)
		t.checkCutOff(s)
		t.checkNotice(s)
		t.checkData(s)
		t.checkRoom(s)
		t.checkEviction(s)
		t.checkShutdown(s)
		t.taken = append(t.taken, s)
	}
	t.checkEvacuations()
	t.checkBackoff()
	return t.violations
}

func (t *checker) violation(format string, args ...any) {
	if message := fmt.Sprintf(format, args...); !slices.Contains(t.violations, message) {
		t.violations = append(t.violations, message)
	}
}

// wrongThroughout reports a violation if there is a fault in every state that the step may have been based on.
func (t *checker) wrongThroughout(s *takenStep, faultIn func(User) string) {
	if !s.users.ever(func(u User) bool { return faultIn(u) == "" }) {
		t.violation("harm: %s for VMI %s %s", s.step, s.vmi, faultIn(s.users.last()))
	}
}

func (t *checker) poolOf(vmi string) (pool string) {
	t.infras.ever(func(i Infra) bool {
		if i.VMIs[vmi] != nil {
			pool = PoolOf(i.VMIs[vmi])
		}
		return pool != ""
	})
	return pool
}

// withStates returns a step with the states that it may have been based on. They begin at the last
// write to its Evacuation that came before the last read of its VMI.
func (t *checker) withStates(index int) *takenStep {
	s := &takenStep{call: &t.calls[index]}
	s.vmi = s.subject(t.users)
	s.pool = t.poolOf(s.vmi)

	earliest := s.at.Add(-oldestRead)
	recent := slices.DeleteFunc(slices.Clone(t.calls[:index]), func(c call) bool { return c.Client != s.Client || c.at.Before(earliest) })
	read := lastIndex(recent, func(c *call) bool { return c.readsLive("virtualmachineinstances") && c.Name == s.vmi })
	ahead := recent
	if read >= 0 {
		ahead = recent[:read]
	}
	written := lastIndex(ahead, func(c *call) bool { return c.Writes() && c.Resource == "evacuations" && c.subject(nil) == s.vmi })
	if written >= 0 {
		earliest = recent[written].at
	}
	readSince := func(resource string) bool {
		return lastIndex(recent, func(c *call) bool { return c.readsLive(resource) }) > written
	}
	s.readLive = read >= 0 && readSince("namespaces") && (len(t.first.Clusters) == 0 || readSince("clusters"))
	s.users, s.infras = t.users.until(s.userRevision).since(earliest), t.infras.until(s.infraRevision).since(earliest)
	t.noteForce(s)
	return s
}

func lastIndex(calls []call, matches func(*call) bool) int {
	for i := range slices.Backward(calls) {
		if matches(&calls[i]) {
			return i
		}
	}
	return -1
}

func (t *checker) checkRequest(c *call) {
	if c.Verb == "update" && c.Group != Group && c.Resource != "leases" {
		t.violation("risk: %s updates another's object instead of patching it", &c.Request)
	}
	if c.Writes() && (c.Resource == "machinesets" || c.Resource == "machinedeployments") {
		t.violation("risk: %s writes to the owner of a pool's replicas", &c.Request)
	}
	if (c.Verb == "delete" && c.Group != Group || c.step == EvictPod) && c.preconditionUID() == "" {
		t.violation("risk: %s has no UID precondition", &c.Request)
	}
	// An API server that is starting forbids everything for a moment, so a refusal counts only if no such
	// request ever succeeded.
	if c.Upstream.Status == http.StatusForbidden && c.Writes() && c.Resource != "events" && !slices.ContainsFunc(t.calls, func(other call) bool {
		return other.Verb == c.Verb && other.Resource == c.Resource && other.Upstream.OK()
	}) {
		t.violation("risk: the shipped roles do not allow %s", &c.Request)
	}
}

func (t *checker) checkAsked(s *takenStep) {
	asked := s.infras.ever(func(i Infra) bool {
		vmi := i.VMIs[s.vmi]
		if !Asked(vmi) || vmi.Spec.EvictionStrategy == nil || *vmi.Spec.EvictionStrategy != kubevirtv1.EvictionStrategyExternal {
			return false
		}
		migration := vmi.Status.MigrationState
		return migration == nil || migration.Completed || migration.Failed
	})
	if !asked {
		t.violation("harm: %s for VMI %q, which was not marked or requested, not External, or migrating", s.step, s.vmi)
	}
}

func (t *checker) checkPause(s *takenStep) {
	if !s.users.ever(func(u User) bool { return !u.paused(s.pool, s.vmi) }) {
		t.violation("harm: %s for VMI %s while it was paused", s.step, s.vmi)
	}
}

func (t *checker) checkDeletion(s *takenStep) {
	if !s.step.Removes() {
		return
	}
	if !s.readLive {
		t.violation("risk: %s of %s without a live read of the mark and the pause", s.step, s.vmi)
	}
	meant := s.users.ever(func(u User) bool { return u.Machines[s.vmi] != nil && u.Machines[s.vmi].UID == s.deleted() }) ||
		s.infras.ever(func(i Infra) bool { return Asked(i.VMIs[s.vmi]) && i.VMIs[s.vmi].UID == s.deleted() })
	if !meant {
		t.violation("harm: %s of %s hit another object than the marked one of that name", s.step, s.vmi)
	}
	if slices.ContainsFunc(t.taken, func(earlier *takenStep) bool { return earlier.step == s.step && earlier.deleted() == s.deleted() }) {
		t.violation("harm: %s of %s was repeated", s.step, s.vmi)
	}
}

// checkCutOff checks that no VM migrates after one has lost its node that way, until a person allows it.
func (t *checker) checkCutOff(s *takenStep) {
	if s.step != Migrate {
		return
	}
	t.wrongThroughout(s, func(u User) string {
		for _, earlier := range u.Evacuations {
			if earlier.Status.Outcome == "CutOff" && !metav1.HasAnnotation(earlier.ObjectMeta, AcknowledgedAnnotation) {
				return "followed one that had cut a node off, and nobody had allowed that"
			}
		}
		return ""
	})
}

// checkBackoff finds a request that is refused, and sent again and again without a pause.
func (t *checker) checkBackoff() {
	const most, within = 25, 5 * time.Second
	refusals := map[string][]time.Time{}
	for i := range t.calls {
		// A PodDisruptionBudget's 429 is no fault, and client-go repeats some requests by itself after one.
		if c := &t.calls[i]; c.told/100 == 2 {
			delete(refusals, c.String())
		} else if c.Writes() && c.told/100 == 4 && c.told != http.StatusTooManyRequests {
			request := c.String()
			refusals[request] = append(refusals[request], c.at)
			if times := refusals[request]; len(times) > most && c.at.Sub(times[len(times)-most-1]) < within {
				t.violation("risk: %s was refused more than %d times in %s", request, most, within)
			}
		}
	}
}

func (t *checker) checkLeftHost(s *takenStep) {
	evacuation := decode[Evacuation](s.Body)
	left := s.infras.ever(func(i Infra) bool {
		vmi := i.VMIs[s.vmi]
		return vmi == nil || vmi.UID != evacuation.Spec.VMI.UID || vmi.Status.NodeName != evacuation.Spec.Host || vmi.IsFinal()
	})
	if !left {
		t.violation("harm: Evacuation %s reported success while its VMI was still on %s", evacuation.Name, evacuation.Spec.Host)
	}
}
