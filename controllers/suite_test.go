package controllers_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
	"github.com/evacuator/evacuator/test/lab/controlplane"
	"github.com/evacuator/evacuator/test/lab/crds"
)

// These tests run against two bare API servers. No other controller runs, so
// each test puts every object into exactly the state that it is about.
var (
	userCluster, infraCluster *controlplane.Cluster
	// The infra cluster doubles as the KKP seed.
	user, infra client.Client
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(25 * time.Millisecond)

	code := 1
	if err := startClusters(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	for _, cluster := range []*controlplane.Cluster{userCluster, infraCluster} {
		if cluster != nil {
			cluster.Stop()
		}
	}
	os.Exit(code)
}

func startClusters() error {
	ours := envtest.CRDInstallOptions{Paths: []string{"../config/crd/bases"}, ErrorIfPathMissing: true}
	if err := envtest.ReadCRDFiles(&ours); err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, v1alpha1.AddToScheme, machinecontroller.AddToScheme, kubevirtv1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return err
	}
	var group errgroup.Group
	start := func(name string, definitions []*apiextensionsv1.CustomResourceDefinition, cluster **controlplane.Cluster, c *client.Client) {
		group.Go(func() (err error) {
			if *cluster, err = controlplane.Start(context.Background(), controlplane.Options{Name: name, CRDs: definitions}); err != nil {
				return err
			}
			*c, err = client.New((*cluster).Config, client.Options{Scheme: scheme})
			return err
		})
	}
	start("user", append(crds.Machines(), ours.CRDs...), &userCluster, &user)
	start("infra", append(crds.KubeVirt(), crds.KKP()...), &infraCluster, &infra)
	return group.Wait()
}
