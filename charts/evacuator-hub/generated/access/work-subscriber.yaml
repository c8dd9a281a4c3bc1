# The rights that the work service requires of an agent, in the infra cluster. Bind
# the role with a RoleBinding in the cluster's namespace. A ClusterRoleBinding would
# let the agent read every cluster's ManifestWorks.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evacuator-work-subscriber
rules:
  - apiGroups: [work.open-cluster-management.io]
    resources: [manifestworks]
    verbs: [list, watch]
  - apiGroups: [work.open-cluster-management.io]
    resources: [manifestworks/status]
    verbs: [update]
