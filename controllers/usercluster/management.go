package usercluster

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/machine/clusterapi"
)

// management is the infra cluster in its role as Cluster API's management cluster. Cluster API may be
// installed, upgraded or removed while the hub runs, so its version is found on demand.
type management struct {
	config     *rest.Config
	httpClient *http.Client

	mu    sync.Mutex
	known *clusterAPI
}

// clusterAPI reads one version of Cluster API's kinds, with no cache.
type clusterAPI struct {
	client.Client
	version schema.GroupVersion
}

// api returns clusterapi.ErrNotInstalled if no version is served.
func (m *management) api() (*clusterAPI, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known != nil {
		return m.known, nil
	}
	mapper, err := lookup.NewSmallMapper(m.config, m.httpClient)
	if err != nil {
		return nil, err
	}
	version, err := clusterapi.ServedVersion(mapper)
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	clusterapi.AddToScheme(scheme, version)
	live, err := client.New(m.config, client.Options{HTTPClient: m.httpClient, Scheme: scheme, Mapper: mapper})
	if err != nil {
		return nil, err
	}
	m.known = &clusterAPI{live, version}
	return m.known, nil
}

// forget is for when the version that was found is no longer served.
func (m *management) forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.known = nil
}

// findCluster returns nil if there is no such Cluster, and also the API with which it has looked.
func (m *management) findCluster(ctx context.Context, key types.NamespacedName) (*clusterapi.Cluster, *clusterAPI, error) {
	api, err := m.api()
	if err != nil {
		return nil, nil, err
	}
	cluster, err := lookup.Find[clusterapi.Cluster](ctx, api, key)
	if apierrors.IsNotFound(err) {
		m.forget()
		// Not wrapped, since callers take a NotFound to mean that their own object has gone.
		return nil, nil, fmt.Errorf("reading Cluster %s: %s is no longer served", key, api.version)
	} else if err != nil {
		return nil, nil, fmt.Errorf("reading Cluster %s: %w", key, err)
	}
	return cluster, api, nil
}
