package wire

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cloudevents/sdk-go/v2/binding/spec"
	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/cloudevents/sdk-go/v2/types"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/evacuator/evacuator/internal/delivery/cloudeventpb"
	"github.com/evacuator/evacuator/internal/phrase"
)

// Agents depart from the standard protobuf format in these keys, so the SDK's own binding cannot be
// used.
const (
	keyPrefix      = "ce-"
	keyContentType = "contenttype"
)

const maxAttributes = 64

var prefixed = spec.WithPrefix(keyPrefix).Version(event.CloudEventsVersionV1)

func fromProto(message *cloudeventpb.CloudEvent) (*event.Event, error) {
	attributes := message.GetAttributes()
	switch {
	case message == nil:
		return nil, errors.New("the request has no event")
	case message.GetSpecVersion() != event.CloudEventsVersionV1:
		return nil, fmt.Errorf("the spec version is %s; send CloudEvents 1.0", phrase.Quote(message.GetSpecVersion()))
	case len(attributes) > maxAttributes:
		return nil, fmt.Errorf("the event has %d attributes; the limit is %d", len(attributes), maxAttributes)
	}
	e := event.New()
	e.SetID(message.GetId())
	e.SetSource(message.GetSource())
	e.SetType(message.GetType())
	e.SetDataContentType(attributes[keyContentType].GetText())
	e.DataEncoded = message.GetBinaryData()
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		if !strings.HasPrefix(key, keyPrefix) {
			continue
		}
		if err := setAttribute(&e, key, attributes[key]); err != nil {
			return nil, fmt.Errorf("attribute %s is invalid: %s", phrase.Quote(key), phrase.Quote(err.Error()))
		}
	}
	if faults, invalid := errors.AsType[event.ValidationError](e.Validate()); invalid {
		field := slices.Min(slices.Collect(maps.Keys(faults)))
		return nil, fmt.Errorf("the event's %s is invalid: %s", field, phrase.Quote(faults[field].Error()))
	}
	return &e, nil
}

func setAttribute(e *event.Event, key string, attribute *cloudeventpb.AttributeValue) error {
	var value any
	switch typed := attribute.GetValue().(type) {
	case *cloudeventpb.AttributeValue_Boolean:
		value = typed.Boolean
	case *cloudeventpb.AttributeValue_Integer:
		value = typed.Integer
	case *cloudeventpb.AttributeValue_Text:
		value = typed.Text
	case *cloudeventpb.AttributeValue_Binary:
		value = typed.Binary
	case *cloudeventpb.AttributeValue_Uri:
		value = typed.Uri
	case *cloudeventpb.AttributeValue_UriReference:
		value = typed.UriReference
	case *cloudeventpb.AttributeValue_Timestamp:
		value = typed.Timestamp.AsTime()
	default:
		return errors.New("it has no value")
	}
	return prefixed.SetAttribute(e.Context, key, value)
}

func toProto(e *event.Event) (*cloudeventpb.CloudEvent, error) {
	if err := e.Validate(); err != nil {
		return nil, err
	}
	attributes := map[string]*cloudeventpb.AttributeValue{}
	values := maps.Clone(e.Extensions())
	values["time"] = types.Timestamp{Time: e.Time()}
	for name, value := range values {
		attribute := &cloudeventpb.AttributeValue{}
		switch typed := value.(type) {
		case string:
			attribute.Value = &cloudeventpb.AttributeValue_Text{Text: typed}
		case int32:
			attribute.Value = &cloudeventpb.AttributeValue_Integer{Integer: typed}
		case types.Timestamp:
			attribute.Value = &cloudeventpb.AttributeValue_Timestamp{Timestamp: timestamppb.New(typed.Time)}
		default:
			return nil, fmt.Errorf("extension %s is a %T", name, value)
		}
		attributes[keyPrefix+name] = attribute
	}
	if e.Data() != nil {
		attributes[keyContentType] = &cloudeventpb.AttributeValue{Value: &cloudeventpb.AttributeValue_Text{Text: e.DataContentType()}}
	}
	return &cloudeventpb.CloudEvent{
		Id: e.ID(), Source: e.Source(), SpecVersion: e.SpecVersion(), Type: e.Type(), Attributes: attributes, BinaryData: e.Data(),
	}, nil
}
