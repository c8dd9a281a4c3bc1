package kubeconfig

import (
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/evacuator/evacuator/internal/phrase"
)

// These checks run before client-go sees the kubeconfig. On the same mistakes, client-go
// would quote a credential, hang, or fail later in a way that looks like an outage.

// checkAddresses quotes neither URL, since they may hold a password.
func checkAddresses(cluster *clientcmdapi.Cluster) error {
	server, _, err := rest.DefaultServerURL(cluster.Server, "", schema.GroupVersion{}, true)
	if err != nil || server.User != nil {
		return errors.New("has no valid server for its current context; set it to a URL such as https://host:6443, with no user or password in it")
	}
	if proxy, err := url.Parse(cluster.ProxyURL); cluster.ProxyURL != "" && (err != nil || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme)) {
		return errors.New("has an invalid proxy-url; use an http, https or socks5 URL")
	}
	return nil
}

// checkFiles quotes no path, because people sometimes paste the key or token itself there.
func checkFiles(cluster *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) error {
	for _, file := range []struct{ field, path, inlineField string }{
		{"certificate-authority", cluster.CertificateAuthority, "certificate-authority-data"},
		{"client-certificate", user.ClientCertificate, "client-certificate-data"},
		{"client-key", user.ClientKey, "client-key-data"},
		{"tokenFile", user.TokenFile, "token"},
	} {
		if file.path == "" {
			continue
		}
		if _, err := readFile(file.path); err != nil {
			return fmt.Errorf("has a %s that cannot be read: %w; give a path, absolute or from the kubeconfig's folder, or put the value in %s", file.field, err, file.inlineField)
		}
	}
	return nil
}

func checkToken(user *clientcmdapi.AuthInfo) error {
	field, token := "token", strings.TrimSpace(user.Token)
	if user.TokenFile != "" {
		data, _ := readFile(user.TokenFile) // checkFiles reports a file that cannot be read.
		if field, token = "tokenFile", strings.TrimSpace(string(data)); token == "" {
			return errors.New("has a tokenFile that is empty; write the token into it")
		}
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fmt.Errorf("has a %s with a space, a line break or a byte order mark in it; give the token alone, as one line of ASCII", field)
	}
	return nil
}

func checkPlugin(plugin *clientcmdapi.ExecConfig) error {
	if plugin == nil || plugin.Command == "" {
		return nil
	}
	if _, err := exec.LookPath(plugin.Command); err != nil {
		// Name only the program: the field may hold a whole command line, with a secret in it.
		program, _, _ := strings.Cut(plugin.Command, " ")
		return fmt.Errorf("gets its credentials from the program %s, which cannot be run here; install it, or use a token or a client certificate", phrase.Quote(filepath.Base(program)))
	}
	return nil
}
