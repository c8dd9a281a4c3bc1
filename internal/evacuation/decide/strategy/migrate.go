package strategy

import (
	"fmt"
	"strings"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/phrase"
)

// KubeVirt backs off between its own migrations but not between ours, so we do, starting from the same 20
// seconds.
const (
	firstBackoff = 20 * time.Second
	maxDoublings = 5
)

// migrate is the Migrate strategy. It disrupts nothing, so it waits for no budget, window or hold.
type migrate struct{}

func (migrate) obstacle(e *Evaluation) (string, snapshot.Part) {
	switch {
	case !e.VMI.Migratable && e.VMI.NotMigratableReason != "":
		return "the VMI is not live-migratable: " + phrase.Quote(e.VMI.NotMigratableReason), ""
	case !e.VMI.Migratable:
		return "the VMI is not live-migratable", ""
	case e.detached():
		return alreadyDetached, ""
	case e.Draining():
		return alreadyDraining, ""
	case e.Migrations == nil:
		return "", snapshot.PartMigrations
	case e.Migrations.Denied != "":
		return lacksRight(e.Migrations.Denied), ""
	default:
		return "", ""
	}
}

func (migrate) advance(e *Evaluation, next v1alpha1.Strategy) Result {
	if result := holdUnsafeMigration(e); result.Stops() {
		return result
	}
	e.Status.Reach(v1alpha1.StepMigrationStarted, e.Now)
	if e.Status.Migration == nil {
		beginAttempt(e)
	}
	attempt := e.Status.Migration
	noteFailure(e, next)
	switch {
	case attempt.Failure == "":
		return e.Run(endOurMigrations(attempt.Name), runAttempt)
	case givesWay(attempt.Failure, next) && !retryIsDue(e):
		return Result{giveUp: attempt.Failure}
	default:
		return e.Run(endOurMigrations(""), backOff, runAttempt)
	}
}

// givesWay reports whether the next strategy could do better. Where no host took the target pod, Replace
// may, since a new VM needs no particular CPU, and it finds that out at no cost to the pool.
func givesWay(failure string, next v1alpha1.Strategy) bool {
	return next == v1alpha1.StrategyReplace || next != "" && !strings.HasPrefix(failure, noTarget)
}

// Only another migration can tell whether there is room for one.
func (migrate) mayHaveRoom(e *Evaluation) (bool, snapshot.Part) {
	return retryIsDue(e) && !e.Record.Status.SurgeClaimed, ""
}

func retryIsDue(e *Evaluation) bool {
	attempt := e.Status.Migration
	return attempt != nil && lackedRoom(attempt.Failure) && !e.Now.Before(backoffEnd(attempt))
}

// beginAttempt gives the migration a name that can be worked out again, so that a retry after a crash
// cannot create a second one.
func beginAttempt(e *Evaluation) {
	number, spec := int32(1), e.Record.Spec
	if e.Status.Migration != nil {
		number = e.Status.Migration.Number + 1
	}
	evacuationID := record.Digest(fmt.Sprint(spec.VMI.UID, spec.StartedAt.UnixMilli()))
	// KubeVirt copies the name into places that hold 63 characters.
	e.Status.Migration = &v1alpha1.MigrationAttempt{Name: fmt.Sprintf("evacuator-%s-%d", evacuationID, number), Number: number, StartedAt: v1alpha1.NewInstant(e.Now)}
	e.Status.Retract(v1alpha1.StepMigrationDequeued, v1alpha1.StepTargetAwaited)
}

func backoffEnd(attempt *v1alpha1.MigrationAttempt) time.Time {
	if attempt.FailedAt == nil {
		return time.Time{}
	}
	return attempt.FailedAt.Add(firstBackoff << min(max(attempt.Number-1, 0), maxDoublings))
}

func backOff(e *Evaluation) Result {
	attempt := e.Status.Migration
	switch end := backoffEnd(attempt); {
	case !e.Now.Before(end):
		beginAttempt(e)
		return Result{}
	case lackedRoom(attempt.Failure):
		return Wait(v1alpha1.ReasonNoRoom, "The VM stays, because %s; try %d begins at %s", attempt.Failure, attempt.Number+1, phrase.Time(end)).until(end)
	default:
		return Wait(v1alpha1.ReasonMigrationBackoff, "No other strategy can apply and %s; try %d begins at %s", attempt.Failure, attempt.Number+1, phrase.Time(end)).until(end)
	}
}
