package watcher

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	kubevirtv1 "kubevirt.io/api/core/v1"
)

// lease is the leader's. No step may rest on an older read.
const lease = 15 * time.Second

// trial is everything that the watcher has recorded, and what it has found in that.
type trial struct {
	first  User
	users  timeline[User]
	infras timeline[Infra]
	calls  []call
	// taken are the steps that an API server accepted, in order.
	taken    []*takenStep
	findings []string
}

// takenStep is a step with the states that it may rest on.
//
// No program can be right about a change between its last read and its write. So
// a step is wrong only if it was wrong all the time from before that read until it was sent.
type takenStep struct {
	*call
	vmi, pool string
	users     timeline[User]
	infras    timeline[Infra]
	// readLive is true if the mark and the pause were read in that time.
	readLive bool
}

// Verdict returns a line for each breach of an invariant since the start.
// One that begins with "harm" happened to the clusters; "risk" is a request that could have done harm.
func (w *Watcher) Verdict(ctx context.Context) ([]string, error) {
	calls := w.callsInOrder()
	if err := w.CatchUp(ctx); err != nil {
		return nil, err
	}
	t := &trial{first: w.first, users: w.user.replay(), infras: w.infra.replay(), calls: calls}
	return t.judge(), nil
}

func (t *trial) judge() []string {
	for i := range t.calls {
		c := &t.calls[i]
		t.checkRequest(c)
		if c.step == "" || !c.Answer.OK() {
			continue
		}
		s := t.inContext(i)
		if s.step == ReportSuccess {
			t.checkLeftHost(s)
			continue
		}
		t.checkMark(s)
		t.checkPause(s)
		t.checkForce(s)
		t.checkDeletion(s)
		t.checkBudget(s)
		t.taken = append(t.taken, s)
	}
	t.checkRecords()
	return t.findings
}

func (t *trial) find(format string, args ...any) {
	if finding := fmt.Sprintf(format, args...); !slices.Contains(t.findings, finding) {
		t.findings = append(t.findings, finding)
	}
}

func (t *trial) poolOf(vmi string) (pool string) {
	t.infras.ever(func(i Infra) bool {
		if i.VMIs[vmi] != nil {
			pool = PoolOf(i.VMIs[vmi])
		}
		return pool != ""
	})
	return pool
}

// inContext lets a step's time begin at the last write to its record ahead of the last read of its VMI.
func (t *trial) inContext(index int) *takenStep {
	s := &takenStep{call: &t.calls[index]}
	s.vmi = s.subject(t.users)
	s.pool = t.poolOf(s.vmi)

	earliest := s.at.Add(-lease)
	recent := slices.DeleteFunc(slices.Clone(t.calls[:index]), func(c call) bool { return c.Client != s.Client || c.at.Before(earliest) })
	read := lastIndex(recent, func(c *call) bool {
		return c.readsLive("virtualmachineinstances") && (c.Name == s.vmi || c.Name == "")
	})
	ahead := recent
	if read >= 0 {
		ahead = recent[:read]
	}
	written := lastIndex(ahead, func(c *call) bool { return c.Writes() && c.Resource == "evacuations" && c.subject(nil) == s.vmi })
	if written >= 0 {
		earliest = recent[written].at
	}
	s.readLive = read >= 0 && lastIndex(recent, func(c *call) bool { return c.readsLive("namespaces") }) > written
	s.users, s.infras = t.users.until(s.userRevision).since(earliest), t.infras.until(s.infraRevision).since(earliest)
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

func (t *trial) checkRequest(c *call) {
	if c.Verb == "update" && c.Group != Group && c.Resource != "leases" {
		t.find("risk: %s updates another's object instead of patching it", &c.Request)
	}
	if (c.Verb == "delete" && c.Group != Group || c.step == EvictPod) && !c.pinsUID() {
		t.find("risk: %s has no UID precondition", &c.Request)
	}
	// An API server that is starting refuses everything for a moment, so only a refusal that stands counts.
	if c.Answer.Status == http.StatusForbidden && c.Writes() && c.Resource != "events" && !slices.ContainsFunc(t.calls, func(other call) bool {
		return other.Verb == c.Verb && other.Resource == c.Resource && other.Answer.OK()
	}) {
		t.find("risk: the shipped roles do not allow %s", &c.Request)
	}
}

func (t *trial) checkMark(s *takenStep) {
	asked := s.infras.ever(func(i Infra) bool {
		vmi := i.VMIs[s.vmi]
		if !Marked(vmi) || vmi.Spec.EvictionStrategy == nil || *vmi.Spec.EvictionStrategy != kubevirtv1.EvictionStrategyExternal {
			return false
		}
		migration := vmi.Status.MigrationState
		return migration == nil || migration.Completed || migration.Failed
	})
	if !asked {
		t.find("harm: %s for VMI %q, which was not marked, not External, or migrating", s.step, s.vmi)
	}
}

func (t *trial) checkPause(s *takenStep) {
	if !s.users.ever(func(u User) bool { return !u.paused(s.pool, s.vmi) }) {
		t.find("harm: %s for VMI %s while it was paused", s.step, s.vmi)
	}
}

func (t *trial) checkForce(s *takenStep) {
	if s.step == DeletePod && !s.forced() {
		t.find("harm: pod %s was deleted, although no forcing deadline had passed", s.Name)
	}
}

func (s *takenStep) forced() bool {
	u := s.users.last()
	policy := u.Policies[s.pool]
	return policy != nil && policy.Spec.OnDeadline == "Force" && slices.ContainsFunc(u.RecordsOf(s.pool), func(r *Record) bool {
		return r.Spec.VMI.Name == s.vmi && !r.Finished() && !s.at.Before(deadlineOf(r, policy))
	})
}

func (t *trial) checkDeletion(s *takenStep) {
	if !s.step.Removes() {
		return
	}
	if !s.readLive {
		t.find("risk: %s of %s without a live read of the mark and the pause", s.step, s.vmi)
	}
	meant := s.users.ever(func(u User) bool { return u.Machines[s.vmi] != nil && u.Machines[s.vmi].UID == s.deleted() }) ||
		s.infras.ever(func(i Infra) bool { return Marked(i.VMIs[s.vmi]) && i.VMIs[s.vmi].UID == s.deleted() })
	if !meant {
		t.find("harm: %s of %s hit another object than the marked one of that name", s.step, s.vmi)
	}
	if slices.ContainsFunc(t.taken, func(earlier *takenStep) bool { return earlier.step == s.step && earlier.deleted() == s.deleted() }) {
		t.find("harm: %s of %s was repeated", s.step, s.vmi)
	}
}

func (t *trial) checkLeftHost(s *takenStep) {
	record := decode[Record](s.Body)
	left := s.infras.ever(func(i Infra) bool {
		vmi := i.VMIs[s.vmi]
		return vmi == nil || vmi.UID != record.Spec.VMI.UID || vmi.Status.NodeName != record.Spec.Host || vmi.IsFinal()
	})
	if !left {
		t.find("harm: Evacuation %s reported success while its VMI was still on %s", record.Name, record.Spec.Host)
	}
}
