// Package tenancy derives a cluster's settings, pause state and outage from its UserCluster. The hub
// and `kubectl evacuator plan` both use it, so that they agree.
package tenancy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/pkg/pause"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// Neighbours are all the UserClusters of one namespace, whichever hub serves them.
type Neighbours []v1alpha1.UserCluster

// In lists a namespace's UserClusters.
func In(ctx context.Context, infra client.Reader, namespace string) (Neighbours, error) {
	var list v1alpha1.UserClusterList
	if err := infra.List(ctx, &list, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("listing the UserClusters in namespace %s: %w", namespace, err)
	}
	return list.Items, nil
}

// OlderDuplicate returns the oldest UserCluster for the same cluster, or nil if that is the given one.
// Two are for the same cluster if they have the same cluster name, or if both have a manifestWork,
// since a namespace has only one work agent.
func (n Neighbours) OlderDuplicate(cluster *v1alpha1.UserCluster) *v1alpha1.UserCluster {
	oldest := cluster
	for i := range n {
		other := &n[i]
		same := other.ClusterName() == cluster.ClusterName() || other.Spec.ManifestWork != nil && cluster.Spec.ManifestWork != nil
		if same && cmp.Or(other.CreationTimestamp.Compare(oldest.CreationTimestamp.Time), strings.Compare(other.Name, oldest.Name)) < 0 {
			oldest = other
		}
	}
	if oldest.Name == cluster.Name {
		return nil
	}
	return oldest
}

// Settings returns the evacuation settings that follow from the UserCluster and its neighbours.
func (n Neighbours) Settings(cluster *v1alpha1.UserCluster) snapshot.Settings {
	settings := snapshot.Settings{ClusterName: cluster.ClusterName(), WindDown: cluster.DeletionTimestamp != nil}
	// In a shared namespace, a tenant could otherwise claim another's VMI by giving a Node its name.
	settings.RequireClusterLabel = slices.ContainsFunc(n, func(other v1alpha1.UserCluster) bool { return other.ClusterName() != settings.ClusterName })
	if cluster.Spec.ClusterAPI != nil {
		// Cluster API labels all its VMIs, and the namespace may have Clusters without a UserCluster.
		settings.ManagementNamespace, settings.RequireClusterLabel = cluster.Namespace, true
	}
	for _, policy := range cluster.Spec.Policies {
		settings.ExpectedPolicies = append(settings.ExpectedPolicies, string(policy.Name))
	}
	return settings
}

// Of returns the one UserCluster that the VMI can belong to, or nil.
func (n Neighbours) Of(v *vmi.VMI) *v1alpha1.UserCluster {
	for i := range n {
		if settings := n.Settings(&n[i]); !settings.Excludes(v) && n.OlderDuplicate(&n[i]) == nil {
			return &n[i]
		}
	}
	return nil
}

// Pause returns the cluster's pause state. It also counts as paused while it is being deleted, and
// while its latest policies may not have been applied.
func Pause(cluster *v1alpha1.UserCluster) pause.State {
	name := client.ObjectKeyFromObject(cluster)
	switch {
	case cluster.DeletionTimestamp != nil:
		return pause.Paused("UserCluster %s is being deleted", name)
	case cluster.Spec.Paused:
		return pause.Paused("UserCluster %s is paused; the infra admin sets its spec.paused", name)
	case cluster.Status.AppliedGeneration != cluster.Generation:
		return pause.Paused("The hub has not applied the latest spec of UserCluster %s; its Applied condition says why", name)
	default:
		return pause.State{}
	}
}

// Outage returns the condition that shows that no controller is evacuating the cluster, or nil.
func Outage(cluster *v1alpha1.UserCluster) *metav1.Condition {
	for _, conditionType := range []string{v1alpha1.ConditionConnected, v1alpha1.ConditionAvailable} {
		condition := meta.FindStatusCondition(cluster.Status.Conditions, conditionType)
		if condition != nil && condition.Status == metav1.ConditionFalse && condition.Reason != string(v1alpha1.UserClusterLeaseHeld) {
			return condition
		}
	}
	return nil
}

// Secret returns the bytes of the cluster's kubeconfig.
func Secret(ctx context.Context, infra client.Reader, cluster *v1alpha1.UserCluster) ([]byte, error) {
	ref, secret := cluster.KubeconfigSecret(), &corev1.Secret{}
	switch err := infra.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: string(ref.Name)}, secret); {
	case apierrors.IsNotFound(err) && cluster.Spec.KubeconfigSecretRef == nil:
		return nil, &SecretError{fmt.Sprintf("Secret %s does not exist in namespace %s; Cluster API creates it with the control plane, or you can name another in spec.kubeconfigSecretRef", ref.Name, cluster.Namespace)}
	case apierrors.IsNotFound(err):
		return nil, &SecretError{fmt.Sprintf("Secret %s does not exist in namespace %s; create it, with the kubeconfig under the key %s", ref.Name, cluster.Namespace, phrase.Quote(ref.Key))}
	case apierrors.IsForbidden(err):
		return nil, &SecretError{fmt.Sprintf("Secret %s may not be read; grant get on it in namespace %s", ref.Name, cluster.Namespace)}
	case err != nil:
		return nil, fmt.Errorf("reading Secret %s: %w", ref.Name, err)
	case len(secret.Data[ref.Key]) == 0:
		return nil, &SecretError{fmt.Sprintf("Secret %s has nothing under the key %s; put the kubeconfig there, or set spec.kubeconfigSecretRef.key", ref.Name, phrase.Quote(ref.Key))}
	default:
		return secret.Data[ref.Key], nil
	}
}

// SecretError means that the Secret or its key is missing or may not be read, as opposed to an outage
// of the infra cluster.
type SecretError struct{ message string }

func (e *SecretError) Error() string { return e.message }

// OutageReason returns the reason for the VMIs of a cluster that has an outage.
func OutageReason(cluster *v1alpha1.UserCluster) v1alpha1.Reason {
	switch v1alpha1.UserClusterReason(ptr.Deref(Outage(cluster), metav1.Condition{}).Reason) {
	case v1alpha1.UserClusterAccessDenied:
		return v1alpha1.ReasonRightsMissing
	case v1alpha1.UserClusterTooLarge:
		return v1alpha1.ReasonNoRecord
	default:
		return v1alpha1.ReasonUserClusterUnreachable
	}
}
