package fleet

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
)

// maxResponseBytes is the most that is read of one response, or of one event of a watch.
const maxResponseBytes = 32 << 20

// tooLarge is the error for a cluster that exceeds one of the hub's limits.
type tooLarge string

func (e tooLarge) Error() string {
	return string(e) + "; delete objects that are not needed, or run a manager in the cluster instead"
}

var errResponseTooLarge = tooLarge(fmt.Sprintf("a response exceeds the limit of %d MiB", maxResponseBytes>>20))

// responseLimit counts the bytes of one response. A caller that must reset it, or learn that it was
// exceeded, passes its own in the request's context: client-go hides the errors of a watch.
type responseLimit struct {
	read     atomic.Int64
	exceeded func(error)
}

type responseLimitKey struct{}

func withResponseLimit(ctx context.Context, limit *responseLimit) context.Context {
	return context.WithValue(ctx, responseLimitKey{}, limit)
}

func responseLimitOf(ctx context.Context) *responseLimit {
	if limit, found := ctx.Value(responseLimitKey{}).(*responseLimit); found {
		return limit
	}
	return &responseLimit{exceeded: func(error) {}}
}

func (l *responseLimit) reset() { l.read.Store(0) }

type limitedBody struct {
	io.ReadCloser
	limit *responseLimit
}

func (b *limitedBody) Read(buffer []byte) (int, error) {
	read, err := b.ReadCloser.Read(buffer)
	if b.limit.read.Add(int64(read)) > maxResponseBytes {
		b.limit.exceeded(errResponseTooLarge)
		return 0, errResponseTooLarge
	}
	return read, err
}
