apiVersion: evacuator.dev/v1alpha1
kind: UserCluster
metadata:
  creationTimestamp: "2026-12-25T19:26:44Z"
  finalizers:
  - evacuator.dev/offboard
  generation: 1
  name: acme
  namespace: cluster-acme
  uid: b96f099b-fc3d-42e3-ba36-915e4fe6342d
spec:
  hookNamespaces:
  - default
  kubeconfigSecretRef:
    key: kubeconfig
    name: acme
  machineNamespace: kube-system
  policies:
  - name: cancel
    spec:
      drain:
        volumeDetachTimeout: 5m
      maxSurge: 100%
      maxUnavailable: 1
      migrate:
        timeout: 15m
      nodeSelector:
        matchLabels:
          still: cancel
      notice: 0s
      onDeadline: Wait
      priority: 0
      replace:
        timeout: 20m
      strategies:
      - Migrate
      - Replace
  - name: ended
    spec:
      drain:
        volumeDetachTimeout: 5m
      maxSurge: 100%
      maxUnavailable: 1
      migrate:
        timeout: 15m
      nodeSelector:
        matchLabels:
          still: ended
      notice: 0s
      onDeadline: Wait
      priority: 0
      replace:
        timeout: 20m
      strategies:
      - Delete
  - name: hook
    spec:
      drain:
        volumeDetachTimeout: 5m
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
        timeout: 10m
        when: BeforeDrain
      maxSurge: 100%
      maxUnavailable: 1
      migrate:
        timeout: 15m
      nodeSelector:
        matchLabels:
          still: hook
      notice: 0s
      onDeadline: Wait
      priority: 0
      replace:
        timeout: 20m
      strategies:
      - Delete
  - name: migrate
    spec:
      drain:
        volumeDetachTimeout: 5m
      maxSurge: 100%
      maxUnavailable: 1
      migrate:
        timeout: 15m
      nodeSelector:
        matchLabels:
          still: migrate
      notice: 0s
      onDeadline: Wait
      priority: 0
      replace:
        timeout: 20m
      strategies:
      - Migrate
  - name: replace
    spec:
      deadline: 2h
      drain:
        volumeDetachTimeout: 5m
      maxSurge: 100%
      maxUnavailable: 1
      migrate:
        timeout: 15m
      nodeSelector:
        matchLabels:
          still: replace
      notice: 0s
      onDeadline: Wait
      priority: 0
      replace:
        timeout: 20m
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
        duration: 24h
        start: "00:00"
        timeZone: UTC
  - name: restart
    spec:
      drain:
        volumeDetachTimeout: 5m
      maxSurge: 100%
      maxUnavailable: 1
      migrate:
        timeout: 15m
      nodeSelector:
        matchLabels:
          still: restart
      notice: 0s
      onDeadline: Wait
      priority: 0
      replace:
        timeout: 20m
      strategies:
      - Restart
status:
  appliedGeneration: 1
  conditions:
  - lastTransitionTime: "2026-12-25T19:26:45Z"
    message: https://127.0.0.1:46049 answers
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Connected
  - lastTransitionTime: "2026-12-25T19:26:45Z"
    message: Applied 8 objects
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Applied
  - lastTransitionTime: "2026-12-25T19:26:47Z"
    message: The hub holds the lease and evacuates the cluster
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-25T19:26:47Z"
    message: The hub holds the lease and evacuates the cluster
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Ready
  inventory:
  - id: _cancel_evacuator.dev_EvacuationPolicy
    v: v1alpha1
  - id: _ended_evacuator.dev_EvacuationPolicy
    v: v1alpha1
  - id: _evacuationpolicies.evacuator.dev_apiextensions.k8s.io_CustomResourceDefinition
    v: v1
  - id: _evacuations.evacuator.dev_apiextensions.k8s.io_CustomResourceDefinition
    v: v1
  - id: _hook_evacuator.dev_EvacuationPolicy
    v: v1alpha1
  - id: _migrate_evacuator.dev_EvacuationPolicy
    v: v1alpha1
  - id: _replace_evacuator.dev_EvacuationPolicy
    v: v1alpha1
  - id: _restart_evacuator.dev_EvacuationPolicy
    v: v1alpha1
  observedGeneration: 1
---
apiVersion: evacuator.dev/v1alpha1
kind: Command
metadata:
  creationTimestamp: "2026-12-25T19:26:54Z"
  finalizers:
  - evacuator.dev/audit
  generation: 1
  name: 188bd5fd09244ea81697-01-migrate
  namespace: cluster-acme
  uid: 31ffc3c8-4015-47c5-831a-2e8502a1efa5
spec:
  action: Migrate
  expiresAt: "2026-12-25T20:26:54Z"
  force: false
  origin:
    actor: tickets
    keyFingerprint: 36a9c915a2d38403
    messageID: "9001"
    requestID: CHG-1
  target:
    kind: VirtualMachine
    name: command-vm-1
status:
  attempt:
    host: command-host-1
    reply: Accepted
    sentAt: "2026-12-25T19:26:54.340000Z"
    vmiUID: 13997682-1aa2-4da1-a14c-2e913b82aa30
  conditions:
  - lastTransitionTime: "2026-12-25T19:26:54Z"
    message: Migration command-31ffc3c8-4015-47c5-831a-2e8502a1efa5 is Running
    observedGeneration: 1
    reason: InProgress
    status: "False"
    type: Finished
  message: Migration command-31ffc3c8-4015-47c5-831a-2e8502a1efa5 is Running
  phase: Running
  reason: InProgress
  startedAt: "2026-12-25T19:26:54.308000Z"
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    evacuator.dev/keep-until: "2026-12-25T21:26:54Z"
    evacuator.dev/settled: "true"
  creationTimestamp: "2026-12-25T19:26:54Z"
  labels:
    evacuator.dev/receipt: "true"
  name: receipt-04fae065836cf24a83da
  namespace: cluster-acme
  uid: 7b6163a7-6cc2-4d90-8724-c32483d52dd7
spec:
  holderIdentity: "9001"
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata:
  annotations:
    kubevirt.io/allow-pod-bridge-network-live-migration: "true"
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:48Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: acme
    cluster.x-k8s.io/role: worker
    fixture.evacuator.dev/pool: cancel-vm
    fixture.evacuator.dev/scenario: cancel
    kubermatic.k8c.io/cluster-id: acme
    kubermatic.k8c.io/project-id: project-of-acme
    kubevirt.io/vm: cancel-vm-dfdf949b8-6fqfq
    machine-template-hash: "898950564"
    md: cancel-vm
  name: cancel-vm-dfdf949b8-6fqfq
  namespace: cluster-acme
  uid: 743fa280-4770-433b-b5da-49eb2e9e0089
spec:
  runStrategy: Once
  template:
    metadata:
      annotations:
        kubevirt.io/allow-pod-bridge-network-live-migration: "true"
        lab.evacuator.dev/joins: acme
        lab.evacuator.dev/migration-duration: 1h
        lab.evacuator.dev/node-name-prefix: node-
      labels:
        cluster.x-k8s.io/cluster-name: acme
        cluster.x-k8s.io/role: worker
        fixture.evacuator.dev/pool: cancel-vm
        fixture.evacuator.dev/scenario: cancel
        kubermatic.k8c.io/cluster-id: acme
        kubermatic.k8c.io/project-id: project-of-acme
        kubevirt.io/vm: cancel-vm-dfdf949b8-6fqfq
        machine-template-hash: "898950564"
        md: cancel-vm
    spec:
      domain:
        devices: {}
        resources:
          requests:
            cpu: "1"
      evictionStrategy: External
      nodeSelector:
        pool.fixture.evacuator.dev/cancel-vm: open
      terminationGracePeriodSeconds: 30
status:
  created: true
  ready: true
  runStrategy: Once
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata:
  annotations:
    kubevirt.io/allow-pod-bridge-network-live-migration: "true"
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:49Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: acme
    cluster.x-k8s.io/role: worker
    fixture.evacuator.dev/pool: cancel-vm
    fixture.evacuator.dev/scenario: cancel
    kubermatic.k8c.io/cluster-id: acme
    kubermatic.k8c.io/project-id: project-of-acme
    kubevirt.io/vm: cancel-vm-dfdf949b8-74q9r
    machine-template-hash: "898950564"
    md: cancel-vm
  name: cancel-vm-dfdf949b8-74q9r
  namespace: cluster-acme
  uid: b43cbfad-c3f3-4dd9-87cb-ffc17ede7e17
spec:
  runStrategy: Once
  template:
    metadata:
      annotations:
        kubevirt.io/allow-pod-bridge-network-live-migration: "true"
        lab.evacuator.dev/joins: acme
        lab.evacuator.dev/migration-duration: 1h
        lab.evacuator.dev/node-name-prefix: node-
      labels:
        cluster.x-k8s.io/cluster-name: acme
        cluster.x-k8s.io/role: worker
        fixture.evacuator.dev/pool: cancel-vm
        fixture.evacuator.dev/scenario: cancel
        kubermatic.k8c.io/cluster-id: acme
        kubermatic.k8c.io/project-id: project-of-acme
        kubevirt.io/vm: cancel-vm-dfdf949b8-74q9r
        machine-template-hash: "898950564"
        md: cancel-vm
    spec:
      domain:
        devices: {}
        resources:
          requests:
            cpu: "1"
      evictionStrategy: External
      nodeSelector:
        pool.fixture.evacuator.dev/cancel-vm: open
      terminationGracePeriodSeconds: 30
status:
  created: true
  ready: true
  runStrategy: Once
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata:
  creationTimestamp: "2026-12-25T19:26:53Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  generation: 1
  labels:
    fixture.evacuator.dev/pool: command-vm
    fixture.evacuator.dev/scenario: command
  name: command-vm-1
  namespace: cluster-acme
  uid: 308acc86-f503-4a9f-a23c-3d5e637787fe
spec:
  runStrategy: Always
  template:
    metadata:
      annotations:
        lab.evacuator.dev/joins: acme
        lab.evacuator.dev/migratable: "true"
        lab.evacuator.dev/migration-duration: 1h
        lab.evacuator.dev/node-labels: fixture.evacuator.dev/pool=command-vm,fixture.evacuator.dev/scenario=command,still=command
        lab.evacuator.dev/node-name-prefix: node-
      labels:
        fixture.evacuator.dev/pool: command-vm
        fixture.evacuator.dev/scenario: command
    spec:
      domain:
        devices: {}
        resources:
          requests:
            cpu: "1"
      evictionStrategy: External
      nodeSelector:
        pool.fixture.evacuator.dev/command-vm: open
      terminationGracePeriodSeconds: 30
status:
  created: true
  ready: true
  runStrategy: Always
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata:
  annotations:
    kubevirt.io/allow-pod-bridge-network-live-migration: "true"
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:55Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: acme
    cluster.x-k8s.io/role: worker
    fixture.evacuator.dev/pool: ended-vm
    fixture.evacuator.dev/scenario: ended
    kubermatic.k8c.io/cluster-id: acme
    kubermatic.k8c.io/project-id: project-of-acme
    kubevirt.io/vm: ended-vm-7fbc4f4979-x6vdl
    machine-template-hash: "3967090535"
    md: ended-vm
  name: ended-vm-7fbc4f4979-x6vdl
  namespace: cluster-acme
  uid: ed31c0f8-acfa-4fd4-9403-ae94ee7d52ec
spec:
  runStrategy: Once
  template:
    metadata:
      annotations:
        kubevirt.io/allow-pod-bridge-network-live-migration: "true"
        lab.evacuator.dev/joins: acme
        lab.evacuator.dev/migration-duration: 1h
        lab.evacuator.dev/node-name-prefix: node-
      labels:
        cluster.x-k8s.io/cluster-name: acme
        cluster.x-k8s.io/role: worker
        fixture.evacuator.dev/pool: ended-vm
        fixture.evacuator.dev/scenario: ended
        kubermatic.k8c.io/cluster-id: acme
        kubermatic.k8c.io/project-id: project-of-acme
        kubevirt.io/vm: ended-vm-7fbc4f4979-x6vdl
        machine-template-hash: "3967090535"
        md: ended-vm
    spec:
      domain:
        devices: {}
        resources:
          requests:
            cpu: "1"
      evictionStrategy: External
      nodeSelector:
        pool.fixture.evacuator.dev/ended-vm: open
      terminationGracePeriodSeconds: 30
status:
  created: true
  ready: true
  runStrategy: Once
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata:
  annotations:
    kubevirt.io/allow-pod-bridge-network-live-migration: "true"
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:51Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: acme
    cluster.x-k8s.io/role: worker
    fixture.evacuator.dev/pool: hook-vm
    fixture.evacuator.dev/scenario: hook
    kubermatic.k8c.io/cluster-id: acme
    kubermatic.k8c.io/project-id: project-of-acme
    kubevirt.io/vm: hook-vm-6849f5c9c7-dc5zm
    machine-template-hash: "2405917573"
    md: hook-vm
  name: hook-vm-6849f5c9c7-dc5zm
  namespace: cluster-acme
  uid: ed0121fc-9cf9-4e4d-b7b6-46a82383ac89
spec:
  runStrategy: Once
  template:
    metadata:
      annotations:
        kubevirt.io/allow-pod-bridge-network-live-migration: "true"
        lab.evacuator.dev/joins: acme
        lab.evacuator.dev/migration-duration: 1h
        lab.evacuator.dev/node-name-prefix: node-
      labels:
        cluster.x-k8s.io/cluster-name: acme
        cluster.x-k8s.io/role: worker
        fixture.evacuator.dev/pool: hook-vm
        fixture.evacuator.dev/scenario: hook
        kubermatic.k8c.io/cluster-id: acme
        kubermatic.k8c.io/project-id: project-of-acme
        kubevirt.io/vm: hook-vm-6849f5c9c7-dc5zm
        machine-template-hash: "2405917573"
        md: hook-vm
    spec:
      domain:
        devices: {}
        resources:
          requests:
            cpu: "1"
      evictionStrategy: External
      nodeSelector:
        pool.fixture.evacuator.dev/hook-vm: open
      terminationGracePeriodSeconds: 30
status:
  created: true
  ready: true
  runStrategy: Once
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata:
  creationTimestamp: "2026-12-25T19:26:49Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  generation: 1
  labels:
    fixture.evacuator.dev/pool: migrate-vm
    fixture.evacuator.dev/scenario: migrate
  name: migrate-vm-1
  namespace: cluster-acme
  uid: 8e04f724-54ec-462f-9ebe-394e24c04019
spec:
  runStrategy: Always
  template:
    metadata:
      annotations:
        lab.evacuator.dev/joins: acme
        lab.evacuator.dev/migratable: "true"
        lab.evacuator.dev/migration-duration: 1h
        lab.evacuator.dev/node-labels: fixture.evacuator.dev/pool=migrate-vm,fixture.evacuator.dev/scenario=migrate,still=migrate
        lab.evacuator.dev/node-name-prefix: node-
      labels:
        fixture.evacuator.dev/pool: migrate-vm
        fixture.evacuator.dev/scenario: migrate
    spec:
      domain:
        devices: {}
        resources:
          requests:
            cpu: "1"
      evictionStrategy: External
      nodeSelector:
        pool.fixture.evacuator.dev/migrate-vm: open
      terminationGracePeriodSeconds: 30
status:
  created: true
  ready: true
  runStrategy: Always
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata:
  annotations:
    kubevirt.io/allow-pod-bridge-network-live-migration: "true"
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:47Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: acme
    cluster.x-k8s.io/role: worker
    fixture.evacuator.dev/pool: replace-vm
    fixture.evacuator.dev/scenario: replace
    kubermatic.k8c.io/cluster-id: acme
    kubermatic.k8c.io/project-id: project-of-acme
    kubevirt.io/vm: replace-vm-6b996fb64-8lfq2
    machine-template-hash: "265529620"
    md: replace-vm
  name: replace-vm-6b996fb64-8lfq2
  namespace: cluster-acme
  uid: b45d6eb1-a38f-49a1-a61b-29ff15e0a463
spec:
  runStrategy: Once
  template:
    metadata:
      annotations:
        kubevirt.io/allow-pod-bridge-network-live-migration: "true"
        lab.evacuator.dev/joins: acme
        lab.evacuator.dev/migration-duration: 1h
        lab.evacuator.dev/node-name-prefix: node-
      labels:
        cluster.x-k8s.io/cluster-name: acme
        cluster.x-k8s.io/role: worker
        fixture.evacuator.dev/pool: replace-vm
        fixture.evacuator.dev/scenario: replace
        kubermatic.k8c.io/cluster-id: acme
        kubermatic.k8c.io/project-id: project-of-acme
        kubevirt.io/vm: replace-vm-6b996fb64-8lfq2
        machine-template-hash: "265529620"
        md: replace-vm
    spec:
      domain:
        devices: {}
        resources:
          requests:
            cpu: "1"
      evictionStrategy: External
      nodeSelector:
        pool.fixture.evacuator.dev/replace-vm: open
      terminationGracePeriodSeconds: 30
status:
  created: true
  ready: true
  runStrategy: Once
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata:
  annotations:
    kubevirt.io/allow-pod-bridge-network-live-migration: "true"
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:48Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  generation: 1
  labels:
    cluster.x-k8s.io/cluster-name: acme
    cluster.x-k8s.io/role: worker
    fixture.evacuator.dev/pool: replace-vm
    fixture.evacuator.dev/scenario: replace
    kubermatic.k8c.io/cluster-id: acme
    kubermatic.k8c.io/project-id: project-of-acme
    kubevirt.io/vm: replace-vm-6b996fb64-mbmf9
    machine-template-hash: "265529620"
    md: replace-vm
  name: replace-vm-6b996fb64-mbmf9
  namespace: cluster-acme
  uid: 9316aff8-fc6d-49d2-8a38-a9806b40323e
spec:
  runStrategy: Once
  template:
    metadata:
      annotations:
        kubevirt.io/allow-pod-bridge-network-live-migration: "true"
        lab.evacuator.dev/joins: acme
        lab.evacuator.dev/migration-duration: 1h
        lab.evacuator.dev/node-name-prefix: node-
      labels:
        cluster.x-k8s.io/cluster-name: acme
        cluster.x-k8s.io/role: worker
        fixture.evacuator.dev/pool: replace-vm
        fixture.evacuator.dev/scenario: replace
        kubermatic.k8c.io/cluster-id: acme
        kubermatic.k8c.io/project-id: project-of-acme
        kubevirt.io/vm: replace-vm-6b996fb64-mbmf9
        machine-template-hash: "265529620"
        md: replace-vm
    spec:
      domain:
        devices: {}
        resources:
          requests:
            cpu: "1"
      evictionStrategy: External
      nodeSelector:
        pool.fixture.evacuator.dev/replace-vm: open
      terminationGracePeriodSeconds: 30
status:
  created: true
  ready: true
  runStrategy: Once
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata:
  annotations:
    lab.evacuator.dev/hold-restart: "true"
  creationTimestamp: "2026-12-25T19:26:50Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  generation: 1
  labels:
    fixture.evacuator.dev/pool: restart-vm
    fixture.evacuator.dev/scenario: restart
  name: restart-vm-1
  namespace: cluster-acme
  uid: 1f375f35-0da8-4f57-b285-88c6cdeb4098
spec:
  runStrategy: Always
  template:
    metadata:
      annotations:
        lab.evacuator.dev/joins: acme
        lab.evacuator.dev/migration-duration: 1h
        lab.evacuator.dev/node-labels: fixture.evacuator.dev/pool=restart-vm,fixture.evacuator.dev/scenario=restart,still=restart
        lab.evacuator.dev/node-name-prefix: node-
      labels:
        fixture.evacuator.dev/pool: restart-vm
        fixture.evacuator.dev/scenario: restart
    spec:
      domain:
        devices: {}
        resources:
          requests:
            cpu: "1"
      evictionStrategy: External
      nodeSelector:
        pool.fixture.evacuator.dev/restart-vm: open
      terminationGracePeriodSeconds: 30
status:
  runStrategy: Always
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata:
  annotations:
    evacuator.dev/request: '{"vmiUID":"b39424d3-357f-4ad8-be60-9346274b6f20","host":"cancel-host-1","at":"2026-12-25T19:26:48Z","deadline":"2026-12-26T01:26:48Z"}'
    evacuator.dev/status: '{"version":1,"vmiUID":"b39424d3-357f-4ad8-be60-9346274b6f20","clusterName":"acme","phase":"Draining","reason":"PDBNeverAllows","startedAt":"2026-12-25T19:26:48Z","since":"2026-12-25T19:26:51Z","deadline":"2026-12-26T01:26:48Z","forceAt":"2026-12-26T01:26:48Z","heartbeat":"2026-12-25T19:26:52Z"}'
    kubevirt.io/allow-pod-bridge-network-live-migration: "true"
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:48Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  - kubevirt.io/foregroundDeleteVirtualMachine
  generation: 4
  labels:
    cluster.x-k8s.io/cluster-name: acme
    cluster.x-k8s.io/role: worker
    fixture.evacuator.dev/pool: cancel-vm
    fixture.evacuator.dev/scenario: cancel
    kubermatic.k8c.io/cluster-id: acme
    kubermatic.k8c.io/project-id: project-of-acme
    kubevirt.io/nodeName: cancel-host-1
    kubevirt.io/vm: cancel-vm-dfdf949b8-6fqfq
    machine-template-hash: "898950564"
    md: cancel-vm
  name: cancel-vm-dfdf949b8-6fqfq
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: cancel-vm-dfdf949b8-6fqfq
    uid: 743fa280-4770-433b-b5da-49eb2e9e0089
  uid: b39424d3-357f-4ad8-be60-9346274b6f20
spec:
  domain:
    devices: {}
    resources:
      requests:
        cpu: "1"
  evictionStrategy: External
  nodeSelector:
    pool.fixture.evacuator.dev/cancel-vm: open
  terminationGracePeriodSeconds: 30
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:26:48Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:26:48Z"
    message: the root disk is not on shared storage
    reason: DisksNotLiveMigratable
    status: "False"
    type: LiveMigratable
  nodeName: cancel-host-1
  phase: Running
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata:
  annotations:
    kubevirt.io/allow-pod-bridge-network-live-migration: "true"
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:49Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  - kubevirt.io/foregroundDeleteVirtualMachine
  generation: 4
  labels:
    cluster.x-k8s.io/cluster-name: acme
    cluster.x-k8s.io/role: worker
    fixture.evacuator.dev/pool: cancel-vm
    fixture.evacuator.dev/scenario: cancel
    kubermatic.k8c.io/cluster-id: acme
    kubermatic.k8c.io/project-id: project-of-acme
    kubevirt.io/nodeName: cancel-host-2
    kubevirt.io/vm: cancel-vm-dfdf949b8-74q9r
    machine-template-hash: "898950564"
    md: cancel-vm
  name: cancel-vm-dfdf949b8-74q9r
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: cancel-vm-dfdf949b8-74q9r
    uid: b43cbfad-c3f3-4dd9-87cb-ffc17ede7e17
  uid: 53c6b695-c68b-4524-9aa9-2e7841d51d23
spec:
  domain:
    devices: {}
    resources:
      requests:
        cpu: "1"
  evictionStrategy: External
  nodeSelector:
    pool.fixture.evacuator.dev/cancel-vm: open
  terminationGracePeriodSeconds: 30
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:26:50Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:26:50Z"
    message: the root disk is not on shared storage
    reason: DisksNotLiveMigratable
    status: "False"
    type: LiveMigratable
  nodeName: cancel-host-2
  phase: Running
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata:
  annotations:
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migratable: "true"
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-labels: fixture.evacuator.dev/pool=command-vm,fixture.evacuator.dev/scenario=command,still=command
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:53Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  - kubevirt.io/foregroundDeleteVirtualMachine
  generation: 6
  labels:
    fixture.evacuator.dev/pool: command-vm
    fixture.evacuator.dev/scenario: command
    kubevirt.io/migrationTargetNodeName: command-host-2
    kubevirt.io/nodeName: command-host-1
  name: command-vm-1
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: command-vm-1
    uid: 308acc86-f503-4a9f-a23c-3d5e637787fe
  uid: 13997682-1aa2-4da1-a14c-2e913b82aa30
spec:
  domain:
    devices: {}
    resources:
      requests:
        cpu: "1"
  evictionStrategy: External
  nodeSelector:
    pool.fixture.evacuator.dev/command-vm: open
  terminationGracePeriodSeconds: 30
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:26:54Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:26:53Z"
    status: "True"
    type: LiveMigratable
  migrationState:
    migrationUid: 815fd844-b3f1-4d88-8ec7-a0cc7a70b05e
    sourceNode: command-host-1
    sourcePod: virt-launcher-command-vm-1-13997
    startTimestamp: "2026-12-25T19:26:54Z"
    targetNode: command-host-2
    targetPod: virt-launcher-command-vm-1-815fd
  nodeName: command-host-1
  phase: Running
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata:
  annotations:
    kubevirt.io/allow-pod-bridge-network-live-migration: "true"
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:55Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  - kubevirt.io/foregroundDeleteVirtualMachine
  generation: 4
  labels:
    cluster.x-k8s.io/cluster-name: acme
    cluster.x-k8s.io/role: worker
    fixture.evacuator.dev/pool: ended-vm
    fixture.evacuator.dev/scenario: ended
    kubermatic.k8c.io/cluster-id: acme
    kubermatic.k8c.io/project-id: project-of-acme
    kubevirt.io/nodeName: ended-host-2
    kubevirt.io/vm: ended-vm-7fbc4f4979-x6vdl
    machine-template-hash: "3967090535"
    md: ended-vm
  name: ended-vm-7fbc4f4979-x6vdl
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: ended-vm-7fbc4f4979-x6vdl
    uid: ed31c0f8-acfa-4fd4-9403-ae94ee7d52ec
  uid: bd9ac228-e803-461b-b98d-7cb1e60c7c86
spec:
  domain:
    devices: {}
    resources:
      requests:
        cpu: "1"
  evictionStrategy: External
  nodeSelector:
    pool.fixture.evacuator.dev/ended-vm: open
  terminationGracePeriodSeconds: 30
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:26:55Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:26:55Z"
    message: the root disk is not on shared storage
    reason: DisksNotLiveMigratable
    status: "False"
    type: LiveMigratable
  nodeName: ended-host-2
  phase: Running
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata:
  annotations:
    evacuator.dev/status: '{"version":1,"vmiUID":"71868bb9-fbf8-49f2-a188-985b9eb0808c","clusterName":"acme","phase":"Waiting","reason":"HookRunning","startedAt":"2026-12-25T19:26:52Z","since":"2026-12-25T19:26:53Z","until":"2026-12-25T19:36:54Z","heartbeat":"2026-12-25T19:26:55Z"}'
    kubevirt.io/allow-pod-bridge-network-live-migration: "true"
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:51Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  - kubevirt.io/foregroundDeleteVirtualMachine
  generation: 6
  labels:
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
  name: hook-vm-6849f5c9c7-dc5zm
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: hook-vm-6849f5c9c7-dc5zm
    uid: ed0121fc-9cf9-4e4d-b7b6-46a82383ac89
  uid: 71868bb9-fbf8-49f2-a188-985b9eb0808c
spec:
  domain:
    devices: {}
    resources:
      requests:
        cpu: "1"
  evictionStrategy: External
  nodeSelector:
    pool.fixture.evacuator.dev/hook-vm: open
  terminationGracePeriodSeconds: 30
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:26:52Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:26:51Z"
    message: the root disk is not on shared storage
    reason: DisksNotLiveMigratable
    status: "False"
    type: LiveMigratable
  - lastTransitionTime: "2026-12-25T19:26:52Z"
    status: "True"
    type: EvictionRequested
  evacuationNodeName: hook-host-1
  nodeName: hook-host-1
  phase: Running
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata:
  annotations:
    evacuator.dev/status: '{"version":1,"vmiUID":"8b7a3888-a4aa-493a-9cc3-523da387d803","clusterName":"acme","phase":"Migrating","reason":"MigrationInProgress","startedAt":"2026-12-25T19:26:49Z","since":"2026-12-25T19:26:51Z","until":"2026-12-25T19:41:51Z","heartbeat":"2026-12-25T19:26:51Z"}'
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migratable: "true"
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-labels: fixture.evacuator.dev/pool=migrate-vm,fixture.evacuator.dev/scenario=migrate,still=migrate
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:49Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  - kubevirt.io/foregroundDeleteVirtualMachine
  generation: 8
  labels:
    fixture.evacuator.dev/pool: migrate-vm
    fixture.evacuator.dev/scenario: migrate
    kubevirt.io/migrationTargetNodeName: migrate-host-2
    kubevirt.io/nodeName: migrate-host-1
  name: migrate-vm-1
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: migrate-vm-1
    uid: 8e04f724-54ec-462f-9ebe-394e24c04019
  uid: 8b7a3888-a4aa-493a-9cc3-523da387d803
spec:
  domain:
    devices: {}
    resources:
      requests:
        cpu: "1"
  evictionStrategy: External
  nodeSelector:
    pool.fixture.evacuator.dev/migrate-vm: open
  terminationGracePeriodSeconds: 30
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:26:49Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:26:49Z"
    status: "True"
    type: LiveMigratable
  - lastTransitionTime: "2026-12-25T19:26:49Z"
    status: "True"
    type: EvictionRequested
  evacuationNodeName: migrate-host-1
  migrationState:
    migrationUid: 669813b5-1ddb-49af-a80c-f99c617721c3
    sourceNode: migrate-host-1
    sourcePod: virt-launcher-migrate-vm-1-8b7a3
    startTimestamp: "2026-12-25T19:26:52Z"
    targetNode: migrate-host-2
    targetPod: virt-launcher-migrate-vm-1-66981
  nodeName: migrate-host-1
  phase: Running
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata:
  annotations:
    evacuator.dev/status: '{"version":1,"vmiUID":"cb76e128-b311-4265-a9cb-c404e621da36","clusterName":"acme","phase":"Draining","reason":"PDBNeverAllows","startedAt":"2026-12-25T19:26:47Z","since":"2026-12-25T19:26:50Z","deadline":"2026-12-25T21:26:48Z","heartbeat":"2026-12-25T19:26:51Z"}'
    kubevirt.io/allow-pod-bridge-network-live-migration: "true"
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:47Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  - kubevirt.io/foregroundDeleteVirtualMachine
  generation: 6
  labels:
    cluster.x-k8s.io/cluster-name: acme
    cluster.x-k8s.io/role: worker
    fixture.evacuator.dev/pool: replace-vm
    fixture.evacuator.dev/scenario: replace
    kubermatic.k8c.io/cluster-id: acme
    kubermatic.k8c.io/project-id: project-of-acme
    kubevirt.io/nodeName: replace-host-1
    kubevirt.io/vm: replace-vm-6b996fb64-8lfq2
    machine-template-hash: "265529620"
    md: replace-vm
  name: replace-vm-6b996fb64-8lfq2
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: replace-vm-6b996fb64-8lfq2
    uid: b45d6eb1-a38f-49a1-a61b-29ff15e0a463
  uid: cb76e128-b311-4265-a9cb-c404e621da36
spec:
  domain:
    devices: {}
    resources:
      requests:
        cpu: "1"
  evictionStrategy: External
  nodeSelector:
    pool.fixture.evacuator.dev/replace-vm: open
  terminationGracePeriodSeconds: 30
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:26:47Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:26:47Z"
    message: the root disk is not on shared storage
    reason: DisksNotLiveMigratable
    status: "False"
    type: LiveMigratable
  - lastTransitionTime: "2026-12-25T19:26:48Z"
    status: "True"
    type: EvictionRequested
  evacuationNodeName: replace-host-1
  nodeName: replace-host-1
  phase: Running
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata:
  annotations:
    kubevirt.io/allow-pod-bridge-network-live-migration: "true"
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-25T19:26:48Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  - kubevirt.io/foregroundDeleteVirtualMachine
  generation: 4
  labels:
    cluster.x-k8s.io/cluster-name: acme
    cluster.x-k8s.io/role: worker
    fixture.evacuator.dev/pool: replace-vm
    fixture.evacuator.dev/scenario: replace
    kubermatic.k8c.io/cluster-id: acme
    kubermatic.k8c.io/project-id: project-of-acme
    kubevirt.io/nodeName: replace-host-2
    kubevirt.io/vm: replace-vm-6b996fb64-mbmf9
    machine-template-hash: "265529620"
    md: replace-vm
  name: replace-vm-6b996fb64-mbmf9
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: replace-vm-6b996fb64-mbmf9
    uid: 9316aff8-fc6d-49d2-8a38-a9806b40323e
  uid: 9b217d08-ae95-40cf-b98d-33da704f4f36
spec:
  domain:
    devices: {}
    resources:
      requests:
        cpu: "1"
  evictionStrategy: External
  nodeSelector:
    pool.fixture.evacuator.dev/replace-vm: open
  terminationGracePeriodSeconds: 30
status:
  conditions:
  - lastTransitionTime: "2026-12-25T19:26:49Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-25T19:26:49Z"
    message: the root disk is not on shared storage
    reason: DisksNotLiveMigratable
    status: "False"
    type: LiveMigratable
  nodeName: replace-host-2
  phase: Running
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstanceMigration
metadata:
  creationTimestamp: "2026-12-25T19:26:54Z"
  finalizers:
  - kubevirt.io/migrationJobFinalize
  generation: 1
  labels:
    kubevirt.io/vmi-name: command-vm-1
  name: command-31ffc3c8-4015-47c5-831a-2e8502a1efa5
  namespace: cluster-acme
  uid: 815fd844-b3f1-4d88-8ec7-a0cc7a70b05e
spec:
  vmiName: command-vm-1
status:
  migrationState:
    migrationUid: 815fd844-b3f1-4d88-8ec7-a0cc7a70b05e
    sourceNode: command-host-1
    sourcePod: virt-launcher-command-vm-1-13997
    startTimestamp: "2026-12-25T19:26:54Z"
    targetNode: command-host-2
    targetPod: virt-launcher-command-vm-1-815fd
  phase: Running
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstanceMigration
metadata:
  creationTimestamp: "2026-12-25T19:26:51Z"
  finalizers:
  - kubevirt.io/migrationJobFinalize
  generation: 1
  labels:
    evacuator.dev/vmi-uid: 8b7a3888-a4aa-493a-9cc3-523da387d803
    kubevirt.io/vmi-name: migrate-vm-1
  name: evacuator-b77aeff031-1
  namespace: cluster-acme
  uid: 669813b5-1ddb-49af-a80c-f99c617721c3
spec:
  vmiName: migrate-vm-1
status:
  migrationState:
    migrationUid: 669813b5-1ddb-49af-a80c-f99c617721c3
    sourceNode: migrate-host-1
    sourcePod: virt-launcher-migrate-vm-1-8b7a3
    startTimestamp: "2026-12-25T19:26:52Z"
    targetNode: migrate-host-2
    targetPod: virt-launcher-migrate-vm-1-66981
  phase: Running
