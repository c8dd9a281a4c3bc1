package vmi_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/randfill"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/pkg/vmi"
)

func toJSON(t testing.TB, document string) []byte {
	data, err := yaml.YAMLToJSON([]byte(document))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return data
}

func worker(t testing.TB) []byte {
	document, err := os.ReadFile("testdata/worker.yaml")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return toJSON(t, string(document))
}

func decode(t *testing.T, fields string) *vmi.VMI {
	v := &vmi.VMI{}
	NewWithT(t).Expect(json.Unmarshal(toJSON(t, "{metadata: {name: odd}, "+fields+"}"), v)).To(Succeed())
	return v
}

func randomVMI(seed int64) *kubevirtv1.VirtualMachineInstance {
	full := &kubevirtv1.VirtualMachineInstance{}
	randfill.NewWithSeed(seed).NilChance(0.2).NumElements(1, 2).Funcs(
		// Random bytes are no JSON.
		func(*metav1.FieldsV1, randfill.Continue) {},
		// The filler of a Time leaves a nil pointer nil.
		func(at **metav1.Time, c randfill.Continue) {
			if c.Bool() {
				*at = new(metav1.Unix(c.Int63n(1<<32), 0))
			}
		},
	).Fill(full)
	return full
}

func TestNarrowViewAgreesWithKubeVirtsType(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		full := randomVMI(rapid.Int64().Draw(t, "seed"))
		want := vmi.VMI{
			TypeMeta: full.TypeMeta,
			ObjectMeta: metav1.ObjectMeta{
				Name: full.Name, Namespace: full.Namespace, UID: full.UID, ResourceVersion: full.ResourceVersion, CreationTimestamp: full.CreationTimestamp, DeletionTimestamp: full.DeletionTimestamp,
			},
			Phase: full.Status.Phase, Host: full.Status.NodeName, Mark: full.Status.EvacuationNodeName,
		}
		if strategy := full.Spec.EvictionStrategy; strategy != nil {
			want.EvictionStrategy = *strategy
		}
		if seconds := full.Spec.TerminationGracePeriodSeconds; seconds != nil {
			want.GracePeriodSeconds = *seconds
		}
		if m := full.Status.MigrationState; m != nil {
			m.TargetNode = full.Status.NodeName
			want.Migrating = !m.Completed && !m.Failed
			if want.Migrating && m.StartTimestamp.IsZero() {
				want.UnstartedMigration = m.MigrationUID
			}
			if m.Completed && !m.Failed && m.EndTimestamp != nil {
				want.MigratedAt = m.EndTimestamp.UTC()
			}
		}
		plantKnownKeys(t, full, &want)

		data, err := json.Marshal(full)
		g.Expect(err).NotTo(HaveOccurred())
		var got vmi.VMI
		g.Expect(json.Unmarshal(data, &got)).To(Succeed())
		g.Expect(got).To(BeComparableTo(want))
	})
}

// plantKnownKeys adds what no random filling would hit upon.
func plantKnownKeys(t *rapid.T, full *kubevirtv1.VirtualMachineInstance, want *vmi.VMI) {
	want.ClusterID, want.ClusterName = rapid.String().Draw(t, "id"), rapid.String().Draw(t, "name")
	metav1.SetMetaDataLabel(&full.ObjectMeta, "kubermatic.k8c.io/cluster-id", want.ClusterID)
	metav1.SetMetaDataLabel(&full.ObjectMeta, "cluster.x-k8s.io/cluster-name", want.ClusterName)
	if want.ClusterAPI = rapid.Bool().Draw(t, "clusterAPI"); want.ClusterAPI {
		full.Labels["capk.cluster.x-k8s.io/kubevirt-machine-name"] = "machine"
	}
	for _, key := range []string{v1alpha1.RequestAnnotation, v1alpha1.StatusAnnotation, vmi.EvictionSourceAnnotation, metav1.InitialEventsAnnotationKey} {
		if value := rapid.Ptr(rapid.String(), true).Draw(t, key); value != nil {
			metav1.SetMetaDataAnnotation(&full.ObjectMeta, key, *value)
			metav1.SetMetaDataAnnotation(&want.ObjectMeta, key, *value)
		}
	}
	want.HasVM = rapid.Bool().Draw(t, "controlled")
	full.OwnerReferences = append([]metav1.OwnerReference{{Kind: "VirtualMachine", Controller: &want.HasVM}}, full.OwnerReferences...)
	if status := rapid.SampledFrom([]corev1.ConditionStatus{"", "True", "False", "Unknown"}).Draw(t, "migratable"); status != "" {
		want.Migratable, want.NotMigratableReason = status == corev1.ConditionTrue, rapid.String().Draw(t, "reason")
		full.Status.Conditions = append([]kubevirtv1.VirtualMachineInstanceCondition{
			{Type: kubevirtv1.VirtualMachineInstanceIsMigratable, Status: status, Reason: want.NotMigratableReason},
		}, full.Status.Conditions...)
	}
}

func TestMigrationState(t *testing.T) {
	const route = `sourceNode: old, targetNode: new, endTimestamp: "2027-01-09T04:00:00Z"`
	end := time.Date(2027, 1, 9, 4, 0, 0, 0, time.UTC)
	for name, test := range map[string]struct {
		status     string
		migrating  bool
		migratedAt time.Time
	}{
		"none":                         {status: `nodeName: old`},
		"running":                      {status: `nodeName: old, migrationState: {sourceNode: old}`, migrating: true},
		"failed":                       {status: `nodeName: old, migrationState: {failed: true, ` + route + `}`},
		"failed and called completed":  {status: `nodeName: old, migrationState: {failed: true, completed: true, ` + route + `}`},
		"completed, host not yet new":  {status: `nodeName: old, migrationState: {completed: true, ` + route + `}`, migrating: true, migratedAt: end},
		"completed, host has followed": {status: `nodeName: new, migrationState: {completed: true, ` + route + `}`, migratedAt: end},
	} {
		t.Run(name, func(t *testing.T) {
			g, v := NewWithT(t), decode(t, "status: {"+test.status+"}")
			g.Expect(v.Migrating).To(Equal(test.migrating))
			g.Expect(v.MigratedAt).To(Equal(test.migratedAt))
		})
	}
}

func TestOddVMIDoesNotFailTheList(t *testing.T) {
	const marked = `nodeName: host-7, evacuationNodeName: host-7`
	for name, test := range map[string]struct{ fields, unreadable string }{
		// The API server stores a number above the largest int64 as a float, and rounds it past the largest uint64.
		"rounded unsigned numbers": {fields: `spec: {domain: {devices: {disks: [{bootOrder: 18446744073709552000}]}}}, status: {runtimeUser: 18446744073709552000, ` + marked + `}`},
		"malformed quantity":       {fields: `spec: {domain: {memory: {guest: plenty}}}, status: {` + marked + `}`},
		"malformed unused time":    {fields: `status: {conditions: [{type: Ready, lastProbeTime: soon}], ` + marked + `}`},
		"strategy is an object": {
			`spec: {evictionStrategy: {name: External}}, status: {` + marked + `}`,
			"spec.evictionStrategy has a value of the wrong type (object)",
		},
		"conditions are a string": {`status: {conditions: none, ` + marked + `}`, "status.conditions has a value of the wrong type (string)"},
		"completed is a string": {
			`status: {migrationState: {completed: "true"}, ` + marked + `}`,
			"status.migrationState.completed has a value of the wrong type (string)",
		},
		"malformed end of migration": {
			`status: {migrationState: {completed: true, endTimestamp: "soon\n"}, ` + marked + `}`,
			`status.migrationState.endTimestamp is "soon\n", which is not a time`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			odd := toJSON(t, "{metadata: {name: odd}, "+test.fields+"}")
			g.Expect(kubejson.Unmarshal(odd, &kubevirtv1.VirtualMachineInstance{})).NotTo(Succeed(), "the full type must fail, or this case proves nothing")

			items := list(t, odd, worker(t))
			g.Expect(items).To(HaveExactElements(
				And(HaveField("Name", "odd"), HaveField("Mark", "host-7"), HaveField("Unreadable", test.unreadable)),
				And(HaveField("Name", "workers-5d9c7-x2k4q"), HaveField("Unreadable", "")),
			))
		})
	}
}

func list(t *testing.T, first, second []byte) []vmi.VMI {
	g := NewWithT(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/apis/kubevirt.io/v1/virtualmachineinstances" {
			t.Errorf("unexpected request for %s", r.URL.Path)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"apiVersion": "kubevirt.io/v1", "kind": "VirtualMachineInstanceList", "items": [%s, %s]}`, first, second)
	}))
	defer server.Close()
	client, err := vmi.NewClient(&rest.Config{Host: server.URL})
	g.Expect(err).NotTo(HaveOccurred())
	var vmis vmi.List
	g.Expect(client.List(t.Context(), &vmis)).To(Succeed())
	return vmis.Items
}

// Clients decode into the object that they were given, and a cleared mark is simply absent.
func TestDecodingForgetsEarlierValues(t *testing.T) {
	g, v := NewWithT(t), &vmi.VMI{}
	g.Expect(json.Unmarshal(worker(t), v)).To(Succeed())
	g.Expect(v.Mark).To(Equal("host-7"))
	g.Expect(json.Unmarshal([]byte(`{"metadata": {"name": "bare"}}`), v)).To(Succeed())
	g.Expect(v).To(Equal(&vmi.VMI{ObjectMeta: metav1.ObjectMeta{Name: "bare"}}))
}

func TestWhatHasNoNameAndCannotBeDecodedIsAnError(t *testing.T) {
	NewWithT(t).Expect(json.Unmarshal([]byte(`["no", "VMI"]`), &vmi.VMI{})).NotTo(Succeed())
}

func BenchmarkDecode(b *testing.B) {
	data := worker(b)
	for _, kind := range []struct {
		name  string
		empty func() any
	}{
		{"narrow", func() any { return &vmi.VMI{} }},
		{"full", func() any { return &kubevirtv1.VirtualMachineInstance{} }},
	} {
		b.Run(kind.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := kubejson.Unmarshal(data, kind.empty()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestWhatKeepsAVMIFromStarting(t *testing.T) {
	type lack struct{ unschedulable, overQuota bool }
	for condition, want := range map[string]lack{
		`{"type":"PodScheduled","status":"False","reason":"Unschedulable"}`:                                                   {unschedulable: true},
		`{"type":"PodScheduled","status":"False","reason":"SchedulingGated"}`:                                                 {},
		`{"type":"Synchronized","status":"False","reason":"FailedCreate","message":"pods is forbidden: exceeded quota: vms"}`: {overQuota: true},
		`{"type":"Synchronized","status":"False","reason":"FailedCreate","message":"a webhook is down"}`:                      {},
	} {
		var got vmi.VMI
		g := NewWithT(t)
		g.Expect(json.Unmarshal([]byte(`{"metadata":{"name":"a"},"status":{"conditions":[`+condition+`]}}`), &got)).To(Succeed())
		g.Expect(lack{got.Unschedulable, got.OverQuota}).To(Equal(want), condition)
	}
}
