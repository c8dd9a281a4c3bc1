package cli

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func TestASelectorMeansWhatItDoesToKubectl(t *testing.T) {
	g := NewWithT(t)
	hosts := []labels.Set{{}, {"rack": ""}, {"rack": "a"}, {"rack": "b"}, {"rack": "a", "gpu": "yes"}}
	for _, text := range []string{"rack=a", "rack==a", "rack=", "rack!=a", "rack=a,rack=b", "rack in (a,b),!gpu", "rack notin (b),gpu"} {
		parsed, err := parseSelector(text)
		g.Expect(err).NotTo(HaveOccurred(), text)
		ours, err := metav1.LabelSelectorAsSelector(parsed)
		g.Expect(err).NotTo(HaveOccurred(), text)
		kubectls, err := labels.Parse(text)
		g.Expect(err).NotTo(HaveOccurred(), text)
		for _, host := range hosts {
			g.Expect(ours.Matches(host)).To(Equal(kubectls.Matches(host)), "%s on %s", text, host)
		}
	}
}
