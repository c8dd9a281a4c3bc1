package watcher

import (
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
)

// fakeNight is a list of states. It begins with the hosts a, b and c, of which two may be out of
// service. Someone has cordoned c, and an External VM runs on a.
type fakeNight []Night

func newFakeNight() *fakeNight {
	first := Night{Hosts: map[string]*corev1.Node{}, Jobs: map[string]*batchv1.Job{}}
	for _, name := range []string{"a", "b", "c"} {
		first.Hosts[name] = &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{Unschedulable: name == "c"},
			Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
		}
	}
	first.VMIs = map[string]*kubevirtv1.VirtualMachineInstance{"vm": {
		ObjectMeta: metav1.ObjectMeta{Name: "vm", UID: "vm"},
		Spec:       kubevirtv1.VirtualMachineInstanceSpec{EvictionStrategy: new(kubevirtv1.EvictionStrategyExternal)},
		Status:     kubevirtv1.VirtualMachineInstanceStatus{NodeName: "a"},
	}}
	f := &fakeNight{first}
	reportOfA("Pending")(f)
	return f
}

// nightStep adds a state to a scripted night.
type nightStep func(*fakeNight)

func (f *fakeNight) next() *Night {
	n := (*f)[len(*f)-1]
	n.Hosts, n.VMIs, n.Jobs = maps.Clone(n.Hosts), maps.Clone(n.VMIs), maps.Clone(n.Jobs)
	*f = append(*f, n)
	return &(*f)[len(*f)-1]
}

func onHost(name string, edit func(*corev1.Node)) nightStep {
	return func(f *fakeNight) {
		hosts := f.next().Hosts
		hosts[name] = hosts[name].DeepCopy()
		edit(hosts[name])
	}
}

func onVM(edit func(*kubevirtv1.VirtualMachineInstance)) nightStep {
	return func(f *fakeNight) {
		vmis := f.next().VMIs
		vmis["vm"] = vmis["vm"].DeepCopy()
		edit(vmis["vm"])
	}
}

func claimHost(name string) nightStep {
	return onHost(name, func(n *corev1.Node) {
		n.Spec.Unschedulable, n.Annotations = true, map[string]string{claimAnnotation: "{}"}
	})
}

func releaseHost(name string) nightStep {
	return onHost(name, func(n *corev1.Node) { n.Spec.Unschedulable, n.Annotations, n.Labels = false, nil, nil })
}

func silenceHost(name string) nightStep {
	return onHost(name, func(n *corev1.Node) { n.Status.Conditions[0].Status = corev1.ConditionUnknown })
}

func moveVM(to string) nightStep {
	return onVM(func(vmi *kubevirtv1.VirtualMachineInstance) { vmi.Status.NodeName = to })
}

func jobOnA(uid types.UID, succeeded int32) nightStep {
	return func(f *fakeNight) {
		job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{UID: uid}, Status: batchv1.JobStatus{Succeeded: succeeded}}
		job.Spec.Template.Spec.NodeName = "a"
		f.next().Jobs["job"] = job
	}
}

func reportOfA(phase string, moves ...Move) nightStep {
	return func(f *fakeNight) {
		m := &Maintenance{}
		m.Spec.MaxUnavailable, m.Status.Hosts = 2, []MaintainedHost{{Name: "a", Phase: phase, Moves: moves}, {Name: "b"}, {Name: "c"}}
		f.next().Maintenances = map[string]*Maintenance{"kernel": m}
	}
}

func play(script ...[]nightStep) []Night {
	f := newFakeNight()
	for _, step := range slices.Concat(script...) {
		step(f)
	}
	return *f
}

var (
	labelA  = onHost("a", func(n *corev1.Node) { n.Labels = map[string]string{emptyLabel: "kernel"} })
	rebootA = onHost("a", func(n *corev1.Node) { n.Status.NodeInfo.BootID = "second" })
	theMove = Move{VM: "vm", Count: 1}

	emptiedA = []nightStep{claimHost("a"), moveVM("b"), labelA}
	patchedA = slices.Concat(emptiedA, []nightStep{jobOnA("first", 0), jobOnA("first", 1), rebootA})
)

func TestANightsBreachesAreFound(t *testing.T) {
	for name, test := range map[string]struct {
		start, then []nightStep
		want        string
	}{
		"one host after the other":  {patchedA, []nightStep{reportOfA("Done", theMove), releaseHost("a"), claimHost("b"), moveVM("a")}, ""},
		"a claim on a cordoned one": {emptiedA, []nightStep{claimHost("c")}, ""},
		"a host fails by itself":    {emptiedA, []nightStep{silenceHost("b")}, ""},
		"a VM that has ended": {nil, []nightStep{
			claimHost("a"), onVM(func(vmi *kubevirtv1.VirtualMachineInstance) { vmi.Status.Phase = kubevirtv1.Succeeded }), labelA, jobOnA("first", 0),
		}, ""},

		"one cordon too many":        {emptiedA, []nightStep{claimHost("b")}, "leaves [a b c] out of service, and maxUnavailable is 2"},
		"beside a host that is down": {nil, []nightStep{silenceHost("b"), claimHost("a")}, "leaves [a b c] out of service"},
		"a cordon with no maintenance": {nil, []nightStep{
			func(f *fakeNight) { f.next().Maintenances = nil }, claimHost("a"),
		}, "is not one of the maintenance's"},
		"a cordon with no reason":  {nil, []nightStep{onHost("a", func(n *corev1.Node) { n.Spec.Unschedulable = true })}, "does not say why"},
		"another's cordon lifted":  {nil, []nightStep{claimHost("c"), releaseHost("c")}, "lost a cordon that was not the hub's"},
		"a Job beside a VM":        {nil, []nightStep{claimHost("a"), jobOnA("first", 0)}, "gets a Job while it has VM vm"},
		"a Job with no cordon":     {nil, []nightStep{moveVM("b"), jobOnA("first", 0)}, "gets a Job while it is not cordoned"},
		"the label beside a VM":    {nil, []nightStep{claimHost("a"), labelA}, "is labelled as empty while it has VM vm"},
		"a VM comes back":          {emptiedA, []nightStep{moveVM("a")}, "is labelled as empty while it has VM vm"},
		"a Job made again":         {patchedA, []nightStep{jobOnA("second", 0)}, "gets a second Job"},
		"back before the reboot":   {emptiedA, []nightStep{jobOnA("first", 1), releaseHost("a")}, "before it is back"},
		"back while the Job runs":  {emptiedA, []nightStep{jobOnA("first", 0), rebootA, releaseHost("a")}, "before it is back"},
		"back while not Ready":     {patchedA, []nightStep{silenceHost("a"), releaseHost("a")}, "before it is back"},
		"done with no Job":         {emptiedA, []nightStep{reportOfA("Done", theMove)}, "never had a Job"},
		"a VM that is not counted": {patchedA, []nightStep{reportOfA("Done")}, "has the VMs [], but [vm] have left"},
		"a VM counted twice":       {patchedA, []nightStep{reportOfA("Done", theMove, theMove)}, "has the VMs [vm vm], but [vm] have left"},
		"an eviction": {nil, []nightStep{
			onVM(func(vmi *kubevirtv1.VirtualMachineInstance) { vmi.Status.EvacuationNodeName = "a" }),
		}, "External VM vm is marked"},
	} {
		t.Run(name, func(t *testing.T) {
			want := BeEmpty()
			if test.want != "" {
				want = ConsistOf(ContainSubstring(test.want))
			}
			NewWithT(t).Expect(checkNight(play(test.start, test.then))).To(want)
		})
	}
}

func TestANightsLeftoversAreFound(t *testing.T) {
	deleted := []nightStep{func(f *fakeNight) { f.next().Maintenances = nil }}
	annotateVM := func(key string) nightStep {
		return onVM(func(vmi *kubevirtv1.VirtualMachineInstance) { vmi.Annotations = map[string]string{key: "{}"} })
	}
	leftovers := func(script ...[]nightStep) error {
		states := play(script...)
		return leftoversOfNight(states[0], states[len(states)-1])
	}
	NewWithT(t).Expect(leftovers(emptiedA, []nightStep{releaseHost("a")}, deleted)).To(Succeed())

	for want, left := range map[string]nightStep{
		"HostMaintenance kernel still exists":   reportOfA("Done"),
		"Job job still exists":                  jobOnA("first", 1),
		"host a is still cordoned":              claimHost("a"),
		"[" + claimAnnotation + "]":             claimHost("c"),
		"[" + emptyLabel + "]":                  labelA,
		"VMI vm still has " + RequestAnnotation: annotateVM(RequestAnnotation),
		"VMI vm still has " + plannedAnnotation: annotateVM(plannedAnnotation),
		"maintenance-pending":                   onHost("a", func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: Group + "/maintenance-pending"}} }),
		"[Drained]": onHost("a", func(n *corev1.Node) {
			n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeDrained, Status: corev1.ConditionTrue, Reason: maintenanceReason}}
		}),
	} {
		NewWithT(t).Expect(leftovers(deleted, []nightStep{left})).To(MatchError(ContainSubstring(want)))
	}
}
