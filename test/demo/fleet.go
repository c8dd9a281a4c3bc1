package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/knob"
)

const (
	fleetTimeout = 5 * time.Minute

	fleetLab = "An infra cluster and three tenants' clusters on loopback. KubeVirt, the Machine controller\nand kubelets are simulated."
)

// The tenants, in the lab's order.
const (
	healthy = iota
	paused
	unreachable
)

// fleet is three tenants with a node each on one host, under one hub.
type fleet struct {
	lab   *lab.Lab
	admin harness.Kubeconfig
	sites [3]*fixture.Site
	host  string
}

func runFleet(ctx context.Context) (err error) {
	heading("Starting the lab")
	fmt.Println(fleetLab)
	f := &fleet{}
	if _, err := harness.Binary(ctx, "kubectl-evacuator"); err != nil {
		return err
	}
	if _, err := harness.Binary(ctx, "hub"); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, fleetTimeout)
	defer cancel()
	if f.lab, err = lab.Start(ctx, lab.Options{Tenants: []lab.TenantOptions{{Name: "shop"}, {Name: "bank"}, {Name: "edge"}}}); err != nil {
		return err
	}
	defer f.lab.Stop()
	f.admin = harness.Kubeconfig(f.lab.Infra.Kubeconfig)
	kubeconfig, err := harness.SetupHub(ctx, f.lab.Dir, f.admin)
	if err != nil {
		return err
	}
	hub, err := harness.StartHub(ctx, harness.HubOptions{Kubeconfig: kubeconfig, LogFile: filepath.Join(f.lab.Dir, "hub.log")})
	if err != nil {
		return err
	}
	defer hub.Kill()
	if err := f.setUp(ctx); err != nil {
		return err
	}
	fmt.Println("The hub is running, with the roles of config/rbac/hub and config/onboarding.")
	return f.demonstrate(ctx)
}

func (f *fleet) setUp(ctx context.Context) (err error) {
	for i, tenant := range f.lab.Tenants {
		options := fixture.Options{InfraKubeconfig: string(f.admin), InfraNamespace: tenant.InfraNamespace, UserKubeconfig: tenant.Kubeconfig, ClusterName: tenant.Name}
		if f.sites[i], err = fixture.Connect(options); err != nil {
			return err
		}
	}
	hosts, err := f.sites[0].Scenario("metal").AddHosts(ctx, 2)
	if err != nil {
		return err
	}
	f.host = hosts[0]
	group, ctx := errgroup.WithContext(ctx)
	for i, site := range f.sites {
		group.Go(func() error {
			scenario := site.Scenario(site.ClusterName)
			scenario.ShareHosts(hosts...)
			pool, err := scenario.Pool("web").On(hosts[0], 1).On(hosts[1], 1).Create(ctx)
			if err != nil {
				return err
			}
			return pool.SetKnob(ctx, knob.BootDelay, (2 * bootTime).String())
		})
		group.Go(func() error {
			return harness.AddUserCluster(ctx, f.lab.Dir, site, fmt.Sprintf("paused: %t, policies: [{name: default, spec: {strategies: [Replace]}}]", i == paused))
		})
	}
	return group.Wait()
}

func (f *fleet) demonstrate(ctx context.Context) error {
	heading("1. The bank is paused, and the edge cluster's API server goes down")
	f.lab.Tenants[unreachable].StopAPIServer()
	if err := harness.AwaitUserCluster(ctx, f.sites[unreachable], "condition=Connected=false"); err != nil {
		return err
	}
	if err := f.show(ctx, "kubectl get userclusters --all-namespaces", "edge .*Cannot reach", "bank .*Paused"); err != nil {
		return err
	}

	heading("2. What would a drain do?")
	if err := f.show(ctx, "kubectl evacuator plan "+f.host, `cluster-shop .*Replace`, `cluster-bank .*Paused`, `cluster-edge .*UserClusterUnreachable`); err != nil {
		return err
	}

	heading("3. The drain moves the shop's node, and says what the others wait for")
	fmt.Printf("  $ kubectl %s &\n\n", strings.Join(harness.DrainArgs(f.host), " "))
	drained := make(chan error, 1)
	go func() { drained <- f.admin.Drain(ctx, f.host) }()
	if err := f.awaitStatusAnnotation(ctx, f.sites[healthy], `"reason":"ReplacementPending"`); err != nil {
		return err
	}
	if err := f.show(ctx, "kubectl evacuator status", `cluster-shop .*Replac`, `cluster-bank .*Paused`, `cluster-edge .*UserClusterUnreachable`); err != nil {
		return err
	}
	if err := f.sites[healthy].WaitHostEmpty(ctx, f.host); err != nil {
		return err
	}
	fmt.Println(" ", good("The shop's node has left the host."))

	heading("4. The pause ends, and the edge cluster comes back")
	if err := f.show(ctx, `kubectl patch usercluster bank --namespace cluster-bank --type merge --patch {"spec":{"paused":false}}`); err != nil {
		return err
	}
	if err := f.lab.Tenants[unreachable].StartAPIServer(ctx); err != nil {
		return err
	}
	if err := <-drained; err != nil {
		return err
	}
	fmt.Println(" ", good(f.host+" is empty, and kubectl drain has ended."))
	return nil
}

func (f *fleet) awaitStatusAnnotation(ctx context.Context, site *fixture.Site, text string) error {
	return wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		annotations, err := f.admin.Kubectl(ctx, "get", "vmi", "--namespace", site.InfraNamespace, `--output=jsonpath={..annotations.evacuator\.dev/status}`)
		return strings.Contains(annotations, text), err
	})
}

// show runs a command as the infra admin and prints its output, which must match each of the patterns.
func (f *fleet) show(ctx context.Context, line string, patterns ...string) error {
	cmd, err := f.admin.Typed(ctx, line)
	if err != nil {
		return err
	}
	output, err := cmd.CombinedOutput()
	fmt.Printf("  $ %s\n  %s\n", strings.NewReplacer(" {", " '{", "}}", "}}'").Replace(line), strings.ReplaceAll(string(output), "\n", "\n  "))
	const needsPerson, doesHarm = 3, 6
	if exit, ended := errors.AsType[*exec.ExitError](err); err != nil && (!ended || exit.ExitCode() != needsPerson && exit.ExitCode() != doesHarm) {
		return fmt.Errorf("%s: %w", line, err)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).Match(output) {
			return fmt.Errorf("%s did not show %q", line, pattern)
		}
	}
	return nil
}
