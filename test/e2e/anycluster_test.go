package e2e

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
	"time"

	machinev1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/controlplane"
	"github.com/evacuator/evacuator/test/lab/process"
)

// These environment variables point the suite at existing clusters. docs/testing.md describes them.
const (
	infraKubeconfigVariable  = "E2E_INFRA_KUBECONFIG"
	userKubeconfigVariable   = "E2E_USER_KUBECONFIG"
	infraNamespaceVariable   = "E2E_INFRA_NAMESPACE"
	guestImageVariable       = "E2E_GUEST_IMAGE"
	managerInstalledVariable = "E2E_MANAGER_INSTALLED"
)

const (
	// drainableLabel is how the owner of a real cluster names the hosts that the test may use and drain.
	drainableLabel = "e2e.evacuator.dev/host"
	// vmStartTimeout allows for pulling images and for software emulation.
	vmStartTimeout = 10 * time.Minute
)

func clustersAreGiven() bool {
	return os.Getenv(infraKubeconfigVariable) != "" || os.Getenv(userKubeconfigVariable) != ""
}

// TestAnyCluster needs KubeVirt, real or simulated, and nothing else of the lab. No machine-controller
// runs and no guest joins, so the scenarios create the Machine and remove its VM themselves. They run
// one after another, since they share the hosts.
func TestAnyCluster(t *testing.T) {
	if !clustersAreGiven() {
		runAnyClusterInTheLab(t)
		return
	}
	given, err := connect(fixture.Options{
		InfraKubeconfig: os.Getenv(infraKubeconfigVariable),
		UserKubeconfig:  os.Getenv(userKubeconfigVariable),
		InfraNamespace:  cmp.Or(os.Getenv(infraNamespaceVariable), metav1.NamespaceDefault),
	})
	if err != nil {
		t.Fatalf("%v; set %s and %s to admin kubeconfigs", err, infraKubeconfigVariable, userKubeconfigVariable)
	}
	s := newScene(t, given)
	var hosts corev1.NodeList
	s.must(s.Infra.List(s.ctx, &hosts, client.MatchingLabels{drainableLabel: "true"}))
	s.Expect(hosts.Items).NotTo(BeEmpty(), "label the hosts that may be drained with %s=true", drainableLabel)
	if os.Getenv(managerInstalledVariable) != "true" {
		s.must(given.install(s.ctx, logDir))
		s.startManager(given.credentials)
	}

	t.Run("a drain deletes the Machine", func(t *testing.T) {
		s := newScene(t, given)
		member := s.startVM()

		drained := s.drain()
		s.removeVMOnceItsMachineIsGone(member)
		drained()

		s.awaitOutcome(v1alpha1.OutcomeDeleted, member)
	})

	t.Run("a pause holds a drain", func(t *testing.T) {
		s := newScene(t, given)
		member := s.startVM()
		s.must(fixture.Annotate(s.ctx, s.User, s.machine(member), v1alpha1.PausedAnnotation, "a backup runs"))

		drained := s.drain()
		s.Expect(s.awaitBlocker(member, v1alpha1.ReasonPaused).Status.Blocker.Message).To(ContainSubstring("a backup runs"))
		s.awaitStatusAnnotation(member, v1alpha1.ReasonPaused)
		s.Expect(s.vmi(member).Status.EvacuationNodeName).To(Equal(s.host))
		s.must(fixture.Annotate(s.ctx, s.User, s.machine(member), v1alpha1.PausedAnnotation, ""))
		s.removeVMOnceItsMachineIsGone(member)
		drained()
	})

	for name, way := range map[string]struct{ ask, takeBack func(*scene, fixture.Member) }{
		"a withdrawn request": {func(s *scene, member fixture.Member) { s.request(member) }, (*scene).withdraw},
		"a cleared mark":      {func(s *scene, member fixture.Member) { s.mark(member) }, (*scene).clearMark},
	} {
		t.Run(name+" spares the Machine", func(t *testing.T) {
			s := newScene(t, given)
			member := s.startVM()
			s.must(fixture.Annotate(s.ctx, s.User, s.machine(member), v1alpha1.PausedAnnotation, "a backup runs"))

			way.ask(s, member)
			s.awaitBlocker(member, v1alpha1.ReasonPaused)
			way.takeBack(s, member)

			s.awaitOutcome(v1alpha1.OutcomeCancelled, member)
			s.Expect(s.machine(member).DeletionTimestamp).To(BeNil())
		})
	}
}

// startVM makes a small VM and its Machine, and takes the VM's host as the one to empty.
func (s *scene) startVM() fixture.Member {
	s.t.Helper()
	member := fixture.Member{VMI: s.Name}
	spec := kubevirtv1.VirtualMachineInstanceSpec{
		EvictionStrategy:              new(kubevirtv1.EvictionStrategyExternal),
		TerminationGracePeriodSeconds: new(int64(0)),
		NodeSelector:                  map[string]string{drainableLabel: "true"},
		Domain: kubevirtv1.DomainSpec{
			Memory:  &kubevirtv1.Memory{Guest: new(resource.MustParse("256Mi"))},
			Devices: kubevirtv1.Devices{AutoattachPodInterface: new(false)},
		},
	}
	if image := os.Getenv(guestImageVariable); image != "" {
		spec.Domain.Devices.Disks = []kubevirtv1.Disk{{Name: "root", DiskDevice: kubevirtv1.DiskDevice{Disk: &kubevirtv1.DiskTarget{Bus: kubevirtv1.DiskBusVirtio}}}}
		spec.Volumes = []kubevirtv1.Volume{{Name: "root", VolumeSource: kubevirtv1.VolumeSource{ContainerDisk: &kubevirtv1.ContainerDiskSource{Image: image}}}}
	}
	vm := s.vm(member)
	vm.Spec = kubevirtv1.VirtualMachineSpec{RunStrategy: new(kubevirtv1.RunStrategyOnce), Template: &kubevirtv1.VirtualMachineInstanceTemplateSpec{Spec: spec}}
	machine := &machinev1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: fixture.MachineNamespace, Name: member.VMI}}

	s.must(s.User.Create(s.ctx, machine))
	s.t.Cleanup(func() { s.must(client.IgnoreNotFound(s.User.Delete(s.ctx, machine))) })
	s.must(s.Infra.Create(s.ctx, vm))
	s.t.Cleanup(func() { s.removeVM(member) })
	s.Eventually(s.VMI, vmStartTimeout).WithArguments(s.ctx, member.VMI).Should(HaveField("Status.Phase", kubevirtv1.Running))

	member.Host = s.vmi(member).Status.NodeName
	s.host = member.Host
	s.t.Cleanup(func() {
		_, err := s.tenant.infraAdmin().Kubectl(s.ctx, "uncordon", s.host)
		s.must(err)
	})
	return member
}

func (s *scene) removeVMOnceItsMachineIsGone(member fixture.Member) {
	s.t.Helper()
	s.awaitBlocker(member, v1alpha1.ReasonVMILeaving)
	s.Eventually(s.User.Get).WithArguments(s.ctx, client.ObjectKey{Namespace: fixture.MachineNamespace, Name: member.VMI}, &machinev1.Machine{}).
		Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
	s.removeVM(member)
}

func (s *scene) removeVM(member fixture.Member) {
	s.t.Helper()
	s.Eventually(s.Infra.Delete).WithArguments(s.ctx, s.vm(member)).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
}

// runAnyClusterInTheLab does in the lab what hack/e2e-kind.sh does with kind: it
// prepares two clusters and runs TestAnyCluster in a process that knows only their kubeconfigs.
func runAnyClusterInTheLab(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(logDir, "any-cluster")
	user, err := controlplane.Start(t.Context(), controlplane.Options{Name: "any", Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(user.Stop)
	given, err := connect(fixture.Options{InfraKubeconfig: theLab.Infra.Kubeconfig, InfraNamespace: metav1.NamespaceDefault, UserKubeconfig: user.Kubeconfig})
	if err != nil {
		t.Fatal(err)
	}
	s := newScene(t, given)
	s.must(given.userAdmin().Apply(s.ctx, "hack/e2e-kind/machine-crds.yaml"))
	hosts, err := s.AddHosts(s.ctx, 1)
	s.must(err)
	_, err = given.infraAdmin().Kubectl(s.ctx, "label", "node", hosts[0], drainableLabel+"=true")
	s.must(err)

	run := func(pattern string, env ...string) {
		cmd := process.Command(s.ctx, os.Args[0], "-test.v", "-test.run="+pattern)
		cmd.Env = append(append(os.Environ(), env...), infraKubeconfigVariable+"="+given.InfraKubeconfig, userKubeconfigVariable+"="+given.UserKubeconfig)
		out, err := cmd.CombinedOutput()
		s.Expect(err).NotTo(HaveOccurred(), "%s", out)
		s.Expect(string(out)).To(ContainSubstring("--- PASS: TestAnyCluster/"))
	}
	run("^TestAnyCluster$/withdrawn")

	s.must(given.install(s.ctx, dir))
	s.startManager(given.credentials)
	run("^TestAnyCluster$", managerInstalledVariable+"=true", guestImageVariable+"=guest")
}
