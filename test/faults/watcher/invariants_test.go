package watcher

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/test/faults/proxy"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

// fakeRun builds a checker's input without a cluster. It begins with two marked nodes, pool-a and
// pool-b, of which one may go at a time.
type fakeRun struct {
	checker
	user  User
	infra Infra
	clock time.Time
}

func newFakeRun() *fakeRun {
	s := &fakeRun{clock: time.Date(2027, time.January, 9, 4, 0, 0, 0, time.UTC)}
	policy := &Policy{}
	policy.Spec.Strategies, policy.Spec.MaxUnavailable, policy.Spec.Deadline.Duration = []string{"Delete"}, intstr.FromInt(1), time.Hour
	s.user = User{Nodes: map[string]*corev1.Node{}, MachineAPI: MachineAPI{Machines: map[string]*Machine{}}, Policies: map[string]*Policy{"pool": policy}}
	s.infra = Infra{VMIs: map[string]*kubevirtv1.VirtualMachineInstance{}}
	for _, name := range []string{"pool-a", "pool-b"} {
		meta := func(kind string) metav1.ObjectMeta {
			return metav1.ObjectMeta{Name: name, UID: types.UID(kind + name), Labels: map[string]string{fixture.PoolLabel: "pool"}, Annotations: map[string]string{simulator.GuestOf: name}}
		}
		s.user.Nodes["node-"+name] = &corev1.Node{ObjectMeta: meta("node-"), Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}}}
		s.user.Nodes["node-"+name].Name, s.user.Nodes["node-"+name].Status.NodeInfo.BootID = "node-"+name, "vmi-"+name
		s.user.Machines[name] = &Machine{ObjectMeta: meta("machine-")}
		s.infra.VMIs[name] = &kubevirtv1.VirtualMachineInstance{
			ObjectMeta: meta("vmi-"),
			Spec:       kubevirtv1.VirtualMachineInstanceSpec{EvictionStrategy: new(kubevirtv1.EvictionStrategyExternal)},
			Status:     kubevirtv1.VirtualMachineInstanceStatus{NodeName: "host", EvacuationNodeName: "host"},
		}
	}
	s.first = s.user
	s.tick()
	return s
}

func (s *fakeRun) tick() {
	s.clock = s.clock.Add(time.Millisecond)
	revision := int64(len(s.users))
	s.users = append(s.users, moment[User]{state: s.user, revision: revision, seenAt: s.clock})
	s.infras = append(s.infras, moment[Infra]{state: s.infra, revision: revision, seenAt: s.clock})
}

func edit[T interface{ DeepCopy() T }](s *fakeRun, objects *map[string]T, name string, change func(T)) {
	*objects = maps.Clone(*objects)
	(*objects)[name] = (*objects)[name].DeepCopy()
	change((*objects)[name])
	s.tick()
}

func (s *fakeRun) call(verb, resource, name, body, response string) {
	s.tick()
	resource, subresource, _ := strings.Cut(resource, "/")
	request := proxy.Request{Verb: verb, Resource: resource, Subresource: subresource, Name: name, Body: []byte(body), Upstream: proxy.Reply{Status: http.StatusOK, Body: []byte(response)}}
	if resource == "evacuations" {
		request.Group = Group
	} else if resource == "machines" && len(s.user.Clusters) > 0 {
		request.Group = "cluster.x-k8s.io"
	}
	revision := int64(len(s.users) - 1)
	s.calls = append(s.calls, call{Request: request, at: s.clock, told: http.StatusOK, step: StepOf(&request), userRevision: revision, infraRevision: revision})
}

func (s *fakeRun) report(vmi, phase string) {
	s.call("update", "evacuations", vmi+"-1", fmt.Sprintf(`{"spec":{"vmi":{"name":%q,"uid":"vmi-%[1]s"},"host":"host"},"status":{"phase":%q}}`, vmi, phase), "")
}

func (s *fakeRun) prepare(vmi string) {
	s.report(vmi, "Deleting")
	s.call("get", "virtualmachineinstances", vmi, "", "")
	s.call("get", "namespaces", "kube-system", "", "")
	for name := range s.user.Clusters {
		s.call("get", "clusters", name, "", "")
	}
}

const pinned = `{"preconditions":{"uid":"any"}}`

func (s *fakeRun) deleteA() {
	s.call("delete", "machines", "pool-a", pinned, `{"metadata":{"uid":"machine-pool-a"}}`)
}

func (s *fakeRun) cordon(vmi string) {
	s.prepare(vmi)
	s.call("patch", "nodes", "node-"+vmi, `{"spec":{"unschedulable":true}}`, "")
}

func (s *fakeRun) setUnschedulable(value bool) {
	edit(s, &s.user.Nodes, "node-pool-a", func(n *corev1.Node) { n.Spec.Unschedulable = value })
}

func (s *fakeRun) unmarkA() {
	edit(s, &s.infra.VMIs, "pool-a", func(v *kubevirtv1.VirtualMachineInstance) { v.Status.EvacuationNodeName = "" })
}

func (s *fakeRun) store(name, status string) {
	s.user.Evacuations = maps.Collect(maps.All(s.user.Evacuations))
	s.user.Evacuations[name] = decode[Evacuation](fmt.Appendf(nil,
		`{"metadata":{"name":%q},"spec":{"vmi":{"name":"pool-a","uid":"vmi-pool-a"},"startedAt":"2027-01-09T04:00:00Z"},"status":%s}`, name, status))
	s.tick()
}

// scriptedRun is a history, and a part of the one violation in it, or "" if it has none.
type scriptedRun struct {
	script func(*fakeRun)
	want   string
}

func expectViolations(t *testing.T, runs map[string]scriptedRun) {
	for name, test := range runs {
		t.Run(name, func(t *testing.T) {
			s := newFakeRun()
			test.script(s)
			if test.want == "" {
				NewWithT(t).Expect(s.checkAll()).To(BeEmpty())
			} else {
				NewWithT(t).Expect(s.checkAll()).To(ConsistOf(ContainSubstring(test.want)))
			}
		})
	}
}

func TestViolations(t *testing.T) {
	expectViolations(t, map[string]scriptedRun{
		"a correct deletion":                   {func(s *fakeRun) { s.prepare("pool-a"); s.deleteA() }, ""},
		"a mark cleared after the read":        {func(s *fakeRun) { s.prepare("pool-a"); s.unmarkA(); s.deleteA() }, ""},
		"a mark cleared ahead of the read":     {func(s *fakeRun) { s.unmarkA(); s.prepare("pool-a"); s.deleteA() }, "not marked"},
		"no live read":                         {func(s *fakeRun) { s.report("pool-a", "Deleting"); s.deleteA() }, "without a live read"},
		"a read older than a lease":            {func(s *fakeRun) { s.prepare("pool-a"); s.clock = s.clock.Add(time.Minute); s.deleteA() }, "without a live read"},
		"a second deletion":                    {func(s *fakeRun) { s.prepare("pool-a"); s.deleteA(); s.deleteA() }, "repeated"},
		"two cordons that race":                {func(s *fakeRun) { s.cordon("pool-a"); s.cordon("pool-b") }, "with 0 serving nodes, and it must keep 1"},
		"a cordon while another node is down":  {func(s *fakeRun) { s.setUnschedulable(true); s.cordon("pool-b") }, "must keep 1"},
		"success while the VMI is on its host": {func(s *fakeRun) { s.report("pool-a", "Succeeded") }, "still on host"},
		"an update of a Node":                  {func(s *fakeRun) { s.call("update", "nodes", "node-pool-a", "", "") }, "instead of patching"},
		"a kept deadline":                      {func(s *fakeRun) { s.store("pool-a-1", `{"deadline":"2027-01-09T05:00:00Z"}`) }, ""},
		"a moved deadline":                     {func(s *fakeRun) { s.store("pool-a-1", `{"deadline":"2027-01-09T05:00:02Z"}`) }, "showed the deadline"},
		"an invented pause":                    {func(s *fakeRun) { s.store("pool-a-1", `{"pausedMilliseconds":1}`) }, "a pause that never was"},
		"a second Evacuation for one mark":     {func(s *fakeRun) { s.store("pool-a-1", `{"phase":"Cancelled"}`); s.store("pool-a-2", `{}`) }, "more Evacuations than it had marks"},
		"a cordon once the other node is back": {func(s *fakeRun) {
			s.cordon("pool-a")
			s.setUnschedulable(true)
			s.setUnschedulable(false)
			s.cordon("pool-b")
		}, ""},
		"a paused Machine": {func(s *fakeRun) {
			edit(s, &s.user.Machines, "pool-a", func(m *Machine) { m.Annotations[PausedAnnotation] = "" })
			s.cordon("pool-a")
		}, "while it was paused"},
		"no precondition": {func(s *fakeRun) {
			s.prepare("pool-a")
			s.call("delete", "machines", "pool-a", `{}`, `{"details":{"uid":"machine-pool-a"}}`)
		}, "no UID precondition"},
		"a new Machine of the same name": {func(s *fakeRun) {
			s.prepare("pool-a")
			s.call("delete", "machines", "pool-a", pinned, `{"metadata":{"uid":"newer"}}`)
		}, "another object"},
		"a pod deleted without force": {func(s *fakeRun) {
			s.user.Pods = map[string]*corev1.Pod{"shop": {Spec: corev1.PodSpec{NodeName: "node-pool-a"}}}
			s.call("delete", "pods", "shop", pinned, "")
		}, "no forcing deadline"},
	})
}
