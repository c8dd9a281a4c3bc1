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
              containers:
                - name: ask-kured
                  image: busybox:1.37
                  command: [touch, /sentinel/evacuator-reboot]
                  volumeMounts: [{name: run, mountPath: /sentinel}]
              # A reboot empties this directory.
              volumes: [{name: run, hostPath: {path: /var/run}}]
