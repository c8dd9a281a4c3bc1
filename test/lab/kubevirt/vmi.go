package kubevirt

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/test/lab/knob"
	"github.com/evacuator/evacuator/test/lab/kubelet"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

// These are newer than the Go types.
const (
	// vmiFinalizer holds a VMI until it has ended and its pods are gone.
	vmiFinalizer = "kubevirt.io/foregroundDeleteVirtualMachine"

	evictionRequested kubevirtv1.VirtualMachineInstanceConditionType = "EvictionRequested"
)

func (s *simulation) addVMIs() error {
	return s.Controller("vmi").
		For(&kubevirtv1.VirtualMachineInstance{}, builder.OnlyMetadata).
		Owns(&corev1.Pod{}, builder.OnlyMetadata).
		Complete(simulator.Reconciler(s.Cluster, s.syncVMI))
}

func (s *simulation) syncVMI(ctx context.Context, vmi *kubevirtv1.VirtualMachineInstance) (reconcile.Result, error) {
	if knob.On(vmi, knob.Frozen) {
		return reconcile.Result{}, nil
	}
	var pods corev1.PodList
	err := s.List(ctx, &pods, client.InNamespace(vmi.Namespace), client.MatchingLabels{kubevirtv1.CreatedByLabel: string(vmi.UID)})
	if err != nil {
		return reconcile.Result{}, err
	}
	launcher, err := s.syncLaunchers(ctx, vmi, pods.Items)
	if apierrors.IsForbidden(err) && vmi.Status.Phase == kubevirtv1.Pending {
		// A quota or a policy refuses the pod. The VMI stays Pending.
		refusal := condition{
			Type: kubevirtv1.VirtualMachineInstanceSynchronized, Status: corev1.ConditionFalse,
			Reason: "FailedCreate", Message: "failed to create virtual machine pod: " + err.Error(),
		}
		return reconcile.Result{RequeueAfter: pollInterval}, s.Change(ctx, vmi, func() { s.setConditions(vmi, nil, refusal) })
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	crashed, err := s.crashed(ctx, vmi, launcher)
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, s.Change(ctx, vmi, func() {
		advancePhase(vmi, launcher, crashed)
		s.setConditions(vmi, launcher)
		if vmi.IsFinal() && len(pods.Items) == 0 {
			controllerutil.RemoveFinalizer(vmi, vmiFinalizer)
		}
	})
}

// syncLaunchers creates or deletes the VMI's pods, and returns the one that the guest runs in, if any.
func (s *simulation) syncLaunchers(ctx context.Context, vmi *kubevirtv1.VirtualMachineInstance, pods []corev1.Pod) (*corev1.Pod, error) {
	var launcher *corev1.Pod
	for i := range pods {
		if pods[i].Name == currentLauncherName(vmi) {
			launcher = &pods[i]
		}
		if vmi.DeletionTimestamp != nil {
			if err := s.Remove(ctx, &pods[i]); err != nil {
				return nil, err
			}
		}
	}
	switch {
	case vmi.DeletionTimestamp != nil:
		return launcher, nil
	case launcher == nil && vmi.Status.Phase == kubevirtv1.Pending:
		launcher = newLauncher(vmi)
		return launcher, s.Create(ctx, launcher)
	case launcher != nil && vmi.IsRunning():
		return launcher, s.Change(ctx, launcher, func() { launcher.Labels[kubevirtv1.NodeNameLabel] = launcher.Spec.NodeName })
	default:
		return launcher, nil
	}
}

// advancePhase takes one step at a time, so that a watcher sees every phase.
func advancePhase(vmi *kubevirtv1.VirtualMachineInstance, launcher *corev1.Pod, crashed bool) {
	switch {
	case vmi.IsFinal():
	case launcher == nil || kubelet.PodFinished(launcher):
		shutDown := vmi.IsRunning() && !crashed
		vmi.Status.Phase = kubevirtv1.Failed
		if shutDown {
			vmi.Status.Phase = kubevirtv1.Succeeded
		}
	case vmi.Status.Phase == kubevirtv1.Pending:
		vmi.Status.Phase = kubevirtv1.Scheduling
	case vmi.Status.Phase == kubevirtv1.Scheduling && kubelet.PodReady(launcher):
		vmi.Status.Phase = kubevirtv1.Scheduled
		setHost(vmi, launcher.Spec.NodeName)
	case vmi.Status.Phase == kubevirtv1.Scheduled:
		vmi.Status.Phase = kubevirtv1.Running
	}
}

// crashed reports whether a guest has ended without shutting down. It does shut down when its pod is
// evicted or deleted, unless its host is down and the pod was removed by force.
func (s *simulation) crashed(ctx context.Context, vmi *kubevirtv1.VirtualMachineInstance, launcher *corev1.Pod) (bool, error) {
	if launcher != nil || !vmi.IsRunning() {
		return launcher != nil && launcher.Status.Phase == corev1.PodFailed, nil
	}
	host, err := simulator.Find[corev1.Node](ctx, s, "", vmi.Status.NodeName)
	return !kubelet.NodeReady(host), err
}

func setHost(vmi *kubevirtv1.VirtualMachineInstance, host string) {
	vmi.Status.NodeName = host
	metav1.SetMetaDataLabel(&vmi.ObjectMeta, kubevirtv1.NodeNameLabel, host)
}

type condition = kubevirtv1.VirtualMachineInstanceCondition

// unschedulable returns the scheduler's verdict on a pod that it has found no host for, and otherwise nil.
func unschedulable(pod *corev1.Pod) *condition {
	if pod == nil {
		return nil
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return &condition{Type: kubevirtv1.VirtualMachineInstanceConditionType(c.Type), Status: c.Status, Reason: c.Reason, Message: c.Message}
		}
	}
	return nil
}

func readyCondition(vmi *kubevirtv1.VirtualMachineInstance, launcher *corev1.Pod) condition {
	ready := condition{Type: kubevirtv1.VirtualMachineInstanceReady, Status: corev1.ConditionFalse}
	switch {
	case launcher == nil:
		ready.Reason = kubevirtv1.PodNotExistsReason
	case launcher.DeletionTimestamp != nil || kubelet.PodFinished(launcher):
		ready.Reason = kubevirtv1.PodTerminatingReason
	case !vmi.IsRunning():
		ready.Reason = kubevirtv1.GuestNotRunningReason
	case kubelet.PodReady(launcher):
		ready.Status = corev1.ConditionTrue
	}
	return ready
}

func (s *simulation) setConditions(vmi *kubevirtv1.VirtualMachineInstance, launcher *corev1.Pod, more ...condition) {
	conditions := append([]condition{readyCondition(vmi, launcher)}, more...)
	if verdict := unschedulable(launcher); verdict != nil {
		conditions = append(conditions, *verdict)
	}
	if vmi.Status.NodeName != "" {
		migratable := condition{Type: kubevirtv1.VirtualMachineInstanceIsMigratable, Status: corev1.ConditionTrue}
		if !knob.On(vmi, knob.Migratable) {
			migratable.Status, migratable.Reason = corev1.ConditionFalse, kubevirtv1.VirtualMachineInstanceReasonDisksNotMigratable
			migratable.Message = "the root disk is not on shared storage"
		}
		conditions = append(conditions, migratable)
	}
	if vmi.IsMarkedForEviction() && !s.NoEvacuateCancel {
		conditions = append(conditions, condition{Type: evictionRequested, Status: corev1.ConditionTrue})
	}

	for i := range conditions {
		c := &conditions[i]
		c.LastTransitionTime = metav1.Now()
		if j := slices.IndexFunc(vmi.Status.Conditions, func(old condition) bool { return old.Type == c.Type && old.Status == c.Status }); j >= 0 {
			c.LastTransitionTime = vmi.Status.Conditions[j].LastTransitionTime
		}
	}
	vmi.Status.Conditions = conditions
}
