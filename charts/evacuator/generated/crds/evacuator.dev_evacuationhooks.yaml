---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: evacuationhooks.evacuator.dev
spec:
  group: evacuator.dev
  names:
    categories:
    - evacuator
    kind: EvacuationHook
    listKind: EvacuationHookList
    plural: evacuationhooks
    shortNames:
    - evachook
    singular: evacuationhook
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.when
      name: When
      type: string
    - jsonPath: .status.nodes
      name: Nodes
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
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
          EvacuationHook creates the tenant's own resources at one point of each evacuation of the nodes that it
          selects, beside whichever policy they have.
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
            description: spec says when the hook runs, and what it creates.
            properties:
              copyFromNode:
                description: copyFromNode names the Node's labels and annotations
                  that each resource gets too.
                properties:
                  annotations:
                    description: annotations are keys of annotations. One that ends
                      in * stands for all that begin so.
                    items:
                      description: KeyPattern is the key of a label or an annotation,
                        or the beginning of one followed by *.
                      maxLength: 317
                      minLength: 1
                      pattern: ^[-A-Za-z0-9_./]*[*]?$
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  labels:
                    description: labels are keys of labels. One that ends in * stands
                      for all that begin so.
                    items:
                      description: KeyPattern is the key of a label or an annotation,
                        or the beginning of one followed by *.
                      maxLength: 317
                      minLength: 1
                      pattern: ^[-A-Za-z0-9_./]*[*]?$
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              nodeSelector:
                description: nodeSelector selects nodes by label. An empty one selects
                  every node.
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
              onFailure:
                default: Wait
                description: 'onFailure is Wait or Continue: what the evacuation does
                  when the hook fails or times out.'
                enum:
                - Wait
                - Continue
                type: string
              resources:
                description: resources are objects of any namespaced kind, whose string
                  values are templates.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 8
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              serviceAccount:
                description: serviceAccount creates and reads the resources, in its
                  own namespace. That must be one of --hook-namespaces.
                properties:
                  name:
                    description: name is the service account's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: namespace is the service account's namespace.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                - namespace
                type: object
              timeout:
                default: 10m
                description: timeout is how long the resources may take to be ready
                  or, for Jobs and Pods, to complete.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a positive duration such as 90s, 15m or 48h
                  rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$')
                    && duration(self) > duration('0s')
              values:
                description: 'values is data that the templates may use as .Values:
                  strings, numbers, booleans, lists and maps.'
                maxProperties: 32
                type: object
                x-kubernetes-preserve-unknown-fields: true
              when:
                description: when is Announced, BeforeDrain, AfterDrain or Finished.
                  BeforeDrain and AfterDrain hold the evacuation until they succeed.
                enum:
                - Announced
                - BeforeDrain
                - AfterDrain
                - Finished
                type: string
            required:
            - resources
            - serviceAccount
            - when
            type: object
          status:
            description: status says whether the hook is valid and how many nodes
              it selects.
            properties:
              conditions:
                description: conditions are Ready and Stalled.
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
              nodes:
                description: nodes is the number of nodes for which the hook would
                  run.
                format: int32
                type: integer
              observedGeneration:
                description: observedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name is part of the resources' names, so it must have at most
            40 lower-case letters, digits and dashes, and begin with a letter
          rule: self.metadata.name.matches('^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
