package onboard

import (
	"context"
	"fmt"
	"slices"
	"time"

	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/plugin/exit"
)

const (
	pollEvery    = 250 * time.Millisecond
	tokenTimeout = 30 * time.Second
)

func (o *onboarding) apply(ctx context.Context) error {
	for _, object := range o.access {
		if err := o.user.Apply(ctx, client.ApplyConfigurationFromUnstructured(object.DeepCopy()), client.ForceOwnership); err != nil {
			return fmt.Errorf("applying %s in the user cluster: %w", describe(object), err)
		}
	}
	token, err := o.awaitToken(ctx)
	if err != nil {
		return err
	}
	if !o.keepsSecret {
		if err := o.storeKubeconfig(ctx, token); err != nil {
			return fmt.Errorf("storing the kubeconfig in the infra cluster: %w", err)
		}
	}
	if o.existed {
		// The hub would otherwise take minutes to try its new rights.
		before := o.cluster.DeepCopy()
		metav1.SetMetaDataAnnotation(&o.cluster.ObjectMeta, fluxmeta.ReconcileRequestAnnotation, time.Now().Format(time.RFC3339Nano))
		err = o.infra.Patch(ctx, o.cluster, client.MergeFrom(before))
	} else {
		err = o.infra.Create(ctx, o.cluster)
	}
	if err != nil {
		return fmt.Errorf("writing the UserCluster: %w", err)
	}
	return nil
}

// token returns the service account's token, or "" until Kubernetes has issued it.
func (o *onboarding) token(ctx context.Context) (string, error) {
	holder := o.access[slices.IndexFunc(o.access, func(object *unstructured.Unstructured) bool { return object.GetKind() == "Secret" })]
	var secret corev1.Secret
	err := o.user.Get(ctx, client.ObjectKeyFromObject(holder), &secret)
	return string(secret.Data[corev1.ServiceAccountTokenKey]), err
}

func (o *onboarding) awaitToken(ctx context.Context) (token string, _ error) {
	err := wait.PollUntilContextTimeout(ctx, pollEvery, tokenTimeout, true, func(ctx context.Context) (_ bool, err error) {
		token, err = o.token(ctx)
		return token != "", err
	})
	if err != nil {
		return "", fmt.Errorf("waiting for the user cluster's controller manager to issue the service account's token: %w", err)
	}
	return token, nil
}

func (o *onboarding) storeKubeconfig(ctx context.Context, token string, options ...client.ApplyOption) error {
	const hub = "evacuator-hub"
	text, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{o.name: &o.server},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{hub: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{o.name: {Cluster: o.name, AuthInfo: hub}},
		CurrentContext: o.name,
	})
	if err != nil {
		return err
	}
	ref := o.cluster.KubeconfigSecret()
	secret := corev1apply.Secret(string(ref.Name), o.cluster.Namespace).WithData(map[string][]byte{ref.Key: text})
	return o.infra.Apply(ctx, secret, append(options, client.ForceOwnership)...)
}

// ready returns the Ready condition, or nil until the hub has seen this run's changes.
func (o *onboarding) ready() *metav1.Condition {
	requestedAt, _ := fluxmeta.ReconcileAnnotationValue(o.cluster.Annotations)
	if status := &o.cluster.Status; status.ObservedGeneration == o.cluster.Generation && status.LastHandledReconcileAt == requestedAt {
		return meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	}
	return nil
}

func (o *onboarding) awaitHub(ctx context.Context) error {
	err := wait.PollUntilContextTimeout(ctx, pollEvery, o.timeout, true, func(context.Context) (bool, error) {
		latest := &v1alpha1.UserCluster{}
		if err := o.infra.Get(ctx, client.ObjectKeyFromObject(o.cluster), latest); err != nil {
			return false, err
		}
		o.cluster = latest
		ready := o.ready()
		return ready != nil && (ready.Status == metav1.ConditionTrue || v1alpha1.UserClusterReason(ready.Reason).NeedsPerson()), nil
	})
	switch {
	case err == nil:
		return exit.AttentionIf(o.ready().Status != metav1.ConditionTrue)
	case wait.Interrupted(err) && ctx.Err() == nil:
		return &exit.Error{Code: exit.TimedOut}
	default:
		return fmt.Errorf("everything was applied, but the UserCluster cannot be read: %w", err)
	}
}
