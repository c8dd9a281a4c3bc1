# The defaults of the hub's chart in release v0.1.
defaultEvictionStrategy: ""
dryRun: false
paused: false
requirePolicy: false
maxDelay: ""
retention: ""
hookNamespaces: []
allowRestart: false
secretNamespaces: []
shards: []
seed:
  kubeconfigSecret:
    name: ""
    key: kubeconfig
delivery:
  enabled: false
  managerRepository: evacuator
  managerTag: ""
workService:
  enabled: false
  tlsSecret: ""
  clientCASecret: ""
  service:
    type: ClusterIP
    annotations: {}
commands:
  enabled: false
  clusterID: ""
  subscription: ""
  keysConfigMap: ""
  credentialsSecret: ""
log:
  debug: false
  format: JSON
extraArgs: []
extraEnv: []
monitoring:
  podMonitor:
    enabled: false
    labels: {}
image:
  repository: evacuator-hub
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
serviceAccountAnnotations: {}
replicas: 2
resources:
  requests: {cpu: 100m, memory: 768Mi}
  limits: {memory: 2Gi}
priorityClassName: system-cluster-critical
nodeSelector: {}
affinity: {}
tolerations: []
podLabels: {}
podAnnotations: {}
