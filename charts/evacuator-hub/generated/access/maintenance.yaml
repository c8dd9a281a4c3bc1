# What the hub needs for --enable-maintenance or --cancel-on-uncordon, besides its own role.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evacuator-hub-maintenance
rules:
  # The patch is for the finalizer.
  - apiGroups: [evacuator.dev]
    resources: [hostmaintenances]
    verbs: [get, list, watch, patch]
  - apiGroups: [evacuator.dev]
    resources: [hostmaintenances/status]
    verbs: [update]
  # Cordons, taints and conditions.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
  # Room on the other hosts, and the drain.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get]
  # Which Cluster API clusters Evacuator serves. Without it, all their VMs are left to the provider.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list]
  # Clearing the marks of a host that is back in service.
  - apiGroups: [subresources.kubevirt.io]
    resources: [virtualmachineinstances/evacuate/cancel, virtualmachineinstances/evacuate]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evacuator-hub-maintenance
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evacuator-hub-maintenance
subjects:
  - kind: ServiceAccount
    name: evacuator-hub
    namespace: evacuator-system
