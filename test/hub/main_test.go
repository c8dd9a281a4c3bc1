// Package hub tests the built hub from outside, under the roles that it ships
// with. Its clusters are bare API servers: test/e2e has the whole evacuations.
package hub

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/controlplane"
	"github.com/evacuator/evacuator/test/lab/crds"
	"github.com/evacuator/evacuator/test/lab/simulator"
)

const userClusters = 3

// cluster is an API server, as its admin sees it.
type cluster struct {
	client.Client
	server *controlplane.Cluster
	admin  harness.Kubeconfig
	// account is the hub's kubeconfig for it.
	account harness.Kubeconfig
}

var (
	infra *cluster
	// idle has the user clusters that no test has borrowed.
	idle = make(chan *cluster, userClusters)
)

func TestMain(m *testing.M) {
	// Tests mostly wait. The command line overrides this.
	_ = flag.Set("test.parallel", "16")
	flag.Parse()
	ctrllog.SetLogger(logr.Discard())
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	dir, err := os.MkdirTemp("", "evacuator-hub-")
	if err != nil {
		return err
	}
	clusters := make([]*cluster, 1+userClusters)
	defer func() {
		for _, c := range clusters {
			if c != nil {
				c.server.Stop()
			}
		}
		_ = os.RemoveAll(dir)
	}()
	group, ctx := errgroup.WithContext(context.Background())
	group.Go(func() error {
		_, err := harness.Binary(ctx, "hub")
		return err
	})
	group.Go(func() (err error) {
		if clusters[0], err = start(ctx, controlplane.Options{Name: "infra", CRDs: append(crds.KubeVirt(), crds.KKP()...)}); err == nil {
			infra = clusters[0]
			infra.account, err = harness.SetupHub(ctx, dir, infra.admin)
		}
		return err
	})
	for i := 1; i < len(clusters); i++ {
		group.Go(func() (err error) {
			if clusters[i], err = start(ctx, controlplane.Options{Name: "user", CRDs: crds.Machines()}); err != nil {
				return err
			}
			user := clusters[i]
			user.account = harness.Kubeconfig(filepath.Join(dir, fmt.Sprint("user-", i)))
			idle <- user
			return user.admin.Onboard(ctx, user.account)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	m.Run()
	return nil
}

func start(ctx context.Context, options controlplane.Options) (*cluster, error) {
	server, err := controlplane.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	c, scheme := &cluster{server: server, admin: harness.Kubeconfig(server.Kubeconfig)}, simulator.Scheme()
	if err = v1alpha1.AddToScheme(scheme); err == nil {
		c.Client, err = client.New(server.Config, client.Options{Scheme: scheme})
	}
	return c, err
}
