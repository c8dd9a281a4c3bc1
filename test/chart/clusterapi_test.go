package chart

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
)

// Here the management cluster is the infra cluster.
func TestTheManualTakesAClusterOfClusterAPIToAFirstDrainAndBack(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	c := newCluster(t, lab.TenantOptions{Name: "shop", ClusterAPI: true})
	c.namespace = "evacuator-system"
	plugin, err := harness.Binary(ctx, "kubectl-evacuator")
	g.Expect(err).NotTo(HaveOccurred())
	variables := []string{
		"MANAGEMENT=" + c.Managed.ManagementKubeconfig, "INFRA=" + c.InfraKubeconfig, "HOST=" + c.first.Host,
		"CLUSTER=" + c.Managed.Name, "CLUSTER_NAMESPACE=" + c.Managed.Namespace, "VMI_NAMESPACE=" + c.InfraNamespace,
		"IMAGE=evacuator", "VERSION=devel", "RELEASE=evacuator", "NAMESPACE=" + c.namespace, "MACHINE_NAMESPACE=kube-system", "PLUGIN=" + plugin,
	}
	c.tenant.env, c.infraAdmin.env = append(c.tenant.env, variables...), append(c.infraAdmin.env, variables...)
	c.tenant.run(t, `ln -s "$PLUGIN" "$CHART"/../../{hack,config,charts} .`)
	pool := client.MatchingLabels{fixture.PoolLabel: c.pool.Name}
	watcher, err := harness.Watch(ctx, c.User, harness.Subject{Nodes: pool, Machines: pool, Management: c.Management})
	g.Expect(err).NotTo(HaveOccurred())

	c.tenant.run(t, documented(t, "installing", "Create the kubeconfigs"))
	c.tenant.run(t, documented(t, "installing", "Install the manager"))
	c.runManager(t)
	c.tenant.run(t, documented(t, "installing", "Check the credentials"))
	c.tenant.run(t, documented(t, "installing", "Drain a host"))

	c.awaitEvacuation(t, c.first.VMI, HaveField("Outcome", v1alpha1.OutcomeReplaced))
	g.Expect(watcher.Report(ctx)).To(And(HaveField("FewestServing", 1), HaveField("DeletedMachines", ConsistOf(c.first.VMI))))

	c.tenant.run(t, documented(t, "uninstall", "2."))
	// In a real cluster, the first command of the next step would stop the manager.
	c.stopManager()
	c.tenant.run(t, documented(t, "uninstall", "3."))
	c.infraAdmin.run(t, documented(t, "uninstall", "4."))
	c.tenant.run(t, documented(t, "uninstall", "5."))
	c.expectNothingLeft(t)
}
