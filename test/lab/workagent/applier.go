package workagent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// applier writes a work's manifests to the user cluster.
type applier struct {
	client client.Client
	// owned lists, by a work's name, the objects that are deleted with that work.
	owned map[string]map[workv1.ResourceIdentifier]schema.GroupVersionKind
}

// apply writes every manifest, whether or not another fails, and keeps the feedback that was read before.
func (a *applier) apply(ctx context.Context, work *workv1.ManifestWork) error {
	if a.owned[work.Name] == nil {
		a.owned[work.Name] = map[workv1.ResourceIdentifier]schema.GroupVersionKind{}
	}
	var manifests []workv1.ManifestCondition
	var listed []workv1.ResourceIdentifier
	overall := metav1.Condition{Type: workv1.WorkApplied, Status: metav1.ConditionTrue, Reason: "AppliedManifestWorkComplete", ObservedGeneration: work.Generation}
	for ordinal, raw := range work.Spec.Workload.Manifests {
		applied := metav1.Condition{Type: workv1.ManifestApplied, Status: metav1.ConditionTrue, Reason: workv1.AppliedManifestComplete, ObservedGeneration: work.Generation}
		resource, err := a.applyOne(ctx, work, raw)
		if err != nil {
			applied.Status, applied.Reason, applied.Message = metav1.ConditionFalse, workv1.AppliedManifestFailed, "Failed to apply manifest: "+err.Error()
			overall.Status, overall.Reason = metav1.ConditionFalse, "AppliedManifestWorkFailed"
		}
		var manifest workv1.ManifestCondition
		for _, earlier := range work.Status.ResourceStatus.Manifests {
			if identify(earlier.ResourceMeta) == identify(resource) {
				earlier.DeepCopyInto(&manifest)
			}
		}
		resource.Ordinal = int32(ordinal)
		manifest.ResourceMeta = resource
		meta.SetStatusCondition(&manifest.Conditions, applied)
		manifests, listed = append(manifests, manifest), append(listed, identify(resource))
	}
	work.Status.ResourceStatus.Manifests = manifests
	meta.SetStatusCondition(&work.Status.Conditions, overall)
	_, err := a.prune(ctx, work.Name, listed)
	return err
}

func (a *applier) applyOne(ctx context.Context, work *workv1.ManifestWork, manifest workv1.Manifest) (workv1.ManifestResourceMeta, error) {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(manifest.Raw); err != nil {
		return workv1.ManifestResourceMeta{}, err
	}
	kind := object.GroupVersionKind()
	resource := workv1.ManifestResourceMeta{Group: kind.Group, Version: kind.Version, Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName()}
	mapping, err := a.client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return resource, err
	}
	resource.Resource = mapping.Resource.Resource
	id := identify(resource)
	strategy := cmp.Or(configOf(work, id).UpdateStrategy, &workv1.UpdateStrategy{Type: workv1.UpdateStrategyTypeUpdate})
	if err := a.write(ctx, object, strategy); err != nil {
		return resource, err
	}
	if orphans(work.Spec.DeleteOption, id) || strategy.Type == workv1.UpdateStrategyTypeReadOnly {
		delete(a.owned[work.Name], id)
	} else {
		a.owned[work.Name][id] = kind
	}
	return resource, nil
}

// write takes over an object that exists, whoever made it.
func (a *applier) write(ctx context.Context, object *unstructured.Unstructured, strategy *workv1.UpdateStrategy) error {
	if strategy.Type == workv1.UpdateStrategyTypeServerSideApply {
		config := cmp.Or(strategy.ServerSideApply, &workv1.ServerSideApplyConfig{})
		return a.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object),
			&client.ApplyOptions{FieldManager: cmp.Or(config.FieldManager, workv1.DefaultFieldManager), Force: &config.Force})
	}
	existing := object.DeepCopy()
	err := a.client.Get(ctx, client.ObjectKeyFromObject(object), existing)
	switch {
	case apierrors.IsNotFound(err) && strategy.Type != workv1.UpdateStrategyTypeReadOnly:
		return a.client.Create(ctx, object)
	case err != nil || strategy.Type != workv1.UpdateStrategyTypeUpdate:
		return err
	}
	object.SetLabels(labels.Merge(existing.GetLabels(), object.GetLabels()))
	object.SetAnnotations(labels.Merge(existing.GetAnnotations(), object.GetAnnotations()))
	object.SetFinalizers(existing.GetFinalizers())
	object.SetResourceVersion(existing.GetResourceVersion())
	return a.client.Update(ctx, object)
}

// prune deletes a work's objects but for those kept, and reports whether they are gone.
func (a *applier) prune(ctx context.Context, work string, kept []workv1.ResourceIdentifier) (gone bool, err error) {
	gone = true
	for id, kind := range maps.Clone(a.owned[work]) {
		if slices.Contains(kept, id) {
			continue
		}
		switch err := a.client.Delete(ctx, objectOf(kind, id), client.PropagationPolicy(metav1.DeletePropagationBackground)); {
		case apierrors.IsNotFound(err):
			delete(a.owned[work], id)
		case err != nil:
			return false, fmt.Errorf("deleting %s %s: %w", id.Resource, id.Name, err)
		default:
			gone = false
		}
	}
	return gone, nil
}

func orphans(option *workv1.DeleteOption, id workv1.ResourceIdentifier) bool {
	switch {
	case option == nil || option.PropagationPolicy == workv1.DeletePropagationPolicyTypeForeground:
		return false
	case option.PropagationPolicy == workv1.DeletePropagationPolicyTypeOrphan:
		return true
	default:
		return option.SelectivelyOrphan != nil && slices.Contains(option.SelectivelyOrphan.OrphaningRules, workv1.OrphaningRule(id))
	}
}

func configOf(work *workv1.ManifestWork, id workv1.ResourceIdentifier) workv1.ManifestConfigOption {
	for _, config := range work.Spec.ManifestConfigs {
		if config.ResourceIdentifier == id {
			return config
		}
	}
	return workv1.ManifestConfigOption{}
}

func identify(resource workv1.ManifestResourceMeta) workv1.ResourceIdentifier {
	return workv1.ResourceIdentifier{Group: resource.Group, Resource: resource.Resource, Namespace: resource.Namespace, Name: resource.Name}
}

func objectOf(kind schema.GroupVersionKind, id workv1.ResourceIdentifier) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	object.SetNamespace(id.Namespace)
	object.SetName(id.Name)
	return object
}
