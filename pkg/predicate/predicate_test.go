package predicate_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

const fields = `"vmiUID": "uid-1", "host": "host-7", "at": "2027-01-09T04:00:00Z"`

var requestedAt = time.Date(2027, 1, 9, 4, 0, 0, 0, time.UTC)

func requested(text string) *vmi.VMI {
	return &vmi.VMI{Host: "host-7", ObjectMeta: metav1.ObjectMeta{UID: "uid-1", Annotations: map[string]string{v1alpha1.RequestAnnotation: text}}}
}

func TestAsks(t *testing.T) {
	for name, test := range map[string]struct {
		vmi  *vmi.VMI
		asks bool
	}{
		"gone":                         {nil, false},
		"unmarked":                     {&vmi.VMI{Host: "host-7"}, false},
		"not scheduled":                {&vmi.VMI{}, false},
		"marked":                       {&vmi.VMI{Host: "host-7", Mark: "host-7", Phase: kubevirtv1.Running}, true},
		"marked for its previous host": {&vmi.VMI{Host: "host-8", Mark: "host-7"}, false},
		"marked and shut down":         {&vmi.VMI{Host: "host-7", Mark: "host-7", Phase: kubevirtv1.Succeeded}, false},
		"marked and crashed":           {&vmi.VMI{Host: "host-7", Mark: "host-7", Phase: kubevirtv1.Failed}, false},
		"requested":                    {requested("{" + fields + "}"), true},
		"malformed request":            {requested("please"), true},
	} {
		t.Run(name, func(t *testing.T) { NewWithT(t).Expect(predicate.Asks(test.vmi)).To(Equal(test.asks)) })
	}
}

func TestRequestIsRead(t *testing.T) {
	text := `{` + fields + `, "deadline": "2027-01-09T07:00:00+01:00", "addedLater": true}`
	NewWithT(t).Expect(predicate.Request(requested(text))).To(BeComparableTo(&v1alpha1.Request{
		VMIUID: "uid-1", Host: "host-7", At: metav1.NewTime(requestedAt), Deadline: new(metav1.NewTime(requestedAt.Add(2 * time.Hour))),
	}))
}

func TestTheEarliestDeadlineOfAllOwnersIsInEffect(t *testing.T) {
	g, v := NewWithT(t), requested(`{`+fields+`, "owner": "alice", "deadline": "2027-01-09T08:00:00Z", "others": [
		{"owner": "bob", "at": "2027-01-09T04:00:00Z"},
		{"owner": "carol", "at": "2027-01-09T03:00:00Z", "deadline": "2027-01-09T06:00:00Z"}]}`)
	ownedBy := func(owner string) OmegaMatcher { return HaveField("Owner", owner) }
	g.Expect(predicate.Requests(v)).To(HaveExactElements(ownedBy("carol"), ownedBy("alice"), ownedBy("bob")))
	g.Expect(predicate.Request(v)).To(And(ownedBy("carol"), HaveField("Host", "host-7")))

	v.MigratedAt = requestedAt.Add(-time.Minute)
	g.Expect(predicate.Request(v)).To(ownedBy("alice"), "a void request's deadline does not count")
}

func TestRequestBecomesVoid(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*vmi.VMI)
		void   bool
	}{
		"recreated":             {func(v *vmi.VMI) { v.UID = "uid-2" }, true},
		"on another host":       {func(v *vmi.VMI) { v.Host = "host-8" }, true},
		"migrated and back":     {func(v *vmi.VMI) { v.MigratedAt = requestedAt.Add(time.Second) }, true},
		"arrived that second":   {func(v *vmi.VMI) { v.MigratedAt = requestedAt }, false},
		"migrated here earlier": {func(v *vmi.VMI) { v.MigratedAt = requestedAt.Add(-time.Hour) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			g, v := NewWithT(t), requested("{"+fields+"}")
			test.change(v)
			request, err := predicate.Request(v)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(request == nil).To(Equal(test.void))
			g.Expect(predicate.Asks(v)).To(Equal(!test.void))
		})
	}
}

func TestMalformedRequest(t *testing.T) {
	const (
		shape    = "it must be a JSON object whose vmiUID, host, at and deadline are strings"
		required = "vmiUID, host and at are required"
	)
	for name, test := range map[string]struct{ text, message string }{
		"empty":                  {``, shape},
		"a switch":               {`true`, shape},
		"cut short":              {`{` + fields, shape},
		"a Unix time":            {`{` + fields + `, "deadline": 1799467200}`, shape},
		"null":                   {`null`, required},
		"no UID":                 {`{"host": "host-7", "at": "2027-01-09T04:00:00Z"}`, required},
		"no host":                {`{"vmiUID": "uid-1", "at": "2027-01-09T04:00:00Z"}`, required},
		"no time":                {`{"vmiUID": "uid-1", "host": "host-7"}`, required},
		"a duration as deadline": {`{` + fields + `, "deadline": "2h"}`, "at and deadline must be RFC 3339 times such as 2027-01-09T04:00:00Z"},
		"the end of time":        {`{` + fields + `, "deadline": "9999-12-31T23:59:59.999Z"}`, "deadline is too far away; leave it out to have none"},
		"a number as owner":      {`{` + fields + `, "owner": 7}`, "owner must be a string"},
		"names as others":        {`{` + fields + `, "others": ["alice"]}`, "others must be a list of objects whose at, deadline and owner are strings"},
		"another without a time": {`{` + fields + `, "others": [{"owner": "alice"}]}`, "at is required in each of others"},
		"too long":               {strings.Repeat(" ", 4097), "it has 4097 bytes and the limit is 4096"},
	} {
		t.Run(name, func(t *testing.T) {
			request, err := predicate.Request(requested(test.text))
			NewWithT(t).Expect(err).To(MatchError(test.message))
			NewWithT(t).Expect(request).To(BeNil())
		})
	}
}

func TestEvacuatingPassesOnlyEventsThatMatter(t *testing.T) {
	g, filter := NewWithT(t), predicate.Evacuating()
	marked, quiet := &vmi.VMI{Host: "host-7", Mark: "host-7"}, &vmi.VMI{Host: "host-7"}
	for v, passes := range map[*vmi.VMI]bool{marked: true, quiet: false} {
		g.Expect(filter.Create(event.TypedCreateEvent[*vmi.VMI]{Object: v})).To(Equal(passes))
		g.Expect(filter.Delete(event.TypedDeleteEvent[*vmi.VMI]{Object: v})).To(Equal(passes))
		g.Expect(filter.Update(event.TypedUpdateEvent[*vmi.VMI]{ObjectOld: quiet, ObjectNew: v})).To(Equal(passes))
		g.Expect(filter.Update(event.TypedUpdateEvent[*vmi.VMI]{ObjectOld: v, ObjectNew: quiet})).To(Equal(passes))
	}
}
