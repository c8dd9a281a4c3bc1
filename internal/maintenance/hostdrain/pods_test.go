package hostdrain

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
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
