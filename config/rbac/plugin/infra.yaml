# For people who use `kubectl evacuator` in the infra cluster. Bind with a ClusterRoleBinding.
#
# status, plan, report and doctor.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evacuator-infra-viewer
rules:
  - apiGroups: [kubevirt.io]
    resources: [virtualmachineinstances]
    verbs: [get, list, watch]
  # The hub's clusters. With the right to get their Secrets too, plan looks into them.
  - apiGroups: [evacuator.dev]
    resources: [userclusters]
    verbs: [list]
  # Maintenances and their history. This shows the template of a maintenance's Job too.
  - apiGroups: [evacuator.dev]
    resources: [hostmaintenances]
    verbs: [get, list, watch]
  # Optional: whether a host of a planned maintenance has a pod that cannot be evicted.
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get]
  # Whether Restart can apply.
  - apiGroups: [kubevirt.io]
    resources: [virtualmachines]
    verbs: [get]
  # Whether the other hosts have room.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  # Optional: what KubeVirt's own migrations wait for.
  - apiGroups: [kubevirt.io]
    resources: [virtualmachineinstancemigrations]
    verbs: [list]
  # Which Cluster API clusters Evacuator serves. Without it, drain leaves all their VMs to the provider.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list]
  # Optional: whether --infra-namespace is mistyped.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
---
# drain and cancel, together with the role above.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evacuator-infra-drainer
rules:
  # Setting the request annotation on a VMI.
  - apiGroups: [kubevirt.io]
    resources: [virtualmachineinstances]
    verbs: [patch]
  # Clearing a mark. The API server checks the shorter resource name, and KubeVirt 1.9
  # checks the longer.
  - apiGroups: [subresources.kubevirt.io]
    resources: [virtualmachineinstances/evacuate, virtualmachineinstances/evacuate/cancel]
    verbs: [update]
  # Optional: aborting the migrations that KubeVirt has made for the marks that cancel clears.
  - apiGroups: [kubevirt.io]
    resources: [virtualmachineinstancemigrations]
    verbs: [delete]
  # What kubectl drain needs.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get]
---
# maintain, together with the viewer. If the hub has a --maintenance-namespace, this role is root on every host.
# Annotating a host as done needs the drainer's right to patch nodes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evacuator-infra-maintainer
rules:
  # The plugin only creates. The others are for changing and stopping a maintenance with kubectl.
  - apiGroups: [evacuator.dev]
    resources: [hostmaintenances]
    verbs: [create, patch, update, delete]
