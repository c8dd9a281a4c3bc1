// Package config holds Evacuator's manifests. The hub and the plugin install these very files in user clusters.
package config

import "embed"

// Files are the manifests that belong in a user cluster.
//
//go:embed crd/bases rbac/user rbac/hooks rbac/delivered manager/namespace.yaml manager/deployment.yaml onboarding/cluster_role.yaml onboarding/identity.yaml
var Files embed.FS
