- op: add
  path: /spec/template/spec/containers/0/command/-
  value: --reboot-sentinel=/sentinel/evacuator-reboot
- op: add
  path: /spec/template/spec/containers/0/command/-
  value: --blocking-pod-selector=kubevirt.io=virt-launcher
- op: add
  path: /spec/template/spec/containers/0/command/-
  value: --period=1m
