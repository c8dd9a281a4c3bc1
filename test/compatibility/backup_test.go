package compatibility_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/command/audit"
	"github.com/evacuator/evacuator/internal/command/intake"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/controlplane"
	"github.com/evacuator/evacuator/test/lab/crds"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

const (
	clusterName, infraNamespace = "acme", "cluster-acme"
	clusterID, messageID        = "eu-1", "9001"
	// maintainedLabel is on the hosts that the HostMaintenance selects.
	maintainedLabel = "maintained"
)

// kind is one that is backed up: all its objects, or those with the label.
type kind struct{ apiVersion, name, etcdFolder, label string }

var (
	userKinds = []kind{
		{"evacuator.dev/v1alpha1", "EvacuationPolicy", "evacuator.dev/evacuationpolicies", ""},
		{"evacuator.dev/v1alpha1", "Evacuation", "evacuator.dev/evacuations", ""},
		{"evacuator.dev/v1alpha1", "EvacuationHook", "evacuator.dev/evacuationhooks", ""},
		{"v1", "Node", "minions", ""},
		{"v1", "Pod", "pods", v1alpha1.HookLabel},
		{"cluster.k8s.io/v1alpha1", "MachineDeployment", "cluster.k8s.io/machinedeployments", ""},
		{"cluster.k8s.io/v1alpha1", "MachineSet", "cluster.k8s.io/machinesets", ""},
		{"cluster.k8s.io/v1alpha1", "Machine", "cluster.k8s.io/machines", ""},
	}
	infraKinds = []kind{
		{"evacuator.dev/v1alpha1", "UserCluster", "evacuator.dev/userclusters", ""},
		{"evacuator.dev/v1alpha1", "Command", "evacuator.dev/commands", ""},
		{"evacuator.dev/v1alpha1", "HostMaintenance", "evacuator.dev/hostmaintenances", ""},
		{"v1", "Node", "minions", maintainedLabel},
		{"coordination.k8s.io/v1", "Lease", "leases", "evacuator.dev/receipt"},
		{"kubevirt.io/v1", "VirtualMachine", "kubevirt.io/virtualmachines", ""},
		{"kubevirt.io/v1", "VirtualMachineInstance", "kubevirt.io/virtualmachineinstances", ""},
		{"kubevirt.io/v1", "VirtualMachineInstanceMigration", "kubevirt.io/virtualmachineinstancemigrations", ""},
	}
)

// restored is a bare API server with today's CRDs and a release's objects.
type restored struct {
	client.Client
	*controlplane.Cluster
	// objects are as the release stored them.
	objects []*unstructured.Unstructured
}

func (r release) restore(t *testing.T) (user, infra *restored) {
	user = r.restoreFile(t, "user.yaml", userKinds, append(crds.Machines(), ourCRDs("config/crd/bases")...))
	infra = r.restoreFile(t, "infra.yaml", infraKinds, append(crds.KubeVirt(), ourCRDs("config/crd/hub/bases")...))
	return user, infra
}

func (r release) restoreFile(t *testing.T, file string, kinds []kind, definitions []*apiextensionsv1.CustomResourceDefinition) *restored {
	g, scheme := NewWithT(t), simulator.Scheme()
	check(v1alpha1.AddToScheme(scheme))
	cluster, err := controlplane.Start(t.Context(), controlplane.Options{CRDs: definitions})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(cluster.Stop)
	c := &restored{Cluster: cluster, Client: must(client.New(cluster.Config, client.Options{Scheme: scheme, FieldValidation: metav1.FieldValidationStrict}))}
	g.Expect(c.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: infraNamespace}})).To(Succeed())

	for document := range strings.SplitSeq(string(r.read(file)), "\n---\n") {
		object, data := &unstructured.Unstructured{}, must(yaml.YAMLToJSON([]byte(document)))
		check(object.UnmarshalJSON(data))
		folder := kinds[slices.IndexFunc(kinds, func(k kind) bool { return k.name == object.GetKind() })].etcdFolder
		g.Expect(cluster.Restore(t.Context(), path.Join(folder, object.GetNamespace(), object.GetName()), data)).To(Succeed())
		c.objects = append(c.objects, object)
	}
	return c
}

// soonAfter is a clock that starts a minute after the recording, so that no deadline or expiry has passed.
type soonAfter struct{ lag time.Duration }

func (r release) clock() clock.PassiveClock {
	return soonAfter{time.Since(must(time.Parse(time.RFC3339, string(r.read("recorded-at.txt"))))) - time.Minute}
}

func (c soonAfter) Now() time.Time                  { return time.Now().Add(-c.lag) }
func (c soonAfter) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

func (r release) intake(infra client.Client, now clock.PassiveClock, trail io.Writer) *intake.Intake {
	return &intake.Intake{
		Client: infra, ClusterID: clusterID, KeysFile: r.path("keys.yaml"), ReceiptNamespace: infraNamespace,
		EventsPerMinute: 60, Trail: &audit.Trail{Out: trail, Clock: now}, Clock: now,
	}
}

func allowHook(ctx context.Context, user harness.Kubeconfig) {
	must(user.Kubectl(ctx, "create", "rolebinding", "hook", "--namespace=default", "--clusterrole=cluster-admin", "--serviceaccount=default:default"))
}

func configOf(kubeconfig harness.Kubeconfig) *rest.Config {
	return must(clientcmd.BuildConfigFromFlags("", string(kubeconfig)))
}

func (c *restored) stored(kind string) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(c.objects), func(object *unstructured.Unstructured) bool { return object.GetKind() != kind })
}

// all lists a kind as it is now.
func (c *restored) all(kind string) []unstructured.Unstructured {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(c.stored(kind)[0].GroupVersionKind())
	check(c.List(context.Background(), list))
	return list.Items
}

func (c *restored) patch(object client.Object, format string, args ...any) {
	check(c.Patch(context.Background(), object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))))
}

func (c *restored) patchStatus(object client.Object, patch string) {
	check(c.Status().Patch(context.Background(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// remove deletes an object at once, as its controller would in the end.
func (c *restored) remove(object client.Object) {
	c.patch(object, `{"metadata":{"finalizers":null}}`)
	check(client.IgnoreNotFound(c.Delete(context.Background(), object)))
}

func typed[T any](object *unstructured.Unstructured) *T {
	converted := new(T)
	check(json.Unmarshal(must(object.MarshalJSON()), converted))
	return converted
}

// current reads the object again.
func current[T any, P interface {
	*T
	client.Object
}](cluster *restored, object P) P {
	fresh := P(new(T))
	check(cluster.Get(context.Background(), client.ObjectKeyFromObject(object), fresh))
	return fresh
}
