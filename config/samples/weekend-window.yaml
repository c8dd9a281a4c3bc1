# A weekend window for the nodes labelled workload=database.
apiVersion: evacuator.dev/v1alpha1
kind: EvacuationPolicy
metadata:
  name: weekend-window
spec:
  nodeSelector:
    matchLabels:
      workload: database
  # Wins over a policy for all nodes, whose priority is 0.
  priority: 10
  # A migration disrupts nothing and starts at once. The others wait for the window.
  strategies: [Migrate, Replace, Delete]
  windows:
    - days: [Sat, Sun]
      start: "02:00"
      duration: 4h
      timeZone: Europe/Berlin
  drain:
    # A Deployment of one replica gets a second pod before the first is evicted.
    surge: SingleReplica
  # Warn on the Node for this long before the drain.
  notice: 30m
  # Eight days always include a whole weekend. After that, the node is forced off
  # its host, whatever the window, the notice or any PodDisruptionBudget says.
  deadline: 192h
  onDeadline: Force
