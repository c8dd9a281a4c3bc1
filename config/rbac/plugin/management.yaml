# For people who use `kubectl evacuator` on a cluster of Cluster API. Apply it in the management
# cluster, and bind with a RoleBinding in the Cluster's namespace.
#
# plan and doctor. A plan reads what the manager reads.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evacuator-management-viewer
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [clusters, machines, machinesets, machinedeployments]
    verbs: [get, list, watch]
  - apiGroups: [infrastructure.cluster.x-k8s.io]
    resources: [kubevirtmachines]
    verbs: [get, list, watch]
  - apiGroups: [cluster.x-k8s.io]
    resources: [machinedrainrules]
    verbs: [list]
---
# pause and resume, together with the role above. RBAC cannot limit a patch to one
# annotation, so this role can change anything in these objects.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evacuator-management-pauser
rules:
  - apiGroups: [cluster.x-k8s.io]
    resources: [machines, machinesets, machinedeployments]
    verbs: [patch]
