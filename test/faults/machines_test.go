package faults

import (
	"errors"
	"fmt"
	"time"

	machinev1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/faults/watcher"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/clusterapi"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// This file has what a script must do differently for each Machine API.

// machineObject names an object of the site's Machine API, which is in site.Management.
func (s *site) machineObject(kind, name string) *unstructured.Unstructured {
	switch {
	case !s.usesClusterAPI():
		return clusterapi.Object(machinev1.SchemeGroupVersion.WithKind(kind), fixture.MachineNamespace, name)
	case kind == clusterapi.KubevirtMachineKind.Kind:
		return clusterapi.Object(clusterapi.KubevirtMachineKind, s.Managed.Namespace, name)
	default:
		return clusterapi.Object(clusterv1.GroupVersion.WithKind(kind), s.Managed.Namespace, name)
	}
}

// scaler returns the object that has the pool's replicas, or nil.
func (p *scenarioRun) scaler() client.Object {
	switch {
	case p.scenario.withoutMachines || p.scenario.controlPlane:
		return nil
	case p.scenario.inPlace:
		return p.site.machineObject("MachineSet", p.pool.Name)
	default:
		return p.site.machineObject("MachineDeployment", p.pool.Name)
	}
}

// tryToAsk asks Evacuator to move a VMI: by a mark, or by a request where marks are for Cluster API's provider.
func (p *scenarioRun) tryToAsk(name string) error {
	if p.site.usesClusterAPI() {
		return p.request(name, nil)
	}
	return p.site.Mark(p.ctx, name)
}

// request keeps a request that is there. The deadline may be nil.
func (p *scenarioRun) request(name string, deadline *metav1.Time) error {
	vmi, err := p.site.VMI(p.ctx, name)
	if err != nil || watcher.Requested(vmi) {
		return err
	}
	request := fmt.Sprintf(`"vmiUID":%q,"host":%q,"at":%q`, vmi.UID, vmi.Status.NodeName, time.Now().UTC().Format(time.RFC3339))
	if deadline != nil {
		request += fmt.Sprintf(`,"deadline":%q`, deadline.UTC().Format(time.RFC3339))
	}
	return fixture.Annotate(p.ctx, p.site.Infra, vmi, watcher.RequestAnnotation, "{"+request+"}")
}

// ask does not cordon the VMIs' host, as when the descheduler evicts, so every new VMI has a host to go to.
func (p *scenarioRun) ask(vmis ...string) {
	for _, name := range vmis {
		p.must("asking to move "+name, func() error {
			if err := p.tryToAsk(name); err != nil {
				return err
			}
			// While its API server starts, KubeVirt refuses an eviction without a mark.
			if err := p.watcher.CatchUp(p.ctx); err != nil || p.watcher.EverAsked(name) {
				return err
			}
			return errors.New("it has no mark")
		})
	}
}

// withdraw removes the request, or calls KubeVirt's evacuate/cancel.
func (p *scenarioRun) withdraw(vmis ...string) {
	for _, name := range vmis {
		p.must("letting "+name+" stay", func() error {
			vmi, err := p.site.VMI(p.ctx, name)
			switch {
			case err != nil || !watcher.Asked(vmi):
				return client.IgnoreNotFound(err)
			case p.site.usesClusterAPI():
				return fixture.Annotate(p.ctx, p.site.Infra, vmi, watcher.RequestAnnotation, "")
			}
			return shared.infraCore.CoreV1().RESTClient().Put().
				AbsPath("/apis/subresources.kubevirt.io/v1/namespaces", vmi.Namespace, "virtualmachineinstances", name, "evacuate/cancel").
				Body(fmt.Appendf(nil, `{"evacuationNodeName":%q}`, vmi.Status.EvacuationNodeName)).Do(p.ctx).Error()
		})
	}
}

// recreateMachine deletes a Machine, and makes a new one of its name that no set counts.
func (p *scenarioRun) recreateMachine(name string) {
	objects := []*unstructured.Unstructured{p.site.machineObject("Machine", name)}
	if p.site.usesClusterAPI() {
		objects = append(objects, p.site.machineObject("KubevirtMachine", name))
	}
	for _, object := range objects {
		p.check(p.site.Management.Get(p.ctx, client.ObjectKeyFromObject(object), object))
	}
	p.check(p.site.Management.Delete(p.ctx, objects[0].DeepCopy()))
	p.await("the Machine to go", func(user watcher.User, _ watcher.Infra) bool { return user.Machines[name] == nil })

	for _, old := range objects {
		recreated := clusterapi.Object(old.GroupVersionKind(), old.GetNamespace(), name)
		recreated.SetLabels(p.meta("", name).Labels)
		recreated.Object["spec"] = old.Object["spec"]
		if p.site.usesClusterAPI() {
			unstructured.RemoveNestedField(recreated.Object, "spec", "providerID")
		} else {
			// machine-controller boots no Machine without an owner. Without the template hash label, that set leaves it alone.
			recreated.SetOwnerReferences(old.GetOwnerReferences())
			recreated.SetAnnotations(map[string]string{knob.NodeNamePrefix: old.GetAnnotations()[knob.NodeNamePrefix]})
		}
		p.check(p.site.Management.Create(p.ctx, recreated))
	}
}
