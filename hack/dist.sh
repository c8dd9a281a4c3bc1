#!/usr/bin/env bash
# Builds the files of a release into dist/. Run it as `make dist`.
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
	local helm chart chart_version=${VERSION#v}
	helm=$(hack/tool.sh helm)
	# Before the first tag, the version is a commit's hash.
	[[ $chart_version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-|$) ]] || chart_version=0.0.0-g$VERSION
	cp -R charts "$work/"
	replace "$work/charts/evacuator-hub/values.yaml" "managerRepository: evacuator" "managerRepository: $IMAGE"
	for chart in "$work"/charts/*; do
		cp LICENSE "$chart/"
		replace "$chart/values.yaml" "repository: evacuator" "repository: $IMAGE"
		"$helm" package "$chart" --version "$chart_version" --app-version "$VERSION" --destination "$out" >/dev/null
	done
}

# build_archive OS/ARCH
build_archive() {
	local os=${1%/*} arch=${1#*/}
	local name=evacuator_${VERSION}_${os}_$arch
	echo "dist: building $name" >&2
	cp -R "$work/common" "$work/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -w ${LDFLAGS:-}" -o "$work/$name/" ./cmd/...
	tar --owner=0 --group=0 --numeric-owner -C "$work" -czf "$out/$name.tar.gz" "$name"
}

write_checksums() {
	local sum=(sha256sum)
	command -v sha256sum >/dev/null || sum=(shasum -a 256)
	(cd "$out" && "${sum[@]}" -- *) >"$work/checksums.txt"
	mv "$work/checksums.txt" "$out/"
}

stage_manifests
write_install_yaml
package_charts
for platform in "${platforms[@]}"; do
	build_archive "$platform"
done
write_checksums

rm -rf dist
mv "$out" dist
ls dist/*
