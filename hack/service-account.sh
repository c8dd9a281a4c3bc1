# shellcheck shell=bash
# What create-infra-kubeconfig.sh and create-management-kubeconfig.sh share. They source it.

roles=$(cd "$(dirname "${BASH_SOURCE[0]}")/../config/rbac" && pwd)
namespace='' name='' server=''

fail() {
	echo "$(basename "$0" .sh): $*" >&2
	exit 1
}

# parse_arguments "OPTION..." "WHAT THE NAMESPACE HOLDS" ARGUMENT...
# Sets namespace, and for each option that is given the variable of its name.
parse_arguments() {
	local options=$1 holds=$2 variable value
	shift 2
	while [[ $# -gt 0 ]]; do
		case $1 in
		-h | --help) usage && exit 0 ;;
		--*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
		-*)
			[[ " $options " == *" $1 "* ]] || fail "unknown option $1; see --help"
			[[ $# -gt 1 ]] || fail "$1 needs a value"
			variable=${1#--}
			printf -v "${variable//-/_}" %s "$2"
			shift
			;;
		*) [[ -z $namespace ]] || fail "unexpected argument $1; see --help"
			namespace=$1 ;;
		esac
		shift
	done
	[[ -n $namespace ]] || fail "name the namespace of $holds; see --help"
	for value in "$namespace" "$name"; do
		[[ $value =~ ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$ ]] || fail "\"$value\" is not a name; use lower-case letters, digits and dashes"
	done
}

k() { kubectl --namespace "$namespace" "$@"; }

# Accounts share their roles. With a client-side apply, one of two runs at the same time would fail to create them.
apply() { k apply --server-side --force-conflicts --filename - >&2; }

# `kubectl create` alone would fail on a second run.
ensure() { k create "$@" --dry-run=client --output yaml | apply; }

ensure_account() {
	command -v kubectl >/dev/null || fail "kubectl is not on the PATH"
	ensure serviceaccount "$name"
}

# role FILE prints a role of config/rbac.
role() { cat "$roles/$1"; }

current() { kubectl config view --minify --flatten --output "jsonpath={.clusters[0].cluster.$1}"; }

# print_kubeconfig CONTEXT
print_kubeconfig() {
	local token
	# This kind of token lasts until its Secret is deleted.
	apply <<SECRET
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

	cat <<KUBECONFIG
apiVersion: v1
kind: Config
current-context: $1
contexts:
  - name: $1
    context: {cluster: $1, user: evacuator, namespace: "$namespace"}
clusters:
  - name: $1
    cluster:
      server: "${server:-$(current server)}"
      tls-server-name: "$(current tls-server-name)"
      certificate-authority-data: "$(current certificate-authority-data)"
users:
  - name: evacuator
    user: {token: "$token"}
KUBECONFIG
}
