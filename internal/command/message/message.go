// Package message is the format in which other systems send Commands: a JSON
// document, signed as a JWS in compact form. docs/schemas has its JSON schema.
//
// A message's payload is not parsed until its signature has been verified.
package message

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/json"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
)

const (
	// Version is the version of the format.
	Version = 1
	// MaxBytes limits the size of a signed message.
	MaxBytes = 32 << 10
	// MaxEvents limits the number of events in one message.
	MaxEvents = 20
	// MaxLifetime limits how far in the future a message may expire.
	MaxLifetime = 24 * time.Hour
)

// Message asks one cluster for a list of actions.
type Message struct {
	Version int `json:"version"`
	// RequestID is chosen by the actor, and can be used once.
	RequestID string    `json:"requestID"`
	Actor     string    `json:"actor"`
	ClusterID string    `json:"clusterID"`
	ExpiresAt time.Time `json:"expiresAt"`
	// Events run in order.
	Events []Event `json:"events"`
}

// Event becomes one Command.
type Event struct {
	Action         v1alpha1.Action `json:"action"`
	Target         Target          `json:"target"`
	Force          bool            `json:"force,omitempty"`
	TimeoutSeconds int32           `json:"timeoutSeconds,omitempty"`
}

// Target is the object that an event acts on.
type Target struct {
	Kind      v1alpha1.TargetKind `json:"kind"`
	Namespace string              `json:"namespace"`
	Name      string              `json:"name"`
}

// Parse reads and validates the JSON. It refuses unknown and repeated fields, because
// ignoring one could run something other than what the sender signed.
func Parse(payload []byte) (*Message, error) {
	m := &Message{}
	problems, err := json.UnmarshalStrict(payload, m)
	if err != nil {
		return nil, describeJSON(err)
	}
	// Another version may have other fields. Validate then reports the version, which is more useful.
	if len(problems) > 0 && m.Version == Version {
		return nil, fmt.Errorf("it does not follow the schema: %s", phrase.Quote(problems[0].Error()))
	}
	if err := m.Validate(); err != nil {
		return nil, err
	}
	return m, nil
}

// describeJSON replaces the decoder's errors, which name Go types that mean nothing to a sender.
func describeJSON(err error) error {
	mismatch, isMismatch := errors.AsType[*stdjson.UnmarshalTypeError](err)
	isSyntaxError, _ := json.SyntaxErrorOffset(err)
	switch {
	case isMismatch && mismatch.Field != "":
		return fmt.Errorf("%s has a value of the wrong type or size", mismatch.Field)
	case isMismatch, isSyntaxError:
		return errors.New("what was signed is not a JSON object in UTF-8")
	default:
		// expiresAt is the only field with a decoder, and so errors, of its own.
		return errExpiry
	}
}

var errExpiry = errors.New("expiresAt must be an RFC 3339 time such as 2027-01-09T04:00:00Z")

// Validate checks everything that does not depend on the current time or on the receiver.
func (m *Message) Validate() error {
	if m.Version != Version {
		return fmt.Errorf("version must be %d", Version)
	}
	for _, field := range [][2]string{{"requestID", m.RequestID}, {"actor", m.Actor}, {"clusterID", m.ClusterID}} {
		if err := CheckIdentifier(field[1]); err != nil {
			return fmt.Errorf("%s %w", field[0], err)
		}
	}
	// Go parses some offsets, such as +24:00, that it then refuses to write.
	if _, err := m.ExpiresAt.MarshalText(); err != nil || m.ExpiresAt.IsZero() {
		return errExpiry
	}
	if len(m.Events) == 0 || len(m.Events) > MaxEvents {
		return fmt.Errorf("a message takes 1 to %d events, not %d", MaxEvents, len(m.Events))
	}
	for i, event := range m.Events {
		if err := event.validate(); err != nil {
			return fmt.Errorf("event %d: %w", i+1, err)
		}
	}
	return nil
}

func (e Event) validate() error {
	if err := checkAction(e.Action); err != nil {
		return err
	}
	switch {
	case !e.Action.Takes(e.Target.Kind) && e.Action == v1alpha1.ActionReconcile:
		return fmt.Errorf("the target of Reconcile must be a HelmRelease or Kustomization, not %s", phrase.Quote(string(e.Target.Kind)))
	case !e.Action.Takes(e.Target.Kind):
		return fmt.Errorf("the target of %s must be a VirtualMachine, not %s", e.Action, phrase.Quote(string(e.Target.Kind)))
	case len(validation.IsDNS1123Label(e.Target.Namespace)) > 0:
		return fmt.Errorf("%s is not the name of a namespace", phrase.Quote(e.Target.Namespace))
	case len(validation.IsDNS1123Subdomain(e.Target.Name)) > 0:
		return fmt.Errorf("%s is not the name of a %s", phrase.Quote(e.Target.Name), e.Target.Kind)
	case e.Force && !e.Action.Forcible():
		return fmt.Errorf("only Stop, Restart and Reconcile can be forced, not %s", e.Action)
	case e.TimeoutSeconds < 0 || time.Duration(e.TimeoutSeconds)*time.Second > MaxLifetime:
		return fmt.Errorf("timeoutSeconds must be from 0 to %.0f", MaxLifetime.Seconds())
	default:
		return nil
	}
}

func checkAction(action v1alpha1.Action) error {
	if !slices.Contains(v1alpha1.Actions(), action) {
		return fmt.Errorf("there is no action %s; use one of %v", phrase.Quote(string(action)), v1alpha1.Actions())
	}
	return nil
}

var identifier = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:/@#+-]{0,127}$`)

// CheckIdentifier checks a request ID, actor or cluster ID. The caller puts the field's name in front of the error.
func CheckIdentifier(text string) error {
	if !identifier.MatchString(text) {
		return fmt.Errorf("must be 1 to 128 of the characters A-Z a-z 0-9 ._:/@#+- and begin with a letter or digit, not %s", phrase.Quote(text))
	}
	return nil
}
