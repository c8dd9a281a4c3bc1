package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	machinev1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// waitTimeout limits each wait. It is long, since a whole evacuation takes minutes on a busy machine.
const waitTimeout = 4 * time.Minute

// scene holds the clusters and hosts of one test. Its methods fail the test on an error.
type scene struct {
	*WithT
	*fixture.Scenario
	t      *testing.T
	ctx    context.Context
	tenant *tenant
	// host is the one to empty, and otherHost has room for all its VMs.
	host, otherHost string
}

func newScene(t *testing.T, tenant *tenant) *scene {
	// The test's own context ends before the clean-up functions run, and they need one.
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	s := &scene{WithT: NewWithT(t), Scenario: tenant.Scenario(""), t: t, ctx: ctx, tenant: tenant}
	s.SetDefaultEventuallyTimeout(waitTimeout)
	s.SetDefaultEventuallyPollingInterval(200 * time.Millisecond)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("In the logs, this scenario is %s", s.Name)
		}
	})
	return s
}

func (s *scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) kubectl(args ...string) string {
	s.t.Helper()
	out, err := s.tenant.userAdmin().Kubectl(s.ctx, args...)
	s.must(err)
	return out
}

// pool is a pool with the members that it began with.
type pool struct {
	*fixture.Pool
	// leaving are on the host to empty.
	leaving, staying []fixture.Member
}

// workers describes a pool by its number of nodes on the host to empty and on the other host.
func (s *scene) workers(leaving, staying int) *fixture.PoolBuilder {
	builder := s.Pool("workers").On(s.host, leaving)
	if staying > 0 {
		builder.On(s.otherHost, staying)
	}
	return builder
}

func (s *scene) create(builder *fixture.PoolBuilder) *pool {
	s.t.Helper()
	created, err := builder.Create(s.ctx)
	s.must(err)
	members, err := created.Members(s.ctx)
	s.must(err)
	p := &pool{Pool: created}
	s.t.Cleanup(func() { s.must(created.Delete(s.ctx)) })
	for _, member := range members {
		if member.Host == s.host {
			p.leaving = append(p.leaving, member)
		} else {
			p.staying = append(p.staying, member)
		}
	}
	return p
}

func (s *scene) deploy(builder *fixture.AppBuilder) *fixture.App {
	s.t.Helper()
	app, err := builder.Create(s.ctx)
	s.must(err)
	s.t.Cleanup(func() { s.must(app.Delete(s.ctx)) })
	return app
}

// deployOn starts an application on one node. Its pods may later move to any other of the pool.
func (s *scene) deployOn(member fixture.Member, builder *fixture.AppBuilder) *fixture.App {
	s.t.Helper()
	s.kubectl("cordon", "--selector", fmt.Sprintf("%s=%s,%s!=%s", fixture.ScenarioLabel, s.Name, corev1.LabelHostname, member.Node))
	app := s.deploy(builder)
	s.kubectl("uncordon", "--selector", fixture.ScenarioLabel+"="+s.Name)
	return app
}

// policy makes a policy for the scenario's nodes from the YAML of its spec.
func (s *scene) policy(spec string) *v1alpha1.EvacuationPolicy {
	s.t.Helper()
	policy := &v1alpha1.EvacuationPolicy{ObjectMeta: metav1.ObjectMeta{Name: s.Name}}
	s.must(yaml.UnmarshalStrict([]byte(spec), &policy.Spec))
	policy.Spec.NodeSelector.MatchLabels = map[string]string{fixture.ScenarioLabel: s.Name}
	s.must(s.User.Create(s.ctx, policy))
	s.awaitPolicy(policy.Name)
	return policy
}

// awaitPolicy waits until the manager has seen a policy. Otherwise it could see a mark first, since
// marks come from the other cluster.
func (s *scene) awaitPolicy(name string) {
	s.t.Helper()
	s.Eventually(func(g Gomega) {
		var policy v1alpha1.EvacuationPolicy
		g.Expect(s.User.Get(s.ctx, client.ObjectKey{Name: name}, &policy)).To(Succeed())
		g.Expect(meta.IsStatusConditionTrue(policy.Status.Conditions, v1alpha1.ConditionReady)).To(BeTrue(), "%+v", policy.Status)
	}).Should(Succeed())
}

func (s *scene) patch(obj client.Object, format string, args ...any) {
	s.t.Helper()
	s.must(s.User.Patch(s.ctx, obj, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))))
}

// drain starts the real kubectl drain. The returned function waits for its success.
func (s *scene) drain() (wait func()) {
	ended := make(chan error, 1)
	go func() { ended <- s.tenant.infraAdmin().Drain(s.ctx, s.host) }()
	return func() {
		s.t.Helper()
		s.Eventually(ended).Should(Receive(Succeed()), "kubectl drain %s", s.host)
	}
}

// mark cordons the host and has KubeVirt mark the members' VMIs. That is the state after an admin has
// interrupted kubectl drain.
func (s *scene) mark(members ...fixture.Member) {
	s.t.Helper()
	s.must(s.Cordon(s.ctx, s.host))
	for _, member := range members {
		s.must(s.Mark(s.ctx, member.VMI))
	}
}

// clearMark calls KubeVirt's evacuate/cancel.
func (s *scene) clearMark(member fixture.Member) {
	s.t.Helper()
	path := fmt.Sprintf("/apis/subresources.kubevirt.io/v1/namespaces/%s/virtualmachineinstances/%s/evacuate/cancel", s.InfraNamespace, member.VMI)
	_, err := s.tenant.infraAdmin().KubectlWithInput(s.ctx, fmt.Sprintf(`{"evacuationNodeName":%q}`, member.Host), "replace", "--raw", path, "--filename=-")
	s.must(err)
}

func (s *scene) request(members ...fixture.Member) {
	s.t.Helper()
	for _, member := range members {
		s.must(s.Cordon(s.ctx, member.Host))
		vmi := s.vmi(member)
		request, err := json.Marshal(v1alpha1.Request{VMIUID: vmi.UID, Host: member.Host, At: metav1.Now()})
		s.must(err)
		s.must(fixture.Annotate(s.ctx, s.Infra, vmi, v1alpha1.RequestAnnotation, string(request)))
	}
}

func (s *scene) withdraw(member fixture.Member) {
	s.t.Helper()
	s.must(fixture.Annotate(s.ctx, s.Infra, s.vmi(member), v1alpha1.RequestAnnotation, ""))
}

// holdBoots keeps new guests from booting, so that a scenario can act meanwhile without a race.
func (s *scene) holdBoots(p *pool) {
	s.t.Helper()
	s.must(p.SetKnob(s.ctx, knob.NeverBoots, "true"))
}

func (s *scene) releaseBoots(p *pool) {
	s.t.Helper()
	s.must(p.SetKnob(s.ctx, knob.NeverBoots, ""))
	s.Eventually(func(g Gomega) {
		machines, err := p.ListMachines(s.ctx)
		g.Expect(err).NotTo(HaveOccurred())
		for _, machine := range machines {
			if machine.GetDeletionTimestamp() == nil && machine.Node == "" {
				vmi := &kubevirtv1.VirtualMachineInstance{ObjectMeta: metav1.ObjectMeta{Namespace: s.InfraNamespace, Name: machine.GetName()}}
				g.Expect(fixture.Annotate(s.ctx, s.Infra, vmi, knob.NeverBoots, "")).To(Succeed())
			}
		}
	}).Should(Succeed())
}

func (s *scene) vmi(member fixture.Member) *kubevirtv1.VirtualMachineInstance {
	s.t.Helper()
	vmi, err := s.VMI(s.ctx, member.VMI)
	s.must(err)
	return vmi
}

func (s *scene) vm(member fixture.Member) *kubevirtv1.VirtualMachine {
	return &kubevirtv1.VirtualMachine{ObjectMeta: metav1.ObjectMeta{Namespace: s.InfraNamespace, Name: member.VMI}}
}

func (s *scene) node(member fixture.Member) *corev1.Node {
	s.t.Helper()
	var node corev1.Node
	s.must(s.User.Get(s.ctx, client.ObjectKey{Name: member.Node}, &node))
	return &node
}

func (s *scene) machine(member fixture.Member) *machinev1.Machine {
	s.t.Helper()
	var machine machinev1.Machine
	s.must(s.User.Get(s.ctx, client.ObjectKey{Namespace: fixture.MachineNamespace, Name: member.VMI}, &machine))
	return &machine
}

func (s *scene) machineDeployment(p *pool) *machinev1.MachineDeployment {
	s.t.Helper()
	var deployment machinev1.MachineDeployment
	s.must(s.User.Get(s.ctx, client.ObjectKey{Namespace: fixture.MachineNamespace, Name: p.Name}, &deployment))
	return &deployment
}

// watch starts measuring a pool, and an application if one is given.
func (s *scene) watch(p *pool, app *fixture.App) (report func() harness.Report) {
	s.t.Helper()
	subject := harness.Subject{Nodes: client.MatchingLabels{fixture.PoolLabel: p.Name}}
	if s.hasMachines() {
		subject.Machines = subject.Nodes
	}
	if s.Managed != nil {
		subject.Machines, subject.Management = subject.Nodes, s.Management
	}
	if app != nil {
		subject.Pods = client.MatchingLabels{fixture.AppLabel: app.Name}
	}
	watcher, err := harness.Watch(s.ctx, s.User, subject)
	s.must(err)
	return func() harness.Report {
		s.t.Helper()
		report, err := watcher.Report(s.ctx)
		s.must(err)
		return report
	}
}

func (s *scene) hasMachines() bool {
	_, err := s.User.RESTMapper().RESTMapping(machinev1.SchemeGroupVersion.WithKind("Machine").GroupKind())
	return err == nil
}

// emptyCluster removes what a scenario has left in its user cluster, so that the next can use it.
func (s *scene) emptyCluster() {
	s.must(s.User.DeleteAllOf(s.ctx, &v1alpha1.EvacuationPolicy{}))
	s.Eventually(func(g Gomega) {
		var vms kubevirtv1.VirtualMachineList
		g.Expect(s.Infra.List(s.ctx, &vms, client.InNamespace(s.InfraNamespace))).To(Succeed())
		g.Expect(len(vms.Items)).To(BeZero(), "VMs left")
	}).Should(Succeed())
	s.must(s.User.DeleteAllOf(s.ctx, &corev1.Node{}))
	s.must(s.User.DeleteAllOf(s.ctx, &v1alpha1.Evacuation{}))
}

// machinesOf returns the names of the members' Machines, sorted as in a harness.Report.
func machinesOf(members ...fixture.Member) []string {
	var names []string
	for _, member := range members {
		names = append(names, member.VMI)
	}
	return slices.Sorted(slices.Values(names))
}
