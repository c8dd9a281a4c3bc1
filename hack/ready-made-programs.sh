#!/usr/bin/env bash
# Gets etcd and Kubernetes without building them, and prints their directory, a value for
# KUBEBUILDER_ASSETS. It prints nothing if there are none to be had, or if the pinned ones are built already.
#
# It tries conda-forge, if micromamba is on the PATH, and then upstream's releases of the pinned versions.
# KUBERNETES_DOWNLOADS and ETCD_DOWNLOADS name mirrors of those.
set -euo pipefail

hack=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${EVACUATOR_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/evacuator}
mkdir -p "$cache"
cache=$(cd "$cache" && pwd)

pinned() { awk -v module="$1" '$1 == module && $2 ~ /^v/ { print $2 }' "$hack/controlplane/go.mod"; }
kubernetes_version=$(pinned k8s.io/kubernetes)
etcd_version=$(pinned go.etcd.io/etcd/server/v3)
kubernetes_programs=(kube-apiserver kube-controller-manager kube-scheduler kubectl)
conda_dir=$cache/conda-forge
release_dir=$cache/release-$kubernetes_version

say() { echo "lab: $*" >&2; }

has_all() {
	local program
	for program in etcd "${kubernetes_programs[@]}"; do
		[[ -x $1/$program ]] || return
	done
}

from_conda_forge() {
	command -v micromamba >/dev/null || return
	say "installing Kubernetes and etcd from conda-forge into $conda_dir"
	micromamba create --yes --prefix "$conda_dir" --override-channels --channel conda-forge \
		'kubernetes-server>=1.31' kubernetes-client etcd >&2 && has_all "$conda_dir/bin" && return
	rm -rf "$conda_dir"
	say "conda-forge does not have them for this machine"
	return 1
}

# download URL FILE CHECKSUMS-URL
# The checksums are one bare SHA-256, or lines of a SHA-256 and a file's name.
download() {
	local expected actual
	say "downloading $1"
	expected=$(curl --fail --silent --show-error --location --connect-timeout 10 "$3") || return
	expected=$(awk -v name="${1##*/}" 'NF == 1 || $2 == name { print $1 }' <<<"$expected")
	curl --fail --progress-bar --location --connect-timeout 10 --output "$2" "$1" || return
	read -r actual _ < <(sha256sum "$2")
	if [[ $actual != "$expected" ]]; then
		say "the SHA-256 of $1 is $actual, and should be ${expected:-in $3}; it is not used"
		return 1
	fi
}

# Upstream releases the servers only for Linux.
from_releases() {
	[[ $(go env GOHOSTOS) == linux ]] && command -v curl >/dev/null || return
	local arch program url etcd
	arch=$(go env GOHOSTARCH)
	partial=$(mktemp -d "$release_dir.partial.XXXXXX")
	for program in "${kubernetes_programs[@]}"; do
		url=${KUBERNETES_DOWNLOADS:-https://dl.k8s.io/release}/$kubernetes_version/bin/linux/$arch/$program
		download "$url" "$partial/$program" "$url.sha256" && chmod +x "$partial/$program" || return
	done
	url=${ETCD_DOWNLOADS:-https://github.com/etcd-io/etcd/releases/download}/$etcd_version etcd=etcd-$etcd_version-linux-$arch
	download "$url/$etcd.tar.gz" "$partial/etcd.tar.gz" "$url/SHA256SUMS" &&
		tar -xzf "$partial/etcd.tar.gz" -C "$partial" --no-same-owner --strip-components 1 "$etcd/etcd" &&
		rm -rf "$partial/etcd.tar.gz" "$release_dir" && mv "$partial" "$release_dir"
}

partial=
trap 'rm -rf "$partial"' EXIT

if [[ -n ${KUBEBUILDER_ASSETS:-} ]]; then
	echo "$KUBEBUILDER_ASSETS"
elif has_all "$cache/controlplane-$kubernetes_version"; then
	:
elif has_all "$release_dir"; then
	echo "$release_dir"
elif has_all "$conda_dir/bin" || from_conda_forge; then
	say "using $("$conda_dir/bin/kube-apiserver" --version) from conda-forge; the tests pin $kubernetes_version"
	echo "$conda_dir/bin"
elif from_releases; then
	echo "$release_dir"
else
	say "no ready-made programs are to be had, so they are built from source"
fi
