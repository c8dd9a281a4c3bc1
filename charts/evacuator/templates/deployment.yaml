{{- $seed := .Values.seed.kubeconfigSecret }}
{{- if and $seed.name (not .Values.clusterName) }}
{{- fail "a seed has many Clusters; set clusterName to say which one this is" }}
{{- end }}
{{- $clusters := ternary (list "infra") (list "infra" "seed") (empty $seed.name) }}
{{- $managementNamespace := get (.Values.management | default dict) "namespace" }}
{{- if include "evacuator.clusterAPI" . }}
{{- $clusters = append $clusters "management" }}
{{- if not .Values.clusterName }}
{{- fail "a management cluster has many Clusters; set clusterName to say which one this is" }}
{{- else if $seed.name }}
{{- fail "seed is for KKP's clusters, and management for Cluster API's; set only one" }}
{{- else if ne .Values.machineNamespace "kube-system" }}
{{- fail "machineNamespace is for machine-controller; with Cluster API, set management.namespace instead" }}
{{- end }}
{{- else if $managementNamespace }}
{{- fail "management.namespace has no effect by itself; set management.kubeconfigSecret.name" }}
{{- end }}
{{- /* No PodDisruptionBudget and no local storage: it never blocks the drain of its own node. */ -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: evacuator
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "evacuator.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "evacuator.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "evacuator.labelsWith" (list . .Values.podLabels) | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: evacuator
      {{- range $field := list "priorityClassName" "imagePullSecrets" "nodeSelector" "affinity" "tolerations" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          # A cluster of one node must still run and upgrade it.
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "evacuator.selector" . | nindent 14 }}
          # Count only pods of the same revision, or an upgrade could put the new replicas on
          # one node.
          matchLabelKeys: [pod-template-hash]
      securityContext:
        # The user is the image's, unless the cluster assigns one, as OpenShift does.
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: manager
          image: {{ include "evacuator.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            {{- range $clusters }}
            - --{{ . }}-kubeconfig=/etc/evacuator/{{ . }}/kubeconfig
            {{- end }}
            - --metrics-listen-address=:8085
            - --health-listen-address=:8086
            {{- $flags := dict
              "cluster-name" .Values.clusterName
              "default-eviction-strategy" .Values.defaultEvictionStrategy
              "dry-run" .Values.dryRun
              "hook-namespaces" (join "," .Values.hookNamespaces)
              "infra-namespace" .Values.infra.namespace
              "log-debug" .Values.log.debug
              "log-format" .Values.log.format
              "machine-namespace" .Values.machineNamespace
              "management-namespace" $managementNamespace
              "max-delay" .Values.maxDelay
              "paused" .Values.paused
              "require-policy" (or .Values.requirePolicy .Values.policy.enabled)
              "retention" .Values.retention
            }}
            {{- range $flag, $value := $flags }}
            {{- if $value }}
            - {{ printf "--%s=%v" $flag $value | quote }}
            {{- end }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with .Values.extraEnv }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: metrics
              containerPort: 8085
            - name: health
              containerPort: 8086
          livenessProbe:
            httpGet: {path: /healthz, port: health}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
          {{- with .Values.resources }}
          resources:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          # No subPath: the kubelet does not update such a mount when the Secret changes.
          volumeMounts:
            {{- range $clusters }}
            - name: {{ . }}-kubeconfig
              mountPath: /etc/evacuator/{{ . }}
              readOnly: true
            {{- end }}
      volumes:
        {{- range $clusters }}
        {{- $secret := (get $.Values .).kubeconfigSecret }}
        - name: {{ . }}-kubeconfig
          secret:
            secretName: {{ $secret.name | quote }}
            items:
              - key: {{ $secret.key | quote }}
                path: kubeconfig
        {{- end }}
