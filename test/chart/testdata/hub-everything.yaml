defaultEvictionStrategy: External
dryRun: true
paused: true
requirePolicy: true
maxDelay: 6h
retention: 24h
hookNamespaces: [storage, chat]
allowRestart: true
secretNamespaces: [default, kube-public]
shards: [{name: a, selector: shard=a}, {name: rest, selector: "!shard"}]
seed: {kubeconfigSecret: {name: seed}}
clusterAPI: {discover: true, namespaces: [kube-public]}
maintenance: {enabled: true, namespace: kube-public, cancelOnUncordon: true}
delivery: {enabled: true}
workService: {enabled: true, tlsSecret: tls, clientCASecret: agents}
commands: {enabled: true, clusterID: eu-1, subscription: projects/ops/subscriptions/eu-1, keysConfigMap: keys, credentialsSecret: google}
log: {debug: true, format: Console}
extraArgs: [--command-events-per-minute=10]
image: {digest: "sha256:0000000000000000000000000000000000000000000000000000000000000000"}
