package kubeconfig_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/internal/process/kubeconfig"
)

// untrusted returns a kubeconfig that has the given fields in entries that the current context does not use.
func untrusted(server, otherCluster, otherUser string) []byte {
	return fmt.Appendf(nil, `apiVersion: v1
kind: Config
current-context: here
contexts: [{name: here, context: {cluster: here, user: here}}]
clusters: [{name: here, cluster: {server: %q}}, {name: other, cluster: {%s}}]
users: [{name: here, user: {token: made-up}}, {name: other, user: {%s}}]
`, server, otherCluster, otherUser)
}

func TestAnUntrustedKubeconfigMayNotRunProgramsReadFilesOrSkipTLS(t *testing.T) {
	const server = "https://127.0.0.1:1"
	for message, data := range map[string][]byte{
		`sets exec in user "other", which would run a program; use a token or a client certificate`:                           untrusted(server, "", "exec: {command: private}"),
		`sets auth-provider in user "other", which would run a program; use a token or a client certificate`:                  untrusted(server, "", "auth-provider: {name: private}"),
		`sets tokenFile in user "other", which would read a file; put the value in token`:                                     untrusted(server, "", "tokenFile: private"),
		`sets client-certificate in user "other", which would read a file; put the value in client-certificate-data`:          untrusted(server, "", "client-certificate: private"),
		`sets client-key in user "other", which would read a file; put the value in client-key-data`:                          untrusted(server, "", "client-key: private"),
		`sets certificate-authority in cluster "other", which would read a file; put the value in certificate-authority-data`: untrusted(server, "certificate-authority: private", ""),
		`sets insecure-skip-tls-verify in cluster "other", which would skip TLS checks; use certificate-authority-data`:       untrusted(server, "insecure-skip-tls-verify: true", ""),
		`has a server that would be reached without TLS; use an https:// URL`:                                                 untrusted("http://127.0.0.1:1", "", ""),
	} {
		_, err := kubeconfig.Untrusted(data)
		NewWithT(t).Expect(err).To(MatchError(message))
	}
}

func TestAnUntrustedKubeconfigMayComeFromWindows(t *testing.T) {
	g := NewWithT(t)
	loaded, err := kubeconfig.Untrusted([]byte("\ufeff" + strings.ReplaceAll(string(untrusted("https://127.0.0.1:1", "", "")), "\n", "\r\n")))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(loaded.Config.Host).To(Equal("https://127.0.0.1:1"))
	g.Expect(loaded.Config.BearerToken).To(Equal("made-up"))
}
