#!/usr/bin/env bash
set -euo pipefail

usage() {
	cat <<'USAGE'
Usage: create-infra-kubeconfig.sh NAMESPACE [options] > infra.kubeconfig

Makes a service account in the infra cluster that may watch the VMIs of one
namespace, and prints its kubeconfig. Run it with kubectl pointing at the infra
cluster. Running it again changes the features and keeps the token.

  --features LIST  further rights, with commas, or "none" (default: status,migrate)
                     status   tell the infra admin what each evacuation waits for
                     migrate  the Migrate strategy
                     restart  the Restart strategy; may delete VMIs
                     hosts    read Nodes, to tell a host drain from other evictions
  --name NAME      the service account (default: evacuator)
  --server URL     the API server as the manager reaches it (default: as kubectl does)
USAGE
}

fail() {
	echo "create-infra-kubeconfig: $*" >&2
	exit 1
}

roles=$(cd "$(dirname "${BASH_SOURCE[0]}")/../config/rbac/infra" && pwd)
all_features=(status migrate restart hosts)
namespace='' features=status,migrate name=evacuator server=''
while [[ $# -gt 0 ]]; do
	case $1 in
	-h | --help) usage && exit 0 ;;
	--*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
	--features | --name | --server)
		[[ $# -gt 1 ]] || fail "$1 needs a value"
		printf -v "${1#--}" %s "$2"
		shift
		;;
	-*) fail "unknown option $1; see --help" ;;
	*) [[ -z $namespace ]] || fail "unexpected argument $1; see --help"
		namespace=$1 ;;
	esac
	shift
done
[[ -n $namespace ]] || fail "name the namespace of the VMIs; see --help"
for value in "$namespace" "$name"; do
	[[ $value =~ ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$ ]] || fail "\"$value\" is not a name; use lower-case letters, digits and dashes"
done
IFS=, read -ra wanted <<<"${features:-none}"
for feature in "${wanted[@]}"; do
	[[ " none ${all_features[*]} " == *" $feature "* ]] || fail "unknown feature \"$feature\"; use ${all_features[*]}"
done
command -v kubectl >/dev/null || fail "kubectl is not on the PATH"

k() { kubectl --namespace "$namespace" "$@"; }
# `kubectl create` alone would fail on a second run.
ensure() { k create "$@" --dry-run=client --output yaml | k apply --filename - >&2; }

ensure serviceaccount "$name"
for feature in watch "${all_features[@]}"; do
	binding=(rolebinding "$name-$feature") role=--role
	if [[ $feature == hosts ]]; then
		binding=(clusterrolebinding "$name-hosts-$namespace") role=--clusterrole
	fi
	if [[ ,watch,$features, == *,$feature,* ]]; then
		k apply --filename "$roles/$feature.yaml" >&2
		ensure "${binding[@]}" "$role=evacuator-$feature" "--serviceaccount=$namespace:$name"
	elif k get "${binding[@]}" >/dev/null 2>&1; then
		k delete "${binding[@]}" >&2
	fi
done

# This kind of token lasts until its Secret is deleted.
k apply --filename - >&2 <<SECRET
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: $name-token
  annotations:
    kubernetes.io/service-account.name: $name
SECRET
for _ in {1..150}; do
	token=$(k get secret "$name-token" --output 'go-template={{with .data}}{{with .token}}{{base64decode .}}{{end}}{{end}}')
	[[ -z $token ]] || break
	sleep 0.2
done
[[ -n $token ]] || fail "Secret $name-token got no token; check that kube-controller-manager runs its token controller"

current() { kubectl config view --minify --flatten --output "jsonpath={.clusters[0].cluster.$1}"; }
cat <<KUBECONFIG
apiVersion: v1
kind: Config
current-context: infra
contexts:
  - name: infra
    context: {cluster: infra, user: evacuator, namespace: "$namespace"}
clusters:
  - name: infra
    cluster:
      server: "${server:-$(current server)}"
      tls-server-name: "$(current tls-server-name)"
      certificate-authority-data: "$(current certificate-authority-data)"
users:
  - name: evacuator
    user: {token: "$token"}
KUBECONFIG
