package wire

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/cloudevents/sdk-go/v2/event"
	cetypes "github.com/cloudevents/sdk-go/v2/types"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/evacuator/evacuator/internal/delivery/cloudeventpb"
	"github.com/evacuator/evacuator/internal/phrase"
)

const conditionDeleted = "Deleted"

// Message is what an agent publishes. Exactly one of Resync and Report is set.
type Message struct {
	// Cluster is a namespace's name, and so never empty.
	Cluster string
	Resync  *Resync
	Report  *Report
}

// Resync asks for whatever the agent has missed.
type Resync struct {
	// Held has the generation of each work that the agent holds.
	Held map[types.UID]int64
}

// Report is an agent's status for one work.
type Report struct {
	UID        types.UID
	Generation int64
	Status     workv1.ManifestWorkStatus
	// Name is what the agent calls the work, if it says.
	Name string
	// Deleted is true once the agent has removed the work's objects, and Deleting from when it starts to.
	Deleted, Deleting bool
}

// Decode reads an agent's event. Its errors are for that agent's log, and quote little of the event.
func Decode(message *cloudeventpb.CloudEvent) (*Message, error) {
	e, err := fromProto(message)
	if err != nil {
		return nil, err
	}
	decoded := &Message{}
	if decoded.Cluster, err = extension(e, extensionCluster, "a string", cetypes.ToString); err != nil {
		return nil, err
	}
	if err := checkCluster(decoded.Cluster); err != nil {
		return nil, err
	}
	switch e.Type() {
	case typeSpecResync:
		decoded.Resync, err = decodeResync(e)
	case typeStatusUpdate, typeStatusResyncResponse:
		decoded.Report, err = decodeReport(e)
	default:
		err = fmt.Errorf("events of type %s are not accepted; send %s or %s", phrase.Quote(e.Type()), typeStatusUpdate, typeSpecResync)
	}
	if err != nil {
		return nil, err
	}
	return decoded, nil
}

// DecodeSubscription returns the cluster whose works an agent asks for.
func DecodeSubscription(request *cloudeventpb.SubscriptionRequest) (cluster string, err error) {
	if request.GetDataType() != DataType {
		return "", fmt.Errorf("data type %s is not served; subscribe to %s", phrase.Quote(request.GetDataType()), DataType)
	}
	return request.GetClusterName(), checkCluster(request.GetClusterName())
}

// checkCluster matters most for the empty name, which to an API server means all namespaces.
func checkCluster(name string) error {
	if len(name) > validation.DNS1123LabelMaxLength || len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("cluster name %s is not a namespace's name; use the namespace of the cluster's ManifestWorks", phrase.Quote(name))
	}
	return nil
}

func decodeResync(e *event.Event) (*Resync, error) {
	var data struct {
		Versions []struct {
			UID        types.UID `json:"resourceID"`
			Generation int64     `json:"resourceVersion"`
		} `json:"resourceVersions"`
	}
	if err := decodeData(e, &data); err != nil {
		return nil, err
	}
	if len(data.Versions) > MaxWorks {
		return nil, fmt.Errorf("the resync lists %d works; the limit is %d", len(data.Versions), MaxWorks)
	}
	held := make(map[types.UID]int64, len(data.Versions))
	for _, version := range data.Versions {
		if err := checkUID(version.UID); err != nil {
			return nil, err
		}
		held[version.UID] = version.Generation
	}
	return &Resync{Held: held}, nil
}

func decodeReport(e *event.Event) (*Report, error) {
	uid, err := extension(e, extensionUID, "a string", cetypes.ToString)
	if err != nil {
		return nil, err
	}
	if err := checkUID(types.UID(uid)); err != nil {
		return nil, err
	}
	generation, err := extension(e, extensionGeneration, "a 32-bit integer", cetypes.ToInteger)
	if err != nil {
		return nil, err
	}
	object, err := decodeMetadata(e)
	if err != nil {
		return nil, err
	}
	var data struct {
		Conditions []metav1.Condition         `json:"conditions"`
		Manifests  []workv1.ManifestCondition `json:"resourceStatus"`
	}
	if err := decodeData(e, &data); err != nil {
		return nil, err
	}
	deleted := meta.IsStatusConditionTrue(data.Conditions, conditionDeleted)
	return &Report{
		UID: types.UID(uid), Generation: int64(generation), Name: object.Name,
		Status:  workv1.ManifestWorkStatus{Conditions: data.Conditions, ResourceStatus: workv1.ManifestResourceStatus{Manifests: data.Manifests}},
		Deleted: deleted, Deleting: deleted || object.DeletionTimestamp != nil,
	}, nil
}

func decodeMetadata(e *event.Event) (object metav1.ObjectMeta, err error) {
	if _, sent := e.Extensions()[extensionMetadata]; !sent {
		return object, nil
	}
	text, err := extension(e, extensionMetadata, "a string", cetypes.ToString)
	if err != nil {
		return object, err
	}
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		return object, fmt.Errorf("extension %s is not an object's metadata in JSON: %s", extensionMetadata, phrase.Quote(err.Error()))
	}
	if len(object.Name) > maxNameBytes {
		return object, fmt.Errorf("the work's name has %d bytes; the limit is %d", len(object.Name), maxNameBytes)
	}
	return object, nil
}

func checkUID(uid types.UID) error {
	if uid == "" || len(uid) > maxUIDBytes {
		return fmt.Errorf("resource ID %s is not a UID; send the one that came with the work", phrase.Quote(string(uid)))
	}
	return nil
}

func extension[T any](e *event.Event, name, want string, convert func(any) (T, error)) (T, error) {
	value, err := convert(e.Extensions()[name])
	if err != nil {
		return value, fmt.Errorf("attribute %s%s is missing or malformed; send %s", keyPrefix, name, want)
	}
	return value, nil
}

func decodeData[T any](e *event.Event, into *T) error {
	if contentType := e.DataMediaType(); contentType != "" && contentType != event.ApplicationJSON {
		return fmt.Errorf("the content type is %s; send %s", phrase.Quote(contentType), event.ApplicationJSON)
	}
	if len(e.Data()) == 0 {
		return errors.New("the event has no data; send JSON in binary_data")
	}
	if err := json.Unmarshal(e.Data(), into); err != nil {
		return fmt.Errorf("the data is not the JSON that this type of event carries: %s", phrase.Quote(err.Error()))
	}
	return nil
}
