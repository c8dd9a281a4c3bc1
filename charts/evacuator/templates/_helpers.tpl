{{/*
Names and this label do not depend on the release's name. A cluster can have only
one Evacuator, and its drains recognise its own pods by this label, so that they
do not evict the last replica.
*/}}
{{- define "evacuator.selector" -}}
app.kubernetes.io/name: evacuator
{{- end }}

{{- define "evacuator.labels" -}}
{{ include "evacuator.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | trunc 63 | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes the root context and further labels. The chart's own labels take precedence. */}}
{{- define "evacuator.labelsWith" -}}
{{ merge (include "evacuator.labels" (first .) | fromYaml) (last . | default dict) | toYaml }}
{{- end }}

{{/* Takes the root context and an object from generated/, and prints it with the chart's labels. */}}
{{- define "evacuator.document" -}}
{{- $object := last . }}
{{- $_ := set $object.metadata "labels" (include "evacuator.labelsWith" (list (first .) $object.metadata.labels) | fromYaml) }}
---
{{ toYaml $object }}
{{- end }}

{{- define "evacuator.image" -}}
{{- with .Values.image -}}
{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ with .digest }}@{{ . }}{{ end }}
{{- end }}
{{- end }}

{{/* Prints something if the cluster is one of Cluster API. An upgrade with --reuse-values may have no such values. */}}
{{- define "evacuator.clusterAPI" -}}
{{ dig "kubeconfigSecret" "name" "" (.Values.management | default dict) }}
{{- end }}
