package kubelet

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/test/lab/knob"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

// ProviderIDPrefix is followed by the VMI's name in a guest's provider ID.
const ProviderIDPrefix = "kubevirt://"

// AddGuests gives a kubelet to every VMI that joins the tenant.
func AddGuests(tenant simulator.Tenant) error {
	err := tenant.User.Controller("guest").
		WatchesRawSource(tenant.InfraEvents(kubevirtv1.VirtualMachineInstanceGroupVersionKind)).
		WatchesRawSource(tenant.HostEvents()).
		WatchesRawSource(tenant.NodeEvents()).
		Complete(&guests{Tenant: tenant})
	if err != nil {
		return err
	}
	return addPods(tenant.User)
}

type guests struct {
	simulator.Tenant
	timers    simulator.Timers
	byName    sync.Map // a VM's name to its *guest, which only that name's reconcile touches
	addresses atomic.Uint32
}

// guest is what a VM remembers. It keeps its address over a restart.
type guest struct {
	address string
	boot
}

// boot is one start of a guest's kubelet.
type boot struct {
	id               string // the VMI's UID, which a migration keeps and a restart does not
	nodeName         string
	registered       bool
	host, hostBootID string
	lostPower        bool
	noHeartbeats     bool
	// migratedAt is zero until the first migration.
	migratedAt, renewedAt time.Time
	clockOffset           time.Duration
}

func (g *guests) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	vmi, err := simulator.Find[kubevirtv1.VirtualMachineInstance](ctx, g.Infra, g.InfraNamespace, req.Name)
	if err != nil {
		return reconcile.Result{}, err
	}
	stored, _ := g.byName.LoadOrStore(req.Name, &guest{})
	vm := stored.(*guest)
	if vmi == nil || !vmi.IsRunning() || vmi.Annotations[knob.Joins] != g.Name || knob.On(vmi, knob.NeverBoots) {
		return reconcile.Result{}, g.report(ctx, vm, false)
	}
	if wait, err := g.timers.RemainingOfKnob(vmi, knob.BootDelay); err != nil {
		return reconcile.Result{}, err
	} else if wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, g.report(ctx, vm, false)
	}
	return g.run(ctx, vm, vmi)
}

// run keeps the Node of a guest that has booted.
func (g *guests) run(ctx context.Context, vm *guest, vmi *kubevirtv1.VirtualMachineInstance) (result reconcile.Result, err error) {
	if vm.id != string(vmi.UID) {
		vm.boot = boot{id: string(vmi.UID), nodeName: knob.NodeName(vmi)}
	}
	if vm.clockOffset, err = knob.Duration(vmi, knob.ClockOffset); err != nil {
		return result, err
	}
	alive, err := g.followHost(ctx, vm, vmi)
	if err != nil {
		return result, err
	}
	if !vm.migratedAt.IsZero() && knob.Has(vmi, knob.MigrationCutsOff) {
		if result.RequeueAfter, err = g.timers.RemainingOfKnob(vmi, knob.MigrationCutsOff); result.RequeueAfter > 0 || err != nil {
			return result, err // the Node keeps its status until the silence is noticed
		}
		alive = false
	}
	if alive && !vm.registered {
		if err := g.register(ctx, vm, vmi); err != nil {
			return result, err
		}
	}
	if alive && !vm.noHeartbeats {
		result.RequeueAfter = vm.renewInterval()
	}
	return result, g.report(ctx, vm, alive)
}

// followHost notes a migration, and reports whether the host has had power ever since the guest got there.
func (g *guests) followHost(ctx context.Context, vm *guest, vmi *kubevirtv1.VirtualMachineInstance) (bool, error) {
	host, err := simulator.Find[corev1.Node](ctx, g.Infra, "", vmi.Status.NodeName)
	if err != nil {
		return false, err
	}
	arrived := vm.host != vmi.Status.NodeName
	migrated := arrived && vm.host != ""
	if migrated {
		vm.migratedAt = time.Now()
	}
	vm.host = vmi.Status.NodeName
	if vm.address == "" || migrated && knob.On(vmi, knob.MigrationChangesAddress) {
		// On loopback, because an API server dials a Node's address for logs and exec.
		n := g.addresses.Add(1)
		vm.address = fmt.Sprintf("127.1.%d.%d", n/256, n%256)
	}
	if host == nil {
		return !vm.lostPower, nil // deleting a Node stops no machine
	}
	vm.noHeartbeats = knob.On(host, knob.NoHeartbeats)
	if arrived {
		vm.hostBootID = host.Status.NodeInfo.BootID
	}
	vm.lostPower = vm.lostPower || HostOff(host) || host.Status.NodeInfo.BootID != vm.hostBootID
	return !vm.lostPower, nil
}

// register creates the Node. Like a real kubelet, which does so once per boot, it takes over a
// Node that exists, and does not bring back one that is deleted under it.
func (g *guests) register(ctx context.Context, vm *guest, vmi *kubevirtv1.VirtualMachineInstance) error {
	nodeLabels, err := labels.ConvertSelectorToLabelsMap(vmi.Annotations[knob.NodeLabels])
	if err != nil {
		return fmt.Errorf("annotation %s: %w", knob.NodeLabels, err)
	}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name:        vm.nodeName,
		Labels:      labels.Merge(nodeLabels, labels.Set{corev1.LabelHostname: vm.nodeName, corev1.LabelOSStable: "linux"}),
		Annotations: map[string]string{simulator.GuestOf: vmi.Name},
	}}
	if node.Spec.Taints, err = parseTaints(vmi.Annotations[knob.NodeTaints]); err != nil {
		return fmt.Errorf("annotation %s: %w", knob.NodeTaints, err)
	}
	if !knob.On(vmi, knob.NoCloudProvider) {
		node.Spec.ProviderID = ProviderIDPrefix + vmi.Name
	}
	vm.setStatus(node, true)
	if err := g.User.Create(ctx, node); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	vm.registered = true
	return nil
}

// parseTaints reads the format of the kubelet's --register-with-taints.
func parseTaints(list string) ([]corev1.Taint, error) {
	var taints []corev1.Taint
	for text := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		keyAndValue, effect, found := strings.Cut(text, ":")
		if !found {
			return nil, fmt.Errorf("the taint %q has no effect, such as :NoSchedule", text)
		}
		key, value, _ := strings.Cut(keyAndValue, "=")
		taints = append(taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	return taints, nil
}

// report updates the status and the Lease of the Node that the guest last registered.
func (g *guests) report(ctx context.Context, vm *guest, alive bool) error {
	if vm.nodeName == "" {
		return nil
	}
	node, err := simulator.Find[corev1.Node](ctx, g.User, "", vm.nodeName)
	if node == nil || !alive && knob.On(node, knob.SilenceUnnoticed) {
		return err
	}
	alive = alive && !knob.On(node, knob.NotReady)
	if err := g.User.ChangeStatus(ctx, node, func() { vm.setStatus(node, alive) }); err != nil || !alive {
		return err
	}
	return g.renewLease(ctx, vm, node)
}

func (vm *guest) setStatus(node *corev1.Node, alive bool) {
	if alive {
		if node.Status.NodeInfo.BootID != vm.id {
			// A kubelet that starts reports anew, also if its Node never turned NotReady.
			node.Status.Conditions = slices.DeleteFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
		}
		node.Status.NodeInfo.BootID = vm.id
		node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: vm.address}}
	}
	setNodeStatus(node, alive, vm.clockOffset)
}
