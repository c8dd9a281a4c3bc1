apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/evacuator.dev_evacuationhooks.yaml
  - bases/evacuator.dev_evacuationpolicies.yaml
  - bases/evacuator.dev_evacuations.yaml
