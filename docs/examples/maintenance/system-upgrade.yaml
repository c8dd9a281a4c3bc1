apiVersion: upgrade.cattle.io/v1
kind: Plan
metadata:
  name: host-packages
  namespace: system-upgrade
spec:
  version: "2027-01-09"
  nodeSelector:
    matchLabels: {evacuator.dev/empty: kernel}
  concurrency: 10 # The maintenance's maxUnavailable is the limit that counts.
  jobActiveDeadlineSecs: 2700
  serviceAccountName: system-upgrade
  upgrade:
    image: busybox:1.37
    command: [nsenter, -t, "1", -m, --, sh, -ec]
    args: ["apt-get update; DEBIAN_FRONTEND=noninteractive apt-get -y dist-upgrade; shutdown -r +1"]
---
apiVersion: evacuator.dev/v1alpha1
kind: HostMaintenance
metadata:
  name: kernel
spec:
  hostSelector:
    matchLabels: {rack: r1}
  work:
    doneWhen: Rebooted
