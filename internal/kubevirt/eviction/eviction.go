// Package eviction knows KubeVirt's eviction strategies.
package eviction

import (
	"cmp"
	"fmt"
	"strings"

	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// Strategies are their names.
var Strategies = []string{
	string(kubevirtv1.EvictionStrategyExternal), string(kubevirtv1.EvictionStrategyLiveMigrate),
	string(kubevirtv1.EvictionStrategyLiveMigrateIfPossible), string(kubevirtv1.EvictionStrategyNone),
}

// Into returns the setter of a flag that names a strategy in any case, or is empty.
func Into(strategy *kubevirtv1.EvictionStrategy) func(string) error {
	return func(text string) error {
		for _, name := range append([]string{""}, Strategies...) {
			if strings.EqualFold(text, name) {
				*strategy = kubevirtv1.EvictionStrategy(name)
				return nil
			}
		}
		return fmt.Errorf("use %s or %s", strings.Join(Strategies[:3], ", "), Strategies[3])
	}
}

// StrategyOf returns the strategy that applies to a VMI, or "" if that cannot be told.
func StrategyOf(v *vmi.VMI, infraDefault kubevirtv1.EvictionStrategy) kubevirtv1.EvictionStrategy {
	known := cmp.Or(v.EvictionStrategy, infraDefault)
	// Under any other strategy, KubeVirt marks only VMIs that can migrate. But a VMI
	// can lose that ability after its mark, so a default that is known comes first.
	if known == "" && predicate.Marked(v) && !v.Migratable {
		return kubevirtv1.EvictionStrategyExternal
	}
	return known
}
