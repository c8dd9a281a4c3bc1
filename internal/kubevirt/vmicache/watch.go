package vmicache

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/pkg/vmi"
)

// openWatch passes on the events that are admitted, and all errors.
// It replaces client-go's watch, which parses each event several times. With
// thousands of VMIs, that would be most of the CPU time at start-up.
func openWatch(ctx context.Context, server rest.Interface, namespace string, options metav1.ListOptions, admits func(watch.EventType, *vmi.VMI) bool) (watch.Interface, error) {
	options.Watch, options.AllowWatchBookmarks = true, true
	stream, err := server.Get().NamespaceIfScoped(namespace, namespace != "").Resource("virtualmachineinstances").
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).Stream(ctx)
	if err != nil {
		return nil, err
	}
	return watch.NewStreamWatcher(
		&events{stream: stream, decoder: json.NewDecoder(stream), admits: admits},
		apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding"),
	), nil
}

// events is a watch.Decoder that reuses its buffers.
type events struct {
	stream  io.Closer
	decoder *json.Decoder
	admits  func(watch.EventType, *vmi.VMI) bool
	last    struct {
		Type   watch.EventType `json:"type"`
		Object json.RawMessage `json:"object"`
	}
}

func (e *events) Decode() (watch.EventType, runtime.Object, error) {
	for v := (&vmi.VMI{}); ; {
		e.last.Type, e.last.Object = "", e.last.Object[:0]
		if err := e.decoder.Decode(&e.last); err != nil {
			return "", nil, err
		}
		if e.last.Type == watch.Error {
			status := &metav1.Status{}
			return watch.Error, status, json.Unmarshal(e.last.Object, status)
		}
		if err := v.UnmarshalJSON(e.last.Object); err != nil || e.admits(e.last.Type, v) {
			return e.last.Type, v, err
		}
	}
}

func (e *events) Close() { _ = e.stream.Close() }
