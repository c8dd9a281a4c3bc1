// Package simulator has the clients and helpers that the lab's simulators share.
//
// A simulator watches only metadata, to learn when to reconcile, and reads objects from the API
// server. So it never acts on a stale cache, and an object that a test has made undecodable does not
// break the watch for the others.
package simulator

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	machinev1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	kubevirtv1 "kubevirt.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const workers = 4

// Scheme returns a scheme with the kinds of Kubernetes, KubeVirt, machine-controller and Cluster API.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(kubevirtv1.AddToScheme(scheme))
	utilruntime.Must(machinev1.AddToScheme(scheme))
	utilruntime.Must(clusterv1.AddToScheme(scheme))
	return scheme
}

// Cluster is the simulators' connection to one cluster.
type Cluster struct {
	// Client reads live.
	client.Client
	// Manager runs the controllers.
	Manager manager.Manager
}

// Connect prepares to run simulators against a cluster.
func Connect(config *rest.Config, log logr.Logger) (*Cluster, error) {
	mgr, err := manager.New(config, manager.Options{
		Scheme:  Scheme(),
		Logger:  log,
		Metrics: metricsserver.Options{BindAddress: "0"},
		Cache:   cache.Options{NewInformer: newInformer},
		NewClient: func(config *rest.Config, opts client.Options) (client.Client, error) {
			opts.Cache = nil
			return client.New(config, opts)
		},
	})
	if err != nil {
		return nil, fmt.Errorf("creating the simulators' manager: %w", err)
	}
	return &Cluster{Client: mgr.GetClient(), Manager: mgr}, nil
}

// Controller begins a controller for one kind.
func (c *Cluster) Controller(name string) *builder.Builder {
	return builder.ControllerManagedBy(c.Manager).Named(name).WithOptions(controller.Options{
		MaxConcurrentReconciles: workers,
		SkipNameValidation:      new(true), // every tenant has the same controllers
		// A short backoff, so that the simulators are back as soon as a stopped API server is.
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](5*time.Millisecond, time.Second),
	})
}

// Start runs the controllers in the background. The returned function stops
// them and waits until they have ended.
func (c *Cluster) Start() (stop func()) {
	log := c.Manager.GetLogger()
	ctx, cancel := context.WithCancel(logr.NewContext(context.Background(), log))
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := c.Manager.Start(ctx); err != nil {
			log.Error(err, "The simulators have stopped")
		}
	}()
	return func() {
		cancel()
		<-ended
	}
}
