package intake

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/labels"
)

func TestLabelsFor(t *testing.T) {
	g := NewWithT(t)
	for selector, want := range map[string]labels.Set{
		"":                        {},
		"!shard,zone notin (a)":   {},
		"shard=a,team":            {"shard": "a", "team": ""},
		"shard in (b,a),shard":    {"shard": "a"},
		"shard in (a,b),shard!=a": nil,
		"shard>1":                 nil,
	} {
		parsed, err := labels.Parse(selector)
		g.Expect(err).NotTo(HaveOccurred())
		got, err := LabelsFor(parsed)
		g.Expect(got).To(Equal(want), selector)
		g.Expect(err != nil).To(Equal(want == nil), selector)
	}
}
