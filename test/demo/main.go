// Command demo drains a host in the lab twice, without an EvacuationPolicy and
// with one, and compares what each workload went through. Run it with make demo.
// With --fleet, as in make demo-fleet, it shows the hub instead, with --night a HostMaintenance,
// and with --cluster-api a drain under a cluster of Cluster API.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/controlplane"
)

const exitInterrupted = 130

func main() {
	keep := flag.Bool("keep", false, "Leave the lab and the manager running until Ctrl-C.")
	fleet := flag.Bool("fleet", false, "Drain a host under three tenants, through the hub.")
	night := flag.Bool("night", false, "Reboot eight hosts under three tenants, with one HostMaintenance.")
	clusterAPI := flag.Bool("cluster-api", false, "Drain a host under a cluster of Cluster API, without Evacuator and with it.")
	flag.Parse()
	show := func(ctx context.Context) error { return run(ctx, *keep) }
	switch {
	case *fleet:
		show = runFleet
	case *night:
		show = runNight
	case *clusterAPI:
		show = runClusterAPI
	}

	// SIGPIPE is among them so that "make demo | head" cleans up too.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := show(ctx)
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case err != nil && interrupted:
		fmt.Fprintln(os.Stderr, "\nInterrupted. The lab has stopped.")
		os.Exit(exitInterrupted)
	case err != nil:
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, keep bool) error {
	heading("Starting the lab")
	fmt.Println("An infra cluster and a tenant's cluster on loopback. The control planes, kubectl and\n" +
		"the MachineSet controller are real; KubeVirt, the Machine controller and kubelets are simulated.")
	rig, err := harness.StartRig(ctx, "--log-format=Console")
	if err != nil {
		return err
	}
	defer rig.Stop()
	if err := v1alpha1.AddToScheme(rig.User.Scheme()); err != nil {
		return err
	}
	fmt.Println("Evacuator is running, with the roles of config/rbac.")

	last, err := compare(ctx, rig)
	if err != nil {
		return err
	}
	if keep {
		return stayUp(ctx, rig, last)
	}
	fmt.Println("\nTo try it yourself: make demo KEEP=1")
	return nil
}

func stayUp(ctx context.Context, rig *harness.Rig, last *drainRun) error {
	kubectl, err := controlplane.Program("kubectl")
	if err != nil {
		return err
	}
	heading("The lab stays up until Ctrl-C")
	fmt.Printf(`In another terminal:

  export PATH=%q:"$PATH"
  infra() { kubectl --kubeconfig %q "$@"; }
  tenant() { kubectl --kubeconfig %q "$@"; }

  # Look around.
  infra get vmi --all-namespaces
  tenant get nodes,evacuationpolicies,evacuations

  # Pause the tenant, start another drain, and see what it waits for.
  tenant annotate namespace kube-system evacuator.dev/paused="a backup runs"
  infra uncordon %s
  infra drain %s --ignore-daemonsets --delete-emptydir-data 2>/dev/null &
  tenant get evacuations -o wide

  # Let it go on.
  tenant annotate namespace kube-system evacuator.dev/paused-
  tenant get evacuations --watch

The manager's log is %s, and its metrics are at http://%s/metrics.
`, filepath.Dir(kubectl), rig.InfraAdmin, rig.UserAdmin, last.host, last.otherHost, rig.ManagerLog(), rig.Manager.MetricsAddress)

	select {
	case <-ctx.Done():
		return nil
	case <-rig.Manager.Exited():
		return fmt.Errorf("the manager has ended; its log:\n%s", rig.Manager.Log())
	}
}
