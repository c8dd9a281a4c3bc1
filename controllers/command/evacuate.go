package command

import (
	"context"

	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

func assessEvacuate(command *v1alpha1.Command, seen *sight) verdict {
	attempt, v := command.Status.Attempt, seen.vmi
	switch {
	case attempt == nil && alive(v) && v.EvictionStrategy != "" && v.EvictionStrategy != kubevirtv1.EvictionStrategyExternal:
		return failed(v1alpha1.CommandReasonNotApplicable, "The eviction strategy of %s is %s, and Evacuator moves only External VMs; use Migrate",
			describe(command), phrase.Quote(string(v.EvictionStrategy)))
	case attempt == nil:
		return awaitRunning(command, seen)
	case v == nil || v.Ended() || replaced(command, v) || v.Host != attempt.Host:
		return succeeded(command, "The VMI of %s has left host %s", describe(command), attempt.Host)
	case v.DeletionTimestamp != nil:
		return running("%s is shutting down", describe(command))
	case hasRequest(v) || accepted(command) && predicate.Marked(v):
		return progressOf(command, v)
	case accepted(command):
		return failed(v1alpha1.CommandReasonInterrupted, "Someone has withdrawn the request to %s", deed(command))
	default:
		return sendNow
	}
}

func hasRequest(v *vmi.VMI) bool {
	valid, _ := predicate.Request(v) // A malformed one is overwritten.
	return valid != nil
}

// progressOf passes on the answer that the cluster's evacuation keeps on the VMI.
func progressOf(command *v1alpha1.Command, v *vmi.VMI) verdict {
	switch shown := annotation.Status(v); {
	case shown == nil || shown.VMIUID != v.UID || shown.Phase.Finished():
		return running("The evacuation of %s is requested, and no Evacuator has answered yet", describe(command))
	case shown.Reason == "":
		return running("The evacuation of %s is in phase %s", describe(command), phrase.Quote(string(shown.Phase)))
	default:
		return running("The evacuation of %s is in phase %s, for the reason %s", describe(command), phrase.Quote(string(shown.Phase)), phrase.Quote(string(shown.Reason)))
	}
}

// requestEvacuation sets no deadline, so that every budget holds, and leaves someone else's request as it is.
func requestEvacuation(ctx context.Context, infra *infra, command *v1alpha1.Command, seen *sight) error {
	wanted, lacking := annotation.RequestFor(seen.vmi, nil, command.Status.Attempt.SentAt.Time)
	if !lacking {
		return nil
	}
	return annotation.SetRequest(ctx, infra, seen.vmi, wanted)
}

// withdrawEvacuation knows its own request by its time, and by having no deadline.
func withdrawEvacuation(ctx context.Context, infra *infra, command *v1alpha1.Command, seen *sight) error {
	present, _ := predicate.Request(seen.vmi) // A malformed one is not ours.
	bare := seen.vmi.DeepCopy()
	bare.Annotations = nil
	ours, _ := annotation.RequestFor(bare, nil, command.Status.Attempt.SentAt.Time)
	if present == nil || present.Deadline != nil || !present.At.Equal(&ours.At) {
		return nil
	}
	return lookup.IgnoreAbsent(annotation.SetRequest(ctx, infra, seen.vmi, nil), seen.vmi.Name)
}
