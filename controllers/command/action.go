package command

import (
	"context"

	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// action is what differs between the kinds of Command.
type action struct {
	observe func(context.Context, *infra, *v1alpha1.Command) (*targetState, error)
	// assess does no I/O. Once a request has been accepted, it must not ask to send another.
	assess func(*v1alpha1.Command, *targetState) decision
	send   func(context.Context, *infra, *v1alpha1.Command, *targetState) error
	// withdraw is nil where a request cannot be wasAccepted back.
	withdraw func(context.Context, *infra, *v1alpha1.Command, *targetState) error
	// withdrawn is added to the Command's message after withdraw has succeeded.
	withdrawn string
}

// targetState is a Command's target, as just read from the API server.
// A field is nil if the object does not exist, or the action has no use for it.
type targetState struct {
	vm        *vmi.VM
	vmi       *vmi.VMI
	migration *kubevirtv1.VirtualMachineInstanceMigration
	flux      *fluxObject
	movers    host.Movers
}

var actions = map[v1alpha1.Action]action{
	v1alpha1.ActionMigrate: {
		observe: observeMigration, assess: assessMigrate, send: createMigration,
		withdraw: abortMigration, withdrawn: "KubeVirt is asked to abort its migration, though the VM may still move",
	},
	v1alpha1.ActionEvacuate: {
		observe: observeEvacuation, assess: assessEvacuate, send: requestEvacuation,
		withdraw: withdrawEvacuation, withdrawn: "its own request is withdrawn",
	},
	v1alpha1.ActionStart:     {observe: observeVM, assess: needsVM(assessStart), send: callSubresource},
	v1alpha1.ActionStop:      {observe: observeVM, assess: needsVM(assessStop), send: callSubresource},
	v1alpha1.ActionRestart:   {observe: observeVM, assess: needsVM(assessRestart), send: callSubresource},
	v1alpha1.ActionReconcile: {observe: observeFlux, assess: assessReconcile, send: requestReconcile},
}

// unknownAction fails a Command whose action this hub does not know, because the CRD is newer than the hub.
var unknownAction = action{
	observe: func(context.Context, *infra, *v1alpha1.Command) (*targetState, error) { return &targetState{}, nil },
	assess: func(command *v1alpha1.Command, _ *targetState) decision {
		return failed(v1alpha1.CommandReasonNotApplicable, "This hub does not know the action %s; upgrade it", command.Spec.Action)
	},
}

func actionOf(command *v1alpha1.Command) action {
	if known, found := actions[command.Spec.Action]; found {
		return known
	}
	return unknownAction
}

func targetKey(command *v1alpha1.Command) client.ObjectKey {
	return client.ObjectKey{Namespace: command.Namespace, Name: string(command.Spec.Target.Name)}
}

func accepted(command *v1alpha1.Command) bool {
	return command.Status.Attempt != nil && command.Status.Attempt.Reply == v1alpha1.ReplyAccepted
}

// replaced reports whether there is a VMI, and it is not the one that the request was about.
func replaced(command *v1alpha1.Command, v *vmi.VMI) bool {
	return command.Status.Attempt != nil && v != nil && v.UID != command.Status.Attempt.VMIUID
}

// alive is true from a VMI's creation until it is told to stop, or stops.
func alive(v *vmi.VMI) bool { return v != nil && !v.Ended() && v.DeletionTimestamp == nil }

func runs(v *vmi.VMI) bool { return alive(v) && v.Phase == kubevirtv1.Running }

func notFound(command *v1alpha1.Command) decision {
	return failed(v1alpha1.CommandReasonTargetNotFound, "There is no %s in namespace %s", describe(command), command.Namespace)
}

// awaitRunning is the first check of the actions that move a VM. They also accept a VMI that has no VM.
func awaitRunning(command *v1alpha1.Command, target *targetState) decision {
	switch {
	case target.vm == nil && target.vmi == nil:
		return notFound(command)
	case !alive(target.vmi):
		return failed(v1alpha1.CommandReasonNotApplicable, "%s is not running, so there is nothing to move", describe(command))
	case !runs(target.vmi):
		return pending(v1alpha1.CommandReasonTargetBusy, "Waiting for %s to finish starting", describe(command))
	default:
		return sendNow
	}
}
