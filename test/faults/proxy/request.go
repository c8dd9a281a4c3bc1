package proxy

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Request is one API call.
type Request struct {
	// Cluster and Client are those of the proxy's Options.
	Cluster, Client string
	// Verb is as in RBAC.
	Verb string
	// Resource is empty for discovery.
	Group, Resource, Subresource, Name string
	Query                              url.Values
	Body                               []byte
	// Cancellable, if an interceptor sets it, lets the API server see that the client has given up.
	Cancellable bool
	// Upstream is the API server's reply, which may differ from what the client gets. It is Lost until the
	// request has been forwarded.
	Upstream Reply
}

// Reply is the response to a Request.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Lost returns the reply that breaks the stream instead of responding.
func Lost() Reply { return Reply{} }

// Failure returns an error as the API server words it. Client-go repeats a request by itself if retryAfter is positive.
func Failure(status int, reason metav1.StatusReason, retryAfter int) Reply {
	body, _ := json.Marshal(metav1.Status{ // A Status always encodes.
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: int32(status), Reason: reason, Message: "injected fault",
	})
	header := http.Header{"Content-Type": {"application/json"}}
	if retryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(retryAfter))
	}
	return Reply{Status: status, Header: header, Body: body}
}

// OK reports whether the request succeeded.
func (r Reply) OK() bool { return r.Status/100 == 2 }

// Reads reports whether the request gets or lists objects.
func (r *Request) Reads() bool { return r.Resource != "" && (r.Verb == "get" || r.Verb == "list") }

// Writes reports whether the request stores something, other than the leader's lease.
func (r *Request) Writes() bool {
	return r.Resource != "" && !r.Reads() && r.Verb != "watch" && r.Resource != "leases" && r.Group != "authorization.k8s.io"
}

func (r *Request) String() string {
	return fmt.Sprintf("%s %s", r.Verb, path.Join(r.Resource, r.Name, r.Subresource))
}

// Parse reads the request's body.
func Parse(incoming *http.Request) (*Request, error) {
	body, err := io.ReadAll(incoming.Body)
	r := &Request{Query: incoming.URL.Query(), Body: body}

	var rest []string
	switch scenarioRuns := strings.Split(strings.Trim(incoming.URL.Path, "/"), "/"); {
	case scenarioRuns[0] == "api" && len(scenarioRuns) > 2:
		rest = scenarioRuns[2:]
	case scenarioRuns[0] == "apis" && len(scenarioRuns) > 3:
		r.Group, rest = scenarioRuns[1], scenarioRuns[3:]
	}
	if len(rest) > 2 && rest[0] == "namespaces" {
		rest = rest[2:]
	}
	rest = append(rest, "", "", "")
	r.Resource, r.Name, r.Subresource = rest[0], rest[1], rest[2]

	switch {
	case incoming.Method == http.MethodPost:
		r.Verb = "create"
	case incoming.Method == http.MethodPut:
		r.Verb = "update"
	case r.Query.Get("watch") == "true":
		r.Verb = "watch"
	case incoming.Method == http.MethodGet && r.Name == "":
		r.Verb = "list"
	default:
		r.Verb = strings.ToLower(incoming.Method)
	}
	return r, err
}
