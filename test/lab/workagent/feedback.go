package workagent

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/jsonpath"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// observe sets the Available conditions, which say only that objects exist, and the feedback.
// To spare the lab's CPU, an object without feedback rules is read only until it is found.
func (a *applier) observe(ctx context.Context, work *workv1.ManifestWork) error {
	overall := metav1.Condition{Type: workv1.WorkAvailable, Status: metav1.ConditionTrue, Reason: "ResourcesAvailable", ObservedGeneration: work.Generation}
	for i := range work.Status.ResourceStatus.Manifests {
		manifest := &work.Status.ResourceStatus.Manifests[i]
		id := identify(manifest.ResourceMeta)
		rules := configOf(work, id).FeedbackRules
		if len(rules) == 0 && meta.IsStatusConditionTrue(manifest.Conditions, workv1.ManifestAvailable) {
			continue
		}
		object := objectOf(schema.GroupVersionKind{Group: id.Group, Version: manifest.ResourceMeta.Version, Kind: manifest.ResourceMeta.Kind}, id)
		available := metav1.Condition{Type: workv1.ManifestAvailable, Status: metav1.ConditionTrue, Reason: "ResourceAvailable"}
		switch err := a.client.Get(ctx, client.ObjectKeyFromObject(object), object); {
		case apierrors.IsNotFound(err):
			// Keep the feedback that was read last.
			available.Status, available.Reason = metav1.ConditionFalse, "ResourceNotAvailable"
			overall.Status, overall.Reason = metav1.ConditionFalse, "ResourcesNotAvailable"
		case err != nil:
			available.Status, available.Reason = metav1.ConditionUnknown, "FetchingResourceFailed"
			overall.Status, overall.Reason = metav1.ConditionUnknown, "ResourcesStatusUnknown"
		default:
			if manifest.StatusFeedbacks.Values, err = readFeedback(object, rules); err != nil {
				return err
			}
			meta.SetStatusCondition(&manifest.Conditions, metav1.Condition{Type: "StatusFeedbackSynced", Status: metav1.ConditionTrue, Reason: "StatusFeedbackSynced"})
		}
		meta.SetStatusCondition(&manifest.Conditions, available)
	}
	meta.SetStatusCondition(&work.Status.Conditions, overall)
	return nil
}

// readFeedback leaves out a field that is absent, as a count of zero is.
func readFeedback(object *unstructured.Unstructured, rules []workv1.FeedbackRule) ([]workv1.FeedbackValue, error) {
	var values []workv1.FeedbackValue
	for _, rule := range rules {
		if rule.Type != workv1.JSONPathsType {
			return nil, fmt.Errorf("feedback rules of type %s are not simulated", rule.Type)
		}
		for _, path := range rule.JsonPaths {
			finder := jsonpath.New(path.Name).AllowMissingKeys(true)
			if err := finder.Parse("{" + path.Path + "}"); err != nil {
				return nil, err
			}
			found, err := finder.FindResults(object.Object)
			if err != nil {
				return nil, err
			}
			if len(found) == 0 || len(found[0]) == 0 {
				continue
			}
			value := workv1.FeedbackValue{Name: path.Name}
			switch field := found[0][0].Interface().(type) {
			case int64:
				value.Value = workv1.FieldValue{Type: workv1.Integer, Integer: &field}
			case string:
				value.Value = workv1.FieldValue{Type: workv1.String, String: &field}
			case bool:
				value.Value = workv1.FieldValue{Type: workv1.Boolean, Boolean: &field}
			default:
				return nil, fmt.Errorf("%s is a %T, which needs a feature gate", path.Path, field)
			}
			values = append(values, value)
		}
	}
	return values, nil
}
