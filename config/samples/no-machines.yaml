# No Machines, as with kubeadm, k3s or Talos: drain the node, restart its VM on
# another host, and uncordon it. The infra kubeconfig needs the restart role.
#
# It selects the control plane too. Those nodes form a pool of their own and go
# one at a time, each only while all the others serve. Their VMs must keep
# their addresses through a restart, or etcd loses its members.
apiVersion: evacuator.dev/v1alpha1
kind: EvacuationPolicy
metadata:
  name: no-machines
spec:
  # Leaves out nodes that have a Machine, such as KubeOne's workers:
  # machine-controller may take a restart for a failure and delete the VM with its disks.
  nodeSelector:
    matchExpressions:
      - {key: machine-controller/owned-by, operator: DoesNotExist}
  priority: 5
  strategies: [Migrate, Restart]
  maxUnavailable: 1
  drain:
    # A Deployment of one replica gets a second pod before the first is evicted.
    surge: SingleReplica
