apiVersion: evacuator.dev/v1alpha1
kind: HostMaintenance
spec:
  hostSelector:
    matchLabels: {rack: r1}
    matchExpressions:
      - {key: zone, operator: In, values: [a]}
  startAt: "2027-01-09T22:00:00Z"
  windows:
    - {days: [Sat], start: "22:00", duration: 8h, timeZone: Europe/Berlin}
  maxUnavailable: 2
  maxFailures: 1
  paused: true
  drain: {deadline: 4h, skipAfter: 30m, force: true, deleteEmptyDirData: true}
  work:
    doneWhen: Rebooted
    timeout: 1h
    job:
      namespace: ops
      template:
        spec: {template: {spec: {containers: [{name: patch, image: patch}]}}}
status:
  observedGeneration: 1
  phase: Running
  startedAt: "2027-01-09T22:00:00.250Z"
  finishedAt: "2027-01-10T03:00:00.250Z"
  total: 1
  done: 1
  failed: 1
  hosts:
    - name: host-1
      phase: Draining
      reason: VMsLeaving
      message: 1 VM is leaving
      startedAt: "2027-01-09T23:00:00.250Z"
      emptyAt: "2027-01-09T23:10:00.250Z"
      finishedAt: "2027-01-09T23:20:00.250Z"
      skipped: {count: 1, seconds: 1800, startedAt: "2027-01-09T22:00:00.250Z", endedAt: "2027-01-09T22:30:00.250Z", retryAt: "2027-01-09T23:00:00.250Z"}
      moves:
        - {namespace: cluster-t1, vm: w1, count: 1, outcome: Migrated, to: host-2, at: "2027-01-09T23:05:00.250Z"}
      waits:
        - {namespace: cluster-t1, reason: Paused, seconds: 1800}
      drain:
        forceAt: "2027-01-10T02:30:00Z"
        stalledSince: "2027-01-09T23:01:00.250Z"
        vms:
          - {namespace: cluster-t1, name: w2, uid: 0b6c1f5e, outcome: Replaced, reason: Paused, since: "2027-01-09T23:01:00.250Z", until: "2027-01-09T23:05:00Z"}
        state: {started: true}
      work: {bootID: 5f0c7a9d, job: kernel-host-1}
  conditions:
    - {type: Ready, status: "False", reason: Progressing, message: 1 host is draining, observedGeneration: 1, lastTransitionTime: "2027-01-09T22:00:00Z"}
