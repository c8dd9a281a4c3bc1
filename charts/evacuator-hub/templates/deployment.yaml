{{- $seed := .Values.seed.kubeconfigSecret }}
{{- $work := .Values.workService }}
{{- $commands := .Values.commands }}
{{- $maintenance := .Values.maintenance | default dict }}
{{- $subscribes := and $commands.enabled $commands.subscription }}
{{- if and $work.enabled (not $work.tlsSecret) }}
{{- fail "the work service speaks only TLS; set workService.tlsSecret" }}
{{- end }}
{{- if and $subscribes (not (and $commands.keysConfigMap $commands.clusterID)) }}
{{- fail "messages cannot be checked; set commands.keysConfigMap and commands.clusterID" }}
{{- end }}

{{- $flags := dict
  "cancel-on-uncordon" $maintenance.cancelOnUncordon
  "default-eviction-strategy" .Values.defaultEvictionStrategy
  "discover-cluster-api" (.Values.clusterAPI | default dict).discover
  "dry-run" .Values.dryRun
  "health-listen-address" ":8086"
  "hook-namespaces" (join "," .Values.hookNamespaces)
  "leader-election-namespace" .Release.Namespace
  "log-debug" .Values.log.debug
  "log-format" .Values.log.format
  "max-delay" .Values.maxDelay
  "metrics-listen-address" ":8085"
  "paused" .Values.paused
  "require-policy" .Values.requirePolicy
  "retention" .Values.retention
}}
{{- /* Each volume is mounted at /etc/evacuator/NAME. */}}
{{- $volumes := dict }}
{{- $env := .Values.extraEnv }}
{{- if $seed.name }}
{{- $_ := set $volumes "seed" (dict "secret" (dict "secretName" $seed.name)) }}
{{- $_ := set $flags "seed-kubeconfig" (printf "/etc/evacuator/seed/%s" $seed.key) }}
{{- end }}
{{- if .Values.delivery.enabled }}
{{- $_ := set $flags "manager-image" (printf "%s:%s" .Values.delivery.managerRepository (.Values.delivery.managerTag | default .Chart.AppVersion)) }}
{{- end }}
{{- if $work.enabled }}
{{- $_ := set $volumes "work-tls" (dict "secret" (dict "secretName" $work.tlsSecret)) }}
{{- $_ := merge $flags (dict "work-listen-address" ":8090" "work-tls-cert-file" "/etc/evacuator/work-tls/tls.crt" "work-tls-key-file" "/etc/evacuator/work-tls/tls.key") }}
{{- with $work.clientCASecret }}
{{- $_ := set $volumes "work-ca" (dict "secret" (dict "secretName" . "items" (list (dict "key" "ca.crt" "path" "ca.crt")))) }}
{{- $_ := set $flags "work-client-ca-file" "/etc/evacuator/work-ca/ca.crt" }}
{{- end }}
{{- end }}
{{- if $maintenance.enabled }}
{{- $_ := merge $flags (dict "enable-maintenance" true "maintenance-namespace" $maintenance.namespace) }}
{{- end }}
{{- if $commands.enabled }}
{{- $_ := merge $flags (dict "enable-commands" true "cluster-id" $commands.clusterID) }}
{{- end }}
{{- if $subscribes }}
{{- $_ := set $volumes "command-keys-file" (dict "configMap" (dict "name" $commands.keysConfigMap)) }}
{{- with $commands.credentialsSecret }}
{{- $_ := set $volumes "google" (dict "secret" (dict "secretName" .)) }}
{{- $env = append $env (dict "name" "GOOGLE_APPLICATION_CREDENTIALS" "value" "/etc/evacuator/google/credentials.json") }}
{{- end }}
{{- end }}

{{- range $i, $shard := .Values.shards | default (list (dict "name" "" "selector" "")) }}
{{- $own := merge (dict "watch-label-selector" $shard.selector) $flags }}
{{- if and $subscribes (eq $i 0) }}
{{- $_ := merge $own (dict "command-subscription" $commands.subscription "command-keys-file" "/etc/evacuator/command-keys-file/keys.yaml") }}
{{- end }}
{{- $selector := dict "app.kubernetes.io/name" "evacuator-hub" "evacuator.dev/shard" $shard.name }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ compact (list "evacuator-hub" $shard.name) | join "-" }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "hub.labels" $ | nindent 4 }}
spec:
  replicas: {{ $.Values.replicas }}
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (deepCopy $selector) (include "hub.labels" $ | fromYaml) $.Values.podLabels | toYaml | nindent 8 }}
      {{- with $.Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: evacuator-hub
      {{- range $field := list "priorityClassName" "imagePullSecrets" "nodeSelector" "affinity" "tolerations" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- toYaml $selector | nindent 14 }}
          matchLabelKeys: [pod-template-hash]
      securityContext:
        # The user is the image's, unless the cluster assigns one, as OpenShift does.
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: hub
          {{- with $.Values.image }}
          image: {{ list (printf "%s:%s" .repository (.tag | default $.Chart.AppVersion)) .digest | compact | join "@" | quote }}
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            {{- range $flag, $value := $own }}
            {{- if $value }}
            - {{ printf "--%s=%v" $flag $value | quote }}
            {{- end }}
            {{- end }}
            {{- range $.Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with $env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: 8085}
            - {name: health, containerPort: 8086}
            {{- if $work.enabled }}
            - {name: work, containerPort: 8090}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
          {{- with $.Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
      {{- with $volumes }}
          # No subPath: the kubelet does not update such a mount when its source changes.
          volumeMounts:
            {{- range $name, $_ := . }}
            - {name: {{ $name }}, mountPath: /etc/evacuator/{{ $name }}, readOnly: true}
            {{- end }}
      volumes:
        {{- range $name, $source := . }}
        - {{ merge (dict "name" $name) $source | toJson }}
        {{- end }}
      {{- end }}
{{- end }}
