---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: hostmaintenances.evacuator.dev
spec:
  group: evacuator.dev
  names:
    categories:
    - evacuator
    kind: HostMaintenance
    listKind: HostMaintenanceList
    plural: hostmaintenances
    shortNames:
    - hostmaint
    singular: hostmaintenance
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.total
      name: Hosts
      type: integer
    - jsonPath: .status.done
      name: Done
      type: integer
    - jsonPath: .status.failed
      name: Failed
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          HostMaintenance empties hosts of the infra cluster a few at a time, has work done on
          each, and puts each back into service. Whoever may create one with a Job is root on the hosts.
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
            description: spec says which hosts to maintain, when, and how.
            properties:
              drain:
                default: {}
                description: drain says how each host is emptied.
                properties:
                  deadline:
                    description: |-
                      deadline is how long a host may drain before the evacuations of its VMs are forced. With
                      none, they never are. It counts all attempts, but gives each at least half of skipAfter.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a positive duration such as 90s, 15m or 48h
                      rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                        && duration(self) > duration('0s')
                  deleteEmptyDirData:
                    description: deleteEmptyDirData allows evicting a host's pods
                      that have emptyDir volumes, as with kubectl drain.
                    type: boolean
                  force:
                    description: force allows evicting a host's pods that no controller
                      would recreate, as with kubectl drain.
                    type: boolean
                  skipAfter:
                    default: 30m
                    description: |-
                      skipAfter is how long a host may wait for a person or a pause. It is then put back into
                      service, and tried again after the others, once as much time has passed or the pause has ended.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a positive duration such as 90s, 15m or 48h
                      rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                        && duration(self) > duration('0s')
                type: object
              hostSelector:
                description: |-
                  hostSelector selects at most 1,000 hosts by label. An empty one selects every host.
                  The hosts are fixed in the status at the start.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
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
                x-kubernetes-validations:
                - fieldPath: .matchExpressions
                  message: each operator must be In or NotIn with values, or Exists
                    or DoesNotExist without
                  rule: '!has(self.matchExpressions) || self.matchExpressions.all(e,
                    (has(e.values) && size(e.values) > 0) ? e.operator in [''In'',
                    ''NotIn''] : e.operator in [''Exists'', ''DoesNotExist''])'
              maxFailures:
                default: 0
                description: maxFailures is how many hosts may fail. No host begins
                  once more have failed.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              maxUnavailable:
                anyOf:
                - type: integer
                - type: string
                default: 1
                description: |-
                  maxUnavailable is how many of the hosts may be out of service at once, as a number or a
                  percentage, which rounds up. A host that is cordoned or not Ready for another reason counts.
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be a number from 1 to 1000000, without quotes, or
                    a percentage from 1% to 100%; to begin no host, set paused
                  rule: 'type(self) == int ? self >= 1 && self <= 1000000 : self.matches(''^(100|[1-9][0-9]?)%$'')'
              paused:
                description: paused lets no further host begin. Those that have begun
                  go on to their end.
                type: boolean
              startAt:
                description: startAt is when the first host may begin. The default
                  is now. Tenants are told from the object's creation.
                format: date-time
                type: string
                x-kubernetes-validations:
                - message: must be an RFC 3339 time
                  rule: type(self) == google.protobuf.Timestamp
              windows:
                description: |-
                  windows are the times at which a host may begin. With none, it may begin at any time.
                  A host that has begun goes on when its window closes.
                items:
                  description: Window is a time of the week.
                  properties:
                    days:
                      description: days are the days on which the window opens. With
                        none, it opens every day.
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
                      description: duration is how long the window stays open, in
                        elapsed time.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                      - message: must be a positive duration such as 90s, 15m or 48h
                        rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                          && duration(self) > duration('0s')
                    start:
                      description: start is the time of day at which the window opens,
                        as HH:MM.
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
              work:
                default: {}
                description: work says what happens on each empty host, and how to
                  tell that it is done.
                properties:
                  doneWhen:
                    description: doneWhen is Annotated, Rebooted or JobComplete. The
                      default is JobComplete if there is a job, and otherwise Annotated.
                    enum:
                    - Annotated
                    - Rebooted
                    - JobComplete
                    type: string
                  job:
                    description: job runs once on each empty host.
                    properties:
                      namespace:
                        description: namespace must be the hub's --maintenance-namespace.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                      template:
                        description: |-
                          template has the Job's metadata and spec, as a CronJob's jobTemplate does. The hub binds its
                          pod to the host, lets it tolerate every taint, and drops ttlSecondsAfterFinished.
                          backoffLimit defaults to 0 and restartPolicy to Never, so that the work runs once.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    required:
                    - namespace
                    - template
                    type: object
                  timeout:
                    default: 1h
                    description: timeout is how long an empty host may take to finish
                      its work and take VMs again. It has failed after that.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a positive duration such as 90s, 15m or 48h
                      rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                        && duration(self) > duration('0s')
                type: object
                x-kubernetes-validations:
                - fieldPath: .job
                  message: must be set when doneWhen is JobComplete
                  rule: '!has(self.doneWhen) || self.doneWhen != ''JobComplete'' ||
                    has(self.job)'
            required:
            - hostSelector
            type: object
          status:
            description: status reports the progress and the history of each host.
            properties:
              conditions:
                description: conditions are Ready, Reconciling and Stalled.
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
              done:
                description: done is the number of hosts that are done.
                format: int32
                type: integer
              failed:
                description: failed is the number of hosts that have failed.
                format: int32
                type: integer
              finishedAt:
                description: finishedAt is when the maintenance succeeded or failed.
                format: date-time
                type: string
                x-kubernetes-validations:
                - message: must be an RFC 3339 time
                  rule: type(self) == google.protobuf.Timestamp
              hosts:
                description: hosts are the selected hosts, by name.
                items:
                  description: HostStatus is the progress and the history of one host.
                  properties:
                    drain:
                      description: drain is present while the host is Draining.
                      properties:
                        forceAt:
                          description: forceAt is when the evacuations are forced.
                          format: date-time
                          type: string
                          x-kubernetes-validations:
                          - message: must be an RFC 3339 time
                            rule: type(self) == google.protobuf.Timestamp
                        stalledSince:
                          description: stalledSince is when the host began to wait
                            for a person or a pause.
                          format: date-time
                          type: string
                          x-kubernetes-validations:
                          - message: must be an RFC 3339 time
                            rule: type(self) == google.protobuf.Timestamp
                        state:
                          description: state is what one pass of the drain tells the
                            next. Only the hub reads it.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        vms:
                          description: vms are the VMs that are still on the host.
                          items:
                            description: LeavingVM is a VM on a host that is being
                              drained.
                            properties:
                              name:
                                description: name is the VM's name.
                                type: string
                              namespace:
                                description: namespace is the VM's namespace.
                                type: string
                              outcome:
                                description: outcome is how the VM is on its way to
                                  leave.
                                type: string
                              reason:
                                description: reason is what its evacuation waits for.
                                type: string
                              since:
                                description: since is when the hub first saw that
                                  reason.
                                format: date-time
                                type: string
                                x-kubernetes-validations:
                                - message: must be an RFC 3339 time
                                  rule: type(self) == google.protobuf.Timestamp
                              uid:
                                description: uid is that of its VMI.
                                type: string
                              until:
                                description: until is when that reason ends at the
                                  latest, where that is known, as with a pause that
                                  has an end.
                                format: date-time
                                type: string
                                x-kubernetes-validations:
                                - message: must be an RFC 3339 time
                                  rule: type(self) == google.protobuf.Timestamp
                            required:
                            - name
                            - namespace
                            - since
                            - uid
                            type: object
                          maxItems: 1000
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                    emptyAt:
                      description: emptyAt is when the host was found empty, and its
                        work could begin.
                      format: date-time
                      type: string
                      x-kubernetes-validations:
                      - message: must be an RFC 3339 time
                        rule: type(self) == google.protobuf.Timestamp
                    finishedAt:
                      description: finishedAt is when the host was done, or failed.
                      format: date-time
                      type: string
                      x-kubernetes-validations:
                      - message: must be an RFC 3339 time
                        rule: type(self) == google.protobuf.Timestamp
                    message:
                      description: message explains the reason to a person.
                      type: string
                    moves:
                      description: |-
                        moves are the VMs that have left the host. To keep the object within its size, entries
                        are merged: first those of one namespace, and then those of several.
                      items:
                        description: Move is a VM that has left a host, or several
                          that have left it in the same way.
                        properties:
                          at:
                            description: at is when the VM had left. It is absent
                              in a merged entry.
                            format: date-time
                            type: string
                            x-kubernetes-validations:
                            - message: must be an RFC 3339 time
                              rule: type(self) == google.protobuf.Timestamp
                          count:
                            description: count is the number of VMs.
                            format: int32
                            type: integer
                          namespace:
                            description: namespace is the VM's, and so names its tenant.
                              It is empty for the VMs of several namespaces.
                            type: string
                          outcome:
                            description: 'outcome is how the VM left: Migrated, Replaced,
                              Deleted, Restarted, Forced, CutOff, Stopped or RemovedExternally.'
                            type: string
                          to:
                            description: to is the host to which the VM migrated.
                              It is empty in a merged entry.
                            type: string
                          vm:
                            description: vm is the VM's name. It is empty in a merged
                              entry.
                            type: string
                        required:
                        - count
                        - outcome
                        type: object
                      maxItems: 1000
                      type: array
                      x-kubernetes-list-type: atomic
                    name:
                      description: name is the name of the host's Node.
                      type: string
                    phase:
                      description: phase is Pending, Draining, Empty, Done or Failed.
                      enum:
                      - Pending
                      - Draining
                      - Empty
                      - Done
                      - Failed
                      type: string
                    reason:
                      description: reason is what the host waits for, or why it has
                        failed. A host that only awaits its turn has none.
                      type: string
                    skipped:
                      description: skipped tells of the attempts that ended because
                        of skipAfter.
                      properties:
                        count:
                          description: count is the number of those attempts.
                          format: int32
                          type: integer
                        endedAt:
                          description: endedAt is when it ended.
                          format: date-time
                          type: string
                          x-kubernetes-validations:
                          - message: must be an RFC 3339 time
                            rule: type(self) == google.protobuf.Timestamp
                        retryAt:
                          description: retryAt is when the host may begin again. It
                            is absent once it has.
                          format: date-time
                          type: string
                          x-kubernetes-validations:
                          - message: must be an RFC 3339 time
                            rule: type(self) == google.protobuf.Timestamp
                        seconds:
                          description: seconds is how long they took in all.
                          format: int32
                          type: integer
                        startedAt:
                          description: startedAt is when the latest of them began.
                          format: date-time
                          type: string
                          x-kubernetes-validations:
                          - message: must be an RFC 3339 time
                            rule: type(self) == google.protobuf.Timestamp
                      required:
                      - count
                      - endedAt
                      - seconds
                      - startedAt
                      type: object
                    startedAt:
                      description: startedAt is when the latest attempt to drain the
                        host began.
                      format: date-time
                      type: string
                      x-kubernetes-validations:
                      - message: must be an RFC 3339 time
                        rule: type(self) == google.protobuf.Timestamp
                    waits:
                      description: waits say what the host's VMs have waited for.
                        They are merged as moves are.
                      items:
                        description: Wait is the time that a tenant's VMs on one host
                          have waited for one reason.
                        properties:
                          namespace:
                            description: namespace is that of the VMs. It is empty
                              for the VMs of several namespaces.
                            type: string
                          reason:
                            description: reason is what they waited for. It is empty
                              in an entry that merges several reasons.
                            type: string
                          seconds:
                            description: seconds is the sum over the VMs.
                            format: int32
                            type: integer
                        required:
                        - seconds
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    work:
                      description: work is present while the host is Empty, and after
                        its work has failed.
                      properties:
                        bootID:
                          description: bootID is the one that the host had when it
                            became empty.
                          type: string
                        job:
                          description: job is the name of the host's Job, once that
                            has been created.
                          type: string
                      type: object
                  required:
                  - name
                  - phase
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              phase:
                description: |-
                  phase is Pending, Running, Succeeded or Failed. Only Succeeded is final: a maintenance
                  that has failed goes on when its failed hosts are done, or maxFailures is raised.
                enum:
                - Pending
                - Running
                - Succeeded
                - Failed
                type: string
              startedAt:
                description: startedAt is when the hosts were fixed.
                format: date-time
                type: string
                x-kubernetes-validations:
                - message: must be an RFC 3339 time
                  rule: type(self) == google.protobuf.Timestamp
              total:
                description: total is the number of hosts.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name may have at most 63 characters, because hosts carry
            it as a label
          rule: size(self.metadata.name) <= 63
        - fieldPath: .spec.hostSelector
          message: cannot change once the maintenance has started; make another HostMaintenance
          rule: '!has(oldSelf.status) || !has(oldSelf.status.startedAt) || self.spec.hostSelector
            == oldSelf.spec.hostSelector'
    served: true
    storage: true
    subresources:
      status: {}
