package kubeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/evacuator/evacuator/internal/phrase"
)

// Untrusted loads a kubeconfig that someone else wrote, such as one from a Secret.
// It refuses any that could run a program, read a file or skip TLS checks, even in a
// context that is not the current one. The caller puts the kubeconfig's name in front of an error.
func Untrusted(data []byte) (*Kubeconfig, error) {
	file, err := parse(data)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(file.Clusters)) {
		if field, fix := unsafeClusterField(file.Clusters[name]); field != "" {
			return nil, fmt.Errorf("sets %s in cluster %s, which %s", field, phrase.Quote(name), fix)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(file.AuthInfos)) {
		if field, fix := unsafeUserField(file.AuthInfos[name]); field != "" {
			return nil, fmt.Errorf("sets %s in user %s, which %s", field, phrase.Quote(name), fix)
		}
	}
	loaded, err := resolve(file)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(strings.ToLower(loaded.Config.Host), "https://") {
		return nil, errors.New("has a server that would be reached without TLS; use an https:// URL")
	}
	loaded.Config.QPS, loaded.Fingerprint = -1, digest(data)
	return loaded, nil
}

func unsafeClusterField(cluster *clientcmdapi.Cluster) (field, fix string) {
	switch {
	case cluster.InsecureSkipTLSVerify:
		return "insecure-skip-tls-verify", "would skip TLS checks; use certificate-authority-data"
	case cluster.CertificateAuthority != "":
		return "certificate-authority", readsFile("certificate-authority-data")
	default:
		return "", ""
	}
}

func unsafeUserField(user *clientcmdapi.AuthInfo) (field, fix string) {
	const runsProgram = "would run a program; use a token or a client certificate"
	switch user = cmp.Or(user, clientcmdapi.NewAuthInfo()); {
	case user.Exec != nil:
		return "exec", runsProgram
	case user.AuthProvider != nil:
		return "auth-provider", runsProgram
	case user.TokenFile != "":
		return "tokenFile", readsFile("token")
	case user.ClientCertificate != "":
		return "client-certificate", readsFile("client-certificate-data")
	case user.ClientKey != "":
		return "client-key", readsFile("client-key-data")
	default:
		return "", ""
	}
}

func readsFile(inlineField string) string {
	return "would read a file; put the value in " + inlineField
}
