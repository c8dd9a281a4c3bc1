package wire_test

import (
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	"google.golang.org/protobuf/proto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	workv1 "open-cluster-management.io/api/work/v1"

	pb "github.com/evacuator/evacuator/internal/delivery/cloudeventpb"
	"github.com/evacuator/evacuator/internal/delivery/wire"
	"github.com/evacuator/evacuator/test/lab/workagent/protocol"
)

func sample() *workv1.ManifestWork {
	return &workv1.ManifestWork{
		ObjectMeta: metav1.ObjectMeta{Namespace: "c1", Name: "w", UID: "u1", Generation: 3},
		Status: workv1.ManifestWorkStatus{
			Conditions:     []metav1.Condition{{Type: "Applied", Status: metav1.ConditionTrue}},
			ResourceStatus: workv1.ManifestResourceStatus{Manifests: []workv1.ManifestCondition{{ResourceMeta: workv1.ManifestResourceMeta{Name: "m"}}}},
		},
	}
}

type edit func(*pb.CloudEvent)

func set(key, value string) edit {
	return func(e *pb.CloudEvent) { e.Attributes[key] = protocol.Text(value) }
}

func without(key string) edit { return func(e *pb.CloudEvent) { delete(e.Attributes, key) } }
func data(text string) edit   { return func(e *pb.CloudEvent) { e.BinaryData = []byte(text) } }
func ofType(name string) edit {
	return func(e *pb.CloudEvent) { e.Type = protocol.Bundles + "." + name }
}

func resync(text string) edit {
	return func(e *pb.CloudEvent) { ofType("spec.resync_request")(e); data(text)(e) }
}

func statusWith(change edit) *pb.CloudEvent {
	event := protocol.StatusEvent(sample())
	change(event)
	return event
}

func TestReportsAreRead(t *testing.T) {
	for name, test := range map[string]struct {
		change edit
		want   func(*wire.Report)
	}{
		"as a response":         {change: ofType("status.resync_response")},
		"generation in decimal": {change: set("ce-resourceversion", "3")},
		"no content type":       {change: without("contenttype")},
		"with a charset":        {change: set("contenttype", "application/json; charset=utf-8")},
		"unknown attribute":     {change: set("ce-logtracing", "{}")},
		"no metadata":           {without("ce-metadata"), func(r *wire.Report) { r.Name = "" }},
		"metadata names only":   {change: set("ce-metadata", `{"name":"w","namespace":"other","uid":"other"}`)},
		"deleting":              {set("ce-metadata", `{"name":"w","deletionTimestamp":"2027-01-01T00:00:00Z"}`), func(r *wire.Report) { r.Deleting = true }},
		"deleted": {data(`{"conditions":[{"type":"Deleted","status":"True"}]}`), func(r *wire.Report) {
			r.Deleted, r.Deleting, r.Status = true, true, workv1.ManifestWorkStatus{Conditions: []metav1.Condition{{Type: "Deleted", Status: "True"}}}
		}},
		"not deleted": {data(`{"conditions":[{"type":"Deleted","status":"False"}]}`), func(r *wire.Report) {
			r.Status = workv1.ManifestWorkStatus{Conditions: []metav1.Condition{{Type: "Deleted", Status: "False"}}}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			want := &wire.Report{UID: "u1", Name: "w", Generation: 3, Status: sample().Status}
			if test.want != nil {
				test.want(want)
			}
			NewWithT(t).Expect(wire.Decode(statusWith(test.change))).To(Equal(&wire.Message{Cluster: "c1", Report: want}))
		})
	}
}

func TestResyncsAreRead(t *testing.T) {
	NewWithT(t).Expect(wire.Decode(protocol.ResyncEvent("c1", sample()))).To(
		Equal(&wire.Message{Cluster: "c1", Resync: &wire.Resync{Held: map[types.UID]int64{"u1": 3}}}))
}

var malformed = map[string]struct {
	change edit
	want   string
}{
	"old spec":        {func(e *pb.CloudEvent) { e.SpecVersion = "0.3" }, `the spec version is "0.3"; send CloudEvents 1.0`},
	"no ID":           {func(e *pb.CloudEvent) { e.Id = "" }, "the event's id is invalid: "},
	"source":          {func(e *pb.CloudEvent) { e.Source = "\x1b[2J" }, "the event's source is invalid: "},
	"valueless":       {func(e *pb.CloudEvent) { e.Attributes["ce-x"] = nil }, `attribute "ce-x" is invalid: "it has no value"`},
	"attribute name":  {set("ce-a\nb", "x"), `attribute "ce-a\nb" is invalid: `},
	"time":            {set("ce-time", "noon"), `attribute "ce-time" is invalid: `},
	"no cluster":      {without("ce-clustername"), "attribute ce-clustername is missing or malformed; send a string"},
	"every cluster":   {set("ce-clustername", ""), `cluster name "" is not a namespace's name; use the namespace of the cluster's ManifestWorks`},
	"path as cluster": {set("ce-clustername", "c1/../c2"), `cluster name "c1/../c2" is not a namespace's name`},
	"a spec":          {ofType("spec.create_request"), `events of type "` + protocol.Bundles + `.spec.create_request" are not accepted; send `},
	"no UID":          {without("ce-resourceid"), "attribute ce-resourceid is missing or malformed; send a string"},
	"long UID":        {set("ce-resourceid", strings.Repeat("u", 5000)), `resource ID "uuu`},
	"generation":      {set("ce-resourceversion", "4294967296"), "attribute ce-resourceversion is missing or malformed; send a 32-bit integer"},
	"metadata":        {set("ce-metadata", "[]"), "extension metadata is not an object's metadata in JSON: "},
	"long name":       {set("ce-metadata", `{"name":"`+strings.Repeat("n", 254)+`"}`), "the work's name has 254 bytes; the limit is 253"},
	"XML":             {set("contenttype", "application/xml"), `the content type is "application/xml"; send application/json`},
	"no data":         {data(""), "the event has no data; send JSON in binary_data"},
	"cut off":         {data(`{"conditions":[`), `the data is not the JSON that this type of event carries: "unexpected end of JSON input"`},
	"resync, no UID":  {resync(`{"resourceVersions":[{}]}`), `resource ID "" is not a UID; send the one that came with the work`},
	"resync, long":    {resync(`{"resourceVersions":[` + strings.Repeat("{},", wire.MaxWorks) + `{}]}`), "the resync lists 10001 works; the limit is 10000"},
	"many attributes": {func(e *pb.CloudEvent) {
		for i := len(e.Attributes); i < 65; i++ {
			set("ce-x"+strconv.Itoa(i), "")(e)
		}
	}, "the event has 65 attributes; the limit is 64"},
}

func TestMalformedEventsAreRefused(t *testing.T) {
	for name, test := range malformed {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(wire.Decode(statusWith(test.change))).Error().To(MatchError(HavePrefix(test.want)))
		})
	}
}

// Run it with -fuzzminimizetime=0: the order of a map changes the coverage, and minimising then takes all the time.
func FuzzDecode(f *testing.F) {
	seeds := []*pb.CloudEvent{protocol.StatusEvent(sample()), protocol.ResyncEvent("c1", sample())}
	for _, test := range malformed {
		seeds = append(seeds, statusWith(test.change))
	}
	for _, event := range seeds {
		// The data goes apart, since a change of its length would break the message around it.
		payload := event.GetBinaryData()
		event.BinaryData = nil
		envelope, err := proto.Marshal(event)
		NewWithT(f).Expect(err).NotTo(HaveOccurred())
		if len(envelope)+len(payload) < 2000 {
			f.Add(envelope, payload)
		}
	}
	f.Fuzz(func(t *testing.T, envelope, payload []byte) {
		g, event := NewWithT(t), &pb.CloudEvent{}
		if proto.Unmarshal(envelope, event) != nil {
			return // gRPC refuses it before the decoder sees it
		}
		event.BinaryData = payload
		message, err := wire.Decode(event)
		if err != nil {
			refusal := err.Error()
			g.Expect(len(refusal)).To(BeNumerically("<", 2000), "a refusal must fit a header")
			g.Expect(utf8.ValidString(refusal) && !strings.ContainsFunc(refusal, unicode.IsControl)).To(BeTrue(), "%q is not one inert line", refusal)
			return
		}
		g.Expect(validation.IsDNS1123Label(message.Cluster)).To(BeEmpty())
		g.Expect(message.Report == nil).NotTo(Equal(message.Resync == nil))
		if report := message.Report; report != nil {
			g.Expect(report.UID).NotTo(BeEmpty())
			again, err := wire.Decode(protocol.StatusEvent(&workv1.ManifestWork{
				ObjectMeta: metav1.ObjectMeta{Namespace: message.Cluster, UID: report.UID, Generation: report.Generation}, Status: report.Status,
			}))
			g.Expect(err).NotTo(HaveOccurred(), "what was accepted must be accepted when it is sent again")
			g.Expect(again.Report).To(And(HaveField("UID", report.UID), HaveField("Generation", report.Generation), HaveField("Deleted", report.Deleted)))
		}
	})
}
