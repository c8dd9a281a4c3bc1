package hostdrain

import (
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/internal/maintenance/host"
)

// BlockedError means that the drain cannot finish until a person changes its options or something on the host.
type BlockedError struct{ Err error }

func (e *BlockedError) Error() string { return e.Err.Error() }

func (e *BlockedError) Unwrap() error { return e.Err }

// UncordonedError means that someone has uncordoned the host. The evacuations go on.
type UncordonedError struct{ Host string }

func (e *UncordonedError) Error() string {
	return fmt.Sprintf("someone has uncordoned host %s, so the drain stops", e.Host)
}

// WithdrawnError means that someone has removed one of the drain's requests, or cleared a mark that it caused.
type WithdrawnError struct {
	Host string
	VM   types.NamespacedName
}

func (e *WithdrawnError) Error() string {
	return fmt.Sprintf("someone has withdrawn the request or the mark on VM %s, so the drain stops; host %s stays cordoned", e.VM, e.Host)
}

// IsPermanent reports whether another pass would be pointless. It is false for
// an outage of the API server, which a drain of several hours must outlast.
func IsPermanent(err error) bool {
	return IsBlocked(err) || IsCalledOff(err) || is[*host.UnknownError](err) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)
}

// IsBlocked reports whether the error is a BlockedError.
func IsBlocked(err error) bool { return is[*BlockedError](err) }

// IsCalledOff reports whether someone has uncordoned the host or cancelled the drain.
func IsCalledOff(err error) bool { return is[*UncordonedError](err) || is[*WithdrawnError](err) }

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}
