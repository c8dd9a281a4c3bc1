package clusterapi_test

import (
	"encoding/json"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1" //nolint:staticcheck // Some clusters serve no other version.
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/internal/machine/clusterapi"
)

var provider = clusterapi.Provider{Cluster: types.NamespacedName{Namespace: "clusters", Name: "acme"}, Version: clusterv1.GroupVersion}

func named(name string, owner ...metav1.OwnerReference) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: "clusters", Name: name, UID: types.UID(name + "-uid"), OwnerReferences: owner,
		Labels: map[string]string{clusterv1.ClusterNameLabel: "acme"}, Annotations: map[string]string{},
	}
}

func controlledBy(kind, name string) metav1.OwnerReference {
	return metav1.OwnerReference{Kind: kind, Name: name, UID: types.UID(name + "-uid"), Controller: new(true)}
}

// management is one Cluster with one Machine, whose VM has another name.
type management struct {
	cluster        clusterapi.Cluster
	deployment     clusterapi.Deployment
	set            clusterapi.Set
	machine        clusterapi.Machine
	infrastructure clusterapi.KubevirtMachine
}

func newManagement() *management {
	m := &management{}
	m.cluster.ObjectMeta, m.deployment.ObjectMeta, m.infrastructure.ObjectMeta = named("acme"), named("workers"), named("vm")
	m.set.ObjectMeta = named("workers-1", controlledBy("MachineDeployment", "workers"))
	m.machine.ObjectMeta = named("worker", controlledBy("MachineSet", "workers-1"))
	m.machine.Spec = clusterapi.MachineSpec{ClusterName: "acme", InfrastructureRef: clusterapi.Reference{Kind: "KubevirtMachine", Name: "vm"}}
	return m
}

func (m *management) reader(more ...client.Object) client.Reader {
	scheme := runtime.NewScheme()
	clusterapi.AddToScheme(scheme, provider.Version)
	return fake.NewClientBuilder().WithScheme(scheme).WithObjects(append(more, &m.cluster, &m.deployment, &m.set, &m.machine, &m.infrastructure)...).Build()
}

func (m *management) read(t *testing.T) (*machine.Machine, *machine.Set, *machine.Deployment) {
	g := NewWithT(t)
	found, err := provider.Find(t.Context(), m.reader(), "vm")
	g.Expect(err).NotTo(HaveOccurred())
	set, deployment, err := provider.OwnersOf(t.Context(), m.reader(), found)
	g.Expect(err).NotTo(HaveOccurred())
	return found, set, deployment
}

// decode reads one of Cluster API's own objects as a client of ours would.
func decode(t *testing.T, upstream, into runtime.Object) {
	text, err := json.Marshal(upstream)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(json.Unmarshal(text, into)).To(Succeed())
}

func TestBothVersionsReadAlike(t *testing.T) {
	const refusal = "Failed vm creation: exceeded quota"
	for version, objects := range map[string][2]runtime.Object{
		"v1beta2": {
			&clusterv1.Machine{Status: clusterv1.MachineStatus{
				NodeRef:    clusterv1.MachineNodeReference{Name: "node"},
				Conditions: []metav1.Condition{{Type: "InfrastructureReady", Status: "False", Reason: "VMCreateFailed", Message: refusal}},
			}, ObjectMeta: newManagement().machine.ObjectMeta, Spec: clusterv1.MachineSpec{
				ClusterName: "acme", InfrastructureRef: clusterv1.ContractVersionedObjectReference{Kind: "KubevirtMachine", Name: "vm"},
			}},
			&clusterv1.MachineDeployment{ObjectMeta: named("workers"), Spec: clusterv1.MachineDeploymentSpec{
				Replicas: new(int32(4)), Paused: new(true), Template: clusterv1.MachineTemplateSpec{Spec: clusterv1.MachineSpec{MinReadySeconds: new(int32(30))}},
			}},
		},
		"v1beta1": {
			&clusterv1beta1.Machine{Status: clusterv1beta1.MachineStatus{
				NodeRef:    &corev1.ObjectReference{Name: "node"},
				Conditions: clusterv1beta1.Conditions{{Type: "InfrastructureReady", Status: "False", Reason: "VMCreateFailed", Message: refusal}},
			}, ObjectMeta: newManagement().machine.ObjectMeta, Spec: clusterv1beta1.MachineSpec{
				ClusterName: "acme", InfrastructureRef: corev1.ObjectReference{Kind: "KubevirtMachine", Name: "vm"},
			}},
			&clusterv1beta1.MachineDeployment{ObjectMeta: named("workers"), Spec: clusterv1beta1.MachineDeploymentSpec{
				Replicas: new(int32(4)), Paused: true, MinReadySeconds: new(int32(30)),
			}},
		},
	} {
		t.Run(version, func(t *testing.T) {
			g, m := NewWithT(t), newManagement()
			m.machine.Spec = clusterapi.MachineSpec{}
			decode(t, objects[0], &m.machine)
			decode(t, objects[1], &m.deployment)
			found, set, deployment := m.read(t)
			g.Expect(found).To(And(HaveField("Name", "worker"), HaveField("NodeName", "node"), HaveField("Failure", refusal)))
			g.Expect(deployment).To(And(HaveField("Replicas", 4), HaveField("Paused", true), HaveField("MinReady", 30*time.Second)))
			g.Expect(set.DeploymentUID).To(Equal(deployment.UID))
		})
	}
}

func TestAMachineThatOnlySharesAVMsNameIsNotItsMachine(t *testing.T) {
	g, m := NewWithT(t), newManagement()
	g.Expect(provider.Find(t.Context(), m.reader(), "worker")).To(BeNil())

	m.machine.Name, m.machine.Spec.InfrastructureRef.Kind = "vm", "Metal3Machine"
	g.Expect(provider.Find(t.Context(), m.reader(), "vm")).To(BeNil())

	m.machine.Spec.InfrastructureRef.Kind, m.machine.Spec.ClusterName, m.machine.Labels[clusterv1.ClusterNameLabel] = "KubevirtMachine", "other", "other"
	g.Expect(provider.Find(t.Context(), m.reader(), "vm")).To(BeNil())
}

func TestWhichLabelDetachesAMachine(t *testing.T) {
	for want, selector := range map[string]map[string]string{
		"machine-template-hash": {"a-pool": "x", clusterv1.ClusterNameLabel: "acme", "machine-template-hash": "1"},
		"infra-1-workers":       {clusterv1.ClusterNameLabel: "acme", "infra-1-workers": "infra-1-workers"},
		"":                      {clusterv1.ClusterNameLabel: "acme"},
	} {
		m := newManagement()
		m.set.Spec.Selector.MatchLabels = selector
		_, set, _ := m.read(t)
		NewWithT(t).Expect(set.SelectsBy).To(Equal(machine.Label{Key: want, Value: selector[want]}))
	}
}

func TestASetWithoutADeploymentIsAPool(t *testing.T) {
	g, m := NewWithT(t), newManagement()
	m.set.OwnerReferences, m.set.Spec.Replicas = nil, new(int32(3))
	_, set, pool := m.read(t)
	g.Expect(pool).To(And(HaveField("Kind()", "MachineSet"), HaveField("Replicas", 3), HaveField("UID", set.DeploymentUID)))
	g.Expect(set.Outdated(pool)).To(BeFalse())
}

func TestOnlyTheLabelsThatClusterAPICopiesAreExpectedOnTheNode(t *testing.T) {
	m := newManagement()
	for _, key := range []string{"node-role.kubernetes.io/worker", "a.node.cluster.x-k8s.io/gpu", "node-restriction.kubernetes.io/pci", "xnode.cluster.x-k8s.io/no", "team"} {
		m.machine.Labels[key] = ""
	}
	found, _, _ := m.read(t)
	NewWithT(t).Expect(found.NodeLabels).To(Equal(map[string]string{"node-role.kubernetes.io/worker": "", "a.node.cluster.x-k8s.io/gpu": "", "node-restriction.kubernetes.io/pci": ""}))
}

func TestEveryFormOfPauseHolds(t *testing.T) {
	for want, change := range map[string]func(*management){
		"":                                      func(*management) {},
		"Cluster clusters/acme has spec.paused": func(m *management) { m.cluster.Spec.Paused = true },
		"Cluster acme has the annotation":       func(m *management) { m.cluster.Annotations[clusterv1.PausedAnnotation] = "" },
		"Cluster acme is paused":                func(m *management) { m.cluster.Annotations[v1alpha1.PausedAnnotation] = "" },
		"of Cluster clusters/acme cannot be read":      func(m *management) { m.cluster.Name = "moved" },
		"MachineDeployment workers has spec.paused":    func(m *management) { m.deployment.Spec.Paused = true },
		"MachineDeployment workers has the annotation": func(m *management) { m.deployment.Annotations[clusterv1.PausedAnnotation] = "" },
		"MachineSet workers-1 has the annotation":      func(m *management) { m.set.Annotations[clusterv1.PausedAnnotation] = "false" },
		"Machine worker has the annotation":            func(m *management) { m.machine.Annotations[clusterv1.PausedAnnotation] = "" },
		"KubevirtMachine vm has the annotation":        func(m *management) { m.infrastructure.Annotations[clusterv1.PausedAnnotation] = "" },
		"unset its NodePool's spec.pausedUntil": func(m *management) {
			m.deployment.Annotations = map[string]string{clusterv1.PausedAnnotation: "true", "hypershift.openshift.io/nodePool": "clusters/workers"}
		},
	} {
		t.Run(want, func(t *testing.T) {
			g, m := NewWithT(t), newManagement()
			change(m)
			found, set, deployment := m.read(t)
			ofCluster, ofMachine := provider.ClusterPause(t.Context(), m.reader(), time.Now()), provider.MachinePause(t.Context(), m.reader(), found, set, deployment)
			g.Expect(ofCluster.Holds() || ofMachine.Holds()).To(Equal(want != ""))
			g.Expect(ofCluster.Message + ofMachine.Message).To(ContainSubstring(want))
		})
	}
}

func TestWhichDrainRuleAPodGets(t *testing.T) {
	has := func(key string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{key: "yes"}}
	}
	rule := func(name string, drain clusterv1.MachineDrainRuleDrainConfig, pods clusterv1.MachineDrainRulePodSelector, machines ...clusterv1.MachineDrainRuleMachineSelector) client.Object {
		return &clusterapi.DrainRule{ObjectMeta: named(name), Spec: clusterv1.MachineDrainRuleSpec{Drain: drain, Machines: machines, Pods: []clusterv1.MachineDrainRulePodSelector{pods}}}
	}
	type pods = clusterv1.MachineDrainRulePodSelector
	type drain = clusterv1.MachineDrainRuleDrainConfig
	m := newManagement()
	m.cluster.Labels["production"] = "yes"
	reader := m.reader(
		rule("a-other-machines", drain{Behavior: "Skip"}, pods{}, clusterv1.MachineDrainRuleMachineSelector{Selector: has("gpu")}),
		rule("a-other-clusters", drain{Behavior: "Skip"}, pods{}, clusterv1.MachineDrainRuleMachineSelector{ClusterSelector: has("staging")}),
		rule("b-storage", drain{Behavior: "Drain", Order: new(int32(100))}, pods{NamespaceSelector: has("storage")}, clusterv1.MachineDrainRuleMachineSelector{ClusterSelector: has("production")}),
		rule("c-backups", drain{Behavior: "WaitCompleted"}, pods{Selector: has("backup")}),
		rule("d-future", drain{Behavior: "Teleport"}, pods{Selector: has("future")}),
	)
	user := fake.NewClientBuilder().WithObjects(
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "ceph", Labels: has("storage").MatchLabels}}).Build()
	found, _, _ := m.read(t)
	g := NewWithT(t)
	rules, err := provider.DrainRules(t.Context(), reader, user, found)
	g.Expect(err).NotTo(HaveOccurred())
	ruleOf := func(namespace, key, value string) (machine.DrainRule, error) {
		return rules(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Labels: map[string]string{key: value}}})
	}

	g.Expect(ruleOf("shop", "app", "web")).To(BeZero())
	g.Expect(ruleOf("shop", "backup", "yes")).To(Equal(machine.DrainRule{Source: "MachineDrainRule c-backups", AwaitCompletion: true}))
	g.Expect(ruleOf("ceph", "backup", "yes")).To(Equal(machine.DrainRule{Source: "MachineDrainRule b-storage", Order: 100}))
	g.Expect(ruleOf("ceph", clusterv1.PodDrainLabel, "Skip")).To(HaveField("Skip", true))
	g.Expect(ruleOf("ceph", clusterv1.PodDrainLabel, "wait-completed")).To(HaveField("AwaitCompletion", true))
	g.Expect(ruleOf("shop", "future", "yes")).Error().To(MatchError(ContainSubstring(`MachineDrainRule d-future has the behavior "Teleport"`)))
}
