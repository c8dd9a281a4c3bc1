package e2e

import (
	"os"
	"path"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
)

const samples = "config/samples"

func (s *scene) applySample(file string) {
	s.t.Helper()
	sample, err := harness.Path(path.Join(samples, file))
	s.must(err)
	_, name, _ := strings.Cut(strings.TrimSpace(s.kubectl("apply", "--filename", sample, "--output=name")), "/")
	s.awaitPolicy(name)
}

// TestSamples applies every sample and evacuates a node under each, except no-machines.yaml, which
// TestControlPlaneNodesRestartOneAtATime covers.
func TestSamples(t *testing.T) {
	s := ownScene(t, withMachines)
	s.startOperator()
	workers := s.create(s.workers(3, 0))
	general, database, tight := workers.leaving[0], workers.leaving[1], workers.leaving[2]
	s.patch(s.node(database), `{"metadata":{"labels":{"workload":"database"}}}`)
	dir, err := harness.Path(samples)
	s.must(err)
	files, err := os.ReadDir(dir)
	s.must(err)
	for _, file := range files {
		s.applySample(file.Name())
	}

	s.mark(general, database)
	s.Expect(s.awaitOutcome(v1alpha1.OutcomeReplaced, general)[0].Status.Policy).To(Equal("default"))
	s.awaitEvacuations([]fixture.Member{database}, func(g Gomega, evacuations []v1alpha1.Evacuation) {
		g.Expect(evacuations[0].Status.Policy).To(Equal("weekend-window"))
		// Which of the two depends on when the test runs.
		g.Expect(evacuations[0].Status.Blocker).To(HaveField("Reason", BeElementOf(v1alpha1.ReasonOutsideWindow, v1alpha1.ReasonNoticePeriod)))
		g.Expect(evacuations[0].Status.ForceAt).NotTo(BeNil())
	})
	s.clearMark(database)
	s.awaitOutcome(v1alpha1.OutcomeCancelled, database)

	s.kubectl("delete", "evacuationpolicy", "default")
	s.Eventually(s.kubectl).WithArguments("get", "evacuationpolicy", "no-spare-capacity", "--output=jsonpath={.status.nodes}").Should(Equal("2"))
	s.mark(tight)
	s.Expect(s.awaitOutcome(v1alpha1.OutcomeDeleted, tight)[0].Status.Policy).To(Equal("no-spare-capacity"))
}

func TestTheDeploymentMeetsTheRestrictedPodSecurityLevel(t *testing.T) {
	s := ownScene(t, withMachines)
	s.must(s.tenant.userAdmin().Apply(s.ctx, "config/default"))
	t.Cleanup(func() { s.kubectl("delete", "deployment", "evacuator", "--namespace", harness.Namespace) })

	var pods corev1.PodList
	s.Eventually(func() ([]corev1.Pod, error) {
		err := s.User.List(s.ctx, &pods, client.InNamespace(harness.Namespace))
		return pods.Items, err
	}).ShouldNot(BeEmpty())

	lax := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: harness.Namespace, Name: "lax"}, Spec: pods.Items[0].Spec}
	lax.Spec.SecurityContext = nil
	s.Expect(s.User.Create(s.ctx, lax, client.DryRunAll)).To(MatchError(ContainSubstring(`violates PodSecurity "restricted`)),
		"the namespace does not enforce the level")

	// The manager must accept the flags that the Deployment passes.
	out, err := runManager(s.ctx, append(pods.Items[0].Spec.Containers[0].Args, "--version")...)
	s.Expect(err).NotTo(HaveOccurred(), out)
}
