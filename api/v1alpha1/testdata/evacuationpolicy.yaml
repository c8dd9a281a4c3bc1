# Every field of the schema is set. A test fails if one is missing.
apiVersion: evacuator.dev/v1alpha1
kind: EvacuationPolicy
spec:
  nodeSelector:
    matchLabels: {tier: web}
    matchExpressions: [{key: zone, operator: In, values: [a]}]
  priority: 3
  strategies: [Replace]
  maxUnavailable: 2
  maxSurge: 50%
  migrate: {timeout: 1m}
  replace: {timeout: 2m}
  drain: {volumeDetachTimeout: 3m, localVolumes: Discard, podReadyTimeout: 90s, surge: SingleReplica}
  notice: 4m
  windows: [{days: [Sat], start: "02:00", duration: 4h, timeZone: Europe/Berlin}]
  deadline: 5h
  onDeadline: Force
  hooks:
    - name: notify
      when: Finished
      timeout: 6m
      onFailure: Continue
      serviceAccount: {namespace: hooks, name: runner}
      values: {channel: ops, retries: 3, limits: {cpu: [1, 2]}}
      copyFromNode: {labels: [topology.kubernetes.io/*], annotations: [owner]}
      resources: [{apiVersion: v1, kind: ConfigMap}]
status:
  observedGeneration: 1
  nodes: 4
  conditions:
    - {type: Ready, status: "True", reason: Valid, message: Fine, observedGeneration: 1, lastTransitionTime: "2027-01-09T04:00:00Z"}
