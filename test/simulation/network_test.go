package simulation

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/faults/proxy"
	"github.com/evacuator/evacuator/test/simulation/world"
)

// A run replays exactly because the operator's goroutines never touch the world or draw a number. They leave
// their requests in an inbox and block. Once all are blocked, the run takes the requests in order of their text.

// inbox has the calls that the operator's goroutines have left for the run.
type inbox struct {
	mu    sync.Mutex
	calls map[string][]func()
}

func (i *inbox) leave(text string, call func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.calls[text] = append(i.calls[text], call)
}

// empty waits until the operator is blocked, and makes the calls, and those that they lead to.
func (i *inbox) empty() {
	for synctest.Wait(); ; synctest.Wait() {
		i.mu.Lock()
		calls := i.calls
		if len(calls) > 0 {
			i.calls = map[string][]func(){}
		}
		i.mu.Unlock()
		if len(calls) == 0 {
			return
		}
		for _, text := range slices.Sorted(maps.Keys(calls)) {
			for _, call := range calls[text] {
				call()
			}
		}
	}
}

// connection is a replica's way to one API server: a client.Reader for reads, and a transport for the rest.
type connection struct {
	*replica
	server *world.Server
	scheme *runtime.Scheme
	// reading has the reads that are under way, by their text.
	reading map[string]*readGroup
}

// readGroup is all the equal reads that are under way. They get one answer, and so do those that follow in the
// same instant. Whether two of the operator's goroutines share a read is a race, and this way it makes no difference.
type readGroup struct {
	waiting  []func(error)
	answered time.Time
	failure  error
}

func (c *connection) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	resource := resourceOf(into, c.scheme)
	return c.read(ctx, &proxy.Request{Verb: "get", Resource: resource, Name: key.Name}, "", func() error { return c.server.Read(resource, key, into) })
}

func (c *connection) List(ctx context.Context, into client.ObjectList, opts ...client.ListOption) error {
	resource, options := resourceOf(into, c.scheme), (&client.ListOptions{}).ApplyOptions(opts)
	scope := fmt.Sprint(options.Namespace, options.LabelSelector, options.FieldSelector)
	return c.read(ctx, &proxy.Request{Verb: "list", Resource: resource}, scope, func() error { return c.server.ReadAll(resource, options, into) })
}

func (c *connection) read(ctx context.Context, request *proxy.Request, scope string, serve func() error) error {
	request.Client = c.name
	text, result := c.name+c.server.Name+request.Resource+request.Name+scope, make(chan error, 1)
	c.inbox.leave(text, func() {
		if ctx.Err() != nil {
			return
		}
		answered := c.recording.Sent(request)
		c.join(text, func(failure error) {
			if failure == nil && ctx.Err() == nil {
				answered(proxy.Reply{Status: http.StatusOK}, http.StatusOK)
				failure = serve()
			}
			result <- cmp.Or(ctx.Err(), failure)
		})
	})
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *connection) join(text string, answer func(error)) {
	group := c.reading[text]
	switch {
	case group != nil && group.answered.IsZero():
		group.waiting = append(group.waiting, answer)
	case group != nil && group.answered.Equal(time.Now()):
		answer(group.failure)
	default:
		group = &readGroup{waiting: []func(error){answer}}
		c.reading[text] = group
		c.After(c.latency(), func() {
			if group.answered = time.Now(); c.fails() {
				group.failure = apierrors.NewInternalError(errors.New("injected fault"))
			}
			for _, answer := range group.waiting {
				answer(group.failure)
			}
		})
	}
}

// RoundTrip allows all rights at once. A write can be called off until it has a connection, and arrives after that in any case.
func (c *connection) RoundTrip(sent *http.Request) (*http.Response, error) {
	request, err := proxy.Parse(sent)
	if err != nil {
		return nil, err
	}
	if request.Resource == "selfsubjectaccessreviews" {
		return respond(proxy.Reply{Status: http.StatusCreated, Body: []byte(`{"apiVersion":"authorization.k8s.io/v1","kind":"SelfSubjectAccessReview","status":{"allowed":true}}`)})
	}
	ctx, result := sent.Context(), make(chan proxy.Reply, 1)
	request.Client = c.name
	c.inbox.leave(c.name+request.String()+string(request.Body), func() {
		c.After(c.connecting(), func() {
			if ctx.Err() != nil {
				return
			}
			if trace := httptrace.ContextClientTrace(ctx); trace != nil && trace.WroteRequest != nil {
				trace.WroteRequest(httptrace.WroteRequestInfo{})
			}
			c.send(request, sent.Header.Get("Content-Type"), result)
		})
	})
	select {
	case reply := <-result:
		return respond(reply)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *connection) send(request *proxy.Request, contentType string, result chan<- proxy.Reply) {
	answered, sentAt := c.recording.Sent(request), time.Now()
	c.After(c.latency(), func() {
		upstream := proxy.Failure(http.StatusInternalServerError, metav1.StatusReasonInternalError, 0)
		if !c.fails() {
			upstream = c.server.Write(request, contentType)
		}
		told := upstream
		if c.fails() {
			told = proxy.Lost()
		}
		answered(upstream, told.Status)
		c.note(line{text: fmt.Sprintf("%s: %s, sent %s ago: %d, told %d", c.name, request, time.Since(sentAt).Round(time.Millisecond), upstream.Status, told.Status), body: request.Body})
		result <- told
	})
}

func respond(reply proxy.Reply) (*http.Response, error) {
	if reply.Status == 0 {
		return nil, errors.New("the response was lost")
	}
	return &http.Response{StatusCode: reply.Status, Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}}, Body: io.NopCloser(bytes.NewReader(reply.Body))}, nil
}
