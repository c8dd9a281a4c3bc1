apiVersion: evacuator.dev/v1alpha1
kind: HostMaintenance
metadata: {name: kernel, uid: 0b9f6c1e-52d4-4a53-9c0e-7f1d2a6b8e34, generation: 1, creationTimestamp: "2027-01-06T09:12:00Z"}
spec:
  hostSelector: {matchLabels: {rack: r1}}
  startAt: "2027-01-09T22:00:00Z"
  windows: [{days: [Sat, Sun], start: "22:00", duration: 8h}]
  maxUnavailable: 2
  maxFailures: 1
  drain: {deadline: 1h, skipAfter: 30m}
  work:
    doneWhen: Rebooted
    timeout: 1h
    job:
      namespace: ops
      template: {spec: {template: {spec: {containers: [{name: patch, image: patch, env: [{name: TOKEN, value: s3cret}]}]}}}}
status:
  observedGeneration: 1
  phase: Running
  startedAt: "2027-01-09T22:00:00Z"
  conditions:
    - {type: Ready, status: "False", reason: Paused, message: "Host host-3: VM media/encoder-2 waits until 2027-01-10T06:00:00Z. The tenant has paused evacuations", lastTransitionTime: "2027-01-09T22:00:00Z"}
    - {type: Stalled, status: "True", reason: Paused, message: "", lastTransitionTime: "2027-01-10T01:10:00Z"}
  hosts:
    - name: host-1
      phase: Done
      startedAt: "2027-01-09T22:00:00Z"
      emptyAt: "2027-01-09T22:09:30Z"
      finishedAt: "2027-01-09T22:21:00Z"
      moves:
        - {namespace: shop, vm: web-1, count: 1, outcome: Migrated, to: host-8, at: "2027-01-09T22:01:10Z"}
        - {namespace: shop, vm: workers-7d9f-x2k4p, count: 1, outcome: Replaced, at: "2027-01-09T22:09:00Z"}
      waits:
        - {namespace: shop, reason: MigrationInProgress, seconds: 70}
        - {namespace: shop, reason: ReplacementPending, seconds: 400}
    - name: host-2
      phase: Done
      startedAt: "2027-01-09T22:21:00Z"
      emptyAt: "2027-01-09T22:42:00Z"
      finishedAt: "2027-01-09T23:00:00Z"
      moves:
        - {namespace: shop, count: 3, outcome: Replaced}
        - {count: 2, outcome: Restarted}
      waits:
        - {namespace: shop, reason: BudgetExhausted, seconds: 1260}
        - {seconds: 95}
    - name: host-3
      phase: Draining
      reason: Paused
      message: VM media/encoder-2 waits until 2027-01-10T06:00:00Z. The tenant has paused evacuations
      startedAt: "2027-01-10T01:10:00Z"
      skipped: {count: 1, seconds: 1800, startedAt: "2027-01-09T22:00:00Z", endedAt: "2027-01-09T22:30:00Z"}
      moves: [{namespace: shop, vm: web-2, count: 1, outcome: Migrated, to: host-8, at: "2027-01-09T22:02:00Z"}]
      waits: [{namespace: media, reason: Paused, seconds: 1800}]
      drain:
        forceAt: "2027-01-10T01:40:00Z"
        vms: [{namespace: media, name: encoder-2, uid: "2", reason: Paused, since: "2027-01-10T01:10:00Z", until: "2027-01-10T06:00:00Z"}]
    - name: host-4
      phase: Failed
      reason: JobFailed
      message: Job ops/kernel-host-4-5d1c9a has failed (BackoffLimitExceeded); its pod's log may say why
      startedAt: "2027-01-09T22:30:00Z"
      emptyAt: "2027-01-09T23:31:00Z"
      finishedAt: "2027-01-09T23:45:00Z"
      moves:
        - {namespace: media, vm: encoder-1, count: 1, outcome: Deleted, at: "2027-01-09T22:34:00Z"}
        - {namespace: bank, vm: db-1, count: 1, outcome: Forced, at: "2027-01-09T23:30:00Z"}
      waits: [{namespace: bank, reason: PDBBlocked, seconds: 3540}]
    - name: host-5
      phase: Done
      startedAt: "2027-01-09T23:00:00Z"
      emptyAt: "2027-01-10T00:40:00Z"
      finishedAt: "2027-01-10T01:10:00Z"
      moves:
        - {namespace: bank, vm: db-2, count: 1, outcome: Restarted, at: "2027-01-09T23:55:00Z"}
        - {namespace: tools, vm: builder, count: 1, outcome: Stopped, at: "2027-01-10T00:39:00Z"}
      waits: [{namespace: bank, reason: BudgetExhausted, seconds: 2400}]
    - {name: host-6, phase: Pending, reason: NoRoom, message: There is no room for VM media/gpu-1. No other host has a free GPU}
    - {name: host-7, phase: Failed, reason: HostDeleted, message: The host's Node no longer exists, finishedAt: "2027-01-10T00:15:00Z"}
    - {name: host-8, phase: Pending}
