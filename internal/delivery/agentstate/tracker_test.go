package agentstate_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/internal/delivery/agentstate"
	"github.com/evacuator/evacuator/internal/delivery/wire"
)

type (
	works  = []metav1.ObjectMeta
	claims = map[types.UID]int64
)

// agent is a Tracker for an agent that receives every event.
type agent struct {
	agentstate.Tracker
	now time.Time
}

func newAgent() *agent { return &agent{now: time.Unix(1e9, 0)} }

func (a *agent) catchUp(existing ...metav1.ObjectMeta) (sent []string) {
	list, byUID := make([]metav1.PartialObjectMetadata, len(existing)), map[types.UID]*metav1.ObjectMeta{}
	for i := range existing {
		list[i].ObjectMeta, byUID[existing[i].UID] = existing[i], &existing[i]
	}
	diff := a.Compare(list, a.now)
	for _, item := range diff.Works {
		a.Sent(byUID[item.UID])
		sent = append(sent, fmt.Sprintf("%s %s", item.Action, item.UID))
	}
	for _, item := range diff.Removed {
		sent = append(sent, fmt.Sprintf("%s removes %s named %q", item.Action, item.UID, item.Name))
	}
	for _, uid := range diff.Unnamed {
		sent = append(sent, "ask for "+string(uid))
	}
	a.DiffSent(diff, a.now)
	return sent
}

func work(changes ...func(*metav1.ObjectMeta)) metav1.ObjectMeta {
	w := metav1.ObjectMeta{UID: "u1", Name: "w", Generation: 2}
	for _, change := range changes {
		change(&w)
	}
	return w
}

func newer(w *metav1.ObjectMeta)     { w.Generation++ }
func labelled(w *metav1.ObjectMeta)  { w.Labels = map[string]string{"a": "b"} }
func annotated(w *metav1.ObjectMeta) { w.Annotations = map[string]string{"a": "b"} }
func deleting(w *metav1.ObjectMeta)  { w.DeletionTimestamp = &metav1.Time{Time: time.Unix(1, 0)} }
func recreated(w *metav1.ObjectMeta) { w.UID = "u2" }
func finalized(w *metav1.ObjectMeta) { w.Finalizers, w.ResourceVersion = []string{"f"}, "9" }

func TestOnlyWhatTheAgentLacksIsSent(t *testing.T) {
	for name, test := range map[string]struct {
		sent, existing works
		resync         claims
		want           []string
	}{
		"new":                 {existing: works{work()}, want: []string{"spec.create_request u1"}},
		"generation":          {sent: works{work()}, existing: works{work(newer)}, want: []string{"spec.update_request u1"}},
		"label":               {sent: works{work()}, existing: works{work(labelled)}, want: []string{"spec.update_request u1"}},
		"annotation":          {sent: works{work()}, existing: works{work(annotated)}, want: []string{"spec.update_request u1"}},
		"deletion":            {sent: works{work()}, existing: works{work(deleting)}, want: []string{"spec.update_request u1"}},
		"finalizer or status": {sent: works{work(deleting)}, existing: works{work(deleting, finalized)}},
		"removed":             {sent: works{work()}, want: []string{`spec.delete_request removes u1 named "w"`}},
		"name taken over":     {sent: works{work()}, existing: works{work(recreated)}, want: []string{"spec.create_request u2", `spec.delete_request removes u1 named ""`}},

		"resync, current":    {resync: claims{"u1": 2}, existing: works{work(labelled)}},
		"resync, older":      {resync: claims{"u1": 1}, existing: works{work()}, want: []string{"spec.resync_response u1"}},
		"resync, unlisted":   {resync: claims{}, existing: works{work()}, want: []string{"spec.resync_response u1"}},
		"resync, deleting":   {resync: claims{"u1": 2}, existing: works{work(deleting)}, want: []string{"spec.resync_response u1"}},
		"resync, lost since": {sent: works{work()}, resync: claims{}, existing: works{work()}, want: []string{"spec.resync_response u1"}},
		"resync, removed":    {resync: claims{"u1": 2}, want: []string{"ask for u1"}},
	} {
		t.Run(name, func(t *testing.T) {
			g, a := NewWithT(t), newAgent()
			a.catchUp(test.sent...)
			if test.resync != nil {
				a.Resync(test.resync)
			}
			g.Expect(a.catchUp(test.existing...)).To(Equal(test.want))
			g.Expect(a.catchUp(test.existing...)).To(BeEmpty(), "nothing is sent twice")
		})
	}
}

func TestAWorkRemovedWhileTheAgentWasAway(t *testing.T) {
	for name, test := range map[string]struct {
		reported     *agentstate.Orphan
		existing     works
		atOnce, late []string
	}{
		"named":            {reported: &agentstate.Orphan{Name: "w"}, atOnce: []string{`spec.resync_response removes u1 named "w"`}},
		"restored":         {reported: &agentstate.Orphan{Name: "w"}, existing: works{work(recreated)}, atOnce: []string{`spec.resync_response removes u1 named ""`}},
		"already deleting": {reported: &agentstate.Orphan{Name: "w", Deleting: true}},
		"no name":          {reported: &agentstate.Orphan{}, late: []string{`spec.resync_response removes u1 named ""`}},
		"no reported":      {late: []string{`spec.resync_response removes u1 named ""`}},
	} {
		t.Run(name, func(t *testing.T) {
			g, a := NewWithT(t), newAgent()
			a.Resync(claims{"u1": 2})
			g.Expect(a.catchUp(test.existing...)).To(ContainElement("ask for u1"))
			if test.reported != nil {
				a.AddOrphan("u1", *test.reported)
			}
			g.Expect(a.catchUp(test.existing...)).To(Equal(test.atOnce))
			a.now = a.now.Add(agentstate.NameWait)
			g.Expect(a.catchUp(test.existing...)).To(Equal(test.late))
		})
	}
}

func TestAnOrphanIsDeletedOnce(t *testing.T) {
	g, a := NewWithT(t), newAgent()
	a.AddOrphan("u1", agentstate.Orphan{Name: "w"})
	g.Expect(a.catchUp()).To(HaveExactElements(`spec.delete_request removes u1 named "w"`))
	a.AddOrphan("u1", agentstate.Orphan{Name: "w", Deleting: true})
	g.Expect(a.catchUp()).To(BeEmpty())
}

func TestOrphansAreBounded(t *testing.T) {
	a := newAgent()
	for i := range wire.MaxWorks + 1 {
		a.AddOrphan(types.UID(strconv.Itoa(i)), agentstate.Orphan{Name: "w"})
	}
	NewWithT(t).Expect(len(a.catchUp())).To(Equal(wire.MaxWorks))
}
