package wire_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"google.golang.org/protobuf/encoding/protojson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/evacuator/evacuator/internal/delivery/wire"
)

var now = time.Date(2027, 1, 9, 4, 0, 0, 0, time.UTC)

func TestAWorkTravelsAsABundle(t *testing.T) {
	g, work := NewWithT(t), sample()
	work.Finalizers, work.Labels = []string{"example.com/keep"}, map[string]string{"a": "b"}
	work.Spec = workv1.ManifestWorkSpec{
		Workload:        workv1.ManifestsTemplate{Manifests: []workv1.Manifest{{RawExtension: runtime.RawExtension{Raw: []byte(`{"kind":"Namespace"}`)}}}},
		DeleteOption:    &workv1.DeleteOption{PropagationPolicy: workv1.DeletePropagationPolicyTypeOrphan},
		ManifestConfigs: []workv1.ManifestConfigOption{{ResourceIdentifier: workv1.ResourceIdentifier{Resource: "namespaces", Name: "n"}}},
		Executor:        &workv1.ManifestWorkExecutor{Subject: workv1.ManifestWorkExecutorSubject{Type: workv1.ExecutorSubjectTypeServiceAccount}},
	}
	event, err := wire.Work(wire.Create, work, now)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(event.GetBinaryData()).To(MatchJSON(`{
		"manifests": [{"kind": "Namespace"}],
		"deleteOption": {"propagationPolicy": "Orphan"},
		"manifestConfigs": [{"resourceIdentifier": {"group": "", "resource": "namespaces", "name": "n", "namespace": ""}}],
		"executer": {"subject": {"type": "ServiceAccount"}}}`))
	event.Id, event.BinaryData = "", nil
	g.Expect(protojson.Marshal(event)).To(MatchJSON(`{
		"source": "evacuator", "specVersion": "1.0",
		"type": "io.open-cluster-management.works.v1alpha1.manifestbundles.spec.create_request",
		"attributes": {
			"contenttype": {"text": "application/json"},
			"ce-time": {"timestamp": "2027-01-09T04:00:00Z"},
			"ce-clustername": {"text": "c1"},
			"ce-originalsource": {"text": ""},
			"ce-resourceid": {"text": "u1"},
			"ce-resourceversion": {"integer": 3},
			"ce-metadata": {"text": "{\"name\":\"w\",\"namespace\":\"c1\",\"uid\":\"u1\",\"generation\":3,\"labels\":{\"a\":\"b\"}}"}}}`))
}

func TestADeletionHasAVersionAndNoData(t *testing.T) {
	g := NewWithT(t)
	event, err := wire.Work(wire.Delete, &workv1.ManifestWork{ObjectMeta: metav1.ObjectMeta{Namespace: "c1", UID: "u1", DeletionTimestamp: &metav1.Time{Time: now}}}, now)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(event.GetBinaryData()).To(BeNil())
	g.Expect(protojson.Marshal(event.GetAttributes()["ce-resourceversion"])).To(MatchJSON(`{"integer": 0}`))
	g.Expect(event.GetAttributes()["ce-deletiontimestamp"].GetTimestamp().AsTime()).To(Equal(now))
}

func TestAStatusRequestListsHashesThatCannotMatch(t *testing.T) {
	g := NewWithT(t)
	event, err := wire.StatusRequest("c1", []types.UID{"u1"}, now)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(event.GetBinaryData()).To(MatchJSON(`{"statusHashes": [{"resourceID": "u1", "statusHash": ""}]}`))
}
