package auth

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
)

// Files are the paths of the service's certificate, its key and the client CA, all in PEM.
type Files struct {
	Cert, Key string
	// ClientCA is optional. Without it, agents need tokens.
	ClientCA string
}

// Keys follows changes to its Files, so that a renewal needs no restart.
// While a file is broken or half written, the last good version stays in use.
type Keys struct {
	files Files
	log   logr.Logger

	mu            sync.Mutex
	lastClientCAs *x509.CertPool
	// lastError keeps one broken file from being logged on every call.
	lastError string
}

// LoadKeys fails unless the files are usable now.
func LoadKeys(files Files, log logr.Logger) (*Keys, error) {
	if _, err := tls.LoadX509KeyPair(files.Cert, files.Key); err != nil {
		return nil, files.describe(err)
	}
	clientCAs, err := files.loadClientCAs()
	if err != nil {
		return nil, err
	}
	return &Keys{files: files, log: log, lastClientCAs: clientCAs}, nil
}

// TLSConfig returns the server's configuration. It picks up renewed certificates until ctx ends.
func (k *Keys) TLSConfig(ctx context.Context) (*tls.Config, error) {
	watcher, err := certwatcher.New(k.files.Cert, k.files.Key)
	if err != nil {
		return nil, fmt.Errorf("watching the serving certificate: %w", err)
	}
	go func() {
		if err := watcher.Start(ctx); err != nil && ctx.Err() == nil {
			k.log.Error(err, "Cannot watch the serving certificate; a renewal will need a restart")
		}
	}()
	config := &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: watcher.GetCertificate}
	if k.files.ClientCA != "" {
		// The Gate verifies the client's certificate on every call, because a connection may outlive the certificate or its CA.
		config.ClientAuth = tls.RequestClientCert
	}
	return config, nil
}

// clientCAs returns nil if there is no client CA. certwatcher does not watch CA bundles, so this
// reads the file on every call. Calls are rare: an agent makes one only when something changes.
func (k *Keys) clientCAs() *x509.CertPool {
	k.mu.Lock()
	defer k.mu.Unlock()
	loaded, err := k.files.loadClientCAs()
	if err == nil {
		k.lastClientCAs, k.lastError = loaded, ""
	} else if err.Error() != k.lastError {
		k.lastError = err.Error()
		k.log.Error(err, "Keeping the client CA that was loaded last")
	}
	return k.lastClientCAs
}

func (f Files) loadClientCAs() (*x509.CertPool, error) {
	if f.ClientCA == "" {
		return nil, nil
	}
	pool, err := cert.NewPool(f.ClientCA)
	if err != nil {
		return nil, fmt.Errorf("client CA %s is not a list of certificates in PEM, saved as ASCII: %w", f.ClientCA, err)
	}
	return pool, nil
}

// describe explains an error from loading the certificate and its key.
func (f Files) describe(err error) error {
	pathErr, unreadable := errors.AsType[*fs.PathError](err)
	switch {
	case !unreadable:
		return fmt.Errorf("%s and %s are not a certificate and its unencrypted key in PEM, saved as ASCII: %w", f.Cert, f.Key, err)
	case pathErr.Path == f.Cert:
		return fmt.Errorf("cannot read the serving certificate %s: %w", f.Cert, pathErr.Err)
	default:
		// Leave the path out: it may be the key itself, given by mistake.
		return fmt.Errorf("cannot read the serving key: %w", pathErr.Err)
	}
}
