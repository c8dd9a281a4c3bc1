package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
)

// runClusterAPI drains one host with only Cluster API's KubeVirt provider, and another through Evacuator.
func runClusterAPI(ctx context.Context) error {
	heading("Starting the lab")
	fmt.Println("An infra cluster and a tenant's cluster on loopback. The control planes, kubectl, Cluster API\n" +
		"and its KubeVirt provider are real; KubeVirt and the kubelets are simulated.")
	if _, err := harness.Binary(ctx, "kubectl-evacuator"); err != nil {
		return err
	}
	// With leader election, the manager would wait for its own lease after the restart below.
	rig, err := harness.StartRigFor(ctx, lab.TenantOptions{Name: "tenant", ClusterAPI: true}, "--leader-elect=false")
	if err != nil {
		return err
	}
	defer rig.Stop()
	if err := v1alpha1.AddToScheme(rig.User.Scheme()); err != nil {
		return err
	}
	fmt.Printf(`
The tenant's MachineDeployment has %d web nodes, %d of them on the host that needs patching. Their VMs
cannot live-migrate. A node boots in %.0f s, and a pod starts in %.0f s. Two Deployments have all their pods
on that host, and no PodDisruptionBudget: shop has %d replicas, and login has one.
`, webNodes, webNodesOnHost, bootTime.Seconds(), startTime.Seconds(), shopReplicas)

	heading("1. The provider alone drains every marked node at once, and restarts its VM")
	rig.Manager.Stop()
	alone, err := runDrain(ctx, rig, "one", kubectlDrain)
	if err != nil {
		return err
	}

	heading("2. The same drain through Evacuator")
	if err := errors.Join(rig.Manager.Restart(ctx), applyPolicy(ctx, rig)); err != nil {
		return err
	}
	through, err := runDrain(ctx, rig, "two", pluginDrain)
	if err != nil {
		return err
	}

	heading("What was measured")
	return errors.Join(printComparison("PROVIDER ALONE\tWITH EVACUATOR", alone, through), checkHarmed(alone), checkUnharmed(through))
}
