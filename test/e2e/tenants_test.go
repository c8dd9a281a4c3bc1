package e2e

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"testing"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
)

// tenant is a user cluster in which Evacuator is installed.
type tenant struct {
	*fixture.Site
	// apiServer lets a test cause an outage, which cannot be done through a kubeconfig.
	apiServer interface {
		StopAPIServer()
		StartAPIServer(context.Context) error
	}
	credentials harness.Credentials
}

func (t *tenant) userAdmin() harness.Kubeconfig  { return harness.Kubeconfig(t.UserKubeconfig) }
func (t *tenant) infraAdmin() harness.Kubeconfig { return harness.Kubeconfig(t.InfraKubeconfig) }

func connect(opts fixture.Options) (*tenant, error) {
	site, err := fixture.Connect(opts)
	if err != nil {
		return nil, err
	}
	return &tenant{Site: site}, v1alpha1.AddToScheme(site.User.Scheme())
}

func (t *tenant) install(ctx context.Context, dir string) (err error) {
	t.credentials, err = harness.SetupSite(ctx, dir, t.Options)
	return err
}

// labTenant returns a tenant, and starts it on first use, so that running one scenario starts only the
// cluster that it needs.
type labTenant func() (*tenant, error)

func startOnFirstUse(opts lab.TenantOptions) labTenant {
	return sync.OnceValues(func() (*tenant, error) {
		if theLab == nil {
			return nil, errors.New("this scenario needs the lab's simulators; on given clusters, run only TestAnyCluster")
		}
		ctx := context.Background()
		cluster, err := theLab.AddTenant(ctx, opts)
		if err != nil {
			return nil, err
		}
		t, err := connect(harness.SiteOf(theLab, cluster))
		if err != nil {
			return nil, err
		}
		t.apiServer = cluster
		return t, t.install(ctx, filepath.Join(logDir, opts.Name))
	})
}

var (
	shared = sync.OnceValues(func() (*tenant, error) {
		return startOnFirstUse(lab.TenantOptions{Name: "shared", ClusterAPI: *withClusterAPI})()
	})
	sharedManager *harness.Manager
	// sharedSlots limits how many scenarios use the shared cluster at once, so that two cores are enough.
	sharedSlots = make(chan struct{}, 8)

	startSharedManager = sync.OnceValue(func() error {
		t, err := shared()
		if err == nil {
			err = allowHooks(context.Background(), t.userAdmin())
		}
		if err == nil && *throughHub {
			sharedManager, err = t.startHub(context.Background(), filepath.Join(logDir, "shared-hub.log"), "--hook-namespaces="+hookNamespace)
		} else if err == nil {
			sharedManager, err = harness.StartManager(context.Background(), harness.ManagerOptions{
				Credentials: t.credentials,
				Flags:       []string{"--log-debug", "--cluster-name=" + t.ClusterName, "--hook-namespaces=" + hookNamespace},
				LogFile:     filepath.Join(logDir, "shared-manager.log"),
			})
		}
		return err
	})

	// Each of these clusters is used by one scenario at a time.
	withMachines = tenantQueue(
		lab.TenantOptions{Name: "kkp"},
		lab.TenantOptions{Name: "kubeone", Standalone: true},
	)
	withoutMachines = tenantQueue(lab.TenantOptions{Name: "kubeadm", NoMachines: true, CloudController: true})
	hosted          = tenantQueue(lab.TenantOptions{Name: "hosted", HyperShift: true})
)

func stopSharedManager() error {
	if sharedManager == nil {
		return nil
	}
	sharedManager.Stop()
	t, _ := shared()
	return errors.Join(sharedManager.Wait(context.Background()), checkLog(sharedManager.Log(), t.credentials, forbidden))
}

func tenantQueue(tenants ...lab.TenantOptions) chan labTenant {
	queue := make(chan labTenant, len(tenants))
	for _, opts := range tenants {
		queue <- startOnFirstUse(opts)
	}
	return queue
}

// sharedScene begins a scenario that runs beside others, under one manager with every infra right.
func sharedScene(t *testing.T) *scene {
	t.Helper()
	t.Parallel()
	if err := startSharedManager(); err != nil {
		t.Fatal(err)
	}
	sharedSlots <- struct{}{}
	t.Cleanup(func() { <-sharedSlots })
	return labScene(t, shared)
}

// ownScene begins a scenario that has an empty user cluster to itself, and starts its own managers.
func ownScene(t *testing.T, queue chan labTenant) *scene {
	t.Helper()
	t.Parallel()
	borrowed := <-queue
	t.Cleanup(func() { queue <- borrowed })
	s := labScene(t, borrowed)
	t.Cleanup(s.emptyCluster)
	return s
}

func labScene(t *testing.T, start labTenant) *scene {
	t.Helper()
	tenant, err := start()
	if err != nil {
		t.Fatal(err)
	}
	s := newScene(t, tenant)
	hosts, err := s.AddHosts(s.ctx, 2)
	s.must(err)
	s.host, s.otherHost = hosts[0], hosts[1]
	return s
}
