package watcher

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
)

const (
	skipRemediation  = "cluster.x-k8s.io/skip-remediation"
	clusterAPIPaused = "cluster.x-k8s.io/paused"
)

// onClusterAPI gives each script a cluster of Cluster API, whose VMIs are requested instead of marked.
func onClusterAPI(runs map[string]scriptedRun) map[string]scriptedRun {
	for name, run := range runs {
		runs[name] = scriptedRun{want: run.want, script: func(s *fakeRun) {
			s.user.Clusters = map[string]*MachineOwner{"tenant": {}}
			for name, vmi := range s.infra.VMIs {
				vmi.Labels[providerLabel], vmi.Status.EvacuationNodeName = name, ""
				vmi.Annotations[RequestAnnotation] = fmt.Sprintf(`{"vmiUID":%q,"host":"host"}`, vmi.UID)
				s.user.Machines[name].OwnerReferences = []metav1.OwnerReference{{Name: "set", Controller: new(true)}}
			}
			s.first = s.user
			s.tick()
			run.script(s)
		}}
	}
	return runs
}

func (s *fakeRun) markA() {
	edit(s, &s.infra.VMIs, "pool-a", func(v *kubevirtv1.VirtualMachineInstance) { v.Status.EvacuationNodeName = "host" })
}

func (s *fakeRun) setRequest(request string) {
	edit(s, &s.infra.VMIs, "pool-a", func(v *kubevirtv1.VirtualMachineInstance) { v.Annotations[RequestAnnotation] = request })
}

func (s *fakeRun) annotateMachine(key string) {
	edit(s, &s.user.Machines, "pool-a", func(m *Machine) { m.Annotations[key] = "" })
}

func TestPromisesToClusterAPI(t *testing.T) {
	const notAsked, provider, exposed = "not marked or requested", "for Cluster API's provider", "before its Node was back"
	shieldAndRestart := func(s *fakeRun) { s.annotateMachine(skipRemediation); s.restartA() }
	reboot := func(s *fakeRun) {
		edit(s, &s.user.Nodes, "node-pool-a", func(n *corev1.Node) { n.Status.NodeInfo.BootID = "second" })
	}
	unannotate := func(s *fakeRun, left string) {
		s.prepare("pool-a")
		s.call("patch", "machines", "pool-a", `{"metadata":{"annotations":{"any":null}}}`, `{"metadata":{"annotations":{"`+left+`":""}}}`)
	}
	controlPlane := func(s *fakeRun) {
		edit(s, &s.user.Machines, "pool-a", func(m *Machine) { m.Labels["cluster.x-k8s.io/control-plane"] = "" })
	}
	patchWhileMarked := func(patch string) func(*fakeRun) {
		return func(s *fakeRun) { s.markA(); s.prepare("pool-a"); s.call("patch", "machines", "pool-a", patch, "") }
	}
	expectViolations(t, onClusterAPI(map[string]scriptedRun{
		"a requested deletion":                                     {func(s *fakeRun) { s.prepare("pool-a"); s.deleteA() }, ""},
		"a withdrawn request":                                      {func(s *fakeRun) { s.setRequest(""); s.cordon("pool-a") }, notAsked},
		"a request for an earlier VMI":                             {func(s *fakeRun) { s.setRequest(`{"vmiUID":"older","host":"host"}`); s.cordon("pool-a") }, notAsked},
		"a request for another host":                               {func(s *fakeRun) { s.setRequest(`{"vmiUID":"vmi-pool-a","host":"other"}`); s.cordon("pool-a") }, notAsked},
		"a cordon after a mark":                                    {func(s *fakeRun) { s.markA(); s.cordon("pool-a") }, provider},
		"a detachment after a mark":                                {patchWhileMarked(`{"metadata":{"labels":{"any":null}}}`), provider},
		"an exemption after a mark":                                {patchWhileMarked(`{"metadata":{"annotations":{"` + skipRemediation + `":""}}}`), provider},
		"a reattachment after a mark":                              {patchWhileMarked(`{"metadata":{"labels":{"any":"back"},"annotations":null}}`), ""},
		"a mark after the read":                                    {func(s *fakeRun) { s.prepare("pool-a"); s.markA(); s.deleteA() }, ""},
		"a scaled deployment":                                      {func(s *fakeRun) { s.call("patch", "machinedeployments", "pool", `{"spec":{"replicas":3}}`, "") }, "a pool's replicas"},
		"a scaled set":                                             {func(s *fakeRun) { s.call("patch", "machinesets/scale", "set", `{"spec":{"replicas":3}}`, "") }, "a pool's replicas"},
		"a deleted control-plane Machine":                          {func(s *fakeRun) { controlPlane(s); s.prepare("pool-a"); s.deleteA() }, "control-plane Machine"},
		"a restarted control-plane Machine":                        {func(s *fakeRun) { controlPlane(s); shieldAndRestart(s) }, ""},
		"a restart without an exemption":                           {(*fakeRun).restartA, "before its Machine was exempt"},
		"an exemption that is removed at once":                     {func(s *fakeRun) { shieldAndRestart(s); unannotate(s, "other") }, exposed},
		"an exemption that is removed while the Node is not Ready": {func(s *fakeRun) { shieldAndRestart(s); reboot(s); s.silence("pool-a"); unannotate(s, "other") }, exposed},
		"an exemption that is removed once the Node is back":       {func(s *fakeRun) { shieldAndRestart(s); reboot(s); unannotate(s, "other") }, ""},
		"another annotation that is removed at once":               {func(s *fakeRun) { shieldAndRestart(s); unannotate(s, skipRemediation) }, ""},
		"a remediation in spite of the exemption": {func(s *fakeRun) {
			shieldAndRestart(s)
			edit(s, &s.user.Machines, "pool-a", func(m *Machine) { m.Status.Conditions = []struct{ Type string }{{"OwnerRemediated"}} })
		}, "had Machine pool-a remediated"},
		"no live read of the Cluster": {func(s *fakeRun) {
			s.prepare("pool-a")
			s.calls = s.calls[:len(s.calls)-1]
			s.deleteA()
		}, "without a live read"},
	}))
}

func TestEveryFormOfPause(t *testing.T) {
	const paused = "while it was paused"
	with := func(key string) string {
		return `{"metadata":{"annotations":{"` + key + `":""}},"spec":{"replicas":2}}`
	}
	const specPaused = `{"spec":{"paused":true,"replicas":2}}`
	cordonUnder := func(name, owner string) func(*fakeRun) {
		return func(s *fakeRun) {
			owners := map[string]*map[string]*MachineOwner{"tenant": &s.user.Clusters, "pool": &s.user.Deployments, "set": &s.user.Sets, "other-set": &s.user.Sets}
			put(s, owners[name], name, decode[MachineOwner]([]byte(owner)))
			s.cordon("pool-a")
		}
	}
	expectViolations(t, onClusterAPI(map[string]scriptedRun{
		"the Cluster's spec":           {cordonUnder("tenant", specPaused), paused},
		"theirs on the Cluster":        {cordonUnder("tenant", with(clusterAPIPaused)), paused},
		"ours on the Cluster":          {cordonUnder("tenant", with(PausedAnnotation)), paused},
		"the deployment's spec":        {cordonUnder("pool", specPaused), paused},
		"theirs on the deployment":     {cordonUnder("pool", with(clusterAPIPaused)), paused},
		"ours on the deployment":       {cordonUnder("pool", with(PausedAnnotation)), paused},
		"theirs on the set":            {cordonUnder("set", with(clusterAPIPaused)), paused},
		"ours, left over on the set":   {cordonUnder("set", with(PausedAnnotation)), ""},
		"theirs on another pool's set": {cordonUnder("other-set", with(clusterAPIPaused)), ""},
		"theirs on the Machine":        {func(s *fakeRun) { s.annotateMachine(clusterAPIPaused); s.cordon("pool-a") }, paused},
		"theirs on the KubevirtMachine": {func(s *fakeRun) {
			put(s, &s.user.KubevirtMachines, "pool-a", decode[Machine]([]byte(with(clusterAPIPaused))))
			s.cordon("pool-a")
		}, paused},
		"ours on the Node": {func(s *fakeRun) {
			edit(s, &s.user.Nodes, "node-pool-a", func(n *corev1.Node) { n.Annotations[PausedAnnotation] = "" })
			s.cordon("pool-a")
		}, paused},
		"ours on the Namespace": {func(s *fakeRun) {
			put(s, &s.user.Namespaces, "kube-system", decode[corev1.Namespace]([]byte(with(PausedAnnotation))))
			s.cordon("pool-a")
		}, paused},
	}))
}

func TestTheStateAtACutIsExactWhateverWasSeenFirst(t *testing.T) {
	g := NewWithT(t)
	named := func(name string, revision, seenAt int64) change[string] {
		return change[string]{revision: revision, seenAt: time.Unix(seenAt, 0), apply: func(state *string) { *state += name }}
	}
	// The management cluster's watch lags, so its change B is seen after c, which came after the cut.
	user := []change[string]{named("a", 10, 2), named("b", 11, 3), named("c", 13, 4)}
	management := []change[string]{named("A", 500, 1), named("B", 501, 5), named("C", 901, 6)}
	at := cut{user: 12, management: 900}

	states := replay(interleave(user, management, []cut{at}))

	g.Expect(states.until(at.revision()).last()).To(Equal("AabB"))
	g.Expect(states.last()).To(Equal("AabBcC"))
}
