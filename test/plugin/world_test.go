package plugin_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/plugin/status"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/kubevirt"
)

const patience = 2 * time.Minute

// world is a test with a scenario of two hosts.
type world struct {
	*WithT
	*fixture.Scenario
	t           *testing.T
	home, spare string
}

func newWorld(t *testing.T, name string) *world {
	t.Helper()
	t.Parallel()
	return newWorldAt(t, site, name)
}

func newWorldAt(t *testing.T, site *fixture.Site, name string) *world {
	t.Helper()
	w := &world{WithT: NewWithT(t), Scenario: site.Scenario(name), t: t}
	w.SetDefaultEventuallyTimeout(patience)
	w.SetDefaultEventuallyPollingInterval(500 * time.Millisecond)
	hosts, err := w.AddHosts(t.Context(), 2)
	w.must(err)
	w.home, w.spare = hosts[0], hosts[1]
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	w.Expect(err).NotTo(HaveOccurred())
}

// create returns the pool and its members, those on the home host first.
func (w *world) create(builder *fixture.PoolBuilder) (*fixture.Pool, []fixture.Member) {
	w.t.Helper()
	pool, err := builder.Create(w.t.Context())
	w.must(err)
	members, err := pool.Members(w.t.Context())
	w.must(err)
	return pool, members
}

// unmanagedVMs are VMs of a tenant that runs no manager.
func (w *world) unmanagedVMs(name string) *fixture.PoolBuilder {
	return w.Pool(name).WithoutMachines().Label("kubermatic.k8c.io/cluster-id", "unrelated")
}

// govern gives a pool a policy, whose spec is written as YAML.
func (w *world) govern(pool *fixture.Pool, spec string) {
	w.t.Helper()
	policy := &unstructured.Unstructured{}
	w.must(yaml.Unmarshal([]byte("apiVersion: evacuator.dev/v1alpha1\nkind: EvacuationPolicy\nspec: {"+spec+"}"), policy))
	policy.SetName(pool.Name)
	w.must(unstructured.SetNestedField(policy.Object, pool.Name, "spec", "nodeSelector", "matchLabels", fixture.PoolLabel))
	w.must(w.User.Create(w.t.Context(), policy))
}

func (w *world) watch(pool *fixture.Pool) func() harness.Report {
	w.t.Helper()
	members := client.MatchingLabels{fixture.PoolLabel: pool.Name}
	watcher, err := harness.Watch(w.t.Context(), w.User, harness.Subject{Nodes: members, Machines: members})
	w.must(err)
	return func() harness.Report {
		report, err := watcher.Report(w.t.Context())
		w.must(err)
		return report
	}
}

func (w *world) vmi(name string) *kubevirtv1.VirtualMachineInstance {
	w.t.Helper()
	vmi, err := w.VMI(w.t.Context(), name)
	w.must(err)
	return vmi
}

func (w *world) request(vmiName string) string {
	w.t.Helper()
	return w.vmi(vmiName).Annotations[v1alpha1.RequestAnnotation]
}

// plantMark sets a mark for any host, as one that raced with a migration would be.
func (w *world) plantMark(vmiName, host string) {
	w.t.Helper()
	asKubeVirt, err := client.New(kubevirt.Privileged(shared.Infra.Config), client.Options{Scheme: w.Infra.Scheme()})
	w.must(err)
	w.must(asKubeVirt.Patch(w.t.Context(), w.vmi(vmiName), mergePatch(fmt.Sprintf(`{"status":{"evacuationNodeName":%q}}`, host))))
}

func (w *world) cordoned(host string) bool {
	w.t.Helper()
	var node corev1.Node
	w.must(w.Infra.Get(w.t.Context(), client.ObjectKey{Name: host}, &node))
	return node.Spec.Unschedulable
}

func (w *world) podsOn(host string) []corev1.Pod {
	w.t.Helper()
	var pods corev1.PodList
	w.must(w.Infra.List(w.t.Context(), &pods, client.MatchingFields{"spec.nodeName": host}))
	return pods.Items
}

func (w *world) uncordon(host string) {
	w.t.Helper()
	w.must(w.Infra.Patch(w.t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: host}}, mergePatch(`{"spec":{"unschedulable":false}}`)))
}

// barePod returns a pod with no controller and with an emptyDir.
func (w *world) barePod(namespace, name, nodeName string) *corev1.Pod {
	name = w.Name + "-" + name
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{fixture.AppLabel: name}},
		Spec: corev1.PodSpec{
			NodeName:   nodeName,
			Containers: []corev1.Container{{Name: "main", Image: "pause"}},
			Volumes:    []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}},
		},
	}
}

func mergePatch(patch string) client.Patch {
	return client.RawPatch("application/merge-patch+json", []byte(patch))
}

// invocation is a run of the plugin.
type invocation struct {
	w              *world
	cmd            *exec.Cmd
	stdout, stderr *gbytes.Buffer
}

// start starts the plugin with a person's kubeconfig as kubectl's default.
func (w *world) start(person harness.Kubeconfig, args ...string) *invocation {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), patience)
	w.t.Cleanup(cancel)
	cmd, err := person.Command(ctx, pluginPath, args...)
	w.must(err)
	// In a pod, kubectl's rules would fall back to the cluster that the tests run in.
	cmd.Env = append(cmd.Env, "KUBERNETES_SERVICE_HOST=", "KUBERNETES_MASTER=")
	s := &invocation{w: w, cmd: cmd, stdout: gbytes.NewBuffer(), stderr: gbytes.NewBuffer()}
	cmd.Stdout, cmd.Stderr = s.stdout, s.stderr
	w.must(cmd.Start())
	return s
}

// run runs the plugin, and returns all that it printed.
func (w *world) run(code int, person harness.Kubeconfig, args ...string) string {
	w.t.Helper()
	return w.start(person, args...).exits(code)
}

// says waits for output, after what was last waited for.
func (s *invocation) says(pattern string) {
	s.w.t.Helper()
	s.w.Eventually(s.stdout).Should(gbytes.Say(pattern))
}

func (s *invocation) interrupt() *invocation {
	s.w.t.Helper()
	s.w.must(s.cmd.Process.Signal(os.Interrupt))
	return s
}

// wait also checks, for every run in these tests, that nothing but text was printed.
func (s *invocation) wait() string {
	s.w.t.Helper()
	_ = s.cmd.Wait() // Callers check the exit code.
	printed := string(s.stdout.Contents()) + string(s.stderr.Contents())
	s.w.Expect(printed).NotTo(MatchRegexp(`[^\n\t\P{C}]`))
	return printed
}

func (s *invocation) exits(code int) string {
	s.w.t.Helper()
	printed := s.wait()
	s.w.t.Logf("kubectl evacuator %q\n%s", s.cmd.Args[1:], printed)
	s.w.Expect(s.cmd.ProcessState.ExitCode()).To(Equal(code), "exit code")
	return printed
}

// reportOf runs the plugin with -o json.
func reportOf[T any](w *world, code int, person harness.Kubeconfig, args ...string) *T {
	w.t.Helper()
	s := w.start(person, append(args, "-o", "json")...)
	s.exits(code)
	return decoded[T](s)
}

func decoded[T any](s *invocation) *T {
	s.w.t.Helper()
	report := new(T)
	s.w.must(json.Unmarshal(s.stdout.Contents(), report))
	return report
}

// statusOf returns a function, for Eventually, that gives the home host's evacuations by VM.
func (w *world) statusOf(person harness.Kubeconfig, args ...string) func() (map[string]progress.Entry, error) {
	return func() (map[string]progress.Entry, error) {
		s := w.start(person, append([]string{"status", w.home, "-o", "json"}, args...)...)
		s.wait()
		var report status.Report
		err := json.Unmarshal(s.stdout.Contents(), &report)
		entries := map[string]progress.Entry{}
		for _, entry := range report.Evacuations {
			entries[entry.VMI] = entry
		}
		return entries, err
	}
}

func waitFor(vmiName string, reason v1alpha1.Reason) OmegaMatcher {
	return HaveKeyWithValue(vmiName, HaveField("Reason", reason))
}

func endAs(vmiName string, outcome v1alpha1.Outcome) OmegaMatcher {
	return HaveKeyWithValue(vmiName, HaveField("Outcome", outcome))
}
