package simulation

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/faults/watcher"
	"github.com/evacuator/evacuator/test/simulation/world"
)

const (
	// patience is how long a run may take to settle once its last incident is over. It outlasts every timeout of a policy.
	patience   = 30 * time.Minute
	checkEvery = 5 * time.Second
)

// schemes take long to build, so runs that follow one another share them.
type schemes struct{ user, infra *runtime.Scheme }

// run is one history of a pool, drawn from a seed.
type run struct {
	*world.World
	weather
	schemes   schemes
	inbox     *inbox
	recording *watcher.Recording
	start     time.Time
	// present has the objects that the journal has told of.
	present map[string]bool

	// vmis are the pool's VMIs at the start, and newAndMarked the later ones that have been marked.
	vmis, newAndMarked []string
	replicas           []*replica
	// calmAt is when the last incident is over.
	calmAt time.Time

	result
}

// result is what a run leaves behind.
type result struct {
	faults, outcomes []string
	journal          []line
	reconciles       int
}

// line is an entry of the journal. body is that of a write.
type line struct {
	at   time.Duration
	text string
	body []byte
}

// play must be called in a testing/synctest bubble.
func play(seed uint64, s schemes) result {
	agenda := world.NewAgenda(seed)
	plot := drawPlot(agenda)
	r := &run{
		World: world.New(agenda, plot.Shape), weather: drawWeather(agenda), schemes: s,
		inbox: &inbox{calls: map[string][]func(){}}, recording: watcher.NewRecording(), start: time.Now(), present: map[string]bool{},
	}
	for _, vmi := range world.All[world.VMI](r.Infra) {
		r.vmis = append(r.vmis, vmi.Name)
	}
	r.note(line{text: fmt.Sprintf("%+v %+v", plot, r.weather)})
	r.stage(plot)
	r.User.Watch(r.record)
	r.Infra.Watch(r.record)
	r.recording.Begin()
	r.startReplica()
	if plot.rivals {
		r.startReplica()
	}

	r.runUntilSettled()
	for _, replica := range r.replicas {
		replica.crash()
	}
	time.Sleep(time.Minute) // Reads that belong to no one caller end by their timeout.

	r.faults, r.outcomes = append(r.faults, r.recording.Violations()...), r.recording.Outcomes(world.Pool)
	for _, name := range r.ScaledAway {
		if slices.Contains(r.vmis, name) {
			r.faults = append(r.faults, "harm: a cancel cost Machine "+name+", which was no replacement")
		}
	}
	return r.result
}

// runUntilSettled looks twice, so that a write that is still on its way is not missed.
func (r *run) runUntilSettled() {
	over, settled := false, false
	var check func()
	check = func() {
		r.acknowledgeCutOffs()
		err := r.recording.Unsettled()
		if over, settled = settled && err == nil, err == nil; err != nil && time.Since(r.calmAt) > patience {
			over, r.faults = true, append(r.faults, "harm: the run never settled: "+err.Error())
		}
		r.After(checkEvery, check)
	}
	r.After(time.Until(r.calmAt), check)
	for !over {
		happen := r.Next()
		r.inbox.empty()
		happen()
		r.inbox.empty()
	}
}

func (r *run) record(change world.Change) {
	var stored *watcher.Stored
	if v := change.Version; v != nil {
		stored = &watcher.Stored{Value: v.Object, JSON: v.JSON}
	}
	r.recording.Note(change.Revision, change.Resource, change.Name, stored)
	if name := change.Resource + "/" + change.Name; stored == nil {
		delete(r.present, name)
		r.note(line{text: name + " is gone"})
	} else if !r.present[name] {
		r.present[name] = true
		r.note(line{text: name + " is there"})
	}
}

func (r *run) note(l line) {
	l.at = time.Since(r.start)
	r.journal = append(r.journal, l)
}

// story returns the journal as text. Of a write of an Evacuation it gives only the gist.
func (r result) story() string {
	var text strings.Builder
	for _, l := range r.journal {
		var e v1alpha1.Evacuation
		if json.Unmarshal(l.body, &e) == nil && e.Kind == "Evacuation" {
			l.body = fmt.Appendf(nil, "%s %s %s claimed=%t", e.Status.Phase, e.Status.Strategy, e.Status.Outcome, e.Status.Claimed)
			if blocker := e.Status.Blocker; blocker != nil {
				l.body = fmt.Appendf(l.body, " %s: %s", blocker.Reason, blocker.Message)
			}
		}
		fmt.Fprintf(&text, "%9.3f %s %s\n", l.at.Seconds(), l.text, strings.TrimSpace(string(l.body)))
	}
	return text.String()
}
