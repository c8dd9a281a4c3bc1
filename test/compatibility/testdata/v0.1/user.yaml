apiVersion: evacuator.dev/v1alpha1
kind: EvacuationPolicy
metadata:
  creationTimestamp: "2026-12-25T19:26:45Z"
  generation: 1
  labels:
    usercluster.evacuator.dev/name: acme
    usercluster.evacuator.dev/namespace: cluster-acme
  name: cancel
  uid: d155e2ef-0b0a-4b06-bf87-35dec303b795
spec:
  drain:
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
  - lastTransitionTime: "2026-12-25T19:26:48Z"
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
  creationTimestamp: "2026-12-25T19:26:45Z"
  generation: 1
  labels:
    usercluster.evacuator.dev/name: acme
    usercluster.evacuator.dev/namespace: cluster-acme
  name: ended
  uid: aa6f59ef-f8fd-4890-88b3-829255375c19
spec:
  drain:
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
  - lastTransitionTime: "2026-12-25T19:26:48Z"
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
  creationTimestamp: "2026-12-25T19:26:45Z"
  generation: 1
  labels:
    usercluster.evacuator.dev/name: acme
    usercluster.evacuator.dev/namespace: cluster-acme
  name: hook
  uid: 81e34172-c838-4cd7-a7da-9675c000ee48
spec:
  drain:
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
  - lastTransitionTime: "2026-12-25T19:26:48Z"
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
  creationTimestamp: "2026-12-25T19:26:45Z"
  generation: 1
  labels:
    usercluster.evacuator.dev/name: acme
    usercluster.evacuator.dev/namespace: cluster-acme
  name: migrate
  uid: 06ca2ea6-62e1-4bb8-801c-732e69b7b2c6
spec:
  drain:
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
  - lastTransitionTime: "2026-12-25T19:26:48Z"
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
  creationTimestamp: "2026-12-25T19:26:45Z"
  generation: 1
  labels:
    usercluster.evacuator.dev/name: acme
    usercluster.evacuator.dev/namespace: cluster-acme
  name: replace
  uid: 007038ec-f10e-459b-98b7-195bd93b3862
spec:
  deadline: 2h0m0s
  drain:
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
  - lastTransitionTime: "2026-12-25T19:26:48Z"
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
  creationTimestamp: "2026-12-25T19:26:45Z"
  generation: 1
  labels:
    usercluster.evacuator.dev/name: acme
    usercluster.evacuator.dev/namespace: cluster-acme
  name: restart
  uid: 255adf88-f8b4-43b9-9a78-a64de9899e29
spec:
  drain:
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
  - lastTransitionTime: "2026-12-25T19:26:48Z"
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
  creationTimestamp: "2026-12-25T19:26:48Z"
  generation: 1
  name: cancel-vm-dfdf949b8-6fqfq-1
  uid: 8e2f705a-dfa6-4845-b01d-6043de768d2e
spec:
  host: cancel-host-1
  startedAt: "2026-12-25T19:26:48.831000Z"
  vmi:
    name: cancel-vm-dfdf949b8-6fqfq
    namespace: cluster-acme
    uid: b39424d3-357f-4ad8-be60-9346274b6f20
status:
  blocker:
    message: PodDisruptionBudget default/cancel-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/cancel-database-844c6d4659-g5bsr;
      relax it or add replicas
    reason: PDBNeverAllows
    since: "2026-12-25T19:26:51Z"
  bootID: b39424d3-357f-4ad8-be60-9346274b6f20
  claimed: true
  conditions:
  - lastTransitionTime: "2026-12-25T19:26:48Z"
    message: PodDisruptionBudget default/cancel-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/cancel-database-844c6d4659-g5bsr;
      relax it or add replicas
    observedGeneration: 1
    reason: PDBNeverAllows
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:26:51Z"
    message: PodDisruptionBudget default/cancel-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/cancel-database-844c6d4659-g5bsr;
      relax it or add replicas
    observedGeneration: 1
    reason: PDBNeverAllows
    status: "True"
    type: Stalled
  - lastTransitionTime: "2026-12-25T19:26:49Z"
    message: PodDisruptionBudget default/cancel-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/cancel-database-844c6d4659-g5bsr;
      relax it or add replicas
    observedGeneration: 1
    reason: PDBNeverAllows
    status: "True"
    type: Undrainable
  deadline: "2026-12-26T01:26:48Z"
  forceAt: "2026-12-26T01:26:48Z"
  machine:
    name: cancel-vm-dfdf949b8-6fqfq
    namespace: kube-system
    uid: 5bc75510-0c8e-4606-897e-a3581dc6ea68
  node:
    name: node-cancel-vm-dfdf949b8-6fqfq
    uid: e35b4198-dd9b-4de3-9602-6819274ae8ff
  passedOver:
  - message: 'the VMI is not live-migratable: "DisksNotLiveMigratable"'
    strategy: Migrate
  phase: Draining
  policy: cancel
  pool: MachineDeployment/cancel-vm
  replacementNode: node-cancel-vm-dfdf949b8-74q9r
  source: Request
  steps:
  - name: Notified
    time: "2026-12-25T19:26:49.179000Z"
  - name: Detached
    time: "2026-12-25T19:26:49.570000Z"
  - name: Replaced
    time: "2026-12-25T19:26:50.887000Z"
  - name: Cordoned
    time: "2026-12-25T19:26:51.787000Z"
  strategy: Replace
---
apiVersion: evacuator.dev/v1alpha1
kind: Evacuation
metadata:
  creationTimestamp: "2026-12-25T19:26:53Z"
  generation: 1
  name: ended-vm-7fbc4f4979-psbgx-1
  uid: d07ac62d-6d37-4d70-8c01-63aafeb13c95
spec:
  host: ended-host-1
  startedAt: "2026-12-25T19:26:53.273000Z"
  vmi:
    name: ended-vm-7fbc4f4979-psbgx
    namespace: cluster-acme
    uid: 4953d611-6362-4d6d-a6ee-f29bb2b4dfb7
status:
  bootID: 4953d611-6362-4d6d-a6ee-f29bb2b4dfb7
  conditions:
  - lastTransitionTime: "2026-12-25T19:26:56Z"
    message: The Machine was deleted and the VMI has left host ended-host-1
    observedGeneration: 1
    reason: Deleted
    status: "True"
    type: Ready
  machine:
    name: ended-vm-7fbc4f4979-psbgx
    namespace: kube-system
    uid: df357c8d-e98a-47cd-87fb-aae5132178a3
  node:
    name: node-ended-vm-7fbc4f4979-psbgx
    uid: 4d81b728-ff73-4251-8483-fbc11234b5d4
  outcome: Deleted
  phase: Succeeded
  policy: ended
  pool: MachineDeployment/ended-vm
  source: HostDrain
  steps:
  - name: Notified
    time: "2026-12-25T19:26:53.596000Z"
  - name: Cordoned
    time: "2026-12-25T19:26:54.846000Z"
  - name: Drained
    time: "2026-12-25T19:26:54.846000Z"
  - name: Deleted
    time: "2026-12-25T19:26:54.846000Z"
  - name: LeftHost
    time: "2026-12-25T19:26:55.840000Z"
  - name: Finished
    time: "2026-12-25T19:26:56.027000Z"
  strategy: Delete
---
apiVersion: evacuator.dev/v1alpha1
kind: Evacuation
metadata:
  creationTimestamp: "2026-12-25T19:26:52Z"
  generation: 1
  name: hook-vm-6849f5c9c7-dc5zm-1
  uid: 6392c050-f6a7-471e-9662-fb56d84fd028
spec:
  host: hook-host-1
  startedAt: "2026-12-25T19:26:52.323000Z"
  vmi:
    name: hook-vm-6849f5c9c7-dc5zm
    namespace: cluster-acme
    uid: 71868bb9-fbf8-49f2-a188-985b9eb0808c
status:
  blocker:
    message: 'Waiting for hook gate: Pod gate-8826cb753f: it has not completed'
    reason: HookRunning
    since: "2026-12-25T19:26:53Z"
    until: "2026-12-25T19:36:54Z"
  bootID: 71868bb9-fbf8-49f2-a188-985b9eb0808c
  claimed: true
  conditions:
  - lastTransitionTime: "2026-12-25T19:26:52Z"
    message: 'Waiting for hook gate: Pod gate-8826cb753f: it has not completed'
    observedGeneration: 1
    reason: HookRunning
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:26:52Z"
    message: 'Waiting for hook gate: Pod gate-8826cb753f: it has not completed'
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
      kubernetes.io/hostname: node-hook-vm-6849f5c9c7-dc5zm
      kubernetes.io/os: linux
      machine-controller/owned-by: 0c40857e-9c3e-4606-abc5-fb48b6dbb957
      still: hook
    vmi:
      cluster.x-k8s.io/cluster-name: acme
      cluster.x-k8s.io/role: worker
      fixture.evacuator.dev/pool: hook-vm
      fixture.evacuator.dev/scenario: hook
      kubermatic.k8c.io/cluster-id: acme
      kubermatic.k8c.io/project-id: project-of-acme
      kubevirt.io/nodeName: hook-host-1
      kubevirt.io/vm: hook-vm-6849f5c9c7-dc5zm
      machine-template-hash: "2405917573"
      md: hook-vm
  hooks:
  - message: 'Pod gate-8826cb753f: it has not completed'
    name: gate
    resources:
    - created: true
      kind: Pod
      message: it has not completed
      name: gate-8826cb753f
      state: Running
    startedAt: "2026-12-25T19:26:53.860000Z"
    state: Running
    when: BeforeDrain
  machine:
    name: hook-vm-6849f5c9c7-dc5zm
    namespace: kube-system
    uid: 0c40857e-9c3e-4606-abc5-fb48b6dbb957
  node:
    name: node-hook-vm-6849f5c9c7-dc5zm
    uid: 78db0a4b-a1ab-4d0e-b4ca-8216ab9667fe
  phase: Waiting
  policy: hook
  pool: MachineDeployment/hook-vm
  source: HostDrain
  steps:
  - name: Notified
    time: "2026-12-25T19:26:52.719000Z"
  strategy: Delete
---
apiVersion: evacuator.dev/v1alpha1
kind: Evacuation
metadata:
  creationTimestamp: "2026-12-25T19:26:50Z"
  generation: 1
  name: migrate-vm-1-1
  uid: 68af7889-31a6-44b5-bc6b-810735172a94
spec:
  host: migrate-host-1
  startedAt: "2026-12-25T19:26:49.833000Z"
  vmi:
    name: migrate-vm-1
    namespace: cluster-acme
    uid: 8b7a3888-a4aa-493a-9cc3-523da387d803
status:
  blocker:
    message: Migration evacuator-b77aeff031-1 is Running
    reason: MigrationInProgress
    since: "2026-12-25T19:26:51Z"
    until: "2026-12-25T19:41:51Z"
  bootID: 8b7a3888-a4aa-493a-9cc3-523da387d803
  conditions:
  - lastTransitionTime: "2026-12-25T19:26:50Z"
    message: Migration evacuator-b77aeff031-1 is Running
    observedGeneration: 1
    reason: MigrationInProgress
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:26:50Z"
    message: Migration evacuator-b77aeff031-1 is Running
    observedGeneration: 1
    reason: MigrationInProgress
    status: "True"
    type: Reconciling
  migration:
    name: evacuator-b77aeff031-1
    number: 1
    seen: true
    startedAt: "2026-12-25T19:26:50.440000Z"
  node:
    name: node-migrate-vm-1
    uid: 3e1634c0-cad0-4537-9089-52d56a002cb4
  phase: Migrating
  policy: migrate
  pool: EvacuationPolicy/migrate
  source: HostDrain
  steps:
  - name: Notified
    time: "2026-12-25T19:26:50.440000Z"
  - name: MigrationStarted
    time: "2026-12-25T19:26:50.440000Z"
  strategy: Migrate
---
apiVersion: evacuator.dev/v1alpha1
kind: Evacuation
metadata:
  creationTimestamp: "2026-12-25T19:26:47Z"
  generation: 1
  name: replace-vm-6b996fb64-8lfq2-1
  uid: dca733df-a89d-4a2d-981b-99f588732a0e
spec:
  host: replace-host-1
  startedAt: "2026-12-25T19:26:47.924000Z"
  vmi:
    name: replace-vm-6b996fb64-8lfq2
    namespace: cluster-acme
    uid: cb76e128-b311-4265-a9cb-c404e621da36
status:
  blocker:
    message: PodDisruptionBudget default/replace-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/replace-database-5468fbc865-n8bsk;
      relax it or add replicas
    reason: PDBNeverAllows
    since: "2026-12-25T19:26:50Z"
  bootID: cb76e128-b311-4265-a9cb-c404e621da36
  claimed: true
  conditions:
  - lastTransitionTime: "2026-12-25T19:26:47Z"
    message: PodDisruptionBudget default/replace-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/replace-database-5468fbc865-n8bsk;
      relax it or add replicas
    observedGeneration: 1
    reason: PDBNeverAllows
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:26:50Z"
    message: PodDisruptionBudget default/replace-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/replace-database-5468fbc865-n8bsk;
      relax it or add replicas
    observedGeneration: 1
    reason: PDBNeverAllows
    status: "True"
    type: Stalled
  - lastTransitionTime: "2026-12-25T19:26:48Z"
    message: PodDisruptionBudget default/replace-database-budget can never allow a
      disruption, even with all its pods healthy, and so blocks default/replace-database-5468fbc865-n8bsk;
      relax it or add replicas
    observedGeneration: 1
    reason: PDBNeverAllows
    status: "True"
    type: Undrainable
  deadline: "2026-12-25T21:26:48Z"
  machine:
    name: replace-vm-6b996fb64-8lfq2
    namespace: kube-system
    uid: 9585733e-ee43-48e2-beb9-50143d6d28fe
  node:
    name: node-replace-vm-6b996fb64-8lfq2
    uid: f77cc633-6850-4393-9e40-587b0909a77c
  phase: Draining
  policy: replace
  pool: MachineDeployment/replace-vm
  replacementNode: node-replace-vm-6b996fb64-mbmf9
  source: HostDrain
  steps:
  - name: Notified
    time: "2026-12-25T19:26:48.213000Z"
  - name: Detached
    time: "2026-12-25T19:26:48.583000Z"
  - name: Replaced
    time: "2026-12-25T19:26:49.672000Z"
  - name: Cordoned
    time: "2026-12-25T19:26:50.833000Z"
  strategy: Replace
---
apiVersion: evacuator.dev/v1alpha1
kind: Evacuation
metadata:
  creationTimestamp: "2026-12-25T19:26:50Z"
  generation: 1
  name: restart-vm-1-1
  uid: 70aec453-ebd1-403d-be8b-7a671f5556f9
spec:
  host: restart-host-1
  startedAt: "2026-12-25T19:26:50.820000Z"
  vmi:
    name: restart-vm-1
    namespace: cluster-acme
    uid: c98970c1-2433-4e6b-b37c-7aefadd98a83
status:
  blocker:
    message: The VMI has left host restart-host-1; waiting for its Node to be Ready
      with a new boot ID
    reason: NodeRestarting
    since: "2026-12-25T19:26:54Z"
  bootID: c98970c1-2433-4e6b-b37c-7aefadd98a83
  claimed: true
  conditions:
  - lastTransitionTime: "2026-12-25T19:26:50Z"
    message: The VMI has left host restart-host-1; waiting for its Node to be Ready
      with a new boot ID
    observedGeneration: 1
    reason: NodeRestarting
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:26:50Z"
    message: The VMI has left host restart-host-1; waiting for its Node to be Ready
      with a new boot ID
    observedGeneration: 1
    reason: NodeRestarting
    status: "True"
    type: Reconciling
  node:
    name: node-restart-vm-1
    uid: 3bba9171-1d7b-458a-ad01-74da7ab3e3d9
  phase: Restarting
  policy: restart
  pool: EvacuationPolicy/restart
  source: HostDrain
  steps:
  - name: Notified
    time: "2026-12-25T19:26:51.413000Z"
  - name: Cordoned
    time: "2026-12-25T19:26:53.028000Z"
  - name: Drained
    time: "2026-12-25T19:26:53.028000Z"
  - name: Deleted
    time: "2026-12-25T19:26:53.407000Z"
  - name: LeftHost
    time: "2026-12-25T19:26:54.223000Z"
  strategy: Restart
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"
    cluster.k8s.io/machine: kube-system/cancel-vm-dfdf949b8-6fqfq
    evacuator.dev/changes: '{"namespace":"cluster-acme","vmi":"cancel-vm-dfdf949b8-6fqfq","vmiUID":"b39424d3-357f-4ad8-be60-9346274b6f20","host":"cancel-host-1","startedAt":"2026-12-25T19:26:48.831000Z","draining":true,"cordoned":true,"noScaleDown":true}'
    lab.evacuator.dev/guest-of: cancel-vm-dfdf949b8-6fqfq
  creationTimestamp: "2026-12-25T19:26:48Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: cancel-vm
    fixture.evacuator.dev/scenario: cancel
    kubernetes.io/hostname: node-cancel-vm-dfdf949b8-6fqfq
    kubernetes.io/os: linux
    machine-controller/owned-by: 5bc75510-0c8e-4606-897e-a3581dc6ea68
    still: cancel
  name: node-cancel-vm-dfdf949b8-6fqfq
  uid: e35b4198-dd9b-4de3-9602-6819274ae8ff
spec:
  providerID: kubevirt://cancel-vm-dfdf949b8-6fqfq
  taints:
  - effect: PreferNoSchedule
    key: evacuator.dev/evacuating
  - effect: NoSchedule
    key: node.kubernetes.io/unschedulable
    timeAdded: "2026-12-25T19:26:51Z"
  unschedulable: true
status:
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-25T19:26:49Z"
    lastTransitionTime: "2026-12-25T19:26:49Z"
    message: The node's VM must leave host cancel-host-1; see kubectl get evacuations
    reason: HostMustBeEmptied
    status: "True"
    type: Evacuating
  - lastHeartbeatTime: "2026-12-25T19:26:48Z"
    lastTransitionTime: "2026-12-25T19:26:48Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: b39424d3-357f-4ad8-be60-9346274b6f20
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
    cluster.k8s.io/machine: kube-system/cancel-vm-dfdf949b8-74q9r
    evacuator.dev/replaces: '{"namespace":"cluster-acme","vmi":"cancel-vm-dfdf949b8-6fqfq","vmiUID":"b39424d3-357f-4ad8-be60-9346274b6f20","host":"cancel-host-1","startedAt":"2026-12-25T19:26:48.831000Z","noScaleDown":true}'
    lab.evacuator.dev/guest-of: cancel-vm-dfdf949b8-74q9r
  creationTimestamp: "2026-12-25T19:26:50Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: cancel-vm
    fixture.evacuator.dev/scenario: cancel
    kubernetes.io/hostname: node-cancel-vm-dfdf949b8-74q9r
    kubernetes.io/os: linux
    machine-controller/owned-by: 11057264-a69e-461c-9b89-504ed8311c36
    still: cancel
  name: node-cancel-vm-dfdf949b8-74q9r
  uid: 9ca2ed54-515f-4669-99e5-a783859d4d55
spec:
  providerID: kubevirt://cancel-vm-dfdf949b8-74q9r
status:
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-25T19:26:50Z"
    lastTransitionTime: "2026-12-25T19:26:50Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: 53c6b695-c68b-4524-9aa9-2e7841d51d23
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
  creationTimestamp: "2026-12-25T19:26:54Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: command-vm
    fixture.evacuator.dev/scenario: command
    kubernetes.io/hostname: node-command-vm-1
    kubernetes.io/os: linux
    still: command
  name: node-command-vm-1
  uid: 73fa9914-a73f-44db-91d0-3d2e4584fd51
spec:
  providerID: kubevirt://command-vm-1
status:
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-25T19:26:54Z"
    lastTransitionTime: "2026-12-25T19:26:54Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: 13997682-1aa2-4da1-a14c-2e913b82aa30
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
    cluster.k8s.io/machine: kube-system/ended-vm-7fbc4f4979-x6vdl
    lab.evacuator.dev/guest-of: ended-vm-7fbc4f4979-x6vdl
  creationTimestamp: "2026-12-25T19:26:55Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: ended-vm
    fixture.evacuator.dev/scenario: ended
    kubernetes.io/hostname: node-ended-vm-7fbc4f4979-x6vdl
    kubernetes.io/os: linux
    machine-controller/owned-by: e6fb6e12-7dfd-480e-81a1-9ce5247b6420
    still: ended
  name: node-ended-vm-7fbc4f4979-x6vdl
  uid: 0e5a749c-a62e-4ba0-a325-d0b64dbf3024
spec:
  providerID: kubevirt://ended-vm-7fbc4f4979-x6vdl
status:
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-25T19:26:55Z"
    lastTransitionTime: "2026-12-25T19:26:55Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: bd9ac228-e803-461b-b98d-7cb1e60c7c86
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
    cluster.k8s.io/machine: kube-system/hook-vm-6849f5c9c7-dc5zm
    evacuator.dev/changes: '{"namespace":"cluster-acme","vmi":"hook-vm-6849f5c9c7-dc5zm","vmiUID":"71868bb9-fbf8-49f2-a188-985b9eb0808c","host":"hook-host-1","startedAt":"2026-12-25T19:26:52.323000Z"}'
    lab.evacuator.dev/guest-of: hook-vm-6849f5c9c7-dc5zm
  creationTimestamp: "2026-12-25T19:26:52Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: hook-vm
    fixture.evacuator.dev/scenario: hook
    kubernetes.io/hostname: node-hook-vm-6849f5c9c7-dc5zm
    kubernetes.io/os: linux
    machine-controller/owned-by: 0c40857e-9c3e-4606-abc5-fb48b6dbb957
    still: hook
  name: node-hook-vm-6849f5c9c7-dc5zm
  uid: 78db0a4b-a1ab-4d0e-b4ca-8216ab9667fe
spec:
  providerID: kubevirt://hook-vm-6849f5c9c7-dc5zm
  taints:
  - effect: PreferNoSchedule
    key: evacuator.dev/evacuating
status:
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-25T19:26:52Z"
    lastTransitionTime: "2026-12-25T19:26:52Z"
    message: The node's VM must leave host hook-host-1; see kubectl get evacuations
    reason: HostMustBeEmptied
    status: "True"
    type: Evacuating
  - lastHeartbeatTime: "2026-12-25T19:26:52Z"
    lastTransitionTime: "2026-12-25T19:26:52Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: 71868bb9-fbf8-49f2-a188-985b9eb0808c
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
    evacuator.dev/changes: '{"namespace":"cluster-acme","vmi":"migrate-vm-1","vmiUID":"8b7a3888-a4aa-493a-9cc3-523da387d803","host":"migrate-host-1","startedAt":"2026-12-25T19:26:49.833000Z"}'
    lab.evacuator.dev/guest-of: migrate-vm-1
  creationTimestamp: "2026-12-25T19:26:49Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: migrate-vm
    fixture.evacuator.dev/scenario: migrate
    kubernetes.io/hostname: node-migrate-vm-1
    kubernetes.io/os: linux
    still: migrate
  name: node-migrate-vm-1
  uid: 3e1634c0-cad0-4537-9089-52d56a002cb4
spec:
  providerID: kubevirt://migrate-vm-1
  taints:
  - effect: PreferNoSchedule
    key: evacuator.dev/evacuating
status:
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-25T19:26:50Z"
    lastTransitionTime: "2026-12-25T19:26:50Z"
    message: The node's VM must leave host migrate-host-1; see kubectl get evacuations
    reason: HostMustBeEmptied
    status: "True"
    type: Evacuating
  - lastHeartbeatTime: "2026-12-25T19:26:49Z"
    lastTransitionTime: "2026-12-25T19:26:49Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: 8b7a3888-a4aa-493a-9cc3-523da387d803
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
    cluster.k8s.io/machine: kube-system/replace-vm-6b996fb64-8lfq2
    evacuator.dev/changes: '{"namespace":"cluster-acme","vmi":"replace-vm-6b996fb64-8lfq2","vmiUID":"cb76e128-b311-4265-a9cb-c404e621da36","host":"replace-host-1","startedAt":"2026-12-25T19:26:47.924000Z","draining":true,"cordoned":true,"noScaleDown":true}'
    lab.evacuator.dev/guest-of: replace-vm-6b996fb64-8lfq2
  creationTimestamp: "2026-12-25T19:26:47Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: replace-vm
    fixture.evacuator.dev/scenario: replace
    kubernetes.io/hostname: node-replace-vm-6b996fb64-8lfq2
    kubernetes.io/os: linux
    machine-controller/owned-by: 9585733e-ee43-48e2-beb9-50143d6d28fe
    still: replace
  name: node-replace-vm-6b996fb64-8lfq2
  uid: f77cc633-6850-4393-9e40-587b0909a77c
spec:
  providerID: kubevirt://replace-vm-6b996fb64-8lfq2
  taints:
  - effect: PreferNoSchedule
    key: evacuator.dev/evacuating
  - effect: NoSchedule
    key: node.kubernetes.io/unschedulable
    timeAdded: "2026-12-25T19:26:50Z"
  unschedulable: true
status:
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-25T19:26:48Z"
    lastTransitionTime: "2026-12-25T19:26:48Z"
    message: The node's VM must leave host replace-host-1; see kubectl get evacuations
    reason: HostMustBeEmptied
    status: "True"
    type: Evacuating
  - lastHeartbeatTime: "2026-12-25T19:26:47Z"
    lastTransitionTime: "2026-12-25T19:26:47Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: cb76e128-b311-4265-a9cb-c404e621da36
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
    cluster.k8s.io/machine: kube-system/replace-vm-6b996fb64-mbmf9
    evacuator.dev/replaces: '{"namespace":"cluster-acme","vmi":"replace-vm-6b996fb64-8lfq2","vmiUID":"cb76e128-b311-4265-a9cb-c404e621da36","host":"replace-host-1","startedAt":"2026-12-25T19:26:47.924000Z","noScaleDown":true}'
    lab.evacuator.dev/guest-of: replace-vm-6b996fb64-mbmf9
  creationTimestamp: "2026-12-25T19:26:49Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: replace-vm
    fixture.evacuator.dev/scenario: replace
    kubernetes.io/hostname: node-replace-vm-6b996fb64-mbmf9
    kubernetes.io/os: linux
    machine-controller/owned-by: 7207e1e3-99da-430f-b9f3-fac7ca139990
    still: replace
  name: node-replace-vm-6b996fb64-mbmf9
  uid: ff7b5ea6-b72b-4286-acce-1a7d7184e2a9
spec:
  providerID: kubevirt://replace-vm-6b996fb64-mbmf9
status:
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-25T19:26:49Z"
    lastTransitionTime: "2026-12-25T19:26:49Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: 9b217d08-ae95-40cf-b98d-33da704f4f36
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
    evacuator.dev/changes: '{"namespace":"cluster-acme","vmi":"restart-vm-1","vmiUID":"c98970c1-2433-4e6b-b37c-7aefadd98a83","host":"restart-host-1","startedAt":"2026-12-25T19:26:50.820000Z","draining":true,"cordoned":true,"restartFrom":"c98970c1-2433-4e6b-b37c-7aefadd98a83"}'
    lab.evacuator.dev/guest-of: restart-vm-1
  creationTimestamp: "2026-12-25T19:26:50Z"
  labels:
    beta.kubernetes.io/os: linux
    fixture.evacuator.dev/pool: restart-vm
    fixture.evacuator.dev/scenario: restart
    kubernetes.io/hostname: node-restart-vm-1
    kubernetes.io/os: linux
    still: restart
  name: node-restart-vm-1
  uid: 3bba9171-1d7b-458a-ad01-74da7ab3e3d9
spec:
  providerID: kubevirt://restart-vm-1
  taints:
  - effect: PreferNoSchedule
    key: evacuator.dev/evacuating
  - effect: NoSchedule
    key: node.kubernetes.io/unschedulable
    timeAdded: "2026-12-25T19:26:52Z"
  - effect: NoSchedule
    key: node.kubernetes.io/unreachable
    timeAdded: "2026-12-25T19:26:54Z"
  - effect: NoExecute
    key: node.kubernetes.io/unreachable
    timeAdded: "2026-12-25T19:26:56Z"
  unschedulable: true
status:
  allocatable:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  capacity:
    cpu: "64"
    memory: 256Gi
    pods: "110"
  conditions:
  - lastHeartbeatTime: "2026-12-25T19:26:51Z"
    lastTransitionTime: "2026-12-25T19:26:51Z"
    message: The node's VM must leave host restart-host-1; see kubectl get evacuations
    reason: HostMustBeEmptied
    status: "True"
    type: Evacuating
  - lastHeartbeatTime: "2026-12-25T19:26:54Z"
    lastTransitionTime: "2026-12-25T19:26:54Z"
    reason: NodeStatusUnknown
    status: Unknown
    type: Ready
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: c98970c1-2433-4e6b-b37c-7aefadd98a83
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
  creationTimestamp: "2026-12-25T19:26:53Z"
  generation: 1
  labels:
    evacuator.dev/evacuation-uid: 6392c050-f6a7-471e-9662-fb56d84fd028
    evacuator.dev/hook: gate
  name: gate-8826cb753f
  namespace: default
  ownerReferences:
  - apiVersion: evacuator.dev/v1alpha1
    controller: true
    kind: Evacuation
    name: hook-vm-6849f5c9c7-dc5zm-1
    uid: 6392c050-f6a7-471e-9662-fb56d84fd028
  uid: 2d0d7f57-6981-4c4c-b313-e9e865393fb4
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
      name: kube-api-access-8jhf9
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
  - name: kube-api-access-8jhf9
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
    lastTransitionTime: "2026-12-25T19:26:53Z"
    message: '0/10 nodes are available: 4 node(s) were unschedulable, 6 node(s) didn''t
      match Pod''s node affinity/selector. preemption: 0/10 nodes are available: 10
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
  creationTimestamp: "2026-12-25T19:26:48Z"
  finalizers:
  - foregroundDeletion
  generation: 3
  name: cancel-vm
  namespace: kube-system
  uid: 47110910-6022-4ac6-a54c-781c7ba5670b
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
  creationTimestamp: "2026-12-25T19:26:52Z"
  finalizers:
  - foregroundDeletion
  generation: 3
  name: ended-vm
  namespace: kube-system
  uid: f9c80eb0-c55a-47f7-8f95-4bcb8b33edd6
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
  creationTimestamp: "2026-12-25T19:26:51Z"
  finalizers:
  - foregroundDeletion
  generation: 3
  name: hook-vm
  namespace: kube-system
  uid: 5119c998-1aac-4658-919e-2710a1a5dab5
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
  creationTimestamp: "2026-12-25T19:26:47Z"
  finalizers:
  - foregroundDeletion
  generation: 3
  name: replace-vm
  namespace: kube-system
  uid: db068247-236e-4881-8a2b-7bc831a457a3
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
  creationTimestamp: "2026-12-25T19:26:48Z"
  finalizers:
  - foregroundDeletion
  generation: 1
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
    uid: 47110910-6022-4ac6-a54c-781c7ba5670b
  uid: 0ac0c815-a5f1-43d8-9c0d-c40f9dc150e1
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
  creationTimestamp: "2026-12-25T19:26:52Z"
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
    uid: f9c80eb0-c55a-47f7-8f95-4bcb8b33edd6
  uid: 31c91480-2cda-4311-b76b-7468933939dd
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
  creationTimestamp: "2026-12-25T19:26:51Z"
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
    uid: 5119c998-1aac-4658-919e-2710a1a5dab5
  uid: 43bfba20-f515-4e5b-9c84-d04dfb9c0406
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
  creationTimestamp: "2026-12-25T19:26:47Z"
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
    uid: db068247-236e-4881-8a2b-7bc831a457a3
  uid: a5978a1f-cfc7-422d-8fd0-2dfba9a38111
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
    evacuator.dev/detached: '{"namespace":"cluster-acme","vmi":"cancel-vm-dfdf949b8-6fqfq","vmiUID":"b39424d3-357f-4ad8-be60-9346274b6f20","host":"cancel-host-1","startedAt":"2026-12-25T19:26:48.831000Z","hash":"898950564","at":"2026-12-25T19:26:49.570000Z","newcomers":{"from":"2026-12-25T19:26:48Z","except":["cancel-vm-dfdf949b8-6fqfq"]}}'
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:48Z"
  finalizers:
  - machine-delete-finalizer
  - machine-node-delete-finalizer
  generateName: cancel-vm-dfdf949b8-
  generation: 2
  labels:
    fixture.evacuator.dev/pool: cancel-vm
    fixture.evacuator.dev/scenario: cancel
  name: cancel-vm-dfdf949b8-6fqfq
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineSet
    name: cancel-vm-dfdf949b8
    uid: 0ac0c815-a5f1-43d8-9c0d-c40f9dc150e1
  uid: 5bc75510-0c8e-4606-897e-a3581dc6ea68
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
    name: node-cancel-vm-dfdf949b8-6fqfq
    uid: e35b4198-dd9b-4de3-9602-6819274ae8ff
---
apiVersion: cluster.k8s.io/v1alpha1
kind: Machine
metadata:
  annotations:
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:49Z"
  finalizers:
  - machine-delete-finalizer
  - machine-node-delete-finalizer
  generateName: cancel-vm-dfdf949b8-
  generation: 2
  labels:
    fixture.evacuator.dev/pool: cancel-vm
    fixture.evacuator.dev/scenario: cancel
    machine-template-hash: "898950564"
  name: cancel-vm-dfdf949b8-74q9r
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineSet
    name: cancel-vm-dfdf949b8
    uid: 0ac0c815-a5f1-43d8-9c0d-c40f9dc150e1
  uid: 11057264-a69e-461c-9b89-504ed8311c36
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
    name: node-cancel-vm-dfdf949b8-74q9r
    uid: 9ca2ed54-515f-4669-99e5-a783859d4d55
---
apiVersion: cluster.k8s.io/v1alpha1
kind: Machine
metadata:
  annotations:
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:55Z"
  finalizers:
  - machine-delete-finalizer
  - machine-node-delete-finalizer
  generateName: ended-vm-7fbc4f4979-
  generation: 2
  labels:
    fixture.evacuator.dev/pool: ended-vm
    fixture.evacuator.dev/scenario: ended
    machine-template-hash: "3967090535"
  name: ended-vm-7fbc4f4979-x6vdl
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineSet
    name: ended-vm-7fbc4f4979
    uid: 31c91480-2cda-4311-b76b-7468933939dd
  uid: e6fb6e12-7dfd-480e-81a1-9ce5247b6420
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
    name: node-ended-vm-7fbc4f4979-x6vdl
    uid: 0e5a749c-a62e-4ba0-a325-d0b64dbf3024
---
apiVersion: cluster.k8s.io/v1alpha1
kind: Machine
metadata:
  annotations:
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:51Z"
  finalizers:
  - machine-delete-finalizer
  - machine-node-delete-finalizer
  generateName: hook-vm-6849f5c9c7-
  generation: 2
  labels:
    fixture.evacuator.dev/pool: hook-vm
    fixture.evacuator.dev/scenario: hook
    machine-template-hash: "2405917573"
  name: hook-vm-6849f5c9c7-dc5zm
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineSet
    name: hook-vm-6849f5c9c7
    uid: 43bfba20-f515-4e5b-9c84-d04dfb9c0406
  uid: 0c40857e-9c3e-4606-abc5-fb48b6dbb957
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
    name: node-hook-vm-6849f5c9c7-dc5zm
    uid: 78db0a4b-a1ab-4d0e-b4ca-8216ab9667fe
---
apiVersion: cluster.k8s.io/v1alpha1
kind: Machine
metadata:
  annotations:
    evacuator.dev/detached: '{"namespace":"cluster-acme","vmi":"replace-vm-6b996fb64-8lfq2","vmiUID":"cb76e128-b311-4265-a9cb-c404e621da36","host":"replace-host-1","startedAt":"2026-12-25T19:26:47.924000Z","hash":"265529620","at":"2026-12-25T19:26:48.583000Z","newcomers":{"from":"2026-12-25T19:26:47Z","except":["replace-vm-6b996fb64-8lfq2"]}}'
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:47Z"
  finalizers:
  - machine-delete-finalizer
  - machine-node-delete-finalizer
  generateName: replace-vm-6b996fb64-
  generation: 2
  labels:
    fixture.evacuator.dev/pool: replace-vm
    fixture.evacuator.dev/scenario: replace
  name: replace-vm-6b996fb64-8lfq2
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineSet
    name: replace-vm-6b996fb64
    uid: a5978a1f-cfc7-422d-8fd0-2dfba9a38111
  uid: 9585733e-ee43-48e2-beb9-50143d6d28fe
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
    name: node-replace-vm-6b996fb64-8lfq2
    uid: f77cc633-6850-4393-9e40-587b0909a77c
---
apiVersion: cluster.k8s.io/v1alpha1
kind: Machine
metadata:
  annotations:
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:48Z"
  finalizers:
  - machine-delete-finalizer
  - machine-node-delete-finalizer
  generateName: replace-vm-6b996fb64-
  generation: 2
  labels:
    fixture.evacuator.dev/pool: replace-vm
    fixture.evacuator.dev/scenario: replace
    machine-template-hash: "265529620"
  name: replace-vm-6b996fb64-mbmf9
  namespace: kube-system
  ownerReferences:
  - apiVersion: cluster.k8s.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: MachineSet
    name: replace-vm-6b996fb64
    uid: a5978a1f-cfc7-422d-8fd0-2dfba9a38111
  uid: 7207e1e3-99da-430f-b9f3-fac7ca139990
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
    name: node-replace-vm-6b996fb64-mbmf9
    uid: ff7b5ea6-b72b-4286-acce-1a7d7184e2a9
