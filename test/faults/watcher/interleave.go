package watcher

import (
	"math"
	"slices"
)

// cut is the revisions that the user cluster and the management cluster had at one time.
type cut struct{ user, management int64 }

// revision is the cut's place among the changes that interleave returns.
func (c cut) revision() int64 { return c.user + c.management }

// interleave puts the changes of two clusters, each in its own order, into one order. No revision relates
// them, so it goes by when they were seen. But all changes up to a cut come before all later ones, so the
// state at each cut is exact. Each cut must be at or after the one before it in both clusters.
func interleave[S any](user, management []change[S], cuts []cut) []change[S] {
	var merged []change[S]
	var reached cut
	for _, next := range slices.Concat(cuts, []cut{{math.MaxInt64, math.MaxInt64}}) {
		for {
			userDue, managementDue := len(user) > 0 && user[0].revision <= next.user, len(management) > 0 && management[0].revision <= next.management
			if !userDue && !managementDue {
				break
			}
			var c change[S]
			if !managementDue || userDue && user[0].seenAt.Before(management[0].seenAt) {
				c, user = user[0], user[1:]
				reached.user = c.revision
			} else {
				c, management = management[0], management[1:]
				reached.management = c.revision
			}
			c.revision = reached.revision()
			merged = append(merged, c)
		}
		reached = next
	}
	return merged
}
