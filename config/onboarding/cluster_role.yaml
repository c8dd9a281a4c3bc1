# What the hub needs in a user cluster beyond a manager's roles, to install and update the CRDs and the policies.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evacuator-onboarding
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [evacuations.evacuator.dev, evacuationpolicies.evacuator.dev, evacuationhooks.evacuator.dev]
    verbs: [get, create, patch]
  - apiGroups: [evacuator.dev]
    resources: [evacuationpolicies]
    verbs: [get, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evacuator-onboarding
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evacuator-onboarding
subjects:
  - kind: ServiceAccount
    name: evacuator
    namespace: evacuator-system
