package kubevirt

import (
	"cmp"
	"context"
	"maps"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/test/lab/knob"
	"github.com/evacuator/evacuator/test/lab/kubelet"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

const (
	heartbeatInterval = time.Minute
	heartbeatTimeout  = 5 * time.Minute
	defaultCPUModel   = "Icelake-Server"
)

func (s *simulation) addHosts() error {
	return s.Controller("virt-handler").
		For(&corev1.Node{}, builder.OnlyMetadata).
		Complete(simulator.Reconciler(s.Cluster, s.syncHost))
}

// syncHost keeps the labels and the heartbeat that virt-handler writes on its host.
func (s *simulation) syncHost(ctx context.Context, host *corev1.Node) (reconcile.Result, error) {
	// A heartbeat that is missing counts as a very old one.
	heartbeat, _ := time.Parse(time.RFC3339, host.Annotations[kubevirtv1.VirtHandlerHeartbeat])
	switch {
	case knob.On(host, knob.NoHeartbeats):
		return reconcile.Result{}, nil
	case knob.Has(host, knob.Reboot):
		// virt-handler says so when it is stopped in an orderly way.
		return reconcile.Result{}, s.Change(ctx, host, func() { setSchedulable(host, false) })
	case kubelet.HostOff(host) || !kubelet.NodeReady(host):
		// Otherwise the label stays until virt-controller misses the heartbeat.
		if wait := heartbeatTimeout - time.Since(heartbeat); wait > 0 {
			return reconcile.Result{RequeueAfter: wait}, nil
		}
		return reconcile.Result{}, s.Change(ctx, host, func() { setSchedulable(host, false) })
	}

	delay, err := knob.Duration(host, knob.HandlerDelay)
	if err != nil {
		return reconcile.Result{}, err
	}
	starting := s.timers.Remaining(host, host.Status.NodeInfo.BootID, delay)
	err = s.Change(ctx, host, func() {
		if setSchedulable(host, starting == 0) || time.Since(heartbeat) >= heartbeatInterval {
			heartbeat = time.Now()
			metav1.SetMetaDataAnnotation(&host.ObjectMeta, kubevirtv1.VirtHandlerHeartbeat, heartbeat.UTC().Format(time.RFC3339))
		}
		setCPULabels(host)
	})
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: cmp.Or(starting, heartbeatInterval-time.Since(heartbeat))}, nil
}

func setSchedulable(host *corev1.Node, schedulable bool) (changed bool) {
	value := strconv.FormatBool(schedulable)
	changed = host.Labels[kubevirtv1.NodeSchedulable] != value
	metav1.SetMetaDataLabel(&host.ObjectMeta, kubevirtv1.NodeSchedulable, value)
	return changed
}

func setCPULabels(host *corev1.Node) {
	maps.DeleteFunc(host.Labels, func(key, _ string) bool {
		return strings.HasPrefix(key, kubevirtv1.HostModelCPULabel) || strings.HasPrefix(key, kubevirtv1.SupportedHostModelMigrationCPU)
	})
	models := strings.Split(cmp.Or(host.Annotations[knob.CPUModels], defaultCPUModel), ",")
	host.Labels[kubevirtv1.HostModelCPULabel+models[0]] = "true"
	for _, model := range models {
		host.Labels[kubevirtv1.SupportedHostModelMigrationCPU+model] = "true"
	}
}
