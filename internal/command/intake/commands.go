package intake

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/command/message"
	"github.com/evacuator/evacuator/internal/phrase"
)

const digestBytes = 10

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:digestBytes])
}

// storeCommands goes in order, so that a Command never exists before those that it waits for.
func (in *Intake) storeCommands(ctx context.Context, d delivery) error {
	content, err := json.Marshal(d.message)
	if err != nil {
		return err
	}
	var earlier []v1alpha1.CommandReference
	for i, event := range d.message.Events {
		name := fmt.Sprintf("%s-%02d-%s", digest(content), i+1, strings.ToLower(string(event.Action)))
		refusal := d.key.Check(event)
		if refusal == nil {
			if refusal, err = in.store(ctx, in.newCommand(d, event, name, earlier)); err != nil {
				return err
			}
		}
		if refusal == nil {
			earlier = append(earlier, v1alpha1.CommandReference{Namespace: v1alpha1.NamespaceName(event.Target.Namespace), Name: v1alpha1.ObjectName(name)})
		} else if err := in.refuse(d, event, refusal); err != nil {
			return err
		}
	}
	return nil
}

// newCommand has the Command wait for all earlier ones and not just the last, since one in the middle
// may time out or be deleted.
func (in *Intake) newCommand(d delivery, event message.Event, name string, earlier []v1alpha1.CommandReference) *v1alpha1.Command {
	return &v1alpha1.Command{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: event.Target.Namespace, Name: name,
			Labels: maps.Clone(in.Labels), Finalizers: []string{v1alpha1.CommandFinalizer},
		},
		Spec: v1alpha1.CommandSpec{
			Action:         event.Action,
			Target:         v1alpha1.CommandTarget{Kind: event.Target.Kind, Name: v1alpha1.ObjectName(event.Target.Name)},
			Force:          event.Force,
			ExpiresAt:      new(metav1.NewTime(d.message.ExpiresAt)),
			TimeoutSeconds: event.TimeoutSeconds,
			After:          slices.Clone(earlier),
			Origin:         &v1alpha1.CommandOrigin{Actor: d.key.Actor, KeyFingerprint: d.key.Fingerprint(), RequestID: d.message.RequestID, MessageID: d.id},
		},
	}
}

// store returns an error only if a retry may succeed before the Command expires, and otherwise a
// refusal.
func (in *Intake) store(ctx context.Context, command *v1alpha1.Command) (*message.Refusal, error) {
	switch err := in.Client.Create(ctx, command); {
	case client.IgnoreAlreadyExists(err) == nil:
		return nil, nil
	case namespaceIsGone(err):
		return message.Refuse(message.Unstorable, "Namespace %s does not exist, or is being deleted", command.Namespace), nil
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsForbidden(err) && !in.Clock.Now().Before(command.Expiry()):
		return message.Refuse(message.Unstorable, "The API server refused the Command: %s", phrase.Quote(err.Error())), nil
	default:
		return nil, fmt.Errorf("storing Command %s: %w", client.ObjectKeyFromObject(command), err)
	}
}

// namespaceIsGone tells a missing or terminating namespace from a missing CRD, which gives a 404 too.
func namespaceIsGone(err error) bool {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	missing := isStatus && apierrors.IsNotFound(err) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "namespaces"
	return missing || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

// LabelsFor returns labels that a shard's selector matches, so that the shard runs the Commands that it stores.
func LabelsFor(shard labels.Selector) (labels.Set, error) {
	set := labels.Set{}
	requirements, _ := shard.Requirements()
	for _, requirement := range requirements {
		switch requirement.Operator() {
		case selection.Equals, selection.DoubleEquals, selection.In:
			set[requirement.Key()] = requirement.Values().List()[0]
		case selection.Exists:
			if !set.Has(requirement.Key()) {
				set[requirement.Key()] = ""
			}
		}
	}
	if !shard.Matches(set) {
		return nil, fmt.Errorf("cannot make up labels that match %q; use a plainer selector, such as shard=a", shard)
	}
	return set, nil
}
