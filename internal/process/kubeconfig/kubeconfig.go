// Package kubeconfig loads kubeconfigs, and fingerprints them so that callers notice a rotation.
//
// It leaves parsing to clientcmd, but reads the files itself. clientcmd's loader quotes
// file contents in its errors, and no error of this package may show a credential.
//
// The errors of Untrusted and of the unexported functions have no subject, as in "has no
// contexts". The caller puts the kubeconfig's name in front.
package kubeconfig

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/transport"

	"github.com/evacuator/evacuator/internal/phrase"
)

// Source says where a cluster's kubeconfig is.
type Source struct {
	// Cluster is "user", "infra", "management" or "seed", and Flag is the flag that sets Path. Both appear in errors.
	Cluster, Flag string
	// If Path is empty, KUBECONFIG, the pod's service account and ~/.kube/config are tried in that order.
	Path string
}

// Kubeconfig is a loaded Source.
type Kubeconfig struct {
	Config *rest.Config
	// Namespace is that of the current context, or empty.
	Namespace string
	// Fingerprint changes when the kubeconfig does, or a certificate or key that it refers to.
	Fingerprint string
}

// Load reads the kubeconfig and the files that it names. It does not connect.
func (s Source) Load() (*Kubeconfig, error) {
	kubeconfig, err := s.load()
	if err != nil {
		return nil, fmt.Errorf("%s cluster: %w", s.Cluster, err)
	}
	// Turn off client-side rate limiting, and rely on API Priority and Fairness.
	kubeconfig.Config.QPS = -1
	return kubeconfig, nil
}

func (s Source) load() (*Kubeconfig, error) {
	if looksLikeKubeconfig(s.Path) {
		return nil, inlineError(s.Flag)
	}
	if s.Path != "" {
		return s.loadFiles([]string{s.Path})
	}
	list := os.Getenv(clientcmd.RecommendedConfigPathEnvVar)
	if looksLikeKubeconfig(list) {
		return nil, inlineError(clientcmd.RecommendedConfigPathEnvVar)
	}
	if paths := slices.DeleteFunc(filepath.SplitList(list), func(path string) bool { return path == "" }); len(paths) > 0 {
		// Like kubectl, skip files that do not exist. If none does, keep them all for the error.
		if existing := slices.DeleteFunc(slices.Clone(paths), missing); len(existing) > 0 {
			paths = existing
		}
		return s.loadFiles(paths)
	}
	config, err := rest.InClusterConfig()
	if errors.Is(err, rest.ErrNotInCluster) {
		return s.loadFiles([]string{clientcmd.RecommendedHomeFile})
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the pod's service account: %w; mount its token, or set %s", err, s.Flag)
	}
	return &Kubeconfig{Config: config}, nil
}

// looksLikeKubeconfig reports whether a kubeconfig's content, plain or in base64, was given
// instead of its path. The error for a missing file would print it, credentials included.
func looksLikeKubeconfig(path string) bool {
	path = strings.TrimSpace(path)
	decoded, err := base64.StdEncoding.DecodeString(path)
	return strings.Contains(path, "\n") || strings.HasPrefix(path, "{") || err == nil && bytes.Contains(decoded, []byte("clusters"))
}

func inlineError(setting string) error {
	return fmt.Errorf("%s holds a kubeconfig's text, not a path; save it as a file and name that", setting)
}

func missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func (s Source) loadFiles(paths []string) (*Kubeconfig, error) {
	merged, fingerprint := clientcmdapi.NewConfig(), ""
	// Merge from last to first, so that the first file wins, as with kubectl.
	for _, path := range slices.Backward(paths) {
		file, digest, err := s.parseFile(path)
		if err != nil {
			return nil, err
		}
		maps.Copy(merged.Clusters, file.Clusters)
		maps.Copy(merged.AuthInfos, file.AuthInfos)
		maps.Copy(merged.Contexts, file.Contexts)
		if file.CurrentContext != "" {
			merged.CurrentContext = file.CurrentContext
		}
		fingerprint += digest
	}
	kubeconfig, err := resolve(merged)
	if err != nil {
		return nil, fmt.Errorf("kubeconfig %s %w", strings.Join(paths, ", "), err)
	}
	kubeconfig.Fingerprint = fingerprint + digest(kubeconfig.Config.CAData, kubeconfig.Config.CertData, kubeconfig.Config.KeyData)
	return kubeconfig, nil
}

// resolve checks the current context and builds its rest.Config.
func resolve(file *clientcmdapi.Config) (*Kubeconfig, error) {
	context, err := currentContext(file)
	if err != nil {
		return nil, err
	}
	cluster, user := file.Clusters[context.Cluster], cmp.Or(file.AuthInfos[context.AuthInfo], clientcmdapi.NewAuthInfo())
	if err := cmp.Or(checkAddresses(cluster), checkFiles(cluster, user), checkToken(user), checkPlugin(user.Exec)); err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, file.CurrentContext, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err == nil {
		err = rest.LoadTLSFiles(config)
	}
	if err == nil {
		_, err = rest.TLSConfigFor(config)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot be used: %w; correct that entry, or the file that it names", err)
	}
	// A change of these files changes the fingerprint, so client-go need not watch them too.
	config.CAFile, config.CertFile, config.KeyFile = "", "", ""
	config.BearerToken = strings.TrimSpace(config.BearerToken)
	if config.BearerTokenFile != "" {
		// Unlike client-go's default, this reads the file again as soon as its token is refused.
		config.Wrap(transport.ResettableTokenSourceWrapTransport(transport.NewCachedFileTokenSource(config.BearerTokenFile)))
		config.BearerToken, config.BearerTokenFile = "", ""
	}
	return &Kubeconfig{Config: config, Namespace: context.Namespace}, nil
}

func currentContext(file *clientcmdapi.Config) (*clientcmdapi.Context, error) {
	names := slices.Sorted(maps.Keys(file.Contexts))
	if len(names) == 0 {
		return nil, errors.New("has no contexts; check that it is a whole kubeconfig")
	}
	if file.CurrentContext == "" && len(names) == 1 {
		file.CurrentContext = names[0]
	}
	context := file.Contexts[file.CurrentContext]
	switch {
	case file.CurrentContext == "":
		return nil, fmt.Errorf("has several contexts and no current one; set current-context to one of %q", names)
	case context == nil:
		return nil, fmt.Errorf("has no context %s; set current-context to one of %q", phrase.Quote(file.CurrentContext), names)
	case file.Clusters[context.Cluster] == nil:
		return nil, fmt.Errorf("has no cluster %s, which its current context names; add it", phrase.Quote(context.Cluster))
	case context.AuthInfo != "" && file.AuthInfos[context.AuthInfo] == nil:
		return nil, fmt.Errorf("has no user %s, which its current context names; add it", phrase.Quote(context.AuthInfo))
	default:
		return context, nil
	}
}
