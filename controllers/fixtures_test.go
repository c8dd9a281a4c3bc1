package controllers_test

import (
	"fmt"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
)

const (
	poolLabel        = "pool"
	machineFinalizer = "machine-delete-finalizer"
)

// worker is the three objects of one VM. Its Node has a name of its own.
type worker struct {
	vmi     *kubevirtv1.VirtualMachineInstance
	machine *machinecontroller.Machine
	node    *corev1.Node
}

// draftWorker returns objects for a test to change, or set to nil, before add.
func (tn *tenant) draftWorker(name string) *worker {
	name = tn.name + "-" + name
	w := &worker{
		vmi:     &kubevirtv1.VirtualMachineInstance{ObjectMeta: metav1.ObjectMeta{Namespace: tn.name, Name: name}},
		machine: &machinecontroller.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: tn.name, Name: name, Finalizers: []string{machineFinalizer}}},
		node:    &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "guest-" + name, Labels: map[string]string{poolLabel: tn.name}}},
	}
	w.vmi.Labels = map[string]string{"cluster.x-k8s.io/cluster-name": tn.name}
	w.vmi.Spec.EvictionStrategy = new(kubevirtv1.EvictionStrategyExternal)
	w.vmi.Status = kubevirtv1.VirtualMachineInstanceStatus{Phase: kubevirtv1.Running, NodeName: host}
	w.machine.Status.NodeRef = &corev1.ObjectReference{Name: w.node.Name}
	w.node.Status.NodeInfo.BootID = "first-boot"
	w.node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
	return w
}

func (w *worker) migratable() *worker {
	w.vmi.Status.Conditions = []kubevirtv1.VirtualMachineInstanceCondition{{Type: kubevirtv1.VirtualMachineInstanceIsMigratable, Status: corev1.ConditionTrue}}
	return w
}

func (w *worker) ownedBy(set *machinecontroller.Set) *worker {
	w.machine.Labels = set.Spec.Selector.MatchLabels
	w.machine.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, machinecontroller.GroupVersion.WithKind("MachineSet"))}
	return w
}

func (tn *tenant) add(w *worker) *worker {
	tn.t.Helper()
	if w.node != nil {
		tn.create(user, w.node)
	}
	if w.machine != nil {
		tn.create(user, w.machine)
	}
	tn.create(infra, w.vmi)
	return w
}

func (tn *tenant) addWorker(name string) *worker { return tn.add(tn.draftWorker(name)) }

// addDeployment adds a pool of one.
func (tn *tenant) addDeployment() (*machinecontroller.Deployment, *machinecontroller.Set) {
	replicas := int32(1)
	deployment := &machinecontroller.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: tn.name, Name: "workers"}}
	deployment.Spec.Replicas = &replicas
	tn.create(user, deployment)
	set := &machinecontroller.Set{ObjectMeta: metav1.ObjectMeta{Namespace: tn.name, Name: "workers-1234"}}
	set.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(deployment, machinecontroller.GroupVersion.WithKind("MachineDeployment"))}
	set.Spec.Replicas, set.Spec.Selector.MatchLabels = &replicas, map[string]string{machinecontroller.TemplateHashLabel: "1234"}
	tn.create(user, set)
	return deployment, set
}

// addPolicy takes the spec as YAML, and selects the tenant's nodes.
func (tn *tenant) addPolicy(spec string) *v1alpha1.EvacuationPolicy {
	tn.t.Helper()
	policy := &v1alpha1.EvacuationPolicy{ObjectMeta: metav1.ObjectMeta{Name: tn.name}}
	policy.Spec.NodeSelector.MatchLabels = map[string]string{poolLabel: tn.name}
	tn.Expect(yaml.UnmarshalStrict([]byte(spec), &policy.Spec)).To(Succeed())
	tn.create(user, policy)
	return policy
}

// addPod adds a Ready pod, labelled with its name. No kubelet will finish its termination.
func (tn *tenant) addPod(name string, w *worker, tweaks ...func(*corev1.Pod)) *corev1.Pod {
	tn.t.Helper()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: tn.name, Name: "default"}}
	tn.Expect(client.IgnoreAlreadyExists(user.Create(tn.t.Context(), account))).To(Succeed())
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: tn.name, Name: name, Labels: map[string]string{"name": name}},
		Spec:       corev1.PodSpec{NodeName: w.node.Name, Containers: []corev1.Container{{Name: "app", Image: "app"}}},
	}
	for _, tweak := range tweaks {
		tweak(pod)
	}
	tn.create(user, pod)
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
	tn.Expect(user.Status().Update(tn.t.Context(), pod)).To(Succeed())
	return pod
}

func (tn *tenant) create(c client.Client, object client.Object) {
	tn.t.Helper()
	tn.Expect(c.Create(tn.t.Context(), object)).To(Succeed())
}

func (tn *tenant) patch(c client.Client, object client.Object, format string, args ...any) {
	tn.t.Helper()
	tn.Expect(c.Patch(tn.t.Context(), object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...)))).To(Succeed())
}

func (tn *tenant) annotate(c client.Client, object client.Object, key, value string) {
	tn.t.Helper()
	tn.patch(c, object, `{"metadata":{"annotations":{%q:%q}}}`, key, value)
}

func (tn *tenant) unannotate(c client.Client, object client.Object, key string) {
	tn.t.Helper()
	tn.patch(c, object, `{"metadata":{"annotations":{%q:null}}}`, key)
}

func (tn *tenant) mark(workers ...*worker) {
	tn.t.Helper()
	for _, w := range workers {
		tn.patch(infra, w.vmi, `{"status":{"evacuationNodeName":%q}}`, host)
	}
}

func (tn *tenant) unmark(w *worker) {
	tn.t.Helper()
	tn.patch(infra, w.vmi, `{"status":{"evacuationNodeName":null}}`)
}

func (tn *tenant) request(w *worker) {
	tn.t.Helper()
	tn.annotate(infra, w.vmi, v1alpha1.RequestAnnotation, fmt.Sprintf(`{"vmiUID":%q,"host":%q,"at":%q}`, w.vmi.UID, host, time.Now().Format(time.RFC3339)))
}

func (tn *tenant) pause()  { tn.annotate(user, tn.namespace(), v1alpha1.PausedAnnotation, "audit") }
func (tn *tenant) resume() { tn.unannotate(user, tn.namespace(), v1alpha1.PausedAnnotation) }

// remove deletes an object at once, as its controller would in the end.
func (tn *tenant) remove(c client.Client, object client.Object) {
	tn.t.Helper()
	tn.patch(c, object, `{"metadata":{"finalizers":null}}`)
	tn.Expect(client.IgnoreNotFound(c.Delete(tn.t.Context(), object, client.GracePeriodSeconds(0)))).To(Succeed())
}

// current reads the object anew.
func current[T any, P interface {
	*T
	client.Object
}](tn *tenant, c client.Client, object P) P {
	tn.t.Helper()
	fresh := P(new(T))
	tn.Expect(c.Get(tn.t.Context(), client.ObjectKeyFromObject(object), fresh)).To(Succeed())
	return fresh
}
