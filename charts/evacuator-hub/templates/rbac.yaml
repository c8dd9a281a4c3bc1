{{- /* helm upgrade --reuse-values from an older release lacks these keys. */}}
{{- $maintenance := .Values.maintenance | default dict }}
{{- $clusterAPI := .Values.clusterAPI | default dict }}
{{- /* The files of config/rbac and config/admission, each with the value that turns it on. */}}
{{- $files := dict
  "service_account" true
  "cluster_role" true
  "lease_role" true
  "secrets" true
  "restart" .Values.allowRestart
  "cluster-api" (or $clusterAPI.enabled $clusterAPI.discover)
  "cluster-api-discovery" $clusterAPI.discover
  "delivery" .Values.delivery.enabled
  "work-service" .Values.workService.enabled
  "work-subscriber" .Values.workService.enabled
  "maintenance" (or $maintenance.enabled $maintenance.cancelOnUncordon)
  "maintenance-jobs" (and $maintenance.enabled $maintenance.namespace)
  "commands" .Values.commands.enabled
  "command-origin" .Values.commands.enabled
}}
{{- /* The files whose role may be bound in some namespaces only. */}}
{{- $narrowed := dict "secrets" .Values.secretNamespaces "cluster-api" $clusterAPI.namespaces }}
{{- range $file, $wanted := $files }}
{{- if $wanted }}
{{- range $.Files.Get (printf "generated/access/%s.yaml" $file) | splitList "\n---\n" }}
{{- $object := fromYaml . }}
{{- if eq $object.kind "ServiceAccount" }}
{{- $_ := set $object.metadata "annotations" $.Values.serviceAccountAnnotations }}
{{- end }}
{{- if eq $file "maintenance-jobs" }}
{{- $_ := set $object.metadata "namespace" $maintenance.namespace }}
{{- end }}
{{- if and (eq $object.kind "ClusterRoleBinding") (get $narrowed $file) }}
{{- range get $narrowed $file }}
{{ include "hub.document" (list $ (mergeOverwrite (deepCopy $object) (dict "kind" "RoleBinding" "metadata" (dict "namespace" .)))) }}
{{- end }}
{{- else }}
{{ include "hub.document" (list $ $object) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
