# General use: lose no capacity where that is possible.
apiVersion: evacuator.dev/v1alpha1
kind: EvacuationPolicy
metadata:
  name: default
spec:
  # Live-migrate if the VM can. Otherwise boot a replacement before the drain.
  # If none comes up in time, go without, one node of a pool at a time.
  # Warning: on some networks a migrated VM loses its address, and its node goes
  # offline. Remove Migrate unless you have checked yours.
  strategies: [Migrate, Replace, Delete]
  maxUnavailable: 1
  replace:
    timeout: 20m
  drain:
    # A Deployment of one replica gets a second pod before the first is evicted.
    surge: SingleReplica
  # After two hours, warn, and ignore notice periods, windows and holds.
  # maxUnavailable and PodDisruptionBudgets still apply.
  deadline: 2h
  onDeadline: Wait
