{{- with .Values.monitoring.podMonitor }}
{{- if .enabled }}
{{ include "hub.document" (list $ (dict
  "apiVersion" "monitoring.coreos.com/v1"
  "kind" "PodMonitor"
  "metadata" (dict "name" "evacuator-hub" "namespace" $.Release.Namespace "labels" .labels)
  "spec" (dict
    "jobLabel" "app.kubernetes.io/name"
    "selector" (dict "matchLabels" (dict "app.kubernetes.io/name" "evacuator-hub"))
    "podMetricsEndpoints" (list (dict "port" "metrics"))
  )
)) }}
{{- end }}
{{- end }}
{{- with .Values.monitoring.prometheusRule }}
{{- if .enabled }}
{{ include "hub.document" (list $ (dict
  "apiVersion" "monitoring.coreos.com/v1"
  "kind" "PrometheusRule"
  "metadata" (dict "name" "evacuator-hub" "namespace" $.Release.Namespace "labels" .labels)
  "spec" ($.Files.Get "generated/alerts.yaml" | fromYaml)
)) }}
{{- end }}
{{- end }}
{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
{{ include "hub.document" (list $ (dict
  "apiVersion" "v1"
  "kind" "ConfigMap"
  "metadata" (dict "name" "evacuator-hub-dashboard" "namespace" $.Release.Namespace "labels" .labels)
  "data" (dict "evacuator-hub.json" ($.Files.Get "generated/dashboard.json"))
)) }}
{{- end }}
{{- end }}
