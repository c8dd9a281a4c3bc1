apiVersion: v2
name: evacuator
description: Graceful host drains for Kubernetes clusters that run on KubeVirt.
type: application
# `make dist` sets both versions.
version: 0.0.0-devel
appVersion: devel
# For matchLabelKeys in topology spread constraints.
kubeVersion: ">=1.28.0-0"
keywords: [kubevirt, machine-controller, cluster-api, drain, maintenance]
sources:
  - https://github.com/evacuator/evacuator
