package watcher

import (
	"maps"
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/test/lab/simulator"
)

// silence dates the condition long ago, as a wrong clock would.
func (s *fakeRun) silence(vmis ...string) {
	for _, vmi := range vmis {
		edit(s, &s.user.Nodes, "node-"+vmi, func(n *corev1.Node) {
			n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
		})
	}
}

func (s *fakeRun) onlyReplace() { s.user.Policies["pool"].Spec.Strategies = []string{"Replace"} }

func (s *fakeRun) migrateB() {
	s.prepare("pool-b")
	s.call("create", "virtualmachineinstancemigrations", "", `{"spec":{"vmiName":"pool-b"}}`, "")
}

func (s *fakeRun) refusedEvery(interval time.Duration) {
	for range 30 {
		s.clock = s.clock.Add(interval)
		s.call("patch", "nodes", "node-pool-a", "", "")
		s.calls[len(s.calls)-1].told = http.StatusConflict
	}
}

func TestViolationsInIncidents(t *testing.T) {
	deleteAfter := func(s *fakeRun, wait time.Duration) {
		s.clock = s.clock.Add(wait)
		s.prepare("pool-a")
		s.deleteA()
	}
	expectViolations(t, map[string]scriptedRun{
		"one of several that have long been down": {func(s *fakeRun) { s.silence("pool-a", "pool-b"); deleteAfter(s, time.Hour) }, "must keep 1"},
		"a node that is down and can be spared":   {func(s *fakeRun) { s.silence("pool-a"); deleteAfter(s, 0) }, ""},
		"a node that has just gone down":          {func(s *fakeRun) { s.onlyReplace(); s.silence("pool-a"); deleteAfter(s, time.Minute) }, "must keep 2"},
		"a node that is dead":                     {func(s *fakeRun) { s.onlyReplace(); s.silence("pool-a"); deleteAfter(s, time.Hour) }, ""},
		"a deletion without the earlier policy":   {func(s *fakeRun) { s.user.Policies = nil; s.tick(); deleteAfter(s, 0) }, "policy had been removed"},
		"a cordon that counts on a Ready node whose VM is gone": {func(s *fakeRun) {
			s.infra.VMIs = map[string]*kubevirtv1.VirtualMachineInstance{"pool-a": s.infra.VMIs["pool-a"]}
			s.tick()
			s.cordon("pool-a")
		}, "with 0 serving nodes"},
		"a cordon that counts on a Ready node whose new VM has not booted": {func(s *fakeRun) {
			edit(s, &s.infra.VMIs, "pool-b", func(v *kubevirtv1.VirtualMachineInstance) { v.UID = "newer" })
			s.cordon("pool-a")
		}, "with 0 serving nodes"},
		"a cordon while a new VM has no host": {func(s *fakeRun) {
			edit(s, &s.infra.VMIs, "pool-b", func(v *kubevirtv1.VirtualMachineInstance) {
				v.Status.Conditions = []kubevirtv1.VirtualMachineInstanceCondition{{Reason: corev1.PodReasonUnschedulable}}
			})
			s.cordon("pool-a")
		}, "had no host"},
		"a migration after a cut-off": {func(s *fakeRun) { s.store("pool-a-1", `{"phase":"Succeeded","outcome":"CutOff"}`); s.migrateB() }, "cut a node off"},
		"a migration that is allowed again": {func(s *fakeRun) {
			s.store("pool-a-1", `{"phase":"Succeeded","outcome":"CutOff"}`)
			s.user.Evacuations["pool-a-1"].Annotations = map[string]string{AcknowledgedAnnotation: "true"}
			s.migrateB()
		}, ""},
		"a refusal that is retried at once": {func(s *fakeRun) { s.refusedEvery(50 * time.Millisecond) }, "was refused more than"},
		"a refusal that is retried slowly":  {func(s *fakeRun) { s.refusedEvery(time.Second) }, ""},
	})
}

// addLikeA gives the pool another Ready node.
func (s *fakeRun) addLikeA(name string) {
	node, vmi := s.user.Nodes["node-pool-a"].DeepCopy(), s.infra.VMIs["pool-a"].DeepCopy()
	node.Name, node.Annotations[simulator.GuestOf], node.Status.NodeInfo.BootID = "node-"+name, name, "vmi-"+name
	vmi.Name, vmi.UID = name, types.UID("vmi-"+name)
	s.user.Nodes, s.infra.VMIs = maps.Clone(s.user.Nodes), maps.Clone(s.infra.VMIs)
	s.user.Nodes[node.Name], s.infra.VMIs[name] = node, vmi
	s.tick()
}

// scaleTo gives the pool a set of that size.
func (s *fakeRun) scaleTo(replicas int) {
	set := &MachineOwner{}
	set.Spec.Replicas, set.Spec.Selector.MatchLabels = replicas, map[string]string{"attached": "true"}
	s.user.Sets = map[string]*MachineOwner{"pool": set}
	s.tick()
}

// detachA makes a's Machine one that its set owns and does not select.
func (s *fakeRun) detachA() {
	s.user.Machines["pool-a"].OwnerReferences = []metav1.OwnerReference{{Name: "pool", Controller: new(true)}}
}

func TestOnlyReplaceMayIgnoreAScaleUp(t *testing.T) {
	// A pool of two, of which one may be unavailable, is scaled to four. After the given steps, a is cordoned.
	cordonAfter := func(steps ...func(*fakeRun)) func(*fakeRun) {
		return func(s *fakeRun) {
			s.scaleTo(2)
			s.first = s.user
			s.scaleTo(4)
			for _, step := range steps {
				step(s)
			}
			s.cordon("pool-a")
		}
	}
	loseB := func(s *fakeRun) { s.silence("pool-b") }
	expectViolations(t, map[string]scriptedRun{
		"Delete":                           {cordonAfter(), "must keep 3"},
		"Replace":                          {cordonAfter((*fakeRun).detachA), ""},
		"Replace below the earlier budget": {cordonAfter((*fakeRun).detachA, loseB), "must keep 1"},
	})
}

func TestANodeThatIsDownGoesOnlyOnceANewOneServesForIt(t *testing.T) {
	// Of a pool of three, a is detached. After the given steps, a and c go down, and a is deleted.
	deleteAfter := func(steps ...func(*fakeRun)) func(*fakeRun) {
		return func(s *fakeRun) {
			s.onlyReplace()
			s.scaleTo(3)
			s.detachA()
			s.addLikeA("pool-c")
			s.first = s.user
			for _, step := range steps {
				step(s)
			}
			s.silence("pool-a", "pool-c")
			s.prepare("pool-a")
			s.deleteA()
		}
	}
	setB := func(s *fakeRun, unschedulable bool) {
		edit(s, &s.user.Nodes, "node-pool-b", func(n *corev1.Node) { n.Spec.Unschedulable = unschedulable })
	}
	join := func(s *fakeRun) { s.addLikeA("pool-d") }
	cordonB := func(s *fakeRun) { s.cordon("pool-b"); setB(s, true) }
	restartB := func(s *fakeRun) {
		s.store("pool-b-1", `{"strategy":"Restart"}`)
		s.user.Evacuations["pool-b-1"].Spec.VMI.Name = "pool-b"
	}
	cancelB := func(s *fakeRun) { setB(s, false) }
	expectViolations(t, map[string]scriptedRun{
		"no new node":                      {deleteAfter(), "must keep 3"},
		"a new node":                       {deleteAfter(join), ""},
		"a new node that another has used": {deleteAfter(join, cordonB), "must keep 3"},
		"which was only restarted":         {deleteAfter(join, restartB, cordonB), ""},
		"which was then cancelled":         {deleteAfter(join, cordonB, cancelB), ""},
	})
}
