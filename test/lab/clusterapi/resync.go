package clusterapi

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/test/lab/knob"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

const (
	// The provider's labels on a VMI, which name its KubevirtMachine.
	machineNameLabel      = "capk.cluster.x-k8s.io/kubevirt-machine-name"
	machineNamespaceLabel = "capk.cluster.x-k8s.io/kubevirt-machine-namespace"

	vmiStateAnnotation = knob.Prefix + "vmi-state"

	// vmiAddress is every VMI's. The provider waits for one, and only copies it.
	vmiAddress = "127.1.0.0"
)

// addResync spares the tests a wait. The provider watches no VMIs, and so takes up to a minute to
// notice that one is Ready or marked. This annotates the KubevirtMachine at once, an event which the
// provider treats like its resync: it ignores both while the KubevirtMachine is paused.
func addResync(tenant simulator.Tenant, management client.Writer) error {
	return tenant.User.Controller("provider-resync").
		WatchesRawSource(tenant.InfraEvents(kubevirtv1.VirtualMachineInstanceGroupVersionKind)).
		Complete(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
			vmi, err := simulator.Find[kubevirtv1.VirtualMachineInstance](ctx, tenant.Infra, tenant.InfraNamespace, req.Name)
			if vmi == nil || !vmi.IsRunning() || vmi.Labels[machineNameLabel] == "" || vmi.Annotations[knob.Joins] != tenant.Name {
				return reconcile.Result{}, err
			}
			if len(vmi.Status.Interfaces) == 0 {
				return reconcile.Result{}, tenant.Infra.Change(ctx, vmi, func() {
					vmi.Status.Interfaces = []kubevirtv1.VirtualMachineInstanceNetworkInterface{{IP: vmiAddress, IPs: []string{vmiAddress}}}
				})
			}
			machine := Object(KubevirtMachineKind, vmi.Labels[machineNamespaceLabel], vmi.Labels[machineNameLabel])
			patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, vmiStateAnnotation, stateOf(vmi))
			return reconcile.Result{}, client.IgnoreNotFound(management.Patch(ctx, machine, client.RawPatch(types.MergePatchType, patch)))
		}))
}

// stateOf holds all that the provider acts on.
func stateOf(vmi *kubevirtv1.VirtualMachineInstance) string {
	ready := slices.ContainsFunc(vmi.Status.Conditions, func(c kubevirtv1.VirtualMachineInstanceCondition) bool {
		return c.Type == kubevirtv1.VirtualMachineInstanceReady && c.Status == corev1.ConditionTrue
	})
	return fmt.Sprintf("uid=%s ready=%t marked=%t", vmi.UID, ready, vmi.IsMarkedForEviction())
}
