// Package exit has the plugin's exit codes, which scripts rely on.
package exit

import (
	"errors"
	"fmt"
)

// Code is an exit code.
type Code int

const (
	// OK means that the command did all that it was asked.
	OK Code = 0
	// Failed means that a cluster could not be read or changed.
	Failed Code = 1
	// Usage means that the command line is wrong. Nothing was changed.
	Usage Code = 2
	// Attention means that the command worked and found something that only a person can resolve.
	Attention Code = 3
	// TimedOut means that a drain, a maintenance or an onboarding was still under way at its --timeout.
	TimedOut Code = 4
	// CalledOff means that someone else cancelled a drain or uncordoned its host.
	CalledOff Code = 5
	// Harmful means that a plan needs no person, but would take a workload down, force one, or destroy a volume.
	Harmful Code = 6
	// Interrupted is what shells report for Ctrl-C.
	Interrupted Code = 130
)

// Error is an error with its exit code.
type Error struct {
	Code Code
	// Err is nil if the command's report already explains the problem.
	Err error
}

func (e *Error) Error() string {
	if e.Err == nil {
		return ""
	}
	return e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an error that ends the plugin with the code.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Err: fmt.Errorf(format, args...)}
}

// AttentionIf returns a silent error with the code Attention, or nil.
func AttentionIf(needed bool) error {
	if needed {
		return &Error{Code: Attention}
	}
	return nil
}

// CodeOf returns the exit code for a command's result.
func CodeOf(err error) Code {
	if err == nil {
		return OK
	}
	if coded, found := errors.AsType[*Error](err); found {
		return coded.Code
	}
	return Failed
}
