package v1alpha1

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RequestSet is the value of the RequestAnnotation: one request for each owner.
//
// The request with the earliest deadline is at the top level, so a manager that
// knows nothing of owners reads a plain Request and keeps the right deadline.
// If that request is void, they all are.
type RequestSet struct {
	Request `json:",inline"`
	// Others are the requests of further owners, for the same VMI and host.
	Others []OtherRequest `json:"others,omitempty"`
}

// OtherRequest is a request whose VMI and host are those of its RequestSet.
type OtherRequest struct {
	// At is when the request was made.
	At metav1.Time `json:"at"`
	// Deadline is when the evacuation is forced.
	Deadline *metav1.Time `json:"deadline,omitempty"`
	// Owner says who made the request.
	Owner string `json:"owner,omitempty"`
}

// NewRequestSet combines requests for one VMI and host. It returns nil if there are none.
func NewRequestSet(requests []Request) *RequestSet {
	if len(requests) == 0 {
		return nil
	}
	sorted := slices.SortedStableFunc(slices.Values(requests), byDeadline)
	set := &RequestSet{Request: sorted[0]}
	for _, other := range sorted[1:] {
		set.Others = append(set.Others, OtherRequest{At: other.At, Deadline: other.Deadline, Owner: other.Owner})
	}
	return set
}

// Requests returns every request in the set, earliest deadline first.
func (s *RequestSet) Requests() []Request {
	requests := []Request{s.Request}
	for _, other := range s.Others {
		requests = append(requests, Request{VMIUID: s.VMIUID, Host: s.Host, At: other.At, Deadline: other.Deadline, Owner: other.Owner})
	}
	slices.SortStableFunc(requests, byDeadline)
	return requests
}

// byDeadline puts requests without a deadline last, oldest first.
func byDeadline(a, b Request) int {
	switch {
	case a.Deadline.IsZero() && b.Deadline.IsZero():
		return a.At.Compare(b.At.Time)
	case a.Deadline.IsZero():
		return 1
	case b.Deadline.IsZero():
		return -1
	default:
		return a.Deadline.Compare(b.Deadline.Time)
	}
}
