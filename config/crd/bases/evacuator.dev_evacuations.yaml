---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: evacuations.evacuator.dev
spec:
  group: evacuator.dev
  names:
    categories:
    - evacuator
    kind: Evacuation
    listKind: EvacuationList
    plural: evacuations
    shortNames:
    - evac
    singular: evacuation
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.host
      name: Host
      type: string
    - jsonPath: .status.node.name
      name: Node
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.blocker.reason
      name: Blocker
      type: string
    - jsonPath: .status.outcome
      name: Outcome
      type: string
    - jsonPath: .status.deadline
      name: Deadline
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.policy
      name: Policy
      priority: 1
      type: string
    - jsonPath: .status.strategy
      name: Strategy
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Evacuation records one move of a VMI off its host. Evacuator writes it; creating one by hand triggers
          nothing.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec says which VMI must leave which host.
            properties:
              deleteAtOnce:
                description: |-
                  deleteAtOnce is the Machine that release v0.1 was about to delete when it created this Evacuation.
                  Later releases read it, to finish such an evacuation, and do not set it.
                properties:
                  name:
                    description: name is the object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  namespace:
                    description: namespace is empty for a Node.
                    maxLength: 63
                    type: string
                  uid:
                    description: uid is the object's UID.
                    type: string
                required:
                - name
                - uid
                type: object
              host:
                description: host is the infra node that the VMI must leave.
                maxLength: 253
                type: string
              startedAt:
                description: startedAt is when Evacuator first saw the mark or request.
                  Deadlines count from here.
                format: date-time
                type: string
                x-kubernetes-validations:
                - message: must be an RFC 3339 time
                  rule: type(self) == google.protobuf.Timestamp
              vmi:
                description: vmi is the VirtualMachineInstance in the infra cluster.
                properties:
                  name:
                    description: name is the object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  namespace:
                    description: namespace is empty for a Node.
                    maxLength: 63
                    type: string
                  uid:
                    description: uid is the object's UID.
                    type: string
                required:
                - name
                - uid
                type: object
            required:
            - host
            - startedAt
            - vmi
            type: object
            x-kubernetes-validations:
            - message: 'spec is immutable: an Evacuation is a record, not a request'
              rule: self == oldSelf
          status:
            description: status says what has happened and what the evacuation waits
              for.
            properties:
              addresses:
                description: addresses are a control-plane Node's internal addresses
                  from before the move. It must come back with them.
                items:
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              blocker:
                description: blocker is what the evacuation waits for.
                properties:
                  message:
                    description: message explains the reason to a person.
                    type: string
                  reason:
                    description: reason is a stable name for scripts and alerts.
                    type: string
                  since:
                    description: since is when the reason began to apply.
                    format: date-time
                    type: string
                    x-kubernetes-validations:
                    - message: must be an RFC 3339 time
                      rule: type(self) == google.protobuf.Timestamp
                  until:
                    description: until is when the blocker ends at the latest, where
                      that is known.
                    format: date-time
                    type: string
                    x-kubernetes-validations:
                    - message: must be an RFC 3339 time
                      rule: type(self) == google.protobuf.Timestamp
                required:
                - message
                - reason
                - since
                type: object
              bootID:
                description: bootID is the Node's boot ID under this VMI. Another
                  one shows that the node is back from a restart.
                type: string
              claimed:
                description: claimed is true while the node counts against its pool's
                  maxUnavailable.
                type: boolean
              conditions:
                description: conditions are Ready, Reconciling, Stalled, DeadlineExceeded,
                  Undrainable, Unreplaced and Unchecked.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
                x-kubernetes-validations:
                - message: each lastTransitionTime must be an RFC 3339 time
                  rule: self.all(c, type(c.lastTransitionTime) == google.protobuf.Timestamp)
              controlPlane:
                description: controlPlane is true if the Node is a control-plane node.
                type: boolean
              deadline:
                description: deadline is the earliest of the policy's deadline, --max-delay
                  and the request's deadline.
                format: date-time
                type: string
                x-kubernetes-validations:
                - message: must be an RFC 3339 time
                  rule: type(self) == google.protobuf.Timestamp
              forceAt:
                description: forceAt is the earliest deadline that forces.
                format: date-time
                type: string
                x-kubernetes-validations:
                - message: must be an RFC 3339 time
                  rule: type(self) == google.protobuf.Timestamp
              hookLabels:
                description: hookLabels are the labels that hooks' templates see.
                  They are kept only if the policy has hooks, or the cluster has EvacuationHooks.
                properties:
                  machine:
                    additionalProperties:
                      type: string
                    description: machine has the Machine's labels.
                    type: object
                  node:
                    additionalProperties:
                      type: string
                    description: node has the Node's labels.
                    type: object
                  nodeAnnotations:
                    additionalProperties:
                      type: string
                    description: nodeAnnotations has those of the Node's annotations
                      that a hook's copyFromNode names.
                    type: object
                  vmi:
                    additionalProperties:
                      type: string
                    description: vmi has the VMI's labels.
                    type: object
                type: object
              hooks:
                description: hooks has the state of each hook that has been started.
                items:
                  description: HookStatus is one run of a hook.
                  properties:
                    done:
                      description: done is true once nothing waits for the hook, and
                        its resources are no longer tracked.
                      type: boolean
                    message:
                      description: message names the resources that have failed or
                        are not finished.
                      type: string
                    name:
                      description: name is the hook's name.
                      maxLength: 40
                      type: string
                    resources:
                      description: resources has one entry for each of the hook's
                        resources.
                      items:
                        description: HookResource is one object that a hook creates,
                          in its service account's namespace.
                        properties:
                          created:
                            description: created is true once the object has been
                              seen to exist.
                            type: boolean
                          kind:
                            description: kind is the object's kind.
                            type: string
                          message:
                            description: message gives the cause of the state.
                            type: string
                          name:
                            description: name is the object's name.
                            type: string
                          state:
                            description: state is Pending, Running, Succeeded, Failed
                              or Lost.
                            type: string
                          status:
                            description: status is the object's own status when it
                              was last read, within 2 KiB.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          statusTruncated:
                            description: statusTruncated is true if the largest fields
                              of the status were left out to keep to that limit.
                            type: boolean
                        required:
                        - kind
                        - name
                        - state
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    startedAt:
                      description: startedAt is when the evacuation reached the hook.
                        Its timeout counts from here.
                      format: date-time
                      type: string
                      x-kubernetes-validations:
                      - message: must be an RFC 3339 time
                        rule: type(self) == google.protobuf.Timestamp
                    state:
                      description: state sums up the resources.
                      type: string
                    when:
                      description: when is the point at which it runs.
                      enum:
                      - Announced
                      - BeforeDrain
                      - AfterDrain
                      - Finished
                      type: string
                  required:
                  - name
                  - startedAt
                  - state
                  - when
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              machine:
                description: machine is the VMI's Machine. A later Machine of the
                  same name is never touched.
                properties:
                  name:
                    description: name is the object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  namespace:
                    description: namespace is empty for a Node.
                    maxLength: 63
                    type: string
                  uid:
                    description: uid is the object's UID.
                    type: string
                required:
                - name
                - uid
                type: object
              migration:
                description: migration is Evacuator's latest migration of the VMI.
                properties:
                  failedAt:
                    description: failedAt is when the attempt failed. The backoff
                      counts from here.
                    format: date-time
                    type: string
                    x-kubernetes-validations:
                    - message: must be an RFC 3339 time
                      rule: type(self) == google.protobuf.Timestamp
                  failure:
                    description: failure says why the attempt failed.
                    type: string
                  name:
                    description: name is the name of the VirtualMachineInstanceMigration.
                    type: string
                  number:
                    description: number counts the attempts, from 1.
                    format: int32
                    type: integer
                  seen:
                    description: seen is true once the migration has been seen to
                      exist.
                    type: boolean
                  startedAt:
                    description: startedAt is when the attempt began.
                    format: date-time
                    type: string
                    x-kubernetes-validations:
                    - message: must be an RFC 3339 time
                      rule: type(self) == google.protobuf.Timestamp
                required:
                - name
                - number
                - startedAt
                type: object
              node:
                description: node is the VMI's Node in the user cluster.
                properties:
                  name:
                    description: name is the object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  namespace:
                    description: namespace is empty for a Node.
                    maxLength: 63
                    type: string
                  uid:
                    description: uid is the object's UID.
                    type: string
                required:
                - name
                - uid
                type: object
              outcome:
                description: outcome is how the evacuation ended.
                type: string
              passedOver:
                description: passedOver says why each earlier strategy was skipped
                  or given up.
                items:
                  description: PassedOverStrategy says why a strategy is not in use.
                  properties:
                    gaveUp:
                      description: gaveUp is true if the strategy was tried, and false
                        if it could not apply.
                      type: boolean
                    message:
                      description: message says why.
                      type: string
                    strategy:
                      description: strategy is the strategy's name.
                      enum:
                      - Migrate
                      - Replace
                      - Delete
                      - Restart
                      type: string
                  required:
                  - message
                  - strategy
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - strategy
                x-kubernetes-list-type: map
              pausedMilliseconds:
                description: pausedMilliseconds is the length of all ended pauses.
                  It postpones the policy's deadline.
                format: int64
                type: integer
              pausedSince:
                description: pausedSince is when the current pause began.
                format: date-time
                type: string
                x-kubernetes-validations:
                - message: must be an RFC 3339 time
                  rule: type(self) == google.protobuf.Timestamp
              phase:
                description: phase is the kind of work that is under way.
                enum:
                - Waiting
                - Migrating
                - Replacing
                - Draining
                - Deleting
                - Restarting
                - Succeeded
                - Cancelled
                type: string
              policy:
                description: policy is the name of the EvacuationPolicy that applies.
                type: string
              pool:
                description: pool names the nodes that share a budget with this one.
                type: string
              replacementNode:
                description: replacementNode is the name of the Node that takes this
                  one's place.
                type: string
              source:
                description: source is what asked for the evacuation.
                type: string
              steps:
                description: steps has the time of each step, in order.
                items:
                  description: StepTime is when a step was reached.
                  properties:
                    name:
                      description: name is the step.
                      type: string
                    time:
                      description: time is when it was reached.
                      format: date-time
                      type: string
                      x-kubernetes-validations:
                      - message: must be an RFC 3339 time
                        rule: type(self) == google.protobuf.Timestamp
                  required:
                  - name
                  - time
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              strategy:
                description: strategy is the strategy in use.
                enum:
                - Migrate
                - Replace
                - Delete
                - Restart
                type: string
              surgeClaimed:
                description: surgeClaimed is true while a replacement counts against
                  the pool's maxSurge.
                type: boolean
              workloads:
                description: workloads are those that had pods on the node when its
                  drain began, and what has become of each.
                items:
                  description: WorkloadStatus says what has become of a workload's
                    pods on the node.
                  properties:
                    kind:
                      description: kind is Deployment, StatefulSet, whatever else
                        controls the pods, or Pod for a bare pod.
                      type: string
                    name:
                      description: name is the workload's name.
                      type: string
                    namespace:
                      description: namespace is the workload's namespace.
                      type: string
                    state:
                      description: state is Waiting, Moved, Deleted, Forced or Pending.
                      type: string
                  required:
                  - kind
                  - name
                  - namespace
                  - state
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
