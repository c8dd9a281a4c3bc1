apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evacuator
rules:
  # Records and policies.
  - apiGroups: [evacuator.dev]
    resources: [evacuations]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [evacuator.dev]
    resources: [evacuationpolicies]
    verbs: [list, watch]
  - apiGroups: [evacuator.dev]
    resources: [evacuations/status, evacuationpolicies/status]
    verbs: [update]
  # The pause of the whole cluster.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  # Notice and cordon.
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
  # The wait for volumes.
  - apiGroups: [storage.k8s.io]
    resources: [volumeattachments]
    verbs: [list]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get]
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
