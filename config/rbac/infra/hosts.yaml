# Reading Nodes, so that an Evacuation can say whether a host drain or another
# eviction caused it, and that its host is down.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evacuator-hosts
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
