# The only role that Evacuator requires in the infra cluster, but for served.yaml with
# Cluster API. The other roles here each add a feature.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: evacuator-watch
rules:
  - apiGroups: [kubevirt.io]
    resources: [virtualmachineinstances]
    verbs: [get, list, watch]
