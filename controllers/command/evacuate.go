package command

import (
	"context"
	"slices"

	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/internal/kubevirt/served"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// maxRequests keeps Commands from filling a VMI's request annotation, so that a drain always has room for its own.
const maxRequests = 16

// requestOwner is the owner of an Evacuate Command's request.
func requestOwner(command *v1alpha1.Command) string { return "command-" + string(command.UID) }

// observeEvacuation also finds out who would move a VM of Cluster API, until a request has been sent.
func observeEvacuation(ctx context.Context, infra *infra, command *v1alpha1.Command) (*targetState, error) {
	target, err := observeVM(ctx, infra, command)
	if err != nil || command.Status.Attempt != nil {
		return target, err
	}
	target.movers, err = host.ReadMovers(ctx, infra.clientset, kubevirtv1.EvictionStrategyExternal, slices.Values([]*vmi.VMI{target.vmi}))
	return target, err
}

func assessEvacuate(command *v1alpha1.Command, target *targetState) decision {
	attempt, v := command.Status.Attempt, target.vmi
	switch {
	case attempt == nil:
		return checkMover(command, target)
	case v == nil || v.Ended() || replaced(command, v) || v.Host != attempt.Host:
		return succeeded(command, "The VMI of %s has left host %s", describe(command), attempt.Host)
	case v.DeletionTimestamp != nil:
		return running("%s is shutting down", describe(command))
	case ownRequest(command, v) != nil:
		return progressOf(command, v)
	case accepted(command) && (hasRequest(v) || predicate.Marked(v)):
		// Our request is gone, but the VM is leaving all the same.
		return progressOf(command, v)
	case accepted(command):
		return failed(v1alpha1.CommandReasonInterrupted, "Someone has withdrawn the request to %s", describeAction(command))
	default:
		return sendNow
	}
}

// checkMover fails a Command whose request no manager would carry out.
func checkMover(command *v1alpha1.Command, target *targetState) decision {
	switch v := target.vmi; {
	case !alive(v):
	case v.EvictionStrategy != "" && v.EvictionStrategy != kubevirtv1.EvictionStrategyExternal:
		return failed(v1alpha1.CommandReasonNotApplicable, "The eviction strategy of %s is %s, and Evacuator moves only External VMs; use Migrate",
			describe(command), phrase.Quote(string(v.EvictionStrategy)))
	case target.movers.ServedUnknown:
		return failed(v1alpha1.CommandReasonNotApplicable, "%s is Cluster API's, and the hub may not list the Leases that say whether Evacuator serves its cluster; "+
			"apply this release's config/rbac/hub/commands.yaml", describe(command))
	case target.movers.Of(v) == host.ClusterAPI:
		return failed(v1alpha1.CommandReasonNotApplicable, "%s is Cluster API's, and Evacuator does not serve its cluster; use Migrate, or drain its host so that the provider restarts it", describe(command))
	}
	return awaitRunning(command, target)
}

func hasRequest(v *vmi.VMI) bool {
	valid, _ := predicate.Request(v)
	return valid != nil
}

// progressOf reports what the VMI's status annotation says.
func progressOf(command *v1alpha1.Command, v *vmi.VMI) decision {
	status := annotation.Status(v)
	switch silent := status == nil || status.VMIUID != v.UID || status.Phase.Finished(); {
	case progress.WithProvider(v):
		return running("%s is marked, so Cluster API's provider drains and restarts it", describe(command))
	case silent && v.ClusterAPI:
		return running("The evacuation of %s is requested, and no manager has reported its status yet. Lease %s said that one serves its cluster", describe(command), served.LeaseName(v.ClusterName))
	case silent:
		return running("The evacuation of %s is requested, and no manager has reported its status yet", describe(command))
	case status.Reason == "":
		return running("The evacuation of %s is in phase %s", describe(command), phrase.Quote(string(status.Phase)))
	default:
		return running("The evacuation of %s is in phase %s, for the reason %s", describe(command), phrase.Quote(string(status.Phase)), phrase.Quote(string(status.Reason)))
	}
}

// ownRequest returns the request that this Command has made, or nil.
func ownRequest(command *v1alpha1.Command, v *vmi.VMI) *v1alpha1.Request {
	if request := annotation.RequestOf(v, requestOwner(command)); request != nil {
		return request
	}
	// A v0.1 hub may have begun this Command. Its request has no owner and no deadline, and the time of the attempt.
	expected := annotation.NewRequest(v, "", nil, command.Status.Attempt.SentAt.Time)
	if request := annotation.RequestOf(v, ""); request != nil && request.Deadline == nil && request.At.Equal(&expected.At) {
		return request
	}
	return nil
}

// requestEvacuation sets no deadline, so that every budget holds.
func requestEvacuation(ctx context.Context, infra *infra, command *v1alpha1.Command, target *targetState) error {
	if requests, _ := predicate.Requests(target.vmi); len(requests) >= maxRequests {
		return annotation.ErrTooManyRequests
	}
	return annotation.AddRequest(ctx, infra, target.vmi, requestOwner(command), nil, command.Status.Attempt.SentAt.Time)
}

// withdrawEvacuation leaves the requests of other owners in place.
func withdrawEvacuation(ctx context.Context, infra *infra, command *v1alpha1.Command, target *targetState) error {
	request := ownRequest(command, target.vmi)
	if request == nil {
		return nil
	}
	return lookup.IgnoreAbsent(annotation.WithdrawRequest(ctx, infra, target.vmi, request.Owner), target.vmi.Name)
}
