package harness

import (
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/knob"
	"github.com/evacuator/evacuator/test/lab/kubelet"
)

// WorkloadReport is what one application went through, from when its first pod was seen.
type WorkloadReport struct {
	// FewestReady is the lowest number of pods that were Ready and not shutting down.
	FewestReady int
	// Downtime is for how long there was no such pod.
	Downtime time.Duration
	// Evictions is the number of pods that were evicted through the Eviction API.
	Evictions int
	// Pods are all that it had, in the order in which they were first seen.
	Pods []PodHistory
}

// PodHistory is what happened to one pod. Each time is when the watch showed the change, since the
// API's own timestamps are whole seconds. It is zero if the change has not happened.
type PodHistory struct {
	Name, Node string
	// Phase is the last that was seen.
	Phase corev1.PodPhase
	// ReadyAt is when the pod first became Ready.
	ReadyAt time.Time
	// DeletedAt is when it got its deletionTimestamp.
	DeletedAt time.Time
	// EndedAt is when it succeeded, failed or disappeared, or when its VM ended under it.
	EndedAt time.Time
	// Evicted is true if it was evicted, and false if it was deleted directly or not at all.
	Evicted bool
	// EndedWithVM is true if its VM ended while it was running or shutting down.
	EndedWithVM bool
}

// podRecorder turns the states of pods and VMIs into reports. The Watcher's lock guards it.
type podRecorder struct {
	all       *availability
	workloads map[string]*availability
	pods      []*recordedPod
	byUID     map[types.UID]*recordedPod
	// runningVMIs has the name of the Node of each VMI that runs.
	runningVMIs map[types.UID]string
}

type recordedPod struct {
	PodHistory
	workload string
	// ready is what the pod's status says. readyIsStale is true from the end of its VM until the status shows that.
	ready, readyIsStale bool
}

func newPodRecorder(podsNeeded int) *podRecorder {
	return &podRecorder{all: newAvailability(podsNeeded), workloads: map[string]*availability{}, byUID: map[types.UID]*recordedPod{}}
}

func (r *podRecorder) seePods(pods []*corev1.Pod) {
	now, present := time.Now(), map[types.UID]bool{}
	for _, pod := range pods {
		present[pod.UID] = true
		r.recordOf(pod).update(pod, now)
	}
	for uid, pod := range r.byUID {
		if !present[uid] {
			pod.ready = false
			setOnce(&pod.DeletedAt, now)
			setOnce(&pod.EndedAt, now)
			delete(r.byUID, uid)
		}
	}
	r.countReady()
}

func (r *podRecorder) recordOf(pod *corev1.Pod) *recordedPod {
	if r.byUID[pod.UID] == nil {
		recorded := &recordedPod{workload: pod.Labels[fixture.AppLabel]}
		r.byUID[pod.UID], r.pods = recorded, append(r.pods, recorded)
		if r.workloads[recorded.workload] == nil {
			r.workloads[recorded.workload] = newAvailability(1)
		}
	}
	return r.byUID[pod.UID]
}

func (p *recordedPod) update(pod *corev1.Pod, now time.Time) {
	p.Name, p.Node, p.Phase = pod.Name, pod.Spec.NodeName, pod.Status.Phase
	p.ready = PodServes(pod)
	p.readyIsStale = p.readyIsStale && p.ready
	p.Evicted = p.Evicted || slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.DisruptionTarget && c.Reason == "EvictionByEvictionAPI"
	})
	if p.ready {
		setOnce(&p.ReadyAt, now)
	}
	if pod.DeletionTimestamp != nil {
		setOnce(&p.DeletedAt, now)
	}
	if kubelet.PodFinished(pod) {
		setOnce(&p.EndedAt, now)
	}
}

func (r *podRecorder) seeVMIs(vmis []*kubevirtv1.VirtualMachineInstance) {
	running := map[types.UID]string{}
	for _, vmi := range vmis {
		if vmi.IsRunning() {
			running[vmi.UID] = knob.NodeName(vmi)
		}
	}
	for uid, node := range r.runningVMIs {
		if running[uid] == "" {
			r.endPodsOn(node)
		}
	}
	r.runningVMIs = running
}

func (r *podRecorder) endPodsOn(node string) {
	for _, pod := range r.byUID {
		if pod.Node == node && pod.Phase == corev1.PodRunning {
			pod.EndedWithVM, pod.readyIsStale = true, pod.ready
			setOnce(&pod.EndedAt, time.Now())
		}
	}
	r.countReady()
}

func (r *podRecorder) countReady() {
	total, ready := 0, map[string]int{}
	for _, pod := range r.byUID {
		if pod.ready && !pod.readyIsStale {
			total++
			ready[pod.workload]++
		}
	}
	r.all.see(total)
	for name, workload := range r.workloads {
		workload.see(ready[name])
	}
}

func (r *podRecorder) workloadReports() map[string]WorkloadReport {
	reports := map[string]WorkloadReport{}
	for _, pod := range r.pods {
		report, workload := reports[pod.workload], r.workloads[pod.workload]
		report.FewestReady, report.Downtime = workload.fewest, workload.downtime()
		report.Pods = append(report.Pods, pod.PodHistory)
		if pod.Evicted {
			report.Evictions++
		}
		reports[pod.workload] = report
	}
	return reports
}

func setOnce(field *time.Time, value time.Time) {
	if field.IsZero() {
		*field = value
	}
}

// availability follows a number of Ready pods.
type availability struct {
	needed, fewest int
	// pastDowntime leaves out the outage that began at downSince, if there is one.
	pastDowntime time.Duration
	downSince    time.Time
}

func newAvailability(needed int) *availability {
	return &availability{needed: needed, fewest: math.MaxInt}
}

func (a *availability) see(ready int) {
	a.fewest = min(a.fewest, ready)
	if ready < a.needed {
		setOnce(&a.downSince, time.Now())
	} else {
		a.pastDowntime, a.downSince = a.downtime(), time.Time{}
	}
}

func (a *availability) downtime() time.Duration {
	if a.downSince.IsZero() {
		return a.pastDowntime
	}
	return a.pastDowntime + time.Since(a.downSince)
}
