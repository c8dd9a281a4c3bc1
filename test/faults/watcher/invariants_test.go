package watcher

import (
	"fmt"
	"maps"
	"net/http"
	"testing"
	"time"

	machinev1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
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

// story writes a trial by hand. It begins with two marked nodes, pool-a and pool-b, of which one may go at a time.
type story struct {
	trial
	user  User
	infra Infra
	clock time.Time
}

func newStory() *story {
	s := &story{clock: time.Date(2027, time.January, 9, 4, 0, 0, 0, time.UTC)}
	policy := &Policy{}
	policy.Spec.Strategies, policy.Spec.MaxUnavailable, policy.Spec.Deadline.Duration = []string{"Delete"}, intstr.FromInt(1), time.Hour
	s.user = User{Nodes: map[string]*corev1.Node{}, Machines: map[string]*machinev1.Machine{}, Policies: map[string]*Policy{"pool": policy}}
	s.infra = Infra{VMIs: map[string]*kubevirtv1.VirtualMachineInstance{}}
	for _, name := range []string{"pool-a", "pool-b"} {
		meta := func(kind string) metav1.ObjectMeta {
			return metav1.ObjectMeta{Name: name, UID: types.UID(kind + name), Labels: map[string]string{fixture.PoolLabel: "pool"}, Annotations: map[string]string{simulator.GuestOf: name}}
		}
		s.user.Nodes["node-"+name] = &corev1.Node{ObjectMeta: meta("node-"), Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}}}
		s.user.Machines[name] = &machinev1.Machine{ObjectMeta: meta("machine-")}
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

func (s *story) tick() {
	s.clock = s.clock.Add(time.Millisecond)
	revision := int64(len(s.users))
	s.users = append(s.users, moment[User]{state: s.user, revision: revision, seenAt: s.clock})
	s.infras = append(s.infras, moment[Infra]{state: s.infra, revision: revision, seenAt: s.clock})
}

func edit[T interface{ DeepCopy() T }](s *story, objects *map[string]T, name string, change func(T)) {
	*objects = maps.Clone(*objects)
	(*objects)[name] = (*objects)[name].DeepCopy()
	change((*objects)[name])
	s.tick()
}

func (s *story) call(verb, resource, name, body, answer string) {
	s.tick()
	request := proxy.Request{Verb: verb, Resource: resource, Name: name, Body: []byte(body), Answer: proxy.Reply{Status: http.StatusOK, Body: []byte(answer)}}
	if resource == "evacuations" {
		request.Group = Group
	}
	revision := int64(len(s.users) - 1)
	s.calls = append(s.calls, call{Request: request, at: s.clock, told: http.StatusOK, step: StepOf(&request), userRevision: revision, infraRevision: revision})
}

func (s *story) report(vmi, phase string) {
	s.call("update", "evacuations", vmi+"-1", fmt.Sprintf(`{"spec":{"vmi":{"name":%q,"uid":"vmi-%[1]s"},"host":"host"},"status":{"phase":%q}}`, vmi, phase), "")
}

func (s *story) prepare(vmi string) {
	s.report(vmi, "Deleting")
	s.call("get", "virtualmachineinstances", vmi, "", "")
	s.call("get", "namespaces", "kube-system", "", "")
}

const pinned = `{"preconditions":{"uid":"any"}}`

func (s *story) deleteA() {
	s.call("delete", "machines", "pool-a", pinned, `{"metadata":{"uid":"machine-pool-a"}}`)
}

func (s *story) cordon(vmi string) {
	s.prepare(vmi)
	s.call("patch", "nodes", "node-"+vmi, `{"spec":{"unschedulable":true}}`, "")
}

func (s *story) setUnschedulable(value bool) {
	edit(s, &s.user.Nodes, "node-pool-a", func(n *corev1.Node) { n.Spec.Unschedulable = value })
}

func (s *story) unmarkA() {
	edit(s, &s.infra.VMIs, "pool-a", func(v *kubevirtv1.VirtualMachineInstance) { v.Status.EvacuationNodeName = "" })
}

func (s *story) store(name, status string) {
	s.user.Records = maps.Collect(maps.All(s.user.Records))
	s.user.Records[name] = decode[Record](fmt.Appendf(nil,
		`{"metadata":{"name":%q},"spec":{"vmi":{"name":"pool-a","uid":"vmi-pool-a"},"startedAt":"2027-01-09T04:00:00Z"},"status":%s}`, name, status))
	s.tick()
}

func TestVerdict(t *testing.T) {
	for name, test := range map[string]struct {
		tell func(*story)
		want string
	}{
		"a right deletion":                     {func(s *story) { s.prepare("pool-a"); s.deleteA() }, ""},
		"a mark cleared after the read":        {func(s *story) { s.prepare("pool-a"); s.unmarkA(); s.deleteA() }, ""},
		"a mark cleared ahead of the read":     {func(s *story) { s.unmarkA(); s.prepare("pool-a"); s.deleteA() }, "not marked"},
		"no live read":                         {func(s *story) { s.report("pool-a", "Deleting"); s.deleteA() }, "without a live read"},
		"a read older than a lease":            {func(s *story) { s.prepare("pool-a"); s.clock = s.clock.Add(time.Minute); s.deleteA() }, "without a live read"},
		"a second deletion":                    {func(s *story) { s.prepare("pool-a"); s.deleteA(); s.deleteA() }, "repeated"},
		"two cordons that race":                {func(s *story) { s.cordon("pool-a"); s.cordon("pool-b") }, "with 0 serving nodes, and it must keep 1"},
		"a cordon while another node is down":  {func(s *story) { s.setUnschedulable(true); s.cordon("pool-b") }, "must keep 1"},
		"success while the VMI is on its host": {func(s *story) { s.report("pool-a", "Succeeded") }, "still on host"},
		"an update of a Node":                  {func(s *story) { s.call("update", "nodes", "node-pool-a", "", "") }, "instead of patching"},
		"a kept deadline":                      {func(s *story) { s.store("pool-a-1", `{"deadline":"2027-01-09T05:00:00Z"}`) }, ""},
		"a moved deadline":                     {func(s *story) { s.store("pool-a-1", `{"deadline":"2027-01-09T05:00:02Z"}`) }, "showed the deadline"},
		"an invented pause":                    {func(s *story) { s.store("pool-a-1", `{"pausedMilliseconds":1}`) }, "a pause that never was"},
		"a second record for one mark":         {func(s *story) { s.store("pool-a-1", `{"phase":"Cancelled"}`); s.store("pool-a-2", `{}`) }, "more records than it had marks"},
		"a cordon once the other node is back": {func(s *story) {
			s.cordon("pool-a")
			s.setUnschedulable(true)
			s.setUnschedulable(false)
			s.cordon("pool-b")
		}, ""},
		"a paused Machine": {func(s *story) {
			edit(s, &s.user.Machines, "pool-a", func(m *machinev1.Machine) { m.Annotations[PausedAnnotation] = "" })
			s.cordon("pool-a")
		}, "while it was paused"},
		"no precondition": {func(s *story) {
			s.prepare("pool-a")
			s.call("delete", "machines", "pool-a", `{}`, `{"details":{"uid":"machine-pool-a"}}`)
		}, "no UID precondition"},
		"a namesake": {func(s *story) {
			s.prepare("pool-a")
			s.call("delete", "machines", "pool-a", pinned, `{"metadata":{"uid":"newer"}}`)
		}, "another object"},
		"a pod deleted without force": {func(s *story) {
			s.user.Pods = map[string]*corev1.Pod{"shop": {Spec: corev1.PodSpec{NodeName: "node-pool-a"}}}
			s.call("delete", "pods", "shop", pinned, "")
		}, "no forcing deadline"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory()
			test.tell(s)
			if test.want == "" {
				NewWithT(t).Expect(s.judge()).To(BeEmpty())
			} else {
				NewWithT(t).Expect(s.judge()).To(ConsistOf(ContainSubstring(test.want)))
			}
		})
	}
}
