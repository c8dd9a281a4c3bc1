package kubelet

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/test/lab/knob"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

// AddHosts gives a kubelet to every Node that is created in the infra cluster.
func AddHosts(infra *simulator.Cluster) error {
	h := &hosts{Cluster: infra}
	err := infra.Controller("host").
		For(&corev1.Node{}, builder.OnlyMetadata).
		Complete(simulator.Reconciler(infra, h.sync))
	if err != nil {
		return err
	}
	return addPods(infra)
}

type hosts struct {
	*simulator.Cluster
	timers simulator.Timers
	boots  sync.Map // a host's UID to its boot ID, while it is on
}

func (h *hosts) sync(ctx context.Context, host *corev1.Node) (reconcile.Result, error) {
	if !HostOff(host) {
		bootID, _ := h.boots.LoadOrStore(host.UID, string(uuid.NewUUID()))
		return reconcile.Result{}, h.ChangeStatus(ctx, host, func() {
			host.Status.NodeInfo.BootID = bootID.(string)
			setNodeStatus(host, true, 0)
		})
	}
	h.boots.Delete(host.UID)
	if err := h.ChangeStatus(ctx, host, func() { setNodeStatus(host, false, 0) }); err != nil || !knob.Has(host, knob.Reboot) {
		return reconcile.Result{}, err
	}
	if wait, err := h.timers.RemainingOfKnob(host, knob.Reboot); wait > 0 || err != nil {
		return reconcile.Result{RequeueAfter: wait}, err
	}
	if err := h.Change(ctx, host, func() { delete(host.Annotations, knob.Reboot) }); err != nil {
		return reconcile.Result{}, err
	}
	h.timers.Reset(host, knob.Reboot)
	return reconcile.Result{}, nil
}
