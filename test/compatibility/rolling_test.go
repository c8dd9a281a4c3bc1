//go:build upgrade

package compatibility_test

import (
	"bytes"
	"flag"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/faults/proxy"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
	"github.com/evacuator/evacuator/test/lab/knob"
	"github.com/evacuator/evacuator/test/lab/process"
)

var oldManager = flag.String("old-manager", "", "the `path` of the first release's manager, which make test-upgrade builds")

// Both replicas run at once, as they do when the old one has yet to notice that it has lost the lease.
// Each may write for only half of the VMs, so the budget holds only if each honours the other's claims.
func TestAnOldAndANewReplicaShareABudget(t *testing.T) {
	t.Run("Delete", func(t *testing.T) {
		drainWithBothReplicas(t, `{strategies: [Delete], maxUnavailable: 1}`, v1alpha1.OutcomeDeleted, 3)
	})
	t.Run("Replace", func(t *testing.T) {
		drainWithBothReplicas(t, `{strategies: [Replace], maxSurge: 1}`, v1alpha1.OutcomeReplaced, 4)
	})
}

func drainWithBothReplicas(t *testing.T, policy string, outcome v1alpha1.Outcome, fewestServing int) {
	g, ctx := NewWithT(t), t.Context()
	g.Expect(*oldManager).NotTo(BeEmpty(), "run make test-upgrade")
	paths := []string{*oldManager, must(harness.Binary(ctx, "manager"))}
	l := must(lab.Start(ctx, lab.Options{Tenants: []lab.TenantOptions{{Name: clusterName}}}))
	t.Cleanup(l.Stop)
	user, infra := harness.Kubeconfig(l.Tenants[0].Kubeconfig), harness.Kubeconfig(l.Infra.Kubeconfig)
	credentials := must(harness.Setup(ctx, t.TempDir(), user, infra, harness.InfraAccess{Namespace: infraNamespace}))
	site := must(fixture.Connect(fixture.Options{InfraKubeconfig: string(infra), InfraNamespace: infraNamespace, UserKubeconfig: string(user), ClusterName: clusterName}))
	check(v1alpha1.AddToScheme(site.User.Scheme()))

	scenario := site.Scenario("rolling")
	hosts := must(scenario.AddHosts(ctx, 2))
	pool := must(scenario.Pool("workers").On(hosts[0], 4).Create(ctx))
	members := must(pool.Members(ctx))
	check(pool.SetKnob(ctx, knob.BootDelay, "2s")) // Two boots that a budget forbids would overlap.
	for i, path := range paths {
		others, kubeconfig := []fixture.Member{members[1-i], members[3-i]}, filepath.Join(t.TempDir(), "user")
		interceptAs(t, credentials.User, harness.Kubeconfig(kubeconfig), l.Tenants[0].Config, func(request *proxy.Request, forward func() proxy.Reply) proxy.Reply {
			// An evacuation that ends also notes on the others' Machines which new one it has taken.
			if request.Writes() && (request.Resource != "machines" || request.Verb == "delete") && slices.ContainsFunc(others, func(m fixture.Member) bool {
				return strings.Contains(request.Name, m.VMI) || request.Verb == "create" && bytes.Contains(request.Body, []byte(m.VMI))
			}) {
				return proxy.Failure(http.StatusConflict, metav1.StatusReasonConflict, 0)
			}
			return forward()
		})
		replica := must(process.Start(process.Options{Path: path, LogFile: kubeconfig + ".log", Args: []string{
			"--kubeconfig=" + kubeconfig, "--infra-kubeconfig=" + string(credentials.Infra), "--leader-elect=false", "--metrics-listen-address=0", "--health-listen-address=0",
		}}))
		t.Cleanup(func() {
			if replica.Kill(); t.Failed() {
				t.Log(replica.Log())
			}
		})
	}
	check(user.ApplyPolicy(ctx, `{apiVersion: evacuator.dev/v1alpha1, kind: EvacuationPolicy, metadata: {name: all}, spec: `+policy+`}`))
	inPool := client.MatchingLabels{fixture.PoolLabel: pool.Name}
	watch := must(harness.Watch(ctx, site.User, harness.Subject{Nodes: inPool, Machines: inPool}))

	check(infra.Drain(ctx, hosts[0]))

	g.Eventually(func() ([]v1alpha1.Evacuation, error) {
		var list v1alpha1.EvacuationList
		err := site.User.List(ctx, &list)
		return list.Items, err
	}).Should(And(HaveLen(4), HaveEach(HaveField("Status.Outcome", outcome))))
	g.Expect(watch.Report(ctx)).To(And(HaveField("FewestServing", fewestServing), HaveField("MostBooting", 1)))
}
