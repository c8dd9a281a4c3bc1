// Package night kills the built hub after its writes during a HostMaintenance,
// under a watcher that checks the invariants. See docs/fault-suite.md.
package night

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/dynamic"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/kubevirt"
)

const (
	sample       = "sample"
	jobNamespace = "ops"
)

var (
	extent   = flag.String("extent", sample, "after which writes the hub is killed: some in a sample, and all if the extent is full or exhaustive")
	seed     = flag.Uint64("seed", 1, "the seed that picks the sample's writes")
	patience = flag.Duration("patience", 5*time.Minute, "the bound on each wait, which matters only when a run fails")
)

// site is the lab that all runs share. Its tenant has a manager, which suffers no faults.
var site struct {
	*fixture.Site
	lab                *lab.Lab
	admin, tenant, hub harness.Kubeconfig
	infra              dynamic.Interface
}

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "32") // The runs mostly wait.
	flag.Parse()
	if !slices.Contains([]string{sample, "full", "exhaustive"}, *extent) {
		fmt.Fprintf(os.Stderr, "night: there is no extent %q; use sample, full or exhaustive\n", *extent)
		os.Exit(2)
	}
	SetDefaultEventuallyTimeout(*patience)
	SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
	dir, err := os.MkdirTemp("", "evacuator-night-")
	if err == nil {
		err = runInLab(context.Background(), m, dir)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "night: %v\nnight: the seed was %d, and the logs are in %s\n", err, *seed, dir)
		os.Exit(1)
	}
	_ = os.RemoveAll(dir)
}

func runInLab(ctx context.Context, m *testing.M, dir string) (err error) {
	if site.lab, err = lab.Start(ctx, lab.Options{Dir: dir, KubeVirt: kubevirt.SideBySide(), Tenants: []lab.TenantOptions{{Name: "tenant"}}}); err != nil {
		return err
	}
	defer site.lab.Stop()

	tenant, infra := site.lab.Tenants[0], site.lab.Infra
	site.admin, site.tenant = harness.Kubeconfig(infra.Kubeconfig), harness.Kubeconfig(tenant.Kubeconfig)
	var credentials harness.Credentials
	var errs [4]error
	site.Site, errs[0] = fixture.Connect(fixture.Options{
		InfraKubeconfig: infra.Kubeconfig, InfraNamespace: tenant.InfraNamespace, UserKubeconfig: tenant.Kubeconfig, ClusterName: tenant.Name,
	})
	credentials, errs[1] = harness.Setup(ctx, dir, site.tenant, site.admin, harness.InfraAccess{Namespace: tenant.InfraNamespace, Features: harness.AllFeatures})
	site.hub, errs[2] = harness.SetupMaintenanceHub(ctx, dir, site.admin, jobNamespace)
	site.infra, errs[3] = dynamic.NewForConfig(infra.Config)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	manager, err := harness.StartManager(ctx, harness.ManagerOptions{Credentials: credentials, LogFile: filepath.Join(dir, "manager.log")})
	if err != nil {
		return err
	}
	defer manager.Kill()

	if m.Run() != 0 {
		return errors.New("a run failed")
	}
	return nil
}
