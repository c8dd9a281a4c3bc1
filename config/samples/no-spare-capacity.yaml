# No spare capacity: a quota leaves no room for one more VM, so a replacement
# can boot only once the old VM has gone.
apiVersion: evacuator.dev/v1alpha1
kind: EvacuationPolicy
metadata:
  name: no-spare-capacity
spec:
  strategies: [Delete]
  # Percentages round up, so even a pool of two lets one node go. The next
  # follows when the replacement serves.
  maxUnavailable: 25%
  drain:
    # A Deployment of one replica gets a second pod before the first is evicted.
    surge: SingleReplica
