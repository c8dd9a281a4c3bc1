package kubeconfig_test

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/internal/process/kubeconfig"
)

const (
	secret = "s3cr3tXq7Zk9"
	// Nothing connects to this address.
	server = "https://127.0.0.1:6443"
	plain  = `apiVersion: v1
kind: Config
current-context: infra
clusters:
  - name: infra
    cluster:
      server: ` + server + `
contexts:
  - name: infra
    context: {cluster: infra, user: evacuator, namespace: tenant}
users:
  - name: evacuator
    user:
      token: ` + secret + "\n"
)

// edited returns the plain kubeconfig with pairs of old and new text replaced.
func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plain) }

func withUser(fields string) string { return edited("token: "+secret, fields) }

// save writes a file below the working directory, which each test has for itself.
func save(t *testing.T, path, content string) string {
	g := NewWithT(t)
	g.Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
	g.Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

func source(path string) kubeconfig.Source {
	return kubeconfig.Source{Cluster: "infra", Flag: "--infra-kubeconfig", Path: path}
}

func load(t *testing.T, path string) *kubeconfig.Kubeconfig {
	loaded, err := source(path).Load()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return loaded
}

func asJSON(t *testing.T, indent string) string {
	compact, err := yaml.YAMLToJSON([]byte(plain))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	indented, err := json.MarshalIndent(json.RawMessage(compact), "", indent)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(indented)
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return encoded
}

func TestKubeconfigsAsPeopleSaveThemLoadAlike(t *testing.T) {
	for name, text := range map[string]string{
		"YAML":                     plain,
		"CRLF":                     crlf(plain),
		"byte order mark":          "\ufeff" + plain,
		"PowerShell's UTF-16":      utf16(t, unicode.LittleEndian, crlf(plain)),
		"JSON":                     asJSON(t, "  "),
		"JSON with tabs and CRLF":  "\ufeff" + crlf(asJSON(t, "\t")),
		"JSON in big-endian":       utf16(t, unicode.BigEndian, asJSON(t, " ")),
		"comment and separators":   "# For Evacuator\n---\n" + plain + "---\n",
		"Latin-1 comment":          "# f\xfcr Evacuator\n" + plain,
		"no kind":                  edited("apiVersion: v1\nkind: Config\n", ""),
		"one context, not current": edited("current-context: infra\n", ""),
		"token as a block":         withUser("token: |\n        " + secret),
		"broken entries not in use": edited(
			"contexts:\n", "contexts:\n  - {name: a, context: {cluster: gone, user: old}}\n",
			"users:\n", "users:\n  - {name: old, user: {client-key: gone.key}}\n"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			NewWithT(t).Expect(load(t, save(t, "config", text))).To(And(
				HaveField("Config.Host", server), HaveField("Config.BearerToken", secret), HaveField("Namespace", "tenant")))
		})
	}
}

// The manager loads files, the hub loads Secrets too, and the plugin's --kubeconfig goes through kubectl's loader.
func TestAllThreeProgramsLoadKubeconfigsFromWindows(t *testing.T) {
	for form, text := range map[string]string{"YAML": plain, "JSON": asJSON(t, "\t")} {
		for encoding, saved := range map[string]string{
			"CRLF":              crlf(text),
			"byte order mark":   "\ufeff" + crlf(text),
			"UTF-16":            utf16(t, unicode.LittleEndian, crlf(text)),
			"big-endian UTF-16": utf16(t, unicode.BigEndian, text),
		} {
			t.Run(form+" with "+encoding, func(t *testing.T) {
				g := NewWithT(t)
				t.Chdir(t.TempDir())
				path := save(t, "config", saved)
				expected := And(HaveField("Host", server), HaveField("BearerToken", secret))

				g.Expect(load(t, path).Config).To(expected)
				g.Expect(kubeconfig.Untrusted([]byte(saved))).To(HaveField("Config", expected))
				g.Expect((&genericclioptions.ConfigFlags{KubeConfig: &path}).ToRESTConfig()).To(expected)
			})
		}
	}
}

// The kubelet links each key to ..data/key, and then points ..data at a new folder.
func TestMountedSecretWithRelativePathsRotates(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	text := edited("server:", "certificate-authority: tls.crt\n      server:", "token: "+secret, "{client-certificate: tls.crt, client-key: ./tls.key}")
	publish := func(version string) (key []byte) {
		certificate, key, err := cert.GenerateSelfSignedCertKey("localhost", nil, nil)
		g.Expect(err).NotTo(HaveOccurred())
		for name, content := range map[string]string{"config": text, "tls.crt": string(certificate), "tls.key": string(key)} {
			save(t, filepath.Join("mount", version, name), content)
		}
		g.Expect(os.Symlink(version, "mount/..next")).To(Succeed())
		g.Expect(os.Rename("mount/..next", "mount/..data")).To(Succeed())
		return key
	}
	key := publish("..1")
	for _, name := range []string{"config", "tls.crt", "tls.key"} {
		g.Expect(os.Symlink("..data/"+name, "mount/"+name)).To(Succeed())
	}
	first := load(t, "mount/config")
	g.Expect(first.Config.KeyData).To(Equal(key))
	g.Expect(load(t, "mount/config").Fingerprint).To(Equal(first.Fingerprint))

	key = publish("..2")
	g.Expect(load(t, "mount/config")).To(And(HaveField("Config.KeyData", key), HaveField("Fingerprint", Not(Equal(first.Fingerprint)))))
}

func TestKubeconfigListMergesAsInKubectl(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	first := save(t, "first", "current-context: infra\ncontexts: [{name: infra, context: {cluster: infra, user: evacuator, namespace: first}}]")
	second := save(t, "second", edited("current-context: infra", "current-context: other"))
	t.Setenv("KUBECONFIG", strings.Join([]string{"missing", first, "", second}, string(filepath.ListSeparator)))

	g.Expect(load(t, "")).To(And(HaveField("Namespace", "first"), HaveField("Config.Host", server), HaveField("Config.BearerToken", secret)))
	g.Expect(load(t, save(t, "flag", plain)).Namespace).To(Equal("tenant"), "the flag wins")
}

func TestRefusedTokenIsReadAgainFromItsFile(t *testing.T) {
	g := NewWithT(t)
	t.Chdir(t.TempDir())
	var valid atomic.Value
	api := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != fmt.Sprint("Bearer ", valid.Load()) {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer api.Close()
	rotate := func(token string) {
		valid.Store(token)
		save(t, "etc/token", token+"\r\n")
	}
	rotate("first")
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: api.Certificate().Raw}))
	loaded := load(t, save(t, "etc/config", edited(server, api.URL+"\n      certificate-authority-data: "+authority, "token: "+secret, "tokenFile: token")))
	client, err := rest.HTTPClientFor(loaded.Config)
	g.Expect(err).NotTo(HaveOccurred())
	get := func() int {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, api.URL, nil)
		g.Expect(err).NotTo(HaveOccurred())
		response, err := client.Do(request)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(response.Body.Close()).To(Succeed())
		return response.StatusCode
	}

	g.Expect(get()).To(Equal(http.StatusOK))
	rotate("second")
	get()
	g.Expect(get()).To(Equal(http.StatusOK))
	g.Expect(load(t, "etc/config").Fingerprint).To(Equal(loaded.Fingerprint), "a new token needs no reconnect")
}
