apiVersion: evacuator.dev/v1alpha1
kind: HostMaintenance
metadata:
  name: kernel
spec:
  hostSelector:
    matchLabels: {rack: r1}
  work:
    doneWhen: Rebooted
    job:
      namespace: ops
      template:
        spec:
          template:
            spec:
              hostPID: true
              containers:
                - name: reboot
                  image: busybox:1.37
                  securityContext: {privileged: true}
                  # Runs on the host. The minute's delay lets the Job complete first.
                  command: [nsenter, -t, "1", -m, --, sh, -ec]
                  args: ["shutdown -r +1"]
