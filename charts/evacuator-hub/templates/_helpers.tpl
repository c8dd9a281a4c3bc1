{{/* Names do not depend on the release's name, since an infra cluster can have only one set of these roles. */}}
{{- define "hub.labels" -}}
app.kubernetes.io/name: evacuator-hub
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | trunc 63 | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes the root context and an object, and prints it with the chart's labels and the release's namespace. */}}
{{- define "hub.document" -}}
{{- $root := first . }}
{{- $object := last . }}
{{- range append ($object.subjects | default list) $object.metadata }}
{{- if eq (.namespace | default "") "evacuator-system" }}
{{- $_ := set . "namespace" $root.Release.Namespace }}
{{- end }}
{{- end }}
{{- $_ := set $object.metadata "labels" (merge (include "hub.labels" $root | fromYaml) ($object.metadata.labels | default dict)) }}
---
{{ toYaml $object }}
{{- end }}
