// Package message is the format in which other systems send Commands: a JSON
// document, signed as a JWS in compact form. docs/schemas has its JSON schema.
//
// Nothing of a message is parsed as JSON before its signature has been checked.
package message

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/json"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/process/textfile"
)

const (
	// Version is the version of the format.
	Version = 1
	// MaxBytes is the most that a signed message may have.
	MaxBytes = 32 << 10
	// MaxEvents is the most events in one message.
	MaxEvents = 20
	// MaxLifetime is the furthest that a message's expiry may be away.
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

// Target is an event's object.
type Target struct {
	Kind      v1alpha1.TargetKind `json:"kind"`
	Namespace string              `json:"namespace"`
	Name      string              `json:"name"`
}

// Parse reads and validates the JSON. It refuses unknown and repeated keys, since
// the signer may have meant something by them that would not happen.
func Parse(payload []byte) (*Message, error) {
	m := &Message{}
	problems, err := json.UnmarshalStrict(textfile.Decode(payload), m)
	if err != nil {
		return nil, describeJSON(err)
	}
	// The keys of a later version would be the lesser news.
	if len(problems) > 0 && m.Version == Version {
		return nil, fmt.Errorf("it does not follow the schema: %s", phrase.Quote(problems[0].Error()))
	}
	if err := m.Validate(); err != nil {
		return nil, err
	}
	return m, nil
}

// describeJSON leaves out the names of Go types.
func describeJSON(err error) error {
	mismatch, isMismatch := errors.AsType[*stdjson.UnmarshalTypeError](err)
	switch {
	case isMismatch && mismatch.Field != "":
		return fmt.Errorf("%s has a value of the wrong type or size", mismatch.Field)
	case strings.Contains(err.Error(), "parsing time"), strings.Contains(err.Error(), "Time.UnmarshalJSON"):
		return errExpiry
	default:
		return errors.New("what was signed is not a JSON object")
	}
}

var errExpiry = errors.New("expiresAt must be an RFC 3339 time such as 2027-01-09T04:00:00Z")

// Validate checks all that does not depend on the time or the receiver.
func (m *Message) Validate() error {
	if m.Version != Version {
		return fmt.Errorf("version must be %d", Version)
	}
	for _, field := range [][2]string{{"requestID", m.RequestID}, {"actor", m.Actor}, {"clusterID", m.ClusterID}} {
		if err := CheckIdentifier(field[1]); err != nil {
			return fmt.Errorf("%s %w", field[0], err)
		}
	}
	// Go reads offsets such as +24:00, which it cannot write.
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

// CheckIdentifier checks a request ID, actor or cluster ID. Its error reads on from the name of the field.
func CheckIdentifier(text string) error {
	if !identifier.MatchString(text) {
		return fmt.Errorf("must be 1 to 128 of the characters A-Z a-z 0-9 ._:/@#+- and begin with a letter or digit, not %s", phrase.Quote(text))
	}
	return nil
}
