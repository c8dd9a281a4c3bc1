package fleet

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
)

// endless returns a transport, and a function that reads from a server which never stops sending.
func endless(t *testing.T) (*transport, func(http.RoundTripper) (int64, error)) {
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		for chunk := make([]byte, 1<<16); ; {
			if _, err := out.Write(chunk); err != nil {
				return
			}
		}
	}))
	t.Cleanup(server.Close)
	own, err := newTransport(&rest.Config{Host: server.URL})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return own, func(through http.RoundTripper) (int64, error) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		response, err := through.RoundTrip(request)
		if err != nil {
			return 0, err
		}
		defer func() { _ = response.Body.Close() }()
		return io.Copy(io.Discard, response.Body)
	}
}

func TestAnEndlessResponseIsCutOff(t *testing.T) {
	g := NewWithT(t)
	own, read := endless(t)
	size, err := read(own)
	g.Expect(err).To(MatchError(errTooLarge))
	g.Expect(size).To(BeNumerically("~", maxResponseBytes, 1<<20))

	own.close()
	_, err = read(own)
	g.Expect(err).To(MatchError(ContainSubstring("closed")))
}

func TestEndlessWatchesStopTheManager(t *testing.T) {
	g := NewWithT(t)
	own, read := endless(t)
	var cause error
	var total int64
	limited := &cacheLimiter{next: own, exceeded: func(err error) { cause = err }}
	for range 1 + maxCacheBytes/maxResponseBytes {
		size, _ := read(limited)
		total += size
	}
	g.Expect(cause).To(MatchError(errCacheLimit))
	g.Expect(total).To(BeNumerically("~", maxCacheBytes, 1<<20))
}
