package hostdrain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/pkg/predicate"
	"github.com/evacuator/evacuator/pkg/vmi"
)

const abortPollInterval = 250 * time.Millisecond

// ErrHostGone means that KubeVirt has refused to clear a mark, because the host that it names no longer exists.
var ErrHostGone = errors.New("the marked host no longer exists")

// Cancellation is what Cancel did for one VM.
type Cancellation struct {
	VM types.NamespacedName
	// Requested and Marked say what the VM had.
	Requested, Marked bool
	// RequestErr and MarkErr say why that could not be removed.
	RequestErr, MarkErr error
	// TooLate is true if the VM or its Machine is already being deleted.
	TooLate bool
	// WithProvider is true if Cluster API's provider may have begun to drain the VM's node.
	WithProvider bool

	// Migration is what became of the migration that KubeVirt itself made for the mark. It is empty if there was none.
	Migration MigrationFate
	// MigrationErr says why that migration, if there is one, could not be found or deleted.
	MigrationErr error
}

// MigrationFate says how far the abort of a migration has come.
type MigrationFate string

const (
	// Aborting means that the migration is deleted and has not ended. It may still succeed.
	Aborting MigrationFate = "Aborting"
	// Aborted means that it has ended, and the VM is still on the host.
	Aborted MigrationFate = "Aborted"
	// Migrated means that the VM has left all the same.
	Migrated MigrationFate = "Migrated"
)

// Cancel removes the requests of all owners, and KubeVirt's marks, that ask these VMIs to leave the host.
// It also deletes the migrations that KubeVirt has made for those marks, which would otherwise go on.
// A failure for one VM does not keep it from trying the others.
func Cancel(ctx context.Context, infra host.Clients, hostName string, vmis []vmi.VMI, now time.Time) []Cancellation {
	var candidates []*vmi.VMI
	var results []Cancellation
	for i := range vmis {
		if v := &vmis[i]; !v.Ended() && (v.Host == hostName || v.Mark == hostName) {
			candidates, results = append(candidates, v), append(results, withdraw(ctx, infra, hostName, v, now))
		}
	}
	// The migrations are read only now, because KubeVirt makes a new one for as long as a mark stands.
	migrations := map[string]host.Migrations{}
	for i, v := range candidates {
		if v.Host != hostName || host.MoverOf(v, "") != host.KubeVirt || results[i].MarkErr != nil {
			continue
		}
		if _, read := migrations[v.Namespace]; !read {
			migrations[v.Namespace] = infra.ListMigrations(ctx, v.Namespace)
		}
		results[i].abort(ctx, infra, hostName, migrations[v.Namespace])
	}
	return slices.DeleteFunc(results, func(c Cancellation) bool {
		return !c.Requested && !c.Marked && c.Migration == "" && c.MigrationErr == nil
	})
}

// ClearMarks is like Cancel, but leaves requests alone. It returns the names of the VMs whose marks it has cleared.
func ClearMarks(ctx context.Context, infra host.Clients, hostName string, vmis []*vmi.VMI) (cleared []string, err error) {
	for _, v := range vmis {
		if v.Mark != hostName {
			continue
		}
		result := Cancellation{VM: client.ObjectKeyFromObject(v), Marked: true, MarkErr: infra.ClearMark(ctx, v)}
		if result.MarkErr == nil {
			cleared = append(cleared, result.VM.String())
			result.abort(ctx, infra, hostName, infra.ListMigrations(ctx, v.Namespace))
		}
		err = errors.Join(err, result.MarkErr, result.MigrationErr)
	}
	return cleared, err
}

func withdraw(ctx context.Context, infra host.Clients, hostName string, v *vmi.VMI, now time.Time) Cancellation {
	valid, malformed := predicate.Request(v)
	entry, _ := progress.FromVMI(v, now)
	result := Cancellation{
		VM:           client.ObjectKeyFromObject(v),
		Requested:    v.Host == hostName && (valid != nil || malformed != nil),
		Marked:       v.Mark == hostName,
		WithProvider: progress.WithProvider(v),
		TooLate:      v.DeletionTimestamp != nil || entry.Reason == v1alpha1.ReasonVMILeaving || entry.Reason == v1alpha1.ReasonHostDown && entry.Phase == v1alpha1.PhaseDeleting,
	}
	if result.Requested {
		// With no resource version, a change to the VMI cannot make the cancel fail.
		anyVersion := &vmi.VMI{ObjectMeta: metav1.ObjectMeta{Namespace: v.Namespace, Name: v.Name, UID: v.UID}}
		result.RequestErr = lookup.IgnoreAbsent(annotation.RemoveRequests(ctx, infra.VMIs, anyVersion), v.Name)
	}
	if result.Marked {
		result.MarkErr = infra.ClearMark(ctx, v)
	}
	if apierrors.IsInternalError(result.MarkErr) {
		if _, err := host.Get(ctx, infra.Clientset, hostName); is[*host.UnknownError](err) {
			result.MarkErr = ErrHostGone
		}
	}
	return result
}

// abort leaves alone a migration that a person or another controller has asked for.
func (c *Cancellation) abort(ctx context.Context, infra host.Clients, hostName string, migrations host.Migrations) {
	migration := migrations.Unfinished[c.VM]
	switch {
	case migrations.Err != nil && c.Marked:
		c.MigrationErr = migrations.Err
	case migration != nil && migration.Annotations[kubevirtv1.EvacuationMigrationAnnotation] == hostName:
		if err := infra.VMIs.Delete(ctx, migration, client.Preconditions{UID: &migration.UID}); client.IgnoreNotFound(err) != nil {
			c.MigrationErr = fmt.Errorf("deleting migration %s: %w", migration.Name, err)
		} else {
			c.Migration = Aborting
		}
	case c.Marked:
		// Its migration may have ended since the VMI was read.
		if v, err := infra.FindVMI(ctx, c.VM); err == nil && v != nil && v.Host != hostName {
			c.Migration = Migrated
		}
	}
}

// AwaitAborts waits until the migrations that Cancel has deleted have ended, and updates the results.
// One that has not ended by the timeout stays Aborting.
func AwaitAborts(ctx context.Context, infra host.Clients, hostName string, results []Cancellation, timeout time.Duration) {
	// The only error is the timeout.
	_ = wait.PollUntilContextTimeout(ctx, abortPollInterval, timeout, true, func(ctx context.Context) (bool, error) {
		for i := range results {
			if results[i].Migration == Aborting {
				results[i].Migration = fateOf(ctx, infra, hostName, results[i].VM)
			}
		}
		return !slices.ContainsFunc(results, func(c Cancellation) bool { return c.Migration == Aborting }), nil
	})
}

func fateOf(ctx context.Context, infra host.Clients, hostName string, key types.NamespacedName) MigrationFate {
	if migrations := infra.ListMigrations(ctx, key.Namespace); migrations.Err != nil || migrations.Unfinished[key] != nil {
		return Aborting
	}
	switch v, err := infra.FindVMI(ctx, key); {
	case err != nil:
		return Aborting
	case v != nil && v.Host != hostName:
		return Migrated
	case v != nil && v.Migrating && v.UnstartedMigration == "":
		return Aborting
	default:
		return Aborted
	}
}
