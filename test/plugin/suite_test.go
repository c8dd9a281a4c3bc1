// Package plugin_test runs the built plugin against a lab with the built manager.
// Each person has only the roles in config/rbac/plugin.
package plugin_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/kubevirt"
)

// The tests share one lab, each in a scenario of its own.
var (
	shared       *lab.Lab
	site         *fixture.Site
	pluginPath   string
	managerInfra harness.Kubeconfig

	// The viewers can change nothing.
	admin, adminViewer, tenant, tenantViewer harness.Kubeconfig
	// formerAdmin has the infra roles of release v0.1.
	formerAdmin harness.Kubeconfig
	// nobody has no kubeconfig at all.
	nobody harness.Kubeconfig
)

func TestMain(m *testing.M) {
	// The scenarios mostly wait, so they all run at once.
	_ = flag.Set("test.parallel", "32")
	if err := run(context.Background(), m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, m *testing.M) (err error) {
	if pluginPath, err = harness.Binary(ctx, "kubectl-evacuator"); err != nil {
		return err
	}
	if shared, err = lab.Start(ctx, lab.Options{Dir: os.Getenv("LAB_DIR"), KubeVirt: kubevirt.SideBySide(), Tenants: []lab.TenantOptions{{Name: "shop"}}}); err != nil {
		return err
	}
	defer shared.Stop()
	shop := shared.Tenants[0]
	site, err = fixture.Connect(fixture.Options{
		InfraKubeconfig: shared.Infra.Kubeconfig, InfraNamespace: shop.InfraNamespace, UserKubeconfig: shop.Kubeconfig, ClusterName: shop.Name,
	})
	if err != nil {
		return err
	}
	userRoot, infraRoot := harness.Kubeconfig(shop.Kubeconfig), harness.Kubeconfig(shared.Infra.Kubeconfig)
	credentials, err := harness.Setup(ctx, shared.Dir, userRoot, infraRoot, harness.InfraAccess{Namespace: shop.InfraNamespace, Features: "status,migrate,restart"})
	if err != nil {
		return err
	}
	managerInfra, nobody = credentials.Infra, harness.Kubeconfig(filepath.Join(shared.Dir, "nobody"))
	manager, err := harness.LaunchManager(ctx, harness.ManagerOptions{
		Credentials: credentials, Flags: []string{"--cluster-name", shop.Name}, LogFile: filepath.Join(shared.Dir, "manager.log"),
	})
	if err != nil {
		return err
	}
	defer manager.Kill()

	var ready errgroup.Group
	ready.Go(func() error { return manager.WaitReady(ctx) })
	ready.Go(func() (err error) {
		adminViewer, admin, err = enrol(ctx, infraRoot, "infra", "evacuator-infra-viewer", "evacuator-infra-drainer", "evacuator-infra-maintainer")
		return err
	})
	ready.Go(func() (err error) {
		tenantViewer, tenant, err = enrol(ctx, userRoot, "tenant", "evacuator-viewer", "evacuator-pauser")
		return err
	})
	ready.Go(func() (err error) {
		formerAdmin, err = enrolFormerAdmin(ctx, infraRoot)
		return err
	})
	if err := ready.Wait(); err != nil {
		return err
	}
	m.Run()
	return nil
}

func enrolFormerAdmin(ctx context.Context, root harness.Kubeconfig) (harness.Kubeconfig, error) {
	if err := root.Apply(ctx, "test/plugin/testdata/former-admin.yaml"); err != nil {
		return "", err
	}
	former := root + ".former"
	return former, root.WriteAccountKubeconfig(ctx, "kube-public", "former-admin", former)
}

// enrol applies a file of config/rbac/plugin. It returns the kubeconfigs of someone with its first role, and of someone with all.
func enrol(ctx context.Context, root harness.Kubeconfig, file, viewerRole string, actorRoles ...string) (viewer, actor harness.Kubeconfig, err error) {
	if err := root.Apply(ctx, "config/rbac/plugin/"+file+".yaml"); err != nil {
		return "", "", err
	}
	commands := [][]string{
		{"create", "serviceaccount", "viewer", "--namespace=kube-public"},
		{"create", "serviceaccount", "actor", "--namespace=kube-public"},
		{"create", "clusterrolebinding", viewerRole, "--clusterrole", viewerRole, "--serviceaccount=kube-public:viewer", "--serviceaccount=kube-public:actor"},
	}
	for _, role := range actorRoles {
		commands = append(commands, []string{"create", "clusterrolebinding", role, "--clusterrole", role, "--serviceaccount=kube-public:actor"})
	}
	for _, args := range commands {
		if _, err := root.Kubectl(ctx, args...); err != nil {
			return "", "", err
		}
	}
	viewer, actor = root+".viewer", root+".actor"
	if err := root.WriteAccountKubeconfig(ctx, "kube-public", "viewer", viewer); err != nil {
		return "", "", err
	}
	return viewer, actor, root.WriteAccountKubeconfig(ctx, "kube-public", "actor", actor)
}
