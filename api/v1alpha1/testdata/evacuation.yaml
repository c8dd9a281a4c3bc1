# Every field of the schema is set. A test fails if one is missing.
apiVersion: evacuator.dev/v1alpha1
kind: Evacuation
spec:
  vmi: {namespace: tenant, name: worker, uid: vmi-uid}
  host: host-7
  startedAt: "2027-01-09T04:00:00.250Z"
  deleteAtOnce: {namespace: kube-system, name: worker, uid: machine-uid}
status:
  phase: Draining
  blocker: {reason: Held, message: Held, since: "2027-01-09T04:00:01Z", until: "2027-01-09T05:00:00Z"}
  outcome: Replaced
  source: HostDrain
  machine: {namespace: kube-system, name: worker, uid: machine-uid}
  node: {namespace: "", name: node-a, uid: node-uid}
  controlPlane: true
  policy: default
  pool: workers
  strategy: Replace
  passedOver: [{strategy: Migrate, gaveUp: true, message: It failed}]
  migration: {name: try, number: 1, startedAt: "2027-01-09T04:00:02Z", seen: true, failure: No room, failedAt: "2027-01-09T04:00:03Z"}
  replacementNode: node-b
  workloads: [{kind: Deployment, namespace: shop, name: web, state: Moved}]
  claimed: true
  surgeClaimed: true
  bootID: boot
  addresses: [192.0.2.17]
  hooks:
    - name: notify
      when: Finished
      startedAt: "2027-01-09T04:00:05Z"
      state: Failed
      done: true
      message: It failed
      resources: [{kind: Job, name: notify-1, state: Failed, created: true, message: It failed, status: {failed: 1}, statusTruncated: true}]
  hookLabels: {vmi: {a: b}, machine: {c: d}, node: {e: f}, nodeAnnotations: {g: h}}
  deadline: "2027-01-09T06:00:00Z"
  forceAt: "2027-01-09T07:00:00Z"
  pausedSince: "2027-01-09T04:00:04Z"
  pausedMilliseconds: 1500
  steps: [{name: Notified, time: "2027-01-09T04:00:05Z"}]
  conditions:
    - {type: Ready, status: "False", reason: Held, message: Held, observedGeneration: 1, lastTransitionTime: "2027-01-09T04:00:00Z"}
