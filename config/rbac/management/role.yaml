# For --management-kubeconfig. It belongs in the namespace of the Cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: evacuator-management
rules:
  # Seeing pools and pauses. Evacuator never writes a pool's replicas.
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machinesets, machinedeployments]
    verbs: [get, list, watch]
  # Detaching a Machine from its set, shielding it from health checks, and deleting it.
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [get, list, watch, patch, delete]
  # Draining a node by the same rules as Cluster API.
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedrainrules]
    verbs: [list]
  # Seeing the KubeVirt provider's own pause.
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [kubevirtmachines]
    verbs: [get, list, watch]
