package maintain

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/internal/plugin/cli"
)

func TestNamedHostsAreSelectedExactlyOrNotAtAll(t *testing.T) {
	g := NewWithT(t)
	hosts := []corev1.Node{{ObjectMeta: metav1.ObjectMeta{Name: "bare"}}}
	for name, hostname := range map[string]string{"a.dc1": "a", "b.dc1": "b", "b.dc2": "b"} {
		hosts = append(hosts, corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: hostname}}})
	}
	selector := func(names ...string) (string, error) {
		found, err := selectorAmong(hosts, cli.HostSelection{Names: names})
		return metav1.FormatLabelSelector(&found), err
	}
	g.Expect(selector("a.dc1")).To(Equal("kubernetes.io/hostname in (a)"))
	g.Expect(selector("a.dc1", "b.dc1", "b.dc2")).To(Equal("kubernetes.io/hostname in (a,b)"))
	for name, want := range map[string]string{"b.dc1": "host b.dc2 has the same label", "bare": "has no label", "a": "has no host a"} {
		_, err := selector(name)
		g.Expect(err).To(MatchError(ContainSubstring(want)))
	}
}
