package usercluster

import (
	"encoding/json"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/hub/manifests"
)

// revisionAnnotation on the delivered Deployment tells which spec the agent's feedback is about.
const revisionAnnotation = "evacuator.dev/revision"

func managerAccess(s *scope) (objects, error) {
	return manifests.Access(string(s.cluster.Spec.MachineNamespace), "rbac/delivered/*.yaml")
}

func hookAccess(s *scope) (objects, error) {
	var all objects
	for _, namespace := range s.evacuationOptions().HookNamespaces {
		roles, err := manifests.Read("rbac/hooks/*.yaml")
		if err != nil {
			return nil, err
		}
		for _, object := range roles {
			object.SetNamespace(namespace)
		}
		all = append(all, roles...)
	}
	return all, nil
}

func managerDeployment(s *scope) (objects, error) {
	read, err := manifests.Read("manager/deployment.yaml")
	if err != nil {
		return nil, err
	}
	deployment := &appsv1.Deployment{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(read[0].Object, deployment); err != nil {
		return nil, err
	}
	pod := &deployment.Spec.Template.Spec
	pod.Containers[0].Image = s.ManagerImage
	pod.Containers[0].Args = append(pod.Containers[0].Args, s.managerFlags()...)
	if s.evacuationOptions().WindDown {
		pod.Containers[0].Env = append(pod.Containers[0].Env, corev1.EnvVar{Name: v1alpha1.WindDownVariable, Value: "true"})
	}
	pod.Volumes[0].Secret.SecretName = string(s.cluster.Spec.ManifestWork.InfraKubeconfigSecretName)
	spec, err := json.Marshal(deployment.Spec)
	if err != nil {
		return nil, err
	}
	metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, revisionAnnotation, record.Digest(string(spec)))
	object, err := toApply(deployment)
	return objects{object}, err
}

// managerFlags leaves out what is at its default.
func (s *scope) managerFlags() []string {
	options := s.evacuationOptions()
	flags := []string{
		"--infra-namespace=" + options.InfraNamespace,
		"--cluster-name=" + options.ClusterName,
		"--machine-namespace=" + options.MachineNamespace,
		"--retention=" + options.Retention.String(),
	}
	add := func(wanted bool, flag string) {
		if wanted {
			flags = append(flags, flag)
		}
	}
	add(s.cluster.Spec.Paused || s.Paused, "--paused")
	add(options.DryRun, "--dry-run")
	add(options.RequirePolicy, "--require-policy")
	add(options.RequireClusterLabel, "--require-cluster-label")
	add(options.MaxDelay > 0, "--max-delay="+options.MaxDelay.String())
	add(options.DefaultEvictionStrategy != "", "--default-eviction-strategy="+string(options.DefaultEvictionStrategy))
	// The agent may start the manager before it has applied the policies.
	add(len(options.ExpectedPolicies) > 0, "--expect-policies="+strings.Join(options.ExpectedPolicies, ","))
	add(len(options.HookNamespaces) > 0, "--hook-namespaces="+strings.Join(options.HookNamespaces, ","))
	return flags
}
