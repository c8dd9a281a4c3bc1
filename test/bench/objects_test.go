package bench

import (
	"fmt"
	"strings"

	clusterv1alpha1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	kubevirtv1 "kubevirt.io/api/core/v1"
)

// The objects here have the fields, and so the size, of those in a real cluster.
// The API server adds their managedFields.

const (
	clusterName  = "k7xq2m9tpw"
	vmiNamespace = "cluster-" + clusterName
	templateHash = "machine-template-hash"
)

func vmName(i int) string   { return fmt.Sprintf("workers-5d8f7c6b9-%05d", i) }
func hostName(i int) string { return fmt.Sprintf("metal-%03d", i%200) }

func realisticVMI(i int) *kubevirtv1.VirtualMachineInstance {
	name, address := vmName(i), fmt.Sprintf("10.244.%d.%d", i/250, i%250)
	memory, mac := resource.MustParse("8Gi"), fmt.Sprintf("02:00:00:00:%02x:%02x", i/256, i%256)
	vmi := &kubevirtv1.VirtualMachineInstance{ObjectMeta: metav1.ObjectMeta{
		Namespace: vmiNamespace, Name: name,
		Labels: map[string]string{
			"cluster.x-k8s.io/cluster-name": clusterName, "cluster.x-k8s.io/role": "worker", "kubermatic.k8c.io/cluster-id": clusterName,
			"kubermatic.k8c.io/project-id": "p4n8w2c6rd", "kubevirt.io/nodeName": hostName(i), "kubevirt.io/vm": name, "md": "workers", templateHash: "5d8f7c6b9",
		},
		Annotations: map[string]string{
			"kubevirt.io/allow-pod-bridge-network-live-migration": "true", "kubevirt.io/latest-observed-api-version": "v1",
			"kubevirt.io/storage-observed-api-version": "v1", "kubevirt.io/vm-generation": "1",
		},
		Finalizers:      []string{"kubevirt.io/virtualMachineControllerFinalize", "kubevirt.io/foregroundDeleteVirtualMachine"},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "kubevirt.io/v1", Kind: "VirtualMachine", Name: name, UID: uuid.NewUUID(), Controller: new(true)}},
	}}
	disk := func(name string) kubevirtv1.Disk {
		return kubevirtv1.Disk{Name: name, DiskDevice: kubevirtv1.DiskDevice{Disk: &kubevirtv1.DiskTarget{Bus: kubevirtv1.DiskBusVirtio}}}
	}
	size := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourceMemory: memory}
	vmi.Spec = kubevirtv1.VirtualMachineInstanceSpec{
		Architecture: "amd64", EvictionStrategy: new(kubevirtv1.EvictionStrategyExternal), TerminationGracePeriodSeconds: new(int64(30)),
		Domain: kubevirtv1.DomainSpec{
			CPU:       &kubevirtv1.CPU{Cores: 4, Sockets: 1, Threads: 1, Model: "host-model"},
			Memory:    &kubevirtv1.Memory{Guest: &memory},
			Machine:   &kubevirtv1.Machine{Type: "q35"},
			Firmware:  &kubevirtv1.Firmware{UUID: uuid.NewUUID(), Serial: string(uuid.NewUUID())},
			Resources: kubevirtv1.ResourceRequirements{Requests: size, Limits: size},
			Devices: kubevirtv1.Devices{
				Disks:      []kubevirtv1.Disk{disk("datavolumedisk"), disk("cloudinitdisk")},
				Interfaces: []kubevirtv1.Interface{{Name: "default", MacAddress: mac, InterfaceBindingMethod: kubevirtv1.InterfaceBindingMethod{Bridge: &kubevirtv1.InterfaceBridge{}}}},
			},
		},
		Networks: []kubevirtv1.Network{*kubevirtv1.DefaultPodNetwork()},
		Volumes: []kubevirtv1.Volume{
			{Name: "datavolumedisk", VolumeSource: kubevirtv1.VolumeSource{DataVolume: &kubevirtv1.DataVolumeSource{Name: name}}},
			{Name: "cloudinitdisk", VolumeSource: kubevirtv1.VolumeSource{CloudInitNoCloud: &kubevirtv1.CloudInitNoCloudSource{UserDataSecretRef: &corev1.LocalObjectReference{Name: "userdata-" + name}}}},
		},
	}
	storage := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("25Gi")}
	vmi.Status = kubevirtv1.VirtualMachineInstanceStatus{
		Phase: kubevirtv1.Running, NodeName: hostName(i), QOSClass: new(corev1.PodQOSGuaranteed), RuntimeUser: 107,
		LauncherContainerImageVersion: "virt-launcher@sha256:" + strings.Repeat("5f", 32),
		MigrationMethod:               kubevirtv1.BlockMigration, MigrationTransport: kubevirtv1.MigrationTransportUnix,
		VirtualMachineRevisionName: "revision-start-vm-" + string(uuid.NewUUID()) + "-1",
		Memory:                     &kubevirtv1.MemoryStatus{GuestAtBoot: &memory, GuestCurrent: &memory, GuestRequested: &memory},
		GuestOSInfo:                kubevirtv1.VirtualMachineInstanceGuestOSInfo{ID: "ubuntu", Name: "Ubuntu", PrettyName: "Ubuntu 24.04.2 LTS", KernelRelease: "6.8.0-60-generic", VersionID: "24.04"},
		Interfaces: []kubevirtv1.VirtualMachineInstanceNetworkInterface{
			{Name: "default", InterfaceName: "enp1s0", IP: address, IPs: []string{address}, MAC: mac, InfoSource: "domain, guest-agent", QueueCount: 1},
		},
		Conditions: []kubevirtv1.VirtualMachineInstanceCondition{
			{Type: kubevirtv1.VirtualMachineInstanceReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()},
			{Type: kubevirtv1.VirtualMachineInstanceAgentConnected, Status: corev1.ConditionTrue, LastProbeTime: metav1.Now()},
			{Type: kubevirtv1.VirtualMachineInstanceIsMigratable, Status: corev1.ConditionFalse, Reason: "DisksNotLiveMigratable", Message: "PVC " + name + " is not shared between hosts"},
		},
		VolumeStatus: []kubevirtv1.VolumeStatus{
			{Name: "cloudinitdisk", Target: "vdb", Size: 1 << 20},
			{Name: "datavolumedisk", Target: "vda", PersistentVolumeClaimInfo: &kubevirtv1.PersistentVolumeClaimInfo{
				ClaimName: name, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, Capacity: storage, Requests: storage,
			}},
		},
	}
	for _, phase := range []kubevirtv1.VirtualMachineInstancePhase{kubevirtv1.Pending, kubevirtv1.Scheduling, kubevirtv1.Scheduled, kubevirtv1.Running} {
		vmi.Status.PhaseTransitionTimestamps = append(vmi.Status.PhaseTransitionTimestamps,
			kubevirtv1.VirtualMachineInstancePhaseTransitionTimestamp{Phase: phase, PhaseTransitionTimestamp: metav1.Now()})
	}
	return vmi
}

func realisticMachine(i int, set *clusterv1alpha1.MachineSet) *clusterv1alpha1.Machine {
	machine := &clusterv1alpha1.Machine{ObjectMeta: metav1.ObjectMeta{
		Namespace: metav1.NamespaceSystem, Name: vmName(i),
		Labels:          map[string]string{"machine": "md-" + clusterName + "-workers", templateHash: "5d8f7c6b9"},
		Finalizers:      []string{"machine-delete-finalizer", "machine-node-delete-finalizer"},
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, clusterv1alpha1.SchemeGroupVersion.WithKind("MachineSet"))},
	}}
	machine.Spec.Labels, machine.Spec.Versions.Kubelet = map[string]string{"system/cluster": clusterName, "system/project": "p4n8w2c6rd"}, "1.37.2"
	machine.Spec.ProviderSpec.Value = &runtime.RawExtension{Raw: fmt.Appendf(nil,
		`{"cloudProvider":"kubevirt","operatingSystem":"ubuntu","sshPublicKeys":["ssh-rsa %s"],"cloudProviderSpec":{"clusterName":%q,`+
			`"virtualMachine":{"dnsPolicy":"None","template":{"cpus":"4","memory":"8Gi","primaryDisk":{"osImage":"ubuntu-24.04","size":"25Gi","storageClassName":"local"}}}}}`,
		strings.Repeat("A", 372), clusterName)}
	machine.Status.NodeRef = &corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: vmName(i), UID: uuid.NewUUID()}
	machine.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: fmt.Sprintf("10.244.%d.%d", i/250, i%250)}}
	machine.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	return machine
}

func realisticNode(i int) *corev1.Node {
	name := vmName(i)
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name,
			Labels: map[string]string{
				corev1.LabelHostname: name, corev1.LabelArchStable: "amd64", corev1.LabelOSStable: "linux", "beta.kubernetes.io/arch": "amd64", "beta.kubernetes.io/os": "linux",
				"machine-controller/owned-by": string(uuid.NewUUID()), "system/cluster": clusterName, "system/project": "p4n8w2c6rd", "x-kubernetes.io/distribution": "ubuntu",
			},
			Annotations: map[string]string{
				"cluster.k8s.io/machine": "kube-system/" + name, "node.alpha.kubernetes.io/ttl": "0",
				"volumes.kubernetes.io/controller-managed-attach-detach": "true", "csi.volume.kubernetes.io/nodeid": `{"csi.kubevirt.io":"` + name + `"}`,
			},
		},
		Spec: corev1.NodeSpec{ProviderID: "kubevirt://" + name},
	}
	node.Status.NodeInfo = corev1.NodeSystemInfo{BootID: string(uuid.NewUUID()), KubeletVersion: "v1.37.2", OSImage: "Ubuntu 24.04.2 LTS", KernelVersion: "6.8.0-60-generic"}
	for _, conditionType := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure, corev1.NodeReady} {
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{
			Type: conditionType, Status: corev1.ConditionFalse, Reason: "KubeletIsHealthy", Message: "the kubelet has all that it needs",
			LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
		})
	}
	node.Status.Conditions[3].Status = corev1.ConditionTrue
	for image := range 10 {
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{fmt.Sprintf("app-%d@sha256:%s", image, strings.Repeat("5f", 32))}, SizeBytes: 1 << 26})
	}
	return node
}

func podOn(i, node int) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: fmt.Sprintf("web-%05d", i), Labels: map[string]string{"app": "web"}},
		Spec:       corev1.PodSpec{NodeName: vmName(node), Containers: []corev1.Container{{Name: "web", Image: "web"}}},
	}
}
