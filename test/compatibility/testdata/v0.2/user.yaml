apiVersion: evacuator.dev/v1alpha1
kind: EvacuationPolicy
metadata:
  creationTimestamp: "2026-12-31T14:05:43Z"
  generation: 1
  labels:
    usercluster.evacuator.dev/name: acme
    usercluster.evacuator.dev/namespace: cluster-acme
  name: cancel
  uid: f1d968f6-2e85-4c21-abd4-0ee085f1198b
spec:
  drain:
    localVolumes: Wait
    podReadyTimeout: 5m0s
    surge: Never
    volumeDetachTimeout: 5m0s
  maxSurge: 100%
  maxUnavailable: 1
  migrate:
    timeout: 15m0s
  nodeSelector:
    matchLabels:
      still: cancel
  notice: 0s
  onDeadline: Wait
  priority: 0
  replace:
    timeout: 20m0s
  strategies:
  - Migrate
  - Replace
status:
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:46Z"
    message: The policy is valid
    observedGeneration: 1
    reason: Valid
    status: "True"
    type: Ready
  nodes: 2
  observedGeneration: 1
---
apiVersion: evacuator.dev/v1alpha1
kind: EvacuationPolicy
metadata:
  creationTimestamp: "2026-12-31T14:05:43Z"
  generation: 1
  labels:
    usercluster.evacuator.dev/name: acme
    usercluster.evacuator.dev/namespace: cluster-acme
  name: ended
  uid: edb35ec3-07fc-476e-ab9f-53118c4b7025
spec:
  drain:
    localVolumes: Wait
    podReadyTimeout: 5m0s
    surge: Never
    volumeDetachTimeout: 5m0s
  maxSurge: 100%
  maxUnavailable: 1
  migrate:
    timeout: 15m0s
  nodeSelector:
    matchLabels:
      still: ended
  notice: 0s
  onDeadline: Wait
  priority: 0
  replace:
    timeout: 20m0s
  strategies:
  - Delete
status:
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:46Z"
    message: The policy is valid
    observedGeneration: 1
    reason: Valid
    status: "True"
    type: Ready
  nodes: 1
  observedGeneration: 1
---
apiVersion: evacuator.dev/v1alpha1
kind: EvacuationPolicy
metadata:
  creationTimestamp: "2026-12-31T14:05:43Z"
  generation: 1
  labels:
    usercluster.evacuator.dev/name: acme
    usercluster.evacuator.dev/namespace: cluster-acme
  name: hook
  uid: b0f54942-16d4-4146-b8c4-721d42deb362
spec:
  drain:
    localVolumes: Wait
    podReadyTimeout: 5m0s
    surge: Never
    volumeDetachTimeout: 5m0s
  hooks:
  - name: gate
    onFailure: Wait
    resources:
    - apiVersion: v1
      kind: Pod
      spec:
        containers:
        - image: gate
          name: gate
        nodeSelector:
          runs: nowhere
        restartPolicy: Never
    serviceAccount:
      name: default
      namespace: default
    timeout: 10m0s
    when: BeforeDrain
  maxSurge: 100%
  maxUnavailable: 1
  migrate:
    timeout: 15m0s
  nodeSelector:
    matchLabels:
      still: hook
  notice: 0s
  onDeadline: Wait
  priority: 0
  replace:
    timeout: 20m0s
  strategies:
  - Delete
status:
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:46Z"
    message: The policy is valid
    observedGeneration: 1
    reason: Valid
    status: "True"
    type: Ready
  nodes: 1
  observedGeneration: 1
---
apiVersion: evacuator.dev/v1alpha1
kind: EvacuationPolicy
metadata:
  creationTimestamp: "2026-12-31T14:05:43Z"
  generation: 1
  labels:
    usercluster.evacuator.dev/name: acme
    usercluster.evacuator.dev/namespace: cluster-acme
  name: migrate
  uid: 0c9a3ba1-5a9e-4306-b113-0f9692e36f2a
spec:
  drain:
    localVolumes: Wait
    podReadyTimeout: 5m0s
    surge: Never
    volumeDetachTimeout: 5m0s
  maxSurge: 100%
  maxUnavailable: 1
  migrate:
    timeout: 15m0s
  nodeSelector:
    matchLabels:
      still: migrate
  notice: 0s
  onDeadline: Wait
  priority: 0
  replace:
    timeout: 20m0s
  strategies:
  - Migrate
status:
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:46Z"
    message: The policy is valid
    observedGeneration: 1
    reason: Valid
    status: "True"
    type: Ready
  nodes: 1
  observedGeneration: 1
---
apiVersion: evacuator.dev/v1alpha1
kind: EvacuationPolicy
metadata:
  creationTimestamp: "2026-12-31T14:05:43Z"
  generation: 1
  labels:
    usercluster.evacuator.dev/name: acme
    usercluster.evacuator.dev/namespace: cluster-acme
  name: replace
  uid: d1f0be2e-fc64-42ee-a34f-e354b071cf96
spec:
  deadline: 2h0m0s
  drain:
    localVolumes: Wait
    podReadyTimeout: 5m0s
    surge: Never
    volumeDetachTimeout: 5m0s
  maxSurge: 100%
  maxUnavailable: 1
  migrate:
    timeout: 15m0s
  nodeSelector:
    matchLabels:
      still: replace
  notice: 0s
  onDeadline: Wait
  priority: 0
  replace:
    timeout: 20m0s
  strategies:
  - Replace
  windows:
  - days:
    - Mon
    - Tue
    - Wed
    - Thu
    - Fri
    - Sat
    - Sun
    duration: 24h0m0s
    start: "00:00"
    timeZone: UTC
status:
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:46Z"
    message: The policy is valid
    observedGeneration: 1
    reason: Valid
    status: "True"
    type: Ready
  nodes: 2
  observedGeneration: 1
---
apiVersion: evacuator.dev/v1alpha1
kind: EvacuationPolicy
metadata:
  creationTimestamp: "2026-12-31T14:05:43Z"
  generation: 1
  labels:
    usercluster.evacuator.dev/name: acme
    usercluster.evacuator.dev/namespace: cluster-acme
  name: restart
  uid: 9deaad61-4cde-4c6a-a824-8377a08ef86f
spec:
  drain:
    localVolumes: Wait
    podReadyTimeout: 5m0s
    surge: Never
    volumeDetachTimeout: 5m0s
  maxSurge: 100%
  maxUnavailable: 1
  migrate:
    timeout: 15m0s
  nodeSelector:
    matchLabels:
      still: restart
  notice: 0s
  onDeadline: Wait
  priority: 0
  replace:
    timeout: 20m0s
  strategies:
  - Restart
status:
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:46Z"
    message: The policy is valid
    observedGeneration: 1
    reason: Valid
    status: "True"
    type: Ready
  nodes: 1
  observedGeneration: 1
---
apiVersion: evacuator.dev/v1alpha1
kind: Evacuation
metadata:
  creationTimestamp: "2026-12-31T14:05:52Z"
  generation: 1
  name: cancel-vm-dfdf949b8-r7nnt-1
  uid: 423e7e65-c729-4841-ae6f-08133c51258d
spec:
  host: cancel-host-1
  startedAt: "2026-12-31T14:05:52.211000Z"
  vmi:
    name: cancel-vm-dfdf949b8-r7nnt
    namespace: cluster-acme
    uid: 90d246d6-a557-4dc3-9566-c918f7e63077
status:
  blocker:
    message: PodDisruptionBudget default/cancel-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/cancel-database-54c6d8dd85-6442j;
      relax it or add replicas
    reason: PDBNeverAllows
    since: "2026-12-31T14:05:54Z"
  bootID: 90d246d6-a557-4dc3-9566-c918f7e63077
  claimed: true
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:52Z"
    message: PodDisruptionBudget default/cancel-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/cancel-database-54c6d8dd85-6442j;
      relax it or add replicas
    observedGeneration: 1
    reason: PDBNeverAllows
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T14:05:54Z"
    message: PodDisruptionBudget default/cancel-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/cancel-database-54c6d8dd85-6442j;
      relax it or add replicas
    observedGeneration: 1
    reason: PDBNeverAllows
    status: "True"
    type: Stalled
  - lastTransitionTime: "2026-12-31T14:05:52Z"
    message: PodDisruptionBudget default/cancel-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/cancel-database-54c6d8dd85-6442j;
      relax it or add replicas
    observedGeneration: 1
    reason: PDBNeverAllows
    status: "True"
    type: Undrainable
  deadline: "2026-12-31T20:05:51Z"
  forceAt: "2026-12-31T20:05:51Z"
  hookLabels:
    machine:
      fixture.evacuator.dev/pool: cancel-vm
      fixture.evacuator.dev/scenario: cancel
      machine-template-hash: "898950564"
    node:
      beta.kubernetes.io/os: linux
      fixture.evacuator.dev/pool: cancel-vm
      fixture.evacuator.dev/scenario: cancel
      kubernetes.io/hostname: node-cancel-vm-dfdf949b8-r7nnt
      kubernetes.io/os: linux
      machine-controller/owned-by: b517328a-019f-42b4-8b5f-408edf4c17a4
      still: cancel
    vmi:
      cluster.x-k8s.io/cluster-name: acme
      cluster.x-k8s.io/role: worker
      fixture.evacuator.dev/pool: cancel-vm
      fixture.evacuator.dev/scenario: cancel
      kubermatic.k8c.io/cluster-id: acme
      kubermatic.k8c.io/project-id: project-of-acme
      kubevirt.io/nodeName: cancel-host-1
      kubevirt.io/vm: cancel-vm-dfdf949b8-r7nnt
      machine-template-hash: "898950564"
      md: cancel-vm
  machine:
    name: cancel-vm-dfdf949b8-r7nnt
    namespace: kube-system
    uid: b517328a-019f-42b4-8b5f-408edf4c17a4
  node:
    name: node-cancel-vm-dfdf949b8-r7nnt
    uid: 375dc77c-5915-43db-862b-fc40b433769e
  passedOver:
  - message: 'the VMI is not live-migratable: "DisksNotLiveMigratable"'
    strategy: Migrate
  phase: Draining
  policy: cancel
  pool: MachineDeployment/cancel-vm
  replacementNode: node-cancel-vm-dfdf949b8-88gt9
  source: Request
  steps:
  - name: Notified
    time: "2026-12-31T14:05:52.601000Z"
  - name: DetachTried
    time: "2026-12-31T14:05:52.601000Z"
  - name: Detached
    time: "2026-12-31T14:05:52.860000Z"
  - name: Replaced
    time: "2026-12-31T14:05:54.234000Z"
  - name: Cordoned
    time: "2026-12-31T14:05:54.505000Z"
  strategy: Replace
  workloads:
  - kind: Deployment
    name: cancel-database
    namespace: default
    state: Waiting
---
apiVersion: evacuator.dev/v1alpha1
kind: Evacuation
metadata:
  creationTimestamp: "2026-12-31T14:05:48Z"
  generation: 1
  name: ended-vm-7fbc4f4979-9htdr-1
  uid: f659c749-7f2d-423f-b8d4-0620b7fc8bf6
spec:
  host: ended-host-1
  startedAt: "2026-12-31T14:05:48.752000Z"
  vmi:
    name: ended-vm-7fbc4f4979-9htdr
    namespace: cluster-acme
    uid: 3c3bde88-1708-48c5-be9e-be8607e742d5
status:
  bootID: 3c3bde88-1708-48c5-be9e-be8607e742d5
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:53Z"
    message: The Machine was deleted and the VMI has left host ended-host-1
    observedGeneration: 1
    reason: Deleted
    status: "True"
    type: Ready
  hookLabels:
    machine:
      fixture.evacuator.dev/pool: ended-vm
      fixture.evacuator.dev/scenario: ended
      machine-template-hash: "3967090535"
    node:
      beta.kubernetes.io/os: linux
      fixture.evacuator.dev/pool: ended-vm
      fixture.evacuator.dev/scenario: ended
      kubernetes.io/hostname: node-ended-vm-7fbc4f4979-9htdr
      kubernetes.io/os: linux
      machine-controller/owned-by: 0731e5bc-5e7e-4d96-898e-477872db7f19
      still: ended
    vmi:
      cluster.x-k8s.io/cluster-name: acme
      cluster.x-k8s.io/role: worker
      fixture.evacuator.dev/pool: ended-vm
      fixture.evacuator.dev/scenario: ended
      kubermatic.k8c.io/cluster-id: acme
      kubermatic.k8c.io/project-id: project-of-acme
      kubevirt.io/nodeName: ended-host-1
      kubevirt.io/vm: ended-vm-7fbc4f4979-9htdr
      machine-template-hash: "3967090535"
      md: ended-vm
  hooks:
  - done: true
    name: note
    resources:
    - created: true
      kind: ConfigMap
      name: note-6949b4ff75
      state: Succeeded
    startedAt: "2026-12-31T14:05:50.685000Z"
    state: Succeeded
    when: BeforeDrain
  machine:
    name: ended-vm-7fbc4f4979-9htdr
    namespace: kube-system
    uid: 0731e5bc-5e7e-4d96-898e-477872db7f19
  node:
    name: node-ended-vm-7fbc4f4979-9htdr
    uid: 746666d3-9393-4fdf-bf08-807043338e99
  outcome: Deleted
  phase: Succeeded
  policy: ended
  pool: MachineDeployment/ended-vm
  source: HostDrain
  steps:
  - name: Notified
    time: "2026-12-31T14:05:48.899000Z"
  - name: Cordoned
    time: "2026-12-31T14:05:51.798000Z"
  - name: Drained
    time: "2026-12-31T14:05:51.798000Z"
  - name: Deleted
    time: "2026-12-31T14:05:51.798000Z"
  - name: LeftHost
    time: "2026-12-31T14:05:53.373000Z"
  - name: Finished
    time: "2026-12-31T14:05:53.680000Z"
  strategy: Delete
---
apiVersion: evacuator.dev/v1alpha1
kind: Evacuation
metadata:
  creationTimestamp: "2026-12-31T14:05:47Z"
  generation: 1
  name: hook-vm-6849f5c9c7-5cpkw-1
  uid: 4ac17d61-2743-4942-876c-fa16244d13d3
spec:
  host: hook-host-1
  startedAt: "2026-12-31T14:05:47.953000Z"
  vmi:
    name: hook-vm-6849f5c9c7-5cpkw
    namespace: cluster-acme
    uid: 41cc9f47-e13a-4f49-af76-53d245240ae8
status:
  blocker:
    message: 'Waiting for hook gate: Pod gate-3fbc81ba79: it has not completed'
    reason: HookRunning
    since: "2026-12-31T14:05:49Z"
    until: "2026-12-31T14:15:50Z"
  bootID: 41cc9f47-e13a-4f49-af76-53d245240ae8
  claimed: true
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:47Z"
    message: 'Waiting for hook gate: Pod gate-3fbc81ba79: it has not completed'
    observedGeneration: 1
    reason: HookRunning
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T14:05:47Z"
    message: 'Waiting for hook gate: Pod gate-3fbc81ba79: it has not completed'
    observedGeneration: 1
    reason: HookRunning
    status: "True"
    type: Reconciling
  hookLabels:
    machine:
      fixture.evacuator.dev/pool: hook-vm
      fixture.evacuator.dev/scenario: hook
      machine-template-hash: "2405917573"
    node:
      beta.kubernetes.io/os: linux
      fixture.evacuator.dev/pool: hook-vm
      fixture.evacuator.dev/scenario: hook
      kubernetes.io/hostname: node-hook-vm-6849f5c9c7-5cpkw
      kubernetes.io/os: linux
      machine-controller/owned-by: 0e188608-cfc6-4586-b7d3-47473d6beedb
      still: hook
    vmi:
      cluster.x-k8s.io/cluster-name: acme
      cluster.x-k8s.io/role: worker
      fixture.evacuator.dev/pool: hook-vm
      fixture.evacuator.dev/scenario: hook
      kubermatic.k8c.io/cluster-id: acme
      kubermatic.k8c.io/project-id: project-of-acme
      kubevirt.io/nodeName: hook-host-1
      kubevirt.io/vm: hook-vm-6849f5c9c7-5cpkw
      machine-template-hash: "2405917573"
      md: hook-vm
  hooks:
  - message: 'Pod gate-3fbc81ba79: it has not completed'
    name: gate
    resources:
    - created: true
      kind: Pod
      message: it has not completed
      name: gate-3fbc81ba79
      state: Running
      status:
        conditions:
        - lastProbeTime: null
          lastTransitionTime: "2026-12-31T14:05:49Z"
          message: '0/9 nodes are available: 3 node(s) were unschedulable, 6 node(s)
            didn''t match Pod''s node affinity/selector. preemption: 0/9 nodes are
            available: 9 Preemption is not helpful for scheduling.'
          observedGeneration: 1
          reason: Unschedulable
          status: "False"
          type: PodScheduled
        phase: Pending
        qosClass: BestEffort
    startedAt: "2026-12-31T14:05:49.218000Z"
    state: Running
    when: BeforeDrain
  machine:
    name: hook-vm-6849f5c9c7-5cpkw
    namespace: kube-system
    uid: 0e188608-cfc6-4586-b7d3-47473d6beedb
  node:
    name: node-hook-vm-6849f5c9c7-5cpkw
    uid: f9b14965-c294-4e19-b1db-f198c08895a9
  phase: Waiting
  policy: hook
  pool: MachineDeployment/hook-vm
  source: HostDrain
  steps:
  - name: Notified
    time: "2026-12-31T14:05:48.037000Z"
  strategy: Delete
---
apiVersion: evacuator.dev/v1alpha1
kind: Evacuation
metadata:
  creationTimestamp: "2026-12-31T14:05:46Z"
  generation: 1
  name: migrate-vm-1-1
  uid: 2e3ceab9-0164-48e6-94e8-3f163a49134e
spec:
  host: migrate-host-1
  startedAt: "2026-12-31T14:05:46.092000Z"
  vmi:
    name: migrate-vm-1
    namespace: cluster-acme
    uid: ef717fa5-9fd4-4f2c-b2b3-fc8bdb73e1bf
status:
  blocker:
    message: Migration evacuator-2c0bd58656-1 is Running
    reason: MigrationInProgress
    since: "2026-12-31T14:05:46Z"
    until: "2026-12-31T14:20:47Z"
  bootID: ef717fa5-9fd4-4f2c-b2b3-fc8bdb73e1bf
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:46Z"
    message: Migration evacuator-2c0bd58656-1 is Running
    observedGeneration: 1
    reason: MigrationInProgress
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T14:05:46Z"
    message: Migration evacuator-2c0bd58656-1 is Running
    observedGeneration: 1
    reason: MigrationInProgress
    status: "True"
    type: Reconciling
  hookLabels:
    node:
      beta.kubernetes.io/os: linux
      fixture.evacuator.dev/pool: migrate-vm
      fixture.evacuator.dev/scenario: migrate
      kubernetes.io/hostname: node-migrate-vm-1
      kubernetes.io/os: linux
      still: migrate
    vmi:
      fixture.evacuator.dev/pool: migrate-vm
      fixture.evacuator.dev/scenario: migrate
      kubevirt.io/nodeName: migrate-host-1
  migration:
    name: evacuator-2c0bd58656-1
    number: 1
    seen: true
    startedAt: "2026-12-31T14:05:46.211000Z"
  node:
    name: node-migrate-vm-1
    uid: bea6cdd2-c7fa-4f27-8094-026f09e28286
  phase: Migrating
  policy: migrate
  pool: EvacuationPolicy/migrate
  source: HostDrain
  steps:
  - name: Notified
    time: "2026-12-31T14:05:46.211000Z"
  - name: MigrationStarted
    time: "2026-12-31T14:05:46.211000Z"
  - name: MigrationDequeued
    time: "2026-12-31T14:05:46.548000Z"
  strategy: Migrate
---
apiVersion: evacuator.dev/v1alpha1
kind: Evacuation
metadata:
  creationTimestamp: "2026-12-31T14:05:50Z"
  generation: 1
  name: replace-vm-6b996fb64-p59kz-1
  uid: 096dc55f-7034-4b66-973e-daed003197fd
spec:
  host: replace-host-1
  startedAt: "2026-12-31T14:05:49.989000Z"
  vmi:
    name: replace-vm-6b996fb64-p59kz
    namespace: cluster-acme
    uid: 8ad91a88-a763-41f0-9134-c8aaf5952333
status:
  blocker:
    message: PodDisruptionBudget default/replace-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/replace-database-7956cddbcf-hpb4p;
      relax it or add replicas
    reason: PDBNeverAllows
    since: "2026-12-31T14:05:53Z"
  bootID: 8ad91a88-a763-41f0-9134-c8aaf5952333
  claimed: true
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:50Z"
    message: PodDisruptionBudget default/replace-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/replace-database-7956cddbcf-hpb4p;
      relax it or add replicas
    observedGeneration: 1
    reason: PDBNeverAllows
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T14:05:53Z"
    message: PodDisruptionBudget default/replace-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/replace-database-7956cddbcf-hpb4p;
      relax it or add replicas
    observedGeneration: 1
    reason: PDBNeverAllows
    status: "True"
    type: Stalled
  - lastTransitionTime: "2026-12-31T14:05:50Z"
    message: PodDisruptionBudget default/replace-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/replace-database-7956cddbcf-hpb4p;
      relax it or add replicas
    observedGeneration: 1
    reason: PDBNeverAllows
    status: "True"
    type: Undrainable
  deadline: "2026-12-31T16:05:50Z"
  hookLabels:
    machine:
      fixture.evacuator.dev/pool: replace-vm
      fixture.evacuator.dev/scenario: replace
      machine-template-hash: "265529620"
    node:
      beta.kubernetes.io/os: linux
      fixture.evacuator.dev/pool: replace-vm
      fixture.evacuator.dev/scenario: replace
      kubernetes.io/hostname: node-replace-vm-6b996fb64-p59kz
      kubernetes.io/os: linux
      machine-controller/owned-by: dbd2c857-78df-4b36-865c-297cb419c067
      still: replace
    vmi:
      cluster.x-k8s.io/cluster-name: acme
      cluster.x-k8s.io/role: worker
      fixture.evacuator.dev/pool: replace-vm
      fixture.evacuator.dev/scenario: replace
      kubermatic.k8c.io/cluster-id: acme
      kubermatic.k8c.io/project-id: project-of-acme
      kubevirt.io/nodeName: replace-host-1
      kubevirt.io/vm: replace-vm-6b996fb64-p59kz
      machine-template-hash: "265529620"
      md: replace-vm
  machine:
    name: replace-vm-6b996fb64-p59kz
    namespace: kube-system
    uid: dbd2c857-78df-4b36-865c-297cb419c067
  node:
    name: node-replace-vm-6b996fb64-p59kz
    uid: e34cdf09-f55a-4f78-aaf3-792e227adc9c
  phase: Draining
  policy: replace
  pool: MachineDeployment/replace-vm
  replacementNode: node-replace-vm-6b996fb64-cwz5p
  source: HostDrain
  steps:
  - name: Notified
    time: "2026-12-31T14:05:50.389000Z"
  - name: DetachTried
    time: "2026-12-31T14:05:50.389000Z"
  - name: Detached
    time: "2026-12-31T14:05:50.875000Z"
  - name: Replaced
    time: "2026-12-31T14:05:52.430000Z"
  - name: Cordoned
    time: "2026-12-31T14:05:53.366000Z"
  strategy: Replace
  workloads:
  - kind: Deployment
    name: replace-database
    namespace: default
    state: Waiting
---
apiVersion: evacuator.dev/v1alpha1
kind: Evacuation
metadata:
  creationTimestamp: "2026-12-31T14:05:47Z"
  generation: 1
  name: restart-vm-1-1
  uid: 2c0c3c24-9c6d-4d9b-a6be-ae62ebe73b57
spec:
  host: restart-host-1
  startedAt: "2026-12-31T14:05:47.203000Z"
  vmi:
    name: restart-vm-1
    namespace: cluster-acme
    uid: 43823f14-b59d-4fc4-b9a1-554a1dd0fca5
status:
  blocker:
    message: The VMI has left host restart-host-1; waiting for its Node to be Ready
      with a new boot ID
    reason: NodeRestarting
    since: "2026-12-31T14:05:49Z"
  bootID: 43823f14-b59d-4fc4-b9a1-554a1dd0fca5
  claimed: true
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:47Z"
    message: The VMI has left host restart-host-1; waiting for its Node to be Ready
      with a new boot ID
    observedGeneration: 1
    reason: NodeRestarting
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T14:05:47Z"
    message: The VMI has left host restart-host-1; waiting for its Node to be Ready
      with a new boot ID
    observedGeneration: 1
    reason: NodeRestarting
    status: "True"
    type: Reconciling
  hookLabels:
    node:
      beta.kubernetes.io/os: linux
      fixture.evacuator.dev/pool: restart-vm
      fixture.evacuator.dev/scenario: restart
      kubernetes.io/hostname: node-restart-vm-1
      kubernetes.io/os: linux
      still: restart
    vmi:
      fixture.evacuator.dev/pool: restart-vm
      fixture.evacuator.dev/scenario: restart
      kubevirt.io/nodeName: restart-host-1
  node:
    name: node-restart-vm-1
    uid: 7d5a9667-923d-48a7-b165-2bd7ab51f2a3
  phase: Restarting
  policy: restart
  pool: EvacuationPolicy/restart
  source: HostDrain
  steps:
  - name: Notified
    time: "2026-12-31T14:05:47.279000Z"
  - name: Cordoned
    time: "2026-12-31T14:05:48.527000Z"
  - name: Drained
    time: "2026-12-31T14:05:48.527000Z"
  - name: Deleted
    time: "2026-12-31T14:05:48.738000Z"
  - name: LeftHost
    time: "2026-12-31T14:05:49.311000Z"
  strategy: Restart
---
apiVersion: evacuator.dev/v1alpha1
kind: EvacuationHook
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"evacuator.dev/v1alpha1","kind":"EvacuationHook","metadata":{"annotations":{},"name":"note"},"spec":{"nodeSelector":{"matchLabels":{"still":"ended"}},"resources":[{"apiVersion":"v1","data":{"ticket":"{{ .Values.ticket.id }}"},"kind":"ConfigMap"}],"serviceAccount":{"name":"default","namespace":"default"},"values":{"ticket":{"id":"CHG-1"}},"when":"BeforeDrain"}}
  creationTimestamp: "2026-12-31T14:05:45Z"
  generation: 1
  name: note
  uid: aea6bebf-6363-4684-ace1-67455b770890
spec:
  nodeSelector:
    matchLabels:
      still: ended
  onFailure: Wait
  resources:
  - apiVersion: v1
    data:
      ticket: '{{ .Values.ticket.id }}'
    kind: ConfigMap
  serviceAccount:
    name: default
    namespace: default
  timeout: 10m
  values:
    ticket:
      id: CHG-1
  when: BeforeDrain
status:
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:46Z"
    message: The hook is valid
    observedGeneration: 1
    reason: Valid
    status: "True"
    type: Ready
  nodes: 1
  observedGeneration: 1
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cluster.k8s.io/machine: kube-system/cancel-vm-dfdf949b8-88gt9
    evacuator.dev/replaces: '{"namespace":"cluster-acme","vmi":"cancel-vm-dfdf949b8-r7nnt","vmiUID":"90d246d6-a557-4dc3-9566-c918f7e63077","host":"cancel-host-1","startedAt":"2026-12-31T14:05:52.211000Z","noScaleDown":true}'
    lab.evacuator.dev/guest-of: cancel-vm-dfdf949b8-88gt9
  creationTimestamp: "2026-12-31T14:05:53Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: cancel-vm
    fixture.evacuator.dev/scenario: cancel
    kubernetes.io/hostname: node-cancel-vm-dfdf949b8-88gt9
    kubernetes.io/os: linux
    machine-controller/owned-by: 30ae4a51-2905-44f1-978a-2e2721ffec98
    still: cancel
  name: node-cancel-vm-dfdf949b8-88gt9
  uid: c1db2372-4b50-4ddc-a6c0-0365bb3409d2
spec:
  providerID: kubevirt://cancel-vm-dfdf949b8-88gt9
status:
  addresses:
  - address: 127.1.0.9
    type: InternalIP
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-31T14:05:53Z"
    lastTransitionTime: "2026-12-31T14:05:53Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: f73de8ce-c39e-4c26-928d-627dc7d42b48
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cluster.k8s.io/machine: kube-system/cancel-vm-dfdf949b8-r7nnt
    evacuator.dev/changes: '{"namespace":"cluster-acme","vmi":"cancel-vm-dfdf949b8-r7nnt","vmiUID":"90d246d6-a557-4dc3-9566-c918f7e63077","host":"cancel-host-1","startedAt":"2026-12-31T14:05:52.211000Z","policy":"cancel","draining":true,"cordoned":true,"noScaleDown":true}'
    lab.evacuator.dev/guest-of: cancel-vm-dfdf949b8-r7nnt
  creationTimestamp: "2026-12-31T14:05:51Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: cancel-vm
    fixture.evacuator.dev/scenario: cancel
    kubernetes.io/hostname: node-cancel-vm-dfdf949b8-r7nnt
    kubernetes.io/os: linux
    machine-controller/owned-by: b517328a-019f-42b4-8b5f-408edf4c17a4
    still: cancel
  name: node-cancel-vm-dfdf949b8-r7nnt
  uid: 375dc77c-5915-43db-862b-fc40b433769e
spec:
  providerID: kubevirt://cancel-vm-dfdf949b8-r7nnt
  taints:
  - effect: PreferNoSchedule
    key: evacuator.dev/evacuating
  - effect: NoSchedule
    key: node.kubernetes.io/unschedulable
    timeAdded: "2026-12-31T14:05:54Z"
  unschedulable: true
status:
  addresses:
  - address: 127.1.0.6
    type: InternalIP
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-31T14:05:52Z"
    lastTransitionTime: "2026-12-31T14:05:52Z"
    message: The node's VM must leave host cancel-host-1; see kubectl get evacuations
    reason: HostMustBeEmptied
    status: "True"
    type: Evacuating
  - lastHeartbeatTime: "2026-12-31T14:05:51Z"
    lastTransitionTime: "2026-12-31T14:05:51Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: 90d246d6-a557-4dc3-9566-c918f7e63077
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    lab.evacuator.dev/guest-of: command-vm-1
  creationTimestamp: "2026-12-31T14:05:55Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: command-vm
    fixture.evacuator.dev/scenario: command
    kubernetes.io/hostname: node-command-vm-1
    kubernetes.io/os: linux
    still: command
  name: node-command-vm-1
  uid: 5e13a2f6-6590-4008-849d-07313e3d6a6c
spec:
  providerID: kubevirt://command-vm-1
status:
  addresses:
  - address: 127.1.0.10
    type: InternalIP
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-31T14:05:55Z"
    lastTransitionTime: "2026-12-31T14:05:55Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: feab796a-debe-44ec-9cd4-4a0ebba8b76f
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    cluster.k8s.io/machine: kube-system/ended-vm-7fbc4f4979-5d9zs
    lab.evacuator.dev/guest-of: ended-vm-7fbc4f4979-5d9zs
  creationTimestamp: "2026-12-31T14:05:53Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: ended-vm
    fixture.evacuator.dev/scenario: ended
    kubernetes.io/hostname: node-ended-vm-7fbc4f4979-5d9zs
    kubernetes.io/os: linux
    machine-controller/owned-by: d3f43984-720c-48e2-9ee3-bf37c9d21e3b
    still: ended
  name: node-ended-vm-7fbc4f4979-5d9zs
  uid: 1b10cd58-b697-436d-9064-ece5412e46e9
spec:
  providerID: kubevirt://ended-vm-7fbc4f4979-5d9zs
status:
  addresses:
  - address: 127.1.0.8
    type: InternalIP
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-31T14:05:53Z"
    lastTransitionTime: "2026-12-31T14:05:53Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: 7735a686-41e7-4503-8caf-397b888a1e6a
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    cluster.k8s.io/machine: kube-system/hook-vm-6849f5c9c7-5cpkw
    evacuator.dev/changes: '{"namespace":"cluster-acme","vmi":"hook-vm-6849f5c9c7-5cpkw","vmiUID":"41cc9f47-e13a-4f49-af76-53d245240ae8","host":"hook-host-1","startedAt":"2026-12-31T14:05:47.953000Z","policy":"hook"}'
    lab.evacuator.dev/guest-of: hook-vm-6849f5c9c7-5cpkw
  creationTimestamp: "2026-12-31T14:05:47Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: hook-vm
    fixture.evacuator.dev/scenario: hook
    kubernetes.io/hostname: node-hook-vm-6849f5c9c7-5cpkw
    kubernetes.io/os: linux
    machine-controller/owned-by: 0e188608-cfc6-4586-b7d3-47473d6beedb
    still: hook
  name: node-hook-vm-6849f5c9c7-5cpkw
  uid: f9b14965-c294-4e19-b1db-f198c08895a9
spec:
  providerID: kubevirt://hook-vm-6849f5c9c7-5cpkw
  taints:
  - effect: PreferNoSchedule
    key: evacuator.dev/evacuating
status:
  addresses:
  - address: 127.1.0.3
    type: InternalIP
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-31T14:05:48Z"
    lastTransitionTime: "2026-12-31T14:05:48Z"
    message: The node's VM must leave host hook-host-1; see kubectl get evacuations
    reason: HostMustBeEmptied
    status: "True"
    type: Evacuating
  - lastHeartbeatTime: "2026-12-31T14:05:47Z"
    lastTransitionTime: "2026-12-31T14:05:47Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: 41cc9f47-e13a-4f49-af76-53d245240ae8
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    evacuator.dev/changes: '{"namespace":"cluster-acme","vmi":"migrate-vm-1","vmiUID":"ef717fa5-9fd4-4f2c-b2b3-fc8bdb73e1bf","host":"migrate-host-1","startedAt":"2026-12-31T14:05:46.092000Z","policy":"migrate"}'
    lab.evacuator.dev/guest-of: migrate-vm-1
  creationTimestamp: "2026-12-31T14:05:45Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: migrate-vm
    fixture.evacuator.dev/scenario: migrate
    kubernetes.io/hostname: node-migrate-vm-1
    kubernetes.io/os: linux
    still: migrate
  name: node-migrate-vm-1
  uid: bea6cdd2-c7fa-4f27-8094-026f09e28286
spec:
  providerID: kubevirt://migrate-vm-1
  taints:
  - effect: PreferNoSchedule
    key: evacuator.dev/evacuating
status:
  addresses:
  - address: 127.1.0.1
    type: InternalIP
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-31T14:05:46Z"
    lastTransitionTime: "2026-12-31T14:05:46Z"
    message: The node's VM must leave host migrate-host-1; see kubectl get evacuations
    reason: HostMustBeEmptied
    status: "True"
    type: Evacuating
  - lastHeartbeatTime: "2026-12-31T14:05:45Z"
    lastTransitionTime: "2026-12-31T14:05:45Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: ef717fa5-9fd4-4f2c-b2b3-fc8bdb73e1bf
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cluster.k8s.io/machine: kube-system/replace-vm-6b996fb64-cwz5p
    evacuator.dev/replaces: '{"namespace":"cluster-acme","vmi":"replace-vm-6b996fb64-p59kz","vmiUID":"8ad91a88-a763-41f0-9134-c8aaf5952333","host":"replace-host-1","startedAt":"2026-12-31T14:05:49.989000Z","noScaleDown":true}'
    lab.evacuator.dev/guest-of: replace-vm-6b996fb64-cwz5p
  creationTimestamp: "2026-12-31T14:05:51Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: replace-vm
    fixture.evacuator.dev/scenario: replace
    kubernetes.io/hostname: node-replace-vm-6b996fb64-cwz5p
    kubernetes.io/os: linux
    machine-controller/owned-by: 9c4e3353-8d3d-4fa8-b22b-b30d274d497b
    still: replace
  name: node-replace-vm-6b996fb64-cwz5p
  uid: 8e562bdf-043e-49eb-94d7-5742eb6b624d
spec:
  providerID: kubevirt://replace-vm-6b996fb64-cwz5p
status:
  addresses:
  - address: 127.1.0.7
    type: InternalIP
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-31T14:05:51Z"
    lastTransitionTime: "2026-12-31T14:05:51Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: b8a9462f-4eae-467e-8a01-aa9dd39f55db
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cluster.k8s.io/machine: kube-system/replace-vm-6b996fb64-p59kz
    evacuator.dev/changes: '{"namespace":"cluster-acme","vmi":"replace-vm-6b996fb64-p59kz","vmiUID":"8ad91a88-a763-41f0-9134-c8aaf5952333","host":"replace-host-1","startedAt":"2026-12-31T14:05:49.989000Z","policy":"replace","draining":true,"cordoned":true,"noScaleDown":true}'
    lab.evacuator.dev/guest-of: replace-vm-6b996fb64-p59kz
  creationTimestamp: "2026-12-31T14:05:49Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: replace-vm
    fixture.evacuator.dev/scenario: replace
    kubernetes.io/hostname: node-replace-vm-6b996fb64-p59kz
    kubernetes.io/os: linux
    machine-controller/owned-by: dbd2c857-78df-4b36-865c-297cb419c067
    still: replace
  name: node-replace-vm-6b996fb64-p59kz
  uid: e34cdf09-f55a-4f78-aaf3-792e227adc9c
spec:
  providerID: kubevirt://replace-vm-6b996fb64-p59kz
  taints:
  - effect: PreferNoSchedule
    key: evacuator.dev/evacuating
  - effect: NoSchedule
    key: node.kubernetes.io/unschedulable
    timeAdded: "2026-12-31T14:05:53Z"
  unschedulable: true
status:
  addresses:
  - address: 127.1.0.5
    type: InternalIP
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-31T14:05:50Z"
    lastTransitionTime: "2026-12-31T14:05:50Z"
    message: The node's VM must leave host replace-host-1; see kubectl get evacuations
    reason: HostMustBeEmptied
    status: "True"
    type: Evacuating
  - lastHeartbeatTime: "2026-12-31T14:05:49Z"
    lastTransitionTime: "2026-12-31T14:05:49Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: 8ad91a88-a763-41f0-9134-c8aaf5952333
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    evacuator.dev/changes: '{"namespace":"cluster-acme","vmi":"restart-vm-1","vmiUID":"43823f14-b59d-4fc4-b9a1-554a1dd0fca5","host":"restart-host-1","startedAt":"2026-12-31T14:05:47.203000Z","policy":"restart","draining":true,"cordoned":true,"restartFrom":"43823f14-b59d-4fc4-b9a1-554a1dd0fca5"}'
    lab.evacuator.dev/guest-of: restart-vm-1
  creationTimestamp: "2026-12-31T14:05:46Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: restart-vm
    fixture.evacuator.dev/scenario: restart
    kubernetes.io/hostname: node-restart-vm-1
    kubernetes.io/os: linux
    still: restart
  name: node-restart-vm-1
  uid: 7d5a9667-923d-48a7-b165-2bd7ab51f2a3
spec:
  providerID: kubevirt://restart-vm-1
  taints:
  - effect: PreferNoSchedule
    key: evacuator.dev/evacuating
  - effect: NoSchedule
    key: node.kubernetes.io/unschedulable
    timeAdded: "2026-12-31T14:05:48Z"
  - effect: NoSchedule
    key: node.kubernetes.io/unreachable
    timeAdded: "2026-12-31T14:05:49Z"
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    timeAdded: "2026-12-31T14:05:49Z"
  unschedulable: true
status:
  addresses:
  - address: 127.1.0.2
    type: InternalIP
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-31T14:05:47Z"
    lastTransitionTime: "2026-12-31T14:05:47Z"
    message: The node's VM must leave host restart-host-1; see kubectl get evacuations
    reason: HostMustBeEmptied
    status: "True"
    type: Evacuating
  - lastHeartbeatTime: "2026-12-31T14:05:49Z"
    lastTransitionTime: "2026-12-31T14:05:49Z"
    reason: NodeStatusUnknown
    status: Unknown
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: 43823f14-b59d-4fc4-b9a1-554a1dd0fca5
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-12-31T14:05:49Z"
  generation: 1
  labels:
    evacuator.dev/evacuation-uid: 4ac17d61-2743-4942-876c-fa16244d13d3
    evacuator.dev/hook: gate
  name: gate-3fbc81ba79
  namespace: default
  ownerReferences:
  - apiVersion: evacuator.dev/v1alpha1
    controller: true
    kind: Evacuation
    name: hook-vm-6849f5c9c7-5cpkw-1
    uid: 4ac17d61-2743-4942-876c-fa16244d13d3
  uid: 021ba4c5-1680-4304-b8f9-f1b6658de504
spec:
  containers:
  - image: gate
    imagePullPolicy: Always
    name: gate
    resources: {}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    volumeMounts:
    - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
      name: kube-api-access-6fkxc
      readOnly: true
  dnsPolicy: ClusterFirst
  enableServiceLinks: true
  nodeSelector:
    runs: nowhere
  preemptionPolicy: PreemptLowerPriority
  priority: 0
  restartPolicy: Never
  schedulerName: default-scheduler
  securityContext: {}
  serviceAccount: default
  serviceAccountName: default
  terminationGracePeriodSeconds: 30
  tolerations:
  - effect: NoExecute
    key: node.kubernetes.io/not-ready
    operator: Exists
    tolerationSeconds: 300
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    operator: Exists
    tolerationSeconds: 300
  volumes:
  - name: kube-api-access-6fkxc
    projected:
      defaultMode: 420
      sources:
      - serviceAccountToken:
          expirationSeconds: 3607
          path: token
      - configMap:
          items:
          - key: ca.crt
            path: ca.crt
          name: kube-root-ca.crt
      - downwardAPI:
          items:
          - fieldRef:
              apiVersion: v1
              fieldPath: metadata.namespace
            path: namespace
status:
  conditions:
  - lastProbeTime: null
    lastTransitionTime: "2026-12-31T14:05:49Z"
    message: '0/9 nodes are available: 3 node(s) were unschedulable, 6 node(s) didn''t
      match Pod''s node affinity/selector. preemption: 0/9 nodes are available: 9
      Preemption is not helpful for scheduling.'
    observedGeneration: 1
    reason: Unschedulable
    status: "False"
    type: PodScheduled
  phase: Pending
  qosClass: BestEffort
---
apiVersion: cluster.k8s.io/v1alpha1
kind: MachineDeployment
metadata:
  annotations:
    machinedeployment.clusters.k8s.io/revision: "1"
  creationTimestamp: "2026-12-31T14:05:50Z"
  finalizers:
  - foregroundDeletion
  generation: 3
  name: cancel-vm
  namespace: kube-system
  uid: e20bc143-7a60-4ef9-901f-89bac3bd1474
spec:
  minReadySeconds: 0
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 1
  selector:
    matchLabels:
      fixture.evacuator.dev/pool: cancel-vm
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        lab.evacuator.dev/migration-duration: 1h
        lab.evacuator.dev/node-name-prefix: node-
      creationTimestamp: null
      labels:
        fixture.evacuator.dev/pool: cancel-vm
        fixture.evacuator.dev/scenario: cancel
    spec:
      metadata:
        creationTimestamp: null
        labels:
          fixture.evacuator.dev/pool: cancel-vm
          fixture.evacuator.dev/scenario: cancel
          still: cancel
      providerSpec:
        value:
          nodeSelector:
            pool.fixture.evacuator.dev/cancel-vm: open
      versions:
        kubelet: ""
status:
  availableReplicas: 1
  observedGeneration: 3
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
---
apiVersion: cluster.k8s.io/v1alpha1
kind: MachineDeployment
metadata:
  annotations:
    machinedeployment.clusters.k8s.io/revision: "1"
  creationTimestamp: "2026-12-31T14:05:48Z"
  finalizers:
  - foregroundDeletion
  generation: 3
  name: ended-vm
  namespace: kube-system
  uid: 80eeb18f-e0f6-4e8e-9276-86620c00d5fb
spec:
  minReadySeconds: 0
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 1
  selector:
    matchLabels:
      fixture.evacuator.dev/pool: ended-vm
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        lab.evacuator.dev/migration-duration: 1h
        lab.evacuator.dev/node-name-prefix: node-
      creationTimestamp: null
      labels:
        fixture.evacuator.dev/pool: ended-vm
        fixture.evacuator.dev/scenario: ended
    spec:
      metadata:
        creationTimestamp: null
        labels:
          fixture.evacuator.dev/pool: ended-vm
          fixture.evacuator.dev/scenario: ended
          still: ended
      providerSpec:
        value:
          nodeSelector:
            pool.fixture.evacuator.dev/ended-vm: open
      versions:
        kubelet: ""
status:
  availableReplicas: 1
  observedGeneration: 3
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
---
apiVersion: cluster.k8s.io/v1alpha1
kind: MachineDeployment
metadata:
  annotations:
    machinedeployment.clusters.k8s.io/revision: "1"
  creationTimestamp: "2026-12-31T14:05:47Z"
  finalizers:
  - foregroundDeletion
  generation: 3
  name: hook-vm
  namespace: kube-system
  uid: 2ae15d70-e058-4fd5-8193-eb3818c810f8
spec:
  minReadySeconds: 0
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 1
  selector:
    matchLabels:
      fixture.evacuator.dev/pool: hook-vm
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        lab.evacuator.dev/migration-duration: 1h
        lab.evacuator.dev/node-name-prefix: node-
      creationTimestamp: null
      labels:
        fixture.evacuator.dev/pool: hook-vm
        fixture.evacuator.dev/scenario: hook
    spec:
      metadata:
        creationTimestamp: null
        labels:
          fixture.evacuator.dev/pool: hook-vm
          fixture.evacuator.dev/scenario: hook
          still: hook
      providerSpec:
        value:
          nodeSelector:
            pool.fixture.evacuator.dev/hook-vm: open
      versions:
        kubelet: ""
status:
  availableReplicas: 1
  observedGeneration: 3
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
---
apiVersion: cluster.k8s.io/v1alpha1
kind: MachineDeployment
metadata:
  annotations:
    machinedeployment.clusters.k8s.io/revision: "1"
  creationTimestamp: "2026-12-31T14:05:49Z"
  finalizers:
  - foregroundDeletion
  generation: 3
  name: replace-vm
  namespace: kube-system
  uid: 0fefe971-ac9b-4061-95c0-6df604308182
spec:
  minReadySeconds: 0
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 1
  selector:
    matchLabels:
      fixture.evacuator.dev/pool: replace-vm
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        lab.evacuator.dev/migration-duration: 1h
        lab.evacuator.dev/node-name-prefix: node-
      creationTimestamp: null
      labels:
        fixture.evacuator.dev/pool: replace-vm
        fixture.evacuator.dev/scenario: replace
    spec:
      metadata:
        creationTimestamp: null
        labels:
          fixture.evacuator.dev/pool: replace-vm
          fixture.evacuator.dev/scenario: replace
          still: replace
      providerSpec:
        value:
          nodeSelector:
            pool.fixture.evacuator.dev/replace-vm: open
      versions:
        kubelet: ""
status:
  availableReplicas: 1
  observedGeneration: 3
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
---
apiVersion: cluster.k8s.io/v1alpha1
kind: MachineSet
metadata:
  annotations:
    machinedeployment.clusters.k8s.io/desired-replicas: "1"
    machinedeployment.clusters.k8s.io/max-replicas: "2"
    machinedeployment.clusters.k8s.io/revision: "1"
  creationTimestamp: "2026-12-31T14:05:50Z"
  finalizers:
  - foregroundDeletion
  generation: 2
  labels:
    fixture.evacuator.dev/pool: cancel-vm
    fixture.evacuator.dev/scenario: cancel
    machine-template-hash: "898950564"
  name: cancel-vm-dfdf949b8
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineDeployment
    name: cancel-vm
    uid: e20bc143-7a60-4ef9-901f-89bac3bd1474
  uid: 5d3b795e-f075-4cfa-b5dd-0d1627383542
spec:
  replicas: 1
  selector:
    matchLabels:
      fixture.evacuator.dev/pool: cancel-vm
      machine-template-hash: "898950564"
  template:
    metadata:
      annotations:
        lab.evacuator.dev/migration-duration: 1h
        lab.evacuator.dev/node-name-prefix: node-
      creationTimestamp: null
      labels:
        fixture.evacuator.dev/pool: cancel-vm
        fixture.evacuator.dev/scenario: cancel
        machine-template-hash: "898950564"
    spec:
      metadata:
        creationTimestamp: null
        labels:
          fixture.evacuator.dev/pool: cancel-vm
          fixture.evacuator.dev/scenario: cancel
          still: cancel
      providerSpec:
        value:
          nodeSelector:
            pool.fixture.evacuator.dev/cancel-vm: open
      versions:
        kubelet: ""
status:
  availableReplicas: 1
  fullyLabeledReplicas: 1
  observedGeneration: 2
  readyReplicas: 1
  replicas: 1
---
apiVersion: cluster.k8s.io/v1alpha1
kind: MachineSet
metadata:
  annotations:
    machinedeployment.clusters.k8s.io/desired-replicas: "1"
    machinedeployment.clusters.k8s.io/max-replicas: "2"
    machinedeployment.clusters.k8s.io/revision: "1"
  creationTimestamp: "2026-12-31T14:05:48Z"
  finalizers:
  - foregroundDeletion
  generation: 2
  labels:
    fixture.evacuator.dev/pool: ended-vm
    fixture.evacuator.dev/scenario: ended
    machine-template-hash: "3967090535"
  name: ended-vm-7fbc4f4979
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineDeployment
    name: ended-vm
    uid: 80eeb18f-e0f6-4e8e-9276-86620c00d5fb
  uid: 77c807da-df19-48ed-a22b-8a9c59baf9a9
spec:
  replicas: 1
  selector:
    matchLabels:
      fixture.evacuator.dev/pool: ended-vm
      machine-template-hash: "3967090535"
  template:
    metadata:
      annotations:
        lab.evacuator.dev/migration-duration: 1h
        lab.evacuator.dev/node-name-prefix: node-
      creationTimestamp: null
      labels:
        fixture.evacuator.dev/pool: ended-vm
        fixture.evacuator.dev/scenario: ended
        machine-template-hash: "3967090535"
    spec:
      metadata:
        creationTimestamp: null
        labels:
          fixture.evacuator.dev/pool: ended-vm
          fixture.evacuator.dev/scenario: ended
          still: ended
      providerSpec:
        value:
          nodeSelector:
            pool.fixture.evacuator.dev/ended-vm: open
      versions:
        kubelet: ""
status:
  availableReplicas: 1
  fullyLabeledReplicas: 1
  observedGeneration: 2
  readyReplicas: 1
  replicas: 1
---
apiVersion: cluster.k8s.io/v1alpha1
kind: MachineSet
metadata:
  annotations:
    machinedeployment.clusters.k8s.io/desired-replicas: "1"
    machinedeployment.clusters.k8s.io/max-replicas: "2"
    machinedeployment.clusters.k8s.io/revision: "1"
  creationTimestamp: "2026-12-31T14:05:47Z"
  finalizers:
  - foregroundDeletion
  generation: 2
  labels:
    fixture.evacuator.dev/pool: hook-vm
    fixture.evacuator.dev/scenario: hook
    machine-template-hash: "2405917573"
  name: hook-vm-6849f5c9c7
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineDeployment
    name: hook-vm
    uid: 2ae15d70-e058-4fd5-8193-eb3818c810f8
  uid: 7091fd9d-86f6-4512-bfb1-6ea3e3ea0adc
spec:
  replicas: 1
  selector:
    matchLabels:
      fixture.evacuator.dev/pool: hook-vm
      machine-template-hash: "2405917573"
  template:
    metadata:
      annotations:
        lab.evacuator.dev/migration-duration: 1h
        lab.evacuator.dev/node-name-prefix: node-
      creationTimestamp: null
      labels:
        fixture.evacuator.dev/pool: hook-vm
        fixture.evacuator.dev/scenario: hook
        machine-template-hash: "2405917573"
    spec:
      metadata:
        creationTimestamp: null
        labels:
          fixture.evacuator.dev/pool: hook-vm
          fixture.evacuator.dev/scenario: hook
          still: hook
      providerSpec:
        value:
          nodeSelector:
            pool.fixture.evacuator.dev/hook-vm: open
      versions:
        kubelet: ""
status:
  availableReplicas: 1
  fullyLabeledReplicas: 1
  observedGeneration: 2
  readyReplicas: 1
  replicas: 1
---
apiVersion: cluster.k8s.io/v1alpha1
kind: MachineSet
metadata:
  annotations:
    machinedeployment.clusters.k8s.io/desired-replicas: "1"
    machinedeployment.clusters.k8s.io/max-replicas: "2"
    machinedeployment.clusters.k8s.io/revision: "1"
  creationTimestamp: "2026-12-31T14:05:49Z"
  finalizers:
  - foregroundDeletion
  generation: 2
  labels:
    fixture.evacuator.dev/pool: replace-vm
    fixture.evacuator.dev/scenario: replace
    machine-template-hash: "265529620"
  name: replace-vm-6b996fb64
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineDeployment
    name: replace-vm
    uid: 0fefe971-ac9b-4061-95c0-6df604308182
  uid: 60b46e77-7254-4fbd-906c-869e9af9e918
spec:
  replicas: 1
  selector:
    matchLabels:
      fixture.evacuator.dev/pool: replace-vm
      machine-template-hash: "265529620"
  template:
    metadata:
      annotations:
        lab.evacuator.dev/migration-duration: 1h
        lab.evacuator.dev/node-name-prefix: node-
      creationTimestamp: null
      labels:
        fixture.evacuator.dev/pool: replace-vm
        fixture.evacuator.dev/scenario: replace
        machine-template-hash: "265529620"
    spec:
      metadata:
        creationTimestamp: null
        labels:
          fixture.evacuator.dev/pool: replace-vm
          fixture.evacuator.dev/scenario: replace
          still: replace
      providerSpec:
        value:
          nodeSelector:
            pool.fixture.evacuator.dev/replace-vm: open
      versions:
        kubelet: ""
status:
  availableReplicas: 1
  fullyLabeledReplicas: 1
  observedGeneration: 2
  readyReplicas: 1
  replicas: 1
---
apiVersion: cluster.k8s.io/v1alpha1
kind: Machine
metadata:
  annotations:
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T14:05:52Z"
  finalizers:
  - machine-delete-finalizer
  - machine-node-delete-finalizer
  generateName: cancel-vm-dfdf949b8-
  generation: 2
  labels:
    fixture.evacuator.dev/pool: cancel-vm
    fixture.evacuator.dev/scenario: cancel
    machine-template-hash: "898950564"
  name: cancel-vm-dfdf949b8-88gt9
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineSet
    name: cancel-vm-dfdf949b8
    uid: 5d3b795e-f075-4cfa-b5dd-0d1627383542
  uid: 30ae4a51-2905-44f1-978a-2e2721ffec98
spec:
  metadata:
    creationTimestamp: null
    labels:
      fixture.evacuator.dev/pool: cancel-vm
      fixture.evacuator.dev/scenario: cancel
      still: cancel
  providerSpec:
    value:
      nodeSelector:
        pool.fixture.evacuator.dev/cancel-vm: open
  versions:
    kubelet: ""
status:
  conditions:
  - status: "True"
    type: Ready
  nodeRef:
    apiVersion: v1
    kind: Node
    name: node-cancel-vm-dfdf949b8-88gt9
    uid: c1db2372-4b50-4ddc-a6c0-0365bb3409d2
---
apiVersion: cluster.k8s.io/v1alpha1
kind: Machine
metadata:
  annotations:
    evacuator.dev/detached: '{"namespace":"cluster-acme","vmi":"cancel-vm-dfdf949b8-r7nnt","vmiUID":"90d246d6-a557-4dc3-9566-c918f7e63077","host":"cancel-host-1","startedAt":"2026-12-31T14:05:52.211000Z","hash":"898950564","at":"2026-12-31T14:05:52.860000Z","newcomers":{"from":"2026-12-31T14:05:50Z","except":["cancel-vm-dfdf949b8-r7nnt"]}}'
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T14:05:50Z"
  finalizers:
  - machine-delete-finalizer
  - machine-node-delete-finalizer
  generateName: cancel-vm-dfdf949b8-
  generation: 2
  labels:
    fixture.evacuator.dev/pool: cancel-vm
    fixture.evacuator.dev/scenario: cancel
  name: cancel-vm-dfdf949b8-r7nnt
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineSet
    name: cancel-vm-dfdf949b8
    uid: 5d3b795e-f075-4cfa-b5dd-0d1627383542
  uid: b517328a-019f-42b4-8b5f-408edf4c17a4
spec:
  metadata:
    creationTimestamp: null
    labels:
      fixture.evacuator.dev/pool: cancel-vm
      fixture.evacuator.dev/scenario: cancel
      still: cancel
  providerSpec:
    value:
      nodeSelector:
        pool.fixture.evacuator.dev/cancel-vm: open
  versions:
    kubelet: ""
status:
  conditions:
  - status: "True"
    type: Ready
  nodeRef:
    apiVersion: v1
    kind: Node
    name: node-cancel-vm-dfdf949b8-r7nnt
    uid: 375dc77c-5915-43db-862b-fc40b433769e
---
apiVersion: cluster.k8s.io/v1alpha1
kind: Machine
metadata:
  annotations:
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T14:05:52Z"
  finalizers:
  - machine-delete-finalizer
  - machine-node-delete-finalizer
  generateName: ended-vm-7fbc4f4979-
  generation: 2
  labels:
    fixture.evacuator.dev/pool: ended-vm
    fixture.evacuator.dev/scenario: ended
    machine-template-hash: "3967090535"
  name: ended-vm-7fbc4f4979-5d9zs
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineSet
    name: ended-vm-7fbc4f4979
    uid: 77c807da-df19-48ed-a22b-8a9c59baf9a9
  uid: d3f43984-720c-48e2-9ee3-bf37c9d21e3b
spec:
  metadata:
    creationTimestamp: null
    labels:
      fixture.evacuator.dev/pool: ended-vm
      fixture.evacuator.dev/scenario: ended
      still: ended
  providerSpec:
    value:
      nodeSelector:
        pool.fixture.evacuator.dev/ended-vm: open
  versions:
    kubelet: ""
status:
  conditions:
  - status: "True"
    type: Ready
  nodeRef:
    apiVersion: v1
    kind: Node
    name: node-ended-vm-7fbc4f4979-5d9zs
    uid: 1b10cd58-b697-436d-9064-ece5412e46e9
---
apiVersion: cluster.k8s.io/v1alpha1
kind: Machine
metadata:
  annotations:
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T14:05:47Z"
  finalizers:
  - machine-delete-finalizer
  - machine-node-delete-finalizer
  generateName: hook-vm-6849f5c9c7-
  generation: 2
  labels:
    fixture.evacuator.dev/pool: hook-vm
    fixture.evacuator.dev/scenario: hook
    machine-template-hash: "2405917573"
  name: hook-vm-6849f5c9c7-5cpkw
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineSet
    name: hook-vm-6849f5c9c7
    uid: 7091fd9d-86f6-4512-bfb1-6ea3e3ea0adc
  uid: 0e188608-cfc6-4586-b7d3-47473d6beedb
spec:
  metadata:
    creationTimestamp: null
    labels:
      fixture.evacuator.dev/pool: hook-vm
      fixture.evacuator.dev/scenario: hook
      still: hook
  providerSpec:
    value:
      nodeSelector:
        pool.fixture.evacuator.dev/hook-vm: open
  versions:
    kubelet: ""
status:
  conditions:
  - status: "True"
    type: Ready
  nodeRef:
    apiVersion: v1
    kind: Node
    name: node-hook-vm-6849f5c9c7-5cpkw
    uid: f9b14965-c294-4e19-b1db-f198c08895a9
---
apiVersion: cluster.k8s.io/v1alpha1
kind: Machine
metadata:
  annotations:
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T14:05:50Z"
  finalizers:
  - machine-delete-finalizer
  - machine-node-delete-finalizer
  generateName: replace-vm-6b996fb64-
  generation: 2
  labels:
    fixture.evacuator.dev/pool: replace-vm
    fixture.evacuator.dev/scenario: replace
    machine-template-hash: "265529620"
  name: replace-vm-6b996fb64-cwz5p
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineSet
    name: replace-vm-6b996fb64
    uid: 60b46e77-7254-4fbd-906c-869e9af9e918
  uid: 9c4e3353-8d3d-4fa8-b22b-b30d274d497b
spec:
  metadata:
    creationTimestamp: null
    labels:
      fixture.evacuator.dev/pool: replace-vm
      fixture.evacuator.dev/scenario: replace
      still: replace
  providerSpec:
    value:
      nodeSelector:
        pool.fixture.evacuator.dev/replace-vm: open
  versions:
    kubelet: ""
status:
  conditions:
  - status: "True"
    type: Ready
  nodeRef:
    apiVersion: v1
    kind: Node
    name: node-replace-vm-6b996fb64-cwz5p
    uid: 8e562bdf-043e-49eb-94d7-5742eb6b624d
---
apiVersion: cluster.k8s.io/v1alpha1
kind: Machine
metadata:
  annotations:
    evacuator.dev/detached: '{"namespace":"cluster-acme","vmi":"replace-vm-6b996fb64-p59kz","vmiUID":"8ad91a88-a763-41f0-9134-c8aaf5952333","host":"replace-host-1","startedAt":"2026-12-31T14:05:49.989000Z","hash":"265529620","at":"2026-12-31T14:05:50.875000Z","newcomers":{"from":"2026-12-31T14:05:49Z","except":["replace-vm-6b996fb64-p59kz"]}}'
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T14:05:49Z"
  finalizers:
  - machine-delete-finalizer
  - machine-node-delete-finalizer
  generateName: replace-vm-6b996fb64-
  generation: 2
  labels:
    fixture.evacuator.dev/pool: replace-vm
    fixture.evacuator.dev/scenario: replace
  name: replace-vm-6b996fb64-p59kz
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineSet
    name: replace-vm-6b996fb64
    uid: 60b46e77-7254-4fbd-906c-869e9af9e918
  uid: dbd2c857-78df-4b36-865c-297cb419c067
spec:
  metadata:
    creationTimestamp: null
    labels:
      fixture.evacuator.dev/pool: replace-vm
      fixture.evacuator.dev/scenario: replace
      still: replace
  providerSpec:
    value:
      nodeSelector:
        pool.fixture.evacuator.dev/replace-vm: open
  versions:
    kubelet: ""
status:
  conditions:
  - status: "True"
    type: Ready
  nodeRef:
    apiVersion: v1
    kind: Node
    name: node-replace-vm-6b996fb64-p59kz
    uid: e34cdf09-f55a-4f78-aaf3-792e227adc9c
