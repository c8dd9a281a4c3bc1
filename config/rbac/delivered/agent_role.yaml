# The hub includes this role in each ManifestWork, so that Open Cluster Management's
# work agent may apply the policies.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evacuator-work-agent
  labels:
    open-cluster-management.io/aggregate-to-work: "true"
rules:
  - apiGroups: [evacuator.dev]
    resources: [evacuationpolicies]
    verbs: [get, list, watch, create, update, patch, delete]
