package message

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-jose/go-jose/v4"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newKey() ed25519.PrivateKey {
	_, key, err := ed25519.GenerateKey(nil)
	return must(key, err)
}

func privatePEM(key crypto.Signer) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))}))
}

func publicPEM(key crypto.Signer) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: must(x509.MarshalPKIXPublicKey(key.Public()))}))
}

func entry(keyPEM string) string {
	return "- actor: tickets\n  actions: [Stop]\n  namespaces: [infra, cluster-*]\n  publicKey: |\n    " + strings.ReplaceAll(strings.TrimSpace(keyPEM), "\n", "\n    ") + "\n"
}

func load(t *testing.T, text string) (Keyring, error) {
	path := filepath.Join(t.TempDir(), "keys.yaml")
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return LoadKeyring(path)
}

func encode(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }

func signRaw[K any](t testing.TB, algorithm jose.SignatureAlgorithm, key K, payload string) string {
	signed, err := must(jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, nil)).Sign([]byte(payload))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return must(signed.CompactSerialize())
}

func utf16(text string) string {
	return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
}

func TestEachKindOfKeySigns(t *testing.T) {
	g, m := NewWithT(t), must(Parse([]byte(sample)))
	keys := []crypto.Signer{newKey(), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader)), must(rsa.GenerateKey(rand.Reader, 2048))}
	file := "keys:\n"
	for _, key := range keys {
		file += entry(publicPEM(key))
	}
	keyring := must(load(t, file))
	for _, key := range keys {
		signer, opened, refusal := keyring.Open(must(Sign(m, must(ParsePrivateKey([]byte(privatePEM(key)))))))
		g.Expect(refusal).To(BeNil())
		g.Expect(opened).To(Equal(m))
		g.Expect(signer.Fingerprint()).To(Equal(Fingerprint(key.Public())))
	}
}

func TestOpen(t *testing.T) {
	key := newKey()
	keyring, good := must(load(t, "keys:\n"+entry(publicPEM(key)))), signRaw(t, jose.EdDSA, key, sample)
	header := encode(`{"alg":"EdDSA","kid":"any","typ":"JWT"}`) + "." + encode(sample)
	for name, c := range map[string]struct {
		data     string
		want     Reason
		verified bool
	}{
		"made without a library":   {header + "." + encode(string(ed25519.Sign(key, []byte(header)))), "", true},
		"with a line ending":       {good + "\r\n", "", true},
		"in UTF-16":                {utf16(good), Unsigned, false},
		"with a payload in UTF-16": {signRaw(t, jose.EdDSA, key, utf16(sample)), Malformed, true},
		"as large as may be":       {good + strings.Repeat(" ", MaxBytes-len(good)), "", true},
		"a byte larger":            {good + strings.Repeat(" ", MaxBytes-len(good)+1), Oversized, false},
		"empty":                    {"", Unsigned, false},
		"plain JSON":               {sample, Unsigned, false},
		"alg none":                 {encode(`{"alg":"none"}`) + "." + encode(sample) + ".", Unsigned, false},
		"HMAC with the public key": {signRaw(t, jose.HS256, []byte(publicPEM(key)), sample), Unsigned, false},
		"an unknown key":           {signRaw(t, jose.EdDSA, newKey(), sample), BadSignature, false},
		"changed":                  {strings.Replace(good, encode(sample), encode(strings.Replace(sample, "w1", "w2", 1)), 1), BadSignature, false},
		"signed nonsense":          {signRaw(t, jose.EdDSA, key, "{"), Malformed, true},
		"another actor's name":     {signRaw(t, jose.EdDSA, key, strings.Replace(sample, "tickets", "admin", 1)), WrongActor, true},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			signer, _, refusal := keyring.Open([]byte(c.data))
			g.Expect(signer != nil).To(Equal(c.verified))
			if c.want == "" {
				g.Expect(refusal).To(BeNil())
			} else {
				g.Expect(refusal).To(HaveField("Reason", c.want))
			}
		})
	}
}

func TestWhatAKeyMayDo(t *testing.T) {
	g, key := NewWithT(t), must(load(t, "keys:\n"+entry(publicPEM(newKey()))))[0]
	stopIn := func(namespace string) Event { return Event{Action: "Stop", Target: Target{Namespace: namespace}} }
	forced := stopIn("infra")
	forced.Force = true

	g.Expect(key.Check(stopIn("infra"))).To(BeNil())
	g.Expect(key.Check(stopIn("cluster-a"))).To(BeNil())
	g.Expect(key.Check(stopIn("infra-2"))).To(Equal(&Refusal{Forbidden, "The key of tickets may not act in namespace infra-2"}))
	g.Expect(key.Check(Event{Action: "Start", Target: forced.Target})).To(Equal(&Refusal{Forbidden, "The key of tickets may not use the action Start"}))
	g.Expect(key.Check(forced)).To(Equal(&Refusal{Forbidden, "The key of tickets may not force; that takes allowForce"}))
	key.AllowForce = true
	g.Expect(key.Check(forced)).To(BeNil())
}

func TestKeyFilesAsPeopleSaveThem(t *testing.T) {
	key := newKey()
	file := "keys:\n" + entry(publicPEM(key))
	asJSON := string(must(yaml.YAMLToJSON([]byte(file))))
	for name, text := range map[string]string{
		"BOM": "\ufeff" + file, "UTF-16 with CRLF": utf16(strings.ReplaceAll(file, "\n", "\r\n")),
		"markers": "# keys\n---\n" + file + "---\n", "JSON": asJSON,
		"JSON with a BOM": "\ufeff" + asJSON, "JSON in UTF-16": utf16(asJSON), "BOM and a comment": "\ufeff# keys\n" + file,
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(load(t, text)).To(ConsistOf(And(HaveField("Actor", "tickets"), HaveField("PublicKey", publicPEM(key)))))
		})
	}
}

func TestBadKeyFiles(t *testing.T) {
	key := newKey()
	good, secret := entry(publicPEM(key)), strings.Split(privatePEM(key), "\n")[1]
	edited := func(old, replacement string) string { return "keys:\n" + strings.Replace(good, old, replacement, 1) }
	for problem, text := range map[string]string{
		"it must have a list named keys":        privatePEM(key),
		"look for a tab":                        edited("  actions", "\tactions"),
		"several YAML documents":                "keys:\n" + good + "---\nkeys: []\n",
		"put all keys into one list":            utf16("keys:\n" + good + "---\nkeys: []\n"),
		`unknown field "keys[0].namespace"`:     edited("namespaces", "namespace"),
		"key 1: list the actions":               edited("[Stop]", "[]"),
		`there is no action "stop"`:             edited("Stop", "stop"),
		`"a*b" is neither a namespace`:          edited("infra", "a*b"),
		"key 1: actor must be":                  edited("tickets", "the desk"),
		"write publicKey: |":                    edited("|", ">"),
		"key 2: publicKey: it is a private key": "keys:\n" + good + entry(privatePEM(key)),
		"it holds several keys":                 "keys:\n" + entry(publicPEM(key)+publicPEM(newKey())),
		"keys 1 and 2 have the same publicKey":  "keys:\n" + good + good,
		"an RSA key of at least 2048 bits":      "keys:\n" + entry(publicPEM(must(rsa.GenerateKey(rand.Reader, 1024)))),
		"it has 101 keys, and the limit is 100": "keys:\n" + strings.Repeat(good, maxKeys+1),
		"it is larger than the limit of 1 MiB":  strings.Repeat("#", 1<<20+1),
	} {
		t.Run(problem, func(t *testing.T) {
			_, err := load(t, text)
			NewWithT(t).Expect(errors.Unwrap(err)).To(MatchError(And(ContainSubstring(problem), Not(ContainSubstring(secret)))))
		})
	}
}
