{{- if .Values.policy.enabled }}
{{- $policy := .Files.Get "generated/policy.yaml" | fromYaml }}
{{- range $field, $value := .Values.policy.spec }}
{{- /* One setting of a group, such as drain, leaves the group's other settings as they are. */}}
{{- if and (kindIs "map" $value) (hasKey $policy.spec $field) }}
{{- $value = mergeOverwrite (get $policy.spec $field) $value }}
{{- end }}
{{- $_ := set $policy.spec $field $value }}
{{- end }}

{{- /* Helm must keep the policy. The first revision does not list it, so a rollback to that would delete it. */}}
{{- $annotations := dict "helm.sh/resource-policy" "keep" }}

{{- /*
Helm refuses a manifest with a kind that the cluster does not know yet. So the
first install creates the policy in a Helm hook, which runs once the CRDs exist.
The manager waits for it (--require-policy). The policy has Helm's ownership
annotations, so that the next upgrade adopts it as an ordinary resource.
*/}}
{{- $hook := not (.Capabilities.APIVersions.Has (printf "%s/%s" $policy.apiVersion $policy.kind)) }}

{{- /* Helm 3 would adopt the policy but drop the changes of that upgrade. So with Helm 3 it stays a hook, which each upgrade recreates. */}}
{{- if and (not $hook) (hasPrefix "v3" .Capabilities.HelmVersion.Version) }}
{{- $hook = lookup $policy.apiVersion $policy.kind "" $policy.metadata.name | dig "metadata" "annotations" "helm.sh/hook" "" }}
{{- end }}

{{- if $hook }}
{{- $_ := set $annotations "helm.sh/hook" "post-install,post-upgrade" }}
{{- $_ := set $annotations "meta.helm.sh/release-name" .Release.Name }}
{{- $_ := set $annotations "meta.helm.sh/release-namespace" .Release.Namespace }}
{{- end }}
{{- $_ := set $policy.metadata "annotations" $annotations }}
{{ include "evacuator.document" (list . $policy) }}
{{- else if .Values.policy.spec }}
{{- fail "policy.spec has no effect by itself; set policy.enabled=true" }}
{{- end }}
