package wire

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/evacuator/evacuator/internal/delivery/cloudeventpb"
)

const source = "evacuator"

type bundle struct {
	Manifests       []workv1.Manifest             `json:"manifests"`
	DeleteOption    *workv1.DeleteOption          `json:"deleteOption,omitempty"`
	ManifestConfigs []workv1.ManifestConfigOption `json:"manifestConfigs,omitempty"`
	Executor        *workv1.ManifestWorkExecutor  `json:"executer,omitempty"` // The protocol spells it so.
}

// Work returns the event that carries a work, or its deletion if it has a deletion timestamp.
func Work(action Action, work *workv1.ManifestWork, now time.Time) (*cloudeventpb.CloudEvent, error) {
	// No finalizers: an agent adopts them, and would wait forever for someone else's to go.
	metadata, err := json.Marshal(metav1.ObjectMeta{
		Name: work.Name, Namespace: work.Namespace, UID: work.UID, Generation: work.Generation,
		CreationTimestamp: work.CreationTimestamp, Labels: work.Labels, Annotations: work.Annotations,
	})
	if err != nil {
		return nil, err
	}
	e := newEvent(DataType+"."+string(action), work.Namespace, now)
	e.SetExtension(extensionUID, string(work.UID))
	// Agents discard an event that has no generation, even a deletion.
	e.SetExtension(extensionGeneration, work.Generation)
	e.SetExtension(extensionMetadata, string(metadata))
	if work.DeletionTimestamp != nil {
		e.SetExtension(extensionDeletion, work.DeletionTimestamp.Time)
		return toProto(e)
	}
	err = e.SetData(event.ApplicationJSON, bundle{
		Manifests: work.Spec.Workload.Manifests, DeleteOption: work.Spec.DeleteOption,
		ManifestConfigs: work.Spec.ManifestConfigs, Executor: work.Spec.Executor,
	})
	if err != nil {
		return nil, fmt.Errorf("encoding the manifests: %w", err)
	}
	return toProto(e)
}

// StatusRequest returns the event that asks an agent for the status of these works, or of all if there
// are no UIDs.
func StatusRequest(cluster string, uids []types.UID, now time.Time) (*cloudeventpb.CloudEvent, error) {
	// An agent reports each work whose status hash differs from ours. Its hashes are never empty, so we
	// send empty ones.
	type statusHash struct {
		UID  types.UID `json:"resourceID"`
		Hash string    `json:"statusHash"`
	}
	hashes := make([]statusHash, len(uids))
	for i, uid := range uids {
		hashes[i].UID = uid
	}
	e := newEvent(typeStatusResync, cluster, now)
	if err := e.SetData(event.ApplicationJSON, map[string][]statusHash{"statusHashes": hashes}); err != nil {
		return nil, err
	}
	return toProto(e)
}

// Heartbeat returns the event by which an agent knows that its stream is alive.
func Heartbeat() *cloudeventpb.CloudEvent {
	return &cloudeventpb.CloudEvent{Id: string(uuid.NewUUID()), SpecVersion: event.CloudEventsVersionV1, Type: typeHeartbeat}
}

func newEvent(eventType, cluster string, now time.Time) *event.Event {
	e := event.New()
	e.SetID(string(uuid.NewUUID()))
	e.SetSource(source)
	e.SetType(eventType)
	e.SetTime(now)
	e.SetExtension(extensionCluster, cluster)
	e.SetExtension(extensionOriginalSource, "")
	return &e
}
