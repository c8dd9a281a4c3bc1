package fleet

import (
	"crypto/tls"
	"errors"
	"fmt"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
)

// State is the reason and message for one of a UserCluster's conditions.
type State struct {
	Reason  v1alpha1.UserClusterReason
	Message string
}

// Statef formats a State. It removes details that differ with each retry, so that a repeated failure
// does not rewrite the status.
func Statef(reason v1alpha1.UserClusterReason, format string, args ...any) State {
	return State{Reason: reason, Message: phrase.Steady(fmt.Sprintf(format, args...))}
}

// Good reports whether nothing is wrong or pending.
func (s State) Good() bool { return s.Reason == v1alpha1.UserClusterSucceeded }

// Failed returns the State for a failed request to a user cluster. The reason is AccessDenied for a
// problem with certificates, credentials or rights, TooLarge for one of the hub's limits, and otherwise the
// one given.
func Failed(reason v1alpha1.UserClusterReason, doing string, err error) State {
	if untrusted, found := errors.AsType[*tls.CertificateVerificationError](err); found {
		return Statef(v1alpha1.UserClusterAccessDenied, "The server's certificate is not trusted: %v; correct the kubeconfig's server or certificate-authority-data", untrusted.Err)
	}
	if missing, found := errors.AsType[*missingRights](err); found {
		return Statef(v1alpha1.UserClusterAccessDenied, "%v", missing)
	}
	if exceeded, found := errors.AsType[tooLarge](err); found {
		return Statef(v1alpha1.UserClusterTooLarge, "The cluster is too large for the hub: %v", exceeded)
	}
	switch {
	case apierrors.IsUnauthorized(err):
		return Statef(v1alpha1.UserClusterAccessDenied, "The cluster does not accept the kubeconfig's credentials; renew its token or certificate")
	case apierrors.IsForbidden(err):
		return Statef(v1alpha1.UserClusterAccessDenied, "Cannot %s: %v; %s", doing, err, bindRoles)
	default:
		return Statef(reason, "Cannot %s: %v", doing, err)
	}
}

const bindRoles = "bind the roles in config/onboarding to the kubeconfig's identity"

// sharedState is a State that background goroutines set and the reconciler reads. It calls changed
// when the State changes.
type sharedState struct {
	state   atomic.Pointer[State]
	changed func()
}

func (s *sharedState) setState(state State) {
	if before := s.state.Swap(&state); before != nil && *before != state {
		s.changed()
	}
}

func (s *sharedState) getState() State { return *s.state.Load() }
