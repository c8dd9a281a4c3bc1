package kubelet

import (
	"context"
	"fmt"
	"strings"
	"sync"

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
		WatchesRawSource(tenant.NodeEvents()).
		Complete(&guests{Tenant: tenant})
	if err != nil {
		return err
	}
	return addPods(tenant.User)
}

type guests struct {
	simulator.Tenant
	timers simulator.Timers
	boots  sync.Map // VMI name to its latest boot
}

// boot is one start of a guest's kubelet.
type boot struct {
	id       string // the VMI's UID, which a migration keeps and a restart does not
	nodeName string
}

func (g *guests) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	vmi, err := simulator.Find[kubevirtv1.VirtualMachineInstance](ctx, g.Infra, g.InfraNamespace, req.Name)
	if err != nil {
		return reconcile.Result{}, err
	}
	var result reconcile.Result
	alive := vmi != nil && vmi.IsRunning() && vmi.Annotations[knob.Joins] == g.Name && !knob.On(vmi, knob.NeverBoots)
	if alive {
		if result.RequeueAfter, err = g.timers.RemainingOfKnob(vmi, knob.BootDelay); err != nil {
			return reconcile.Result{}, err
		}
		alive = result.RequeueAfter == 0
	}
	if alive {
		if err := g.register(ctx, vmi); err != nil {
			return reconcile.Result{}, err
		}
	}
	return result, g.report(ctx, req.Name, alive)
}

// register creates the Node once per boot. Like a real kubelet, it takes over a
// Node that exists, and does not bring back one that is deleted under it.
func (g *guests) register(ctx context.Context, vmi *kubevirtv1.VirtualMachineInstance) error {
	current := boot{id: string(vmi.UID), nodeName: knob.NodeName(vmi)}
	if latest, _ := g.boots.Load(vmi.Name); latest == current {
		return nil
	}
	nodeLabels, err := labels.ConvertSelectorToLabelsMap(vmi.Annotations[knob.NodeLabels])
	if err != nil {
		return fmt.Errorf("annotation %s: %w", knob.NodeLabels, err)
	}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name:        current.nodeName,
		Labels:      labels.Merge(nodeLabels, labels.Set{corev1.LabelHostname: current.nodeName, corev1.LabelOSStable: "linux"}),
		Annotations: map[string]string{simulator.GuestOf: vmi.Name},
	}}
	if node.Spec.Taints, err = parseTaints(vmi.Annotations[knob.NodeTaints]); err != nil {
		return fmt.Errorf("annotation %s: %w", knob.NodeTaints, err)
	}
	if !knob.On(vmi, knob.NoCloudProvider) {
		node.Spec.ProviderID = ProviderIDPrefix + vmi.Name
	}
	node.Status.NodeInfo.BootID = current.id
	setNodeStatus(node, true)
	if err := g.User.Create(ctx, node); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	g.boots.Store(vmi.Name, current)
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

// report updates the status of the Node that the VMI last registered.
func (g *guests) report(ctx context.Context, vmiName string, alive bool) error {
	stored, ok := g.boots.Load(vmiName)
	if !ok {
		return nil
	}
	latest := stored.(boot)
	node, err := simulator.Find[corev1.Node](ctx, g.User, "", latest.nodeName)
	if node == nil {
		return err
	}
	return g.User.ChangeStatus(ctx, node, func() {
		node.Status.NodeInfo.BootID = latest.id
		setNodeStatus(node, alive && !knob.On(node, knob.NotReady))
	})
}
