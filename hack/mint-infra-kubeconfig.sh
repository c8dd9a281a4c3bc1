#!/usr/bin/env bash
# The name that create-infra-kubeconfig.sh had in v0.1. It stays, because users' scripts call it.
exec "$(dirname "${BASH_SOURCE[0]}")/create-infra-kubeconfig.sh" "$@"
