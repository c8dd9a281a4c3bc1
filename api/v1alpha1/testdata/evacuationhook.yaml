# Every field of the schema is set. A test fails if one is missing.
apiVersion: evacuator.dev/v1alpha1
kind: EvacuationHook
spec:
  nodeSelector:
    matchLabels: {tier: web}
    matchExpressions: [{key: zone, operator: In, values: [a]}]
  when: Announced
  timeout: 6m
  onFailure: Continue
  serviceAccount: {namespace: hooks, name: runner}
  values: {channel: ops, retries: 3}
  copyFromNode: {labels: [topology.kubernetes.io/*], annotations: [owner]}
  resources: [{apiVersion: v1, kind: ConfigMap}]
status:
  observedGeneration: 1
  nodes: 4
  conditions:
    - {type: Ready, status: "True", reason: Valid, message: Fine, observedGeneration: 1, lastTransitionTime: "2027-01-09T04:00:00Z"}
