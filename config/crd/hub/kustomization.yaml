# The hub's kinds, for the infra cluster.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/evacuator.dev_commands.yaml
  - bases/evacuator.dev_hostmaintenances.yaml
  - bases/evacuator.dev_userclusters.yaml
