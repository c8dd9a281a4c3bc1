#!/bin/sh
# Reboots a host of the lab, and waits until KubeVirt schedules on it again.
# It stands for what an admin does over SSH or with Ansible.
set -eu
host=$1 downtime=$2

boot_id=$(kubectl get node "$host" --output 'jsonpath={.status.nodeInfo.bootID}')
kubectl annotate node "$host" "lab.evacuator.dev/reboot=$downtime"
kubectl wait node "$host" --timeout 2m --for condition=Ready=Unknown
kubectl wait node "$host" --timeout 2m --for condition=Ready --for 'jsonpath={.metadata.labels.kubevirt\.io/schedulable}=true'
test "$(kubectl get node "$host" --output 'jsonpath={.status.nodeInfo.bootID}')" != "$boot_id"
