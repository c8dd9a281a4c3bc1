package maintenance

import (
	"context"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/maintenance/claim"
	"github.com/evacuator/evacuator/internal/maintenance/work"
)

// work starts the host's Job, if it has one, and waits for the work to be done.
func (p *pass) work(ctx context.Context, h *v1alpha1.HostStatus, n *corev1.Node) error {
	p.poll(h.EmptyAt.Time)
	vms, err := p.listVMs(ctx, h.Name)
	if err != nil {
		return err
	}
	job, err := p.findJob(ctx, h.Name)
	if err != nil {
		return err
	}
	// This is the step that may reboot a host, so it rests on what was read just now.
	if p.runsJobsOf(p.m) && job == nil && h.Work.Job == "" && len(vms) == 0 && claim.HeldBy(n, p.m) && n.Spec.Unschedulable && !p.timedOut(h) {
		// A reboot that came before the Job is not the Job's, which may be yet to come when it ends.
		if bootID := n.Status.NodeInfo.BootID; bootID != h.Work.BootID {
			h.Work.BootID = bootID
			return nil
		}
		job, err = p.createJob(ctx, h.Name)
	}
	if job != nil {
		h.Work.Job = job.Name
	}
	p.assessWork(h, n, job, vms)
	return err
}

// recover takes a person's word that a failed host is repaired, unless its Job could still reboot it.
func (p *pass) recover(ctx context.Context, h *v1alpha1.HostStatus, n *corev1.Node) error {
	if n == nil || !work.Annotated(n, p.m) || claim.HeldBy(n, p.m) && !claim.Of(n).Failed || work.AssessReturn(n).Phase != v1alpha1.HostDone {
		return nil
	}
	job, err := p.findJob(ctx, h.Name)
	switch {
	case err != nil:
	case work.Running(job):
		setCause(h, because(h.Reason, "The host is annotated as done, but Job %s still runs on it; let it end, or delete it", client.ObjectKeyFromObject(job)))
		p.poll(h.FinishedAt.Time)
	default:
		p.finish(h, v1alpha1.HostDone, cause{})
	}
	return err
}

func (r *reconciler) runsJobsOf(m *v1alpha1.HostMaintenance) bool {
	return m.Spec.Work.Job != nil && string(m.Spec.Work.Job.Namespace) == r.JobNamespace
}

// findJob returns nil if the host has no Job.
func (p *pass) findJob(ctx context.Context, hostName string) (*batchv1.Job, error) {
	if !p.runsJobsOf(p.m) {
		return nil, nil
	}
	key := client.ObjectKey{Namespace: p.JobNamespace, Name: work.JobName(p.m, hostName)}
	job, err := lookup.Find[batchv1.Job](ctx, p.live, key)
	if err != nil {
		return nil, fmt.Errorf("reading Job %s: %w", key, err)
	}
	return job, nil
}

func (p *pass) timedOut(h *v1alpha1.HostStatus) bool {
	return p.now.Sub(h.EmptyAt.Time) >= p.m.Spec.Work.Timeout.Duration
}

func (p *pass) assessWork(h *v1alpha1.HostStatus, n *corev1.Node, job *batchv1.Job, vms []string) {
	verdict := work.Assess(work.Facts{Maintenance: p.m, Status: h, Node: n, Job: job, VMs: vms, Now: p.now})
	why := cause{Reason: verdict.Reason, Message: verdict.Message}
	if verdict.Phase == v1alpha1.HostEmpty {
		setCause(h, why)
	} else {
		p.finish(h, verdict.Phase, why)
	}
}

// listVMs reads the names of the host's VMs from the API server.
func (p *pass) listVMs(ctx context.Context, hostName string) ([]string, error) {
	vmis, err := p.infra.VMIsOn(ctx, hostName)
	var names []string
	for _, v := range vmis {
		names = append(names, client.ObjectKeyFromObject(v).String())
	}
	return names, err
}

func (p *pass) createJob(ctx context.Context, hostName string) (*batchv1.Job, error) {
	job, err := work.NewJob(p.m, hostName)
	if err != nil {
		return nil, err
	}
	if err := p.live.Create(ctx, job); err != nil {
		return nil, fmt.Errorf("creating Job %s: %w", client.ObjectKeyFromObject(job), err)
	}
	return job, nil
}

// deleteJobs removes the Jobs of a maintenance that is being deleted, for the hosts that are done.
// The others may still be at work, or have the log of a failure.
func (r *reconciler) deleteJobs(ctx context.Context, m *v1alpha1.HostMaintenance) error {
	if !r.runsJobsOf(m) {
		return nil
	}
	for i := range m.Status.Hosts {
		if m.Status.Hosts[i].Phase != v1alpha1.HostDone {
			continue
		}
		job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: r.JobNamespace, Name: work.JobName(m, m.Status.Hosts[i].Name)}}
		if err := r.live.Delete(ctx, job, client.PropagationPolicy(metav1.DeletePropagationBackground)); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting Job %s: %w", client.ObjectKeyFromObject(job), err)
		}
	}
	return nil
}
