# Every field of the schema is set but manifestWork, which rules out kubeconfigSecretRef.
apiVersion: evacuator.dev/v1alpha1
kind: UserCluster
spec:
  kubeconfigSecretRef: {name: t1, key: value}
  clusterAPI: {clusterName: t1}
  clusterName: t1
  machineNamespace: pools
  paused: true
  hookNamespaces: [hooks]
  policies:
    - name: default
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
            values: {channel: ops, retries: 3}
            copyFromNode: {labels: [topology.kubernetes.io/*], annotations: [owner]}
            resources: [{apiVersion: v1, kind: ConfigMap}]
status:
  observedGeneration: 1
  appliedGeneration: 1
  lastHandledReconcileAt: now
  inventory: [{id: _default_evacuator.dev_EvacuationPolicy, v: v1alpha1}]
  conditions:
    - {type: Ready, status: "True", reason: Succeeded, message: Fine, observedGeneration: 1, lastTransitionTime: "2027-01-09T04:00:00Z"}
