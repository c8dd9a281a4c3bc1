rule_files:
  - ../../../config/monitoring/alerts.yaml
evaluation_interval: 1m

tests:
  - name: a blocker is stuck after an hour, and stays so through a change of leader
    input_series:
      - series: evacuator_longest_wait_seconds{reason="PDBBlocked", pod="a"}
        values: 0+60x70 stale
      - series: evacuator_longest_wait_seconds{reason="PDBBlocked", pod="b"}
        values: _x72 4320+60x20
    alert_rule_test:
      - eval_time: 59m
        alertname: EvacuatorLongWait
        exp_alerts: []
      - eval_time: 71m
        alertname: EvacuatorLongWait
        exp_alerts:
          - exp_labels: {severity: warning, reason: PDBBlocked}
            exp_annotations:
              summary: A host cannot empty because an evacuation is stuck.
              description: An evacuation has waited 1h 10m 0s for the reason PDBBlocked.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorlongwait
      - eval_time: 80m
        alertname: EvacuatorLongWait
        exp_alerts:
          - exp_labels: {severity: warning, reason: PDBBlocked}
            exp_annotations:
              summary: A host cannot empty because an evacuation is stuck.
              description: An evacuation has waited 1h 20m 0s for the reason PDBBlocked.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorlongwait

  - name: a wait that has ended is not stuck
    input_series:
      - series: evacuator_longest_wait_seconds{reason="PDBBlocked"}
        values: 0+60x70 stale
    alert_rule_test:
      - eval_time: 75m
        alertname: EvacuatorLongWait
        exp_alerts: []

  - name: waits that somebody chose are never stuck, but a long pause is mentioned
    input_series:
      - series: evacuator_longest_wait_seconds{reason="Paused"}
        values: 0+60x300
      - series: evacuator_longest_wait_seconds{reason="DryRun"}
        values: 0+60x300
      - series: evacuator_longest_wait_seconds{reason="OutsideWindow"}
        values: 0+60x300
      - series: evacuator_longest_wait_seconds{reason="NoticePeriod"}
        values: 0+60x300
      - series: evacuator_longest_wait_seconds{reason="Held"}
        values: 0+60x300
    alert_rule_test:
      - eval_time: 5h
        alertname: EvacuatorLongWait
        exp_alerts: []
      - eval_time: 239m
        alertname: EvacuatorPauseHoldsHost
        exp_alerts: []
      - eval_time: 5h
        alertname: EvacuatorPauseHoldsHost
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: A pause keeps a host from emptying.
              description: An evacuation has been paused for 5h 0m 0s.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorpauseholdshost

  - name: a queue is stuck only once it has stood still for an hour; a cancel is no progress
    input_series:
      - series: evacuator_longest_wait_seconds{reason="BudgetExhausted"}
        values: 0+60x180
      - series: evacuator_evacuations_finished_total{outcome="Deleted"}
        values: 0x39 1x39 2x100
      - series: evacuator_evacuations_finished_total{outcome="Cancelled"}
        values: 0x149 1x30
    alert_rule_test:
      - eval_time: 2h
        alertname: EvacuatorLongWait
        exp_alerts: []
      - eval_time: 3h
        alertname: EvacuatorLongWait
        exp_alerts:
          - exp_labels: {severity: warning, reason: BudgetExhausted}
            exp_annotations:
              summary: A host cannot empty because an evacuation is stuck.
              description: An evacuation has waited 3h 0m 0s for the reason BudgetExhausted.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorlongwait

  - name: others' progress excuses no blocker, and no other cluster's queue
    input_series:
      - series: evacuator_longest_wait_seconds{reason="StepFailed", cluster="t1"}
        values: 0+60x90
      - series: evacuator_evacuations_finished_total{outcome="Deleted", cluster="t1"}
        values: 0+1x90
      - series: evacuator_longest_wait_seconds{reason="BudgetExhausted", cluster="t2"}
        values: 0+60x90
    alert_rule_test:
      - eval_time: 90m
        alertname: EvacuatorLongWait
        exp_alerts:
          - exp_labels: {severity: warning, cluster: t1, reason: StepFailed}
            exp_annotations:
              summary: A host cannot empty because an evacuation is stuck.
              description: An evacuation has waited 1h 30m 0s for the reason StepFailed.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorlongwait
          - exp_labels: {severity: warning, cluster: t2, reason: BudgetExhausted}
            exp_annotations:
              summary: A host cannot empty because an evacuation is stuck.
              description: An evacuation has waited 1h 30m 0s for the reason BudgetExhausted.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorlongwait

  - name: a stalled evacuation calls a person after five minutes
    input_series:
      - series: evacuator_evacuations_stalled
        values: 0x4 2x10 0x10
    alert_rule_test:
      - eval_time: 9m
        alertname: EvacuatorStalled
        exp_alerts: []
      - eval_time: 10m
        alertname: EvacuatorStalled
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: An evacuation cannot end until a person acts.
              description: Someone must act before 2 evacuation(s) can finish.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorstalled
      - eval_time: 20m
        alertname: EvacuatorStalled
        exp_alerts: []

  - name: an evacuation is overdue ten minutes after its deadline
    input_series:
      - series: evacuator_evacuations_overdue
        values: 1x4 0x4 1x15
    alert_rule_test:
      - eval_time: 19m
        alertname: EvacuatorOverdue
        exp_alerts: []
      - eval_time: 20m
        alertname: EvacuatorOverdue
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: An evacuation is still open after its deadline.
              description: The deadline has passed for 1 evacuation(s).
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatoroverdue

  - name: a forced evacuation is reported for half an hour; other outcomes and restarts are not
    input_series:
      - series: evacuator_evacuations_finished_total{outcome="Forced", pod="a"}
        values: 0x9 1x39 0x20
      - series: evacuator_evacuations_finished_total{outcome="Forced", pod="b"}
        values: 0x70
      - series: evacuator_evacuations_finished_total{outcome="Replaced", pod="a"}
        values: 0+1x70
    alert_rule_test:
      - eval_time: 9m
        alertname: EvacuatorForced
        exp_alerts: []
      - eval_time: 11m
        alertname: EvacuatorForced
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A deadline forced a node off its host.
              description: In the last 30 minutes a node was removed without regard to budgets and PodDisruptionBudgets.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorforced
      - eval_time: 55m
        alertname: EvacuatorForced
        exp_alerts: []

  - name: one replica's lasting loss of a cluster is reported; a blip is not
    input_series:
      - series: evacuator_cluster_reachable{role="infra", pod="a"}
        values: 1 1 0x10 1x5
      - series: evacuator_cluster_reachable{role="infra", pod="b"}
        values: 1x20
      - series: evacuator_cluster_reachable{role="user", pod="a"}
        values: 1x4 0x3 1x10
    alert_rule_test:
      - eval_time: 6m
        alertname: EvacuatorClusterUnreachable
        exp_alerts: []
      - eval_time: 8m
        alertname: EvacuatorClusterUnreachable
        exp_alerts:
          - exp_labels: {severity: warning, role: infra}
            exp_annotations:
              summary: Evacuator cannot reach a cluster.
              description: The infra cluster's API server does not respond, or refuses the credentials.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorclusterunreachable
      - eval_time: 14m
        alertname: EvacuatorClusterUnreachable
        exp_alerts: []

  - name: rights are missing, whether the manager or one of a hub's clusters finds it
    input_series:
      - series: evacuator_rights_missing{namespace="manager"}
        values: 1x9 0x9
      - series: evacuator_rights_missing{namespace="hub"}
        values: 0x19
      - series: evacuator_evacuations_unrecorded{namespace="hub", reason="RightsMissing"}
        values: 2x9 0x9
    alert_rule_test:
      - eval_time: 5m
        alertname: EvacuatorRightsMissing
        exp_alerts:
          - exp_labels: {severity: warning, namespace: manager}
            exp_annotations: &rights
              summary: Evacuator lacks a right that it needs.
              description: An API server forbids requests that evacuations depend on.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorrightsmissing
          - exp_labels: {severity: warning, namespace: hub}
            exp_annotations: *rights
      - eval_time: 5m
        alertname: EvacuatorNoRecord
        exp_alerts: []
      - eval_time: 10m
        alertname: EvacuatorRightsMissing
        exp_alerts: []

  - name: Evacuations cannot be written for five minutes
    input_series:
      - series: evacuator_evacuations_unrecorded{reason="NoRecord"}
        values: 3x9
    alert_rule_test:
      - eval_time: 4m
        alertname: EvacuatorNoRecord
        exp_alerts: []
      - eval_time: 5m
        alertname: EvacuatorNoRecord
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A host cannot empty because an Evacuation cannot be written.
              description: The user cluster refuses to store the Evacuation of 3 VMI(s).
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatornorecord

  - name: a standby reports no gauges, which is a fault only when nobody leads
    input_series:
      - series: up{job="evacuator", namespace="ops", pod="a"}
        values: 1x40
      - series: up{job="evacuator", namespace="ops", pod="b"}
        values: 1x40
      - series: evacuator_paused{namespace="ops", pod="a"}
        values: 0x19 stale
    alert_rule_test:
      - eval_time: 29m
        alertname: EvacuatorDown
        exp_alerts: []
      - eval_time: 30m
        alertname: EvacuatorDown
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops}
            exp_annotations:
              summary: No replica of Evacuator is leading.
              description: Host drains get no response, and the alerts on evacuations cannot fire.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatordown

  - name: with no pod at all, Evacuator is down
    input_series:
      - series: up{job="evacuator"}
        values: 1x4 stale
      - series: evacuator_paused
        values: 0x4 stale
    alert_rule_test:
      - eval_time: 14m
        alertname: EvacuatorDown
        exp_alerts: []
      - eval_time: 15m
        alertname: EvacuatorDown
        exp_alerts:
          - exp_labels: {severity: warning, job: evacuator}
            exp_annotations:
              summary: No replica of Evacuator is leading.
              description: Host drains get no response, and the alerts on evacuations cannot fire.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatordown
