# Prometheus rules. Each alert has an entry in docs/monitoring.md.
#
# Only the leader reports the gauges of evacuations, and the lead moves between
# pods. Every rule therefore drops the pod's labels, so that an alert outlives a
# change of leader.
groups:
  - name: evacuator
    rules:
      - alert: EvacuatorLongWait
        # Waits that somebody chose do not count. Nor does waiting for one's
        # turn, while the queue moves.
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
          description: Waiting will not end {{ $value }} evacuation(s).
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorstalled

      - alert: EvacuatorOverdue
        expr: max by (cluster, namespace) (evacuator_evacuations_overdue) > 0
        # Time for a forcing deadline to do its work.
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
        # Every replica reports this one. A standby that gets through does not help a leader that does not.
        expr: min by (cluster, namespace, role) (evacuator_cluster_reachable) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Evacuator cannot reach a cluster.
          description: The {{ $labels.role }} cluster's API server does not answer, or refuses the credentials.
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorclusterunreachable

      - alert: EvacuatorDown
        # Without a leader the gauges vanish, and the alerts on them fall silent.
        expr: |
          (group by (cluster, namespace) (up{job="evacuator"}) unless group by (cluster, namespace) (evacuator_paused))
          or absent(up{job="evacuator"})
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: No replica of Evacuator is leading.
          description: Nothing answers a host drain, and the alerts on evacuations are blind.
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatordown
