# Prometheus rules. Each alert has an entry in docs/monitoring.md.
#
# Only the leader reports the gauges of evacuations, and the lead moves between
# pods. Every rule therefore drops the pod's labels, so that an alert outlives a
# change of leader.
groups:
  - name: evacuator
    rules:
      - alert: EvacuatorLongWait
        # Waits that were configured on purpose do not count. Nor does waiting for a budget,
        # as long as other evacuations keep finishing.
        expr: |
          max by (cluster, namespace, reason) (
            evacuator_longest_wait_seconds{reason!~"Paused|DryRun|OutsideWindow|NoticePeriod|Held"}
          ) > 3600
          unless (
            max by (cluster, namespace, reason) (evacuator_longest_wait_seconds{reason=~"BudgetExhausted|SurgeExhausted|ControlPlaneGuard"})
            and on (cluster, namespace)
            sum by (cluster, namespace) (increase(evacuator_evacuations_finished_total{outcome!="Cancelled"}[1h])) > 0
          )
        keep_firing_for: 2m
        labels:
          severity: warning
        annotations:
          summary: A host cannot empty because an evacuation is stuck.
          description: An evacuation has waited {{ $value | humanizeDuration }} for the reason {{ $labels.reason }}.
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorlongwait

      - alert: EvacuatorStalled
        expr: max by (cluster, namespace) (evacuator_evacuations_stalled) > 0
        for: 5m
        keep_firing_for: 2m
        labels:
          severity: warning
        annotations:
          summary: An evacuation cannot end until a person acts.
          description: Someone must act before {{ $value }} evacuation(s) can finish.
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorstalled

      - alert: EvacuatorOverdue
        expr: max by (cluster, namespace) (evacuator_evacuations_overdue) > 0
        # This leaves a forcing deadline time to remove the node.
        for: 10m
        keep_firing_for: 2m
        labels:
          severity: warning
        annotations:
          summary: An evacuation is still open after its deadline.
          description: The deadline has passed for {{ $value }} evacuation(s).
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatoroverdue

      - alert: EvacuatorForced
        expr: sum by (cluster, namespace) (increase(evacuator_evacuations_finished_total{outcome="Forced"}[30m])) > 0
        labels:
          severity: warning
        annotations:
          summary: A deadline forced a node off its host.
          description: In the last 30 minutes a node was removed without regard to budgets and PodDisruptionBudgets.
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorforced

      - alert: EvacuatorPauseHoldsHost
        expr: max by (cluster, namespace) (evacuator_longest_wait_seconds{reason="Paused"}) > 4 * 3600
        keep_firing_for: 2m
        labels:
          severity: info
        annotations:
          summary: A pause keeps a host from emptying.
          description: An evacuation has been paused for {{ $value | humanizeDuration }}.
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorpauseholdshost

      - alert: EvacuatorClusterUnreachable
        # Every replica reports this metric. The alert fires if any of them cannot connect,
        # since that one may be the leader.
        expr: min by (cluster, namespace, role) (evacuator_cluster_reachable) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Evacuator cannot reach a cluster.
          description: The {{ $labels.role }} cluster's API server does not respond, or refuses the credentials.
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorclusterunreachable

      - alert: EvacuatorRightsMissing
        expr: max by (cluster, namespace) (evacuator_rights_missing or evacuator_evacuations_unrecorded{reason="RightsMissing"}) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Evacuator lacks a right that it needs.
          description: An API server forbids requests that evacuations depend on.
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorrightsmissing

      - alert: EvacuatorNoRecord
        expr: max by (cluster, namespace) (evacuator_evacuations_unrecorded{reason="NoRecord"}) > 0
        for: 5m
        keep_firing_for: 2m
        labels:
          severity: warning
        annotations:
          summary: A host cannot empty because an Evacuation cannot be written.
          description: The user cluster refuses to store the Evacuation of {{ $value }} VMI(s).
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatornorecord

      - alert: EvacuatorDown
        # Without a leader the gauges are missing, so the alerts that use them cannot fire.
        expr: |
          (group by (cluster, namespace) (up{job="evacuator"}) unless group by (cluster, namespace) (evacuator_paused))
          or absent(up{job="evacuator"})
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: No replica of Evacuator is leading.
          description: Host drains get no response, and the alerts on evacuations cannot fire.
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatordown
