#!/usr/bin/env bash
# Builds the lab's programs that are still missing, then prints the directories
# that hold them as one PATH-style line, the value for LAB_PROGRAMS.
#
# Usage: hack/lab-programs.sh [program...]    (default: all of them)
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
# git computes the hash, because Linux and macOS have different checksum tools.
sources_hash=$(cat "$hack"/setcontrollers/{go.mod,go.sum,*.go} | git hash-object --stdin)
setcontrollers_dir=$cache/setcontrollers-${sources_hash:0:12}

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

	echo "lab: building $program, once; this can take minutes" >&2
	local started=$SECONDS
	mkdir -p "$2"
	partial=$target.partial.$$
	CGO_ENABLED=0 GOWORK=off go build -C "$hack/$module" -ldflags "-s -w $ldflags" -o "$partial" "$package" >&2
	mv "$partial" "$target"
	echo "lab: built $target in $((SECONDS - started))s" >&2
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
	*)
		echo "lab: unknown program \"$program\"" >&2
		exit 2
		;;
	esac
done

echo "${assets:+$assets:}$controlplane_dir:$setcontrollers_dir"
