# What the hub needs for --enable-commands, besides its own role.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evacuator-hub-commands
rules:
  # It creates Commands from messages, patches its finalizer, and deletes them after their retention.
  - apiGroups: [evacuator.dev]
    resources: [commands]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [evacuator.dev]
    resources: [commands/status]
    verbs: [patch]
  # Whether a VM is a node, and whether its cluster is paused.
  - apiGroups: [evacuator.dev]
    resources: [userclusters]
    verbs: [list]
  - apiGroups: [kubevirt.io]
    resources: [virtualmachines]
    verbs: [get]
  # Evacuate patches an annotation.
  - apiGroups: [kubevirt.io]
    resources: [virtualmachineinstances]
    verbs: [get, list, watch, patch]
  # Whether Evacuator serves the cluster of a Cluster API VM.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list]
  # Migrate deletes its migration when it expires.
  - apiGroups: [kubevirt.io]
    resources: [virtualmachineinstancemigrations]
    verbs: [get, create, delete]
  - apiGroups: [subresources.kubevirt.io]
    resources: [virtualmachines/start, virtualmachines/stop, virtualmachines/restart]
    verbs: [update]
  # Reconcile patches annotations, but the right covers the spec too. Drop these two rules if you do not use it.
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [get, patch]
  - apiGroups: [kustomize.toolkit.fluxcd.io]
    resources: [kustomizations]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evacuator-hub-commands
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evacuator-hub-commands
subjects:
  - kind: ServiceAccount
    name: evacuator-hub
    namespace: evacuator-system
---
# Noting which Pub/Sub messages have been handled, in --leader-election-namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: evacuator-hub-receipts
  namespace: evacuator-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: evacuator-hub-receipts
  namespace: evacuator-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: evacuator-hub-receipts
subjects:
  - kind: ServiceAccount
    name: evacuator-hub
    namespace: evacuator-system
