package placement_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/internal/evacuation/placement"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// newNode has four CPUs.
func newNode(name, zone string, taints ...corev1.Taint) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, "zone": zone}},
		Spec:       corev1.NodeSpec{Taints: taints},
		Status:     corev1.NodeStatus{Allocatable: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourcePods: resource.MustParse("110")}},
	}
}

// newPod returns a replica of the Deployment web, and takes its spec as YAML.
func newPod(name, spec string, changes ...func(*workload.Pod)) workload.Pod {
	pod := workload.Pod{
		NamespacedName: types.NamespacedName{Namespace: "shop", Name: name}, UID: types.UID(name),
		Workload: workload.Ref{Kind: workload.KindDeployment, Namespace: "shop", Name: "web"},
		Object:   &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web"}}},
	}
	if err := yaml.UnmarshalStrict([]byte(spec), &pod.Object.Spec); err != nil {
		panic(err)
	}
	for _, change := range changes {
		change(&pod)
	}
	return pod
}

func cpus(count int) string {
	return fmt.Sprintf("containers: [{resources: {requests: {cpu: %d}}}]", count)
}

func apartBy(topologyKey string) string {
	return "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: " + topologyKey + ", labelSelector: {matchLabels: {app: web}}}]}}"
}

func TestPlace(t *testing.T) {
	type (
		nodes = []*corev1.Node
		pods  = []workload.Pod
	)
	var (
		a1, a2, b1 = newNode("a1", "a"), newNode("a2", "a"), newNode("b1", "b")
		starting   = newNode("new", "a", corev1.Taint{Key: "agent-not-ready", Effect: corev1.TaintEffectNoSchedule})
		inZoneA    = workload.Volume{Name: "pv-1", Claim: types.NamespacedName{Namespace: "shop", Name: "data"}, Nodes: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "zone", Operator: corev1.NodeSelectorOpIn, Values: []string{"a"}}}}},
		}}
		mountsData  = func(pod *workload.Pod) { pod.Claims = []string{"data"} }
		placeholder = func(pod *workload.Pod) { pod.Priority = -10 }
		terminating = func(pod *workload.Pod) { pod.Terminating = true }
		job         = func(pod *workload.Pod) { pod.RunsToCompletion = true }
		elsewhere   = func(pod *workload.Pod) { pod.Namespace = "other" }
	)
	const port80 = "containers: [{ports: [{hostPort: 80, protocol: TCP}]}]"
	for name, test := range map[string]struct {
		nodes nodes
		// onA1 run on node a1 already, and ahead are leaving other nodes.
		onA1, ahead, pods pods
		want              string
	}{
		"there is room":      {nodes: nodes{a1}, pods: pods{newPod("p", cpus(2)), newPod("q", cpus(2))}},
		"there are no nodes": {pods: pods{newPod("p", "")}, want: "p: there is no such node"},
		"a taint":            {nodes: nodes{starting}, pods: pods{newPod("p", "")}, want: "p: 1 ruled out by the taint agent-not-ready:NoSchedule"},
		"a tolerated taint":  {nodes: nodes{starting}, pods: pods{newPod("p", "tolerations: [{operator: Exists}]")}},
		"a taint that only discourages": {
			nodes: nodes{newNode("queued", "a", corev1.Taint{Key: "soon", Effect: corev1.TaintEffectPreferNoSchedule})}, pods: pods{newPod("p", "")},
		},
		"a volume in another zone": {nodes: nodes{b1}, pods: pods{newPod("p", "", mountsData)}, want: "p: 1 ruled out by the node affinity of volume pv-1"},
		"a volume in this zone":    {nodes: nodes{b1, a1}, pods: pods{newPod("p", "", mountsData)}},
		"each cause is counted": {
			nodes: nodes{a1, a2, b1}, pods: pods{newPod("p", "{nodeSelector: {zone: a}, "+cpus(5)+"}")},
			want: "p: 1 ruled out by its node selector or affinity, 2 ruled out by too little cpu",
		},

		"the node is full":                   {nodes: nodes{a1}, onA1: pods{newPod("old", cpus(3))}, pods: pods{newPod("p", cpus(2))}, want: "p: 1 ruled out by too little cpu"},
		"the pods ahead have taken it":       {nodes: nodes{a1}, ahead: pods{newPod("old", cpus(3))}, pods: pods{newPod("p", cpus(2))}, want: "p: 1 ruled out by too little cpu"},
		"a placeholder gives its room up":    {nodes: nodes{a1}, onA1: pods{newPod("old", cpus(3), placeholder)}, pods: pods{newPod("p", cpus(2))}},
		"so does a pod that is terminating":  {nodes: nodes{a1}, onA1: pods{newPod("old", cpus(3), terminating)}, pods: pods{newPod("p", cpus(2))}},
		"Jobs and placeholders need no room": {pods: pods{newPod("p", "", job), newPod("q", "", placeholder)}},
		"the pod with fewer choices goes first": {
			nodes: nodes{a1, b1}, pods: pods{newPod("p", cpus(4)), newPod("q", cpus(3), mountsData)},
		},
		"a host port": {nodes: nodes{a1}, onA1: pods{newPod("old", port80)}, pods: pods{newPod("p", port80)}, want: "p: 1 ruled out by host port :80/TCP"},

		"replicas that avoid each other": {
			nodes: nodes{a1}, pods: pods{newPod("p", apartBy(corev1.LabelHostname)), newPod("q", apartBy(corev1.LabelHostname))},
			want: "q: 1 ruled out by pod anti-affinity",
		},
		"a pod that is there keeps it out of the zone": {
			nodes: nodes{a1, a2}, onA1: pods{newPod("old", apartBy("zone"))}, pods: pods{newPod("p", "")}, want: "p: 2 ruled out by pod anti-affinity",
		},
		"anti-affinity stays within its namespace": {nodes: nodes{a1}, onA1: pods{newPod("old", "", elsewhere)}, pods: pods{newPod("p", apartBy("zone"))}},
	} {
		t.Run(name, func(t *testing.T) {
			room := placement.Room{Nodes: test.nodes, Pods: map[string][]workload.Pod{"a1": test.onA1}, Volumes: []workload.Volume{inZoneA}}
			got := ""
			for _, pod := range room.Place(test.pods, test.ahead) {
				got += pod.Name + ": " + pod.Why
			}
			NewWithT(t).Expect(got).To(Equal(test.want))
		})
	}
}

func TestAntiAffinitySeesSiblingsOnNodesThatWereNotRead(t *testing.T) {
	pod, sibling := newPod("p", apartBy(corev1.LabelHostname)), newPod("q", "", func(pod *workload.Pod) { pod.Node = "a1" })
	room := placement.Room{Nodes: []*corev1.Node{newNode("a1", "a")}, Workloads: map[workload.Ref]*workload.Workload{pod.Workload: {Pods: []workload.Pod{sibling}}}}
	NewWithT(t).Expect(room.Place([]workload.Pod{pod}, nil)).To(ConsistOf(HaveField("Why", "1 ruled out by pod anti-affinity")))
}

func TestOnlyAFewNodesAreReadInALargeCluster(t *testing.T) {
	room := placement.Room{}
	for i := range 1000 {
		room.Nodes = append(room.Nodes, newNode(fmt.Sprintf("a%d", i), "a"))
	}
	room.Nodes = append(room.Nodes, newNode("b1", "b"))
	NewWithT(t).Expect(room.NodesToRead([]workload.Pod{newPod("p", ""), newPod("q", "nodeSelector: {zone: b}")})).To(And(HaveLen(17), ContainElement("b1")))
}
