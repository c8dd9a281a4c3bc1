apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: evacuator-lease
  namespace: kube-system
rules:
  # RBAC cannot limit a create by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [evacuator]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: evacuator-lease
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: evacuator-lease
subjects:
  - kind: ServiceAccount
    name: evacuator
    namespace: evacuator-system
