apiVersion: evacuator.dev/v1alpha1
kind: UserCluster
metadata:
  creationTimestamp: "2026-12-31T14:05:43Z"
  finalizers:
  - evacuator.dev/offboard
  generation: 1
  name: acme
  namespace: cluster-acme
  uid: e664a332-a119-4911-9be3-82962fcc1412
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
  - lastTransitionTime: "2026-12-31T14:05:43Z"
    message: Connected to https://127.0.0.1:43663
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Connected
  - lastTransitionTime: "2026-12-31T14:05:43Z"
    message: Applied 9 objects
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Applied
  - lastTransitionTime: "2026-12-31T14:05:45Z"
    message: The hub holds the lease and evacuates the cluster
    observedGeneration: 1
    reason: Succeeded
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-31T14:05:45Z"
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
  creationTimestamp: "2026-12-31T14:05:55Z"
  finalizers:
  - evacuator.dev/audit
  generation: 1
  name: fc64a7d8b02bbceca594-01-migrate
  namespace: cluster-acme
  uid: 13c3fc7c-329f-4f6e-94b8-fb486403b485
spec:
  action: Migrate
  expiresAt: "2026-12-31T15:05:55Z"
  force: false
  origin:
    actor: tickets
    keyFingerprint: 9000caf502496a95
    messageID: "9001"
    requestID: CHG-1
  target:
    kind: VirtualMachine
    name: command-vm-1
status:
  attempt:
    host: command-host-1
    reply: Accepted
    sentAt: "2026-12-31T14:05:55.708000Z"
    vmiUID: feab796a-debe-44ec-9cd4-4a0ebba8b76f
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:55Z"
    message: Migration command-13c3fc7c-329f-4f6e-94b8-fb486403b485 is Running
    observedGeneration: 1
    reason: InProgress
    status: "False"
    type: Finished
  message: Migration command-13c3fc7c-329f-4f6e-94b8-fb486403b485 is Running
  phase: Running
  reason: InProgress
  startedAt: "2026-12-31T14:05:55.688000Z"
---
apiVersion: evacuator.dev/v1alpha1
kind: HostMaintenance
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"evacuator.dev/v1alpha1","kind":"HostMaintenance","metadata":{"annotations":{},"name":"night"},"spec":{"hostSelector":{"matchLabels":{"maintained":"true"}},"maxUnavailable":1,"work":{"doneWhen":"Annotated"}}}
  creationTimestamp: "2026-12-31T14:05:53Z"
  finalizers:
  - evacuator.dev/release-hosts
  generation: 1
  name: night
  uid: b2fb82a7-3deb-42aa-ba90-2013f6e03d3a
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
  - lastTransitionTime: "2026-12-31T14:05:54Z"
    message: 0 of 2 hosts are done; at work on night-host-1
    observedGeneration: 1
    reason: Progressing
    status: "True"
    type: Reconciling
  - lastTransitionTime: "2026-12-31T14:05:54Z"
    message: 0 of 2 hosts are done; at work on night-host-1
    observedGeneration: 1
    reason: Progressing
    status: "False"
    type: Ready
  done: 0
  failed: 0
  hosts:
  - emptyAt: "2026-12-31T14:05:54.221000Z"
    message: 'Once the work is done, run: kubectl annotate --overwrite node night-host-1
      evacuator.dev/maintenance-done=night'
    name: night-host-1
    phase: Empty
    reason: AwaitingAnnotation
    startedAt: "2026-12-31T14:05:54.048000Z"
    work:
      bootID: 56228aa3-6dd8-476b-90cd-05065cc2e954
  - name: night-host-2
    phase: Pending
  observedGeneration: 1
  phase: Running
  startedAt: "2026-12-31T14:05:54.048000Z"
  total: 2
---
apiVersion: v1
kind: Node
metadata:
  annotations:
    evacuator.dev/maintenance: '{"name":"night","uid":"b2fb82a7-3deb-42aa-ba90-2013f6e03d3a","cordoned":true}'
    kubevirt.io/heartbeat: "2026-12-31T14:05:52Z"
  creationTimestamp: "2026-12-31T14:05:52Z"
  labels:
    cpu-model-migration.node.kubevirt.io/Icelake-Server: "true"
    evacuator.dev/empty: night
    fixture.evacuator.dev/scenario: night
    host-model-cpu.node.kubevirt.io/Icelake-Server: "true"
    kubernetes.io/hostname: night-host-1
    kubevirt.io/schedulable: "true"
    maintained: "true"
  name: night-host-1
  uid: 9df31331-5a18-4dc6-8c09-500466f2464b
spec:
  taints:
  - effect: PreferNoSchedule
    key: evacuator.dev/maintenance-pending
  - effect: NoSchedule
    key: node.kubernetes.io/unschedulable
    timeAdded: "2026-12-31T14:05:54Z"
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
  - lastHeartbeatTime: "2026-12-31T14:05:52Z"
    lastTransitionTime: "2026-12-31T14:05:52Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  - lastHeartbeatTime: "2026-12-31T14:05:54Z"
    lastTransitionTime: "2026-12-31T14:05:54Z"
    message: HostMaintenance night has this host
    reason: HostMaintenance
    status: "True"
    type: MaintenanceInProgress
  - lastHeartbeatTime: "2026-12-31T14:05:54Z"
    lastTransitionTime: "2026-12-31T14:05:54Z"
    message: HostMaintenance night has emptied this host
    reason: HostMaintenance
    status: "True"
    type: Drained
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: 56228aa3-6dd8-476b-90cd-05065cc2e954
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
    kubevirt.io/heartbeat: "2026-12-31T14:05:52Z"
  creationTimestamp: "2026-12-31T14:05:52Z"
  labels:
    cpu-model-migration.node.kubevirt.io/Icelake-Server: "true"
    fixture.evacuator.dev/scenario: night
    host-model-cpu.node.kubevirt.io/Icelake-Server: "true"
    kubernetes.io/hostname: night-host-2
    kubevirt.io/schedulable: "true"
    maintained: "true"
  name: night-host-2
  uid: 691ebe10-a2d6-4210-a489-4e1bdf6beeef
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
  - lastHeartbeatTime: "2026-12-31T14:05:52Z"
    lastTransitionTime: "2026-12-31T14:05:52Z"
    reason: KubeletReady
    status: "True"
    type: Ready
  - lastHeartbeatTime: "2026-12-31T14:05:54Z"
    lastTransitionTime: "2026-12-31T14:05:54Z"
    message: HostMaintenance night will drain this host
    reason: HostMaintenance
    status: "True"
    type: MaintenancePlanned
  daemonEndpoints:
    kubeletEndpoint:
      Port: 0
  nodeInfo:
    architecture: ""
    bootID: 74c61309-2025-45db-a9d6-eb5ca4ed9e50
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
    evacuator.dev/keep-until: "2026-12-31T16:05:55Z"
    evacuator.dev/settled: "true"
  creationTimestamp: "2026-12-31T14:05:55Z"
  labels:
    evacuator.dev/receipt: "true"
  name: receipt-04fae065836cf24a83da
  namespace: cluster-acme
  uid: 64a96da7-1ff9-4162-9f74-362acc0f52cd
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
  creationTimestamp: "2026-12-31T14:05:53Z"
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
    kubevirt.io/vm: cancel-vm-dfdf949b8-88gt9
    machine-template-hash: "898950564"
    md: cancel-vm
  name: cancel-vm-dfdf949b8-88gt9
  namespace: cluster-acme
  uid: 5912238b-d6f0-4a4a-b49c-d1d9a648d06b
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
        kubevirt.io/vm: cancel-vm-dfdf949b8-88gt9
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
          name: cancel-vm-dfdf949b8-88gt9
        name: datavolumedisk
      - cloudInitNoCloud:
          secretRef:
            name: userdata-cancel-vm-dfdf949b8-88gt9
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
  creationTimestamp: "2026-12-31T14:05:50Z"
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
    kubevirt.io/vm: cancel-vm-dfdf949b8-r7nnt
    machine-template-hash: "898950564"
    md: cancel-vm
  name: cancel-vm-dfdf949b8-r7nnt
  namespace: cluster-acme
  uid: 30ac8bb0-32d7-47fa-add3-4513dea853b8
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
        kubevirt.io/vm: cancel-vm-dfdf949b8-r7nnt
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
          name: cancel-vm-dfdf949b8-r7nnt
        name: datavolumedisk
      - cloudInitNoCloud:
          secretRef:
            name: userdata-cancel-vm-dfdf949b8-r7nnt
        name: cloudinitdisk
status:
  created: true
  ready: true
  runStrategy: Once
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata:
  creationTimestamp: "2026-12-31T14:05:55Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  generation: 1
  labels:
    fixture.evacuator.dev/pool: command-vm
    fixture.evacuator.dev/scenario: command
  name: command-vm-1
  namespace: cluster-acme
  uid: 652c59ea-5f03-408c-9340-47976e6aec65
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
  creationTimestamp: "2026-12-31T14:05:52Z"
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
    kubevirt.io/vm: ended-vm-7fbc4f4979-5d9zs
    machine-template-hash: "3967090535"
    md: ended-vm
  name: ended-vm-7fbc4f4979-5d9zs
  namespace: cluster-acme
  uid: 04ba4cf8-4cf8-467e-989d-1c5aa52868ca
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
        kubevirt.io/vm: ended-vm-7fbc4f4979-5d9zs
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
          name: ended-vm-7fbc4f4979-5d9zs
        name: datavolumedisk
      - cloudInitNoCloud:
          secretRef:
            name: userdata-ended-vm-7fbc4f4979-5d9zs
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
  creationTimestamp: "2026-12-31T14:05:47Z"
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
    kubevirt.io/vm: hook-vm-6849f5c9c7-5cpkw
    machine-template-hash: "2405917573"
    md: hook-vm
  name: hook-vm-6849f5c9c7-5cpkw
  namespace: cluster-acme
  uid: 34a1e7bf-1f9a-4d0d-b42f-8a431fc9eaba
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
        kubevirt.io/vm: hook-vm-6849f5c9c7-5cpkw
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
          name: hook-vm-6849f5c9c7-5cpkw
        name: datavolumedisk
      - cloudInitNoCloud:
          secretRef:
            name: userdata-hook-vm-6849f5c9c7-5cpkw
        name: cloudinitdisk
status:
  created: true
  ready: true
  runStrategy: Once
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata:
  creationTimestamp: "2026-12-31T14:05:45Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  generation: 1
  labels:
    fixture.evacuator.dev/pool: migrate-vm
    fixture.evacuator.dev/scenario: migrate
  name: migrate-vm-1
  namespace: cluster-acme
  uid: 479534b6-c263-429c-8458-32bfcf5a94f3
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
  creationTimestamp: "2026-12-31T14:05:51Z"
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
    kubevirt.io/vm: replace-vm-6b996fb64-cwz5p
    machine-template-hash: "265529620"
    md: replace-vm
  name: replace-vm-6b996fb64-cwz5p
  namespace: cluster-acme
  uid: 6a5ecb63-6607-47b1-b96f-5c51f81c3c0b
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
        kubevirt.io/vm: replace-vm-6b996fb64-cwz5p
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
          name: replace-vm-6b996fb64-cwz5p
        name: datavolumedisk
      - cloudInitNoCloud:
          secretRef:
            name: userdata-replace-vm-6b996fb64-cwz5p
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
  creationTimestamp: "2026-12-31T14:05:49Z"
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
    kubevirt.io/vm: replace-vm-6b996fb64-p59kz
    machine-template-hash: "265529620"
    md: replace-vm
  name: replace-vm-6b996fb64-p59kz
  namespace: cluster-acme
  uid: 1706d557-76e6-4a76-b0e9-c0d374b32953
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
        kubevirt.io/vm: replace-vm-6b996fb64-p59kz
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
          name: replace-vm-6b996fb64-p59kz
        name: datavolumedisk
      - cloudInitNoCloud:
          secretRef:
            name: userdata-replace-vm-6b996fb64-p59kz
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
  creationTimestamp: "2026-12-31T14:05:46Z"
  finalizers:
  - kubevirt.io/virtualMachineControllerFinalize
  generation: 1
  labels:
    fixture.evacuator.dev/pool: restart-vm
    fixture.evacuator.dev/scenario: restart
  name: restart-vm-1
  namespace: cluster-acme
  uid: 25149678-0c5b-4661-9f1b-311e2c172934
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
  creationTimestamp: "2026-12-31T14:05:53Z"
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
    kubevirt.io/vm: cancel-vm-dfdf949b8-88gt9
    machine-template-hash: "898950564"
    md: cancel-vm
  name: cancel-vm-dfdf949b8-88gt9
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: cancel-vm-dfdf949b8-88gt9
    uid: 5912238b-d6f0-4a4a-b49c-d1d9a648d06b
  uid: f73de8ce-c39e-4c26-928d-627dc7d42b48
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
      name: cancel-vm-dfdf949b8-88gt9
    name: datavolumedisk
  - cloudInitNoCloud:
      secretRef:
        name: userdata-cancel-vm-dfdf949b8-88gt9
    name: cloudinitdisk
status:
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:53Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T14:05:53Z"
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
    evacuator.dev/request: '{"vmiUID":"90d246d6-a557-4dc3-9566-c918f7e63077","host":"cancel-host-1","at":"2026-12-31T14:05:51Z","deadline":"2026-12-31T20:05:51Z","owner":"admin"}'
    evacuator.dev/status: '{"version":1,"vmiUID":"90d246d6-a557-4dc3-9566-c918f7e63077","clusterName":"acme","phase":"Draining","strategy":"Replace","reason":"PDBNeverAllows","startedAt":"2026-12-31T14:05:52Z","since":"2026-12-31T14:05:54Z","deadline":"2026-12-31T20:05:51Z","forceAt":"2026-12-31T20:05:51Z","heartbeat":"2026-12-31T14:05:55Z"}'
    kubevirt.io/allow-pod-bridge-network-live-migration: "true"
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T14:05:50Z"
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
    kubevirt.io/vm: cancel-vm-dfdf949b8-r7nnt
    machine-template-hash: "898950564"
    md: cancel-vm
  name: cancel-vm-dfdf949b8-r7nnt
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: cancel-vm-dfdf949b8-r7nnt
    uid: 30ac8bb0-32d7-47fa-add3-4513dea853b8
  uid: 90d246d6-a557-4dc3-9566-c918f7e63077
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
      name: cancel-vm-dfdf949b8-r7nnt
    name: datavolumedisk
  - cloudInitNoCloud:
      secretRef:
        name: userdata-cancel-vm-dfdf949b8-r7nnt
    name: cloudinitdisk
status:
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:50Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T14:05:50Z"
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
  creationTimestamp: "2026-12-31T14:05:55Z"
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
    uid: 652c59ea-5f03-408c-9340-47976e6aec65
  uid: feab796a-debe-44ec-9cd4-4a0ebba8b76f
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
  - lastTransitionTime: "2026-12-31T14:05:55Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T14:05:55Z"
    status: "True"
    type: LiveMigratable
  migrationState:
    migrationUid: e2c289e4-b5ca-4d4e-889d-e937ff8b1758
    sourceNode: command-host-1
    sourcePod: virt-launcher-command-vm-1-feab7
    startTimestamp: "2026-12-31T14:05:55Z"
    targetNode: command-host-2
    targetPod: virt-launcher-command-vm-1-e2c28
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
  creationTimestamp: "2026-12-31T14:05:52Z"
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
    kubevirt.io/vm: ended-vm-7fbc4f4979-5d9zs
    machine-template-hash: "3967090535"
    md: ended-vm
  name: ended-vm-7fbc4f4979-5d9zs
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: ended-vm-7fbc4f4979-5d9zs
    uid: 04ba4cf8-4cf8-467e-989d-1c5aa52868ca
  uid: 7735a686-41e7-4503-8caf-397b888a1e6a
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
      name: ended-vm-7fbc4f4979-5d9zs
    name: datavolumedisk
  - cloudInitNoCloud:
      secretRef:
        name: userdata-ended-vm-7fbc4f4979-5d9zs
    name: cloudinitdisk
status:
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:53Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T14:05:53Z"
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
    evacuator.dev/status: '{"version":1,"vmiUID":"41cc9f47-e13a-4f49-af76-53d245240ae8","clusterName":"acme","phase":"Waiting","strategy":"Delete","reason":"HookRunning","startedAt":"2026-12-31T14:05:47Z","since":"2026-12-31T14:05:49Z","until":"2026-12-31T14:15:50Z","heartbeat":"2026-12-31T14:05:50Z"}'
    kubevirt.io/allow-pod-bridge-network-live-migration: "true"
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T14:05:47Z"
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
    kubevirt.io/vm: hook-vm-6849f5c9c7-5cpkw
    machine-template-hash: "2405917573"
    md: hook-vm
  name: hook-vm-6849f5c9c7-5cpkw
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: hook-vm-6849f5c9c7-5cpkw
    uid: 34a1e7bf-1f9a-4d0d-b42f-8a431fc9eaba
  uid: 41cc9f47-e13a-4f49-af76-53d245240ae8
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
      name: hook-vm-6849f5c9c7-5cpkw
    name: datavolumedisk
  - cloudInitNoCloud:
      secretRef:
        name: userdata-hook-vm-6849f5c9c7-5cpkw
    name: cloudinitdisk
status:
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:47Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T14:05:47Z"
    message: the root disk is not on shared storage
    reason: DisksNotLiveMigratable
    status: "False"
    type: LiveMigratable
  - lastTransitionTime: "2026-12-31T14:05:48Z"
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
    evacuator.dev/status: '{"version":1,"vmiUID":"ef717fa5-9fd4-4f2c-b2b3-fc8bdb73e1bf","clusterName":"acme","phase":"Migrating","strategy":"Migrate","reason":"MigrationInProgress","startedAt":"2026-12-31T14:05:46Z","since":"2026-12-31T14:05:46Z","until":"2026-12-31T14:20:47Z","heartbeat":"2026-12-31T14:05:46Z"}'
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migratable: "true"
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-labels: fixture.evacuator.dev/pool=migrate-vm,fixture.evacuator.dev/scenario=migrate,still=migrate
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T14:05:45Z"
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
    uid: 479534b6-c263-429c-8458-32bfcf5a94f3
  uid: ef717fa5-9fd4-4f2c-b2b3-fc8bdb73e1bf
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
  - lastTransitionTime: "2026-12-31T14:05:45Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T14:05:45Z"
    status: "True"
    type: LiveMigratable
  - lastTransitionTime: "2026-12-31T14:05:46Z"
    status: "True"
    type: EvictionRequested
  evacuationNodeName: migrate-host-1
  migrationState:
    migrationUid: f6de1de6-c359-4866-8bf1-2c10eee8b8ab
    sourceNode: migrate-host-1
    sourcePod: virt-launcher-migrate-vm-1-ef717
    startTimestamp: "2026-12-31T14:05:47Z"
    targetNode: migrate-host-2
    targetPod: virt-launcher-migrate-vm-1-f6de1
  nodeName: migrate-host-1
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
  creationTimestamp: "2026-12-31T14:05:51Z"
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
    kubevirt.io/vm: replace-vm-6b996fb64-cwz5p
    machine-template-hash: "265529620"
    md: replace-vm
  name: replace-vm-6b996fb64-cwz5p
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: replace-vm-6b996fb64-cwz5p
    uid: 6a5ecb63-6607-47b1-b96f-5c51f81c3c0b
  uid: b8a9462f-4eae-467e-8a01-aa9dd39f55db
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
      name: replace-vm-6b996fb64-cwz5p
    name: datavolumedisk
  - cloudInitNoCloud:
      secretRef:
        name: userdata-replace-vm-6b996fb64-cwz5p
    name: cloudinitdisk
status:
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:51Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T14:05:51Z"
    message: the root disk is not on shared storage
    reason: DisksNotLiveMigratable
    status: "False"
    type: LiveMigratable
  nodeName: replace-host-2
  phase: Running
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata:
  annotations:
    evacuator.dev/status: '{"version":1,"vmiUID":"8ad91a88-a763-41f0-9134-c8aaf5952333","clusterName":"acme","phase":"Draining","strategy":"Replace","reason":"PDBNeverAllows","startedAt":"2026-12-31T14:05:49Z","since":"2026-12-31T14:05:53Z","deadline":"2026-12-31T16:05:50Z","heartbeat":"2026-12-31T14:05:53Z"}'
    kubevirt.io/allow-pod-bridge-network-live-migration: "true"
    lab.evacuator.dev/joins: acme
    lab.evacuator.dev/migration-duration: 1h
    lab.evacuator.dev/node-name-prefix: node-
  creationTimestamp: "2026-12-31T14:05:49Z"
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
    kubevirt.io/vm: replace-vm-6b996fb64-p59kz
    machine-template-hash: "265529620"
    md: replace-vm
  name: replace-vm-6b996fb64-p59kz
  namespace: cluster-acme
  ownerReferences:
  - apiVersion: kubevirt.io/v1
    blockOwnerDeletion: true
    controller: true
    kind: VirtualMachine
    name: replace-vm-6b996fb64-p59kz
    uid: 1706d557-76e6-4a76-b0e9-c0d374b32953
  uid: 8ad91a88-a763-41f0-9134-c8aaf5952333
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
      name: replace-vm-6b996fb64-p59kz
    name: datavolumedisk
  - cloudInitNoCloud:
      secretRef:
        name: userdata-replace-vm-6b996fb64-p59kz
    name: cloudinitdisk
status:
  conditions:
  - lastTransitionTime: "2026-12-31T14:05:49Z"
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-31T14:05:49Z"
    message: the root disk is not on shared storage
    reason: DisksNotLiveMigratable
    status: "False"
    type: LiveMigratable
  - lastTransitionTime: "2026-12-31T14:05:50Z"
    status: "True"
    type: EvictionRequested
  evacuationNodeName: replace-host-1
  nodeName: replace-host-1
  phase: Running
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstanceMigration
metadata:
  creationTimestamp: "2026-12-31T14:05:55Z"
  finalizers:
  - kubevirt.io/migrationJobFinalize
  generation: 1
  labels:
    kubevirt.io/vmi-name: command-vm-1
  name: command-13c3fc7c-329f-4f6e-94b8-fb486403b485
  namespace: cluster-acme
  uid: e2c289e4-b5ca-4d4e-889d-e937ff8b1758
spec:
  vmiName: command-vm-1
status:
  migrationState:
    sourcePod: virt-launcher-command-vm-1-feab7
  phase: Running
  phaseTransitionTimestamps:
  - phase: Pending
    phaseTransitionTimestamp: "2026-12-31T14:05:55Z"
  - phase: Scheduling
    phaseTransitionTimestamp: "2026-12-31T14:05:55Z"
  - phase: Scheduled
    phaseTransitionTimestamp: "2026-12-31T14:05:55Z"
  - phase: PreparingTarget
    phaseTransitionTimestamp: "2026-12-31T14:05:55Z"
  - phase: TargetReady
    phaseTransitionTimestamp: "2026-12-31T14:05:55Z"
  - phase: Running
    phaseTransitionTimestamp: "2026-12-31T14:05:56Z"
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstanceMigration
metadata:
  creationTimestamp: "2026-12-31T14:05:46Z"
  finalizers:
  - kubevirt.io/migrationJobFinalize
  generation: 1
  labels:
    evacuator.dev/vmi-uid: ef717fa5-9fd4-4f2c-b2b3-fc8bdb73e1bf
    kubevirt.io/vmi-name: migrate-vm-1
  name: evacuator-2c0bd58656-1
  namespace: cluster-acme
  uid: f6de1de6-c359-4866-8bf1-2c10eee8b8ab
spec:
  vmiName: migrate-vm-1
status:
  migrationState:
    sourcePod: virt-launcher-migrate-vm-1-ef717
  phase: Running
  phaseTransitionTimestamps:
  - phase: Pending
    phaseTransitionTimestamp: "2026-12-31T14:05:46Z"
  - phase: Scheduling
    phaseTransitionTimestamp: "2026-12-31T14:05:46Z"
  - phase: Scheduled
    phaseTransitionTimestamp: "2026-12-31T14:05:46Z"
  - phase: PreparingTarget
    phaseTransitionTimestamp: "2026-12-31T14:05:46Z"
  - phase: TargetReady
    phaseTransitionTimestamp: "2026-12-31T14:05:46Z"
  - phase: Running
    phaseTransitionTimestamp: "2026-12-31T14:05:47Z"
