// Package faults runs the built manager through crashes, lost replies, stale
// watches and outages, under a watcher that checks the invariants. See docs/fault-suite.md.
package faults

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"

	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/kubevirt"
)

var (
	machineAPI = flag.String("machine-api", "", "machine-controller or cluster-api, to leave the other one's tenant out of the lab")
	extent     = flag.String("extent", sample, "which runs: sample, full, or exhaustive, which adds a run for each single write")
	parts      = flag.Int("parts", 1, "into how many parts the runs are divided")
	part       = flag.Int("part", 1, "which of those parts to run, from 1")
	seed       = flag.Uint64("seed", 1, "the seed of the sample and of the random runs")
	randoms    = flag.Int("randoms", 12, "the number of random runs for each Machine API, of which a sample has one")
	atOnce     = flag.Int("at-once", 3*runtime.GOMAXPROCS(0), "how many runs may be busy at a time")
	patience   = flag.Duration("patience", 0, "the bound on each wait, which matters only when a run fails (default 3m for a sample, and otherwise 10m)")
)

// The extents.
const (
	sample     = "sample"
	full       = "full"
	exhaustive = "exhaustive"
)

// shared is the lab that all runs share.
var shared struct {
	lab       *lab.Lab
	sites     []*site
	infraCore kubernetes.Interface
	// busy has a token for each run that needs the CPU.
	busy chan struct{}
}

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "1000") // shared.busy is the limit.
	flag.Parse()
	if err := checkFlags(); err != nil {
		fmt.Fprintln(os.Stderr, "faults:", err)
		os.Exit(2)
	}
	if *patience == 0 && *extent == sample {
		*patience = 3 * time.Minute
	}
	// On busy cores, a manager that is killed after every write takes minutes to get anywhere.
	*patience = cmp.Or(*patience, 10*time.Minute)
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

func checkFlags() error {
	switch {
	case *extent != sample && *extent != full && *extent != exhaustive:
		return fmt.Errorf("there is no extent %q; use sample, full or exhaustive", *extent)
	case *machineAPI != "" && *machineAPI != machineController && *machineAPI != clusterAPI:
		return fmt.Errorf("there is no Machine API %q; use %s or %s", *machineAPI, machineController, clusterAPI)
	case *part < 1 || *part > *parts:
		return fmt.Errorf("there is no part %d of %d; parts count from 1", *part, *parts)
	default:
		return nil
	}
}

func runInLab(ctx context.Context, m *testing.M, dir string) (err error) {
	if _, err := harness.Binary(ctx, "manager"); err != nil {
		return err
	}
	options := lab.Options{Dir: filepath.Join(dir, "lab"), KubeVirt: kubevirt.SideBySide()}
	if *machineAPI != clusterAPI {
		options.Tenants = []lab.TenantOptions{{Name: machineController}}
	}
	if *machineAPI != machineController {
		options.Management, options.Tenants = lab.InOwnCluster, append(options.Tenants, lab.TenantOptions{Name: clusterAPI, ClusterAPI: true})
	}
	if shared.lab, err = lab.Start(ctx, options); err != nil {
		return err
	}
	defer shared.lab.Stop()

	shared.sites = make([]*site, len(shared.lab.Tenants))
	var group errgroup.Group
	for i, tenant := range shared.lab.Tenants {
		group.Go(func() (err error) {
			shared.sites[i], err = setUpSite(ctx, dir, tenant)
			return err
		})
	}
	shared.infraCore, err = kubernetes.NewForConfig(shared.lab.Infra.Config)
	if err := errors.Join(err, group.Wait()); err != nil {
		return err
	}
	shared.busy = make(chan struct{}, max(*atOnce, 1))

	if m.Run() != 0 {
		return errors.New("a run failed")
	}
	fmt.Printf("faults: seed %d: %d runs, %d faults, %d writes by the manager\n", *seed, totals.runs.Load(), totals.injected.Load(), totals.writes.Load())
	return nil
}
