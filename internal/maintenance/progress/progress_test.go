package progress

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/vmi"
)

var now = time.Date(2027, 1, 9, 4, 0, 0, 0, time.UTC)

func at(offset time.Duration) string { return phrase.Time(now.Add(offset)) }

func status(phase, reason string, heartbeat time.Duration) string {
	return fmt.Sprintf(`{"version":1,"vmiUID":"uid","phase":%q,"reason":%q,"startedAt":%q,"heartbeat":%q}`, phase, reason, at(-time.Hour), at(heartbeat))
}

func request(age time.Duration) string {
	return fmt.Sprintf(`{"vmiUID":"uid","host":"host-7","at":%q,"deadline":%q}`, at(-age), at(2*time.Hour))
}

type subject struct {
	mark, request, status string
	strategy              kubevirtv1.EvictionStrategy
}

func (s subject) vmi() *vmi.VMI {
	v := &vmi.VMI{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web-1", UID: "uid"},
		Host:       "host-7", Mark: s.mark, Migratable: true, EvictionStrategy: kubevirtv1.EvictionStrategyExternal,
	}
	if s.strategy != "" {
		v.EvictionStrategy = s.strategy
	}
	for key, value := range map[string]string{v1alpha1.RequestAnnotation: s.request, v1alpha1.StatusAnnotation: s.status} {
		if value != "" {
			metav1.SetMetaDataAnnotation(&v.ObjectMeta, key, value)
		}
	}
	return v
}

func TestFromVMI(t *testing.T) {
	marked := func(status string) subject { return subject{mark: "host-7", status: status} }
	paused := status("Waiting", "Paused", 0)
	for name, c := range map[string]struct {
		subject
		reason      v1alpha1.Reason
		needsPerson bool
		message     string
	}{
		"reported":                {marked(paused), "Paused", false, "Evacuations are paused"},
		"needs a person":          {marked(status("Waiting", "NoMachine", 0)), "NoMachine", true, "no Machine"},
		"reason of a new release": {marked(status("Hooking", "Frobbing", 0)), "Frobbing", false, "new to the plugin"},
		"field of a new release":  {marked(`{"extra":[1],` + paused[1:]), "Paused", false, "paused"},
		"one beat missed":         {marked(status("Waiting", "Paused", -2*time.Minute)), "Paused", false, "paused"},
		"heartbeat stopped":       {marked(status("Waiting", "Paused", -4*time.Minute)), "HeartbeatStopped", true, "It last waited for Paused"},
		"heartbeat in the future": {marked(status("Waiting", "Paused", time.Hour)), "HeartbeatStopped", true, "in the future"},
		"no status":               {marked(""), "NoAnswer", true, "No manager has reported"},
		"another VMI's status":    {marked(strings.Replace(paused, `"uid"`, `"other"`, 1)), "NoAnswer", true, "No manager"},
		"an earlier evacuation's": {marked(status("Cancelled", "", 0)), "NoAnswer", true, "No manager"},
		"not JSON":                {marked("{"), "UnreadableAnswer", true, "is malformed"},
		"null":                    {marked("null"), "UnreadableAnswer", true, "is malformed"},
		"a sentence for a reason": {marked(status("Waiting", "Safe to reboot now", 0)), "UnreadableAnswer", true, "is malformed"},
		"huge":                    {marked(paused + strings.Repeat(" ", 5000)), "UnreadableAnswer", true, "at most 4096"},
		"newer version":           {marked(`{"version":2,"phase":{}}`), "UnreadableAnswer", true, "reads version 1; upgrade it"},
		"fresh request":           {subject{request: request(time.Second)}, "", false, "has been asked"},
		"old request":             {subject{request: request(time.Minute)}, "NoAnswer", true, "No manager"},
		"malformed request":       {subject{request: "yes"}, "InvalidAnnotation", true, "malformed"},
		"KubeVirt's job":          {subject{mark: "host-7", strategy: "LiveMigrate"}, "NotExternal", false, "left to KubeVirt"},
		"mark for another host":   {subject{mark: "host-3"}, "StaleMark", false, "cancel host-3"},
		"undoing after a cancel":  {subject{status: status("Waiting", "RollingBack", 0)}, "RollingBack", false, "being removed"},
	} {
		t.Run(name, func(t *testing.T) {
			entry, found := FromVMI(c.vmi(), now)
			g := NewWithT(t)
			g.Expect(found).To(BeTrue())
			g.Expect(entry).To(And(HaveField("Reason", c.reason), HaveField("NeedsPerson", c.needsPerson), HaveField("Message", ContainSubstring(c.message))))
		})
	}
}

func TestAVMThatNobodyAsksToLeaveIsLeftOut(t *testing.T) {
	for _, s := range []subject{{}, {status: "junk"}, {request: strings.Replace(request(0), "host-7", "host-3", 1)}} {
		if entry, found := FromVMI(s.vmi(), now); found {
			t.Errorf("%+v is shown as %+v", s, entry)
		}
	}
}

func TestJoin(t *testing.T) {
	record := Entry{UID: "uid", Evacuation: "web-1-2", Node: "node-1", Phase: "Draining", Reason: "PDBBlocked"}
	earlier := Entry{UID: "uid", Evacuation: "web-1-1", Phase: "Cancelled"}
	for shown, want := range map[v1alpha1.Reason]v1alpha1.Reason{
		"PodsLeaving": "PDBBlocked", "NoAnswer": "PDBBlocked", "HeartbeatStopped": "HeartbeatStopped", "UserClusterUnreachable": "UserClusterUnreachable",
	} {
		NewWithT(t).Expect(Join([]Entry{{UID: "uid", Marked: true, Reason: shown}}, []Entry{earlier, record})).To(HaveExactElements(
			earlier, And(HaveField("Reason", want), HaveField("Marked", true), HaveField("Node", "node-1"))))
	}
}

func TestATenantsStatusCannotHideTheAdminsDeadline(t *testing.T) {
	entry, _ := FromVMI(subject{request: request(time.Minute), status: status("Waiting", "BudgetExhausted", 0)}.vmi(), now)
	NewWithT(t).Expect(entry).To(And(
		HaveField("StartedAt.Time", BeTemporally("==", now.Add(-time.Hour))),
		HaveField("Deadline.Time", BeTemporally("==", now.Add(2*time.Hour))),
		HaveField("ForceAt", entry.Deadline),
	))
}

func TestEveryReasonIsExplainedToTheAdmin(t *testing.T) {
	g := NewWithT(t)
	source, err := os.ReadFile("../../../api/v1alpha1/reasons.go")
	g.Expect(err).NotTo(HaveOccurred())
	reasons := regexp.MustCompile(`Reason = "(\w+)"`).FindAllStringSubmatch(string(source), -1)
	g.Expect(reasons).NotTo(BeEmpty())
	for _, reason := range reasons {
		if explanations[v1alpha1.Reason(reason[1])] == "" {
			t.Errorf("add %s to the explanations in reasons.go", reason[1])
		}
	}
}
