---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: commands.evacuator.dev
spec:
  group: evacuator.dev
  names:
    categories:
    - evacuator
    kind: Command
    listKind: CommandList
    plural: commands
    singular: command
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .spec.target.name
      name: Target
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .spec.origin.actor
      name: Actor
      priority: 1
      type: string
    - jsonPath: .spec.origin.requestID
      name: Request
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Command asks the hub to do one thing, once, to a VM or Flux object
          of the Command's own namespace.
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
            description: spec says what to do.
            properties:
              action:
                description: action is what to do.
                enum:
                - Migrate
                - Evacuate
                - Start
                - Stop
                - Restart
                - Reconcile
                type: string
              after:
                description: after lists Commands that must finish first, whether
                  they succeed or fail. One that does not exist counts as finished.
                items:
                  description: CommandReference names another Command.
                  properties:
                    name:
                      description: name is that Command's name.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    namespace:
                      description: namespace is that Command's namespace. The default
                        is this one's.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              expiresAt:
                description: expiresAt is when the Command fails if its effect has
                  not been observed yet. The default is an hour after its creation.
                format: date-time
                type: string
                x-kubernetes-validations:
                - message: must be an RFC 3339 time
                  rule: type(self) == google.protobuf.Timestamp
              force:
                default: false
                description: force allows Stop and Restart on a VM that is a node
                  of a UserCluster. With Reconcile, it forces a Helm release.
                type: boolean
              origin:
                description: origin is the signed message that the hub made the Command
                  from.
                properties:
                  actor:
                    description: actor is the name that belongs to the signing key.
                    maxLength: 128
                    type: string
                  keyFingerprint:
                    description: keyFingerprint tells which key has signed the message.
                    maxLength: 128
                    type: string
                  messageID:
                    description: messageID is the ID that Pub/Sub gave the message.
                    maxLength: 128
                    type: string
                  requestID:
                    description: requestID is the ID that the sender gave the message.
                    maxLength: 128
                    type: string
                required:
                - actor
                - keyFingerprint
                - messageID
                - requestID
                type: object
              target:
                description: target is the object to do it to, in the Command's namespace.
                properties:
                  kind:
                    description: kind is the object's kind.
                    enum:
                    - VirtualMachine
                    - HelmRelease
                    - Kustomization
                    type: string
                  name:
                    description: name is the object's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - kind
                - name
                type: object
              timeoutSeconds:
                description: 'timeoutSeconds makes the Command expire sooner: this
                  many seconds after status.startedAt.'
                format: int32
                maximum: 86400
                minimum: 1
                type: integer
            required:
            - action
            - target
            type: object
            x-kubernetes-validations:
            - message: 'spec is immutable: make a new Command'
              rule: self == oldSelf
            - message: Reconcile takes a HelmRelease or Kustomization, and every other
                action a VirtualMachine
              rule: (self.action == 'Reconcile') == (self.target.kind != 'VirtualMachine')
            - message: only Stop, Restart and Reconcile can be forced
              rule: '!has(self.force) || !self.force || self.action in [''Stop'',
                ''Restart'', ''Reconcile'']'
          status:
            description: status reports its progress.
            properties:
              attempt:
                description: attempt is the latest request to KubeVirt or Flux. It
                  is recorded before it is sent.
                properties:
                  host:
                    description: host is where that VMI ran.
                    type: string
                  releaseVersion:
                    description: releaseVersion is the version of a HelmRelease's
                      latest release at sentAt.
                    format: int64
                    type: integer
                  reply:
                    description: reply says whether the request was accepted or declined.
                      It is absent while that is unknown.
                    enum:
                    - Accepted
                    - Declined
                    type: string
                  sentAt:
                    description: sentAt is when the request was about to be sent.
                    format: date-time
                    type: string
                    x-kubernetes-validations:
                    - message: must be an RFC 3339 time
                      rule: type(self) == google.protobuf.Timestamp
                  vmiUID:
                    description: vmiUID is the UID that the target's VMI had at sentAt.
                    type: string
                required:
                - sentAt
                type: object
              conditions:
                description: conditions has Finished, for kubectl wait.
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
              finishedAt:
                description: finishedAt is when it succeeded or failed.
                format: date-time
                type: string
                x-kubernetes-validations:
                - message: must be an RFC 3339 time
                  rule: type(self) == google.protobuf.Timestamp
              message:
                description: message explains the reason to a person.
                type: string
              phase:
                description: phase is Pending, Running, Succeeded or Failed. Succeeded
                  and Failed are final.
                enum:
                - Pending
                - Running
                - Succeeded
                - Failed
                type: string
              reason:
                description: reason is a stable name for what the Command waits for,
                  or for how it ended.
                type: string
              shard:
                description: shard is the --watch-label-selector of the hub that has
                  taken the Command.
                type: string
              startedAt:
                description: startedAt is when the Command stopped waiting for earlier
                  Commands.
                format: date-time
                type: string
                x-kubernetes-validations:
                - message: must be an RFC 3339 time
                  rule: type(self) == google.protobuf.Timestamp
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.origin.requestID
    served: true
    storage: true
    subresources:
      status: {}
