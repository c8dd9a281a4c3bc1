package bench

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const appImage = "registry.example.com/shop/web:v1.20.3"

// appObjects returns a Deployment and its pods. All share one namespace, which so grows with the cluster.
func appObjects(name string, pool int) []client.Object {
	labels := map[string]string{"app": name}
	objects := []client.Object{&appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(poolSize - 1)), Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: appPodSpec()},
		},
	}}
	for replica := 1; replica < poolSize; replica++ {
		pod := &corev1.Pod{Spec: appPodSpec(), Status: runningStatus(), ObjectMeta: metav1.ObjectMeta{
			Namespace: metav1.NamespaceDefault, Name: fmt.Sprintf("%s-7c6b9-%d", name, replica), Labels: map[string]string{"app": name, appsv1.DefaultDeploymentUniqueLabelKey: "7c6b9"},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: name + "-7c6b9", UID: types.UID(name), Controller: new(true)}},
		}}
		pod.Spec.NodeName = vmName(pool*poolSize + replica)
		objects = append(objects, pod)
	}
	return objects
}

// appPodSpec has no grace period, since no kubelet would end the pod.
func appPodSpec() corev1.PodSpec {
	size := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("50m"), corev1.ResourceMemory: resource.MustParse("128Mi")}
	probe := &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromString("http")}}}
	container := corev1.Container{
		Name: "web", Image: appImage, Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: 8080}},
		Resources: corev1.ResourceRequirements{Requests: size, Limits: size}, LivenessProbe: probe, ReadinessProbe: probe,
		VolumeMounts: []corev1.VolumeMount{{Name: "config", MountPath: "/etc/web"}},
	}
	for i := range 8 {
		container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprint("BACKEND_", i), Value: fmt.Sprintf("http://backend-%d.shop.svc:8080", i)})
	}
	return corev1.PodSpec{TerminationGracePeriodSeconds: new(int64(0)), Containers: []corev1.Container{container}, Volumes: []corev1.Volume{{
		Name: "config", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "web"}}},
	}}}
}

func runningStatus() corev1.PodStatus {
	digest := strings.Repeat("5f", 32)
	status := corev1.PodStatus{Phase: corev1.PodRunning, HostIP: "192.0.2.1", PodIP: "192.0.2.2", ContainerStatuses: []corev1.ContainerStatus{{
		Name: "web", Ready: true, Image: appImage, ImageID: appImage + "@sha256:" + digest, ContainerID: "containerd://" + digest,
		State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
	}}}
	for _, condition := range []corev1.PodConditionType{corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady, corev1.PodScheduled} {
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: condition, Status: corev1.ConditionTrue})
	}
	return status
}

// volumeObjects returns a bound CSI volume, attached to a node that is never evacuated.
func volumeObjects(i int) []client.Object {
	const driver = "csi.kubevirt.io"
	name := "pvc-" + string(uuid.NewUUID())
	return []client.Object{
		&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{
			Capacity: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("10Gi")}, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			ClaimRef:               &corev1.ObjectReference{Namespace: metav1.NamespaceDefault, Name: fmt.Sprint("data-", i), UID: uuid.NewUUID()},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: name, FSType: "ext4"}},
		}},
		&storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("csi-%064x", i)}, Spec: storagev1.VolumeAttachmentSpec{
			Attacher: driver, NodeName: vmName(i - i%poolSize + poolSize - 1), Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &name},
		}},
	}
}
