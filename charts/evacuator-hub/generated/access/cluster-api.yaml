# For UserClusters with spec.clusterAPI. To narrow it, bind the role in each of their namespaces instead.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evacuator-hub-cluster-api
rules:
  # Pools and pauses.
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machinesets, machinedeployments]
    verbs: [get, list, watch]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [kubevirtmachines]
    verbs: [get, list, watch]
  # The Replace, Delete and Restart strategies.
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedrainrules]
    verbs: [list]
  # The Lease which tells host drains that a cluster is served.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evacuator-hub-cluster-api
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evacuator-hub-cluster-api
subjects:
  - kind: ServiceAccount
    name: evacuator-hub
    namespace: evacuator-system
