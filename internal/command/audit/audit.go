// Package audit writes the trail of Commands: one JSON line for each request,
// refusal and final outcome.
//
// Callers write a line before they move on, and stop if they cannot. So a crash
// can repeat a line, but not lose one.
package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
)

var lines = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "evacuator_command_audit_lines_total", Help: "Lines of the Commands' audit trail, by result and reason.",
}, []string{"result", "reason"})

// Result is what a line records.
type Result string

// Each Command has a Requested line, and later a Succeeded or Failed one. A Refused request never
// becomes a Command.
const (
	Requested Result = "Requested"
	Refused   Result = "Refused"
	Succeeded Result = "Succeeded"
	Failed    Result = "Failed"
)

// Source is the way by which a request came.
type Source string

// The sources.
const (
	PubSub     Source = "PubSub"
	Kubernetes Source = "Kubernetes"
)

// Entry is what a line says.
type Entry struct {
	Result Result `json:"result"`
	// Reason is a metric's label too, so it must come from a fixed list.
	Reason string `json:"reason,omitempty"`
	Source Source `json:"source"`
	// Actor is empty unless a signature proves it.
	Actor          string          `json:"actor"`
	KeyFingerprint string          `json:"keyFingerprint,omitempty"`
	RequestID      string          `json:"requestID"`
	MessageID      string          `json:"messageID,omitempty"`
	Action         v1alpha1.Action `json:"action,omitempty"`
	Target         Target          `json:"target,omitzero"`
	Force          bool            `json:"force,omitempty"`
	// Command is the name of the Command, in the target's namespace.
	Command string `json:"command,omitempty"`
	Message string `json:"message,omitempty"`
}

// Target is an action's object, in full.
type Target struct {
	Kind      v1alpha1.TargetKind `json:"kind"`
	Namespace string              `json:"namespace"`
	Name      string              `json:"name"`
}

// Line is an Entry with its time and the infra cluster's ID.
type Line struct {
	Time      time.Time `json:"time"`
	ClusterID string    `json:"clusterID"`
	Entry
}

// Trail writes lines. It is safe for concurrent use.
type Trail struct {
	// Out gets each line in one write.
	Out       io.Writer
	ClusterID string
	Clock     clock.PassiveClock

	mu sync.Mutex
}

// Record writes one line.
func (t *Trail) Record(entry Entry) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	encoded, err := json.Marshal(Line{Time: t.Clock.Now().UTC().Truncate(time.Millisecond), ClusterID: t.ClusterID, Entry: entry})
	if err == nil {
		_, err = t.Out.Write(append(phrase.EscapeJSON(encoded), '\n'))
	}
	if err != nil {
		return fmt.Errorf("writing the audit trail: %w", err)
	}
	lines.WithLabelValues(string(entry.Result), entry.Reason).Inc()
	return nil
}

// File is an io.Writer that opens the file at this path for each write, so that the file can be rotated.
type File string

// Write appends, and returns once the line is on the disk.
func (f File) Write(line []byte) (int, error) {
	file, err := os.OpenFile(string(f), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return 0, err
	}
	written, err := file.Write(line)
	// A pipe or device such as /dev/stderr cannot be synced.
	if info, statErr := file.Stat(); statErr == nil && info.Mode().IsRegular() {
		err = errors.Join(err, file.Sync())
	}
	return written, errors.Join(err, file.Close())
}
