// Package faults runs the built manager through crashes, lost replies, stale
// watches and outages, under a watcher that checks the invariants. See docs/fault-suite.md.
package faults

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/kubevirt"
)

var (
	extent   = flag.String("extent", sample, "which runs: sample, full, or exhaustive, which adds a run for each single write")
	seed     = flag.Uint64("seed", 1, "the seed of the sample and of the random runs")
	randoms  = flag.Int("randoms", 12, "the number of random runs, unless the extent is sample")
	atOnce   = flag.Int("at-once", 3*runtime.GOMAXPROCS(0), "how many runs may be busy at a time")
	patience = flag.Duration("patience", 3*time.Minute, "the bound on each wait, which matters only when a run fails")
)

// The extents.
const (
	sample     = "sample"
	full       = "full"
	exhaustive = "exhaustive"
)

// site is the lab that all runs share.
var site struct {
	*fixture.Site
	lab         *lab.Lab
	credentials harness.Credentials
	user, infra dynamic.Interface
	infraCore   kubernetes.Interface
	// busy has a token for each run that needs the CPU.
	busy chan struct{}
}

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "1000") // site.busy is the limit.
	flag.Parse()
	if *extent != sample && *extent != full && *extent != exhaustive {
		fmt.Fprintf(os.Stderr, "faults: there is no extent %q; use sample, full or exhaustive\n", *extent)
		os.Exit(2)
	}
	dir, err := os.MkdirTemp("", "evacuator-faults-")
	if err == nil {
		err = runInLab(context.Background(), m, dir)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "faults: %v\nfaults: the seed was %d, and the logs are in %s\n", err, *seed, dir)
		os.Exit(1)
	}
	_ = os.RemoveAll(dir)
}

func runInLab(ctx context.Context, m *testing.M, dir string) (err error) {
	if _, err := harness.Binary(ctx, "manager"); err != nil {
		return err
	}
	if site.lab, err = lab.Start(ctx, lab.Options{Dir: filepath.Join(dir, "lab"), KubeVirt: kubevirt.SideBySide(), Tenants: []lab.TenantOptions{{Name: "tenant"}}}); err != nil {
		return err
	}
	defer site.lab.Stop()

	tenant, infra := site.lab.Tenants[0], site.lab.Infra
	var errs [5]error
	site.Site, errs[0] = fixture.Connect(fixture.Options{
		InfraKubeconfig: infra.Kubeconfig, InfraNamespace: tenant.InfraNamespace, UserKubeconfig: tenant.Kubeconfig, ClusterName: tenant.Name,
	})
	site.credentials, errs[1] = harness.Setup(ctx, dir, harness.Kubeconfig(tenant.Kubeconfig), harness.Kubeconfig(infra.Kubeconfig),
		harness.InfraAccess{Namespace: tenant.InfraNamespace, Features: harness.AllFeatures})
	site.user, errs[2] = dynamic.NewForConfig(tenant.Config)
	site.infra, errs[3] = dynamic.NewForConfig(infra.Config)
	site.infraCore, errs[4] = kubernetes.NewForConfig(infra.Config)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	if err := allowHooks(ctx, harness.Kubeconfig(tenant.Kubeconfig)); err != nil {
		return err
	}
	site.busy = make(chan struct{}, max(*atOnce, 1))

	if m.Run() != 0 {
		return errors.New("a run failed")
	}
	fmt.Printf("faults: seed %d: %d runs, %d faults, %d writes by the manager\n", *seed, totals.runs.Load(), totals.injected.Load(), totals.writes.Load())
	return nil
}
