# Kubernetes keeps the Events of Nodes and other cluster-scoped objects in "default".
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: evacuator-events
  namespace: default
rules:
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: evacuator-events
  namespace: default
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: evacuator-events
subjects:
  - kind: ServiceAccount
    name: evacuator
    namespace: evacuator-system
