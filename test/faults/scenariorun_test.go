package faults

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	kubevirtv1 "kubevirt.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/test/faults/watcher"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/clusterapi"
	"github.com/evacuator/evacuator/test/lab/knob"
)

const (
	// bootTime leaves a gap in which a second node could wrongly go.
	bootTime = "500ms"
	// podTime is how long a pod takes to start and to shut down. It leaves a gap in which a second replica, or the VM, could wrongly go.
	podTime = 500 * time.Millisecond
)

// scenarioRun is one scenario within a run. Its methods act as the infra admin and as the tenant.
type scenarioRun struct {
	*run
	scenario scenario
	place    *fixture.Scenario
	// hosts are the one that the pool starts on, and a spare one.
	hosts []string
	pool  *fixture.Pool
	// leaving are the names of the VMIs to ask for.
	leaving []string
}

func (p *scenarioRun) build(name string) {
	s := p.scenario
	p.place = p.site.Scenario(name)
	var err error
	p.hosts, err = p.place.AddHosts(p.ctx, 2)
	p.check(err)
	builder := p.place.Pool("pool").On(p.hosts[0], s.leaving+s.staying).Label(runLabel, p.name).NodeLabel(runLabel, p.name).Knob(knob.BootDelay, bootTime)
	switch {
	case s.controlPlane && s.withoutMachines:
		builder.ControlPlane()
	case s.controlPlane:
		builder.ControlPlaneMachines()
	case s.withoutMachines:
		builder.WithoutMachines()
	case s.inPlace:
		builder.InPlace()
	}
	if s.migratable {
		builder.Migratable().Knob(knob.MigrationDuration, bootTime)
	}
	if s.containerDiskRoot {
		builder.ContainerDiskRoot()
	}
	if s.pool != nil {
		s.pool(builder)
	}
	p.pool, err = builder.Create(p.ctx)
	p.check(err)
	if scaler := p.scaler(); scaler != nil {
		p.patchIn(p.site.Management, scaler, `{"metadata":{"labels":{%q:%q}}}`, runLabel, p.name)
	}
	members, err := p.pool.Members(p.ctx)
	p.check(err)
	for _, member := range members[:s.leaving] {
		p.leaving = append(p.leaving, member.VMI)
		p.addPod(member)
	}
	// The tenant has set this annotation, so Evacuator must not remove it when it undoes its own changes.
	p.patch(nodeNamed(members[0].Node), `{"metadata":{"annotations":{%q:"true"}}}`, watcher.NoScaleDownAnnotation)
	if s.workload != nil {
		s.workload(p, members)
	}
	if s.blocked {
		p.check(p.site.User.Create(p.ctx, p.disruptionBudget()))
	}
	if s.policy != "" {
		p.addPolicy()
	}
}

// retire keeps what the run leaves behind from costing CPU. To delete it would cost more.
func (p *scenarioRun) retire(ctx context.Context) (err error) {
	for _, host := range p.hosts {
		err = errors.Join(err, client.IgnoreNotFound(fixture.Annotate(ctx, p.site.Infra, nodeNamed(host), knob.NoHeartbeats, "true")))
	}
	if p.pool == nil || !p.site.usesClusterAPI() {
		return err
	}
	machines, listErr := p.pool.ListMachines(ctx)
	for _, machine := range machines {
		// The provider looks at each VM once a minute, unless it is paused.
		polled := p.site.machineObject(clusterapi.KubevirtMachineKind.Kind, machine.GetName())
		err = errors.Join(err, client.IgnoreNotFound(fixture.Annotate(ctx, p.site.Management, polled, clusterv1.PausedAnnotation, "true")))
	}
	return errors.Join(err, listErr)
}

func (p *scenarioRun) meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{runLabel: p.name, fixture.PoolLabel: p.pool.Name}}
}

func (p *scenarioRun) addPod(member fixture.Member) {
	pod := &corev1.Pod{
		ObjectMeta: p.meta(fixture.AppNamespace, "pod-"+member.VMI),
		Spec:       corev1.PodSpec{NodeName: member.Node, Containers: []corev1.Container{{Name: "main", Image: "never-pulled"}}},
	}
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, knob.ShutdownDelay, podTime.String())
	p.check(p.site.User.Create(p.ctx, pod))
	p.must("starting a pod", func() error {
		if err := p.site.User.Get(p.ctx, client.ObjectKeyFromObject(pod), pod); err != nil || harness.PodServes(pod) {
			return err
		}
		return errors.New("it is not Ready")
	})
}

func (p *scenarioRun) addPolicy() {
	spec := map[string]any{"deadline": "1h", "nodeSelector": map[string]any{"matchLabels": map[string]any{fixture.PoolLabel: p.pool.Name}}}
	var given map[string]any
	p.check(yaml.Unmarshal([]byte(p.scenario.policy), &given))
	maps.Copy(spec, given)
	policy := p.policy()
	policy.Object["spec"] = spec
	p.check(p.site.User.Create(p.ctx, policy))
}

func (p *scenarioRun) policy() *unstructured.Unstructured {
	policy := &unstructured.Unstructured{}
	policy.SetAPIVersion(watcher.Group + "/v1alpha1")
	policy.SetKind("EvacuationPolicy")
	policy.SetName(p.pool.Name)
	policy.SetLabels(map[string]string{runLabel: p.name})
	return policy
}

func (p *scenarioRun) disruptionBudget() *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: p.meta(fixture.AppNamespace, p.pool.Name),
		Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: new(intstr.FromInt(p.scenario.leaving)),
			Selector:     &metav1.LabelSelector{MatchLabels: map[string]string{fixture.PoolLabel: p.pool.Name}},
		},
	}
}

func (p *scenarioRun) vmiNamed(name string) *kubevirtv1.VirtualMachineInstance {
	return &kubevirtv1.VirtualMachineInstance{ObjectMeta: metav1.ObjectMeta{Namespace: p.site.InfraNamespace, Name: name}}
}

func nodeNamed(name string) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

// patch changes an object of the user cluster.
func (p *scenarioRun) patch(object client.Object, format string, args ...any) {
	p.patchIn(p.site.User, object, format, args...)
}

func (p *scenarioRun) patchIn(cluster client.Writer, object client.Object, format string, args ...any) {
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
	p.must("patching "+object.GetName(), func() error { return cluster.Patch(p.ctx, object, patch) })
}

// awaitEvacuations waits until each leaving VMI has an Evacuation that matches.
func (p *scenarioRun) awaitEvacuations(what string, matches func(*watcher.Evacuation) bool) {
	p.await(what, func(user watcher.User, _ watcher.Infra) bool {
		return harness.Count(user.EvacuationsOf(p.pool.Name), matches) >= len(p.leaving)
	})
}

// awaitBlockers waits until each leaving VMI's Evacuation has a matching blocker. It also returns if
// one has ended instead, which the comparison of the results then reports.
func (p *scenarioRun) awaitBlockers(matches func(reason string) bool) {
	p.awaitEvacuations("the Evacuations' blockers", func(r *watcher.Evacuation) bool { return matches(r.Status.Blocker.Reason) || r.Finished() })
}
