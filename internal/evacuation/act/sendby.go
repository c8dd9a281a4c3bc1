package act

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"time"
)

// ErrTooLate is the error of a request that was not sent, because the time given to SendBy had passed.
var ErrTooLate = errors.New("the request was not sent, because the reads behind it had grown old")

type sendByKey struct{}

// SendBy returns a context under which a PunctualClient sends no request after the given time. Unlike a
// deadline, it lets a request that has been sent wait for its response, which a webhook may delay.
func SendBy(ctx context.Context, at time.Time) context.Context {
	return context.WithValue(ctx, sendByKey{}, at)
}

// PunctualClient returns a client that obeys SendBy, and shares the connections of the given one. It has
// no timeout of its own.
//
// The check is in the transport because one step can be many requests: client-go repeats one that the
// server throttles, and a drain evicts a few pods at a time.
func PunctualClient(base *http.Client) *http.Client {
	punctual := *base
	punctual.Transport, punctual.Timeout = punctualTransport{cmp.Or(base.Transport, http.DefaultTransport)}, 0
	return &punctual
}

type punctualTransport struct{ next http.RoundTripper }

func (t punctualTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	sendBy, limited := request.Context().Value(sendByKey{}).(time.Time)
	if !limited {
		return t.next.RoundTrip(request)
	}
	// The timer below is not enough: if the process was frozen, it may fire only after the request is sent.
	if !time.Now().Before(sendBy) {
		return nil, ErrTooLate
	}
	// Getting a token or a connection takes time too. The context ends with the request's own.
	ctx, cancel := context.WithCancelCause(request.Context())
	timer := time.AfterFunc(time.Until(sendBy), func() { cancel(ErrTooLate) })
	defer timer.Stop()
	response, err := t.next.RoundTrip(request.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		// The transport starts over if a connection turns out to be closed.
		GetConn:      func(string) { timer.Reset(time.Until(sendBy)) },
		WroteRequest: func(httptrace.WroteRequestInfo) { timer.Stop() },
	})))
	if err != nil && errors.Is(context.Cause(ctx), ErrTooLate) {
		return nil, ErrTooLate
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport underneath.
func (t punctualTransport) WrappedRoundTripper() http.RoundTripper { return t.next }
