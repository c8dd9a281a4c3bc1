package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/standing"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// requestOwner is the owner of the requests that a drain makes. It is the same for every run, so that a second run resumes the first.
const requestOwner = "kubectl-evacuator"

// phaseLeft is for a VM that took its answer with it.
const phaseLeft v1alpha1.Phase = "Left"

// requestAll first looks for reasons to stop, so that it does not undo half of a cancel.
func (d *drainer) requestAll(ctx context.Context, s *survey, external []*vmi.VMI) error {
	for _, v := range external {
		key := client.ObjectKeyFromObject(v)
		if d.requested[v.UID] && withdrawn(v, requestOwner) {
			return exit.Errorf(exit.CalledOff, "someone has withdrawn the request on VM %s, so the drain stops; host %s stays cordoned", key, d.host)
		}
		if d.isLate(v) && s.toleratesCordon(key) {
			return exit.Errorf(exit.Attention, "VM %s has come to host %s in spite of the cordon, and its successor might too; remove its toleration and run the drain again", key, d.host)
		}
	}
	var errs []error
	for _, v := range external {
		errs = append(errs, d.request(ctx, v))
	}
	return errors.Join(errs...)
}

// withdrawn reports whether someone has removed a request that the owner had made. A request that is
// void or malformed was not withdrawn. Nor was one that a v0.1 plugin has rewritten without its owner.
func withdrawn(v *vmi.VMI, owner string) bool {
	if !metav1.HasAnnotation(v.ObjectMeta, v1alpha1.RequestAnnotation) {
		return true
	}
	requests, _ := predicate.Requests(v)
	return len(requests) > 0 && annotation.RequestOf(v, owner) == nil && annotation.RequestOf(v, "") == nil
}

func (d *drainer) isLate(v *vmi.VMI) bool {
	return d.report.surveyed && !slices.ContainsFunc(d.report.VMs, func(e standing.Entry) bool { return e.UID == v.UID })
}

func (s *survey) toleratesCordon(vmiKey types.NamespacedName) bool {
	return slices.ContainsFunc(s.pods, func(pod corev1.Pod) bool {
		key, isLauncher := host.LauncherOf(&pod)
		return isLauncher && key == vmiKey && node.ToleratesCordon(&pod)
	})
}

func (d *drainer) request(ctx context.Context, v *vmi.VMI) error {
	switch err := annotation.AddRequest(ctx, d.infra.Client, v, requestOwner, d.deadline, time.Now()); {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		return nil // The next pass sees what has become of it.
	case err != nil:
		return fmt.Errorf("requesting the evacuation of VM %s: %w", client.ObjectKeyFromObject(v), err)
	}
	d.requested[v.UID] = true
	return nil
}

// noteVMs keeps the VMs that have left in the report.
func (d *drainer) noteVMs(ctx context.Context, external []*vmi.VMI) error {
	now := time.Now()
	var entries []standing.Entry
	for _, v := range external {
		entry, concerned := standing.FromVMI(v, now)
		if !concerned || !entry.Requested && !entry.Marked {
			entry = standing.Entry{Host: v.Host, Namespace: v.Namespace, VMI: v.Name, UID: v.UID, Phase: v1alpha1.PhaseWaiting, Message: "The request is not written yet"}
		}
		entries = append(entries, entry)
	}
	for _, last := range d.report.VMs {
		if slices.ContainsFunc(external, func(v *vmi.VMI) bool { return v.UID == last.UID }) {
			continue
		}
		if last.Phase != phaseLeft {
			v, err := d.infra.FindVMI(ctx, types.NamespacedName{Namespace: last.Namespace, Name: last.VMI})
			if err == nil && v != nil {
				err = d.tidy(ctx, v)
			}
			if err != nil {
				return err
			}
			last = departed(last, v)
		}
		entries = append(entries, last)
	}
	standing.Sort(entries)
	d.report.VMs, d.report.surveyed = entries, true
	return nil
}

// tidy removes the spent request of a VM that has migrated, so that its deadline cannot apply if the VM ever returns.
func (d *drainer) tidy(ctx context.Context, v *vmi.VMI) error {
	if _, present := v.Annotations[v1alpha1.RequestAnnotation]; !present || v.Host == d.host || predicate.Asks(v) {
		return nil
	}
	if err := annotation.RemoveRequests(ctx, d.infra.Client, v.DeepCopy()); lookup.IgnoreAbsent(err, v.Name) != nil {
		return fmt.Errorf("removing the spent request of VM %s: %w", client.ObjectKeyFromObject(v), err)
	}
	return nil
}

func departed(last standing.Entry, v *vmi.VMI) standing.Entry {
	entry := standing.Entry{Host: last.Host, Namespace: last.Namespace, VMI: last.VMI, UID: last.UID, Phase: phaseLeft}
	if v != nil && v.UID == last.UID && v.Host != last.Host {
		entry.Outcome, entry.Message = v1alpha1.OutcomeMigrated, "It runs on host "+v.Host
	}
	return entry
}
