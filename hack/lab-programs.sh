#!/usr/bin/env bash
# Builds the lab's programs that are still missing, then prints the directories
# that hold them as one PATH-style line, the value for LAB_PROGRAMS.
#
# Usage: hack/lab-programs.sh [program...]    (default: all but Cluster API's two)
set -euo pipefail

hack=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${EVACUATOR_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/evacuator}
mkdir -p "$cache"
cache=$(cd "$cache" && pwd)

assets=
if [[ -d ${KUBEBUILDER_ASSETS:-} ]]; then
	assets=$(cd "$KUBEBUILDER_ASSETS" && pwd)
fi

kubernetes_version=$(awk '$1 == "k8s.io/kubernetes" { print $2 }' "$hack/controlplane/go.mod")
controlplane_dir=$cache/controlplane-$kubernetes_version

# A program whose main package is ours has a module of the same name, and is kept by a hash of that.
# git computes the hash, because Linux and macOS have different checksum tools.
module_dir() {
	local hash
	hash=$(cat "$hack/$1"/{go.mod,go.sum,*.go} | git hash-object --stdin)
	echo "$cache/$1-${hash:0:12}"
}
setcontrollers_dir=$(module_dir setcontrollers)
clusterapi_dir=$(module_dir clusterapi)
provider_dir=$(module_dir clusterapi-kubevirt)

partial=
trap 'rm -f "$partial"' EXIT

# ensure PROGRAM DIRECTORY MODULE PACKAGE [LDFLAGS]
ensure() {
	local program=$1 target=$2/$1 module=$3 package=$4 ldflags=${5:-}
	if [[ -x $target || (-n $assets && -x $assets/$program) ]]; then
		return
	fi
	# Test packages run side by side. Where flock exists, one builds and the rest wait.
	if command -v flock >/dev/null; then
		exec 9>"$cache/build.lock"
		flock 9
		if [[ -x $target ]]; then
			return
		fi
	fi

	echo "lab: building $program from source, once" >&2
	local started=$SECONDS
	mkdir -p "$2"
	partial=$target.partial.$$
	"$hack/go-build.sh" "$program" "$hack/$module" -ldflags "-s -w $ldflags" -o "$partial" "$package"
	mv "$partial" "$target"
	echo "lab: built $target in $((SECONDS - started))s" >&2
}

# ensure_manifests PROGRAM DIRECTORY DEPENDENCY PATTERN...
# Joins YAML files of a Go module that the program depends on into PROGRAM.yaml, next to the program.
ensure_manifests() {
	local module=$hack/$1 target=$2/$1.yaml dependency=$3 source pattern
	if [[ -f $target ]]; then
		return
	fi
	GOWORK=off go mod download -C "$module" "$dependency"
	source=$(GOWORK=off go list -C "$module" -m -f '{{.Dir}}' "$dependency")
	mkdir -p "$2"
	partial=$target.partial.$$
	for pattern in "${@:4}"; do
		# shellcheck disable=SC2086 # the pattern is to be expanded
		awk 'FNR == 1 { print "---" } { print }' "$source"/$pattern
	done >"$partial"
	mv "$partial" "$target"
}

# Without these a Kubernetes program calls itself v0.0.0.
version_ldflags() {
	local package=k8s.io/component-base/version major minor
	IFS=. read -r major minor _ <<<"${kubernetes_version#v}"
	echo "-X $package.gitVersion=$kubernetes_version -X $package.gitMajor=$major -X $package.gitMinor=$minor"
}

if [[ $# -eq 0 ]]; then
	set -- etcd kube-apiserver kube-controller-manager kube-scheduler kubectl setcontrollers
fi
for program in "$@"; do
	case $program in
	etcd)
		ensure etcd "$controlplane_dir" controlplane go.etcd.io/etcd/server/v3
		;;
	kube-apiserver | kube-controller-manager | kube-scheduler | kubectl)
		ensure "$program" "$controlplane_dir" controlplane "k8s.io/kubernetes/cmd/$program" "$(version_ldflags)"
		;;
	setcontrollers)
		ensure setcontrollers "$setcontrollers_dir" setcontrollers .
		;;
	clusterapi)
		ensure clusterapi "$clusterapi_dir" clusterapi .
		ensure_manifests clusterapi "$clusterapi_dir" sigs.k8s.io/cluster-api \
			'core/config/crd/bases/cluster.x-k8s.io_*.yaml' core/config/webhook/manifests.yaml
		;;
	clusterapi-kubevirt)
		ensure clusterapi-kubevirt "$provider_dir" clusterapi-kubevirt .
		ensure_manifests clusterapi-kubevirt "$provider_dir" sigs.k8s.io/cluster-api-provider-kubevirt 'config/crd/bases/*.yaml'
		;;
	*)
		echo "lab: unknown program \"$program\"" >&2
		exit 2
		;;
	esac
done

echo "${assets:+$assets:}$controlplane_dir:$setcontrollers_dir:$clusterapi_dir:$provider_dir"
