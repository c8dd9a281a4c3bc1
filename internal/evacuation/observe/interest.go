package observe

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// Interest is a kind of change that can matter to an open evacuation. Evacuations are indexed by it, so
// that an event wakes only those that it concerns.
type Interest string

const (
	// InAnything is the interest of every open evacuation.
	InAnything Interest = "anything"
	// InMembers is the interest of one that waits for other Nodes and Machines.
	InMembers Interest = "members"

	inControlPlane Interest = "control-plane"
)

// InNode is the interest in the evacuation's own Node.
func InNode(name string) Interest { return Interest("node/" + name) }

// PeersOf returns the interests of the evacuations that may be waiting for this one.
func PeersOf(e *v1alpha1.Evacuation) []Interest {
	interests := []Interest{Interest("pool/" + e.Status.Pool)}
	if e.Status.ControlPlane {
		interests = append(interests, inControlPlane)
	}
	return interests
}

func interestsOf(e *v1alpha1.Evacuation) []string {
	if e.Status.Phase.Finished() {
		return nil
	}
	interests := []string{string(InAnything)}
	if e.Status.Node != nil {
		interests = append(interests, string(InNode(e.Status.Node.Name)))
	}
	if dependsOnPool(&e.Status) {
		for _, interest := range append(PeersOf(e), InMembers) {
			interests = append(interests, string(interest))
		}
	}
	return interests
}

// dependsOnPool is false for an evacuation that the budget has let through, or that needs no budget.
func dependsOnPool(status *v1alpha1.EvacuationStatus) bool {
	return status.ControlPlane || status.Reached(v1alpha1.StepCancelStarted) || status.Policy != "" && !status.Reached(v1alpha1.StepCordoned)
}

// Interested returns the cached open records that have the interest. They are the cache's own and must not be changed.
func (o *Observer) Interested(ctx context.Context, interest Interest) ([]v1alpha1.Evacuation, error) {
	return o.openRecords(ctx, o.Cached.User, client.MatchingFields{interestIndex: string(interest)}, client.UnsafeDisableDeepCopy)
}
