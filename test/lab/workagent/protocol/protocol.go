// Package protocol is an agent's end of the work protocol, call by call. It is
// written apart from the service's, so that each checks the other.
package protocol

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/protobuf/types/known/timestamppb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/cert"
	workv1 "open-cluster-management.io/api/work/v1"

	pb "github.com/evacuator/evacuator/internal/delivery/cloudeventpb"
	"github.com/evacuator/evacuator/test/lab/pki"
)

// The types of events.
const (
	Bundles   = "io.open-cluster-management.works.v1alpha1.manifestbundles"
	Heartbeat = "io.open-cluster-management.cloudevents.heartbeat"
)

// Access says how to reach a hub.
type Access struct {
	Address string
	CA      *pki.Pair
	// Certificate and Token are each optional.
	Certificate *pki.Pair
	Token       string
}

// Dial returns a connection, which is made at its first use.
func (a Access) Dial(options ...grpc.DialOption) (*grpc.ClientConn, error) {
	roots, err := cert.NewPoolFromBytes(a.CA.CertPEM)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{RootCAs: roots}
	if a.Certificate != nil {
		pair, err := tls.X509KeyPair(a.Certificate.CertPEM, a.Certificate.KeyPEM)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if a.Token != "" {
		options = append(options, grpc.WithPerRPCCredentials(bearer(a.Token)))
	}
	return grpc.NewClient(a.Address, append(options, grpc.WithTransportCredentials(credentials.NewTLS(config)))...)
}

type bearer string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

func (bearer) RequireTransportSecurity() bool { return true }

// Subscribe returns once the hub has named the subscription.
func Subscribe(ctx context.Context, hub pb.CloudEventServiceClient, cluster string) (grpc.ServerStreamingClient[pb.CloudEvent], error) {
	stream, err := hub.Subscribe(ctx, &pb.SubscriptionRequest{ClusterName: cluster, DataType: Bundles})
	if err != nil {
		return nil, err
	}
	header, err := stream.Header()
	if err != nil {
		return nil, err
	}
	if len(header.Get("subscription-id")) != 1 {
		_, err := stream.Recv()
		return nil, cmp.Or(err, errors.New("the header names no subscription"))
	}
	return stream, nil
}

// ResyncEvent lists the works that an agent holds.
func ResyncEvent(cluster string, held ...*workv1.ManifestWork) *pb.CloudEvent {
	versions := []map[string]any{}
	for _, work := range held {
		versions = append(versions, map[string]any{"resourceID": work.UID, "resourceVersion": work.Generation})
	}
	return newEvent("spec.resync_request", cluster, map[string]any{"resourceVersions": versions})
}

// StatusEvent reports a work's status.
func StatusEvent(work *workv1.ManifestWork) *pb.CloudEvent {
	const snowflakeEpoch = 1288834974657
	event := newEvent("status.update_request", work.Namespace,
		map[string]any{"conditions": work.Status.Conditions, "resourceStatus": work.Status.ResourceStatus.Manifests})
	event.Attributes["ce-resourceid"] = Text(string(work.UID))
	event.Attributes["ce-resourceversion"] = &pb.AttributeValue{Value: &pb.AttributeValue_Integer{Integer: int32(work.Generation)}}
	event.Attributes["ce-sequenceid"] = Text(strconv.FormatInt((time.Now().UnixMilli()-snowflakeEpoch)<<22|1<<12, 10))
	event.Attributes["ce-metadata"] = Text(string(toJSON(work.ObjectMeta)))
	return event
}

// Text returns an attribute's value.
func Text(text string) *pb.AttributeValue {
	return &pb.AttributeValue{Value: &pb.AttributeValue_Text{Text: text}}
}

func newEvent(suffix, cluster string, data map[string]any) *pb.CloudEvent {
	return &pb.CloudEvent{
		Id: rand.Text(), Source: cluster + "-work-agent", SpecVersion: "1.0", Type: Bundles + "." + suffix, BinaryData: toJSON(data),
		Attributes: map[string]*pb.AttributeValue{
			"contenttype": Text("application/json"), "ce-clustername": Text(cluster), "ce-originalsource": Text(""),
			"ce-time": {Value: &pb.AttributeValue_Timestamp{Timestamp: timestamppb.Now()}},
		},
	}
}

func toJSON(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // API types always encode
	}
	return data
}

// DecodeWork reads a spec event, and refuses what upstream's agent refuses.
func DecodeWork(event *pb.CloudEvent) (*workv1.ManifestWork, error) {
	const maxBundleBytes = 500 << 10
	attributes := event.GetAttributes()
	if !strings.HasPrefix(event.GetType(), Bundles+".spec.") || event.GetSpecVersion() != "1.0" || event.GetId() == "" || event.GetSource() == "" {
		return nil, fmt.Errorf("event %q of type %q is no valid spec event", event.GetId(), event.GetType())
	}
	for _, required := range []string{"ce-resourceid", "ce-resourceversion", "ce-clustername"} {
		if attributes[required] == nil {
			return nil, fmt.Errorf("the event lacks %s", required)
		}
	}
	work := &workv1.ManifestWork{}
	if err := json.Unmarshal([]byte(cmp.Or(attributes["ce-metadata"].GetText(), "{}")), &work.ObjectMeta); err != nil {
		return nil, err
	}
	work.UID, work.Generation = types.UID(attributes["ce-resourceid"].GetText()), int64(attributes["ce-resourceversion"].GetInteger())
	work.Name, work.Namespace = cmp.Or(work.Name, string(work.UID)), attributes["ce-clustername"].GetText()
	if deleted := attributes["ce-deletiontimestamp"]; deleted != nil {
		work.DeletionTimestamp, work.Finalizers = &metav1.Time{Time: deleted.GetTimestamp().AsTime()}, nil
		return work, nil
	}
	var bundle struct {
		Manifests       []workv1.Manifest
		DeleteOption    *workv1.DeleteOption
		ManifestConfigs []workv1.ManifestConfigOption
		Executor        *workv1.ManifestWorkExecutor `json:"executer"` // The protocol spells it so.
	}
	if err := json.Unmarshal(event.GetBinaryData(), &bundle); err != nil {
		return nil, err
	}
	size := 0
	for _, manifest := range bundle.Manifests {
		size += manifest.Size()
	}
	if size == 0 || size > maxBundleBytes {
		return nil, fmt.Errorf("the manifests have %d bytes", size)
	}
	work.Spec = workv1.ManifestWorkSpec{
		Workload: workv1.ManifestsTemplate{Manifests: bundle.Manifests}, DeleteOption: bundle.DeleteOption,
		ManifestConfigs: bundle.ManifestConfigs, Executor: bundle.Executor,
	}
	return work, nil
}

// DecodeInquiry returns the works that a status.resync_request asks about. None means all.
func DecodeInquiry(event *pb.CloudEvent) ([]types.UID, error) {
	var data struct {
		StatusHashes []struct{ ResourceID types.UID }
	}
	err := json.Unmarshal(event.GetBinaryData(), &data)
	var uids []types.UID
	for _, hash := range data.StatusHashes {
		uids = append(uids, hash.ResourceID)
	}
	return uids, err
}
