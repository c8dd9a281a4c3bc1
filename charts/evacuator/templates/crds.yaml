{{- /*
Templates rather than files in crds/, which Helm never upgrades. They outlast an
uninstall, since deleting them deletes every EvacuationPolicy and Evacuation.
*/}}
{{- range $path, $_ := .Files.Glob "generated/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := merge $crd.metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
{{ include "evacuator.document" (list $ $crd) }}
{{- end }}
