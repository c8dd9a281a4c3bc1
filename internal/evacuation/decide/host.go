package decide

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/strategy"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
)

// removedWithin is how long a working host may need to remove a VMI, after the guest's grace period.
const removedWithin = 2 * time.Minute

// blameHost names the real cause of a wait if the host is down. No VMI can migrate off such a host or be
// removed from it, whatever the deadline. Only the blocker changes; the evacuation goes as far as it can.
func blameHost(e *strategy.Evaluation, result strategy.Result) strategy.Result {
	if result.Reason == "" || e.Pause.Holds() || leftHost(e) || !vmiGoing(e) && !e.ShouldEvacuate(e.VMI) {
		return result
	}
	overdue := e.VMI.DeletionTimestamp != nil && (e.Now.Sub(e.VMI.DeletionTimestamp.Time)-removedWithin).Seconds() >= float64(e.VMI.GracePeriodSeconds)
	var finding string
	switch host := e.Record.Spec.Host; {
	case node.Ready(e.Node) && !overdue:
		return result // The guest runs, so its host does.
	case e.Host == nil:
		return strategy.Result{Needs: snapshot.PartHost}
	case e.Host.Down:
		finding = fmt.Sprintf("Host %s is down, so the VM cannot leave it", host)
	case !e.Host.Readable && overdue:
		finding = fmt.Sprintf("The VMI is still there long after its grace period, so host %s is probably down", host)
	default:
		return result
	}
	result.Message = fmt.Sprintf("%s. The infra admin must bring it back, or make sure that it is powered off and taint it with %s=nodeshutdown:NoExecute",
		finding, corev1.TaintNodeOutOfService)
	result.Reason, result.Until = v1alpha1.ReasonHostDown, time.Time{}
	return result
}
