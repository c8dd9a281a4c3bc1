package command

import (
	"context"
	"fmt"
	"slices"
	"strings"

	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// callSubresource turns off client-go's own retries, which the Command's status would not record.
func callSubresource(ctx context.Context, infra *infra, command *v1alpha1.Command, _ *targetState) error {
	return infra.rest.Put().AbsPath("apis", kubevirtv1.SubresourceGroupName, "v1").
		Namespace(command.Namespace).Resource("virtualmachines").Name(string(command.Spec.Target.Name)).
		SubResource(strings.ToLower(string(command.Spec.Action))).
		SetHeader("Content-Type", "application/json").SetHeader("Accept", "application/json, */*").
		Body([]byte("{}")).MaxRetries(0).Do(ctx).Error()
}

func needsVM(assess func(*v1alpha1.Command, *targetState) decision) func(*v1alpha1.Command, *targetState) decision {
	return func(command *v1alpha1.Command, target *targetState) decision {
		if target.vm == nil {
			return notFound(command)
		}
		return assess(command, target)
	}
}

func (s *targetState) queued(action kubevirtv1.StateChangeRequestAction) bool {
	return slices.Contains(s.vm.Status.Queue, vmi.StateChange{Action: action})
}

// stopping reports whether KubeVirt is ending the present VMI, or is about to.
func (s *targetState) stopping() bool {
	return s.vmi != nil && (s.vmi.DeletionTimestamp != nil || s.queued(kubevirtv1.StopRequest) || s.vm.RunStrategy() == kubevirtv1.RunStrategyHalted)
}

// comesBack reports whether KubeVirt will make a new VMI without being asked again.
func (s *targetState) comesBack() bool {
	switch strategy := s.vm.RunStrategy(); {
	case strategy == kubevirtv1.RunStrategyAlways, s.queued(kubevirtv1.StartRequest):
		return true
	case strategy == kubevirtv1.RunStrategyOnce:
		return s.vmi == nil || s.vmi.DeletionTimestamp != nil
	default:
		return strategy == kubevirtv1.RunStrategyRerunOnFailure && s.vmi != nil && s.vmi.Phase == kubevirtv1.Failed && s.vmi.DeletionTimestamp == nil
	}
}

// progress adds KubeVirt's own summary, which names causes such as ErrorUnschedulable.
func (s *targetState) progress() string {
	if s.vm.Status.PrintableStatus == "" {
		return ""
	}
	return fmt.Sprintf("; KubeVirt reports %s", phrase.Quote(string(s.vm.Status.PrintableStatus)))
}

func assessStart(command *v1alpha1.Command, target *targetState) decision {
	switch {
	case target.stopping() && !target.comesBack() && !accepted(command):
		return pending(v1alpha1.CommandReasonTargetBusy, "Waiting for %s to finish stopping", describe(command))
	case runs(target.vmi) && !target.stopping():
		return succeeded(command, "%s runs on host %s", describe(command), target.vmi.Host)
	case alive(target.vmi) || target.comesBack():
		return running("%s is starting%s", describe(command), target.progress())
	case accepted(command):
		return failed(v1alpha1.CommandReasonActionFailed, "%s stopped again before it was seen to run%s", describe(command), target.progress())
	default:
		return sendNow
	}
}

func assessStop(command *v1alpha1.Command, target *targetState) decision {
	strategy := target.vm.RunStrategy()
	switch {
	case target.stopping() && !target.comesBack():
		return running("%s is shutting down", describe(command))
	case !alive(target.vmi) && !target.comesBack():
		return succeeded(command, "%s is stopped", describe(command))
	case accepted(command):
		return failed(v1alpha1.CommandReasonInterrupted, "Someone has started %s again before it was seen to stop", describe(command))
	case !alive(target.vmi) && strategy != kubevirtv1.RunStrategyAlways && strategy != kubevirtv1.RunStrategyOnce:
		return pending(v1alpha1.CommandReasonTargetBusy, "%s is about to start, and KubeVirt cannot stop it until it has started", describe(command))
	default:
		return sendNow
	}
}

func assessRestart(command *v1alpha1.Command, target *targetState) decision {
	begun := accepted(command) || replaced(command, target.vmi) || command.Status.Attempt != nil && (target.vmi == nil || target.stopping())
	switch {
	case replaced(command, target.vmi) && runs(target.vmi):
		return succeeded(command, "%s has restarted, and runs on host %s", describe(command), target.vmi.Host)
	case begun && (target.comesBack() || alive(target.vmi) && !target.stopping()):
		return running("%s is restarting%s", describe(command), target.progress())
	case accepted(command) || replaced(command, target.vmi):
		return failed(v1alpha1.CommandReasonActionFailed, "%s is stopping or has stopped, and KubeVirt is not going to start it again%s", describe(command), target.progress())
	case target.stopping() || len(target.vm.Status.Queue) > 0 || !alive(target.vmi) && target.comesBack():
		return pending(v1alpha1.CommandReasonTargetBusy, "Waiting for %s to finish stopping or starting", describe(command))
	case target.vmi == nil:
		return failed(v1alpha1.CommandReasonNotApplicable, "%s is not running; use Start", describe(command))
	default:
		return sendNow
	}
}
