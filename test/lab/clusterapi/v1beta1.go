package clusterapi

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/evacuator/evacuator/test/lab/pki"
)

// V1beta1 is the management cluster as Cluster API had it before v1.11. The controllers cannot do
// without v1beta2, so this is a proxy that hides it. It passes each client's own token on.
type V1beta1 struct {
	// Config is the admin's.
	Config *rest.Config
	// Kubeconfig is the path of the admin's kubeconfig.
	Kubeconfig string

	server *http.Server
}

// OnlyV1beta1 returns an address of the management cluster at which Cluster API has no other version.
func (m *Management) OnlyV1beta1(ctx context.Context) (*V1beta1, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.v1beta1 != nil {
		return m.v1beta1, nil
	}
	authority := pki.NewCA()
	serving := authority.Server()
	certificate, certificateErr := tls.X509KeyPair(serving.CertPEM, serving.KeyPEM)
	handler, handlerErr := hideV1beta2(m.Config)
	kubeconfig, kubeconfigErr := clientcmd.LoadFromFile(m.Kubeconfig)
	if err := errors.Join(certificateErr, handlerErr, kubeconfigErr); err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	view := &V1beta1{
		Config:     rest.CopyConfig(m.Config),
		Kubeconfig: filepath.Join(m.dir(), "kubeconfig-v1beta1"),
		server: &http.Server{
			Handler:           handler,
			TLSConfig:         &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12},
			ReadHeaderTimeout: time.Minute,
		},
	}
	view.Config.Host, view.Config.CAData = "https://"+listener.Addr().String(), authority.CertPEM
	for _, cluster := range kubeconfig.Clusters {
		cluster.Server, cluster.CertificateAuthorityData = view.Config.Host, view.Config.CAData
	}
	if err := clientcmd.WriteToFile(*kubeconfig, view.Kubeconfig); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	go func() { _ = view.server.ServeTLS(listener, "", "") }() // it ends with Stop
	m.v1beta1 = view
	return view, nil
}

func hideV1beta2(config *rest.Config) (http.Handler, error) {
	target, urlErr := url.Parse(config.Host)
	transport, transportErr := rest.TransportFor(rest.AnonymousClientConfig(config))
	if err := errors.Join(urlErr, transportErr); err != nil {
		return nil, err
	}
	proxy := &httputil.ReverseProxy{
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0), // every watch that ends would be reported
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			if path := r.In.URL.Path; path == "/api" || path == "/apis" || path == groupPath {
				// Asks for the older form of discovery, uncompressed, which is the easier to edit.
				r.Out.Header.Set("Accept", "application/json")
				r.Out.Header.Del("Accept-Encoding")
			}
		},
		ModifyResponse: func(response *http.Response) error {
			switch response.Request.URL.Path {
			case "/apis":
				return editBody(response, func(list *metav1.APIGroupList) {
					for i := range list.Groups {
						dropV1beta2(&list.Groups[i])
					}
				})
			case groupPath:
				return editBody(response, dropV1beta2)
			}
			return nil
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, groupPath+"/"+clusterv1.GroupVersion.Version) {
			http.NotFound(w, r)
			return
		}
		proxy.ServeHTTP(w, r)
	}), nil
}

const groupPath = "/apis/cluster.x-k8s.io"

func dropV1beta2(group *metav1.APIGroup) {
	if group.Name == clusterv1.GroupVersion.Group {
		group.Versions = slices.DeleteFunc(group.Versions, func(v metav1.GroupVersionForDiscovery) bool { return v.Version == clusterv1.GroupVersion.Version })
		group.PreferredVersion = group.Versions[0]
	}
}

func editBody[T any](response *http.Response, edit func(*T)) error {
	if response.StatusCode != http.StatusOK {
		return nil
	}
	var value T
	if err := errors.Join(json.NewDecoder(response.Body).Decode(&value), response.Body.Close()); err != nil {
		return err
	}
	edit(&value)
	body, err := json.Marshal(value)
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response.Header.Del("Content-Length")
	return err
}
