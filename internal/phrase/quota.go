package phrase

import "strings"

// BlamesQuota reports whether an error's text is, or quotes, Kubernetes' refusal on behalf of a ResourceQuota.
// Controllers pass on only the text, and KubeVirt goes by it too.
func BlamesQuota(message string) bool { return strings.Contains(message, "exceeded quota") }
