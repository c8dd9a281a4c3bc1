package history

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

const (
	// MaxBytes is what the hosts of one HostMaintenance may take up as JSON, without the drains
	// that are under way. etcd stores 1.5 MiB, which leaves room for those and for the spec.
	MaxBytes = 1 << 20

	// maxMoves is the CRD's limit.
	maxMoves = 1000
)

// Fit merges entries of a host's history until it is within its share of MaxBytes. No VM and no
// second is lost from the sums. First the VMs' names go, then the tenants that had the least trouble.
func Fit(h *v1alpha1.HostStatus, hosts int) {
	fits := func() bool {
		stored := *h
		stored.Drain = nil
		text, _ := json.Marshal(stored) // These types always encode.
		return len(text) < MaxBytes/hosts && len(h.Moves) <= maxMoves
	}
	if fits() {
		return
	}
	h.Moves = mergeMoves(h.Moves)
	for _, namespace := range leastTroubledFirst(h) {
		if fits() {
			return
		}
		dropNamespace(h, namespace)
	}
	if !fits() {
		for i := range h.Waits {
			h.Waits[i].Reason = ""
		}
		h.Waits = mergeWaits(h.Waits)
	}
}

func leastTroubledFirst(h *v1alpha1.HostStatus) []string {
	type trouble struct{ harmed, seconds int64 }
	troubles := map[string]trouble{}
	for _, move := range h.Moves {
		t := troubles[move.Namespace]
		if move.Outcome == v1alpha1.OutcomeForced || move.Outcome == v1alpha1.OutcomeCutOff {
			t.harmed += int64(move.Count)
		}
		troubles[move.Namespace] = t
	}
	for _, wait := range h.Waits {
		t := troubles[wait.Namespace]
		t.seconds += int64(wait.Seconds)
		troubles[wait.Namespace] = t
	}
	return slices.SortedFunc(maps.Keys(troubles), func(a, b string) int {
		return cmp.Or(cmp.Compare(troubles[a].harmed, troubles[b].harmed), cmp.Compare(troubles[a].seconds, troubles[b].seconds), cmp.Compare(a, b))
	})
}

func dropNamespace(h *v1alpha1.HostStatus, namespace string) {
	for i := range h.Moves {
		if h.Moves[i].Namespace == namespace {
			h.Moves[i].Namespace = ""
		}
	}
	for i := range h.Waits {
		if h.Waits[i].Namespace == namespace {
			h.Waits[i].Namespace = ""
		}
	}
	h.Moves, h.Waits = mergeMoves(h.Moves), mergeWaits(h.Waits)
}

// mergeMoves leaves one entry for each namespace and outcome.
func mergeMoves(moves []v1alpha1.Move) []v1alpha1.Move {
	var merged []v1alpha1.Move
	for _, move := range moves {
		i := slices.IndexFunc(merged, func(m v1alpha1.Move) bool { return m.Namespace == move.Namespace && m.Outcome == move.Outcome })
		if i < 0 {
			i, merged = len(merged), append(merged, v1alpha1.Move{Namespace: move.Namespace, Outcome: move.Outcome})
		}
		merged[i].Count += move.Count
	}
	return merged
}

// mergeWaits leaves one entry for each namespace and reason.
func mergeWaits(waits []v1alpha1.Wait) []v1alpha1.Wait {
	var merged []v1alpha1.Wait
	for _, wait := range waits {
		i := slices.IndexFunc(merged, func(w v1alpha1.Wait) bool { return w.Namespace == wait.Namespace && w.Reason == wait.Reason })
		if i < 0 {
			merged = append(merged, wait)
			continue
		}
		merged[i].Seconds += min(wait.Seconds, math.MaxInt32-merged[i].Seconds)
	}
	return merged
}
