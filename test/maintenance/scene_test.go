package maintenance_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gcustom"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
)

// scene is one test's hosts. Its HostMaintenance has the scenario's name.
type scene struct {
	*WithT
	*fixture.Scenario
	t     *testing.T
	hosts []string
}

func newScene(t *testing.T, hosts int) *scene {
	t.Parallel()
	s := &scene{WithT: NewWithT(t), Scenario: site.Scenario(""), t: t}
	var err error
	s.hosts, err = s.AddHosts(t.Context(), hosts)
	s.Expect(err).NotTo(HaveOccurred())
	return s
}

func (s *scene) create(builder *fixture.PoolBuilder) *fixture.Pool {
	s.t.Helper()
	pool, err := builder.Create(s.t.Context())
	s.Expect(err).NotTo(HaveOccurred())
	return pool
}

func (s *scene) members(pool *fixture.Pool) []fixture.Member {
	s.t.Helper()
	members, err := pool.Members(s.t.Context())
	s.Expect(err).NotTo(HaveOccurred())
	return members
}

func (s *scene) kubectl(as harness.Kubeconfig, args ...string) string {
	s.t.Helper()
	output, err := as.Kubectl(s.t.Context(), args...)
	s.Expect(err).NotTo(HaveOccurred())
	return output
}

// policy selects only the scenario's nodes. Each spec is the inside of a YAML flow mapping.
func (s *scene) policy(spec string) {
	s.t.Helper()
	s.Expect(harness.Kubeconfig(s.UserKubeconfig).ApplyPolicy(s.t.Context(), fmt.Sprintf(
		"apiVersion: evacuator.dev/v1alpha1\nkind: EvacuationPolicy\nmetadata: {name: %s}\nspec: {nodeSelector: {matchLabels: {%s: %[1]s}}, %[3]s}",
		s.Name, fixture.ScenarioLabel, spec))).To(Succeed())
}

// maintain applies the HostMaintenance for these hosts, or for all of the scene's.
func (s *scene) maintain(spec string, hosts ...string) {
	s.t.Helper()
	s.maintainAs(s.Name, spec, hosts...)
}

func (s *scene) maintainAs(name, spec string, hosts ...string) {
	s.t.Helper()
	if len(hosts) == 0 {
		hosts = s.hosts
	}
	_, err := admin.KubectlWithInput(s.t.Context(), fmt.Sprintf(
		"apiVersion: evacuator.dev/v1alpha1\nkind: HostMaintenance\nmetadata: {name: %s}\nspec: {hostSelector: {matchExpressions: [{key: %s, operator: In, values: [%s]}]}, %s}",
		name, corev1.LabelHostname, strings.Join(hosts, ", "), spec), "apply", "--filename=-")
	s.Expect(err).NotTo(HaveOccurred())
}

// job returns a spec.work.job whose pod has these knobs.
func job(namespace string, knobs ...string) string {
	return fmt.Sprintf("job: {namespace: %s, template: {spec: {template: {metadata: {annotations: {%s}}, spec: {containers: [{name: patch, image: %q}]}}}}}",
		namespace, strings.Join(knobs, ", "), fixture.AppImage)
}

func (s *scene) statusOf(name string) (v1alpha1.HostMaintenanceStatus, error) {
	var m v1alpha1.HostMaintenance
	err := s.Infra.Get(s.t.Context(), client.ObjectKey{Name: name}, &m)
	return m.Status, err
}

// await returns the status once it matches.
func (s *scene) await(matcher OmegaMatcher) (status v1alpha1.HostMaintenanceStatus) {
	s.t.Helper()
	s.Eventually(func() (_ v1alpha1.HostMaintenanceStatus, err error) {
		status, err = s.statusOf(s.Name)
		return status, err
	}).Should(matcher)
	return status
}

func (s *scene) host(name string) *corev1.Node { return s.node(s.Infra, name) }

func (s *scene) node(cluster client.Reader, name string) *corev1.Node {
	s.t.Helper()
	n := &corev1.Node{}
	s.Expect(cluster.Get(s.t.Context(), client.ObjectKey{Name: name}, n)).To(Succeed())
	return n
}

// finishWork waits until the host says that it is empty, and then annotates it as done.
func (s *scene) finishWork(host string) {
	s.t.Helper()
	s.Eventually(s.host).WithArguments(host).Should(HaveField("Labels", HaveKey(v1alpha1.EmptyLabel)))
	s.kubectl(admin, "annotate", "--overwrite", "node", host, v1alpha1.MaintenanceDoneAnnotation+"="+s.host(host).Labels[v1alpha1.EmptyLabel])
}

func succeeded() OmegaMatcher { return HaveField("Phase", v1alpha1.MaintenanceSucceeded) }

func hostIs(name string, phase v1alpha1.HostPhase, reason v1alpha1.MaintenanceReason) OmegaMatcher {
	return HaveField("Hosts", ContainElement(And(HaveField("Name", name), HaveField("Phase", phase), HaveField("Reason", reason))))
}

func stalled(reason v1alpha1.MaintenanceReason, message string) OmegaMatcher {
	return WithTransform(func(status v1alpha1.HostMaintenanceStatus) *metav1.Condition {
		return meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionStalled)
	}, And(Not(BeNil()), HaveField("Reason", string(reason)), HaveField("Message", ContainSubstring(message))))
}

func cordoned() OmegaMatcher { return HaveField("Spec.Unschedulable", true) }

func tainted(key string) OmegaMatcher {
	return HaveField("Spec.Taints", ContainElement(HaveField("Key", key)))
}

func hasCondition(conditionType corev1.NodeConditionType, message string) OmegaMatcher {
	return HaveField("Status.Conditions", ContainElement(And(HaveField("Type", conditionType), HaveField("Message", ContainSubstring(message)))))
}

// inService matches a host that shows nothing of any maintenance.
func inService() OmegaMatcher {
	return gcustom.MakeMatcher(func(n *corev1.Node) (bool, error) {
		return !n.Spec.Unschedulable && n.Annotations[v1alpha1.MaintenanceAnnotation] == "" && n.Labels[v1alpha1.EmptyLabel] == "" &&
			!slices.ContainsFunc(n.Spec.Taints, func(taint corev1.Taint) bool { return strings.HasPrefix(taint.Key, "evacuator.dev/") }) &&
			!slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Reason == v1alpha1.CauseHostMaintenance }), nil
	}).WithMessage("be in service")
}

func (s *scene) annotationsOf(vmi string) (map[string]string, error) {
	v, err := s.VMI(s.t.Context(), vmi)
	if err != nil {
		return nil, err
	}
	return v.Annotations, nil
}
