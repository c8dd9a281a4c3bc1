package chart

import (
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// TestLifecycle runs its subtests in order, each on the state that the last one left, since a cluster
// can have only one release of the chart.
func TestLifecycle(t *testing.T) {
	c := newCluster(t, lab.TenantOptions{Name: "t1"})
	c.prepareRelease(t)
	for _, part := range []struct {
		name string
		run  func(*testing.T, *cluster)
	}{
		{"a first install during a drain waits for its own policy", installDuringDrain},
		{"two replicas on one node block no drain", drainTheOnlyNode},
		{"an upgrade and a rollback lose nothing of an evacuation", upgradeDuringEvacuation},
		{"replicas spread once there are two nodes", spread},
		{"the documented uninstall leaves nothing of an evacuation", uninstallDuringEvacuation},
	} {
		if !t.Run(part.name, func(t *testing.T) { part.run(t, c) }) {
			return
		}
	}
}

func installDuringDrain(t *testing.T, c *cluster) {
	g, ctx, only := NewWithT(t), t.Context(), c.first
	g.Expect(c.pool.SetKnob(ctx, knob.NeverBoots, "true")).To(Succeed())
	g.Expect(c.Cordon(ctx, only.Host)).To(Succeed())
	g.Expect(c.Mark(ctx, only.VMI)).To(Succeed())

	// While its pods cannot start, Helm waits and does not get to the policy.
	c.tenant.run(t, "kubectl cordon "+only.Node)
	var output string
	installed := make(chan error, 1)
	go func() {
		var err error
		output, err = c.tenant.try(t, `helm install "$RELEASE" "$CHART" --namespace "$NAMESPACE" --values values.yaml --wait`)
		installed <- err
	}()
	c.runManager(t)
	c.awaitEvacuation(t, only.VMI, blockedBy(v1alpha1.ReasonNoPolicy))

	c.tenant.run(t, "kubectl uncordon "+only.Node)
	err := <-installed
	g.Expect(err).NotTo(HaveOccurred(), output)
	c.awaitEvacuation(t, only.VMI, blockedBy(v1alpha1.ReasonReplacementPending))
}

func drainTheOnlyNode(t *testing.T, c *cluster) {
	node := c.first.Node
	NewWithT(t).Expect(c.replicaNodes(t.Context())).To(ConsistOf(node, node))

	NewWithT(t).Expect(c.tenant.run(t, "kubectl drain --dry-run=server --timeout=1m "+node)).To(ContainSubstring("evicting pod ops/evacuator-"))
}

func upgradeDuringEvacuation(t *testing.T, c *cluster) {
	g, ctx, old := NewWithT(t), t.Context(), c.first
	before := c.awaitEvacuation(t, old.VMI, blockedBy(v1alpha1.ReasonReplacementPending))
	const getPolicy = "kubectl get evacuationpolicy default --output 'jsonpath={.metadata.uid} {.spec.maxUnavailable}'"
	policyUID, _, _ := strings.Cut(c.tenant.run(t, getPolicy), " ")

	c.tenant.run(t, `
		cp -R "$CHART" next
		sed 's/^    - evac$/    - newer/' "$CHART"/generated/crds/*_evacuations.yaml >next/generated/crds/evacuator.dev_evacuations.yaml
		helm upgrade "$RELEASE" next --namespace "$NAMESPACE" --values values.yaml --set image.tag=next,policy.spec.maxUnavailable=2 --wait`)
	g.Expect(c.tenant.run(t, "kubectl get crd evacuations.evacuator.dev --output 'jsonpath={.spec.names.shortNames[*]}'")).To(Equal("newer"))
	g.Expect(c.tenant.run(t, getPolicy)).To(Equal(policyUID + " 2"))
	c.tenant.run(t, `helm rollback "$RELEASE" 1 --namespace "$NAMESPACE"`)
	g.Expect(c.tenant.run(t, getPolicy)).To(HavePrefix(policyUID))

	c.runManager(t)
	g.Expect(c.pool.SetKnob(ctx, knob.NeverBoots, "")).To(Succeed())
	c.infraAdmin.run(t, "kubectl annotate virtualmachineinstances --all --namespace "+c.InfraNamespace+" "+knob.NeverBoots+"-")
	after := c.awaitEvacuation(t, old.VMI, HaveField("Outcome", v1alpha1.OutcomeReplaced))
	g.Expect(after.UID).To(Equal(before.UID))
	g.Expect(after.Status.Deadline).To(Equal(before.Status.Deadline))
	g.Expect(after.Status.Steps).To(ContainElements(before.Status.Steps))
	g.Expect(c.pool.WaitWhole(ctx)).To(Succeed())
}

func spread(t *testing.T, c *cluster) {
	g, ctx := NewWithT(t), t.Context()
	g.Expect(c.pool.Scale(ctx, 2)).To(Succeed())
	g.Expect(c.pool.WaitWhole(ctx)).To(Succeed())

	c.tenant.run(t, `helm upgrade "$RELEASE" "$CHART" --namespace "$NAMESPACE" --values values.yaml --set image.tag=spread --wait`)

	members := c.members(t)
	g.Eventually(c.replicaNodes, patience, poll).WithContext(ctx).Should(ConsistOf(members[0].Node, members[1].Node))
}

func uninstallDuringEvacuation(t *testing.T, c *cluster) {
	g, ctx, marked := NewWithT(t), t.Context(), c.members(t)[0]
	_, err := c.pool.App("shop").Replicas(2).MinAvailable(2).Create(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	const describePool = `kubectl get nodes,machines,namespaces --all-namespaces --output \
		'jsonpath={range .items[*]}{.metadata.name} {.metadata.labels} {.metadata.annotations} {.spec.taints} {.spec.unschedulable} {.status.conditions[*].type}{"\n"}{end}'`
	untouched := c.tenant.run(t, describePool)
	g.Expect(c.Mark(ctx, marked.VMI)).To(Succeed())
	c.awaitEvacuation(t, marked.VMI, And(HaveField("Phase", v1alpha1.PhaseDraining), blockedBy(v1alpha1.ReasonPDBNeverAllows)))

	// The worst case comes first: deleting the CRDs also deletes the Evacuations.
	c.stopManager()
	c.tenant.run(t, `
		helm uninstall "$RELEASE" --namespace "$NAMESPACE"
		kubectl get evacuationpolicy/default evacuation/`+marked.VMI+`-1
		kubectl delete crd evacuations.evacuator.dev evacuationpolicies.evacuator.dev evacuationhooks.evacuator.dev`)
	g.Expect(c.pool.Machines(ctx)).To(HaveLen(3))
	c.tenant.run(t, documented(t, "uninstall", "After a hasty uninstall"))
	c.runManager(t)
	c.awaitEvacuation(t, marked.VMI, blockedBy(v1alpha1.ReasonPaused))

	plugin, err := harness.Binary(ctx, "kubectl-evacuator")
	g.Expect(err).NotTo(HaveOccurred())
	c.infraAdmin.env = append(c.infraAdmin.env, "HOST="+marked.Host, "VMI_NAMESPACE="+c.InfraNamespace, "PLUGIN="+plugin)
	c.tenant.env = append(c.tenant.env, "MACHINE_NAMESPACE=kube-system")
	c.infraAdmin.run(t, `ln -s "$PLUGIN" .; `+documented(t, "uninstall", "1."))
	c.tenant.run(t, documented(t, "uninstall", "2."))
	// In a real cluster, the first command of the next step would stop the manager.
	c.stopManager()
	c.tenant.run(t, documented(t, "uninstall", "3."))
	c.infraAdmin.run(t, documented(t, "uninstall", "4."))

	g.Eventually(c.tenant.try, patience, poll).WithArguments(t, describePool).Should(Equal(untouched))
	g.Expect(c.infraAdmin.run(t, `kubectl get virtualmachineinstances --all-namespaces --output json`)).NotTo(ContainSubstring(`"evacuator.dev/`))
	c.expectNothingLeft(t)
}

func (c *cluster) expectNothingLeft(t *testing.T) {
	t.Helper()
	const listEverything = `kubectl get --all-namespaces --output name "$(kubectl api-resources --verbs list --output name | grep -v ^events | paste -sd , -)"`
	for _, admin := range []*shell{c.tenant, c.infraAdmin} {
		NewWithT(t).Expect(strings.Fields(admin.run(t, listEverything))).NotTo(ContainElement(And(
			Or(ContainSubstring("evacuator"), ContainSubstring(release)), Not(Equal("namespace/"+c.namespace)))))
	}
}

// documented returns the commands in the section of a page in docs whose heading begins with the
// given text.
func documented(t *testing.T, name, heading string) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/" + name + ".md")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	match := regexp.MustCompile("(?s)\n##+ " + regexp.QuoteMeta(heading) + ".*?```sh\n(.*?)```").FindSubmatch(page)
	NewWithT(t).Expect(match).NotTo(BeNil(), "docs/%s.md has no commands under %q", name, heading)
	return string(match[1])
}
