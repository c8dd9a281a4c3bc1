package intake

import (
	"context"
	"errors"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/phrase"
)

const (
	receiptLabel        = "evacuator.dev/receipt"
	keepUntilAnnotation = "evacuator.dev/keep-until"
	settledAnnotation   = "evacuator.dev/settled"

	// receiptGrace keeps a receipt past its message's expiry, for hubs whose clocks differ.
	receiptGrace = time.Hour
)

// receipt is a Lease on an actor's request ID, held by the Pub/Sub message that
// used it first. That tells a redelivery from a replay. The Commands themselves
// would not do, since they can be deleted while the message is still valid.
type receipt struct{ coordinationv1.Lease }

func (r *receipt) messageID() string { return ptr.Deref(r.Spec.HolderIdentity, "") }

// settled reports whether each event has been stored or refused.
func (r *receipt) settled() bool { return metav1.HasAnnotation(r.ObjectMeta, settledAnnotation) }

func receiptName(d delivery) string {
	return "receipt-" + digest([]byte(d.message.Actor+"\n"+d.message.RequestID))
}

// findReceipt returns nil if the request ID is new.
func (in *Intake) findReceipt(ctx context.Context, d delivery) (*receipt, error) {
	found := &receipt{}
	switch err := in.Client.Get(ctx, client.ObjectKey{Namespace: in.ReceiptNamespace, Name: receiptName(d)}, &found.Lease); {
	case err == nil:
		return found, nil
	case client.IgnoreNotFound(err) == nil:
		return nil, nil
	default:
		return nil, fmt.Errorf("looking for a receipt: %w", err)
	}
}

// issueReceipt fails if a copy of the message has just created the receipt. The next delivery then
// finds it.
func (in *Intake) issueReceipt(ctx context.Context, d delivery) (*receipt, error) {
	if err := in.checkRate(d.message); err != nil {
		return nil, err
	}
	issued := &receipt{coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: in.ReceiptNamespace, Name: receiptName(d),
			Labels:      map[string]string{receiptLabel: "true"},
			Annotations: map[string]string{keepUntilAnnotation: phrase.Time(d.message.ExpiresAt.Add(receiptGrace))},
		},
		Spec: coordinationv1.LeaseSpec{HolderIdentity: &d.id},
	}}
	if err := in.Client.Create(ctx, &issued.Lease); err != nil {
		return nil, fmt.Errorf("storing a receipt: %w", err)
	}
	return issued, nil
}

func (in *Intake) settle(ctx context.Context, r *receipt) error {
	patch := client.MergeFrom(r.DeepCopy())
	metav1.SetMetaDataAnnotation(&r.ObjectMeta, settledAnnotation, "true")
	if err := in.Client.Patch(ctx, &r.Lease, patch); err != nil {
		return fmt.Errorf("completing a receipt: %w", err)
	}
	return nil
}

// SweepReceipts deletes the receipts of messages that would now be refused as expired.
func (in *Intake) SweepReceipts(ctx context.Context) error {
	var leases coordinationv1.LeaseList
	if err := in.Client.List(ctx, &leases, client.InNamespace(in.ReceiptNamespace), client.HasLabels{receiptLabel}); err != nil {
		return fmt.Errorf("listing receipts: %w", err)
	}
	var errs []error
	for i := range leases.Items {
		lease := &leases.Items[i]
		if keepUntil, err := time.Parse(time.RFC3339, lease.Annotations[keepUntilAnnotation]); err == nil && in.Clock.Now().After(keepUntil) {
			errs = append(errs, client.IgnoreNotFound(in.Client.Delete(ctx, lease, client.Preconditions{UID: &lease.UID})))
		}
	}
	return errors.Join(errs...)
}
