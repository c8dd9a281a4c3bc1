apiVersion: v2
name: evacuator-hub
description: One Evacuator in the KubeVirt cluster, for all the Kubernetes clusters that run on it.
type: application
# `make dist` sets both versions.
version: 0.0.0-devel
appVersion: devel
kubeVersion: ">=1.31.0-0"
keywords: [kubevirt, machine-controller, cluster-api, drain, maintenance, multicluster]
sources:
  - https://github.com/evacuator/evacuator
