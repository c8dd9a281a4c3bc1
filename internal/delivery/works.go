package delivery

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/evacuator/evacuator/internal/delivery/wire"
	"github.com/evacuator/evacuator/internal/phrase"
)

// maxRefusalBytes keeps a refusal within what gRPC clients and proxies take in a header.
const maxRefusalBytes = 1024

var workAPI = schema.GroupVersion(workv1.GroupVersion)

// listWorks lists the works' metadata from the API server, with no cache.
func (s *Service) listWorks(ctx context.Context, cluster string) ([]metav1.PartialObjectMetadata, error) {
	works := &metav1.PartialObjectMetadataList{}
	works.SetGroupVersionKind(workAPI.WithKind("ManifestWorkList"))
	if err := s.client.List(ctx, works, client.InNamespace(cluster)); err != nil {
		return nil, fmt.Errorf("listing ManifestWorks: %w", err)
	}
	return works.Items, nil
}

// storeReport looks for the work in the cluster's namespace alone, so another cluster's UID finds nothing.
func (s *Service) storeReport(ctx context.Context, cluster string, report *wire.Report) error {
	works, err := s.listWorks(ctx, cluster)
	if err != nil {
		return err
	}
	found := slices.IndexFunc(works, func(work metav1.PartialObjectMetadata) bool { return work.UID == report.UID })
	if found < 0 {
		s.subscriptions.post(cluster, connectionOf(ctx), func(i *inbox) { i.addOrphan(report) })
		return nil
	}
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		work := &workv1.ManifestWork{}
		if err := s.client.Get(ctx, client.ObjectKeyFromObject(&works[found]), work); err != nil || work.UID != report.UID {
			return err
		}
		return s.record(ctx, work, report)
	})
	return forAgent(client.IgnoreNotFound(err))
}

func (s *Service) record(ctx context.Context, work *workv1.ManifestWork, report *wire.Report) error {
	before := work.DeepCopy()
	switch {
	case report.Deleted:
		if !controllerutil.RemoveFinalizer(work, workv1.ManifestWorkFinalizer) {
			return nil
		}
		return s.client.Patch(ctx, work, lockedTo(before))
	case report.Generation != work.Generation:
		s.log.V(1).Info("Dropping a status of another generation", "namespace", work.Namespace, "work", work.Name, "generation", work.Generation, "reported", report.Generation)
		return nil
	}
	// The API server refuses new finalizers during a deletion.
	if work.DeletionTimestamp == nil && controllerutil.AddFinalizer(work, workv1.ManifestWorkFinalizer) {
		if err := s.client.Patch(ctx, work, lockedTo(before)); err != nil {
			return err
		}
		before = work.DeepCopy()
	}
	if equality.Semantic.DeepEqual(work.Status, report.Status) {
		return nil
	}
	report.Status.DeepCopyInto(&work.Status)
	return s.client.Status().Patch(ctx, work, lockedTo(before))
}

// lockedTo makes a patch fail if the work has changed since its UID and generation were checked.
func lockedTo(before *workv1.ManifestWork) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// forAgent passes on the API server's rejection of a status, as the JSON from which agents rebuild the
// error.
func forAgent(err error) error {
	refusal, isRefusal := errors.AsType[*apierrors.StatusError](err)
	if !isRefusal || !apierrors.IsInvalid(err) && !apierrors.IsConflict(err) && !apierrors.IsRequestEntityTooLargeError(err) {
		return err
	}
	rejection := refusal.Status()
	rejection.Message, rejection.Details = phrase.Shorten(rejection.Message, maxRefusalBytes), nil
	encoded, err := json.Marshal(apierrors.StatusError{ErrStatus: rejection})
	if err != nil {
		return err
	}
	return status.Error(codes.FailedPrecondition, string(encoded))
}
