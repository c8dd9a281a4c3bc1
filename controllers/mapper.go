package controllers

import (
	"net/http"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// discoveryTimeout bounds discovery requests, since a RESTMapper takes no context.
const discoveryTimeout = 30 * time.Second

// NewMapper returns controller-runtime's RESTMapper with a cache in front. Every read from an informer
// cache asks for a mapping, and the plain mapper searches all API groups each time. It fits
// manager.Options.MapperProvider.
func NewMapper(config *rest.Config, httpClient *http.Client) (meta.RESTMapper, error) {
	bounded := *httpClient
	bounded.Timeout = discoveryTimeout
	discovering, err := apiutil.NewDynamicRESTMapper(config, &bounded)
	return &cachingMapper{RESTMapper: discovering}, err
}

type cachingMapper struct {
	meta.RESTMapper
	found sync.Map // kind to mapping
}

func (m *cachingMapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	if len(versions) > 1 {
		return m.RESTMapper.RESTMapping(kind, versions...)
	}
	key := kind.WithVersion(strings.Join(versions, ""))
	if mapping, known := m.found.Load(key); known {
		return mapping.(*meta.RESTMapping), nil
	}
	mapping, err := m.RESTMapper.RESTMapping(kind, versions...)
	if err == nil {
		m.found.Store(key, mapping)
	}
	return mapping, err
}
