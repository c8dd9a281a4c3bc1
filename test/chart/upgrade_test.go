//go:build upgrade

package chart

import (
	"flag"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/knob"
)

var firstRelease = flag.String("first-release", "", "the `folder` with the source and the manager of release v0.1, which make test-upgrade builds")

func TestHelmUpgradesTheFirstReleaseInMidEvacuation(t *testing.T) {
	NewWithT(t).Expect(*firstRelease).NotTo(BeEmpty(), "run make test-upgrade")
	for _, values := range []string{"--values=values.yaml", "--reuse-values"} {
		t.Run(values, func(t *testing.T) { upgradeFirstRelease(t, values) })
	}
}

func upgradeFirstRelease(t *testing.T, values string) {
	g, ctx := NewWithT(t), t.Context()
	c := newCluster(t, lab.TenantOptions{Name: "t1"})
	c.prepareRelease(t)
	c.tenant.run(t, `helm install "$RELEASE" "`+*firstRelease+`/charts/evacuator" --namespace "$NAMESPACE" --values values.yaml --wait`)
	t.Setenv(harness.BinVariable, *firstRelease)
	c.runManager(t)
	t.Setenv(harness.BinVariable, "")

	_, err := c.pool.App("shop").Replicas(1).Create(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(c.pool.SetKnob(ctx, knob.NeverBoots, "true")).To(Succeed())
	g.Expect(c.Cordon(ctx, c.first.Host)).To(Succeed())
	g.Expect(c.Mark(ctx, c.first.VMI)).To(Succeed())
	before := c.awaitEvacuation(t, c.first.VMI, blockedBy(v1alpha1.ReasonReplacementPending))

	// The old manager runs on under the new CRDs and roles, until its pod is replaced.
	c.tenant.run(t, `helm upgrade "$RELEASE" "$CHART" --namespace "$NAMESPACE" `+values+` --set image.tag=next --wait`)
	c.runManager(t)
	g.Expect(c.manager.Log()).NotTo(ContainSubstring("EvacuationHooks do not run"))
	g.Expect(c.pool.SetKnob(ctx, knob.NeverBoots, "")).To(Succeed())
	c.infraAdmin.run(t, "kubectl annotate virtualmachineinstances --all --namespace "+c.InfraNamespace+" "+knob.NeverBoots+"-")

	after := c.awaitEvacuation(t, c.first.VMI, HaveField("Outcome", v1alpha1.OutcomeReplaced))
	g.Expect(after.UID).To(Equal(before.UID))
	g.Expect(after.Status.Deadline).To(Equal(before.Status.Deadline))
	g.Expect(after.Status.Steps).To(ContainElements(before.Status.Steps))
	g.Expect(after.Status.Workloads).NotTo(BeEmpty(), "the CRD is still the old one")
	g.Expect(after.Status.Conditions).NotTo(ContainElement(HaveField("Type", v1alpha1.ConditionUnchecked)), "the roles are still the old ones")
	g.Expect(c.pool.WaitWhole(ctx)).To(Succeed())
}
