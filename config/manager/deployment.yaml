# It has no PodDisruptionBudget and no local storage, and does not tolerate a
# cordon, so it never blocks the drain of its own node.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: evacuator
  namespace: evacuator-system
  labels:
    app.kubernetes.io/name: evacuator
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: evacuator
  template:
    metadata:
      labels:
        # Evacuator recognises its own pods by this label, and does not evict the last
        # replica.
        app.kubernetes.io/name: evacuator
    spec:
      serviceAccountName: evacuator
      priorityClassName: system-cluster-critical
      tolerations:
        - key: node-role.kubernetes.io/control-plane
          effect: NoSchedule
      securityContext:
        # The user is the image's, unless the cluster assigns one, as OpenShift does.
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: manager
          image: evacuator:devel
          args:
            - --infra-kubeconfig=/etc/evacuator/infra/kubeconfig
            - --metrics-listen-address=:8085
            - --health-listen-address=:8086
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
          # The request covers about 1,000 nodes. For more, see docs/performance.md.
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            # No subPath: the kubelet does not update such a mount when the Secret changes.
            - name: infra-kubeconfig
              mountPath: /etc/evacuator/infra
              readOnly: true
      volumes:
        - name: infra-kubeconfig
          secret:
            secretName: evacuator-infra
