package policy_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
)

func conflictsOf(g Gomega, manifest []byte) []policy.Conflict {
	var object v1alpha1.EvacuationPolicy
	g.Expect(yaml.UnmarshalStrict(manifest, &object)).To(Succeed())
	return policy.Resolve(&object).Conflicts()
}

func TestConflicts(t *testing.T) {
	const saturday, sunday = `{days: [Sat], start: "02:00", duration: 4h}`, `{days: [Sun], start: "02:00", duration: 4h}`
	for spec, want := range map[string]struct{ reason, message string }{
		`notice: 3h, deadline: 2h, onDeadline: Force`:                 {v1alpha1.CauseNoticeCutShort, "ends it after 105m"},
		`notice: 110m, deadline: 2h, onDeadline: Force`:               {v1alpha1.CauseNoticeCutShort, "The notice is 110m"},
		`notice: 110m, deadline: 2h`:                                  {},
		`notice: 48h`:                                                 {},
		`deadline: 2h, windows: [` + saturday + `]`:                   {v1alpha1.CauseWindowMayBeMissed, "can be 6d20h away"},
		`deadline: 150h, windows: [` + saturday + `]`:                 {v1alpha1.CauseWindowMayBeMissed, "after 6d6h"},
		`deadline: 150h, windows: [` + saturday + `, ` + sunday + `]`: {},
		`deadline: 1h, windows: [{start: "00:00", duration: 24h}]`:    {},
		`windows: [` + saturday + `]`:                                 {},
		`strategies: [Delete], maxUnavailable: 0`:                     {v1alpha1.CauseBudgetNeverAllows, "Delete takes a node away"},
		`strategies: [Restart], maxUnavailable: 0%`:                   {v1alpha1.CauseBudgetNeverAllows, "Restart takes a node away"},
		`strategies: [Delete], maxUnavailable: 1%`:                    {},
		`strategies: [Replace, Delete], maxUnavailable: 0`:            {},
		`strategies: [Delete, Migrate]`:                               {v1alpha1.CauseStrategyAfterDelete, "Migrate is listed after Delete"},
		`strategies: [Delete, Restart]`:                               {},
	} {
		t.Run(spec, func(t *testing.T) {
			g := NewWithT(t)
			if found := conflictsOf(g, []byte("spec: {"+spec+"}")); want.reason == "" {
				g.Expect(found).To(BeEmpty())
			} else {
				g.Expect(found).To(ConsistOf(And(HaveField("Reason", want.reason), HaveField("Message", ContainSubstring(want.message)))))
			}
		})
	}
}

func TestNoSampleHasAConflict(t *testing.T) {
	g := NewWithT(t)
	samples, _ := filepath.Glob("../../../config/samples/*.yaml")
	g.Expect(samples).NotTo(BeEmpty())
	for _, sample := range samples {
		manifest, err := os.ReadFile(sample)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(conflictsOf(g, manifest)).To(BeEmpty(), sample)
	}
}
