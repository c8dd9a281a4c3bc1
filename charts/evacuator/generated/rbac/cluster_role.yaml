apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evacuator
rules:
  # Evacuations, EvacuationPolicies and EvacuationHooks.
  - apiGroups: [evacuator.dev]
    resources: [evacuations]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [evacuator.dev]
    resources: [evacuationpolicies, evacuationhooks]
    verbs: [list, watch]
  - apiGroups: [evacuator.dev]
    resources: [evacuations/status, evacuationpolicies/status, evacuationhooks/status]
    verbs: [update]
  # Reading the annotation on kube-system that pauses the whole cluster.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  # Tainting and cordoning a Node, and setting its Evacuating condition.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
  # The drain. Pods are deleted only once a deadline forces it.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, delete]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  # Waiting until a drained node's volumes are detached.
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments]
    verbs: [list]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get]
  # Seeing local volumes, and how many replicas a workload should have.
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [list]
  # drain.surge takes a pod out of its ReplicaSet by removing a label.
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
  # Seeing the kubelet's next heartbeat after a live migration.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get]
  # A label on finished Evacuations keeps them out of each check of a budget.
  - apiGroups: [evacuator.dev]
    resources: [evacuations]
    verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evacuator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evacuator
subjects:
  - kind: ServiceAccount
    name: evacuator
    namespace: evacuator-system
