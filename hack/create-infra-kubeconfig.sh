#!/usr/bin/env bash
set -euo pipefail

usage() {
	cat <<'USAGE'
Usage: create-infra-kubeconfig.sh NAMESPACE [options] > infra.kubeconfig

Makes a service account in the infra cluster that may watch the VMIs of one
namespace, and prints its kubeconfig. Run it with kubectl pointing at the infra
cluster. Running it again changes the features, and keeps the token and the
right to each Lease.

  --features LIST     further rights, with commas, or "none" (default: status,migrate)
                        status   tell the infra admin what each evacuation waits for
                        migrate  the Migrate strategy
                        restart  the Restart strategy; may delete VMIs
                        hosts    read Nodes, to tell a host drain from other evictions
  --cluster-api NAME  for a cluster of Cluster API, the name of its Cluster; may keep
                      the Lease which tells host drains that Evacuator serves it
  --name NAME         the service account (default: evacuator)
  --server URL        the API server as the manager reaches it (default: as kubectl does)
USAGE
}

# shellcheck source=hack/service-account.sh
source "$(dirname "${BASH_SOURCE[0]}")/service-account.sh"

all_features=(status migrate restart hosts)
features=status,migrate name=evacuator cluster_api=''
parse_arguments "--features --cluster-api --name --server" "the VMIs" "$@"
IFS=, read -ra wanted <<<"${features:-none}"
for feature in "${wanted[@]}"; do
	[[ " none ${all_features[*]} " == *" $feature "* ]] || fail "unknown feature \"$feature\"; use ${all_features[*]}"
done
[[ $cluster_api =~ ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$ ]] ||
	fail "\"$cluster_api\" is not a Cluster's name; use one that kubectl get clusters shows in the management cluster"

# remove KIND NAME
remove() { if k get "$@" >/dev/null 2>&1; then k delete "$@" >&2; fi; }

ensure_account
for feature in watch "${all_features[@]}"; do
	binding=(rolebinding "$name-$feature") kind=--role
	if [[ $feature == hosts ]]; then
		binding=(clusterrolebinding "$name-hosts-$namespace") kind=--clusterrole
	fi
	if [[ ,watch,$features, == *,$feature,* ]]; then
		role "infra/$feature.yaml" | apply
		ensure "${binding[@]}" "$kind=evacuator-$feature" "--serviceaccount=$namespace:$name"
	else
		remove "${binding[@]}"
	fi
done

# This role names one Cluster's Lease, and Clusters may share a namespace, so each has its own.
if [[ -n $cluster_api ]]; then
	served=served-$cluster_api
	role infra/served.yaml | sed "s/name: evacuator-served/name: evacuator-$served/; s/CLUSTER/$cluster_api/" | apply
	ensure rolebinding "$name-$served" "--role=evacuator-$served" "--serviceaccount=$namespace:$name"
fi

print_kubeconfig infra
