package forecast_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/decide/forecast"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/pkg/vmi"
)

var forecastTime = time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC)

// forecastInput is a pool with the nodes "leaving" and "staying", and the Deployment shop/web.
type forecastInput struct {
	*snapshot.Snapshot
	web *workload.Workload
}

func newForecastInput(g *WithT, policySpec string, podNodes []string) forecastInput {
	s := &snapshot.Snapshot{
		Record: &v1alpha1.Evacuation{Spec: v1alpha1.EvacuationSpec{
			Host: "here", VMI: v1alpha1.Reference{Name: "leaving", UID: "vmi"}, StartedAt: v1alpha1.NewInstant(forecastTime),
		}},
		VMI: &vmi.VMI{
			ObjectMeta: metav1.ObjectMeta{Name: "leaving", UID: "vmi"}, Host: "here", Mark: "here", HasVM: true,
			Phase: kubevirtv1.Running, EvictionStrategy: kubevirtv1.EvictionStrategyExternal,
		},
		Deployment: &machine.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "workers", UID: "pool"}, Replicas: 2},
		Set:        &machine.Set{ObjectMeta: metav1.ObjectMeta{UID: "set"}, DeploymentUID: "pool", Replicas: 2, SelectsBy: machine.Label{Key: machine.TemplateHashLabel, Value: "1"}},
		Cluster:    &snapshot.Cluster{}, Storage: &snapshot.Storage{}, Migrations: &snapshot.Migrations{}, Host: &snapshot.Host{},
		VM:         &snapshot.VM{RunStrategy: kubevirtv1.RunStrategyAlways},
		Neighbours: map[string][]workload.Pod{},
	}
	s.Cluster.Sets = []machine.Set{*s.Set}
	for _, name := range []string{"leaving", "staying"} {
		s.Cluster.Machines = append(s.Cluster.Machines, machine.Machine{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{machine.TemplateHashLabel: "1"}}, VMIName: name, NodeName: name, MachineSetUID: "set",
		})
		s.Cluster.Nodes = append(s.Cluster.Nodes, corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: name}},
			Status: corev1.NodeStatus{
				Allocatable: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("110")},
				Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			},
		})
	}
	s.Machine, s.Node = &s.Cluster.Machines[0], &s.Cluster.Nodes[0]
	if policySpec != "" {
		object := v1alpha1.EvacuationPolicy{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
		g.Expect(yaml.UnmarshalStrict([]byte("{"+policySpec+"}"), &object.Spec)).To(Succeed())
		s.Policies = policy.NewSet([]v1alpha1.EvacuationPolicy{object})
	}
	web := &workload.Workload{Ref: workload.Ref{Kind: workload.KindDeployment, Namespace: "shop", Name: "web"}, Replicas: new(len(podNodes))}
	for i, nodeName := range podNodes {
		name := fmt.Sprint("web-", i)
		web.Pods = append(web.Pods, workload.Pod{
			NamespacedName: types.NamespacedName{Namespace: "shop", Name: name}, UID: types.UID(name), Node: nodeName, Workload: web.Ref, Ready: true, Object: &corev1.Pod{},
		})
	}
	return forecastInput{s, web}
}

func (in forecastInput) foresee(g *WithT) forecast.Forecast {
	onNode := workload.Filter(in.web.Pods, func(pod workload.Pod) bool { return pod.Node == in.Node.Name })
	in.Pods = &workload.OnNode{Evictable: onNode, Holding: onNode, Workloads: map[workload.Ref]*workload.Workload{}}
	if len(onNode) > 0 && onNode[0].IsReplica() {
		in.Pods.Workloads[in.web.Ref] = in.web
	}
	in.Cluster.VMIs = map[string]*vmi.VMI{}
	decision := decide.Preview(in.Snapshot, forecastTime)
	g.Expect(decision.Needs).To(BeEmpty())
	draft := *in.Record
	draft.Status = decision.Status
	in.Cluster.Records = []v1alpha1.Evacuation{draft}
	foreseen := forecast.Foresee(in.Snapshot, &decision.Status, forecastTime)
	g.Expect(foreseen.Needs).To(BeEmpty())
	return foreseen
}

// mount gives the first pod, if any, a volume that only the leaving node can reach, by the label.
func (in forecastInput) mount(label string) {
	term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: label, Operator: corev1.NodeSelectorOpIn, Values: []string{"leaving"}}}}
	in.Storage.Volumes = []workload.Volume{{
		Name: "pv", Claim: types.NamespacedName{Namespace: "shop", Name: "data"}, OnNodeDisk: label == corev1.LabelHostname,
		Nodes: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}},
	}}
	if len(in.web.Pods) > 0 {
		in.web.Pods[0].Claims = []string{"data"}
	}
}

// effectsOf writes each effect as its type, its reason, and "!" if it needs a person.
func effectsOf(foreseen forecast.Forecast) string {
	var words []string
	for _, w := range foreseen.Workloads {
		words = append(words, w.Name+":")
		for _, effect := range w.Effects {
			word := strings.TrimSuffix(string(effect.Type)+"/"+string(effect.Reason), "/")
			if effect.NeedsPerson {
				word += "!"
			}
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

func TestForecastOfWorkloads(t *testing.T) {
	const replace, remove, restart = "strategies: [Replace]", "strategies: [Delete]", "strategies: [Restart]"
	const forces, surges = ", deadline: 1h, onDeadline: Force", ", drain: {surge: SingleReplica}"
	one, both, split := []string{"leaving"}, []string{"leaving", "leaving"}, []string{"leaving", "staying"}
	type change = func(forecastInput)
	firstPod := func(edit func(*workload.Pod)) change { return func(in forecastInput) { edit(&in.web.Pods[0]) } }
	local := func(in forecastInput) { in.mount(corev1.LabelHostname) }
	zonal := func(in forecastInput) { in.mount(corev1.LabelTopologyZone) }
	neverAllows := firstPod(func(pod *workload.Pod) { pod.PDBs = []workload.PDB{{Name: "shop/web", NeverAllows: true}} })
	canSurge := func(in forecastInput) { in.web.CanSurge = true }
	otherIsFull := func(in forecastInput) { in.Cluster.Nodes[1].Status.Allocatable = nil }
	job := firstPod(func(pod *workload.Pod) { pod.RunsToCompletion, pod.DoNotDisrupt = true, "karpenter.sh/do-not-disrupt" })
	for name, c := range map[string]struct {
		policy  string
		pods    []string
		changes []change
		want    string
	}{
		"a replica elsewhere":                {replace, split, nil, "web: Moves"},
		"all replicas here":                  {replace, both, nil, "web: Paced"},
		"all replicas here, with no policy":  {"", both, nil, "web: Down"},
		"a single replica":                   {replace, one, []change{canSurge}, "web: Down"},
		"a surge":                            {replace + surges, one, []change{canSurge}, "web: Surged"},
		"a surge gets past a budget":         {replace + surges, one, []change{canSurge, neverAllows}, "web: Surged"},
		"a surge with no room":               {remove + surges, one, []change{canSurge, otherIsFull}, "web: Down"},
		"a budget that never allows":         {replace, split, []change{neverAllows}, "web: Holds/PDBNeverAllows!"},
		"and a deadline that forces":         {replace + forces, one, []change{neverAllows}, "web: Holds/PDBNeverAllows Forced Down"},
		"a pool's budget that never allows":  {remove + forces + ", maxUnavailable: 0", both, nil, "web: Forced Down"},
		"the replacement is the only room":   {replace, both, []change{otherIsFull}, "web: Paced"},
		"Delete would deadlock":              {remove, both, []change{otherIsFull}, "web: Holds/NoRoomForPods!"},
		"Delete leaves a pod Pending":        {remove, split, []change{otherIsFull}, "web: Pending"},
		"a local volume":                     {replace, split, []change{local}, "web: Holds/LocalVolumes!"},
		"a local volume that no pod uses":    {replace, nil, []change{local}, "data: Holds/LocalVolumes!"},
		"a local volume, with no policy":     {"", split, []change{local}, "web: Lost/DataLoss Pending"},
		"a local volume that is discarded":   {replace + ", drain: {localVolumes: Discard}", split, []change{local}, "web: Lost/DataLoss Pending"},
		"a local volume, and a deadline":     {replace + forces, split, []change{local}, "web: Lost/DataLoss Forced Pending"},
		"a local volume outlives a restart":  {restart, split, []change{local}, "web: Pending"},
		"a zone that only this node is in":   {replace, one, []change{zonal}, "web: Holds/NoRoomForPods!"},
		"a Job that asks to be left running": {replace, one, []change{job}, "web: Holds/Held"},
		"such a Job, with no policy":         {"", one, []change{job}, "web: Moves/DoNotDisrupt"},
		"a server that asks the same": {replace, split, []change{firstPod(func(pod *workload.Pod) { pod.DoNotDisrupt = "karpenter.sh/do-not-disrupt" })},
			"web: Moves/DoNotDisrupt"},
		"an operator's budget": {replace, one, []change{neverAllows, firstPod(func(pod *workload.Pod) { pod.PDBs[0].Operator = "Cluster db" })},
			"web: Holds/PDBBlocked"},
		"the other replica has long been unready": {replace, split, []change{func(in forecastInput) { in.web.Pods[1].Ready = false }},
			"web: Holds/WorkloadUnhealthy!"},
		"a zone that the Machine names": {replace, split, []change{zonal, func(in forecastInput) {
			in.Machine.NodeLabels = map[string]string{corev1.LabelTopologyZone: "leaving"}
		}}, "web: Moves"},
		"a control-plane node's data outlasts a deadline": {replace + forces, split, []change{local, func(in forecastInput) {
			in.Node.Labels["node-role.kubernetes.io/control-plane"] = ""
		}}, "web: Holds/LocalVolumes!"},
		"a root disk that a restart wipes": {restart + ", drain: {localVolumes: Discard}", nil, []change{func(in forecastInput) {
			in.VM.RootWiped, in.VM.WipedDisks = true, []string{"root"}
		}}, "leaving: Lost/DataLoss"},
		"a bare pod with an emptyDir": {replace, one, []change{firstPod(func(pod *workload.Pod) { pod.Workload, pod.LocalData = workload.Ref{}, true })},
			"web-0: Lost/LocalData Lost/BarePods"},
		"a migration": {"strategies: [Migrate]", one, []change{local, func(in forecastInput) { in.VMI.Migratable = true }}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			in := newForecastInput(g, c.policy, c.pods)
			for _, apply := range c.changes {
				apply(in)
			}
			g.Expect(effectsOf(in.foresee(g))).To(Equal(c.want))
		})
	}
}

func TestForecastShowsANoticeBehindAReplacementsBoot(t *testing.T) {
	g := NewWithT(t)
	in := newForecastInput(g, "strategies: [Replace], notice: 24h", nil)
	in.MaxDelay = 30 * time.Second
	g.Expect(in.foresee(g).Delay).To(And(HaveField("Reason", v1alpha1.ReasonNoticePeriod), HaveField("Until.Time", forecastTime.Add(15*time.Second))))
}

func TestForecastNamesAVolumeThatNoOtherNodeCouldUse(t *testing.T) {
	for spec, stranded := range map[string]int{"": 1, "strategies: [Replace]": 1, "strategies: [Restart]": 0} {
		g := NewWithT(t)
		in := newForecastInput(g, spec, nil)
		in.mount(corev1.LabelTopologyZone)
		g.Expect(in.foresee(g).StrandedVolumes).To(HaveLen(stranded), spec)
	}
}
