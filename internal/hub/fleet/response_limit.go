package fleet

import (
	"context"
	"fmt"
	"io"
	"mime"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime"
)

// These limit one response, or one event of a watch.
const (
	maxResponseBytes = 32 << 20
	maxDecodedBytes  = 128 << 20
)

// tooLarge is the error for a cluster that exceeds one of the hub's limits.
type tooLarge string

func (e tooLarge) Error() string {
	return string(e) + "; delete objects that are not needed, or run a manager in the cluster instead"
}

var errResponseTooLarge = tooLarge(fmt.Sprintf("a response exceeds the limit of %d MiB, or could take over %d MiB once decoded", maxResponseBytes>>20, maxDecodedBytes>>20))

type tooLargeHandlerKey struct{}

// onTooLarge has handle called if a request's response exceeds a limit. client-go hides the errors of a watch.
func onTooLarge(ctx context.Context, handle func(error)) context.Context {
	return context.WithValue(ctx, tooLargeHandlerKey{}, handle)
}

// limitResponse makes the body fail before it passes on anything that exceeds a limit.
func limitResponse(request *http.Request, response *http.Response) {
	if mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); mediaType != runtime.ContentTypeJSON {
		// client-go would decode protobuf and YAML too, though the hub asks only for JSON.
		response.Header.Set("Content-Type", "text/plain")
	}
	body := &limitedBody{ReadCloser: response.Body, isWatch: response.StatusCode == http.StatusOK && isWatch(request)}
	body.handle, _ = request.Context().Value(tooLargeHandlerKey{}).(func(error))
	response.Body = body
}

// limitedBody is measured as it passes, since a decoder begins only once it has a whole value.
type limitedBody struct {
	io.ReadCloser
	isWatch bool
	handle  func(error)

	scanner         jsonScanner
	length, decoded int
}

func (b *limitedBody) Read(buffer []byte) (int, error) {
	read, err := b.ReadCloser.Read(buffer)
	for _, next := range buffer[:read] {
		size, ends := b.scanner.scan(next)
		if b.length, b.decoded = b.length+1, b.decoded+size; b.length > maxResponseBytes || b.decoded > maxDecodedBytes {
			if b.handle != nil {
				b.handle(errResponseTooLarge)
			}
			return 0, errResponseTooLarge
		}
		if ends && b.isWatch {
			b.length, b.decoded = 0, 0
		}
	}
	return read, err
}
