package decide_test

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
)

// scene is a world with a script. It starts on Monday, 2027-01-04, at 12:00 UTC.
type scene struct {
	*world
	t *testing.T
	// fewest is the least number of nodes that served after any step.
	fewest int
}

var (
	four             = poolShape{size: 4, machines: true}
	fourMigratable   = poolShape{size: 4, machines: true, migratable: true}
	fourNoMachines   = poolShape{size: 4}
	threeControlling = poolShape{size: 3, controlPlane: true}
)

// newScene takes the policy's spec as YAML, or "" for no policy.
func newScene(t *testing.T, shape poolShape, policy string) *scene {
	t.Helper()
	var spec *v1alpha1.EvacuationPolicySpec
	if policy != "" {
		spec = &v1alpha1.EvacuationPolicySpec{}
		if err := yaml.UnmarshalStrict([]byte(policy), spec); err != nil {
			t.Fatal(err)
		}
	}
	return &scene{world: newWorld(shape, spec), t: t, fewest: shape.size}
}

func (s *scene) vm(number int) *vm { return s.vms[fmt.Sprintf("vm%02d", number)] }

func (s *scene) status(number int) *v1alpha1.EvacuationStatus {
	s.t.Helper()
	e := s.records[s.vm(number).name]
	if e == nil {
		s.t.Fatalf("vm%02d has no record", number)
	}
	return &e.Status
}

func (s *scene) counting(i *intention) bool {
	changed := s.carryOut(i)
	s.fewest = min(s.fewest, s.serving())
	for _, a := range s.apps {
		a.fewestReady = min(a.fewestReady, s.ready(a))
	}
	return changed
}

// pass lets time pass while only the operator runs.
func (s *scene) pass(duration time.Duration) {
	s.now = s.now.Add(duration)
	s.reconcile(s.counting)
}

// marks marks the VMs, and lets the shortest notice pass.
func (s *scene) marks(numbers ...int) {
	for _, number := range numbers {
		s.mark(s.vm(number), true)
	}
	s.pass(0)
	s.pass(time.Second)
}

func (s *scene) cancelsTheFirst() {
	s.mark(s.vm(1), false)
	s.pass(0)
}

// playOut lets every controller run for a minute.
func (s *scene) playOut() { s.live(20, s.counting) }

// delayMachineUpdate takes an evacuation as far as its next write to a Machine. It returns that write once all
// else has run for 45 seconds.
func (s *scene) delayMachineUpdate(number int) *intention {
	s.reconcile(func(i *intention) bool {
		_, updates := i.Step.(step.UpdateMachine)
		return i.vm == s.vm(number) && !updates && s.counting(i)
	})
	late := s.think(s.vm(number), decide.Next)
	s.live(15, func(i *intention) bool { return i.vm != late.vm && s.counting(i) })
	return late
}

func (s *scene) annotate(object metav1.Object, key, value string) {
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = value
	object.SetAnnotations(annotations)
	s.touch(object)
}

func (s *scene) waits(number int, reason v1alpha1.Reason, message string) {
	s.t.Helper()
	if blocker := s.status(number).Blocker; blocker == nil || blocker.Reason != reason || message != "" && blocker.Message != message {
		s.t.Fatalf("vm%02d:\n got %+v\nwant %s: %s", number, blocker, reason, message)
	}
}

func (s *scene) waitsUntil(number int, reason v1alpha1.Reason, message, until string) {
	s.t.Helper()
	s.waits(number, reason, message)
	if got := s.status(number).Blocker.Until; got == nil || got.UTC().Format(time.RFC3339) != until {
		s.t.Fatalf("vm%02d waits until %v, want %s", number, got, until)
	}
}

func (s *scene) ended(outcome v1alpha1.Outcome, numbers ...int) {
	s.t.Helper()
	for _, number := range numbers {
		if status := s.status(number); status.Outcome != outcome {
			s.t.Fatalf("vm%02d has outcome %q and blocker %+v, want %s", number, status.Outcome, status.Blocker, outcome)
		}
	}
}

// blocker returns the reason and the message, or "" if the evacuation waits for nothing.
func (s *scene) firstBlocker() string {
	s.t.Helper()
	if blocker := s.status(1).Blocker; blocker != nil {
		return string(blocker.Reason) + ": " + blocker.Message
	}
	return ""
}
