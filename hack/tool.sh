#!/usr/bin/env bash
# Prints the path of a tool that a module under hack/tools pins, building it
# first if need be. Builds are cached outside the checkout, by version.
#
# Usage: hack/tool.sh NAME
set -euo pipefail

name=$1
module=$(cd "$(dirname "${BASH_SOURCE[0]}")/tools/$name" && pwd)
cache=${EVACUATOR_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/evacuator}
pins=$(git hash-object --stdin <"$module/go.mod")
directory=$cache/$name-${pins:0:12}

if [[ ! -x $directory/$name ]]; then
	echo "tools: building $name, once" >&2
	mkdir -p "$directory"
	partial=$directory/partial.$$
	trap 'rm -f "$partial"' EXIT
	tags=$(sed -n 's|^// build-tags: ||p' "$module/go.mod")
	"$module/../../go-build.sh" "$name" "$module" -tags "$tags" -ldflags '-s -w' -o "$partial" tool
	mv "$partial" "$directory/$name"
fi
echo "$directory/$name"
