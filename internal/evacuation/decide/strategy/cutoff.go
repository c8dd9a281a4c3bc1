package strategy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
)

// A VM can lose its address when it moves, and only the network knows whether it will. So each move is
// checked afterwards, and one that went wrong stops the next.

// silenceNoticedWithin is longer than Kubernetes takes by default to turn a silent Node NotReady.
const silenceNoticedWithin = time.Minute

const calledOff = "the migration was called off, because it was not safe"

// AwaitHeartbeat waits until it is known whether the node has survived our migration. Ready alone does
// not tell, since a Node that is cut off stays Ready for most of a minute.
func AwaitHeartbeat(e *Evaluation) Result {
	leftAt, _ := e.Status.TimeOf(v1alpha1.StepLeftHost)
	end := leftAt.Add(silenceNoticedWithin)
	if e.Status.Migration == nil || !node.Ready(e.Node) || !e.Now.Before(end) || e.CutOff() != "" {
		return Result{}
	}
	if e.Heartbeat == nil {
		return Result{Needs: snapshot.PartHeartbeat}
	}
	result := Wait(v1alpha1.ReasonHeartbeatAwaited, "The VMI has migrated off host %s; waiting to see that Node %s still reaches the cluster", e.Record.Spec.Host, e.Node.Name).until(end)
	if !e.Heartbeat.Unreadable {
		// The guest's clock is compared only with itself.
		last := v1alpha1.NewInstant(e.Heartbeat.Last).Time
		if e.Heartbeat.Last.IsZero() || !last.Equal(e.Status.Reach(v1alpha1.StepLastHeartbeat, last)) {
			return Result{}
		}
		result = result.pollSince(leftAt)
	}
	e.Status.Phase = v1alpha1.PhaseMigrating
	return result
}

// CutOff says how our migration or restart has cut the node off, or returns "". The VMI must have left the host.
func (e *Evaluation) CutOff() string {
	if e.Node == nil {
		return ""
	}
	if now := node.InternalIPs(e.Node); len(now) > 0 && slices.ContainsFunc(e.Status.Addresses, func(old string) bool { return !slices.Contains(now, old) }) {
		return fmt.Sprintf("control-plane Node %s now has the address %s instead of %s", e.Node.Name, strings.Join(now, ", "), strings.Join(e.Status.Addresses, ", "))
	}
	if restarted(e.Status) || e.Status.Migration == nil || node.Ready(e.Node) {
		return ""
	}
	dequeuedAt, _ := e.Status.TimeOf(v1alpha1.StepMigrationDequeued)
	if began := later(e.Status.Migration.StartedAt.Time, dequeuedAt); node.ReadinessSince(e.Node).Before(began.Truncate(time.Second)) {
		return "" // It was down already.
	}
	return fmt.Sprintf("Node %s is not Ready since the migration", e.Node.Name)
}

func restarted(status *v1alpha1.EvacuationStatus) bool { return status.Reached(v1alpha1.StepDeleted) }

// awaitAcknowledgement holds while an earlier restart, or else an earlier migration, has cut a node off. No deadline overrides it.
func awaitAcknowledgement(e *Evaluation, ofRestart bool) Result {
	if e.Cluster == nil {
		return Result{Needs: snapshot.PartCluster}
	}
	i := slices.IndexFunc(e.Cluster.CutOffs, func(earlier v1alpha1.Evacuation) bool { return restarted(&earlier.Status) == ofRestart })
	if i < 0 {
		return Result{}
	}
	way, earlier := "Migrating", &e.Cluster.CutOffs[i]
	if ofRestart {
		way = "Restarting"
	}
	return Wait(v1alpha1.ReasonMigrationUnsafe,
		"%s VM %s has cut its node off. Take %s out of the policy, or make the network keep a VM's address and run: kubectl annotate evacuation %s %s=true",
		way, earlier.Spec.VMI.Name, e.Status.Strategy, earlier.Name, v1alpha1.AcknowledgedAnnotation)
}

// holdUnsafeMigration also calls off a migration of ours that is queued or running. That is not its failure, so another follows later.
func holdUnsafeMigration(e *Evaluation) Result {
	hold := e.Run(func(e *Evaluation) Result { return awaitAcknowledgement(e, false) }, withPool(migrateControlPlaneInTurn))
	attempt := e.Status.Migration
	switch {
	case hold.Needs != "":
		return hold
	case hold.Stops():
		if attempt != nil && attempt.Failure == "" {
			attempt.Failure = calledOff
		}
		return e.Run(endOurMigrations(""), func(*Evaluation) Result { return hold })
	case attempt != nil && attempt.Failure == calledOff:
		beginAttempt(e)
	}
	return Result{}
}

func holdUnsafeRestart(e *Evaluation) Result {
	if !e.Status.ControlPlane {
		return Result{}
	}
	return awaitAcknowledgement(e, true)
}
