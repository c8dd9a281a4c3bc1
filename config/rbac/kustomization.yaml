# The user cluster's part. infra/, management/ and seed/ hold the roles for the other clusters.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - user/service_account.yaml
  - user/cluster_role.yaml
  - user/machines_role.yaml
  - user/lease_role.yaml
  - user/events_role.yaml
