# The infra cluster's default, for VMIs that have no eviction strategy.
defaultEvictionStrategy: ""
# Write Evacuations that say what would happen, and change nothing else. Clusters are
# still onboarded.
dryRun: false
# Pause all evacuations in all clusters. Evacuations are still written, and the
# changes of a cancelled one are still undone.
paused: false
# Make a node that no policy selects wait, instead of deleting its Machine at once.
requirePolicy: false
# Force every evacuation that has lasted this long, such as 6h. Empty means no limit.
maxDelay: ""
# How long finished Evacuations and Commands are kept. Empty means a week.
retention: ""
# The namespaces of every user cluster in which hooks may act.
hookNamespaces: []
# Allow the Restart strategy, with the right to delete VMIs.
allowRestart: false
# The namespaces in which the hub may read kubeconfig Secrets. They must exist. Empty means all.
secretNamespaces: []

# One Deployment for each, such as [{name: a, selector: shard=a}, {name: rest, selector: "shard!=a"}].
# Empty means one hub for every UserCluster.
shards: []

seed:
  # Name a Secret with a KKP seed's kubeconfig to obey each Cluster's pause too.
  kubeconfigSecret:
    name: ""
    key: kubeconfig

# For clusters of Cluster API or HyperShift whose management cluster is the infra cluster.
clusterAPI:
  # Allow UserClusters with spec.clusterAPI, with the right to delete Cluster API's Machines.
  enabled: false
  # Keep a UserCluster for each Cluster that has the label evacuator.dev/enabled=true. It implies enabled.
  discover: false
  # The namespaces in which the hub gets its rights to Machines and Leases. They must exist. Empty means all.
  namespaces: []

maintenance:
  # Run HostMaintenances.
  enabled: false
  # The only namespace in which their Jobs may run. It must exist. Empty means that none may.
  # Whoever may create a HostMaintenance with a Job is root on the hosts.
  namespace: ""
  # Clear the marks on a host's VMs when someone uncordons it, as kured does when its drain times out.
  cancelOnUncordon: false

# For UserClusters with spec.manifestWork.
delivery:
  enabled: false
  # The manager's image, as the user clusters pull it. A released chart names the released image.
  managerRepository: evacuator
  # Empty means the chart's appVersion.
  managerTag: ""

# Serves ManifestWorks to work agents, where there is no Open Cluster Management hub.
workService:
  enabled: false
  # A Secret with tls.crt and tls.key. Required.
  tlsSecret: ""
  # A Secret with the ca.crt of agents' client certificates. Without it, agents need tokens.
  clientCASecret: ""
  service:
    type: ClusterIP
    annotations: {}

commands:
  enabled: false
  # How messages and the audit trail name this infra cluster.
  clusterID: ""
  # The Pub/Sub subscription, as projects/PROJECT/subscriptions/NAME. Only the first
  # shard reads it. If empty, the hub receives no messages.
  subscription: ""
  # A ConfigMap with the senders' public keys under keys.yaml. Required with a subscription.
  keysConfigMap: ""
  # A Secret with Google credentials under credentials.json. Not needed with Workload Identity.
  credentialsSecret: ""

log:
  debug: false
  # JSON or Console.
  format: JSON
# Further flags and environment variables for the hub.
extraArgs: []
extraEnv: []

monitoring:
  # These need the Prometheus Operator's CRDs. Give them the labels that your Prometheus selects by.
  podMonitor:
    enabled: false
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}

image:
  # A released chart names the released image.
  repository: evacuator-hub
  # Empty means the chart's appVersion.
  tag: ""
  # Pins the image, as sha256:...
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
serviceAccountAnnotations: {}

# Replicas for each shard. One is the leader, and the other takes over when the
# leader's own host is drained.
replicas: 2
# The request covers about 500 small clusters, and the limit 1,000; see docs/performance.md.
resources:
  requests: {cpu: 100m, memory: 768Mi}
  limits: {memory: 2Gi}
priorityClassName: system-cluster-critical
nodeSelector: {}
affinity: {}
tolerations: []
podLabels: {}
podAnnotations: {}
