package auth_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
	"k8s.io/utils/clock"

	"github.com/evacuator/evacuator/internal/delivery/auth"
	"github.com/evacuator/evacuator/test/lab/pki"
)

func save(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	NewWithT(t).Expect(os.WriteFile(path, content, 0o600)).To(Succeed())
	return path
}

// serve returns a function that gives the certificate that a new connection would get.
func serve(t *testing.T, keys *auth.Keys) func() []byte {
	config, err := keys.TLSConfig(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return func() []byte {
		certificate, err := config.GetCertificate(nil)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})
	}
}

func TestKeysAsPeopleSaveThem(t *testing.T) {
	ca := pki.NewCA()
	server := ca.Server()
	for name, variant := range map[string]func([]byte) []byte{
		"CRLF":            func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")) },
		"no last newline": bytes.TrimSpace,
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			keys, err := auth.LoadKeys(auth.Files{
				Cert: save(t, variant(server.CertPEM)), Key: save(t, variant(server.KeyPEM)), ClientCA: save(t, variant(ca.CertPEM)),
			}, logr.Discard())
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(serve(t, keys)()).To(Equal(server.CertPEM))
		})
	}
}

func TestUnusableKeysAreRefused(t *testing.T) {
	ca := pki.NewCA()
	server := ca.Server()
	cert, key := save(t, server.CertPEM), save(t, server.KeyPEM)
	for want, files := range map[string]auth.Files{
		"cannot read the serving certificate .*missing: no such file": {Cert: cert + "missing", Key: key},
		"cannot read the serving key: [a-z ]+$":                       {Cert: cert, Key: string(server.KeyPEM)},
		"failed to find any PEM data in key input":                    {Cert: cert, Key: save(t, make([]byte, 2<<20))},
		"in PEM, saved as ASCII":                                      {Cert: save(t, append([]byte("\ufeff"), server.CertPEM...)), Key: key},
		"may have been switched":                                      {Cert: key, Key: cert},
		"private key does not match":                                  {Cert: cert, Key: save(t, ca.KeyPEM)},
		"client CA .* is not a list of certificates":                  {Cert: cert, Key: key, ClientCA: key},
	} {
		NewWithT(t).Expect(auth.LoadKeys(files, logr.Discard())).Error().To(MatchError(MatchRegexp(want)))
	}
}

func TestARenewalTakesEffectOnceItIsWhole(t *testing.T) {
	g, ca := NewWithT(t), pki.NewCA()
	old, renewed := ca.Server(), ca.Server()
	files := auth.Files{Cert: save(t, old.CertPEM), Key: save(t, old.KeyPEM)}
	keys, err := auth.LoadKeys(files, logr.Discard())
	g.Expect(err).NotTo(HaveOccurred())
	served := serve(t, keys)

	g.Expect(os.WriteFile(files.Cert, renewed.CertPEM, 0o600)).To(Succeed())
	g.Expect(served()).To(Equal(old.CertPEM))
	g.Expect(os.WriteFile(files.Key, renewed.KeyPEM, 0o600)).To(Succeed())
	g.Eventually(served, time.Minute).Should(Equal(renewed.CertPEM))
}

func TestAChangedClientCATakesEffectUnlessItIsBroken(t *testing.T) {
	g, ca := NewWithT(t), pki.NewCA()
	server, agent := ca.Server(), ca.Client("agent")
	files := auth.Files{Cert: save(t, server.CertPEM), Key: save(t, server.KeyPEM), ClientCA: save(t, ca.CertPEM)}
	keys, err := auth.LoadKeys(files, logr.Discard())
	g.Expect(err).NotTo(HaveOccurred())
	pair, err := tls.X509KeyPair(agent.CertPEM, agent.KeyPEM)
	g.Expect(err).NotTo(HaveOccurred())
	gate := &auth.Gate{Keys: keys, Clock: clock.RealClock{}}
	call := peer.NewContext(t.Context(), &peer.Peer{AuthInfo: credentials.TLSInfo{State: tls.ConnectionState{PeerCertificates: []*x509.Certificate{pair.Leaf}}}})

	g.Expect(os.WriteFile(files.ClientCA, []byte("half written"), 0o600)).To(Succeed())
	g.Expect(gate.Identify(call)).To(HaveField("Username", "agent"))
	g.Expect(os.WriteFile(files.ClientCA, pki.NewCA().CertPEM, 0o600)).To(Succeed())
	g.Expect(gate.Identify(call)).Error().To(MatchError(ContainSubstring("the client certificate is refused")))
}
