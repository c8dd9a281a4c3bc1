#!/usr/bin/env bash
# Runs go build, and shows its progress if that takes long.
#
# Usage: hack/go-build.sh NAME MODULE-DIRECTORY ARGUMENT...
set -euo pipefail

name=$1 module=$2
shift 2

progress() {
	local line compiled=0 downloaded=0 shown=0
	while IFS= read -r line; do
		case $line in
		"go: downloading "*) downloaded=$((downloaded + 1)) ;;
		*[[:space:]:]*) echo "$line" ;; # Anything but the name of a package is a message.
		*) compiled=$((compiled + 1)) ;;
		esac
		if ((SECONDS - shown >= 15)); then
			shown=$SECONDS
			echo "building $name: $downloaded modules downloaded and $compiled packages compiled after ${SECONDS}s"
		fi
	done
}

# The compiler is faster if it collects its garbage less often.
GOGC=${GOGC:-400} CGO_ENABLED=0 GOWORK=off go build -C "$module" -v "$@" 2>&1 | progress >&2
