// Package kkp pauses evacuations while a Kubermatic Kubernetes Platform (KKP) Cluster is paused.
package kkp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/pause"
)

// seedTimeout keeps a seed that hangs from tying up the workers.
const seedTimeout = 3 * time.Second

var clusters = schema.GroupVersionResource{Group: "kubermatic.k8c.io", Version: "v1", Resource: "clusters"}

// seedCluster has the fields of a Cluster that make KKP's own controllers pause.
type seedCluster struct {
	Spec struct {
		Pause       bool   `json:"pause"`
		PauseReason string `json:"pauseReason"`
	} `json:"spec"`
	Status struct {
		NamespaceName string `json:"namespaceName"`
	} `json:"status"`
}

// Source is the pause.Source for one Cluster.
type Source struct {
	name     string
	seed     rest.Interface
	metadata metadata.Interface
}

// New returns the Source for the named Cluster in a seed. It does not connect.
func New(seed *rest.Config, clusterName string) (*Source, error) {
	restClient, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(seed))
	if err != nil {
		return nil, fmt.Errorf("making the seed cluster's client: %w", err)
	}
	metadataClient, err := metadata.NewForConfig(seed)
	if err != nil {
		return nil, fmt.Errorf("making the seed cluster's client: %w", err)
	}
	return &Source{name: clusterName, seed: restClient, metadata: metadataClient}, nil
}

// Check implements pause.Source. Unlike KKP's controllers, it makes work wait if the
// Cluster is missing, because that most likely means a wrong name or the wrong seed.
func (s *Source) Check(ctx context.Context) pause.State {
	source := "KKP Cluster " + s.name
	cluster, err := s.get(ctx)
	switch {
	case apierrors.IsNotFound(err):
		return pause.Unknown(source, errors.New("the seed has no such Cluster; check --cluster-name and --seed-kubeconfig"))
	case err != nil:
		return pause.Unknown(source, err)
	case cluster.Spec.Pause && cluster.Spec.PauseReason != "":
		return pause.Paused("%s is paused: %s", source, phrase.Quote(cluster.Spec.PauseReason))
	case cluster.Spec.Pause:
		return pause.Paused("%s is paused", source)
	case cluster.Status.NamespaceName == "":
		return pause.Paused("%s has no namespace yet, which KKP counts as paused", source)
	default:
		return pause.State{}
	}
}

func (s *Source) get(ctx context.Context) (*seedCluster, error) {
	ctx, cancel := context.WithTimeout(ctx, seedTimeout)
	defer cancel()
	result := s.seed.Get().AbsPath("apis", clusters.Group, clusters.Version, clusters.Resource, s.name).
		SetHeader("Accept", "application/json").Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, err := result.Raw()
	if err != nil {
		return nil, err
	}
	cluster := &seedCluster{}
	return cluster, json.Unmarshal(body, cluster)
}

// Watch implements pause.Source.
func (s *Source) Watch(ctx context.Context, changed func()) {
	informer := metadatainformer.NewFilteredMetadataInformer(s.metadata, clusters, "", 0, nil, func(options *metav1.ListOptions) {
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, s.name).String()
	}).Informer()
	// Only a stopped informer refuses a handler.
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(any) { changed() },
		UpdateFunc: func(any, any) { changed() },
		DeleteFunc: func(any) { changed() },
	})
	informer.RunWithContext(ctx)
}
