# What the hub needs for --maintenance-namespace. Apply it in that namespace, with kubectl's --namespace.
# Whoever may create a HostMaintenance can then run any pod that this namespace admits, on any host.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: evacuator-hub-maintenance-jobs
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: evacuator-hub-maintenance-jobs
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: evacuator-hub-maintenance-jobs
subjects:
  - kind: ServiceAccount
    name: evacuator-hub
    namespace: evacuator-system
