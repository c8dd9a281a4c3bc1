#!/usr/bin/env bash
set -euo pipefail

usage() {
	cat <<'USAGE'
Usage: create-management-kubeconfig.sh NAMESPACE [options] > management.kubeconfig

Makes a service account in Cluster API's management cluster that may read the
Clusters and pools of one namespace, and change and delete its Machines, and
prints its kubeconfig. Run it with kubectl pointing at the management cluster.
Running it again keeps the token.

  --name NAME   the service account (default: evacuator-management)
  --server URL  the API server as the manager reaches it (default: as kubectl does)
USAGE
}

# shellcheck source=hack/service-account.sh
source "$(dirname "${BASH_SOURCE[0]}")/service-account.sh"

name=evacuator-management
parse_arguments "--name --server" "the Cluster" "$@"

ensure_account
role management/role.yaml | apply
ensure rolebinding "$name" --role=evacuator-management "--serviceaccount=$namespace:$name"
print_kubeconfig management
