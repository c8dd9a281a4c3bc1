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

// State is how one side of a cluster stands, in the terms of a UserCluster's conditions.
type State struct {
	Reason  v1alpha1.UserClusterReason
	Message string
}

// Statef returns a State whose message stays the same over retries.
func Statef(reason v1alpha1.UserClusterReason, format string, args ...any) State {
	return State{Reason: reason, Message: phrase.Steady(fmt.Sprintf(format, args...))}
}

// Good reports whether nothing is wrong or pending.
func (s State) Good() bool { return s.Reason == v1alpha1.UserClusterSucceeded }

// Failed returns the State for a request to a user cluster that failed. A
// fault that new credentials or rights would mend does not get the usual reason.
func Failed(usual v1alpha1.UserClusterReason, doing string, err error) State {
	if untrusted, found := errors.AsType[*tls.CertificateVerificationError](err); found {
		return Statef(v1alpha1.UserClusterAccessDenied, "The server's certificate is not trusted: %v; correct the kubeconfig's server or certificate-authority-data", untrusted.Err)
	}
	switch {
	case apierrors.IsUnauthorized(err):
		return Statef(v1alpha1.UserClusterAccessDenied, "The cluster does not accept the kubeconfig's credentials; renew its token or certificate")
	case apierrors.IsForbidden(err):
		return Statef(v1alpha1.UserClusterAccessDenied, "Cannot %s: %v; %s", doing, err, bindRoles)
	default:
		return Statef(usual, "Cannot %s: %v", doing, err)
	}
}

const bindRoles = "bind the roles in config/onboarding to the kubeconfig's identity"

// board shows a State that one goroutine writes to others.
type board struct {
	state   atomic.Pointer[State]
	changed func()
}

func (b *board) show(state State) {
	if before := b.state.Swap(&state); before != nil && *before != state {
		b.changed()
	}
}

func (b *board) read() State { return *b.state.Load() }
