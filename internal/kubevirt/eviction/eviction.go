// Package eviction works out which of KubeVirt's eviction strategies applies to a VMI.
package eviction

import (
	"cmp"
	"fmt"
	"strings"

	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// Strategies lists the names of all eviction strategies.
var Strategies = []string{
	string(kubevirtv1.EvictionStrategyExternal), string(kubevirtv1.EvictionStrategyLiveMigrate),
	string(kubevirtv1.EvictionStrategyLiveMigrateIfPossible), string(kubevirtv1.EvictionStrategyNone),
}

// Into returns the setter for a flag that names a strategy. It ignores case, and accepts an empty value.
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

// StrategyOf returns the strategy that applies to a VMI, or "" if that is unknown.
func StrategyOf(v *vmi.VMI, infraDefault kubevirtv1.EvictionStrategy) kubevirtv1.EvictionStrategy {
	known := cmp.Or(v.EvictionStrategy, infraDefault)
	// Only under External does KubeVirt mark a VMI that cannot migrate. This is a last
	// resort, because a VMI can also lose the ability to migrate after it was marked.
	if known == "" && predicate.Marked(v) && !v.Migratable {
		return kubevirtv1.EvictionStrategyExternal
	}
	return known
}
