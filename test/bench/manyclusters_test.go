package bench

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/evacuator/evacuator/test/lab/controlplane"
)

// clusterProxy makes one API server look like many clusters, each under a URL path of its own. All of
// them have the same objects, except for their Leases, which the proxy stores itself.
type clusterProxy struct {
	front   *httptest.Server
	backend *httputil.ReverseProxy
	leases  sync.Map // cluster number to storedLease
	// replies are to requests that every cluster sends alike and that change nothing. With them, the one
	// API server need not do the work of a thousand.
	replies sync.Map // request to a function that returns its *httptest.ResponseRecorder
	// hanging is how many clusters, counted from number 0, accept requests and never respond.
	hanging atomic.Int64
}

type storedLease struct {
	contentType string
	body        []byte
}

func (s *site) newClusterProxy(server *controlplane.Cluster) *clusterProxy {
	s.b.Helper()
	target, err := url.Parse(server.Config.Host)
	s.must(err)
	quiet := log.New(io.Discard, "", 0)
	c := &clusterProxy{backend: httputil.NewSingleHostReverseProxy(target)}
	c.backend.Transport, err = rest.TransportFor(server.Config)
	s.must(err)
	c.backend.FlushInterval, c.backend.ErrorLog = -1, quiet
	c.front = httptest.NewUnstartedServer(c)
	c.front.EnableHTTP2, c.front.Config.ErrorLog = true, quiet
	c.front.StartTLS()
	s.b.Cleanup(c.front.Close)
	return c
}

func (c *clusterProxy) kubeconfig(number int) ([]byte, error) {
	return clientcmd.Write(clientcmdapi.Config{
		Contexts: map[string]*clientcmdapi.Context{"proxied": {Cluster: "proxied"}},
		Clusters: map[string]*clientcmdapi.Cluster{"proxied": {
			Server:                   c.front.URL + "/" + strconv.Itoa(number),
			CertificateAuthorityData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.front.Certificate().Raw}),
		}},
	})
}

func (c *clusterProxy) ServeHTTP(out http.ResponseWriter, request *http.Request) {
	prefix, path, _ := strings.Cut(request.URL.Path[1:], "/")
	switch number, err := strconv.ParseInt(prefix, 10, 64); {
	case err != nil:
		http.NotFound(out, request)
	case number < c.hanging.Load():
		<-request.Context().Done()
	case strings.Contains(path, "/leases"):
		c.serveLease(out, request, number)
	case sameForAll.MatchString(path):
		request.URL.Path = "/" + path
		c.serveAsBefore(out, request)
	default:
		request.URL.Path = "/" + path
		c.backend.ServeHTTP(out, request)
	}
}

// sameForAll matches probes, discovery, checks of rights, and the apply of CRDs that are there already.
var sameForAll = regexp.MustCompile(`^apis?$|/selfsubjectaccessreviews$|/customresourcedefinitions/`)

func (c *clusterProxy) serveAsBefore(out http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return
	}
	reply, _ := c.replies.LoadOrStore(fmt.Sprint(request.Method, request.URL, request.Header["Accept"], sha256.Sum256(body)), sync.OnceValue(func() *httptest.ResponseRecorder {
		first, recorder := request.Clone(context.WithoutCancel(request.Context())), httptest.NewRecorder()
		first.Body = io.NopCloser(bytes.NewReader(body))
		c.backend.ServeHTTP(recorder, first)
		return recorder
	}))
	recorded := reply.(func() *httptest.ResponseRecorder)()
	maps.Copy(out.Header(), recorded.Header().Clone())
	out.WriteHeader(recorded.Code)
	_, _ = out.Write(recorded.Body.Bytes())
}

func (c *clusterProxy) serveLease(out http.ResponseWriter, request *http.Request, number int64) {
	if body, err := io.ReadAll(request.Body); err == nil && request.Method != http.MethodGet {
		c.leases.Store(number, storedLease{request.Header.Get("Content-Type"), body})
	}
	stored, found := c.leases.Load(number)
	if !found {
		http.NotFound(out, request)
		return
	}
	out.Header().Set("Content-Type", stored.(storedLease).contentType)
	_, _ = out.Write(stored.(storedLease).body)
}
