apiVersion: evacuator.dev/v1alpha1
kind: HostMaintenance
metadata:
  name: kernel
spec:
  hostSelector:
    matchLabels: {rack: r1}
  work:
    doneWhen: Annotated
