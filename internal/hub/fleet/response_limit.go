package fleet

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

var (
	errResponseTooLarge = tooLarge(fmt.Sprintf("a response exceeds the limit of %d MiB, or could take over %d MiB once decoded", maxResponseBytes>>20, maxDecodedBytes>>20))
	errNotProtobuf      = errors.New("the response is not the protobuf that its content type promises")

	protobufPrefix = []byte("k8s\x00")
)

type tooLargeHandlerKey struct{}

// onTooLarge has handle called if a request's response exceeds a limit. client-go hides the errors of a watch.
func onTooLarge(ctx context.Context, handle func(error)) context.Context {
	return context.WithValue(ctx, tooLargeHandlerKey{}, handle)
}

// limitResponse makes the body fail before it passes on anything that exceeds a limit.
func limitResponse(request *http.Request, response *http.Response) {
	body := limitedBody{ReadCloser: response.Body, isWatch: response.StatusCode == http.StatusOK && isWatch(request)}
	body.handle, _ = request.Context().Value(tooLargeHandlerKey{}).(func(error))
	switch mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); mediaType {
	case runtime.ContentTypeProtobuf:
		response.Body = &protobufBody{limitedBody: body}
		return
	case runtime.ContentTypeJSON:
	default:
		// client-go would decode YAML too, though the hub never asks for it.
		response.Header.Set("Content-Type", "text/plain")
	}
	response.Body = &jsonBody{limitedBody: body}
}

type limitedBody struct {
	io.ReadCloser
	isWatch bool
	handle  func(error)
}

func (b *limitedBody) check(length, decoded int) error {
	if length <= maxResponseBytes && decoded <= maxDecodedBytes {
		return nil
	}
	if b.handle != nil {
		b.handle(errResponseTooLarge)
	}
	return errResponseTooLarge
}

// jsonBody is measured as it passes, since a decoder begins only once it has a whole value.
type jsonBody struct {
	limitedBody
	scanner         jsonScanner
	length, decoded int
}

func (b *jsonBody) Read(buffer []byte) (int, error) {
	read, err := b.ReadCloser.Read(buffer)
	for _, next := range buffer[:read] {
		size, ends := b.scanner.scan(next)
		b.length, b.decoded = b.length+1, b.decoded+size
		if err := b.check(b.length, b.decoded); err != nil {
			return 0, err
		}
		if ends && b.isWatch {
			b.length, b.decoded = 0, 0
		}
	}
	return read, err
}

// protobufBody holds each message back until it has been measured.
type protobufBody struct {
	limitedBody
	unread []byte
}

func (b *protobufBody) Read(buffer []byte) (read int, err error) {
	if len(b.unread) == 0 {
		if b.unread, err = b.next(); err != nil {
			b.unread = nil
			return 0, err
		}
	}
	read = copy(buffer, b.unread)
	if b.unread = b.unread[read:]; len(b.unread) == 0 {
		b.unread = nil // An idle watch keeps no message.
	}
	return read, nil
}

func (b *protobufBody) next() ([]byte, error) {
	if b.isWatch {
		return b.nextFrame()
	}
	message, err := io.ReadAll(io.LimitReader(b.ReadCloser, maxResponseBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(message) == 0:
		return nil, io.EOF
	default:
		return message, b.checkObject(message)
	}
}

func (b *protobufBody) checkObject(encoded []byte) error {
	message, isProtobuf := bytes.CutPrefix(encoded, protobufPrefix)
	if !isProtobuf {
		return errNotProtobuf // Discovery would decode it as JSON.
	}
	return b.check(len(encoded), protobufSize(message))
}

// nextFrame returns one event, with the length that precedes it.
func (b *protobufBody) nextFrame() ([]byte, error) {
	var header [4]byte
	if _, err := io.ReadFull(b.ReadCloser, header[:]); err != nil {
		return nil, err
	}
	length := int(min(binary.BigEndian.Uint32(header[:]), maxResponseBytes+1))
	if err := b.check(length, 0); err != nil {
		return nil, err
	}
	frame := append(header[:], make([]byte, length)...)
	if _, err := io.ReadFull(b.ReadCloser, frame[len(header):]); err != nil {
		return nil, err
	}
	var event metav1.WatchEvent
	if err := event.Unmarshal(frame[len(header):]); err != nil {
		return nil, err
	}
	return frame, b.checkObject(event.Object.Raw)
}
