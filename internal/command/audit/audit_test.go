package audit

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clocktesting "k8s.io/utils/clock/testing"
)

var stoppedClock = clocktesting.NewFakePassiveClock(time.Date(2027, 1, 9, 4, 0, 0, 0, time.UTC))

func TestTextCannotForgeALine(t *testing.T) {
	g := NewWithT(t)
	const hostile = "x\"}\n{\"result\":\"Succeeded\"}\r\u0085\u2028\u202e\x1b[2J\u009b\x7f\U000e0041"
	var out strings.Builder
	entry := Entry{Result: Refused, Actor: hostile, RequestID: hostile, Target: Target{Name: hostile}, Message: hostile}

	g.Expect((&Trail{Out: &out, Clock: stoppedClock}).Record(entry)).To(Succeed())

	g.Expect(out.String()).To(MatchRegexp(`^[ -~]+\n$`))
	var line Line
	g.Expect(json.Unmarshal([]byte(out.String()), &line)).To(Succeed())
	g.Expect(line.Entry).To(Equal(entry))
}

func TestTheFileCanBeRotated(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	path := filepath.Join(dir, "audit.jsonl")
	trail := &Trail{Out: File(path), ClusterID: "eu-1", Clock: stoppedClock}
	entry := Entry{Result: Requested, Source: PubSub, Actor: "tickets", RequestID: "CHG-1", Action: "Stop", Target: Target{"VirtualMachine", "ns", "w1"}}
	const line = `{"time":"2027-01-09T04:00:00Z","clusterID":"eu-1","result":"Requested","source":"PubSub","actor":"tickets","requestID":"CHG-1",` +
		`"action":"Stop","target":{"kind":"VirtualMachine","namespace":"ns","name":"w1"}}` + "\n"

	g.Expect(trail.Record(entry)).To(Succeed())
	g.Expect(trail.Record(entry)).To(Succeed())
	g.Expect(os.Rename(path, path+".1")).To(Succeed())
	g.Expect(trail.Record(entry)).To(Succeed())

	g.Expect(os.ReadFile(path + ".1")).To(BeEquivalentTo(line + line))
	g.Expect(os.ReadFile(path)).To(BeEquivalentTo(line))
	g.Expect(os.RemoveAll(dir)).To(Succeed())
	g.Expect(trail.Record(entry)).To(MatchError(ContainSubstring("writing the audit trail")))
}
