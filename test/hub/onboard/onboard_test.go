// Package onboard tests kubectl evacuator onboard with the built hub. It needs a whole lab, since only a
// controller manager issues a token.
package onboard

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab"
)

func TestOneCommandPutsAClusterUnderTheHub(t *testing.T) {
	g, ctx, dir := NewWithT(t), t.Context(), t.TempDir()
	plugin, err := harness.Binary(ctx, "kubectl-evacuator")
	g.Expect(err).NotTo(HaveOccurred())
	l, err := lab.Start(ctx, lab.Options{Tenants: []lab.TenantOptions{{Name: "shop"}}})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(l.Stop)
	site, err := fixture.Connect(harness.SiteOf(l, l.Tenants[0]))
	g.Expect(err).NotTo(HaveOccurred())
	user, infra := harness.Kubeconfig(site.UserKubeconfig), harness.Kubeconfig(site.InfraKubeconfig)
	scenario := site.Scenario("")
	hosts, err := scenario.AddHosts(ctx, 2)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(scenario.Pool("workers").On(hosts[0], 1).Create(ctx)).Error().NotTo(HaveOccurred())

	kubectl := func(cluster harness.Kubeconfig, args ...string) string {
		t.Helper()
		output, err := cluster.Kubectl(ctx, args...)
		g.Expect(err).NotTo(HaveOccurred())
		return output
	}
	onboard := func(wantCode int, flags ...string) string {
		t.Helper()
		command, err := user.Command(ctx, plugin, append([]string{"onboard", "first", "--infra-kubeconfig", string(infra), "-n", site.InfraNamespace}, flags...)...)
		g.Expect(err).NotTo(HaveOccurred())
		output, err := command.CombinedOutput()
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			g.Expect(err).NotTo(HaveOccurred())
		}
		t.Logf("onboard %v:\n%s", flags, output)
		g.Expect(command.ProcessState.ExitCode()).To(Equal(wantCode))
		g.Expect(string(output)).NotTo(ContainSubstring("eyJ"), "a token was printed")
		return strings.Join(strings.Fields(string(output)), " ")
	}

	g.Expect(onboard(1)).To(ContainSubstring("install the hub first"))
	account, err := harness.SetupHub(ctx, dir, infra)
	g.Expect(err).NotTo(HaveOccurred())

	t.Log("Mistakes and a dry run change nothing")
	g.Expect(onboard(1, "-n", "default")).To(ContainSubstring("is a VM in namespace default"))
	g.Expect(onboard(1, "--kubeconfig", string(infra))).To(ContainSubstring("is the infra cluster itself"))
	g.Expect(onboard(1, "--strategies", "Move")).To(ContainSubstring(`Unsupported value: "Move"`))
	g.Expect(onboard(1, "--machine-namespace", "pools")).To(ContainSubstring("check --machine-namespace"))
	kubectl(infra, "create", "secret", "generic", "first", "-n", site.InfraNamespace, "--from-literal=kubeconfig=theirs")
	g.Expect(onboard(1)).To(ContainSubstring("is not the hub's kubeconfig of"))
	kubectl(infra, "delete", "secret", "first", "-n", site.InfraNamespace)
	g.Expect(onboard(0, "--dry-run")).To(And(ContainSubstring("ClusterRole evacuator-onboarding"), ContainSubstring("[Replace Delete]")))
	g.Expect(kubectl(user, "get", "namespaces,clusterroles", "--output=name")).NotTo(ContainSubstring("evacuator"))
	g.Expect(kubectl(infra, "get", "secrets,userclusters", "-n", site.InfraNamespace, "--output=name")).NotTo(ContainSubstring("first"))

	t.Log("It says so if no hub runs")
	g.Expect(onboard(4, "--timeout=1s")).To(ContainSubstring("no hub has reported"))

	t.Log("With the role of release v0.1, the hub serves the cluster and says what it lacks")
	kubectl(user, "patch", "clusterrole", "evacuator-onboarding", "--type=json", `--patch=[{"op": "remove", "path": "/rules/0/resourceNames/2"}]`)
	hub, err := harness.StartHub(ctx, harness.HubOptions{Kubeconfig: account, LogFile: filepath.Join(dir, "hub.log")})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(hub.Kill)
	kubectl(infra, "wait", "usercluster/first", "-n", site.InfraNamespace, "--for=condition=Ready", "--timeout=1m")
	g.Expect(kubectl(infra, "get", "usercluster/first", "-n", site.InfraNamespace, "--output=yaml")).To(ContainSubstring("may not apply the CRD"))

	t.Log("A second run brings the roles up to date")
	g.Expect(onboard(0)).To(And(ContainSubstring("Ready: The hub holds the lease"), ContainSubstring("its spec is left as it is")))
	g.Expect(user.KubectlWithInput(ctx, `{apiVersion: evacuator.dev/v1alpha1, kind: EvacuationHook, metadata: {name: note},
  spec: {when: Finished, serviceAccount: {namespace: hooks, name: hooks}, resources: [{apiVersion: v1, kind: ConfigMap}]}}`, "apply", "--filename=-")).Error().NotTo(HaveOccurred())
	kubectl(user, "wait", "evacuationhook/note", "--for=condition=Stalled", "--timeout=1m")

	t.Log("A Secret with other credentials of the cluster is left alone")
	g.Expect(infra.PutSecret(ctx, site.InfraNamespace, "first", user)).To(Succeed())
	secret := kubectl(infra, "get", "secret/first", "-n", site.InfraNamespace, "--output=yaml")
	g.Expect(onboard(0)).To(ContainSubstring("has other credentials"))
	g.Expect(kubectl(infra, "get", "secret/first", "-n", site.InfraNamespace, "--output=yaml")).To(Equal(secret))

	g.Expect(infra.Drain(ctx, hosts[0])).To(Succeed())
	g.Eventually(kubectl, time.Minute, 200*time.Millisecond).WithArguments(user, "get", "evacuations", "--output=jsonpath={.items[*].status.outcome}").Should(Equal("Replaced"))
}
