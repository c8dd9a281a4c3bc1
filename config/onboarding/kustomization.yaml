# The identity for the hub's kubeconfig in a user cluster, with only the rights that the hub
# needs. kubectl evacuator onboard applies the same objects.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - identity.yaml
  - ../rbac
  - cluster_role.yaml
