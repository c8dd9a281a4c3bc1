# For people who use `kubectl evacuator` in a user cluster. Bind with a ClusterRoleBinding.
#
# status, plan and doctor. A plan reads what the manager reads.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evacuator-viewer
rules:
  - apiGroups: [evacuator.dev]
    resources: [evacuations, evacuationpolicies, evacuationhooks]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [namespaces, nodes]
    verbs: [get, list, watch]
  - apiGroups: [cluster.k8s.io]
    resources: [machines, machinesets, machinedeployments]
    verbs: [get, list, watch]
  # What would hold a node's drain.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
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
  # Whether a manager runs.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [evacuator]
    verbs: [get]
---
# pause and resume, together with the role above. RBAC cannot limit a patch to one
# annotation, so this role can change anything in these objects.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evacuator-pauser
rules:
  # Name your --machine-namespace here if it is another.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [patch]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [patch]
  - apiGroups: [cluster.k8s.io]
    resources: [machines, machinedeployments]
    verbs: [patch]
