policy:
  # Create the general-use EvacuationPolicy "default": migrate, else replace,
  # else delete one node of a pool at a time. A node that no policy selects then
  # waits (--require-policy). With no policy at all, a marked VMI's Machine is
  # deleted at once. Unless the infra network keeps a migrated VM's address, also
  # set spec.strategies to [Replace, Delete].
  enabled: false
  # Fields that replace the policy's own, such as {maxUnavailable: 2}.
  spec: {}

infra:
  # The Secret in the release's namespace that holds the infra cluster's kubeconfig.
  kubeconfigSecret:
    name: evacuator-infra
    key: kubeconfig
  # The namespace of the VMIs. Empty means that of the kubeconfig's context.
  namespace: ""

management:
  # For a cluster of Cluster API, name a Secret with the management cluster's
  # kubeconfig, and set clusterName. The manager then gets no rights to
  # machine-controller's Machines.
  kubeconfigSecret:
    name: ""
    key: kubeconfig
  # The namespace of the Cluster. Empty means that of the kubeconfig's context.
  namespace: ""

seed:
  # Name a Secret with a KKP seed's kubeconfig to obey the Cluster's pause too.
  kubeconfigSecret:
    name: ""
    key: kubeconfig

# This cluster's name, as in its VMIs' labels. Needed where tenants share an
# infra namespace, and to name the Cluster in a management cluster or a seed.
clusterName: ""
# The namespace of machine-controller's Machines.
machineNamespace: kube-system
# The infra cluster's default, for VMIs that have no eviction strategy.
defaultEvictionStrategy: ""
# Make a node that no policy selects wait, instead of deleting its Machine at once.
# policy.enabled implies this.
requirePolicy: false
# Write Evacuations that say what would happen, and change nothing else.
dryRun: false
# Pause all evacuations. Evacuations are still written, and the changes of a cancelled
# one are still undone.
paused: false
# Force every evacuation that has lasted this long, such as 6h. Empty means no limit.
maxDelay: ""
# How long finished Evacuations are kept. Empty means the manager's default, a week.
retention: ""
# The namespaces in which hooks may act. They must exist. The manager, and so
# whoever writes a policy or an EvacuationHook, may act as any service account in them.
hookNamespaces: []
log:
  debug: false
  # JSON or Console.
  format: JSON
# Further flags and environment variables for the manager.
extraArgs: []
extraEnv: []

monitoring:
  # These two need the Prometheus Operator's CRDs. Give them the labels that
  # your Prometheus selects by.
  podMonitor:
    enabled: false
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"

image:
  # A released chart names the released image.
  repository: evacuator
  # Empty means the chart's appVersion.
  tag: ""
  # Pins the image, as sha256:...
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One replica is the leader. The other takes over when the leader's own node is
# evacuated.
replicas: 2
# The request covers about 1,000 nodes. For more, see docs/performance.md.
resources:
  requests: {cpu: 10m, memory: 64Mi}
  limits: {memory: 512Mi}
priorityClassName: system-cluster-critical
nodeSelector: {}
affinity: {}
# Do not tolerate a cordon: an evicted replica could return to the node that is being drained.
tolerations:
  - key: node-role.kubernetes.io/control-plane
    effect: NoSchedule
podLabels: {}
podAnnotations: {}
