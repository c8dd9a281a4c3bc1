package work

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/process"
)

const userCluster = `
apiVersion: evacuator.dev/v1alpha1
kind: UserCluster
metadata: {name: edge, namespace: cluster-edge}
spec:
  manifestWork: {infraKubeconfigSecretName: infra}
  policies: [{name: default, spec: {priority: 1}}, {name: old, spec: {priority: 2}}]`

// otherWork is someone else's ManifestWork, with a ConfigMap of its own name.
func otherWork(name string) string {
	return fmt.Sprintf(`
apiVersion: work.open-cluster-management.io/v1
kind: ManifestWork
metadata: {name: %[1]s, namespace: cluster-edge}
spec:
  workload:
    manifests: [{apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s, namespace: evacuator-system, labels: {other: work}}}]`, name)
}

func TestAClusterThatTheHubCannotDial(t *testing.T) {
	s := newScene(t)
	s.deliver()
	s.change()
	s.reconnect()
	s.fallSilent()
	s.remove()
	s.removeWithTheNamespace()
}

func (s *scene) deliver() {
	ctx, infraKubeconfig := s.t.Context(), harness.Kubeconfig(filepath.Join(s.dir, "manager-infra.kubeconfig"))
	s.must(s.infraAdmin.CreateInfraKubeconfig(ctx, harness.InfraAccess{Namespace: namespace, Features: "status,restart"}, infraKubeconfig))
	s.user("create", "namespace", harness.Namespace)
	s.must(s.userAdmin.PutSecret(ctx, harness.Namespace, "infra", infraKubeconfig))

	s.apply(s.infraAdmin, userCluster)
	s.awaitReady("False AwaitingAgent: No work agent has reported")
	s.Expect(strings.Fields(s.infra("get", "manifestwork", "evacuator-edge", "--output=jsonpath={.spec.workload.manifests[*].kind}"))).To(
		And(ContainElement("Deployment"), Not(ContainElement("Secret"))))

	s.connect()
	s.awaitReady("False ManagerUnavailable") // The cluster has no node yet.
	s.Expect(s.policies()).To(ConsistOf("default=1", "old=2"))
	s.Expect(s.pod("{.containers[0].image}")).To(Equal(image))

	scenario := s.Scenario("")
	hosts, err := scenario.AddHosts(ctx, 1)
	s.must(err)
	s.Expect(scenario.Pool("nodes").WithoutMachines().On(hosts[0], 1).Create(ctx)).Error().NotTo(HaveOccurred())
	s.awaitReady("True")

	manager := s.runDeliveredManager()
	s.user("wait", "evacuationpolicy/default", "--for=condition=Ready", "--timeout=1m")
	manager.Stop()
	s.apply(s.userAdmin, "{apiVersion: evacuator.dev/v1alpha1, kind: EvacuationPolicy, metadata: {name: tenants}, spec: {priority: 9}}")
}

// change reads at once after Ready, which must not run ahead of the cluster.
func (s *scene) change() {
	s.patchCluster("{paused: true, policies: [{name: default, spec: {priority: 3}}, {name: old, spec: {priority: 2}}]}")
	s.awaitReady("True")
	s.Expect(s.policies()).To(ConsistOf("default=3", "old=2", "tenants=9"))
	s.Expect(strings.Fields(s.pod("{.containers[0].args[*]}"))).To(ContainElement("--paused"))

	s.user("delete", "deployment", "evacuator")
	s.awaitReady("False ManagerUnavailable")
}

func (s *scene) reconnect() {
	otherObjects := func() string { return s.user("get", "configmaps", "--selector=other=work", "--output=name") }
	s.apply(s.infraAdmin, otherWork("vanishes"))
	s.infra("wait", "manifestwork/vanishes", "--for=condition=Available", "--timeout=1m")
	s.Expect(otherObjects()).To(Equal("configmap/vanishes"))

	s.disconnect()
	s.patchCluster("{paused: false, policies: [{name: default, spec: {priority: 4}}, {name: new, spec: {priority: 5}}]}")
	s.apply(s.infraAdmin, otherWork("appears"))
	s.infra("patch", "manifestwork", "vanishes", "--type=merge", "--patch=metadata: {finalizers: null}")
	s.infra("delete", "manifestwork", "vanishes")
	s.awaitReady("False AwaitingAgent: The work agent has not reported on generation")

	s.connect()
	s.awaitReady("True")
	s.Expect(s.policies()).To(ConsistOf("default=4", "new=5", "tenants=9"))
	s.Expect(strings.Fields(s.pod("{.containers[0].args[*]}"))).NotTo(ContainElement("--paused"))
	s.Eventually(otherObjects).Should(Equal("configmap/appears"))
}

// fallSilent ages the agent's Lease, where it would otherwise have to wait five minutes.
func (s *scene) fallSilent() {
	s.disconnect()
	s.infra("patch", "lease", "evacuator-work-agent", "--type=merge", `--patch=spec: {renewTime: "2026-01-01T00:00:00.000000Z"}`)
	s.infra("annotate", "usercluster", clusterName, "example.com/wake=up")
	s.awaitReady("False AgentSilent: The work agent was last heard from at 2026-01-01T00:00:00Z")

	s.connect()
	s.awaitReady("True")
}

// remove deletes the UserCluster while an evacuation waits, and has already changed its Node.
func (s *scene) remove() {
	s.apply(s.userAdmin, "{apiVersion: evacuator.dev/v1alpha1, kind: EvacuationPolicy, metadata: {name: tenants}, spec: {priority: 9, strategies: [Restart], notice: 1h}}")
	manager, vmi := s.runDeliveredManager(), s.infra("get", "vmis", "--output=jsonpath={.items[0].metadata.name}")
	s.must(s.Mark(s.t.Context(), vmi))
	s.Eventually(s.infra).WithArguments("get", "vmi", vmi, `--output=jsonpath={.metadata.annotations.evacuator\.dev/status}`).Should(
		And(ContainSubstring(`"Waiting"`), ContainSubstring(`"NoticePeriod"`)))
	taints := func() string { return s.user("get", "nodes", "--output=jsonpath={.items[*].spec.taints[*].key}") }
	s.Expect(taints()).To(ContainSubstring(v1alpha1.EvacuatingTaint))

	s.disconnect()
	// In the foreground, the garbage collector deletes whatever the UserCluster owns first.
	s.infra("delete", "usercluster", clusterName, "--wait=false", "--cascade=foreground")
	s.awaitReady("False Offboarding: Waiting for the manager to be restarted")
	s.connect()
	s.awaitReady("False Offboarding: Waiting for the manager to end or undo its evacuations of " + vmi)

	manager.Stop()
	s.runDeliveredManager()
	s.awaitGone()
	s.Expect(taints()).NotTo(ContainSubstring(v1alpha1.EvacuatingTaint))
	s.Expect(s.user("get", "evacuations", "--output=jsonpath={.items[*].status.outcome}")).To(Equal("Cancelled"))
	s.Expect(s.infra("get", "manifestworks", "--output=name")).To(Equal("manifestwork.work.open-cluster-management.io/appears"))
	s.Expect(s.policies()).To(ConsistOf("tenants=9"))
	s.Expect(s.user("get", "--ignore-not-found", "--output=name",
		"deployment/evacuator", "serviceaccount/evacuator", "clusterrole/evacuator", "clusterrolebinding/evacuator")).To(BeEmpty())
	s.Expect(s.user("get", "--output=jsonpath={.items[*].metadata.deletionTimestamp}",
		"crd/evacuations.evacuator.dev", "crd/evacuationpolicies.evacuator.dev", "namespace/"+harness.Namespace, "secret/infra", "configmap/appears")).To(BeEmpty())
}

// removeWithTheNamespace leaves no agent to confirm, as when KKP deletes a cluster.
func (s *scene) removeWithTheNamespace() {
	s.infra("delete", "manifestwork", "appears")
	s.apply(s.infraAdmin, userCluster)
	s.awaitReady("True")
	s.disconnect()
	s.infra("delete", "namespace", namespace, "--wait=false")
	s.awaitGone()
	s.Eventually(s.infra).WithArguments("get", "manifestworks", "--output=name").Should(BeEmpty())
}

func (s *scene) awaitGone() {
	s.t.Helper()
	s.Eventually(func() error { _, err := s.ready(); return err }).Should(Satisfy(apierrors.IsNotFound))
}

func TestTheHubRefusesHalfAWorkService(t *testing.T) {
	g := NewWithT(t)
	hub, err := harness.Binary(t.Context(), "hub")
	g.Expect(err).NotTo(HaveOccurred())
	for flags, want := range map[string]string{
		"--work-listen-address=8090":        `--work-listen-address "8090" is not an address`,
		"--work-listen-address=127.0.0.1:0": "it speaks only TLS; set --work-tls-cert-file and --work-tls-key-file",
		"--work-tls-key-file=tls.key":       "it has keys but no address; set --work-listen-address",
		"--work-listen-address=127.0.0.1:0 --work-tls-cert-file=missing.crt --work-tls-key-file=tls.key": "cannot read the serving certificate missing.crt",
	} {
		out, err := process.Command(t.Context(), hub, append(strings.Fields(flags), "--kubeconfig=missing")...).CombinedOutput()
		g.Expect(err).To(HaveOccurred())
		g.Expect(string(out)).To(ContainSubstring(want))
	}
}

func TestTheManagerLinksNoneOfIt(t *testing.T) {
	g := NewWithT(t)
	packages, err := process.Command(t.Context(), "go", "list", "-deps", "../../cmd/manager").Output()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(packages)).To(And(ContainSubstring("evacuator/controllers"), Not(MatchRegexp("internal/delivery|cloudevents|open-cluster-management|google.golang.org/grpc"))))
}
