// Package e2e tests the built manager from outside. Scenarios act through
// kubeconfigs alone, and the manager has only the roles that config/rbac ships.
// See docs/testing.md.
package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/kubevirt"
)

// clusterAPIScenarios have a run of their own, which spares the others a management cluster.
const clusterAPIScenarios = "^TestClusterAPI"

var withClusterAPI = flag.Bool("cluster-api", false, "give the lab a management cluster, and run only the scenarios for Cluster API")

var (
	// logDir holds every log and kubeconfig. It stays after a failure.
	logDir string
	// theLab is nil when the environment names existing clusters.
	theLab *lab.Lab
)

func TestMain(m *testing.M) {
	// Scenarios mostly wait, so more of them fit than there are cores. The command line overrides this.
	_ = flag.Set("test.parallel", "64")
	if clustersAreGiven() {
		_ = flag.Set("test.run", "^TestAnyCluster$")
	}
	flag.Parse()
	if !*withClusterAPI {
		setUnlessGiven("test.skip", clusterAPIScenarios)
	} else {
		setUnlessGiven("test.run", clusterAPIScenarios)
	}

	var err error
	if logDir, err = os.MkdirTemp("", "evacuator-e2e-"); err == nil {
		err = run(m)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "e2e: %v\ne2e: the logs are in %s\n", err, logDir)
		os.Exit(1)
	}
	_ = os.RemoveAll(logDir)
}

func setUnlessGiven(name, value string) {
	if flag.Lookup(name).Value.String() == "" {
		_ = flag.Set(name, value)
	}
}

func run(m *testing.M) (err error) {
	if clustersAreGiven() {
		ctrllog.SetLogger(logr.Discard())
	} else {
		if _, err := harness.Binary(context.Background(), "manager"); err != nil {
			return err
		}
		opts := lab.Options{Dir: filepath.Join(logDir, "lab"), KubeVirt: kubevirt.SideBySide()}
		if *withClusterAPI {
			opts.Management = lab.InOwnCluster
		}
		if theLab, err = lab.Start(context.Background(), opts); err != nil {
			return err
		}
		defer theLab.Stop()
	}
	if m.Run() != 0 {
		err = errors.New("a scenario failed")
	}
	return errors.Join(err, stopSharedManager())
}
