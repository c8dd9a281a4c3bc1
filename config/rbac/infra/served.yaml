# Required with --management-kubeconfig: the Lease which tells host drains that Evacuator
# serves a cluster of Cluster API. Replace CLUSTER with the Cluster's name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: evacuator-served
rules:
  # RBAC cannot limit a create by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [evacuator-CLUSTER]
    verbs: [get, delete]
