package watcher

import (
	"encoding/json"
	"fmt"
	"maps"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

func put[T any](s *fakeRun, objects *map[string]*T, name string, object *T) {
	*objects = maps.Collect(maps.All(*objects))
	(*objects)[name] = object
	s.tick()
}

func (s *fakeRun) editPolicy(spec string) {
	policy := *s.user.Policies["pool"]
	policy.Spec.Strategies = append([]string(nil), policy.Spec.Strategies...)
	if err := json.Unmarshal([]byte(spec), &policy.Spec); err != nil {
		panic(err)
	}
	put(s, &s.user.Policies, "pool", &policy)
}

// passDeadline opens an Evacuation for pool-a, and lets its forcing deadline pass.
func (s *fakeRun) passDeadline() {
	s.editPolicy(`{"onDeadline":"Force"}`)
	s.store("pool-a-1", `{}`)
	s.clock = s.clock.Add(time.Hour)
}

func cpus(count int64) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: *resource.NewQuantity(count, resource.DecimalSI)}
}

// deploy adds the Deployment shop, with the Ready pods shop-0, shop-1 and so on in the given VMIs.
func (s *fakeRun) deploy(vmis ...string) {
	workload := &Workload{}
	workload.Spec.Replicas = len(vmis)
	put(s, &s.user.AppDeployments, "shop", workload)
	for i, vmi := range vmis {
		s.startPod(fmt.Sprint("shop-", i), vmi, corev1.ConditionTrue)
	}
}

func (s *fakeRun) startPod(name, vmi string, ready corev1.ConditionStatus) {
	put(s, &s.user.Pods, name, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, UID: types.UID(name), CreationTimestamp: metav1.NewTime(s.clock),
			Labels: map[string]string{fixture.AppLabel: "shop"}, OwnerReferences: []metav1.OwnerReference{{Controller: new(true)}},
		},
		Spec:   corev1.PodSpec{NodeName: "node-" + vmi, Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: cpus(1)}}}},
		Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
	})
}

func (s *fakeRun) guard() {
	put(s, &s.user.DisruptionBudgets, "shop", &policyv1.PodDisruptionBudget{Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}}})
}

func (s *fakeRun) evict(pod string) {
	s.prepare(GuestOf(s.user.Nodes[s.user.Pods[pod].Spec.NodeName]))
	s.call("create", "pods/eviction", pod, fmt.Sprintf(`{"deleteOptions":{"preconditions":{"uid":%q}}}`, pod), "")
}

func (s *fakeRun) terminate(pod string, grace time.Duration) {
	edit(s, &s.user.Pods, pod, func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.NewTime(s.clock.Add(grace))) })
}

func (s *fakeRun) removeA() { s.prepare("pool-a"); s.deleteA() }

func (s *fakeRun) restartA() {
	s.prepare("pool-a")
	s.call("delete", "virtualmachineinstances", "pool-a", pinned, `{"metadata":{"uid":"vmi-pool-a"}}`)
}

func (s *fakeRun) addLocalVolume(vmi string) {
	edit(s, &s.user.Nodes, "node-"+vmi, func(n *corev1.Node) { n.Labels[corev1.LabelHostname] = n.Name })
	put(s, &s.user.Volumes, "data", &corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{
		PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{}},
		ClaimRef:               &corev1.ObjectReference{Name: "data"},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{"node-" + vmi}}},
		}}}},
	}})
}

func (s *fakeRun) useContainerDisk() {
	edit(s, &s.infra.VMIs, "pool-a", func(v *kubevirtv1.VirtualMachineInstance) {
		v.Spec.Volumes = []kubevirtv1.Volume{{VolumeSource: kubevirtv1.VolumeSource{ContainerDisk: &kubevirtv1.ContainerDiskSource{}}}}
	})
}

func TestDataOutlivesTheMove(t *testing.T) {
	expectViolations(t, map[string]scriptedRun{
		"a Machine with a local volume":   {func(s *fakeRun) { s.addLocalVolume("pool-a"); s.removeA() }, "destroyed the local volume data"},
		"a volume on another node":        {func(s *fakeRun) { s.addLocalVolume("pool-b"); s.removeA() }, ""},
		"a volume bound after the read":   {func(s *fakeRun) { s.prepare("pool-a"); s.addLocalVolume("pool-a"); s.deleteA() }, ""},
		"a restart with a local volume":   {func(s *fakeRun) { s.addLocalVolume("pool-a"); s.restartA() }, ""},
		"a restart from a containerDisk":  {func(s *fakeRun) { s.useContainerDisk(); s.restartA() }, "wiped its root disk"},
		"a worker's volume past deadline": {func(s *fakeRun) { s.addLocalVolume("pool-a"); s.passDeadline(); s.removeA() }, ""},
		"a volume that the policy discards": {func(s *fakeRun) {
			s.addLocalVolume("pool-a")
			s.editPolicy(`{"drain":{"localVolumes":"Discard"}}`)
			s.removeA()
		}, ""},
		"a control-plane node's root disk past the deadline": {func(s *fakeRun) {
			edit(s, &s.user.Nodes, "node-pool-a", func(n *corev1.Node) { n.Labels[controlPlaneLabel] = "" })
			s.useContainerDisk()
			s.passDeadline()
			s.restartA()
		}, "wiped its root disk"},
	})
}

// replacing returns a script that drains two pods from pool-a under Replace, after a change to its
// replacement. That has room for exactly those two, and pool-b has none.
func replacing(change func(*fakeRun, *corev1.Node)) func(*fakeRun) {
	return func(s *fakeRun) {
		s.editPolicy(`{"strategies":["Replace"]}`)
		s.deploy("pool-a", "pool-a")
		replacement := s.user.Nodes["node-pool-b"].DeepCopy()
		replacement.Name, replacement.Annotations[simulator.GuestOf], replacement.Status.Allocatable = "node-pool-c", "pool-c", cpus(2)
		put(s, &s.infra.VMIs, "pool-c", s.infra.VMIs["pool-b"])
		change(s, replacement)
		put(s, &s.user.Nodes, replacement.Name, replacement)
		s.cordon("pool-a")
	}
}

func TestPodsHaveSomewhereToGo(t *testing.T) {
	const nowhere = "no node that stays could take pod shop-0"
	taint := func(effect corev1.TaintEffect) func(*fakeRun, *corev1.Node) {
		return func(_ *fakeRun, n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: "starting", Effect: effect}} }
	}
	expectViolations(t, map[string]scriptedRun{
		"a replacement with room": {replacing(func(*fakeRun, *corev1.Node) {}), ""},
		"a taint":                 {replacing(taint(corev1.TaintEffectNoSchedule)), nowhere},
		"a soft taint":            {replacing(taint(corev1.TaintEffectPreferNoSchedule)), ""},
		"room for one of two":     {replacing(func(_ *fakeRun, n *corev1.Node) { n.Status.Allocatable = cpus(1) }), "request 2000m CPU, with 1000m free"},
		"room that is taken": {replacing(func(s *fakeRun, _ *corev1.Node) {
			s.startPod("other-0", "pool-c", corev1.ConditionTrue)
			s.startPod("other-1", "pool-c", corev1.ConditionTrue)
		}), nowhere},
		"a node selector": {replacing(func(s *fakeRun, _ *corev1.Node) {
			edit(s, &s.user.Pods, "shop-0", func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{"gpu": "true"} })
		}), nowhere},
		"a replacement that must leave too": {replacing(func(s *fakeRun, _ *corev1.Node) {
			put(s, &s.user.Evacuations, "pool-c-1", decode[Evacuation]([]byte(`{"spec":{"vmi":{"name":"pool-c","uid":"vmi-pool-b"}}}`)))
		}), nowhere},
	})
}

func TestAnApplicationKeepsServing(t *testing.T) {
	four := func(s *fakeRun) {
		s.editPolicy(`{"drain":{"podReadyTimeout":"5m"}}`)
		s.deploy("pool-a", "pool-a", "pool-b", "pool-b")
		s.evict("shop-0")
	}
	surged := func(s *fakeRun, second corev1.ConditionStatus) {
		s.deploy("pool-a")
		edit(s, &s.user.Pods, "shop-0", func(p *corev1.Pod) { p.Annotations = map[string]string{surgedAnnotation: "{}"} })
		s.startPod("shop-1", "pool-b", second)
		s.evict("shop-0")
	}
	expectViolations(t, map[string]scriptedRun{
		"one of four":                       {four, ""},
		"the same one again":                {func(s *fakeRun) { four(s); s.evict("shop-0") }, ""},
		"two of four, from two nodes":       {func(s *fakeRun) { four(s); s.evict("shop-2") }, "left shop with 2 Ready pods, and it must keep 3"},
		"a second after a Ready successor":  {func(s *fakeRun) { four(s); s.startPod("shop-4", "pool-b", corev1.ConditionTrue); s.evict("shop-1") }, ""},
		"a second while a successor starts": {func(s *fakeRun) { four(s); s.startPod("shop-4", "pool-b", corev1.ConditionFalse); s.evict("shop-1") }, "must keep 3"},
		"a second after the timeout":        {func(s *fakeRun) { four(s); s.clock = s.clock.Add(5 * time.Minute); s.evict("shop-1") }, ""},
		"a second that a budget allows":     {func(s *fakeRun) { four(s); s.guard(); s.evict("shop-1") }, ""},
		"the last of two, with pacing off":  {func(s *fakeRun) { s.deploy("pool-a", "pool-b"); s.evict("shop-0"); s.evict("shop-1") }, "with 0 Ready pods, and it must keep 1"},
		"the last of two, under a budget":   {func(s *fakeRun) { s.deploy("pool-a", "pool-b"); s.guard(); s.evict("shop-0"); s.evict("shop-1") }, "must keep 1"},
		"a single replica":                  {func(s *fakeRun) { s.deploy("pool-a"); s.evict("shop-0") }, ""},
		"a surged pod with a Ready second":  {func(s *fakeRun) { surged(s, corev1.ConditionTrue) }, ""},
		"a surged pod whose second starts":  {func(s *fakeRun) { surged(s, corev1.ConditionFalse) }, "must keep 1"},
		"a VM under a guarded pod":          {func(s *fakeRun) { s.deploy("pool-a"); s.guard(); s.restartA() }, "a PodDisruptionBudget guarded"},
		"a VM under all replicas":           {func(s *fakeRun) { s.deploy("pool-a", "pool-a"); s.removeA() }, "no Ready replica on another node"},
		"a VM under a pod that shuts down":  {func(s *fakeRun) { s.deploy("pool-a"); s.terminate("shop-0", time.Minute); s.removeA() }, "within its grace period"},
		"a VM under a pod past its grace":   {func(s *fakeRun) { s.deploy("pool-a"); s.terminate("shop-0", 0); s.removeA() }, ""},
		"a forced VM under a running pod":   {func(s *fakeRun) { s.deploy("pool-a"); s.passDeadline(); s.removeA() }, "had not been told to shut down"},
		"a forced pod that resists deletion": {func(s *fakeRun) {
			s.deploy("pool-a")
			s.passDeadline()
			s.clock = s.clock.Add(forceTimeout)
			s.removeA()
		}, ""},
		"a forced pod after four minutes": {forcedShutdown(4 * time.Minute), "within its grace period"},
		"a forced pod after five minutes": {forcedShutdown(5 * time.Minute), ""},
		"a forced pod with no grace period": {func(s *fakeRun) {
			s.deploy("pool-a")
			s.passDeadline()
			s.call("delete", "pods", "shop-0", `{"preconditions":{"uid":"any"},"gracePeriodSeconds":0}`, "")
		}, "another grace period"},
		"a surge without a mark": {func(s *fakeRun) {
			s.deploy("pool-a")
			s.unmarkA()
			s.prepare("pool-a")
			s.call("patch", "pods", "shop-0", `{"metadata":{"labels":{"pod-template-hash":null}}}`, "")
		}, "not marked"},
	})
}

// forcedShutdown returns a script that gives a pod with a grace period of an hour only so long.
func forcedShutdown(waited time.Duration) func(*fakeRun) {
	return func(s *fakeRun) {
		s.deploy("pool-a")
		s.passDeadline()
		s.terminate("shop-0", time.Hour)
		s.clock = s.clock.Add(waited)
		s.removeA()
	}
}
