package kubelet

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evacuator/evacuator/test/lab/knob"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

// PodReady reports whether a pod exists and is Ready.
func PodReady(pod *corev1.Pod) bool {
	return pod != nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// PodFinished reports whether a pod has succeeded or failed.
func PodFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

type pods struct {
	*simulator.Cluster
	timers   simulator.Timers
	boots    sync.Map // a pod's UID to the boot ID under which it was last synced
	nodes    sync.Map // a pod's reconcile.Request to the name of its Node
	rebooted sync.Map // the UIDs of the pods that have rebooted their host
}

func addPods(cluster *simulator.Cluster) error {
	p := &pods{Cluster: cluster}
	return cluster.Controller("pod").
		For(&corev1.Pod{}, builder.OnlyMetadata).
		WatchesMetadata(&corev1.Node{}, handler.EnqueueRequestsFromMapFunc(p.onNode)).
		Complete(p)
}

// onNode asks no API server, because Node events are handled one at a time and would pile up.
func (p *pods) onNode(_ context.Context, node client.Object) (requests []reconcile.Request) {
	for request, nodeName := range p.nodes.Range {
		if nodeName == node.GetName() {
			requests = append(requests, request.(reconcile.Request))
		}
	}
	return requests
}

func (p *pods) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	pod, err := simulator.Find[corev1.Pod](ctx, p, req.Namespace, req.Name)
	if err != nil {
		return reconcile.Result{}, err
	}
	if pod == nil || pod.Spec.NodeName == "" {
		p.nodes.Delete(req)
		return reconcile.Result{}, nil
	}
	p.nodes.Store(req, pod.Spec.NodeName)
	return p.sync(ctx, pod)
}

func (p *pods) sync(ctx context.Context, pod *corev1.Pod) (reconcile.Result, error) {
	node, err := simulator.Find[corev1.Node](ctx, p, "", pod.Spec.NodeName)
	if err != nil {
		return reconcile.Result{}, err
	}
	var wait time.Duration
	switch {
	case !NodeReady(node):
		// Without a kubelet nothing starts or ends, so a deleted pod stays Terminating.
		if PodReady(pod) {
			err = p.ChangeStatus(ctx, pod, func() { setPodReady(pod, corev1.ConditionFalse) })
		}
	case p.lostInReboot(pod, node):
		wait, err = p.recoverFromReboot(ctx, pod, node)
	case pod.DeletionTimestamp != nil:
		wait, err = p.terminate(ctx, pod)
	case !PodFinished(pod):
		wait, err = p.run(ctx, pod)
	}
	if err == nil && NodeReady(node) {
		err = p.rebootHost(ctx, pod, node)
	}
	return reconcile.Result{RequeueAfter: wait}, err
}

// rebootHost does what a pod with the knob RebootsHost does once it has started.
func (p *pods) rebootHost(ctx context.Context, pod *corev1.Pod, host *corev1.Node) error {
	downtime, reboots := pod.Annotations[knob.RebootsHost]
	if _, done := p.rebooted.Load(pod.UID); done || !reboots || pod.Status.StartTime == nil || pod.DeletionTimestamp != nil {
		return nil
	}
	if err := p.Change(ctx, host, func() { metav1.SetMetaDataAnnotation(&host.ObjectMeta, knob.Reboot, downtime) }); err != nil {
		return err
	}
	p.rebooted.Store(pod.UID, true)
	return nil
}

// lostInReboot reports whether the pod was running under an earlier boot of its node.
func (p *pods) lostInReboot(pod *corev1.Pod, node *corev1.Node) bool {
	bootID := node.Status.NodeInfo.BootID
	if pod.Status.Phase != corev1.PodRunning {
		p.boots.Store(pod.UID, bootID)
	}
	startedIn, _ := p.boots.LoadOrStore(pod.UID, bootID)
	return startedIn != bootID
}

// recoverFromReboot does what a kubelet does when it finds a pod's containers dead: it starts
// them again from the beginning, unless the pod is being deleted or must not be restarted.
func (p *pods) recoverFromReboot(ctx context.Context, pod *corev1.Pod, node *corev1.Node) (wait time.Duration, err error) {
	phase := corev1.PodRunning
	if pod.DeletionTimestamp != nil || pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
		phase = corev1.PodFailed
	}
	if err := p.setStatus(ctx, pod, phase, corev1.ConditionFalse); err != nil {
		return 0, err
	}
	p.timers.Reset(pod, knob.StartDelay, knob.RunTime)
	p.boots.Store(pod.UID, node.Status.NodeInfo.BootID)
	return time.Millisecond, nil // If the status was already right, no event brings the pod back.
}

func (p *pods) run(ctx context.Context, pod *corev1.Pod) (wait time.Duration, err error) {
	if wait, err = p.timers.RemainingOfKnob(pod, knob.StartDelay); wait > 0 || err != nil {
		return wait, err
	}
	ready := corev1.ConditionTrue
	if knob.On(pod, knob.FailsReadiness) {
		ready = corev1.ConditionFalse
	}
	if err := p.setStatus(ctx, pod, corev1.PodRunning, ready); err != nil {
		return 0, err
	}
	exitCode, exits := pod.Annotations[knob.ExitCode]
	if !exits && !ownedByJob(pod) {
		return 0, nil
	}
	if wait, err = p.timers.RemainingOfKnob(pod, knob.RunTime); wait > 0 || err != nil {
		return wait, err
	}
	if exits && exitCode != "0" {
		return 0, p.setStatus(ctx, pod, corev1.PodFailed, corev1.ConditionFalse)
	}
	return 0, p.setStatus(ctx, pod, corev1.PodSucceeded, corev1.ConditionFalse)
}

func (p *pods) terminate(ctx context.Context, pod *corev1.Pod) (wait time.Duration, err error) {
	if !PodFinished(pod) {
		delay, err := knob.Duration(pod, knob.ShutdownDelay)
		if err != nil {
			return 0, err
		}
		grace := time.Duration(*pod.DeletionGracePeriodSeconds) * time.Second
		if wait := p.timers.Remaining(pod, knob.ShutdownDelay, min(delay, grace)); wait > 0 {
			return wait, nil
		}
		phase := corev1.PodSucceeded
		if delay > grace || ownedByJob(pod) {
			phase = corev1.PodFailed // killed, or stopped with its work undone
		}
		if err := p.setStatus(ctx, pod, phase, corev1.ConditionFalse); err != nil {
			return 0, client.IgnoreNotFound(err)
		}
	}
	return 0, client.IgnoreNotFound(p.Delete(ctx, pod, client.GracePeriodSeconds(0), client.Preconditions{UID: &pod.UID}))
}

func (p *pods) setStatus(ctx context.Context, pod *corev1.Pod, phase corev1.PodPhase, ready corev1.ConditionStatus) error {
	return p.ChangeStatus(ctx, pod, func() {
		pod.Status.Phase = phase
		if pod.Status.StartTime == nil {
			pod.Status.StartTime = new(metav1.Now())
		}
		setPodReady(pod, ready)
	})
}

func setPodReady(pod *corev1.Pod, status corev1.ConditionStatus) {
	if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == status }) {
		return
	}
	pod.Status.Conditions = slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady })
	pod.Status.Conditions = append(pod.Status.Conditions,
		corev1.PodCondition{Type: corev1.PodReady, Status: status, LastTransitionTime: metav1.Now()})
}

func ownedByJob(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOf(pod)
	return owner != nil && owner.Kind == "Job"
}
