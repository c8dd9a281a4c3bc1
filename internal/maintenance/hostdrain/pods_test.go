package hostdrain

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/pkg/vmi"
)

func TestPodsLeaveAfterThoseThatTheyServe(t *testing.T) {
	withPriority := func(name string, priority int32) *corev1.Pod {
		pod := barePod(name)
		pod.Spec.Priority = &priority
		return pod
	}
	tool, dns, storage := barePod("tool"), withPriority("dns", 2_000_000_000), withPriority("storage", 2_000_001_000)
	finished := barePod("finished")
	finished.Status.Phase = corev1.PodSucceeded
	launcher := withPriority("launcher", 2_000_000_000)
	launcher.Labels, launcher.Annotations = map[string]string{kubevirtv1.AppLabel: "virt-launcher"}, map[string]string{kubevirtv1.DomainAnnotation: "web"}
	migrated := launcher.DeepCopy()
	migrated.Status.Phase = corev1.PodSucceeded
	attachment := barePod("attachment")
	attachment.Labels = map[string]string{kubevirtv1.AppLabel: "hotplug-disk"}
	attachment.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(launcher, corev1.SchemeGroupVersion.WithKind("Pod"))}

	for name, c := range map[string]struct {
		pods []*corev1.Pod
		want []string
	}{
		"ordinary pods go first":                        {[]*corev1.Pod{storage, dns, tool}, []string{"tool"}},
		"then cluster-critical ones":                    {[]*corev1.Pod{storage, dns}, []string{"dns"}},
		"a finished pod holds none":                     {[]*corev1.Pod{storage, finished}, []string{"storage", "finished"}},
		"an attachment outlasts a launcher of any rank": {[]*corev1.Pod{attachment, launcher}, []string{"launcher"}},
		"and goes once the VM has migrated":             {[]*corev1.Pod{attachment, migrated}, []string{"attachment", "launcher"}},
	} {
		t.Run(name, func(t *testing.T) {
			onHost := &contents{}
			for _, pod := range c.pods {
				onHost.pods = append(onHost.pods, *pod)
			}
			var next []string
			for _, pod := range c.pods {
				if onHost.postponed(c.pods)[pod.UID] == "" {
					next = append(next, pod.Name)
				}
			}
			NewWithT(t).Expect(next).To(Equal(c.want))
		})
	}
}

// withLiveMigrateVM leaves only the VM web on the host, for KubeVirt to migrate. Its eviction gets this refusal.
func withLiveMigrateVM(t *testing.T, refusal string) (*fixture, *corev1.Pod) {
	f := beginDrain(t)
	f.vmis.items, f.web.EvictionStrategy, f.web.Migratable = []*vmi.VMI{f.web}, kubevirtv1.EvictionStrategyLiveMigrate, true
	launcher := barePod("tool")
	launcher.Labels, launcher.Annotations = map[string]string{kubevirtv1.AppLabel: "virt-launcher"}, map[string]string{kubevirtv1.DomainAnnotation: "web"}
	f.Expect(f.pods.CoreV1().Pods("shop").Update(f.ctx, launcher, metav1.UpdateOptions{})).Error().NotTo(HaveOccurred())
	f.pods.PrependReactor("create", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
		f.evictions++
		return true, nil, apierrors.NewTooManyRequests(`admission webhook "a" denied the request: `+refusal, 0)
	})
	return f, launcher
}

func TestOnlyARefusalThatIsNotKubeVirtsOwnIsShown(t *testing.T) {
	f, launcher := withLiveMigrateVM(t, `Eviction triggered evacuation of VMI "shop/web"`)
	f.Expect(f.pass()).To(HaveField("Pods", ConsistOf(HaveField("Message", progress.WaitingForKubeVirt))))
	f.web.Host, launcher.Status.Phase = "there", corev1.PodSucceeded
	f.Expect(f.pods.CoreV1().Pods("shop").Update(f.ctx, launcher, metav1.UpdateOptions{})).Error().NotTo(HaveOccurred())
	f.Expect(f.pass()).To(HaveField("Pods", ConsistOf(HaveField("Message", "It is shutting down"))))

	f, _ = withLiveMigrateVM(t, "frozen until Monday")
	f.Expect(f.pass()).To(HaveField("Pods", ConsistOf(HaveField("Message", ContainSubstring("frozen until Monday")))))
}

func TestADrainDoesNotMarkAgainAfterACancel(t *testing.T) {
	f, _ := withLiveMigrateVM(t, `Eviction triggered evacuation of VMI "shop/web"`)
	f.Expect(f.pass()).To(HaveField("Drained", false))
	f.web.Mark = "here"
	f.Expect(f.pass()).To(HaveField("Drained", false))

	f.web.Mark = ""
	f.clock.Step(evictAgainAfter)
	_, err := f.pass()
	f.Expect(err).To(BeAssignableToTypeOf(&WithdrawnError{}))
	f.Expect(f.evictions).To(Equal(1))
}
