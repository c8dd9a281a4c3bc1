package message

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"unicode"

	. "github.com/onsi/gomega"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

const (
	sampleEvent = `{"action":"Stop","target":{"kind":"VirtualMachine","namespace":"cluster-a","name":"w1"},"force":true,"timeoutSeconds":60}`
	sample      = `{"version":1,"requestID":"CHG-1","actor":"tickets","clusterID":"eu-1","expiresAt":"2027-01-09T04:00:00Z","events":[` + sampleEvent + `]}`
)

// edits each change the sample. A problem of "" means that it stays valid.
var edits = []struct{ old, replacement, problem string }{
	{"", "", ""},
	{`04:00:00Z`, `05:00:00.5+01:00`, ""},
	{`"Stop","target":{"kind":"VirtualMachine"`, `"Reconcile","target":{"kind":"Kustomization"`, ""},
	{sampleEvent, strings.Repeat(sampleEvent+",", MaxEvents-1) + sampleEvent, ""},
	{sampleEvent, strings.Repeat(sampleEvent+",", MaxEvents) + sampleEvent, "a message takes 1 to 20 events, not 21"},
	{sampleEvent, ``, "a message takes 1 to 20 events, not 0"},
	{sample, `[]`, "not a JSON object"},
	{`"version":1`, `"version":2,"priority":1`, "version must be 1"},
	{`"force"`, `"dryRun"`, `unknown field \"events[0].dryRun\"`},
	{`"force"`, `"Force"`, `unknown field \"events[0].Force\"`},
	{`true`, `"true"`, "force has a value of the wrong type"},
	{`"CHG-1"`, `"CHG-1\n{}"`, `requestID must be 1 to 128 of the characters A-Z a-z 0-9 ._:/@#+- and begin with a letter or digit, not "CHG-1\n{}"`},
	{`CHG-1`, strings.Repeat("a", 129), "requestID must be 1 to 128"},
	{`"actor":"tickets",`, ``, "actor must be"},
	{`"expiresAt":"2027-01-09T04:00:00Z",`, ``, "expiresAt must be an RFC 3339 time"},
	{`T04:00:00Z`, ``, "expiresAt must be an RFC 3339 time"},
	{`"2027-01-09T04:00:00Z"`, `1799467200`, "expiresAt must be an RFC 3339 time"},
	{`Stop`, `Reboot`, `event 1: there is no action "Reboot"; use one of [Migrate Evacuate Start Stop Restart Reconcile]`},
	{`Stop`, `Evacuate`, "only Stop, Restart and Reconcile can be forced, not Evacuate"},
	{`Stop`, `Reconcile`, `the target of Reconcile must be a HelmRelease or Kustomization, not "VirtualMachine"`},
	{`VirtualMachine`, `Node`, `the target of Stop must be a VirtualMachine, not "Node"`},
	{`cluster-a`, ``, `"" is not the name of a namespace`},
	{`w1`, `../w2`, `"../w2" is not the name of a VirtualMachine`},
	{`:60`, `:86401`, "timeoutSeconds must be from 0 to 86400"},
}

func followsSchema(t testing.TB) func(payload []byte) error {
	var schema spec.Schema
	text, err := os.ReadFile("../../../docs/schemas/message-v1.json")
	NewWithT(t).Expect(errors.Join(err, json.Unmarshal(text, &schema))).To(Succeed())
	return func(payload []byte) error {
		var document any
		err := json.Unmarshal(payload, &document)
		return errors.Join(err, validate.AgainstSchema(&schema, document, strfmt.Default))
	}
}

func TestTheParserAndThePublishedSchemaAgree(t *testing.T) {
	g, schema := NewWithT(t), followsSchema(t)
	for _, edit := range edits {
		payload := strings.Replace(sample, edit.old, edit.replacement, 1)
		_, err := Parse([]byte(payload))
		if edit.problem == "" {
			g.Expect(errors.Join(err, schema([]byte(payload)))).To(Succeed(), payload)
		} else {
			g.Expect(err).To(MatchError(ContainSubstring(edit.problem)), payload)
			g.Expect(schema([]byte(payload))).NotTo(Succeed(), payload)
		}
	}
}

// Two readers of one signed message must not see different things.
func TestARepeatedKeyIsRefused(t *testing.T) {
	_, err := Parse([]byte(strings.Replace(sample, `"force":true`, `"force":false,"force":true`, 1)))
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("duplicate field")))
}

func expectOnePlainLine(t *testing.T, text string) {
	if len(text) > 2048 || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		t.Fatalf("this is not one short line of plain text: %q", text)
	}
}

// FuzzParse covers what a sender with a trusted key can send.
func FuzzParse(f *testing.F) {
	for _, edit := range edits {
		f.Add([]byte(strings.Replace(sample, edit.old, edit.replacement, 1)))
	}
	schema := followsSchema(f)
	f.Fuzz(func(t *testing.T, payload []byte) {
		m, err := Parse(payload)
		if err != nil {
			expectOnePlainLine(t, err.Error())
			return
		}
		g := NewWithT(t)
		written, err := json.Marshal(m)
		g.Expect(errors.Join(err, schema(written))).To(Succeed())
		g.Expect(Parse(written)).To(BeComparableTo(m))
	})
}

// FuzzOpen covers what anyone who can publish to the topic can send.
func FuzzOpen(f *testing.F) {
	// Every worker process must have the same key.
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	keyring := Keyring{{Actor: "tickets", public: key.Public()}}
	want, err := Parse([]byte(sample))
	NewWithT(f).Expect(err).NotTo(HaveOccurred())
	f.Add([]byte(sample))
	f.Add([]byte(signRaw(f, "EdDSA", key, sample)))
	f.Add([]byte(encode(`{"alg":"none"}`) + "." + encode(sample) + "."))
	f.Fuzz(func(t *testing.T, data []byte) {
		signer, m, refusal := keyring.Open(data)
		if refusal == nil {
			NewWithT(t).Expect(m).To(BeComparableTo(want), "only one message was ever signed")
			return
		}
		expectOnePlainLine(t, refusal.Message)
		NewWithT(t).Expect(signer).To(BeNil(), "nothing else was signed")
	})
}
