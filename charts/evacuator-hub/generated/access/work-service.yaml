# For --work-listen-address: the hub serves ManifestWorks to work agents.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evacuator-hub-work-service
rules:
  # Patching is for the agent's finalizer.
  - apiGroups: [work.open-cluster-management.io]
    resources: [manifestworks]
    verbs: [get, list, watch, patch]
  - apiGroups: [work.open-cluster-management.io]
    resources: [manifestworks/status]
    verbs: [patch]
  # Recording that an agent is connected.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [evacuator-work-agent]
    verbs: [create, patch]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evacuator-hub-work-service
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evacuator-hub-work-service
subjects:
  - kind: ServiceAccount
    name: evacuator-hub
    namespace: evacuator-system
