// Package predicate says which VMIs ask for evacuation.
package predicate

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/pkg/vmi"
)

const (
	// MaxRequestBytes is the most that a request annotation may hold.
	MaxRequestBytes = 4096

	lastYear = 9999
)

// Marked reports whether KubeVirt has marked the VMI for the host that it is on.
// A mark for another host is left over from a migration that raced with it.
func Marked(v *vmi.VMI) bool {
	return v.Mark != "" && v.Mark == v.Host
}

// Request returns the request that is in effect, which is the valid one with the
// earliest deadline. It returns nil if the VMI has none, and an error if the
// annotation is malformed.
func Request(v *vmi.VMI) (*v1alpha1.Request, error) {
	requests, err := Requests(v)
	if len(requests) == 0 {
		return nil, err
	}
	return &requests[0], nil
}

// Requests returns the valid requests of all owners, earliest deadline first.
func Requests(v *vmi.VMI) ([]v1alpha1.Request, error) {
	text, found := v.Annotations[v1alpha1.RequestAnnotation]
	if !found {
		return nil, nil
	}
	if len(text) > MaxRequestBytes {
		return nil, fmt.Errorf("it has %d bytes and the limit is %d", len(text), MaxRequestBytes)
	}
	void := func(request v1alpha1.Request) bool {
		return request.VMIUID != v.UID || request.Host != v.Host || v.MigratedAt.After(request.At.Time)
	}
	set, err := parseRequests(text)
	if err != nil || void(set.Request) {
		return nil, err
	}
	return slices.DeleteFunc(set.Requests(), void), nil
}

func parseRequests(text string) (*v1alpha1.RequestSet, error) {
	set := &v1alpha1.RequestSet{}
	err := json.Unmarshal([]byte(text), set)
	_, badTime := errors.AsType[*time.ParseError](err)
	mismatch, badType := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case badTime:
		return nil, errors.New("at and deadline must be RFC 3339 times such as 2027-01-09T04:00:00Z")
	case badType && strings.HasSuffix(mismatch.Field, "owner"):
		return nil, errors.New("owner must be a string")
	case badType && strings.HasPrefix(mismatch.Field, "others"):
		return nil, errors.New("others must be a list of objects whose at, deadline and owner are strings")
	case err != nil:
		return nil, errors.New("it must be a JSON object whose vmiUID, host, at and deadline are strings")
	case set.VMIUID == "" || set.Host == "" || set.At.IsZero():
		return nil, errors.New("vmiUID, host and at are required")
	}
	for _, request := range set.Requests() {
		switch {
		case request.At.IsZero():
			return nil, errors.New("at is required in each of others")
		case request.Deadline != nil && request.Deadline.UTC().Year() >= lastYear:
			// Rounding or conversion to UTC could give the year a fifth digit, which no Evacuation can store.
			return nil, errors.New("deadline is too far away; leave it out to have none")
		}
	}
	return set, nil
}

// Asks reports whether a VMI that occupies a host is marked or requested. A
// malformed request counts too: nothing is done for it, but it must be reported.
func Asks(v *vmi.VMI) bool {
	if v == nil || v.Host == "" || v.Ended() {
		return false
	}
	request, err := Request(v)
	return Marked(v) || request != nil || err != nil
}

// Evacuating passes the events of VMIs that ask for evacuation or have just
// stopped asking, and drops the events of all other VMIs.
func Evacuating() predicate.TypedPredicate[*vmi.VMI] {
	asking := predicate.NewTypedPredicateFuncs(Asks)
	asking.UpdateFunc = func(e event.TypedUpdateEvent[*vmi.VMI]) bool {
		return Asks(e.ObjectOld) || Asks(e.ObjectNew)
	}
	return asking
}
