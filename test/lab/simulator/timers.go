package simulator

import (
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/test/lab/knob"
)

// Timers measures delays in memory, because the API's timestamps are whole
// seconds. The zero value is ready to use.
type Timers struct {
	started sync.Map // timerKey to time.Time
}

type timerKey struct {
	object types.UID
	name   string
}

// Remaining returns what is left of an object's named delay, which starts with
// the first call. The length may change between calls.
func (t *Timers) Remaining(obj metav1.Object, name string, length time.Duration) time.Duration {
	started, _ := t.started.LoadOrStore(timerKey{obj.GetUID(), name}, time.Now())
	return max(0, length-time.Since(started.(time.Time)))
}

// Reset makes an object's named delays start again with the next call of Remaining.
func (t *Timers) Reset(obj metav1.Object, names ...string) {
	for _, name := range names {
		t.started.Delete(timerKey{obj.GetUID(), name})
	}
}

// RemainingOfKnob is Remaining for the delay that one of the object's knobs sets.
func (t *Timers) RemainingOfKnob(obj metav1.Object, name string) (time.Duration, error) {
	length, err := knob.Duration(obj, name)
	return t.Remaining(obj, name, length), err
}
