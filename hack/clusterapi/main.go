// Command clusterapi runs Cluster API's own controllers and webhooks for the lab,
// against the management cluster in --kubeconfig.
//
// Upstream's program would do, but its webhooks listen on every address, and it
// brings controllers that the lab has no use for. It is a module of its own to
// keep Cluster API's dependencies out of the operator's.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1" //nolint:staticcheck // still served
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/core/reconcilers/cluster"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinedeployment"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinehealthcheck"
	"sigs.k8s.io/cluster-api/core/reconcilers/machineset"
	"sigs.k8s.io/cluster-api/core/setup"
	"sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/cluster-api/core/webhooks/conversion"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/cluster-api/util/index"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

const (
	name = "cluster-api-controller-manager"

	// Many scenarios share this process; none should wait for another's requests.
	qps, burst = 1000, 2000
)

func main() {
	webhooks := webhook.Options{Host: "127.0.0.1"}
	flag.IntVar(&webhooks.Port, "webhook-port", 0, "The webhooks' port on loopback.")
	flag.StringVar(&webhooks.CertDir, "webhook-cert-dir", "", "The directory that holds tls.crt and tls.key.")
	flag.Parse()
	if err := run(ctrl.SetupSignalHandler(), webhooks); err != nil {
		fmt.Fprintln(os.Stderr, "clusterapi:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, webhooks webhook.Options) error {
	ctrl.SetLogger(klog.Background())
	// ReconcilerRateLimiting stays on, slow as it is: it also keeps a set from acting on a stale cache.
	if err := feature.MutableGates.SetFromMap(map[string]bool{string(feature.MachinePool): false}); err != nil {
		return fmt.Errorf("setting the feature gates: %w", err)
	}

	config, err := ctrl.GetConfig()
	if err != nil {
		return fmt.Errorf("loading the kubeconfig: %w", err)
	}
	config.QPS, config.Burst = qps, burst

	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, clusterv1beta1.AddToScheme, clusterv1.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return fmt.Errorf("registering the kinds: %w", err)
	}
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme:        scheme,
		Cache:         setup.ManagerCacheOptions(scheme, name, "", 10*time.Minute),
		Client:        setup.ManagerClientOptions(),
		Metrics:       metricsserver.Options{BindAddress: "0"},
		WebhookServer: webhook.NewServer(webhooks),
	})
	if err != nil {
		return fmt.Errorf("creating the manager: %w", err)
	}
	if err := addControllers(ctx, mgr); err != nil {
		return fmt.Errorf("adding the controllers: %w", err)
	}
	if err := addWebhooks(mgr); err != nil {
		return fmt.Errorf("adding the webhooks: %w", err)
	}
	return mgr.Start(ctx)
}

// addControllers gives each controller upstream's default settings.
func addControllers(ctx context.Context, mgr ctrl.Manager) error {
	if err := index.AddDefaultIndexes(ctx, mgr); err != nil {
		return err
	}
	secrets, err := setup.CreateSecretCachingClient(mgr)
	if err != nil {
		return err
	}
	opts := controller.Options{MaxConcurrentReconciles: 10}
	tenants, err := clustercache.SetupWithManager(ctx, mgr, clustercache.Options{
		SecretClient: secrets,
		Cache:        setup.ClusterCacheCacheOptions(),
		Client:       setup.ClusterCacheClientOptions(name, qps, burst),
	}, opts)
	if err != nil {
		return err
	}
	cached, live := mgr.GetClient(), mgr.GetAPIReader()
	return errors.Join(
		(&cluster.Reconciler{Client: cached, APIReader: live, ClusterCache: tenants, RemoteConnectionGracePeriod: 50 * time.Second}).SetupWithManager(ctx, mgr, opts),
		(&machine.Reconciler{Client: cached, APIReader: live, ClusterCache: tenants, RemoteConditionsGracePeriod: 5 * time.Minute}).SetupWithManager(ctx, mgr, opts),
		(&machineset.Reconciler{Client: cached, APIReader: live, ClusterCache: tenants, PreflightChecks: sets.New(clusterv1.MachineSetPreflightCheckAll)}).SetupWithManager(ctx, mgr, opts),
		(&machinedeployment.Reconciler{Client: cached, APIReader: live}).SetupWithManager(ctx, mgr, opts),
		(&machinehealthcheck.Reconciler{Client: cached, ClusterCache: tenants}).SetupWithManager(ctx, mgr, opts),
	)
}

func addWebhooks(mgr ctrl.Manager) error {
	// A reference has a version only in v1beta1. Each provider's kind in the lab has just one.
	conversion.SetAPIVersionGetter(func(_ context.Context, kind schema.GroupKind) (string, error) {
		mapping, err := mgr.GetRESTMapper().RESTMapping(kind)
		if err != nil {
			return "", err
		}
		return mapping.GroupVersionKind.GroupVersion().String(), nil
	})
	return errors.Join(
		(&admission.Cluster{Client: mgr.GetClient()}).SetupWebhookWithManager(mgr),
		(&admission.Machine{}).SetupWebhookWithManager(mgr),
		(&admission.MachineSet{}).SetupWebhookWithManager(mgr),
		(&admission.MachineDeployment{}).SetupWebhookWithManager(mgr),
		(&admission.MachineHealthCheck{}).SetupWebhookWithManager(mgr),
		(&admission.MachineDrainRule{}).SetupWebhookWithManager(mgr),
	)
}
