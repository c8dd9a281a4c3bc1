package controllers

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/process/access"
)

const (
	// archiveAfter keeps the label's write apart from those that follow an evacuation's end, such as its hooks' results.
	archiveAfter = time.Minute
	// archiveRightRecheck is how long it can take to notice that the right to archive has been granted.
	archiveRightRecheck = 10 * time.Minute
)

// archive labels a finished record, so that the live lists leave it out. It takes the label off any other, such
// as one that a backup has restored without its status. It returns when to look again, or zero.
func (r *expiryReconciler) archive(ctx context.Context, evacuation *v1alpha1.Evacuation) (time.Duration, error) {
	wanted := record.MayArchive(evacuation)
	if wanted == record.Archived(evacuation) {
		return 0, nil
	}
	finishedAt, _ := evacuation.Status.TimeOf(v1alpha1.StepFinished)
	if left := archiveAfter - r.clock.Since(finishedAt); wanted && left > 0 {
		return left, nil
	}
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if missing, err := r.rights.Missing(ctx, access.UserArchive()); err != nil || len(missing) > 0 {
		return archiveRightRecheck, err
	}
	before := evacuation.DeepCopy()
	if delete(evacuation.Labels, v1alpha1.ArchivedLabel); wanted {
		metav1.SetMetaDataLabel(&evacuation.ObjectMeta, v1alpha1.ArchivedLabel, "true")
	}
	if err := r.client.Patch(ctx, evacuation, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
		return 0, fmt.Errorf("labelling Evacuation %s: %w", evacuation.Name, err)
	}
	return 0, nil
}
