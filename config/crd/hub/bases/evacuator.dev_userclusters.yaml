---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: userclusters.evacuator.dev
spec:
  group: evacuator.dev
  names:
    categories:
    - evacuator
    kind: UserCluster
    listKind: UserClusterList
    plural: userclusters
    singular: usercluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .spec.paused
      name: Paused
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          UserCluster registers a user cluster with the hub. It lives in the infra
          cluster, in the namespace of that cluster's VMIs, and affects no other namespace.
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
            description: spec says how to reach the cluster, and what it needs.
            properties:
              clusterAPI:
                description: |-
                  clusterAPI says that the cluster's Machines are Cluster API's. The infra cluster must be its
                  management cluster.
                properties:
                  clusterName:
                    description: clusterName is the Cluster's name. With HyperShift
                      that is the HostedCluster's infra ID.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                required:
                - clusterName
                type: object
              clusterName:
                description: |-
                  clusterName is the cluster's name in its VMIs' labels. The default is clusterAPI.clusterName, or else
                  the object's name.
                maxLength: 63
                pattern: ^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                type: string
              hookNamespaces:
                description: hookNamespaces are where this cluster's hooks may act,
                  besides those of the hub's --hook-namespaces.
                items:
                  description: NamespaceName is the name of a namespace.
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 32
                type: array
                x-kubernetes-list-type: set
              kubeconfigSecretRef:
                description: |-
                  kubeconfigSecretRef names a kubeconfig, with which the hub itself evacuates the cluster.
                  With clusterAPI, the default is Cluster API's own Secret: CLUSTER-kubeconfig, with the key value.
                properties:
                  key:
                    default: kubeconfig
                    description: key is the value's key.
                    maxLength: 253
                    minLength: 1
                    type: string
                  name:
                    description: name is the Secret's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - name
                type: object
              machineNamespace:
                default: kube-system
                description: machineNamespace is where machine-controller's Machines
                  are. It has no effect with clusterAPI.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              manifestWork:
                description: manifestWork delivers a manager into a cluster that the
                  hub cannot connect to.
                properties:
                  infraKubeconfigSecretName:
                    description: |-
                      infraKubeconfigSecretName names a Secret that is already in the user
                      cluster, in the manager's namespace, with the infra kubeconfig under the key kubeconfig.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - infraKubeconfigSecretName
                type: object
              paused:
                description: |-
                  paused stops the cluster's evacuations from proceeding. Evacuations are still recorded, a cancelled one
                  is still rolled back, and the CRDs and policies are still applied.
                type: boolean
              policies:
                description: policies are kept in the user cluster as EvacuationPolicies,
                  beside the tenant's own.
                items:
                  description: NamedPolicy is an EvacuationPolicy for the user cluster.
                  properties:
                    name:
                      description: name is the policy's name in the user cluster.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    spec:
                      default: {}
                      description: spec is the policy's spec.
                      properties:
                        deadline:
                          description: |-
                            deadline counts from the record's start, less the time spent paused.
                            Notice, holds and windows end at it. If it forces, they end ahead of it, by half
                            of its length and at most 15 minutes, so that a graceful drain comes first.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a positive duration such as 90s, 15m
                              or 48h
                            rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                              && duration(self) > duration('0s')
                        drain:
                          default: {}
                          description: drain tunes the drain.
                          properties:
                            localVolumes:
                              default: Wait
                              description: |-
                                localVolumes says what to do with data that only this node has: a bound PersistentVolume
                                that no other node can reach, or a root disk that a restart would wipe. Wait uses no
                                strategy that would destroy it. Discard lets it be destroyed.
                              enum:
                              - Wait
                              - Discard
                              type: string
                            podReadyTimeout:
                              default: 5m
                              description: |-
                                podReadyTimeout is how long the next eviction from a workload with no PodDisruptionBudget
                                waits for the successors of the last ones to be Ready. 0s turns that pacing off. The last
                                Ready replica of several is never evicted, whatever this says.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: must be a duration such as 0s, 90s or 5m
                                rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                                  && duration(self) >= duration('0s')
                            surge:
                              default: Never
                              description: |-
                                surge is Never, or SingleReplica to start a second pod for a Deployment of one replica, and
                                wait until it is Ready, before the first is evicted. That is done only where the Deployment's
                                own rolling update would do so, and no volume forbids it.
                              enum:
                              - Never
                              - SingleReplica
                              type: string
                            volumeDetachTimeout:
                              default: 5m
                              description: volumeDetachTimeout is how long to wait
                                for volumes to detach from the drained node.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: must be a positive duration such as 90s,
                                  15m or 48h
                                rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                                  && duration(self) > duration('0s')
                          type: object
                        hooks:
                          description: hooks create the tenant's own resources around
                            each evacuation.
                          items:
                            description: Hook creates the tenant's own resources at
                              one point of each evacuation.
                            properties:
                              copyFromNode:
                                description: copyFromNode names the Node's labels
                                  and annotations that each resource gets too.
                                properties:
                                  annotations:
                                    description: annotations are keys of annotations.
                                      One that ends in * stands for all that begin
                                      so.
                                    items:
                                      description: KeyPattern is the key of a label
                                        or an annotation, or the beginning of one
                                        followed by *.
                                      maxLength: 317
                                      minLength: 1
                                      pattern: ^[-A-Za-z0-9_./]*[*]?$
                                      type: string
                                    maxItems: 32
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  labels:
                                    description: labels are keys of labels. One that
                                      ends in * stands for all that begin so.
                                    items:
                                      description: KeyPattern is the key of a label
                                        or an annotation, or the beginning of one
                                        followed by *.
                                      maxLength: 317
                                      minLength: 1
                                      pattern: ^[-A-Za-z0-9_./]*[*]?$
                                      type: string
                                    maxItems: 32
                                    type: array
                                    x-kubernetes-list-type: atomic
                                type: object
                              name:
                                description: name tells the policy's hooks apart,
                                  and is part of their resources' names.
                                maxLength: 40
                                pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              onFailure:
                                default: Wait
                                description: 'onFailure is Wait or Continue: what
                                  the evacuation does when the hook fails or times
                                  out.'
                                enum:
                                - Wait
                                - Continue
                                type: string
                              resources:
                                description: resources are objects of any namespaced
                                  kind, whose string values are templates.
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                maxItems: 8
                                minItems: 1
                                type: array
                                x-kubernetes-list-type: atomic
                              serviceAccount:
                                description: serviceAccount creates and reads the
                                  resources, in its own namespace. That must be one
                                  of --hook-namespaces.
                                properties:
                                  name:
                                    description: name is the service account's name.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                                    type: string
                                  namespace:
                                    description: namespace is the service account's
                                      namespace.
                                    maxLength: 63
                                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                    type: string
                                required:
                                - name
                                - namespace
                                type: object
                              timeout:
                                default: 10m
                                description: timeout is how long the resources may
                                  take to be ready or, for Jobs and Pods, to complete.
                                maxLength: 32
                                type: string
                                x-kubernetes-validations:
                                - message: must be a positive duration such as 90s,
                                    15m or 48h
                                  rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                                    && duration(self) > duration('0s')
                              values:
                                description: 'values is data that the templates may
                                  use as .Values: strings, numbers, booleans, lists
                                  and maps.'
                                maxProperties: 32
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                              when:
                                description: when is Announced, BeforeDrain, AfterDrain
                                  or Finished. BeforeDrain and AfterDrain hold the
                                  evacuation until they succeed.
                                enum:
                                - Announced
                                - BeforeDrain
                                - AfterDrain
                                - Finished
                                type: string
                            required:
                            - name
                            - resources
                            - serviceAccount
                            - when
                            type: object
                          maxItems: 8
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        maxSurge:
                          anyOf:
                          - type: integer
                          - type: string
                          default: 100%
                          description: |-
                            maxSurge is how many replacements may boot at once in a pool, as a number
                            or a percentage of its size. Percentages round up.
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: must be a number from 1 to 1000000, without quotes,
                              or a percentage from 1% to 100%; for no surge, leave
                              Replace out of strategies
                            rule: type(self) != int || self >= 1 && self <= 1000000
                        maxUnavailable:
                          anyOf:
                          - type: integer
                          - type: string
                          default: 1
                          description: |-
                            maxUnavailable is how far Delete and Restart may take a pool below its
                            size, as a number or a percentage. Percentages round up, so that 10% of
                            four nodes lets one go rather than none.
                          x-kubernetes-int-or-string: true
                          x-kubernetes-validations:
                          - message: must be a number from 0 to 1000000, without quotes,
                              or a percentage from 0% to 100%
                            rule: type(self) != int || self >= 0 && self <= 1000000
                        migrate:
                          default: {}
                          description: migrate tunes the Migrate strategy.
                          properties:
                            timeout:
                              default: 15m
                              description: timeout is how long a migration may take
                                before it is aborted.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: must be a positive duration such as 90s,
                                  15m or 48h
                                rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                                  && duration(self) > duration('0s')
                          type: object
                        nodeSelector:
                          description: nodeSelector selects nodes by label. An empty
                            one selects every node.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        notice:
                          default: 0s
                          description: notice is how long the Node carries its warning
                            before the drain begins.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a duration such as 0s, 15m or 48h
                            rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                              && duration(self) >= duration('0s')
                        onDeadline:
                          default: Wait
                          description: |-
                            onDeadline is Wait, to warn and still honour budgets and
                            PodDisruptionBudgets, or Force, to skip every wait.
                          enum:
                          - Wait
                          - Force
                          type: string
                        priority:
                          default: 0
                          description: |-
                            priority settles which policy governs a node that several select: the
                            highest, then the first by name.
                          format: int32
                          maximum: 2147483647
                          minimum: -2147483648
                          type: integer
                        replace:
                          default: {}
                          description: replace tunes the Replace strategy.
                          properties:
                            timeout:
                              default: 20m
                              description: timeout is how long to wait for a replacement
                                to serve, or for a rollout to end.
                              maxLength: 32
                              type: string
                              x-kubernetes-validations:
                              - message: must be a positive duration such as 90s,
                                  15m or 48h
                                rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                                  && duration(self) > duration('0s')
                          type: object
                        strategies:
                          default:
                          - Migrate
                          - Replace
                          - Delete
                          description: 'strategies are tried in order: the next when
                            one cannot apply, fails or times out.'
                          items:
                            description: Strategy is a way to get a VMI off its host.
                            enum:
                            - Migrate
                            - Replace
                            - Delete
                            - Restart
                            type: string
                          maxItems: 4
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                          x-kubernetes-validations:
                          - message: must not name a strategy twice
                            rule: self.all(a, self.exists_one(b, a == b))
                        windows:
                          description: |-
                            windows are the times at which a replacement or a drain may begin. With
                            none, they may begin at any time.
                          items:
                            description: Window is a time of the week.
                            properties:
                              days:
                                description: days are the days on which the window
                                  opens. With none, it opens every day.
                                items:
                                  description: Weekday is a day of the week.
                                  enum:
                                  - Mon
                                  - Tue
                                  - Wed
                                  - Thu
                                  - Fri
                                  - Sat
                                  - Sun
                                  type: string
                                maxItems: 7
                                type: array
                                x-kubernetes-list-type: set
                              duration:
                                description: duration is how long the window stays
                                  open, in elapsed time.
                                maxLength: 32
                                type: string
                                x-kubernetes-validations:
                                - message: must be a positive duration such as 90s,
                                    15m or 48h
                                  rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                                    && duration(self) > duration('0s')
                              start:
                                description: start is the time of day at which the
                                  window opens, as HH:MM.
                                maxLength: 16
                                type: string
                                x-kubernetes-validations:
                                - message: must be a time of day from 00:00 to 23:59
                                  rule: self.matches('^([01]?[0-9]|2[0-3]):[0-5][0-9]$')
                              timeZone:
                                default: UTC
                                description: timeZone is an IANA name such as Europe/Berlin.
                                maxLength: 64
                                type: string
                            required:
                            - duration
                            - start
                            type: object
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .deadline
                        message: must be set when onDeadline is Force
                        rule: '!has(self.onDeadline) || self.onDeadline != ''Force''
                          || has(self.deadline)'
                  required:
                  - name
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
            x-kubernetes-validations:
            - message: set one of kubeconfigSecretRef and manifestWork, or set clusterAPI
              rule: has(self.clusterAPI) || has(self.kubeconfigSecretRef) != has(self.manifestWork)
            - message: no manager is delivered to a cluster of Cluster API, since
                the hub can reach it as Cluster API does; remove manifestWork
              rule: '!has(self.clusterAPI) || !has(self.manifestWork)'
            - message: Cluster API labels the VMIs with clusterAPI.clusterName; remove
                clusterName
              rule: '!has(self.clusterAPI) || !has(self.clusterName) || self.clusterName
                == self.clusterAPI.clusterName'
            - message: clusterAPI cannot be changed or removed; delete the UserCluster
                and make a new one
              rule: '!has(oldSelf.clusterAPI) || has(self.clusterAPI) && self.clusterAPI.clusterName
                == oldSelf.clusterAPI.clusterName'
            - message: a cluster cannot move between kubeconfigSecretRef and manifestWork;
                delete the UserCluster and make a new one
              rule: has(self.manifestWork) == has(oldSelf.manifestWork)
          status:
            default:
              observedGeneration: -1
            description: status says whether the cluster would be evacuated now.
            properties:
              appliedGeneration:
                description: appliedGeneration is the last generation whose objects
                  were all applied.
                format: int64
                type: integer
              conditions:
                description: |-
                  conditions are Connected, Applied and Available, and Ready, which is true when those three are.
                  Reconciling and Stalled follow the conventions of kstatus.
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
              inventory:
                description: inventory lists what the hub has applied to the user
                  cluster, or was about to.
                items:
                  description: InventoryEntry names an object in the user cluster,
                    as Flux does.
                  properties:
                    id:
                      description: id is namespace_name_group_kind.
                      type: string
                    v:
                      description: v is the object's API version, without the group.
                      type: string
                  required:
                  - id
                  - v
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - id
                x-kubernetes-list-type: map
              lastHandledReconcileAt:
                description: lastHandledReconcileAt is the last value of the reconcile.fluxcd.io/requestedAt
                  annotation that was acted on.
                type: string
              observedGeneration:
                description: observedGeneration is the generation that the conditions
                  describe.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name becomes a label's value; use at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
