apiVersion: evacuator.dev/v1alpha1
kind: EvacuationPolicy
metadata:
  creationTimestamp: "2026-12-31T04:04:40Z"
  generation: 1
  labels:
    usercluster.evacuator.dev/name: acme
    usercluster.evacuator.dev/namespace: cluster-acme
  name: cancel
  uid: 962e0231-abea-4310-8ac6-1f81240ce1e9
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
  - lastTransitionTime: "2026-12-31T04:04:42Z"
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
  creationTimestamp: "2026-12-31T04:04:40Z"
  generation: 1
  labels:
    usercluster.evacuator.dev/name: acme
    usercluster.evacuator.dev/namespace: cluster-acme
  name: ended
  uid: c2fd5f63-c514-4505-a5b2-80a2ce299f82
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
  - lastTransitionTime: "2026-12-31T04:04:42Z"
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
  creationTimestamp: "2026-12-31T04:04:40Z"
  generation: 1
  labels:
    usercluster.evacuator.dev/name: acme
    usercluster.evacuator.dev/namespace: cluster-acme
  name: hook
  uid: 25b5881c-5d33-4224-9842-bab1cfc7e42f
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
  - lastTransitionTime: "2026-12-31T04:04:42Z"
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
  creationTimestamp: "2026-12-31T04:04:40Z"
  generation: 1
  labels:
    usercluster.evacuator.dev/name: acme
    usercluster.evacuator.dev/namespace: cluster-acme
  name: migrate
  uid: 0a45cbf5-75c9-44d0-a9c2-e7d3ecf896b6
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
  - lastTransitionTime: "2026-12-31T04:04:42Z"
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
  creationTimestamp: "2026-12-31T04:04:40Z"
  generation: 1
  labels:
    usercluster.evacuator.dev/name: acme
    usercluster.evacuator.dev/namespace: cluster-acme
  name: replace
  uid: 2f340375-f0f5-462f-9745-59b47de97521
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
  - lastTransitionTime: "2026-12-31T04:04:42Z"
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
  creationTimestamp: "2026-12-31T04:04:40Z"
  generation: 1
  labels:
    usercluster.evacuator.dev/name: acme
    usercluster.evacuator.dev/namespace: cluster-acme
  name: restart
  uid: 904fd78d-daf4-4837-a3ae-4278b0c0efc3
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
  - lastTransitionTime: "2026-12-31T04:04:42Z"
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
  creationTimestamp: "2026-12-31T04:04:45Z"
  generation: 1
  name: cancel-vm-dfdf949b8-nvv84-1
  uid: 87398ea2-6788-411d-9ecb-dc8bc9e0eb84
spec:
  host: cancel-host-1
  startedAt: "2026-12-31T04:04:45.383000Z"
  vmi:
    name: cancel-vm-dfdf949b8-nvv84
    namespace: cluster-acme
    uid: 89cf58ca-b7c2-475d-8d03-d8e37bbfe3d5
status:
  blocker:
    message: PodDisruptionBudget default/cancel-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/cancel-database-54c6d8dd85-bwwr5;
      relax it or add replicas
    reason: PDBNeverAllows
    since: "2026-12-31T04:04:47Z"
  bootID: 89cf58ca-b7c2-475d-8d03-d8e37bbfe3d5
  claimed: true
  conditions:
  - lastTransitionTime: "2026-12-31T04:04:45Z"
    message: PodDisruptionBudget default/cancel-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/cancel-database-54c6d8dd85-bwwr5;
      relax it or add replicas
    observedGeneration: 1
    reason: PDBNeverAllows
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T04:04:47Z"
    message: PodDisruptionBudget default/cancel-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/cancel-database-54c6d8dd85-bwwr5;
      relax it or add replicas
    observedGeneration: 1
    reason: PDBNeverAllows
    status: "True"
    type: Stalled
  - lastTransitionTime: "2026-12-31T04:04:45Z"
    message: PodDisruptionBudget default/cancel-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/cancel-database-54c6d8dd85-bwwr5;
      relax it or add replicas
    observedGeneration: 1
    reason: PDBNeverAllows
    status: "True"
    type: Undrainable
  deadline: "2026-12-31T10:04:45Z"
  forceAt: "2026-12-31T10:04:45Z"
  hookLabels:
    machine:
      fixture.evacuator.dev/pool: cancel-vm
      fixture.evacuator.dev/scenario: cancel
      machine-template-hash: "898950564"
    node:
      beta.kubernetes.io/os: linux
      fixture.evacuator.dev/pool: cancel-vm
      fixture.evacuator.dev/scenario: cancel
      kubernetes.io/hostname: node-cancel-vm-dfdf949b8-nvv84
      kubernetes.io/os: linux
      machine-controller/owned-by: 611d6ea8-1ee4-4ae3-bdd4-9b57a6c9ddf8
      still: cancel
    vmi:
      cluster.x-k8s.io/cluster-name: acme
      cluster.x-k8s.io/role: worker
      fixture.evacuator.dev/pool: cancel-vm
      fixture.evacuator.dev/scenario: cancel
      kubermatic.k8c.io/cluster-id: acme
      kubermatic.k8c.io/project-id: project-of-acme
      kubevirt.io/nodeName: cancel-host-1
      kubevirt.io/vm: cancel-vm-dfdf949b8-nvv84
      machine-template-hash: "898950564"
      md: cancel-vm
  machine:
    name: cancel-vm-dfdf949b8-nvv84
    namespace: kube-system
    uid: 611d6ea8-1ee4-4ae3-bdd4-9b57a6c9ddf8
  node:
    name: node-cancel-vm-dfdf949b8-nvv84
    uid: e414aa42-b032-46a7-b95c-b186cb8c777a
  passedOver:
  - message: 'the VMI is not live-migratable: "DisksNotLiveMigratable"'
    strategy: Migrate
  phase: Draining
  policy: cancel
  pool: MachineDeployment/cancel-vm
  replacementNode: node-cancel-vm-dfdf949b8-nnmjd
  source: Request
  steps:
  - name: Notified
    time: "2026-12-31T04:04:45.555000Z"
  - name: DetachTried
    time: "2026-12-31T04:04:45.555000Z"
  - name: Detached
    time: "2026-12-31T04:04:45.857000Z"
  - name: Replaced
    time: "2026-12-31T04:04:46.800000Z"
  - name: Cordoned
    time: "2026-12-31T04:04:47.408000Z"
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
  creationTimestamp: "2026-12-31T04:04:49Z"
  generation: 1
  name: ended-vm-7fbc4f4979-6ghf8-1
  uid: 096142b8-05c5-4222-afce-59193e290d30
spec:
  host: ended-host-1
  startedAt: "2026-12-31T04:04:49.075000Z"
  vmi:
    name: ended-vm-7fbc4f4979-6ghf8
    namespace: cluster-acme
    uid: 063f732f-4f31-46fe-af83-511b4ab198a9
status:
  bootID: 063f732f-4f31-46fe-af83-511b4ab198a9
  conditions:
  - lastTransitionTime: "2026-12-31T04:04:52Z"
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
      kubernetes.io/hostname: node-ended-vm-7fbc4f4979-6ghf8
      kubernetes.io/os: linux
      machine-controller/owned-by: 9b8326c0-6b99-43c9-b22d-44f82e7d42cd
      still: ended
    vmi:
      cluster.x-k8s.io/cluster-name: acme
      cluster.x-k8s.io/role: worker
      fixture.evacuator.dev/pool: ended-vm
      fixture.evacuator.dev/scenario: ended
      kubermatic.k8c.io/cluster-id: acme
      kubermatic.k8c.io/project-id: project-of-acme
      kubevirt.io/nodeName: ended-host-1
      kubevirt.io/vm: ended-vm-7fbc4f4979-6ghf8
      machine-template-hash: "3967090535"
      md: ended-vm
  hooks:
  - done: true
    name: note
    resources:
    - created: true
      kind: ConfigMap
      name: note-99ef8814de
      state: Succeeded
    startedAt: "2026-12-31T04:04:50.395000Z"
    state: Succeeded
    when: BeforeDrain
  machine:
    name: ended-vm-7fbc4f4979-6ghf8
    namespace: kube-system
    uid: 9b8326c0-6b99-43c9-b22d-44f82e7d42cd
  node:
    name: node-ended-vm-7fbc4f4979-6ghf8
    uid: 2ba350e7-7b59-4c3f-bad8-077d3fcb59ff
  outcome: Deleted
  phase: Succeeded
  policy: ended
  pool: MachineDeployment/ended-vm
  source: HostDrain
  steps:
  - name: Notified
    time: "2026-12-31T04:04:49.275000Z"
  - name: Cordoned
    time: "2026-12-31T04:04:50.755000Z"
  - name: Drained
    time: "2026-12-31T04:04:50.755000Z"
  - name: Deleted
    time: "2026-12-31T04:04:50.755000Z"
  - name: LeftHost
    time: "2026-12-31T04:04:51.674000Z"
  - name: Finished
    time: "2026-12-31T04:04:52.008000Z"
  strategy: Delete
---
apiVersion: evacuator.dev/v1alpha1
kind: Evacuation
metadata:
  creationTimestamp: "2026-12-31T04:04:48Z"
  generation: 1
  name: hook-vm-6849f5c9c7-n7r2p-1
  uid: 56825dfa-c595-4c7a-9b2f-2a4af5a79acd
spec:
  host: hook-host-1
  startedAt: "2026-12-31T04:04:48.216000Z"
  vmi:
    name: hook-vm-6849f5c9c7-n7r2p
    namespace: cluster-acme
    uid: 79b13879-48e7-467e-b56f-58bbd059f1a9
status:
  blocker:
    message: 'Waiting for hook gate: Pod gate-ec7e30143c: it has not completed'
    reason: HookRunning
    since: "2026-12-31T04:04:49Z"
    until: "2026-12-31T04:14:50Z"
  bootID: 79b13879-48e7-467e-b56f-58bbd059f1a9
  claimed: true
  conditions:
  - lastTransitionTime: "2026-12-31T04:04:48Z"
    message: 'Waiting for hook gate: Pod gate-ec7e30143c: it has not completed'
    observedGeneration: 1
    reason: HookRunning
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T04:04:48Z"
    message: 'Waiting for hook gate: Pod gate-ec7e30143c: it has not completed'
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
      kubernetes.io/hostname: node-hook-vm-6849f5c9c7-n7r2p
      kubernetes.io/os: linux
      machine-controller/owned-by: fdd40b99-5622-4c59-a1de-0ddb9420d8a3
      still: hook
    vmi:
      cluster.x-k8s.io/cluster-name: acme
      cluster.x-k8s.io/role: worker
      fixture.evacuator.dev/pool: hook-vm
      fixture.evacuator.dev/scenario: hook
      kubermatic.k8c.io/cluster-id: acme
      kubermatic.k8c.io/project-id: project-of-acme
      kubevirt.io/nodeName: hook-host-1
      kubevirt.io/vm: hook-vm-6849f5c9c7-n7r2p
      machine-template-hash: "2405917573"
      md: hook-vm
  hooks:
  - message: 'Pod gate-ec7e30143c: it has not completed'
    name: gate
    resources:
    - created: true
      kind: Pod
      message: it has not completed
      name: gate-ec7e30143c
      state: Running
      status:
        conditions:
        - lastProbeTime: null
          lastTransitionTime: "2026-12-31T04:04:49Z"
          message: '0/9 nodes are available: 3 node(s) were unschedulable, 6 node(s)
            didn''t match Pod''s node affinity/selector. preemption: 0/9 nodes are
            available: 9 Preemption is not helpful for scheduling.'
          observedGeneration: 1
          reason: Unschedulable
          status: "False"
          type: PodScheduled
        phase: Pending
        qosClass: BestEffort
    startedAt: "2026-12-31T04:04:49.482000Z"
    state: Running
    when: BeforeDrain
  machine:
    name: hook-vm-6849f5c9c7-n7r2p
    namespace: kube-system
    uid: fdd40b99-5622-4c59-a1de-0ddb9420d8a3
  node:
    name: node-hook-vm-6849f5c9c7-n7r2p
    uid: 54f8508e-e8ab-4f7d-b994-47387d5d6605
  phase: Waiting
  policy: hook
  pool: MachineDeployment/hook-vm
  source: HostDrain
  steps:
  - name: Notified
    time: "2026-12-31T04:04:48.292000Z"
  strategy: Delete
---
apiVersion: evacuator.dev/v1alpha1
kind: Evacuation
metadata:
  creationTimestamp: "2026-12-31T04:04:46Z"
  generation: 1
  name: migrate-vm-1-1
  uid: 7b7f7293-5aa3-49cf-865c-d5ceb5a504f0
spec:
  host: migrate-host-1
  startedAt: "2026-12-31T04:04:46.357000Z"
  vmi:
    name: migrate-vm-1
    namespace: cluster-acme
    uid: 0a470e9b-4384-4a13-8fc7-815b9c1f1fd3
status:
  blocker:
    message: Migration evacuator-e9b1e76139-1 is Running
    reason: MigrationInProgress
    since: "2026-12-31T04:04:47Z"
    until: "2026-12-31T04:19:48Z"
  bootID: 0a470e9b-4384-4a13-8fc7-815b9c1f1fd3
  conditions:
  - lastTransitionTime: "2026-12-31T04:04:46Z"
    message: Migration evacuator-e9b1e76139-1 is Running
    observedGeneration: 1
    reason: MigrationInProgress
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T04:04:46Z"
    message: Migration evacuator-e9b1e76139-1 is Running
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
    name: evacuator-e9b1e76139-1
    number: 1
    seen: true
    startedAt: "2026-12-31T04:04:46.474000Z"
  node:
    name: node-migrate-vm-1
    uid: 0ad2d7f7-c9cc-46b7-bf78-13e96807d561
  phase: Migrating
  policy: migrate
  pool: EvacuationPolicy/migrate
  source: HostDrain
  steps:
  - name: Notified
    time: "2026-12-31T04:04:46.474000Z"
  - name: MigrationStarted
    time: "2026-12-31T04:04:46.474000Z"
  - name: MigrationDequeued
    time: "2026-12-31T04:04:47.174000Z"
  strategy: Migrate
---
apiVersion: evacuator.dev/v1alpha1
kind: Evacuation
metadata:
  creationTimestamp: "2026-12-31T04:04:44Z"
  generation: 1
  name: replace-vm-6b996fb64-pkwnz-1
  uid: 00c1b165-ad0f-4766-b5fe-a25d82b76e5a
spec:
  host: replace-host-1
  startedAt: "2026-12-31T04:04:44.367000Z"
  vmi:
    name: replace-vm-6b996fb64-pkwnz
    namespace: cluster-acme
    uid: d2b4184b-8db6-4686-b836-643e4d592bfe
status:
  blocker:
    message: PodDisruptionBudget default/replace-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/replace-database-7956cddbcf-9x757;
      relax it or add replicas
    reason: PDBNeverAllows
    since: "2026-12-31T04:04:45Z"
  bootID: d2b4184b-8db6-4686-b836-643e4d592bfe
  claimed: true
  conditions:
  - lastTransitionTime: "2026-12-31T04:04:44Z"
    message: PodDisruptionBudget default/replace-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/replace-database-7956cddbcf-9x757;
      relax it or add replicas
    observedGeneration: 1
    reason: PDBNeverAllows
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T04:04:45Z"
    message: PodDisruptionBudget default/replace-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/replace-database-7956cddbcf-9x757;
      relax it or add replicas
    observedGeneration: 1
    reason: PDBNeverAllows
    status: "True"
    type: Stalled
  - lastTransitionTime: "2026-12-31T04:04:44Z"
    message: PodDisruptionBudget default/replace-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/replace-database-7956cddbcf-9x757;
      relax it or add replicas
    observedGeneration: 1
    reason: PDBNeverAllows
    status: "True"
    type: Undrainable
  deadline: "2026-12-31T06:04:45Z"
  hookLabels:
    machine:
      fixture.evacuator.dev/pool: replace-vm
      fixture.evacuator.dev/scenario: replace
      machine-template-hash: "265529620"
    node:
      beta.kubernetes.io/os: linux
      fixture.evacuator.dev/pool: replace-vm
      fixture.evacuator.dev/scenario: replace
      kubernetes.io/hostname: node-replace-vm-6b996fb64-pkwnz
      kubernetes.io/os: linux
      machine-controller/owned-by: 88b4b19b-766b-4224-aec8-6fb7a9139371
      still: replace
    vmi:
      cluster.x-k8s.io/cluster-name: acme
      cluster.x-k8s.io/role: worker
      fixture.evacuator.dev/pool: replace-vm
      fixture.evacuator.dev/scenario: replace
      kubermatic.k8c.io/cluster-id: acme
      kubermatic.k8c.io/project-id: project-of-acme
      kubevirt.io/nodeName: replace-host-1
      kubevirt.io/vm: replace-vm-6b996fb64-pkwnz
      machine-template-hash: "265529620"
      md: replace-vm
  machine:
    name: replace-vm-6b996fb64-pkwnz
    namespace: kube-system
    uid: 88b4b19b-766b-4224-aec8-6fb7a9139371
  node:
    name: node-replace-vm-6b996fb64-pkwnz
    uid: e9b621be-a7fe-483f-b6ca-467656acd817
  phase: Draining
  policy: replace
  pool: MachineDeployment/replace-vm
  replacementNode: node-replace-vm-6b996fb64-rpqzc
  source: HostDrain
  steps:
  - name: Notified
    time: "2026-12-31T04:04:44.469000Z"
  - name: DetachTried
    time: "2026-12-31T04:04:44.469000Z"
  - name: Detached
    time: "2026-12-31T04:04:44.733000Z"
  - name: Replaced
    time: "2026-12-31T04:04:45.582000Z"
  - name: Cordoned
    time: "2026-12-31T04:04:45.882000Z"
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
  creationTimestamp: "2026-12-31T04:04:47Z"
  generation: 1
  name: restart-vm-1-1
  uid: 8a1370eb-a319-46d4-ac76-ec4c205dceca
spec:
  host: restart-host-1
  startedAt: "2026-12-31T04:04:47.333000Z"
  vmi:
    name: restart-vm-1
    namespace: cluster-acme
    uid: f7a3059e-8be1-4ae1-b511-436d28e8be74
status:
  blocker:
    message: The VMI has left host restart-host-1; waiting for its Node to be Ready
      with a new boot ID
    reason: NodeRestarting
    since: "2026-12-31T04:04:50Z"
  bootID: f7a3059e-8be1-4ae1-b511-436d28e8be74
  claimed: true
  conditions:
  - lastTransitionTime: "2026-12-31T04:04:47Z"
    message: The VMI has left host restart-host-1; waiting for its Node to be Ready
      with a new boot ID
    observedGeneration: 1
    reason: NodeRestarting
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-31T04:04:47Z"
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
    uid: c7a2fccc-047c-457d-9885-e2fd844edb39
  phase: Restarting
  policy: restart
  pool: EvacuationPolicy/restart
  source: HostDrain
  steps:
  - name: Notified
    time: "2026-12-31T04:04:47.564000Z"
  - name: Cordoned
    time: "2026-12-31T04:04:48.900000Z"
  - name: Drained
    time: "2026-12-31T04:04:48.900000Z"
  - name: Deleted
    time: "2026-12-31T04:04:49.161000Z"
  - name: LeftHost
    time: "2026-12-31T04:04:50.093000Z"
  strategy: Restart
---
apiVersion: evacuator.dev/v1alpha1
kind: EvacuationHook
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"evacuator.dev/v1alpha1","kind":"EvacuationHook","metadata":{"annotations":{},"name":"note"},"spec":{"nodeSelector":{"matchLabels":{"still":"ended"}},"resources":[{"apiVersion":"v1","data":{"ticket":"{{ .Values.ticket.id }}"},"kind":"ConfigMap"}],"serviceAccount":{"name":"default","namespace":"default"},"values":{"ticket":{"id":"CHG-1"}},"when":"BeforeDrain"}}
  creationTimestamp: "2026-12-31T04:04:43Z"
  generation: 1
  name: note
  uid: d78d88f9-cee2-4ebb-b319-ba1d0829eadc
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
  - lastTransitionTime: "2026-12-31T04:04:44Z"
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
    cluster.k8s.io/machine: kube-system/cancel-vm-dfdf949b8-nnmjd
    evacuator.dev/replaces: '{"namespace":"cluster-acme","vmi":"cancel-vm-dfdf949b8-nvv84","vmiUID":"89cf58ca-b7c2-475d-8d03-d8e37bbfe3d5","host":"cancel-host-1","startedAt":"2026-12-31T04:04:45.383000Z","noScaleDown":true}'
    lab.evacuator.dev/guest-of: cancel-vm-dfdf949b8-nnmjd
  creationTimestamp: "2026-12-31T04:04:46Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: cancel-vm
    fixture.evacuator.dev/scenario: cancel
    kubernetes.io/hostname: node-cancel-vm-dfdf949b8-nnmjd
    kubernetes.io/os: linux
    machine-controller/owned-by: 6f334448-9124-4c9c-bf18-dd2bf4215d14
    still: cancel
  name: node-cancel-vm-dfdf949b8-nnmjd
  uid: e91f2b7a-7182-479f-83f5-af1017625e33
spec:
  providerID: kubevirt://cancel-vm-dfdf949b8-nnmjd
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
  - lastHeartbeatTime: "2026-12-31T04:04:46Z"
    lastTransitionTime: "2026-12-31T04:04:46Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: ed94b46d-04e6-4902-bb31-82dee0c50d99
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
    cluster.k8s.io/machine: kube-system/cancel-vm-dfdf949b8-nvv84
    evacuator.dev/changes: '{"namespace":"cluster-acme","vmi":"cancel-vm-dfdf949b8-nvv84","vmiUID":"89cf58ca-b7c2-475d-8d03-d8e37bbfe3d5","host":"cancel-host-1","startedAt":"2026-12-31T04:04:45.383000Z","policy":"cancel","draining":true,"cordoned":true,"noScaleDown":true}'
    lab.evacuator.dev/guest-of: cancel-vm-dfdf949b8-nvv84
  creationTimestamp: "2026-12-31T04:04:44Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: cancel-vm
    fixture.evacuator.dev/scenario: cancel
    kubernetes.io/hostname: node-cancel-vm-dfdf949b8-nvv84
    kubernetes.io/os: linux
    machine-controller/owned-by: 611d6ea8-1ee4-4ae3-bdd4-9b57a6c9ddf8
    still: cancel
  name: node-cancel-vm-dfdf949b8-nvv84
  uid: e414aa42-b032-46a7-b95c-b186cb8c777a
spec:
  providerID: kubevirt://cancel-vm-dfdf949b8-nvv84
  taints:
  - effect: PreferNoSchedule
    key: evacuator.dev/evacuating
  - effect: NoSchedule
    key: node.kubernetes.io/unschedulable
    timeAdded: "2026-12-31T04:04:47Z"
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
  - lastHeartbeatTime: "2026-12-31T04:04:45Z"
    lastTransitionTime: "2026-12-31T04:04:45Z"
    message: The node's VM must leave host cancel-host-1; see kubectl get evacuations
    reason: HostMustBeEmptied
    status: "True"
    type: Evacuating
  - lastHeartbeatTime: "2026-12-31T04:04:44Z"
    lastTransitionTime: "2026-12-31T04:04:44Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: 89cf58ca-b7c2-475d-8d03-d8e37bbfe3d5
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
  creationTimestamp: "2026-12-31T04:04:51Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: command-vm
    fixture.evacuator.dev/scenario: command
    kubernetes.io/hostname: node-command-vm-1
    kubernetes.io/os: linux
    still: command
  name: node-command-vm-1
  uid: 9219ca86-b522-430d-afb7-6b7519b04c86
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
  - lastHeartbeatTime: "2026-12-31T04:04:51Z"
    lastTransitionTime: "2026-12-31T04:04:51Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: 9268c651-7d15-4dba-a539-6d898cb4642b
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
    cluster.k8s.io/machine: kube-system/ended-vm-7fbc4f4979-fpfpj
    lab.evacuator.dev/guest-of: ended-vm-7fbc4f4979-fpfpj
  creationTimestamp: "2026-12-31T04:04:51Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: ended-vm
    fixture.evacuator.dev/scenario: ended
    kubernetes.io/hostname: node-ended-vm-7fbc4f4979-fpfpj
    kubernetes.io/os: linux
    machine-controller/owned-by: d47f09a0-9b38-441b-98e4-e2be2ab653cd
    still: ended
  name: node-ended-vm-7fbc4f4979-fpfpj
  uid: 01ee7642-cfbd-4d86-b7ba-c78bccb2f7e4
spec:
  providerID: kubevirt://ended-vm-7fbc4f4979-fpfpj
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
  - lastHeartbeatTime: "2026-12-31T04:04:51Z"
    lastTransitionTime: "2026-12-31T04:04:51Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: a097c9bf-0289-4153-8790-838cec2095f7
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
    cluster.k8s.io/machine: kube-system/hook-vm-6849f5c9c7-n7r2p
    evacuator.dev/changes: '{"namespace":"cluster-acme","vmi":"hook-vm-6849f5c9c7-n7r2p","vmiUID":"79b13879-48e7-467e-b56f-58bbd059f1a9","host":"hook-host-1","startedAt":"2026-12-31T04:04:48.216000Z","policy":"hook"}'
    lab.evacuator.dev/guest-of: hook-vm-6849f5c9c7-n7r2p
  creationTimestamp: "2026-12-31T04:04:48Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: hook-vm
    fixture.evacuator.dev/scenario: hook
    kubernetes.io/hostname: node-hook-vm-6849f5c9c7-n7r2p
    kubernetes.io/os: linux
    machine-controller/owned-by: fdd40b99-5622-4c59-a1de-0ddb9420d8a3
    still: hook
  name: node-hook-vm-6849f5c9c7-n7r2p
  uid: 54f8508e-e8ab-4f7d-b994-47387d5d6605
spec:
  providerID: kubevirt://hook-vm-6849f5c9c7-n7r2p
  taints:
  - effect: PreferNoSchedule
    key: evacuator.dev/evacuating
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
  - lastHeartbeatTime: "2026-12-31T04:04:48Z"
    lastTransitionTime: "2026-12-31T04:04:48Z"
    message: The node's VM must leave host hook-host-1; see kubectl get evacuations
    reason: HostMustBeEmptied
    status: "True"
    type: Evacuating
  - lastHeartbeatTime: "2026-12-31T04:04:48Z"
    lastTransitionTime: "2026-12-31T04:04:48Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: 79b13879-48e7-467e-b56f-58bbd059f1a9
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
    evacuator.dev/changes: '{"namespace":"cluster-acme","vmi":"migrate-vm-1","vmiUID":"0a470e9b-4384-4a13-8fc7-815b9c1f1fd3","host":"migrate-host-1","startedAt":"2026-12-31T04:04:46.357000Z","policy":"migrate"}'
    lab.evacuator.dev/guest-of: migrate-vm-1
  creationTimestamp: "2026-12-31T04:04:46Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: migrate-vm
    fixture.evacuator.dev/scenario: migrate
    kubernetes.io/hostname: node-migrate-vm-1
    kubernetes.io/os: linux
    still: migrate
  name: node-migrate-vm-1
  uid: 0ad2d7f7-c9cc-46b7-bf78-13e96807d561
spec:
  providerID: kubevirt://migrate-vm-1
  taints:
  - effect: PreferNoSchedule
    key: evacuator.dev/evacuating
status:
  addresses:
  - address: 127.1.0.4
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
  - lastHeartbeatTime: "2026-12-31T04:04:46Z"
    lastTransitionTime: "2026-12-31T04:04:46Z"
    message: The node's VM must leave host migrate-host-1; see kubectl get evacuations
    reason: HostMustBeEmptied
    status: "True"
    type: Evacuating
  - lastHeartbeatTime: "2026-12-31T04:04:46Z"
    lastTransitionTime: "2026-12-31T04:04:46Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: 0a470e9b-4384-4a13-8fc7-815b9c1f1fd3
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
    cluster.k8s.io/machine: kube-system/replace-vm-6b996fb64-pkwnz
    evacuator.dev/changes: '{"namespace":"cluster-acme","vmi":"replace-vm-6b996fb64-pkwnz","vmiUID":"d2b4184b-8db6-4686-b836-643e4d592bfe","host":"replace-host-1","startedAt":"2026-12-31T04:04:44.367000Z","policy":"replace","draining":true,"cordoned":true,"noScaleDown":true}'
    lab.evacuator.dev/guest-of: replace-vm-6b996fb64-pkwnz
  creationTimestamp: "2026-12-31T04:04:44Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: replace-vm
    fixture.evacuator.dev/scenario: replace
    kubernetes.io/hostname: node-replace-vm-6b996fb64-pkwnz
    kubernetes.io/os: linux
    machine-controller/owned-by: 88b4b19b-766b-4224-aec8-6fb7a9139371
    still: replace
  name: node-replace-vm-6b996fb64-pkwnz
  uid: e9b621be-a7fe-483f-b6ca-467656acd817
spec:
  providerID: kubevirt://replace-vm-6b996fb64-pkwnz
  taints:
  - effect: PreferNoSchedule
    key: evacuator.dev/evacuating
  - effect: NoSchedule
    key: node.kubernetes.io/unschedulable
    timeAdded: "2026-12-31T04:04:45Z"
  unschedulable: true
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
  - lastHeartbeatTime: "2026-12-31T04:04:44Z"
    lastTransitionTime: "2026-12-31T04:04:44Z"
    message: The node's VM must leave host replace-host-1; see kubectl get evacuations
    reason: HostMustBeEmptied
    status: "True"
    type: Evacuating
  - lastHeartbeatTime: "2026-12-31T04:04:44Z"
    lastTransitionTime: "2026-12-31T04:04:44Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: d2b4184b-8db6-4686-b836-643e4d592bfe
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
    cluster.k8s.io/machine: kube-system/replace-vm-6b996fb64-rpqzc
    evacuator.dev/replaces: '{"namespace":"cluster-acme","vmi":"replace-vm-6b996fb64-pkwnz","vmiUID":"d2b4184b-8db6-4686-b836-643e4d592bfe","host":"replace-host-1","startedAt":"2026-12-31T04:04:44.367000Z","noScaleDown":true}'
    lab.evacuator.dev/guest-of: replace-vm-6b996fb64-rpqzc
  creationTimestamp: "2026-12-31T04:04:45Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: replace-vm
    fixture.evacuator.dev/scenario: replace
    kubernetes.io/hostname: node-replace-vm-6b996fb64-rpqzc
    kubernetes.io/os: linux
    machine-controller/owned-by: ab24e07e-9b8a-4787-9bd8-4905c7cd7714
    still: replace
  name: node-replace-vm-6b996fb64-rpqzc
  uid: dc57e2d0-edbf-4956-a983-8b7240c03c1e
spec:
  providerID: kubevirt://replace-vm-6b996fb64-rpqzc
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
  - lastHeartbeatTime: "2026-12-31T04:04:45Z"
    lastTransitionTime: "2026-12-31T04:04:45Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: e06593a0-8601-4b6b-9ff3-dc77c79a02e9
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
    evacuator.dev/changes: '{"namespace":"cluster-acme","vmi":"restart-vm-1","vmiUID":"f7a3059e-8be1-4ae1-b511-436d28e8be74","host":"restart-host-1","startedAt":"2026-12-31T04:04:47.333000Z","policy":"restart","draining":true,"cordoned":true,"restartFrom":"f7a3059e-8be1-4ae1-b511-436d28e8be74"}'
    lab.evacuator.dev/guest-of: restart-vm-1
  creationTimestamp: "2026-12-31T04:04:46Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: restart-vm
    fixture.evacuator.dev/scenario: restart
    kubernetes.io/hostname: node-restart-vm-1
    kubernetes.io/os: linux
    still: restart
  name: node-restart-vm-1
  uid: c7a2fccc-047c-457d-9885-e2fd844edb39
spec:
  providerID: kubevirt://restart-vm-1
  taints:
  - effect: PreferNoSchedule
    key: evacuator.dev/evacuating
  - effect: NoSchedule
    key: node.kubernetes.io/unschedulable
    timeAdded: "2026-12-31T04:04:48Z"
  - effect: NoSchedule
    key: node.kubernetes.io/unreachable
    timeAdded: "2026-12-31T04:04:49Z"
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    timeAdded: "2026-12-31T04:04:50Z"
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
  - lastHeartbeatTime: "2026-12-31T04:04:47Z"
    lastTransitionTime: "2026-12-31T04:04:47Z"
    message: The node's VM must leave host restart-host-1; see kubectl get evacuations
    reason: HostMustBeEmptied
    status: "True"
    type: Evacuating
  - lastHeartbeatTime: "2026-12-31T04:04:49Z"
    lastTransitionTime: "2026-12-31T04:04:49Z"
    reason: NodeStatusUnknown
    status: Unknown
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: f7a3059e-8be1-4ae1-b511-436d28e8be74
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
  creationTimestamp: "2026-12-31T04:04:49Z"
  generation: 1
  labels:
    evacuator.dev/evacuation-uid: 56825dfa-c595-4c7a-9b2f-2a4af5a79acd
    evacuator.dev/hook: gate
  name: gate-ec7e30143c
  namespace: default
  ownerReferences:
  - apiVersion: evacuator.dev/v1alpha1
    controller: true
    kind: Evacuation
    name: hook-vm-6849f5c9c7-n7r2p-1
    uid: 56825dfa-c595-4c7a-9b2f-2a4af5a79acd
  uid: 9667463d-6879-4bb0-bb45-f9b7110c1013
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
      name: kube-api-access-9txt4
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
  - name: kube-api-access-9txt4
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
    lastTransitionTime: "2026-12-31T04:04:49Z"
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
  creationTimestamp: "2026-12-31T04:04:44Z"
  finalizers:
  - foregroundDeletion
  generation: 3
  name: cancel-vm
  namespace: kube-system
  uid: 3da22d53-8527-48c0-80fb-469b99dfbb4e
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
  creationTimestamp: "2026-12-31T04:04:48Z"
  finalizers:
  - foregroundDeletion
  generation: 3
  name: ended-vm
  namespace: kube-system
  uid: 9be9784b-d244-4a45-8feb-212d57bbeda4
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
  creationTimestamp: "2026-12-31T04:04:47Z"
  finalizers:
  - foregroundDeletion
  generation: 3
  name: hook-vm
  namespace: kube-system
  uid: 1a085e07-c86b-433b-9f1d-69c8b6528d1c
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
  creationTimestamp: "2026-12-31T04:04:43Z"
  finalizers:
  - foregroundDeletion
  generation: 3
  name: replace-vm
  namespace: kube-system
  uid: f6242770-d71e-4913-a41e-150dd0b1a023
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
  creationTimestamp: "2026-12-31T04:04:44Z"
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
    uid: 3da22d53-8527-48c0-80fb-469b99dfbb4e
  uid: 1ea50550-cf9e-4d78-833d-4b2d134c95b5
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
  creationTimestamp: "2026-12-31T04:04:48Z"
  finalizers:
  - foregroundDeletion
  generation: 1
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
    uid: 9be9784b-d244-4a45-8feb-212d57bbeda4
  uid: 8cf76b67-61df-4534-a854-d10d4aa6b20b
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
  observedGeneration: 1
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
  creationTimestamp: "2026-12-31T04:04:47Z"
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
    uid: 1a085e07-c86b-433b-9f1d-69c8b6528d1c
  uid: a3367112-c795-4e8f-931b-507abf62f2e2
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
  creationTimestamp: "2026-12-31T04:04:43Z"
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
    uid: f6242770-d71e-4913-a41e-150dd0b1a023
  uid: 9bf66c51-17ce-4a37-be3d-277981b93a6f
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
  creationTimestamp: "2026-12-31T04:04:45Z"
  finalizers:
  - machine-delete-finalizer
  - machine-node-delete-finalizer
  generateName: cancel-vm-dfdf949b8-
  generation: 2
  labels:
    fixture.evacuator.dev/pool: cancel-vm
    fixture.evacuator.dev/scenario: cancel
    machine-template-hash: "898950564"
  name: cancel-vm-dfdf949b8-nnmjd
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineSet
    name: cancel-vm-dfdf949b8
    uid: 1ea50550-cf9e-4d78-833d-4b2d134c95b5
  uid: 6f334448-9124-4c9c-bf18-dd2bf4215d14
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
    name: node-cancel-vm-dfdf949b8-nnmjd
    uid: e91f2b7a-7182-479f-83f5-af1017625e33
---
apiVersion: cluster.k8s.io/v1alpha1
kind: Machine
metadata:
  annotations:
    evacuator.dev/detached: '{"namespace":"cluster-acme","vmi":"cancel-vm-dfdf949b8-nvv84","vmiUID":"89cf58ca-b7c2-475d-8d03-d8e37bbfe3d5","host":"cancel-host-1","startedAt":"2026-12-31T04:04:45.383000Z","hash":"898950564","at":"2026-12-31T04:04:45.857000Z","newcomers":{"from":"2026-12-31T04:04:44Z","except":["cancel-vm-dfdf949b8-nvv84"]}}'
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T04:04:44Z"
  finalizers:
  - machine-delete-finalizer
  - machine-node-delete-finalizer
  generateName: cancel-vm-dfdf949b8-
  generation: 2
  labels:
    fixture.evacuator.dev/pool: cancel-vm
    fixture.evacuator.dev/scenario: cancel
  name: cancel-vm-dfdf949b8-nvv84
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineSet
    name: cancel-vm-dfdf949b8
    uid: 1ea50550-cf9e-4d78-833d-4b2d134c95b5
  uid: 611d6ea8-1ee4-4ae3-bdd4-9b57a6c9ddf8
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
    name: node-cancel-vm-dfdf949b8-nvv84
    uid: e414aa42-b032-46a7-b95c-b186cb8c777a
---
apiVersion: cluster.k8s.io/v1alpha1
kind: Machine
metadata:
  annotations:
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T04:04:50Z"
  finalizers:
  - machine-delete-finalizer
  - machine-node-delete-finalizer
  generateName: ended-vm-7fbc4f4979-
  generation: 2
  labels:
    fixture.evacuator.dev/pool: ended-vm
    fixture.evacuator.dev/scenario: ended
    machine-template-hash: "3967090535"
  name: ended-vm-7fbc4f4979-fpfpj
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineSet
    name: ended-vm-7fbc4f4979
    uid: 8cf76b67-61df-4534-a854-d10d4aa6b20b
  uid: d47f09a0-9b38-441b-98e4-e2be2ab653cd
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
    name: node-ended-vm-7fbc4f4979-fpfpj
    uid: 01ee7642-cfbd-4d86-b7ba-c78bccb2f7e4
---
apiVersion: cluster.k8s.io/v1alpha1
kind: Machine
metadata:
  annotations:
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T04:04:47Z"
  finalizers:
  - machine-delete-finalizer
  - machine-node-delete-finalizer
  generateName: hook-vm-6849f5c9c7-
  generation: 2
  labels:
    fixture.evacuator.dev/pool: hook-vm
    fixture.evacuator.dev/scenario: hook
    machine-template-hash: "2405917573"
  name: hook-vm-6849f5c9c7-n7r2p
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineSet
    name: hook-vm-6849f5c9c7
    uid: a3367112-c795-4e8f-931b-507abf62f2e2
  uid: fdd40b99-5622-4c59-a1de-0ddb9420d8a3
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
    name: node-hook-vm-6849f5c9c7-n7r2p
    uid: 54f8508e-e8ab-4f7d-b994-47387d5d6605
---
apiVersion: cluster.k8s.io/v1alpha1
kind: Machine
metadata:
  annotations:
    evacuator.dev/detached: '{"namespace":"cluster-acme","vmi":"replace-vm-6b996fb64-pkwnz","vmiUID":"d2b4184b-8db6-4686-b836-643e4d592bfe","host":"replace-host-1","startedAt":"2026-12-31T04:04:44.367000Z","hash":"265529620","at":"2026-12-31T04:04:44.733000Z","newcomers":{"from":"2026-12-31T04:04:43Z","except":["replace-vm-6b996fb64-pkwnz"]}}'
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T04:04:43Z"
  finalizers:
  - machine-delete-finalizer
  - machine-node-delete-finalizer
  generateName: replace-vm-6b996fb64-
  generation: 2
  labels:
    fixture.evacuator.dev/pool: replace-vm
    fixture.evacuator.dev/scenario: replace
  name: replace-vm-6b996fb64-pkwnz
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineSet
    name: replace-vm-6b996fb64
    uid: 9bf66c51-17ce-4a37-be3d-277981b93a6f
  uid: 88b4b19b-766b-4224-aec8-6fb7a9139371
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
    name: node-replace-vm-6b996fb64-pkwnz
    uid: e9b621be-a7fe-483f-b6ca-467656acd817
---
apiVersion: cluster.k8s.io/v1alpha1
kind: Machine
metadata:
  annotations:
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T04:04:44Z"
  finalizers:
  - machine-delete-finalizer
  - machine-node-delete-finalizer
  generateName: replace-vm-6b996fb64-
  generation: 2
  labels:
    fixture.evacuator.dev/pool: replace-vm
    fixture.evacuator.dev/scenario: replace
    machine-template-hash: "265529620"
  name: replace-vm-6b996fb64-rpqzc
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineSet
    name: replace-vm-6b996fb64
    uid: 9bf66c51-17ce-4a37-be3d-277981b93a6f
  uid: ab24e07e-9b8a-4787-9bd8-4905c7cd7714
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
    name: node-replace-vm-6b996fb64-rpqzc
    uid: dc57e2d0-edbf-4956-a983-8b7240c03c1e
