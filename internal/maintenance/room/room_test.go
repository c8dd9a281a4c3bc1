package room

import (
	"fmt"
	"math/rand/v2"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/pkg/vmi"
)

type world struct {
	hosts []corev1.Node
	pods  []corev1.Pod
	vmis  []VMI
	Options
}

func (w *world) cluster() *Cluster { return New(w.hosts, w.pods, w.vmis, w.Options) }

func (w *world) addHost(name, memory string) {
	w.hosts = append(w.hosts, corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}},
		Status: corev1.NodeStatus{
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			Allocatable: corev1.ResourceList{"memory": resource.MustParse(memory), "pods": resource.MustParse("110")},
		},
	})
}

func (w *world) addPod(hostName, memory string) *corev1.Pod {
	requests := corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(memory)}
	w.pods = append(w.pods, corev1.Pod{Spec: corev1.PodSpec{NodeName: hostName, Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}}})
	return &w.pods[len(w.pods)-1]
}

func (w *world) addLauncher(name, hostName, memory string) {
	pod := w.addPod(hostName, memory)
	pod.Labels, pod.Annotations = map[string]string{kubevirtv1.AppLabel: "virt-launcher"}, map[string]string{kubevirtv1.DomainAnnotation: name}
}

func (w *world) addVM(name, hostName, memory string) {
	w.addLauncher(name, hostName, memory)
	w.vmis = append(w.vmis, VMI{VMI: vmi.VMI{ObjectMeta: metav1.ObjectMeta{Name: name}, Host: hostName, EvictionStrategy: "LiveMigrate", Migratable: true}})
}

func key(name string) types.NamespacedName { return types.NamespacedName{Name: name} }

func TestEstimate(t *testing.T) {
	const (
		skylake, epyc = kubevirtv1.SupportedHostModelMigrationCPU + "Skylake", kubevirtv1.SupportedHostModelMigrationCPU + "EPYC"
		source, other = 0, 1
	)
	taint := func(effect corev1.TaintEffect) func(*world) {
		return func(w *world) { w.hosts[other].Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: effect}} }
	}
	migrated := func(w *world, selector map[string]string) {
		w.pods[0].Labels[kubevirtv1.MigrationJobLabel], w.pods[0].Spec.NodeSelector = "uid", selector
	}
	hostModel := func(w *world) {
		w.vmis[0].CPUModel, w.hosts[source].Labels[kubevirtv1.HostModelCPULabel+"Skylake"] = "host-model", "true"
	}
	fits := Fit{Target: "other"}
	for name, c := range map[string]struct {
		change func(*world)
		want   Fit
	}{
		"just enough":       {func(*world) {}, fits},
		"a byte too little": {func(w *world) { w.addPod("other", "1") }, Fit{Problem: noResources}},
		"a finished pod":    {func(w *world) { w.addPod("other", "4Gi").Status.Phase = corev1.PodSucceeded }, fits},
		"a larger VM first": {func(w *world) { w.addHost("third", "1Gi"); w.addVM("a", "source", "1Gi") }, fits},
		"taken by another":  {func(w *world) { w.addVM("a", "source", "4Gi") }, Fit{Problem: noResources}},
		"out of pods":       {func(w *world) { w.hosts[other].Status.Allocatable["pods"] = resource.MustParse("1") }, Fit{Problem: noResources}},
		"lacks a device": {func(w *world) {
			w.pods[0].Spec.Containers[0].Resources.Requests["devices.kubevirt.io/kvm"] = resource.MustParse("1")
		}, Fit{Problem: noResources}},
		"cordoned":          {func(w *world) { w.hosts[other].Spec.Unschedulable = true }, Fit{Problem: noSuitableHost}},
		"not Ready":         {func(w *world) { w.hosts[other].Status.Conditions = nil }, Fit{Problem: noSuitableHost}},
		"tainted":           {taint(corev1.TaintEffectNoSchedule), Fit{Problem: noSuitableHost}},
		"only a soft taint": {taint(corev1.TaintEffectPreferNoSchedule), fits},
		"pinned":            {func(w *world) { w.pods[0].Spec.NodeSelector = map[string]string{"rack": "7"} }, Fit{Problem: noSuitableHost}},
		"its target pod has the room": {func(w *world) {
			w.vmis[0].Migrating = true
			w.addLauncher("vm", "other", "4Gi")
		}, fits},

		"an added selector does not bind": {func(w *world) { migrated(w, map[string]string{corev1.LabelHostname: "source"}) }, fits},
		"its own selector still binds": {func(w *world) {
			w.vmis[0].NodeSelector = map[string]string{"rack": "7"}
			migrated(w, w.vmis[0].NodeSelector)
		}, Fit{Problem: noSuitableHost}},
		"KubeVirt's selector still binds": {func(w *world) { migrated(w, map[string]string{kubevirtv1.NodeSchedulable: "true"}) }, Fit{Problem: noSuitableHost}},

		"host-model, with the CPU":    {func(w *world) { hostModel(w); w.hosts[other].Labels[skylake] = "true" }, fits},
		"host-model, without the CPU": {hostModel, Fit{Problem: noSuitableCPU}},
		"host-model, without a feature": {func(w *world) {
			hostModel(w)
			w.hosts[other].Labels[skylake], w.hosts[source].Labels[kubevirtv1.HostModelRequiredFeaturesLabel+"vmx"] = "true", "true"
		}, Fit{Problem: noSuitableCPU}},
		"host-model, and the host with the CPU is full": {func(w *world) {
			hostModel(w)
			w.addHost("third", "1Gi")
			w.hosts[2].Labels[skylake] = "true"
		}, Fit{Problem: noResourcesCPU}},
		"host-model keeps the CPU that it booted on": {func(w *world) {
			hostModel(w)
			migrated(w, map[string]string{epyc: "true"})
			w.hosts[other].Labels[epyc] = "true"
		}, fits},
		"host-model does not bind a replacement": {func(w *world) {
			hostModel(w)
			migrated(w, map[string]string{skylake: "true"})
			w.vmis[0].EvictionStrategy = "External"
		}, Fit{Target: "other", MigrationProblem: noSuitableCPU}},
		"a named model needs no host-model": {func(w *world) { hostModel(w); w.vmis[0].CPUModel = "Haswell" }, fits},
		"another vendor":                    {func(w *world) { w.hosts[source].Labels[kubevirtv1.CPUModelVendorLabel+"AMD"] = "true" }, Fit{Problem: noSuitableCPU}},
	} {
		t.Run(name, func(t *testing.T) {
			w := &world{}
			w.addHost("source", "64Gi")
			w.addHost("other", "6Gi")
			w.addVM("vm", "source", "4Gi")
			w.addPod("other", "2Gi")
			c.change(w)
			estimate := w.cluster().Estimate("source", Targets{})
			fit := estimate.VMs[key("vm")]
			g := NewWithT(t)
			g.Expect(fit.Size.String()).To(Equal("4Gi"))
			fit.Size = Size{}
			g.Expect(fit).To(Equal(c.want))
			g.Expect(estimate.Unplaced > 0).To(Equal(c.want.Problem != ""))
		})
	}
}

func TestTargets(t *testing.T) {
	g, w := NewWithT(t), &world{}
	w.addHost("source", "8Gi")
	w.addHost("large", "64Gi")
	w.addHost("small", "8Gi")
	w.addVM("vm", "source", "4Gi")
	target := func(c *Cluster, targets Targets) string { return c.Estimate("source", targets).VMs[key("vm")].Target }

	g.Expect(target(w.cluster(), Targets{})).To(Equal("large"))
	g.Expect(target(w.cluster(), Targets{Excluded: sets.New("large")})).To(Equal("small"))
	g.Expect(target(w.cluster(), Targets{Avoided: sets.New("large")})).To(Equal("small"))
	g.Expect(target(w.cluster(), Targets{Avoided: sets.New("large"), Excluded: sets.New("small")})).To(Equal("large"))

	w.hosts[1].Spec.Taints = []corev1.Taint{{Key: "soon", Effect: corev1.TaintEffectPreferNoSchedule}}
	g.Expect(target(w.cluster(), Targets{})).To(Equal("small"))
	w.IgnoredTaints = []string{"soon"}
	g.Expect(target(w.cluster(), Targets{})).To(Equal("large"))
	w.IgnoredTaints, w.pods[0].Spec.Tolerations = nil, []corev1.Toleration{{Key: "soon", Operator: corev1.TolerationOpExists}}
	g.Expect(target(w.cluster(), Targets{})).To(Equal("large"))

	w.hosts[1].Spec = corev1.NodeSpec{Unschedulable: true, Taints: []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}}}
	cordoned := w.cluster()
	uncordoned := cordoned.Clone()
	uncordoned.Uncordon("large")
	g.Expect(target(uncordoned, Targets{})).To(Equal("large"))
	g.Expect(target(cordoned, Targets{})).To(Equal("small"))
}

// Whatever is moved, no VM is lost, no host is overfilled, a move does as its estimate said, and the original stays as it was.
func TestMovesKeepTheBooks(t *testing.T) {
	const hosts, vmsPerHost, hostGi = 6, 4, 20
	for seed := range uint64(50) {
		g, w, random := NewWithT(t), &world{}, rand.New(rand.NewPCG(seed, 0))
		for h := range hosts {
			w.addHost(fmt.Sprint(h), fmt.Sprint(hostGi, "Gi"))
			for v := range vmsPerHost {
				w.addVM(fmt.Sprint(h, "-", v), fmt.Sprint(h), fmt.Sprint(2+random.IntN(4), "Gi"))
			}
		}
		original := w.cluster()
		c := original.Clone()
		for range 12 {
			name := fmt.Sprint(random.IntN(hosts))
			estimate := c.Estimate(name, Targets{})
			g.Expect(c.Move(name, Targets{})).To(Equal(estimate), "seed %d", seed)
			g.Expect(c.VMsOn(name)).To(HaveLen(estimate.Unplaced), "seed %d", seed)
		}
		total := 0
		for i, h := range c.Hosts() {
			free := int64(hostGi << 30)
			for _, vm := range c.VMsOn(h.Name) {
				total, free = total+1, free-vm.Size.Memory.Value()
			}
			g.Expect(c.free.row(i)[memory]).To(And(Equal(free), BeNumerically(">=", 0)), "seed %d", seed)
			g.Expect(original.Estimate(h.Name, Targets{})).To(Equal(w.cluster().Estimate(h.Name, Targets{})), "seed %d", seed)
		}
		g.Expect(total).To(Equal(hosts*vmsPerHost), "seed %d", seed)
	}
}

func TestVMIDecodes(t *testing.T) {
	g := NewWithT(t)
	var vmis []VMI
	g.Expect(json.Unmarshal([]byte(`[
		{"metadata": {"name": "a"}, "spec": {"nodeSelector": {"rack": "7"}, "domain": {"cpu": {"model": "host-model"}}}, "status": {"nodeName": "h"}},
		{"metadata": {"name": "odd"}, "spec": {"domain": 7}}]`), &vmis)).To(Succeed())
	g.Expect(vmis).To(HaveExactElements(
		And(HaveField("NodeSelector", HaveKeyWithValue("rack", "7")), HaveField("CPUModel", "host-model"), HaveField("Host", "h")),
		HaveField("Name", "odd")))
}

func TestSizeRounds(t *testing.T) {
	NewWithT(t).Expect(Size{resource.MustParse("2005m"), resource.MustParse("8Gi")}.String()).To(Equal("2.1 CPU, 8Gi"))
}

// BenchmarkEstimate has 1,000 hosts and 20,000 VMs.
func BenchmarkEstimate(b *testing.B) {
	w := &world{}
	for h := range 1000 {
		w.addHost(fmt.Sprint(h), "512Gi")
		for v := range 20 {
			w.addVM(fmt.Sprint(h, "-", v), fmt.Sprint(h), fmt.Sprint(1+(h+v)%16, "Gi"))
		}
	}
	c := w.cluster()
	for b.Loop() {
		c.Estimate("500", Targets{})
	}
}
