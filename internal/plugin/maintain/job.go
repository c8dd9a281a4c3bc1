package maintain

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// generatedLabels tie pods to one Job. The API server adds them, and refuses a Job that has those of another.
var generatedLabels = []string{batchv1.ControllerUidLabel, batchv1.JobNameLabel, "controller-uid", "job-name"}

// readJob takes whatever kubectl apply would, if that is one Job. It may have been saved with kubectl get.
func readJob(path, namespace string) (*v1alpha1.WorkJob, error) {
	job, err := decodeJob(path)
	if err != nil {
		return nil, fmt.Errorf("--job %s: %w", path, err)
	}
	if namespace = cmp.Or(namespace, job.Namespace); namespace == "" {
		return nil, fmt.Errorf("the Job in %s has no namespace; give the hub's --maintenance-namespace with --job-namespace", path)
	}
	template, err := json.Marshal(templateOf(job))
	if err != nil {
		return nil, err
	}
	return &v1alpha1.WorkJob{Namespace: v1alpha1.NamespaceName(namespace), Template: runtime.RawExtension{Raw: template}}, nil
}

func decodeJob(path string) (*batchv1.Job, error) {
	found, err := resource.NewLocalBuilder().Unstructured().Path(false, path).Flatten().Do().Infos()
	if err != nil {
		return nil, err
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("it has %d objects, and must have one Job; apply any others yourself", len(found))
	}
	object, isObject := found[0].Object.(*unstructured.Unstructured)
	if kind := found[0].Object.GetObjectKind().GroupVersionKind(); !isObject || kind != batchv1.SchemeGroupVersion.WithKind("Job") {
		return nil, fmt.Errorf("it has a %s of %s, and must have a Job of batch/v1", kind.Kind, kind.GroupVersion())
	}
	delete(object.Object, "status")
	job := &batchv1.Job{}
	// A misspelt field must not be dropped, since the Job runs as root on every host.
	if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, job, true); err != nil {
		return nil, err
	}
	if len(job.Spec.Template.Spec.Containers) == 0 {
		return nil, errors.New("its Job has no container in spec.template.spec.containers")
	}
	return job, nil
}

// templateOf drops what belongs to one run of the Job, or to the host on which it was tried.
func templateOf(job *batchv1.Job) batchv1.JobTemplateSpec {
	spec, pod := job.Spec, &job.Spec.Template
	for _, label := range generatedLabels {
		delete(job.Labels, label)
		delete(pod.Labels, label)
	}
	delete(job.Annotations, corev1.LastAppliedConfigAnnotation)
	delete(pod.Spec.NodeSelector, corev1.LabelHostname)
	spec.Selector, spec.ManualSelector, spec.Suspend, spec.Template.Spec.NodeName = nil, nil, nil, ""
	return batchv1.JobTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: job.Labels, Annotations: job.Annotations}, Spec: spec}
}

// sameJob decodes the templates, because the API server orders their keys in its own way.
func sameJob(a, b *v1alpha1.WorkJob) bool {
	if a == nil || b == nil {
		return a == b
	}
	var templateA, templateB batchv1.JobTemplateSpec
	err := errors.Join(json.Unmarshal(a.Template.Raw, &templateA), json.Unmarshal(b.Template.Raw, &templateB))
	return err == nil && a.Namespace == b.Namespace && equality.Semantic.DeepEqual(templateA, templateB)
}
