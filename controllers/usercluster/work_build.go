package usercluster

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// aggregateLabel marks the role by which the work agent applies and deletes our policies.
const aggregateLabel = "open-cluster-management.io/aggregate-to-work"

// userClusterLabel ties a ManifestWork to its UserCluster. With an owner reference, a deletion in the
// foreground would remove the manager before it has undone its evacuations.
const userClusterLabel = "usercluster.evacuator.dev/name"

var workKind = schema.GroupVersion(workv1.GroupVersion).WithKind("ManifestWork")

// The Deployment's fields that the agent reports.
const (
	feedbackRevision           = "revision"
	feedbackGeneration         = "generation"
	feedbackObservedGeneration = "observedGeneration"
	feedbackReplicas           = "replicas"
	feedbackUpdatedReplicas    = "updatedReplicas"
	feedbackAvailableReplicas  = "availableReplicas"
)

var deploymentFeedback = []workv1.FeedbackRule{{Type: workv1.JSONPathsType, JsonPaths: []workv1.JsonPath{
	{Name: feedbackRevision, Path: `.metadata.annotations.evacuator\.dev/revision`},
	{Name: feedbackGeneration, Path: ".metadata.generation"},
	{Name: feedbackObservedGeneration, Path: ".status.observedGeneration"},
	{Name: feedbackReplicas, Path: ".status.replicas"},
	{Name: feedbackUpdatedReplicas, Path: ".status.updatedReplicas"},
	{Name: feedbackAvailableReplicas, Path: ".status.availableReplicas"},
}}}

func workName(cluster *v1alpha1.UserCluster) string { return "evacuator-" + cluster.Name }

// workFor wraps the objects for the agent of the UserCluster's namespace.
func workFor(cluster *v1alpha1.UserCluster, delivered objects) (*workv1.ManifestWork, error) {
	work := &workv1.ManifestWork{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: workName(cluster), Labels: map[string]string{userClusterLabel: cluster.Name}}}
	work.SetGroupVersionKind(workKind)
	kept := &workv1.SelectivelyOrphan{}
	work.Spec.DeleteOption = &workv1.DeleteOption{PropagationPolicy: workv1.DeletePropagationPolicyTypeSelectivelyOrphan, SelectivelyOrphan: kept}
	for _, object := range delivered {
		raw, err := object.MarshalJSON()
		if err != nil {
			return nil, err
		}
		work.Spec.Workload.Manifests = append(work.Spec.Workload.Manifests, workv1.Manifest{RawExtension: runtime.RawExtension{Raw: raw}})
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		id := workv1.ResourceIdentifier{Group: resource.Group, Resource: resource.Resource, Namespace: object.GetNamespace(), Name: object.GetName()}
		if keptAfterDeletion(object) {
			kept.OrphaningRules = append(kept.OrphaningRules, workv1.OrphaningRule(id))
		}
		if config := manifestConfigFor(object); config != nil {
			config.ResourceIdentifier = id
			work.Spec.ManifestConfigs = append(work.Spec.ManifestConfigs, *config)
		}
	}
	return work, nil
}

// keptAfterDeletion reports whether the object stays when the ManifestWork is deleted. That is so for
// the CRDs, for the namespace that holds the tenant's Secret, and for the role that the agent needs to
// delete the policies.
func keptAfterDeletion(object *unstructured.Unstructured) bool {
	return object.GetKind() == "CustomResourceDefinition" || object.GetKind() == "Namespace" || object.GetLabels()[aggregateLabel] != ""
}

// manifestConfigFor says how the agent updates and reports on an object. It returns nil for the
// agent's defaults.
func manifestConfigFor(object *unstructured.Unstructured) *workv1.ManifestConfigOption {
	serverSide := func(force bool) *workv1.UpdateStrategy {
		return &workv1.UpdateStrategy{Type: workv1.UpdateStrategyTypeServerSideApply, ServerSideApply: &workv1.ServerSideApplyConfig{Force: force}}
	}
	switch object.GetKind() {
	case "Namespace":
		return &workv1.ManifestConfigOption{UpdateStrategy: &workv1.UpdateStrategy{Type: workv1.UpdateStrategyTypeCreateOnly}}
	case "EvacuationPolicy":
		// Without force, a policy of the tenant's that has the same name is reported and not overwritten.
		return &workv1.ManifestConfigOption{UpdateStrategy: serverSide(false)}
	case "Deployment":
		return &workv1.ManifestConfigOption{UpdateStrategy: serverSide(true), FeedbackRules: deploymentFeedback}
	default:
		return nil
	}
}
