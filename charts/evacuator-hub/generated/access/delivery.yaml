# For UserClusters with spec.manifestWork.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evacuator-hub-delivery
rules:
  - apiGroups: [work.open-cluster-management.io]
    resources: [manifestworks]
    verbs: [get, list, watch, create, patch, delete]
  # Open Cluster Management's webhook requires this right of whoever writes a
  # ManifestWork.
  - apiGroups: [work.open-cluster-management.io]
    resources: [manifestworks]
    resourceNames: ["system:serviceaccount::klusterlet-work-sa"]
    verbs: [execute-as]
  # Seeing whether a work agent has fallen silent.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [evacuator-work-agent, managed-cluster-lease]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evacuator-hub-delivery
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evacuator-hub-delivery
subjects:
  - kind: ServiceAccount
    name: evacuator-hub
    namespace: evacuator-system
