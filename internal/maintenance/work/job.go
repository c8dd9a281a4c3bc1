package work

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/json"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/record"
)

// maxPrefix leaves room for the digest in a Job's name, which has at most 63 characters.
const maxPrefix = 50

// JobName is the same on every call, so that a hub which has crashed finds the Job that it created.
// It has the HostMaintenance's UID in its digest, so that a later one of the same name does not.
func JobName(m *v1alpha1.HostMaintenance, hostName string) string {
	prefix := strings.ReplaceAll(m.Name+"-"+hostName, ".", "-")
	return strings.TrimRight(prefix[:min(len(prefix), maxPrefix)], "-") + "-" + record.Digest(string(m.UID)+"/"+hostName)
}

// NewJob returns the host's Job. The HostMaintenance does not own it, because deleting
// that would then stop work halfway. Its error says what is wrong with the template.
func NewJob(m *v1alpha1.HostMaintenance, hostName string) (*batchv1.Job, error) {
	var template batchv1.JobTemplateSpec
	unknownFields, err := json.UnmarshalStrict(m.Spec.Work.Job.Template.Raw, &template)
	if err := cmp.Or(err, errors.Join(unknownFields...)); err != nil {
		return nil, fmt.Errorf("spec.work.job.template must have a Job's metadata and spec, with the pod under spec.template: %w", err)
	}
	ours := labels.Set{v1alpha1.MaintenanceAnnotation: m.Name}
	job := &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: string(m.Spec.Work.Job.Namespace), Name: JobName(m, hostName),
			Labels: labels.Merge(template.Labels, ours), Annotations: template.Annotations,
		},
		Spec: template.Spec,
	}
	// A Job that vanished before the hub had seen its end would leave the host's state unknown.
	job.Spec.TTLSecondsAfterFinished = nil
	job.Spec.BackoffLimit = cmp.Or(job.Spec.BackoffLimit, new(int32(0)))

	pod := &job.Spec.Template
	pod.Labels = labels.Merge(pod.Labels, ours)
	pod.Spec.NodeName = hostName
	pod.Spec.RestartPolicy = cmp.Or(pod.Spec.RestartPolicy, corev1.RestartPolicyNever)
	pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Operator: corev1.TolerationOpExists})
	return job, nil
}

// Running reports whether the Job exists and has not ended.
func Running(job *batchv1.Job) bool { return job != nil && endOf(job) == nil }

// endOf returns the condition with which the Job has ended, or nil.
func endOf(job *batchv1.Job) *batchv1.JobCondition {
	for i, condition := range job.Status.Conditions {
		if condition.Status == corev1.ConditionTrue && (condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed) {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}
