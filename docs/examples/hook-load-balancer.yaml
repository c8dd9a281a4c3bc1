# Takes a node out of cloud-provider-kubevirt's load balancers before its drain, and gives
# open connections half a minute to end. If the node stays, it is put back.
#
# Each such load balancer is a Service in the infra cluster, which selects the VMs' launcher
# pods by the label cluster.x-k8s.io/role=worker. So the Jobs change that label. They need a
# kubeconfig whose context has the VMs' namespace, and that may list and patch pods there:
#
#   kubectl --namespace evacuator-hooks create secret generic infra --from-file kubeconfig
#
# Whoever may patch those pods controls every VM in the namespace, so give that right only
# to a tenant that has the namespace to itself.
apiVersion: v1
kind: ServiceAccount
metadata: {name: load-balancer-hook, namespace: evacuator-hooks}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: load-balancer-hook, namespace: evacuator-hooks}
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [create, get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: load-balancer-hook, namespace: evacuator-hooks}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: load-balancer-hook}
subjects:
  - {kind: ServiceAccount, name: load-balancer-hook, namespace: evacuator-hooks}
---
apiVersion: evacuator.dev/v1alpha1
kind: EvacuationHook
metadata:
  name: leave-load-balancers
spec:
  nodeSelector:
    matchLabels: {workload: ingress}
  when: BeforeDrain
  timeout: 5m
  onFailure: Continue
  values: {seconds: 30}
  serviceAccount: {namespace: evacuator-hooks, name: load-balancer-hook}
  resources:
    - apiVersion: batch/v1
      kind: Job
      spec:
        template:
          spec:
            restartPolicy: Never
            automountServiceAccountToken: false
            volumes: [{name: infra, secret: {secretName: infra}}]
            containers:
              - name: label
                image: alpine/kubectl
                volumeMounts: [{name: infra, mountPath: /infra}]
                # Fields reach the shell as variables, never as part of its script.
                env:
                  - {name: KUBECONFIG, value: /infra/kubeconfig}
                  - {name: LAUNCHER, value: "kubevirt.io/created-by={{ .VMI.UID }}"}
                  - {name: DELAY, value: "{{ json .Values.seconds }}"}
                command:
                  - sh
                  - -ec
                  - |
                    kubectl label pods --selector "$LAUNCHER" cluster.x-k8s.io/role-
                    sleep "$DELAY"
---
apiVersion: evacuator.dev/v1alpha1
kind: EvacuationHook
metadata:
  name: rejoin-load-balancers
spec:
  nodeSelector:
    matchLabels: {workload: ingress}
  when: Finished
  serviceAccount: {namespace: evacuator-hooks, name: load-balancer-hook}
  resources:
    - apiVersion: batch/v1
      kind: Job
      spec:
        template:
          spec:
            restartPolicy: Never
            automountServiceAccountToken: false
            volumes: [{name: infra, secret: {secretName: infra}}]
            containers:
              - name: label
                image: alpine/kubectl
                volumeMounts: [{name: infra, mountPath: /infra}]
                # Fields reach the shell as variables, never as part of its script.
                env:
                  - {name: KUBECONFIG, value: /infra/kubeconfig}
                  - {name: LAUNCHER, value: "kubevirt.io/created-by={{ .VMI.UID }}"}
                  - {name: ROLE, value: '{{ index .VMI.Labels "cluster.x-k8s.io/role" }}'}
                command:
                  - sh
                  - -ec
                  - |
                    [ -z "$ROLE" ] || kubectl label pods --selector "$LAUNCHER" --overwrite "cluster.x-k8s.io/role=$ROLE"
