apiVersion: evacuator.dev/v1alpha1
kind: UserCluster
metadata:
  creationTimestamp: "2026-12-31T04:04:39Z"
  finalizers:
  - evacuator.dev/offboard
  generation: 1
  name: acme
  namespace: cluster-acme
  uid: efaaba17-6969-4eed-beb0-60480ea497cf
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
        localVolumes: Wait
        podReadyTimeout: 5m
        surge: Never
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
        localVolumes: Wait
        podReadyTimeout: 5m
        surge: Never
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
        localVolumes: Wait
        podReadyTimeout: 5m
        surge: Never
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
        localVolumes: Wait
        podReadyTimeout: 5m
        surge: Never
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
        localVolumes: Wait
        podReadyTimeout: 5m
        surge: Never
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
        localVolumes: Wait
        podReadyTimeout: 5m
        surge: Never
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
  - lastTransitionTime: "2026-12-31T04:04:39Z"
    message: Connected to https://127.0.0.1:34723
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Connected
  - lastTransitionTime: "2026-12-31T04:04:40Z"
    message: Applied 9 objects
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Applied
  - lastTransitionTime: "2026-12-31T04:04:41Z"
    message: The hub holds the lease and evacuates the cluster
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-31T04:04:41Z"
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
  - id: _evacuationhooks.evacuator.dev_apiextensions.k8s.io_CustomResourceDefinition
    v: v1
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
  creationTimestamp: "2026-12-31T04:04:52Z"
  finalizers:
  - evacuator.dev/audit
  generation: 1
  name: c0a7dd02b586813460c9-01-migrate
  namespace: cluster-acme
  uid: c5fb1472-b60a-4fbc-b7b7-a0a10effd4e2
spec:
  action: Migrate
  expiresAt: "2026-12-31T05:04:52Z"
  force: false
  origin:
    actor: tickets
    keyFingerprint: 9633676e43b3f0e8
    messageID: "9001"
    requestID: CHG-1
  target:
    kind: VirtualMachine
    name: command-vm-1
status:
  attempt:
    host: command-host-1
    reply: Accepted
    sentAt: "2026-12-31T04:04:52.105000Z"
    vmiUID: 9268c651-7d15-4dba-a539-6d898cb4642b
  conditions:
  - lastTransitionTime: "2026-12-31T04:04:52Z"
    message: Migration command-c5fb1472-b60a-4fbc-b7b7-a0a10effd4e2 is Running
    observedGeneration: 1
    reason: InProgress
    status: "False"
    type: Finished
  message: Migration command-c5fb1472-b60a-4fbc-b7b7-a0a10effd4e2 is Running
  phase: Running
  reason: InProgress
  startedAt: "2026-12-31T04:04:52.061000Z"
---
apiVersion: evacuator.dev/v1alpha1
kind: HostMaintenance
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"evacuator.dev/v1alpha1","kind":"HostMaintenance","metadata":{"annotations":{},"name":"night"},"spec":{"hostSelector":{"matchLabels":{"maintained":"true"}},"maxUnavailable":1,"work":{"doneWhen":"Annotated"}}}
  creationTimestamp: "2026-12-31T04:04:50Z"
  finalizers:
  - evacuator.dev/release-hosts
  generation: 1
  name: night
  uid: 661604bf-3a5d-4b95-b750-1ca2cd7890d7
spec:
  drain:
    skipAfter: 30m
  hostSelector:
    matchLabels:
      maintained: "true"
  maxFailures: 0
  maxUnavailable: 1
  work:
    doneWhen: Annotated
    timeout: 1h
status:
  conditions:
  - lastTransitionTime: "2026-12-31T04:04:50Z"
    message: 0 of 2 hosts are done; at work on night-host-1
    observedGeneration: 1
    reason: Progressing
    status: "True"
    type: Reconciling
  - lastTransitionTime: "2026-12-31T04:04:50Z"
    message: 0 of 2 hosts are done; at work on night-host-1
    observedGeneration: 1
    reason: Progressing
    status: "False"
    type: Ready
  done: 0
  failed: 0
  hosts:
  - emptyAt: "2026-12-31T04:04:50.490000Z"
    message: 'Once the work is done, run: kubectl annotate --overwrite node night-host-1
      evacuator.dev/maintenance-done=night'
    name: night-host-1
    phase: Empty
    reason: AwaitingAnnotation
    startedAt: "2026-12-31T04:04:50.382000Z"
    work:
      bootID: bbb0e693-16f5-4a48-b1fd-77faaaeb2e34
  - name: night-host-2
    phase: Pending
  observedGeneration: 1
  phase: Running
  startedAt: "2026-12-31T04:04:50.382000Z"
  total: 2
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    evacuator.dev/maintenance: '{"name":"night","uid":"661604bf-3a5d-4b95-b750-1ca2cd7890d7","cordoned":true}'
    kubevirt.io/heartbeat: "2026-12-31T04:04:49Z"
  creationTimestamp: "2026-12-31T04:04:49Z"
  labels:
    cpu-model-migration.node.kubevirt.io/Icelake-Server: "true"
    evacuator.dev/empty: night
    fixture.evacuator.dev/scenario: night
    host-model-cpu.node.kubevirt.io/Icelake-Server: "true"
    kubernetes.io/hostname: night-host-1
    kubevirt.io/schedulable: "true"
    maintained: "true"
  name: night-host-1
  uid: 3398c571-79a1-4c09-87da-c9e3cbdfd367
spec:
  taints:
  - effect: PreferNoSchedule
    key: evacuator.dev/maintenance-pending
  - effect: NoSchedule
    key: node.kubernetes.io/unschedulable
    timeAdded: "2026-12-31T04:04:50Z"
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
  - lastHeartbeatTime: "2026-12-31T04:04:49Z"
    lastTransitionTime: "2026-12-31T04:04:49Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  - lastHeartbeatTime: "2026-12-31T04:04:50Z"
    lastTransitionTime: "2026-12-31T04:04:50Z"
    message: HostMaintenance night has this host
    reason: HostMaintenance
    status: "True"
    type: MaintenanceInProgress
  - lastHeartbeatTime: "2026-12-31T04:04:50Z"
    lastTransitionTime: "2026-12-31T04:04:50Z"
    message: HostMaintenance night has emptied this host
    reason: HostMaintenance
    status: "True"
    type: Drained
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: bbb0e693-16f5-4a48-b1fd-77faaaeb2e34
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
    kubevirt.io/heartbeat: "2026-12-31T04:04:49Z"
  creationTimestamp: "2026-12-31T04:04:49Z"
  labels:
    cpu-model-migration.node.kubevirt.io/Icelake-Server: "true"
    fixture.evacuator.dev/scenario: night
    host-model-cpu.node.kubevirt.io/Icelake-Server: "true"
    kubernetes.io/hostname: night-host-2
    kubevirt.io/schedulable: "true"
    maintained: "true"
  name: night-host-2
  uid: 47dcf6fc-598f-4c81-b86b-759b87617d10
spec:
  taints:
  - effect: PreferNoSchedule
    key: evacuator.dev/maintenance-pending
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
  - lastHeartbeatTime: "2026-12-31T04:04:49Z"
    lastTransitionTime: "2026-12-31T04:04:49Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  - lastHeartbeatTime: "2026-12-31T04:04:50Z"
    lastTransitionTime: "2026-12-31T04:04:50Z"
    message: HostMaintenance night will drain this host
    reason: HostMaintenance
    status: "True"
    type: MaintenancePlanned
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: c8321efd-03b8-4d51-89db-eba5b70a5529
    containerRuntimeVersion: ""
    kernelVersion: ""
    kubeProxyVersion: ""
    kubeletVersion: ""
    machineID: ""
    operatingSystem: ""
    osImage: ""
    systemUUID: ""
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  annotations:
    evacuator.dev/keep-until: "2026-12-31T06:04:52Z"
    evacuator.dev/settled: "true"
  creationTimestamp: "2026-12-31T04:04:52Z"
  labels:
    evacuator.dev/receipt: "true"
  name: receipt-04fae065836cf24a83da
  namespace: cluster-acme
  uid: f1306875-1781-4d14-87ed-30cd1a3c5a8d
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
  creationTimestamp: "2026-12-31T04:04:45Z"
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
    kubevirt.io/vm: cancel-vm-dfdf949b8-nnmjd
    machine-template-hash: "898950564"
    md: cancel-vm
  name: cancel-vm-dfdf949b8-nnmjd
  namespace: cluster-acme
  uid: daaa9519-5c92-4a9e-a4ab-f3a4267ae1d1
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
        kubevirt.io/vm: cancel-vm-dfdf949b8-nnmjd
        machine-template-hash: "898950564"
        md: cancel-vm
    spec:
      domain:
        devices:
          disks:
          - disk:
              bus: virtio
            name: datavolumedisk
          - disk:
              bus: virtio
            name: cloudinitdisk
        resources:
          requests:
            cpu: "1"
      evictionStrategy: External
      nodeSelector:
        pool.fixture.evacuator.dev/cancel-vm: open
      terminationGracePeriodSeconds: 30
      volumes:
      - dataVolume:
          name: cancel-vm-dfdf949b8-nnmjd
        name: datavolumedisk
      - cloudInitNoCloud:
          secretRef:
            name: userdata-cancel-vm-dfdf949b8-nnmjd
        name: cloudinitdisk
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
  creationTimestamp: "2026-12-31T04:04:44Z"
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
    kubevirt.io/vm: cancel-vm-dfdf949b8-nvv84
    machine-template-hash: "898950564"
    md: cancel-vm
  name: cancel-vm-dfdf949b8-nvv84
  namespace: cluster-acme
  uid: 90fe2dea-a0c8-4b5d-a451-01ee6bc97cb3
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
        kubevirt.io/vm: cancel-vm-dfdf949b8-nvv84
        machine-template-hash: "898950564"
        md: cancel-vm
    spec:
      domain:
        devices:
          disks:
          - disk:
              bus: virtio
            name: datavolumedisk
          - disk:
              bus: virtio
            name: cloudinitdisk
        resources:
          requests:
            cpu: "1"
      evictionStrategy: External
      nodeSelector:
        pool.fixture.evacuator.dev/cancel-vm: open
      terminationGracePeriodSeconds: 30
      volumes:
      - dataVolume:
          name: cancel-vm-dfdf949b8-nvv84
        name: datavolumedisk
      - cloudInitNoCloud:
          secretRef:
            name: userdata-cancel-vm-dfdf949b8-nvv84
        name: cloudinitdisk
status:
  created: true
  ready: true
  runStrategy: Once
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata:
  creationTimestamp: "2026-12-31T04:04:51Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  generation: 1
  labels:
    fixture.evacuator.dev/pool: command-vm
    fixture.evacuator.dev/scenario: command
  name: command-vm-1
  namespace: cluster-acme
  uid: cea36910-25f9-4940-9c32-4a956ca07bca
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
        devices:
          disks:
          - disk:
              bus: virtio
            name: datavolumedisk
          - disk:
              bus: virtio
            name: cloudinitdisk
        resources:
          requests:
            cpu: "1"
      evictionStrategy: External
      nodeSelector:
        pool.fixture.evacuator.dev/command-vm: open
      terminationGracePeriodSeconds: 30
      volumes:
      - dataVolume:
          name: command-vm-1
        name: datavolumedisk
      - cloudInitNoCloud:
          secretRef:
            name: userdata-command-vm-1
        name: cloudinitdisk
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
  creationTimestamp: "2026-12-31T04:04:50Z"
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
    kubevirt.io/vm: ended-vm-7fbc4f4979-fpfpj
    machine-template-hash: "3967090535"
    md: ended-vm
  name: ended-vm-7fbc4f4979-fpfpj
  namespace: cluster-acme
  uid: 0f8ae176-a947-46e1-b4f2-484501594345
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
        kubevirt.io/vm: ended-vm-7fbc4f4979-fpfpj
        machine-template-hash: "3967090535"
        md: ended-vm
    spec:
      domain:
        devices:
          disks:
          - disk:
              bus: virtio
            name: datavolumedisk
          - disk:
              bus: virtio
            name: cloudinitdisk
        resources:
          requests:
            cpu: "1"
      evictionStrategy: External
      nodeSelector:
        pool.fixture.evacuator.dev/ended-vm: open
      terminationGracePeriodSeconds: 30
      volumes:
      - dataVolume:
          name: ended-vm-7fbc4f4979-fpfpj
        name: datavolumedisk
      - cloudInitNoCloud:
          secretRef:
            name: userdata-ended-vm-7fbc4f4979-fpfpj
        name: cloudinitdisk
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
  creationTimestamp: "2026-12-31T04:04:47Z"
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
    kubevirt.io/vm: hook-vm-6849f5c9c7-n7r2p
    machine-template-hash: "2405917573"
    md: hook-vm
  name: hook-vm-6849f5c9c7-n7r2p
  namespace: cluster-acme
  uid: 010df37a-ec82-44a8-9aa1-ddb840054a4c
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
        kubevirt.io/vm: hook-vm-6849f5c9c7-n7r2p
        machine-template-hash: "2405917573"
        md: hook-vm
    spec:
      domain:
        devices:
          disks:
          - disk:
              bus: virtio
            name: datavolumedisk
          - disk:
              bus: virtio
            name: cloudinitdisk
        resources:
          requests:
            cpu: "1"
      evictionStrategy: External
      nodeSelector:
        pool.fixture.evacuator.dev/hook-vm: open
      terminationGracePeriodSeconds: 30
      volumes:
      - dataVolume:
          name: hook-vm-6849f5c9c7-n7r2p
        name: datavolumedisk
      - cloudInitNoCloud:
          secretRef:
            name: userdata-hook-vm-6849f5c9c7-n7r2p
        name: cloudinitdisk
status:
  created: true
  ready: true
  runStrategy: Once
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata:
  creationTimestamp: "2026-12-31T04:04:45Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  generation: 1
  labels:
    fixture.evacuator.dev/pool: migrate-vm
    fixture.evacuator.dev/scenario: migrate
  name: migrate-vm-1
  namespace: cluster-acme
  uid: 36f68db5-3f16-47a0-8a40-a72743f2920d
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
        devices:
          disks:
          - disk:
              bus: virtio
            name: datavolumedisk
          - disk:
              bus: virtio
            name: cloudinitdisk
        resources:
          requests:
            cpu: "1"
      evictionStrategy: External
      nodeSelector:
        pool.fixture.evacuator.dev/migrate-vm: open
      terminationGracePeriodSeconds: 30
      volumes:
      - dataVolume:
          name: migrate-vm-1
        name: datavolumedisk
      - cloudInitNoCloud:
          secretRef:
            name: userdata-migrate-vm-1
        name: cloudinitdisk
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
  creationTimestamp: "2026-12-31T04:04:43Z"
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
    kubevirt.io/vm: replace-vm-6b996fb64-pkwnz
    machine-template-hash: "265529620"
    md: replace-vm
  name: replace-vm-6b996fb64-pkwnz
  namespace: cluster-acme
  uid: 082239d0-9e2a-4a13-9120-1a0cdc916719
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
        kubevirt.io/vm: replace-vm-6b996fb64-pkwnz
        machine-template-hash: "265529620"
        md: replace-vm
    spec:
      domain:
        devices:
          disks:
          - disk:
              bus: virtio
            name: datavolumedisk
          - disk:
              bus: virtio
            name: cloudinitdisk
        resources:
          requests:
            cpu: "1"
      evictionStrategy: External
      nodeSelector:
        pool.fixture.evacuator.dev/replace-vm: open
      terminationGracePeriodSeconds: 30
      volumes:
      - dataVolume:
          name: replace-vm-6b996fb64-pkwnz
        name: datavolumedisk
      - cloudInitNoCloud:
          secretRef:
            name: userdata-replace-vm-6b996fb64-pkwnz
        name: cloudinitdisk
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
  creationTimestamp: "2026-12-31T04:04:44Z"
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
    kubevirt.io/vm: replace-vm-6b996fb64-rpqzc
    machine-template-hash: "265529620"
    md: replace-vm
  name: replace-vm-6b996fb64-rpqzc
  namespace: cluster-acme
  uid: d538eda2-e2a8-4c9a-b291-f09229196894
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
        kubevirt.io/vm: replace-vm-6b996fb64-rpqzc
        machine-template-hash: "265529620"
        md: replace-vm
    spec:
      domain:
        devices:
          disks:
          - disk:
              bus: virtio
            name: datavolumedisk
          - disk:
              bus: virtio
            name: cloudinitdisk
        resources:
          requests:
            cpu: "1"
      evictionStrategy: External
      nodeSelector:
        pool.fixture.evacuator.dev/replace-vm: open
      terminationGracePeriodSeconds: 30
      volumes:
      - dataVolume:
          name: replace-vm-6b996fb64-rpqzc
        name: datavolumedisk
      - cloudInitNoCloud:
          secretRef:
            name: userdata-replace-vm-6b996fb64-rpqzc
        name: cloudinitdisk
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
  creationTimestamp: "2026-12-31T04:04:46Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  generation: 1
  labels:
    fixture.evacuator.dev/pool: restart-vm
    fixture.evacuator.dev/scenario: restart
  name: restart-vm-1
  namespace: cluster-acme
  uid: ea485a00-a808-4169-a4fd-ee64435d8968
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
        devices:
          disks:
          - disk:
              bus: virtio
            name: datavolumedisk
          - disk:
              bus: virtio
            name: cloudinitdisk
        resources:
          requests:
            cpu: "1"
      evictionStrategy: External
      nodeSelector:
        pool.fixture.evacuator.dev/restart-vm: open
      terminationGracePeriodSeconds: 30
      volumes:
      - dataVolume:
          name: restart-vm-1
        name: datavolumedisk
      - cloudInitNoCloud:
          secretRef:
            name: userdata-restart-vm-1
        name: cloudinitdisk
status:
  runStrategy: Always
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata:
  annotations:
    kubevirt.io/allow-pod-bridge-network-live-migration: "true"
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T04:04:46Z"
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
    kubevirt.io/vm: cancel-vm-dfdf949b8-nnmjd
    machine-template-hash: "898950564"
    md: cancel-vm
  name: cancel-vm-dfdf949b8-nnmjd
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: cancel-vm-dfdf949b8-nnmjd
    uid: daaa9519-5c92-4a9e-a4ab-f3a4267ae1d1
  uid: ed94b46d-04e6-4902-bb31-82dee0c50d99
spec:
  domain:
    cpu:
      model: host-model
    devices:
      disks:
      - disk:
          bus: virtio
        name: datavolumedisk
      - disk:
          bus: virtio
        name: cloudinitdisk
    resources:
      requests:
        cpu: "1"
  evictionStrategy: External
  nodeSelector:
    pool.fixture.evacuator.dev/cancel-vm: open
  terminationGracePeriodSeconds: 30
  volumes:
  - dataVolume:
      name: cancel-vm-dfdf949b8-nnmjd
    name: datavolumedisk
  - cloudInitNoCloud:
      secretRef:
        name: userdata-cancel-vm-dfdf949b8-nnmjd
    name: cloudinitdisk
status:
  conditions:
  - lastTransitionTime: "2026-12-31T04:04:46Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T04:04:46Z"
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
    evacuator.dev/request: '{"vmiUID":"89cf58ca-b7c2-475d-8d03-d8e37bbfe3d5","host":"cancel-host-1","at":"2026-12-31T04:04:45Z","deadline":"2026-12-31T10:04:45Z","owner":"admin"}'
    evacuator.dev/status: '{"version":1,"vmiUID":"89cf58ca-b7c2-475d-8d03-d8e37bbfe3d5","clusterName":"acme","phase":"Draining","strategy":"Replace","reason":"PDBNeverAllows","startedAt":"2026-12-31T04:04:45Z","since":"2026-12-31T04:04:47Z","deadline":"2026-12-31T10:04:45Z","forceAt":"2026-12-31T10:04:45Z","heartbeat":"2026-12-31T04:04:48Z"}'
    kubevirt.io/allow-pod-bridge-network-live-migration: "true"
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T04:04:44Z"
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
    kubevirt.io/vm: cancel-vm-dfdf949b8-nvv84
    machine-template-hash: "898950564"
    md: cancel-vm
  name: cancel-vm-dfdf949b8-nvv84
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: cancel-vm-dfdf949b8-nvv84
    uid: 90fe2dea-a0c8-4b5d-a451-01ee6bc97cb3
  uid: 89cf58ca-b7c2-475d-8d03-d8e37bbfe3d5
spec:
  domain:
    cpu:
      model: host-model
    devices:
      disks:
      - disk:
          bus: virtio
        name: datavolumedisk
      - disk:
          bus: virtio
        name: cloudinitdisk
    resources:
      requests:
        cpu: "1"
  evictionStrategy: External
  nodeSelector:
    pool.fixture.evacuator.dev/cancel-vm: open
  terminationGracePeriodSeconds: 30
  volumes:
  - dataVolume:
      name: cancel-vm-dfdf949b8-nvv84
    name: datavolumedisk
  - cloudInitNoCloud:
      secretRef:
        name: userdata-cancel-vm-dfdf949b8-nvv84
    name: cloudinitdisk
status:
  conditions:
  - lastTransitionTime: "2026-12-31T04:04:44Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T04:04:44Z"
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
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migratable: "true"
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-labels: fixture.evacuator.dev/pool=command-vm,fixture.evacuator.dev/scenario=command,still=command
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T04:04:51Z"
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
    uid: cea36910-25f9-4940-9c32-4a956ca07bca
  uid: 9268c651-7d15-4dba-a539-6d898cb4642b
spec:
  domain:
    cpu:
      model: host-model
    devices:
      disks:
      - disk:
          bus: virtio
        name: datavolumedisk
      - disk:
          bus: virtio
        name: cloudinitdisk
    resources:
      requests:
        cpu: "1"
  evictionStrategy: External
  nodeSelector:
    pool.fixture.evacuator.dev/command-vm: open
  terminationGracePeriodSeconds: 30
  volumes:
  - dataVolume:
      name: command-vm-1
    name: datavolumedisk
  - cloudInitNoCloud:
      secretRef:
        name: userdata-command-vm-1
    name: cloudinitdisk
status:
  conditions:
  - lastTransitionTime: "2026-12-31T04:04:51Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T04:04:51Z"
    status: "True"
    type: LiveMigratable
  migrationState:
    migrationUid: 44d863f1-4af7-44f6-aa2f-fe82494b73b4
    sourceNode: command-host-1
    sourcePod: virt-launcher-command-vm-1-9268c
    startTimestamp: "2026-12-31T04:04:52Z"
    targetNode: command-host-2
    targetPod: virt-launcher-command-vm-1-44d86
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
  creationTimestamp: "2026-12-31T04:04:51Z"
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
    kubevirt.io/vm: ended-vm-7fbc4f4979-fpfpj
    machine-template-hash: "3967090535"
    md: ended-vm
  name: ended-vm-7fbc4f4979-fpfpj
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: ended-vm-7fbc4f4979-fpfpj
    uid: 0f8ae176-a947-46e1-b4f2-484501594345
  uid: a097c9bf-0289-4153-8790-838cec2095f7
spec:
  domain:
    cpu:
      model: host-model
    devices:
      disks:
      - disk:
          bus: virtio
        name: datavolumedisk
      - disk:
          bus: virtio
        name: cloudinitdisk
    resources:
      requests:
        cpu: "1"
  evictionStrategy: External
  nodeSelector:
    pool.fixture.evacuator.dev/ended-vm: open
  terminationGracePeriodSeconds: 30
  volumes:
  - dataVolume:
      name: ended-vm-7fbc4f4979-fpfpj
    name: datavolumedisk
  - cloudInitNoCloud:
      secretRef:
        name: userdata-ended-vm-7fbc4f4979-fpfpj
    name: cloudinitdisk
status:
  conditions:
  - lastTransitionTime: "2026-12-31T04:04:51Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T04:04:51Z"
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
    evacuator.dev/status: '{"version":1,"vmiUID":"79b13879-48e7-467e-b56f-58bbd059f1a9","clusterName":"acme","phase":"Waiting","strategy":"Delete","reason":"HookRunning","startedAt":"2026-12-31T04:04:48Z","since":"2026-12-31T04:04:49Z","until":"2026-12-31T04:14:50Z","heartbeat":"2026-12-31T04:04:50Z"}'
    kubevirt.io/allow-pod-bridge-network-live-migration: "true"
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T04:04:47Z"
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
    kubevirt.io/vm: hook-vm-6849f5c9c7-n7r2p
    machine-template-hash: "2405917573"
    md: hook-vm
  name: hook-vm-6849f5c9c7-n7r2p
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: hook-vm-6849f5c9c7-n7r2p
    uid: 010df37a-ec82-44a8-9aa1-ddb840054a4c
  uid: 79b13879-48e7-467e-b56f-58bbd059f1a9
spec:
  domain:
    cpu:
      model: host-model
    devices:
      disks:
      - disk:
          bus: virtio
        name: datavolumedisk
      - disk:
          bus: virtio
        name: cloudinitdisk
    resources:
      requests:
        cpu: "1"
  evictionStrategy: External
  nodeSelector:
    pool.fixture.evacuator.dev/hook-vm: open
  terminationGracePeriodSeconds: 30
  volumes:
  - dataVolume:
      name: hook-vm-6849f5c9c7-n7r2p
    name: datavolumedisk
  - cloudInitNoCloud:
      secretRef:
        name: userdata-hook-vm-6849f5c9c7-n7r2p
    name: cloudinitdisk
status:
  conditions:
  - lastTransitionTime: "2026-12-31T04:04:47Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T04:04:47Z"
    message: the root disk is not on shared storage
    reason: DisksNotLiveMigratable
    status: "False"
    type: LiveMigratable
  - lastTransitionTime: "2026-12-31T04:04:48Z"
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
    evacuator.dev/status: '{"version":1,"vmiUID":"0a470e9b-4384-4a13-8fc7-815b9c1f1fd3","clusterName":"acme","phase":"Migrating","strategy":"Migrate","reason":"MigrationInProgress","startedAt":"2026-12-31T04:04:46Z","since":"2026-12-31T04:04:47Z","until":"2026-12-31T04:19:48Z","heartbeat":"2026-12-31T04:04:47Z"}'
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migratable: "true"
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-labels: fixture.evacuator.dev/pool=migrate-vm,fixture.evacuator.dev/scenario=migrate,still=migrate
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T04:04:45Z"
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
    uid: 36f68db5-3f16-47a0-8a40-a72743f2920d
  uid: 0a470e9b-4384-4a13-8fc7-815b9c1f1fd3
spec:
  domain:
    cpu:
      model: host-model
    devices:
      disks:
      - disk:
          bus: virtio
        name: datavolumedisk
      - disk:
          bus: virtio
        name: cloudinitdisk
    resources:
      requests:
        cpu: "1"
  evictionStrategy: External
  nodeSelector:
    pool.fixture.evacuator.dev/migrate-vm: open
  terminationGracePeriodSeconds: 30
  volumes:
  - dataVolume:
      name: migrate-vm-1
    name: datavolumedisk
  - cloudInitNoCloud:
      secretRef:
        name: userdata-migrate-vm-1
    name: cloudinitdisk
status:
  conditions:
  - lastTransitionTime: "2026-12-31T04:04:45Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T04:04:45Z"
    status: "True"
    type: LiveMigratable
  - lastTransitionTime: "2026-12-31T04:04:46Z"
    status: "True"
    type: EvictionRequested
  evacuationNodeName: migrate-host-1
  migrationState:
    migrationUid: e3a31ec5-b591-44e4-ba47-913fad54ad7e
    sourceNode: migrate-host-1
    sourcePod: virt-launcher-migrate-vm-1-0a470
    startTimestamp: "2026-12-31T04:04:47Z"
    targetNode: migrate-host-2
    targetPod: virt-launcher-migrate-vm-1-e3a31
  nodeName: migrate-host-1
  phase: Running
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata:
  annotations:
    evacuator.dev/status: '{"version":1,"vmiUID":"d2b4184b-8db6-4686-b836-643e4d592bfe","clusterName":"acme","phase":"Draining","strategy":"Replace","reason":"PDBNeverAllows","startedAt":"2026-12-31T04:04:44Z","since":"2026-12-31T04:04:45Z","deadline":"2026-12-31T06:04:45Z","heartbeat":"2026-12-31T04:04:47Z"}'
    kubevirt.io/allow-pod-bridge-network-live-migration: "true"
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T04:04:43Z"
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
    kubevirt.io/vm: replace-vm-6b996fb64-pkwnz
    machine-template-hash: "265529620"
    md: replace-vm
  name: replace-vm-6b996fb64-pkwnz
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: replace-vm-6b996fb64-pkwnz
    uid: 082239d0-9e2a-4a13-9120-1a0cdc916719
  uid: d2b4184b-8db6-4686-b836-643e4d592bfe
spec:
  domain:
    cpu:
      model: host-model
    devices:
      disks:
      - disk:
          bus: virtio
        name: datavolumedisk
      - disk:
          bus: virtio
        name: cloudinitdisk
    resources:
      requests:
        cpu: "1"
  evictionStrategy: External
  nodeSelector:
    pool.fixture.evacuator.dev/replace-vm: open
  terminationGracePeriodSeconds: 30
  volumes:
  - dataVolume:
      name: replace-vm-6b996fb64-pkwnz
    name: datavolumedisk
  - cloudInitNoCloud:
      secretRef:
        name: userdata-replace-vm-6b996fb64-pkwnz
    name: cloudinitdisk
status:
  conditions:
  - lastTransitionTime: "2026-12-31T04:04:43Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T04:04:43Z"
    message: the root disk is not on shared storage
    reason: DisksNotLiveMigratable
    status: "False"
    type: LiveMigratable
  - lastTransitionTime: "2026-12-31T04:04:44Z"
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
  creationTimestamp: "2026-12-31T04:04:45Z"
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
    kubevirt.io/vm: replace-vm-6b996fb64-rpqzc
    machine-template-hash: "265529620"
    md: replace-vm
  name: replace-vm-6b996fb64-rpqzc
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: replace-vm-6b996fb64-rpqzc
    uid: d538eda2-e2a8-4c9a-b291-f09229196894
  uid: e06593a0-8601-4b6b-9ff3-dc77c79a02e9
spec:
  domain:
    cpu:
      model: host-model
    devices:
      disks:
      - disk:
          bus: virtio
        name: datavolumedisk
      - disk:
          bus: virtio
        name: cloudinitdisk
    resources:
      requests:
        cpu: "1"
  evictionStrategy: External
  nodeSelector:
    pool.fixture.evacuator.dev/replace-vm: open
  terminationGracePeriodSeconds: 30
  volumes:
  - dataVolume:
      name: replace-vm-6b996fb64-rpqzc
    name: datavolumedisk
  - cloudInitNoCloud:
      secretRef:
        name: userdata-replace-vm-6b996fb64-rpqzc
    name: cloudinitdisk
status:
  conditions:
  - lastTransitionTime: "2026-12-31T04:04:45Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T04:04:45Z"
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
  creationTimestamp: "2026-12-31T04:04:52Z"
  finalizers:
  - kubevirt.io/migrationJobFinalize
  generation: 1
  labels:
    kubevirt.io/vmi-name: command-vm-1
  name: command-c5fb1472-b60a-4fbc-b7b7-a0a10effd4e2
  namespace: cluster-acme
  uid: 44d863f1-4af7-44f6-aa2f-fe82494b73b4
spec:
  vmiName: command-vm-1
status:
  migrationState:
    sourcePod: virt-launcher-command-vm-1-9268c
  phase: Running
  phaseTransitionTimestamps:
  - phase: Pending
    phaseTransitionTimestamp: "2026-12-31T04:04:52Z"
  - phase: Scheduling
    phaseTransitionTimestamp: "2026-12-31T04:04:52Z"
  - phase: Scheduled
    phaseTransitionTimestamp: "2026-12-31T04:04:52Z"
  - phase: PreparingTarget
    phaseTransitionTimestamp: "2026-12-31T04:04:52Z"
  - phase: TargetReady
    phaseTransitionTimestamp: "2026-12-31T04:04:52Z"
  - phase: Running
    phaseTransitionTimestamp: "2026-12-31T04:04:52Z"
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstanceMigration
metadata:
  creationTimestamp: "2026-12-31T04:04:46Z"
  finalizers:
  - kubevirt.io/migrationJobFinalize
  generation: 1
  labels:
    evacuator.dev/vmi-uid: 0a470e9b-4384-4a13-8fc7-815b9c1f1fd3
    kubevirt.io/vmi-name: migrate-vm-1
  name: evacuator-e9b1e76139-1
  namespace: cluster-acme
  uid: e3a31ec5-b591-44e4-ba47-913fad54ad7e
spec:
  vmiName: migrate-vm-1
status:
  migrationState:
    sourcePod: virt-launcher-migrate-vm-1-0a470
  phase: Running
  phaseTransitionTimestamps:
  - phase: Pending
    phaseTransitionTimestamp: "2026-12-31T04:04:46Z"
  - phase: Scheduling
    phaseTransitionTimestamp: "2026-12-31T04:04:46Z"
  - phase: Scheduled
    phaseTransitionTimestamp: "2026-12-31T04:04:47Z"
  - phase: PreparingTarget
    phaseTransitionTimestamp: "2026-12-31T04:04:47Z"
  - phase: TargetReady
    phaseTransitionTimestamp: "2026-12-31T04:04:47Z"
  - phase: Running
    phaseTransitionTimestamp: "2026-12-31T04:04:47Z"
