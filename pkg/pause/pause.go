// Package pause says whether evacuations are paused, and why. It fails closed:
// if the pause state cannot be read, evacuations wait as if they were paused.
package pause

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
)

// State says whether work must wait. The zero State means that it may go on.
type State struct {
	// Reason is ReasonPaused or ReasonPauseUnknown while work must wait.
	Reason v1alpha1.Reason
	// Message says who paused, or what could not be read.
	Message string
	// Until is when the pause ends by itself. It is zero if a person must end it.
	Until time.Time
}

// Holds reports whether work must wait.
func (s State) Holds() bool { return s.Reason != "" }

// Paused returns the State of a pause.
func Paused(format string, args ...any) State {
	return State{Reason: v1alpha1.ReasonPaused, Message: fmt.Sprintf(format, args...)}
}

// Unknown returns the State of a source that cannot be read.
func Unknown(source string, err error) State {
	return State{
		Reason:  v1alpha1.ReasonPauseUnknown,
		Message: fmt.Sprintf("Holding because the pause state of %s cannot be read: %s", source, phrase.Steady(err.Error())),
	}
}

// Annotated is AnnotatedAt for the current time.
func Annotated(kind string, object metav1.Object) State {
	return AnnotatedAt(kind, object, time.Now())
}

// AnnotatedAt returns a paused State if the object has the paused annotation, whatever its value, and the
// time in its paused-until annotation has not come. A time that is malformed never comes.
func AnnotatedAt(kind string, object metav1.Object, now time.Time) State {
	reason, found := object.GetAnnotations()[v1alpha1.PausedAnnotation]
	if !found {
		return State{}
	}
	if reason != "" {
		reason = ": " + phrase.Quote(reason)
	}
	end, ends := object.GetAnnotations()[v1alpha1.PausedUntilAnnotation]
	switch until, err := time.Parse(time.RFC3339, end); {
	case !ends:
		return Paused("%s %s is paused%s; remove its %s annotation to resume", kind, object.GetName(), reason, v1alpha1.PausedAnnotation)
	case err != nil:
		return Paused("%s %s is paused%s; the pause has no end, because its %s annotation is %s and not a time such as 2027-01-09T22:00:00Z",
			kind, object.GetName(), reason, v1alpha1.PausedUntilAnnotation, phrase.Quote(end))
	case now.Before(until):
		state := Paused("%s %s is paused until %s%s; remove its %s annotation to resume sooner", kind, object.GetName(), phrase.Time(until), reason, v1alpha1.PausedAnnotation)
		state.Until = until.UTC()
		return state
	default:
		return State{}
	}
}

// First returns the first State that holds, unless it ends by itself and another one outlasts it. So the
// result's Until is when all of them are over.
func First(states ...State) State {
	var longest State
	for _, state := range states {
		if state.Holds() && state.Until.IsZero() {
			return state
		}
		if state.Holds() && state.Until.After(longest.Until) {
			longest = state
		}
	}
	return longest
}

// Source is something outside the user cluster that can pause all of it.
type Source interface {
	// Check reads the current State, never from a cache.
	Check(ctx context.Context) State
	// Watch calls changed whenever the State may have changed, until ctx ends.
	Watch(ctx context.Context, changed func())
}

// CachedSource is a Source that can also report its State without an API request.
// That State may be stale, so it must never be used to allow a change.
type CachedSource interface {
	Source
	CheckCached(ctx context.Context) State
}

// Fixed is a Source that never changes.
type Fixed State

// Check implements Source.
func (f Fixed) Check(context.Context) State { return State(f) }

// Watch implements Source.
func (Fixed) Watch(context.Context, func()) {}
