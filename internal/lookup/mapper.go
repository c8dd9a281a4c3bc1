package lookup

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// mappingTimeout bounds a request, since a RESTMapper takes no context.
const mappingTimeout = 30 * time.Second

// NewSmallMapper returns a RESTMapper that keeps only the kinds that it is asked for, at one request for each.
// The usual one keeps a cluster's whole API, which is too much for a process that serves many clusters.
// It maps only a kind with its version, which is all that clients and caches ask for.
func NewSmallMapper(config *rest.Config, httpClient *http.Client) (meta.RESTMapper, error) {
	discoverer, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	return &mapper{RESTMapper: meta.MultiRESTMapper{}, server: discoverer.RESTClient()}, nil
}

type mapper struct {
	meta.RESTMapper
	server rest.Interface
	found  sync.Map // kind to mapping
}

func (m *mapper) RESTMapping(groupKind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	if len(versions) != 1 {
		return m.RESTMapper.RESTMapping(groupKind, versions...)
	}
	kind := groupKind.WithVersion(versions[0])
	if mapping, known := m.found.Load(kind); known {
		return mapping.(*meta.RESTMapping), nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), mappingTimeout)
	defer cancel()
	served, err := resourcesOf(ctx, m.server, kind.GroupVersion())
	if err != nil {
		return nil, err
	}
	// A cache that is limited to namespaces asks for the scope of a list's kind too.
	for _, name := range []string{kind.Kind, strings.TrimSuffix(kind.Kind, "List")} {
		for _, resource := range served {
			if resource.Kind != name || strings.Contains(resource.Name, "/") {
				continue
			}
			mapping := &meta.RESTMapping{GroupVersionKind: kind, Resource: kind.GroupVersion().WithResource(resource.Name), Scope: meta.RESTScopeRoot}
			if resource.Namespaced {
				mapping.Scope = meta.RESTScopeNamespace
			}
			m.found.Store(kind, mapping)
			return mapping, nil
		}
	}
	return nil, &meta.NoKindMatchError{GroupKind: groupKind, SearchedVersions: versions}
}
