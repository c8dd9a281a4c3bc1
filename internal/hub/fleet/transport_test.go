package fleet

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
)

func TestAnEndlessResponseIsCutOff(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		for chunk := make([]byte, 1<<16); ; {
			if _, err := out.Write(chunk); err != nil {
				return
			}
		}
	}))
	t.Cleanup(server.Close)
	own, err := newTransport(&rest.Config{Host: server.URL})
	g.Expect(err).NotTo(HaveOccurred())
	read := func() (int64, error) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
		g.Expect(err).NotTo(HaveOccurred())
		response, err := own.RoundTrip(request)
		if err != nil {
			return 0, err
		}
		defer func() { _ = response.Body.Close() }()
		return io.Copy(io.Discard, response.Body)
	}

	size, err := read()
	g.Expect(err).To(MatchError(errResponseTooLarge))
	g.Expect(size).To(BeNumerically("~", maxResponseBytes, 1<<20))

	own.close()
	_, err = read()
	g.Expect(err).To(MatchError(ContainSubstring("closed")))
}

func TestOnlyWatchesAreUncompressed(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		out.Header().Set("Accepted", request.Header.Get("Accept-Encoding"))
	}))
	t.Cleanup(server.Close)
	own, err := newTransport(&rest.Config{Host: server.URL})
	g.Expect(err).NotTo(HaveOccurred())
	for query, want := range map[string]string{"?watch=true": "identity", "?limit=500": "gzip"} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+query, nil)
		g.Expect(err).NotTo(HaveOccurred())
		response, err := own.RoundTrip(request)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(response.Body.Close()).To(Succeed())
		g.Expect(response.Header.Get("Accepted")).To(Equal(want), query)
	}
}
