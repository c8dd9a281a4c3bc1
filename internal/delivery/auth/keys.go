package auth

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/client-go/util/cert"

	"github.com/evacuator/evacuator/internal/process/textfile"
)

// Files are the paths of the service's keys, in PEM.
type Files struct {
	Cert, Key string
	// ClientCA is optional. Without it, agents need tokens.
	ClientCA string
}

// Keys reads its files at each use, so that a renewal needs no restart. Uses
// are rare: an agent connects once, and then calls only when something changes.
type Keys struct {
	files Files
	log   logr.Logger

	mu        sync.Mutex
	last      *material
	lastFault string
}

type material struct {
	serving   tls.Certificate
	clientCAs *x509.CertPool
}

// LoadKeys fails unless the files are usable now.
func LoadKeys(files Files, log logr.Logger) (*Keys, error) {
	loaded, err := files.load()
	if err != nil {
		return nil, err
	}
	return &Keys{files: files, log: log, last: loaded}, nil
}

// TLSConfig returns the server's configuration.
func (k *Keys) TLSConfig() *tls.Config {
	config := &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return &k.current().serving, nil },
	}
	if k.files.ClientCA != "" {
		// The Gate verifies it at each call, because a connection may outlive the certificate or its CA.
		config.ClientAuth = tls.RequestClientCert
	}
	return config
}

func (k *Keys) current() *material {
	k.mu.Lock()
	defer k.mu.Unlock()
	loaded, err := k.files.load()
	if err == nil {
		k.last, k.lastFault = loaded, ""
	} else if err.Error() != k.lastFault {
		k.lastFault = err.Error()
		k.log.Error(err, "Keeping the keys that were loaded last")
	}
	return k.last
}

func (f Files) load() (*material, error) {
	certificate, err := textfile.Read(f.Cert)
	if err != nil {
		return nil, fmt.Errorf("cannot read the serving certificate %s: %w", f.Cert, err)
	}
	key, err := textfile.Read(f.Key)
	if err != nil {
		// Not its path, which may be the key itself, given by mistake.
		return nil, fmt.Errorf("cannot read the serving key: %w", err)
	}
	loaded := &material{}
	if loaded.serving, err = tls.X509KeyPair(certificate, key); err != nil {
		return nil, fmt.Errorf("%s and %s are not a certificate and its unencrypted key, in PEM: %w", f.Cert, f.Key, err)
	}
	if f.ClientCA == "" {
		return loaded, nil
	}
	authorities, err := textfile.Read(f.ClientCA)
	if err != nil {
		return nil, fmt.Errorf("cannot read the client CA %s: %w", f.ClientCA, err)
	}
	if loaded.clientCAs, err = cert.NewPoolFromBytes(authorities); err != nil {
		return nil, fmt.Errorf("client CA %s is not a list of certificates in PEM: %w", f.ClientCA, err)
	}
	return loaded, nil
}
