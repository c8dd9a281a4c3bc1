{{- /* The objects of config/rbac/user, moved to the namespaces of this release. */}}
{{- range $path, $_ := .Files.Glob "generated/rbac/*.yaml" }}
{{- range $.Files.Get $path | splitList "\n---\n" }}
{{- $object := fromYaml . }}
{{- range append ($object.subjects | default list) $object.metadata }}
{{- if eq (.namespace | default "") "evacuator-system" }}
{{- $_ := set . "namespace" $.Release.Namespace }}
{{- end }}
{{- end }}
{{- if eq $object.metadata.name "evacuator-machines" }}
{{- if include "evacuator.clusterAPI" $ }}
{{- continue }}
{{- end }}
{{- $_ := set $object.metadata "namespace" $.Values.machineNamespace }}
{{- end }}
{{ include "evacuator.document" (list $ $object) }}
{{- end }}
{{- end }}
