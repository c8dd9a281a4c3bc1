# Posts each evacuation's outcome to a chat's incoming webhook, as Slack and
# Mattermost take it. The address is a secret, so it comes from a Secret:
#
#   kubectl --namespace evacuator-hooks create secret generic chat --from-literal=url=...
apiVersion: v1
kind: ServiceAccount
metadata: {name: chat-hook, namespace: evacuator-hooks}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: chat-hook, namespace: evacuator-hooks}
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [create, get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: chat-hook, namespace: evacuator-hooks}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: chat-hook}
subjects:
  - {kind: ServiceAccount, name: chat-hook, namespace: evacuator-hooks}
---
apiVersion: evacuator.dev/v1alpha1
kind: EvacuationHook
metadata:
  name: chat
spec:
  nodeSelector:
    matchLabels: {announce: "true"}
  when: Finished
  serviceAccount: {namespace: evacuator-hooks, name: chat-hook}
  resources:
    - apiVersion: batch/v1
      kind: Job
      spec:
        template:
          spec:
            restartPolicy: Never
            automountServiceAccountToken: false
            containers:
              - name: post
                image: curlimages/curl
                env:
                  - name: URL
                    valueFrom:
                      secretKeyRef: {name: chat, key: url}
                args:
                  - --fail-with-body
                  - --json
                  # Names and outcomes need no escaping. For any other text, use the json function.
                  - '{"text": "Evacuation of node {{ .Node.Name }} from host {{ .Host }}: {{ .Outcome }}"}'
                  - $(URL)
