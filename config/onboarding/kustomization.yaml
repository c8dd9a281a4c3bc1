# Apply this in a user cluster that the hub connects to. It creates the identity for
# the hub's kubeconfig, with only the rights that the hub needs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - identity.yaml
  - ../rbac
  - cluster_role.yaml
