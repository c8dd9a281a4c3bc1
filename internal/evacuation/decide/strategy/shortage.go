package strategy

import (
	"fmt"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/budget"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// A shortage is what keeps a VM from starting in the infra cluster. Removing another VM from the host that
// must be emptied frees quota, but makes no room on the other hosts.
type shortage struct {
	// message is empty if there is no shortage.
	message string
	ofHosts bool
}

// shortageOf takes nil for a VMI that does not exist.
func shortageOf(v *vmi.VMI) shortage {
	switch {
	case v == nil:
		return shortage{}
	case v.Unschedulable:
		return shortage{fmt.Sprintf("no host has room for VM %s, so the infra admin must uncordon or add one", v.Name), true}
	case v.OverQuota:
		return shortage{message: fmt.Sprintf("the quota in the infra cluster has no room for VM %s", v.Name)}
	default:
		return shortage{}
	}
}

// shortageIn returns what keeps the pool's new VMs from starting. The Result names a part of the snapshot that it lacks.
func (e *Evaluation) shortageIn(pool *budget.Pool) (shortage, Result) {
	var found shortage
	for _, m := range pool.Starting() {
		if e.Starting == nil {
			return shortage{}, Result{Needs: snapshot.PartStarting}
		}
		lack := shortageOf(e.Starting[m.Name])
		if lack.ofHosts {
			return lack, Result{}
		}
		if m.Machine != nil && phrase.BlamesQuota(m.Machine.Failure) {
			lack.message = fmt.Sprintf("Machine %s has the error %s", m.Machine.Name, phrase.Quote(m.Machine.Failure))
		}
		if found.message == "" {
			found = lack
		}
	}
	return found, Result{}
}

// awaitRoomOnHosts keeps Delete and Restart from shrinking a pool that could not grow back.
func awaitRoomOnHosts(e *Evaluation, pool *budget.Pool) Result {
	lack, result := e.shortageIn(pool)
	if !lack.ofHosts {
		return result
	}
	return Wait(v1alpha1.ReasonNoRoom, "The node stays, because pool %s could not grow back: %s", pool.Name, lack.message)
}

// blameShortage names the real cause of a wait for the pool's budget, if that budget is used up by VMs that cannot start.
func (e *Evaluation) blameShortage(pool *budget.Pool, wait Result) Result {
	if !wait.Stops() || wait.Needs != "" {
		return wait
	}
	lack, result := e.shortageIn(pool)
	if result.Stops() {
		return result
	}
	if lack.message != "" {
		wait.Reason, wait.Message = v1alpha1.ReasonNoRoom, fmt.Sprintf("The pool cannot grow: %s. %s", lack.message, wait.Message)
	}
	return wait
}
