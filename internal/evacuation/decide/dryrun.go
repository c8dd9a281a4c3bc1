package decide

import (
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
)

// DryRun is Next for a manager that may only keep records. It never returns a
// step, and it records no claim, intent or step that did not happen.
func DryRun(s *snapshot.Snapshot, now time.Time) Decision {
	decision := Preview(s, now)
	if decision.Needs != "" || decision.Status.Phase.Finished() {
		return decision
	}
	status, stored := decision.Status, s.Record.Status.DeepCopy()
	status.Phase = v1alpha1.PhaseWaiting
	status.Claimed, status.SurgeClaimed = stored.Claimed, stored.SurgeClaimed
	status.Steps, status.Migration, status.BootID = stored.Steps, stored.Migration, stored.BootID
	status.Workloads = stored.Workloads
	if decision.Step != nil {
		status = Blocked(s.Record, status, v1alpha1.ReasonDryRun, "Dry run: would "+decision.Step.Describe(), now)
	}
	return Decision{
		Status:       status,
		Advances:     advances(*stored, status),
		RecheckAfter: MaxRecheck,
	}
}
