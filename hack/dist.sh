#!/usr/bin/env bash
# Builds the files of a release into dist/. Run it as `make dist`.
# DIST names another directory, and BUILD_FLAGS replaces -trimpath.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

fail() {
	echo "dist: $*" >&2
	exit 1
}

[[ ${VERSION:-} =~ ^[A-Za-z0-9][-A-Za-z0-9.]*$ ]] ||
	fail "VERSION \"${VERSION:-}\" cannot be both an image's tag and a chart's version; use one such as v1.2.3"
[[ ${IMAGE:-} =~ ^([-a-z0-9.]+(:[0-9]+)?/)?[a-z0-9][-a-z0-9._/]*$ ]] ||
	fail "IMAGE \"${IMAGE:-}\" is not an image's name; use lower case and leave out the tag"
read -ra platforms <<<"${PLATFORMS:-}"
[[ ${#platforms[@]} -gt 0 ]] || fail "PLATFORMS is empty; name one or more, such as linux/amd64"
known_platforms=$(go tool dist list)
for platform in "${platforms[@]}"; do
	grep -qxF -- "$platform" <<<"$known_platforms" || fail "Go knows no platform \"$platform\"; use one such as linux/amd64"
done

# Before the first tag, the version is a commit's hash.
semantic_version=${VERSION#v}
[[ $semantic_version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-|$) ]] || semantic_version=0.0.0-g$VERSION
home=https://github.com/evacuator/evacuator
read -ra build_flags <<<"${BUILD_FLAGS:--trimpath}"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
out=$work/dist
mkdir "$out"

# replace FILE OLD NEW
replace() {
	local text
	text=$(<"$1")
	[[ $text == *"$2"* ]] || fail "$1 no longer says \"$2\"; update hack/dist.sh"
	printf '%s\n' "${text/"$2"/$3}" >"$1"
}

# Every archive gets these files, laid out as in the checkout, because
# the scripts read their roles from config/ and the manager's errors name these paths.
stage_manifests() {
	mkdir -p "$work/common/hack"
	cp -R LICENSE config "$work/common/"
	rm "$work/common/config/embed.go"
	cp hack/{create-infra-kubeconfig,create-management-kubeconfig,mint-infra-kubeconfig,service-account}.sh "$work/common/hack/"
	replace "$work/common/config/manager/deployment.yaml" "image: evacuator:devel" "image: $IMAGE:$VERSION"
}

write_install_yaml() {
	local programs
	programs=$(hack/lab-programs.sh kubectl)
	PATH=$programs:$PATH kubectl kustomize "$work/common/config/default" >"$out/install.yaml"
}

package_charts() {
	local helm chart
	helm=$(hack/tool.sh helm)
	cp -R charts "$work/"
	replace "$work/charts/evacuator-hub/values.yaml" "managerRepository: evacuator" "managerRepository: $IMAGE"
	for chart in "$work"/charts/*; do
		cp LICENSE "$chart/"
		replace "$chart/values.yaml" "repository: evacuator" "repository: $IMAGE"
		"$helm" package "$chart" --version "$semantic_version" --app-version "$VERSION" --destination "$out" >/dev/null
	done
}

# archive_name OS/ARCH
archive_name() { echo "evacuator_${VERSION}_${1/\//_}"; }

# build_archive OS/ARCH
build_archive() {
	local os=${1%/*} arch=${1#*/} name
	name=$(archive_name "$1")
	echo "dist: building $name" >&2
	cp -R "$work/common" "$work/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build "${build_flags[@]}" -ldflags "-s -w ${LDFLAGS:-}" -o "$work/$name/" ./cmd/...
	tar --owner=0 --group=0 --numeric-owner -C "$work" -czf "$out/$name.tar.gz" "$name"
}

sha256() {
	if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi
}

print_krew_manifest() {
	local platform name sum
	cat <<MANIFEST
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: evacuator
spec:
  version: v$semantic_version
  homepage: $home
  shortDescription: Empty KubeVirt hosts whose VMs are nodes
  description: |
    Empties and patches the hosts of a KubeVirt cluster whose VMs are the nodes
    of other Kubernetes clusters, and shows what each VM waits for.
  caveats: |
    Those clusters need Evacuator's manager or hub. See $home
  platforms:
MANIFEST
	for platform in "${platforms[@]}"; do
		name=$(archive_name "$platform")
		sum=$(sha256 "$out/$name.tar.gz")
		cat <<PLATFORM
    - selector:
        matchLabels: {os: ${platform%/*}, arch: "${platform#*/}"}
      uri: $home/releases/download/$VERSION/$name.tar.gz
      sha256: "${sum%% *}"
      files:
        - {from: $name/kubectl-evacuator, to: .}
        - {from: $name/LICENSE, to: .}
      bin: kubectl-evacuator
PLATFORM
	done
}

write_checksums() {
	(cd "$out" && sha256 -- *) >"$work/checksums.txt"
	mv "$work/checksums.txt" "$out/"
}

stage_manifests
write_install_yaml
package_charts
for platform in "${platforms[@]}"; do
	build_archive "$platform"
done
# Krew wants the file named after the plugin.
print_krew_manifest >"$out/evacuator.yaml"
write_checksums

# Only the default directory is emptied first.
[[ -n ${DIST:-} ]] || rm -rf dist
mkdir -p "${DIST:=dist}"
mv "$out"/* "$DIST"
ls "$DIST"/*
