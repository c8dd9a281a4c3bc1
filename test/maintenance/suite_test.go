// Package maintenance_test runs HostMaintenances through the built hub, which has only its shipped
// roles. One tenant has a manager of its own and no UserCluster. The hub serves the other, which is Cluster API's.
package maintenance_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/kubevirt"
)

const jobNamespace = "ops"

// The tests share one lab and one hub, each with hosts of its own.
var (
	site, clusterAPISite *fixture.Site
	hub                  *harness.Manager
	admin, tenant        harness.Kubeconfig
)

func TestMain(m *testing.M) {
	// The scenarios mostly wait, so they all run at once.
	_ = flag.Set("test.parallel", "32")
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	if err := run(context.Background(), m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, m *testing.M) error {
	l, err := lab.Start(ctx, lab.Options{Dir: os.Getenv("LAB_DIR"), KubeVirt: kubevirt.SideBySide(), Tenants: []lab.TenantOptions{{Name: "shop"}, {Name: "acme", ClusterAPI: true}}})
	if err != nil {
		return err
	}
	defer l.Stop()
	shop := l.Tenants[0]
	admin, tenant = harness.Kubeconfig(l.Infra.Kubeconfig), harness.Kubeconfig(shop.Kubeconfig)
	site, err = fixture.Connect(fixture.Options{InfraKubeconfig: string(admin), InfraNamespace: shop.InfraNamespace, UserKubeconfig: string(tenant), ClusterName: shop.Name})
	if err != nil {
		return err
	}
	if err := v1alpha1.AddToScheme(site.Infra.Scheme()); err != nil {
		return err
	}

	credentials, err := harness.Setup(ctx, l.Dir, tenant, admin, harness.InfraAccess{Namespace: shop.InfraNamespace, Features: harness.AllFeatures})
	if err != nil {
		return err
	}
	manager, err := harness.StartManager(ctx, harness.ManagerOptions{Credentials: credentials, Flags: []string{"--cluster-name", shop.Name}, LogFile: filepath.Join(l.Dir, "manager.log")})
	if err != nil {
		return err
	}
	defer manager.Kill()

	kubeconfig, err := harness.SetupMaintenanceHub(ctx, l.Dir, admin, jobNamespace, "cluster-api")
	if err != nil {
		return err
	}
	hub, err = harness.StartHub(ctx, harness.HubOptions{
		Kubeconfig: kubeconfig, LogFile: filepath.Join(l.Dir, "hub.log"),
		Flags: []string{"--enable-maintenance", "--maintenance-namespace", jobNamespace, "--cancel-on-uncordon"},
	})
	if err != nil {
		return err
	}
	defer hub.Kill()
	if clusterAPISite, err = fixture.Connect(harness.SiteOf(l, l.Tenants[1])); err != nil {
		return err
	}
	if err := harness.AddUserCluster(ctx, l.Dir, clusterAPISite, "clusterAPI: {clusterName: "+clusterAPISite.Managed.Name+"}"); err != nil {
		return err
	}
	m.Run()
	return nil
}
