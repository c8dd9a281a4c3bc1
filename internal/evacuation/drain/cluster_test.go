package drain_test

import (
	"context"
	"errors"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/internal/evacuation/drain"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

type objects = []client.Object

// with lays YAML documents over an object.
func with[T client.Object](object T, documents ...string) T {
	for _, document := range documents {
		if err := yaml.UnmarshalStrict([]byte(document), object); err != nil {
			panic(err)
		}
	}
	return object
}

func inShop(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "shop", Name: name} }

// These are for pod.
const (
	ofWeb       = "metadata: {labels: {app: web, pod-template-hash: abc}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-abc, controller: true}]}"
	ofDaemonSet = "metadata: {ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: agent, controller: true}]}"
	onOtherNode = "spec: {nodeName: node-2}"
	unready     = "status: {conditions: [{type: Ready, status: 'False'}]}"
	terminating = "metadata: {deletionTimestamp: '2027-01-04T12:00:00Z', finalizers: [example.com/report]}"
	mountsData  = "spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}"
	surged      = `metadata: {labels: {app: web}, annotations: {evacuator.dev/surged: '{"deployment": "web"}'}}`
)

// pod is Ready, on node-1.
func pod(name string, documents ...string) *corev1.Pod {
	return with(with(&corev1.Pod{ObjectMeta: inShop(name)}, "{spec: {nodeName: node-1}, status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}"), documents...)
}

func readyNode(name string, documents ...string) *corev1.Node {
	return with(with(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, "status: {conditions: [{type: Ready, status: 'True'}]}"), documents...)
}

func claim(documents ...string) *corev1.PersistentVolumeClaim {
	return with(&corev1.PersistentVolumeClaim{ObjectMeta: inShop("data")}, documents...)
}

func cluster(all ...client.Object) client.WithWatch {
	builder := fake.NewClientBuilder().WithIndex(&corev1.Pod{}, "spec.nodeName", func(object client.Object) []string {
		return []string{object.(*corev1.Pod).Spec.NodeName}
	})
	for _, kind := range (objects{&appsv1.Deployment{}, &storagev1.VolumeAttachment{}}) {
		builder.WithIndex(kind, metav1.ObjectNameField, func(object client.Object) []string { return []string{object.GetName()} })
	}
	for _, object := range all {
		builder.WithRuntimeObjects(object.DeepCopyObject())
	}
	return builder.Build()
}

// forbidding refuses to list one kind.
func forbidding[L client.ObjectList](c client.WithWatch) client.Reader {
	return interceptor.NewClient(c, interceptor.Funcs{
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			if _, forbidden := list.(L); forbidden {
				return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no such right"))
			}
			return c.List(ctx, list, options...)
		},
	})
}

func survey(t *testing.T, reader client.Reader) *workload.OnNode {
	t.Helper()
	found, err := drain.Survey(t.Context(), reader, "node-1", drain.Options{Attached: true, Surge: true})
	if err != nil {
		t.Fatal(err)
	}
	return found
}
