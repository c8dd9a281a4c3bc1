# For machine-controller. Its namespace must be that of --machine-namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: evacuator-machines
  namespace: kube-system
rules:
  - apiGroups: [cluster.k8s.io]
    resources: [machines]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [cluster.k8s.io]
    resources: [machinesets, machinedeployments]
    verbs: [get, list, watch]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: evacuator-machines
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: evacuator-machines
subjects:
  - kind: ServiceAccount
    name: evacuator
    namespace: evacuator-system
