# Someone with the rights that release v0.1 gave its infra viewer and drainer.
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: kube-public, name: former-admin}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: former-admin}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: former-admin}
subjects:
  - {kind: ServiceAccount, namespace: kube-public, name: former-admin}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: former-admin}
rules:
  - {apiGroups: [kubevirt.io], resources: [virtualmachineinstances], verbs: [get, list, watch, patch]}
  - {apiGroups: [kubevirt.io], resources: [virtualmachines], verbs: [get]}
  - {apiGroups: [evacuator.dev], resources: [userclusters], verbs: [list]}
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [get]}
  - {apiGroups: [subresources.kubevirt.io], resources: [virtualmachineinstances/evacuate, virtualmachineinstances/evacuate/cancel], verbs: [update]}
