package command

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
)

const maxErrorBytes = 500

// decision says either to send the request, or which status the Command should have.
type decision struct {
	send    bool
	phase   v1alpha1.CommandPhase
	reason  v1alpha1.CommandReason
	message string
}

var sendNow = decision{send: true}

func pending(reason v1alpha1.CommandReason, format string, args ...any) decision {
	return decision{phase: v1alpha1.CommandPhasePending, reason: reason, message: fmt.Sprintf(format, args...)}
}

func running(format string, args ...any) decision {
	return decision{phase: v1alpha1.CommandPhaseRunning, reason: v1alpha1.CommandReasonInProgress, message: fmt.Sprintf(format, args...)}
}

func succeeded(command *v1alpha1.Command, format string, args ...any) decision {
	reason := v1alpha1.CommandReasonDone
	if command.Status.Attempt == nil {
		reason = v1alpha1.CommandReasonAlreadyDone
	}
	return decision{phase: v1alpha1.CommandPhaseSucceeded, reason: reason, message: fmt.Sprintf(format, args...)}
}

func failed(reason v1alpha1.CommandReason, format string, args ...any) decision {
	return decision{phase: v1alpha1.CommandPhaseFailed, reason: reason, message: fmt.Sprintf(format, args...)}
}

// retrying keeps the phase, because an error does not show whether the action is under way.
func retrying(command *v1alpha1.Command, task string, err error) decision {
	return decision{phase: command.Status.Phase, reason: v1alpha1.CommandReasonRetrying, message: fmt.Sprintf("Cannot %s, and will try again: %s", task, quoteError(err))}
}

// classifyReply says whether a request was accepted or declined. The reply is empty if the error leaves that unknown.
func classifyReply(command *v1alpha1.Command, err error) (v1alpha1.Reply, decision) {
	if err == nil {
		return v1alpha1.ReplyAccepted, running("The request to %s is accepted", describeAction(command))
	}
	status, fromServer := errors.AsType[*apierrors.StatusError](err)
	switch {
	case !fromServer, status.ErrStatus.Code >= http.StatusInternalServerError, status.ErrStatus.Code == http.StatusRequestTimeout:
		return "", retrying(command, describeAction(command), err)
	case isRefusal(status):
		refuser := "KubeVirt"
		if command.Spec.Action == v1alpha1.ActionReconcile {
			refuser = "The API server"
		}
		return v1alpha1.ReplyDeclined, failed(v1alpha1.CommandReasonDeclined, "%s refused to %s: %s", refuser, describeAction(command), quoteError(err))
	default:
		return v1alpha1.ReplyDeclined, retrying(command, describeAction(command), err)
	}
}

// KubeVirt returns the same code for a lost race and for a VM in the wrong state. Only the message tells them apart.
var transientRefusal = regexp.MustCompile(`jsonpatch test operation does not apply|the object has been modified|in-flight migration detected`)

func isRefusal(err *apierrors.StatusError) bool {
	return (apierrors.IsConflict(err) || apierrors.IsBadRequest(err) || apierrors.IsInvalid(err)) && !transientRefusal.MatchString(err.Error())
}

var preamble = regexp.MustCompile(`^(Operation cannot be fulfilled on \S+ "[^"]*": |admission webhook "[^"]*" denied the request: *)`)

// quoteError quotes an error without the API server's preamble.
func quoteError(err error) string {
	return quote(preamble.ReplaceAllString(phrase.Steady(err.Error()), ""))
}

// quote allows longer text than phrase.Quote, since the cause often comes last.
func quote(text string) string { return fmt.Sprintf("%q", phrase.Shorten(text, maxErrorBytes)) }

// describe names the target, as in "VM w1".
func describe(command *v1alpha1.Command) string {
	if command.Spec.Target.Kind == v1alpha1.TargetVirtualMachine {
		return "VM " + string(command.Spec.Target.Name)
	}
	return fmt.Sprintf("%s %s", command.Spec.Target.Kind, command.Spec.Target.Name)
}

// describeAction names the action and the target, as in "restart VM w1".
func describeAction(command *v1alpha1.Command) string {
	return strings.ToLower(string(command.Spec.Action)) + " " + describe(command)
}
