rule_files:
  - ../../../config/monitoring/hub-alerts.yaml
evaluation_interval: 1m

tests:
  - name: a stall fires after ten minutes, through a change of reason and of leader, until it ends
    input_series:
      - series: evacuator_maintenance_stalled{maintenance="kernel", reason="PodsBlocked", pod="a"}
        values: 1x4 stale
      - series: evacuator_maintenance_stalled{maintenance="kernel", reason="NoRoom", pod="a"}
        values: _x5 1x9 stale
      - series: evacuator_maintenance_stalled{maintenance="kernel", reason="NoRoom", pod="b"}
        values: _x16 1x4 stale
    alert_rule_test:
      - eval_time: 9m
        alertname: EvacuatorMaintenanceStalled
        exp_alerts: []
      - eval_time: 10m
        alertname: EvacuatorMaintenanceStalled
        exp_alerts: &stalled
          - exp_labels: {severity: warning, maintenance: kernel}
            exp_annotations:
              summary: A host maintenance cannot go on until a person acts.
              description: HostMaintenance kernel has been stalled for ten minutes.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatormaintenancestalled
      - eval_time: 18m
        alertname: EvacuatorMaintenanceStalled
        exp_alerts: *stalled
      - eval_time: 25m
        alertname: EvacuatorMaintenanceStalled
        exp_alerts: []

  - name: a tenant's pause or dry run, the skip after it, and a failure are no stall
    input_series:
      - series: evacuator_maintenance_stalled{maintenance="a", reason="Paused"}
        values: 1x30
      - series: evacuator_maintenance_stalled{maintenance="b", reason="DryRun"}
        values: 1x30
      - series: evacuator_maintenance_stalled{maintenance="c", reason="Skipped"}
        values: 1x30
      - series: evacuator_maintenance_stalled{maintenance="d", reason="HostsFailed"}
        values: 1x30
    alert_rule_test:
      - eval_time: 30m
        alertname: EvacuatorMaintenanceStalled
        exp_alerts: []

  - name: a failed host fires at once, until it is repaired
    input_series:
      - series: evacuator_maintenance_hosts{maintenance="kernel", phase="Failed"}
        values: 0x4 1x9 0x9
      - series: evacuator_maintenance_hosts{maintenance="kernel", phase="Pending"}
        values: 7x24
    alert_rule_test:
      - eval_time: 4m
        alertname: EvacuatorMaintenanceHostFailed
        exp_alerts: []
      - eval_time: 5m
        alertname: EvacuatorMaintenanceHostFailed
        exp_alerts:
          - exp_labels: {severity: warning, maintenance: kernel}
            exp_annotations:
              summary: A host has failed during its maintenance.
              description: HostMaintenance kernel has 1 failed host(s).
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatormaintenancehostfailed
      - eval_time: 20m
        alertname: EvacuatorMaintenanceHostFailed
        exp_alerts: []

  - name: a forced move fires for half an hour, even if a new leader is the first to report it
    input_series:
      - series: evacuator_maintenance_vm_moves{maintenance="kernel", outcome="Forced", pod="a"}
        values: 0x9 stale
      - series: evacuator_maintenance_vm_moves{maintenance="kernel", outcome="Forced", pod="b"}
        values: _x11 2x40
      - series: evacuator_maintenance_vm_moves{maintenance="kernel", outcome="Replaced", pod="a"}
        values: 0+1x9 stale
    alert_rule_test:
      - eval_time: 9m
        alertname: EvacuatorMaintenanceForced
        exp_alerts: []
      - eval_time: 11m
        alertname: EvacuatorMaintenanceForced
        exp_alerts: &forced
          - exp_labels: {severity: warning, maintenance: kernel}
            exp_annotations:
              summary: A deadline has forced a tenant's VM off a host.
              description: In the last 30 minutes, 2 VM(s) were forced off the hosts of HostMaintenance kernel.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatormaintenanceforced
      - eval_time: 35m
        alertname: EvacuatorMaintenanceForced
        exp_alerts: *forced
      - eval_time: 45m
        alertname: EvacuatorMaintenanceForced
        exp_alerts: []

  - name: an old forced move does not fire for a new leader, nor for a new maintenance of the same name
    input_series:
      - series: evacuator_maintenance_vm_moves{maintenance="kernel", outcome="Forced", pod="a"}
        values: 2x9 stale
      - series: evacuator_maintenance_vm_moves{maintenance="kernel", outcome="Forced", pod="b"}
        values: _x11 2x4 stale 0x10
    alert_rule_test:
      - eval_time: 12m
        alertname: EvacuatorMaintenanceForced
        exp_alerts: []
      - eval_time: 20m
        alertname: EvacuatorMaintenanceForced
        exp_alerts: []

  - name: a shard without a leader fires, and a standby or a lease in a user cluster does not
    input_series:
      - series: up{job="evacuator-hub", pod="a"}
        values: 1x30
      - series: leader_election_master_status{job="evacuator-hub", name="evacuator-hub-1", pod="a"}
        values: 1x30
      - series: leader_election_master_status{job="evacuator-hub", name="evacuator-hub-1", pod="b"}
        values: 0x30
      - series: leader_election_master_status{job="evacuator-hub", name="evacuator", pod="a"}
        values: 0x30
      - series: leader_election_master_status{job="evacuator-hub", name="evacuator-hub-2", pod="c"}
        values: 1x4 0x25
    alert_rule_test:
      - eval_time: 14m
        alertname: EvacuatorHubDown
        exp_alerts: []
      - eval_time: 15m
        alertname: EvacuatorHubDown
        exp_alerts:
          - exp_labels: {severity: warning, name: evacuator-hub-2}
            exp_annotations:
              summary: No replica of the hub is leading.
              description: Its clusters get no response to a host drain, and the other alerts cannot fire.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorhubdown

  - name: a hub that cannot be scraped fires
    input_series:
      - series: up{job="evacuator-hub", pod="a"}
        values: 0x30
    alert_rule_test:
      - eval_time: 10m
        alertname: EvacuatorHubDown
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No replica of the hub is leading.
              description: Its clusters get no response to a host drain, and the other alerts cannot fire.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorhubdown

  - name: a lost connection or right fires after five minutes
    input_series:
      - series: evacuator_cluster_reachable{job="evacuator-hub", role="infra", namespace="a"}
        values: 1 0x10
      - series: evacuator_rights_missing{job="evacuator-hub", namespace="b"}
        values: 0 1x10
      - series: evacuator_rights_missing{job="evacuator-hub", namespace="c"}
        values: 0x11
    alert_rule_test:
      - eval_time: 5m
        alertname: EvacuatorHubCutOff
        exp_alerts: []
      - eval_time: 6m
        alertname: EvacuatorHubCutOff
        exp_alerts:
          - exp_labels: {severity: warning, namespace: a}
            exp_annotations:
              summary: The hub cannot use the infra cluster or the seed.
              description: An API server does not respond, or forbids requests that all evacuations depend on.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorhubcutoff
          - exp_labels: {severity: warning, namespace: b}
            exp_annotations:
              summary: The hub cannot use the infra cluster or the seed.
              description: An API server does not respond, or forbids requests that all evacuations depend on.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorhubcutoff

  - name: one cluster that is not Ready fires by itself, and three of four fire together
    input_series:
      - series: evacuator_user_cluster_ready{user_cluster="a/a"}
        values: 0x40
      - series: evacuator_user_cluster_ready{user_cluster="b/b"}
        values: 1x19 0x20
      - series: evacuator_user_cluster_ready{user_cluster="c/c"}
        values: 1x19 0x20
      - series: evacuator_user_cluster_ready{user_cluster="d/d"}
        values: 1x40
    alert_rule_test:
      - eval_time: 14m
        alertname: EvacuatorUserClusterNotReady
        exp_alerts: []
      - eval_time: 15m
        alertname: EvacuatorUserClusterNotReady
        exp_alerts:
          - exp_labels: {severity: warning, user_cluster: a/a}
            exp_annotations:
              summary: The hub does not serve a user cluster.
              description: UserCluster a/a is not Ready, so a drain may wait for its VMs.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatoruserclusternotready
      - eval_time: 29m
        alertname: EvacuatorManyUserClustersNotReady
        exp_alerts: []
      - eval_time: 30m
        alertname: EvacuatorManyUserClustersNotReady
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The hub does not serve over a quarter of its clusters.
              description: Of the UserClusters, 3 are not Ready.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatormanyuserclustersnotready

  - name: a stuck tenant is named, and a pause or a manager's own series is not
    input_series:
      - series: evacuator_evacuations_stalled{user_cluster="a/a"}
        values: 1x20
      - series: evacuator_longest_wait_seconds{user_cluster="b/b", reason="PDBBlocked"}
        values: 3601+60x20
      - series: evacuator_longest_wait_seconds{user_cluster="c/c", reason="Paused"}
        values: 9000+60x20
      - series: evacuator_evacuations_stalled
        values: 1x20
    alert_rule_test:
      - eval_time: 9m
        alertname: EvacuatorUserClusterStuck
        exp_alerts: []
      - eval_time: 10m
        alertname: EvacuatorUserClusterStuck
        exp_alerts:
          - exp_labels: {severity: warning, user_cluster: a/a}
            exp_annotations:
              summary: A host cannot empty because a tenant's evacuation is stuck.
              description: An evacuation of UserCluster a/a needs a person, is overdue, or has waited for an hour.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatoruserclusterstuck
          - exp_labels: {severity: warning, user_cluster: b/b}
            exp_annotations:
              summary: A host cannot empty because a tenant's evacuation is stuck.
              description: An evacuation of UserCluster b/b needs a person, is overdue, or has waited for an hour.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatoruserclusterstuck

  - name: a forced node fires for half an hour
    input_series:
      - series: evacuator_evacuations_finished_total{user_cluster="a/a", outcome="Forced"}
        values: 0x4 1x50
      - series: evacuator_evacuations_finished_total{user_cluster="b/b", outcome="Replaced"}
        values: 0+1x55
    alert_rule_test:
      - eval_time: 6m
        alertname: EvacuatorUserClusterForced
        exp_alerts:
          - exp_labels: {severity: warning, user_cluster: a/a}
            exp_annotations:
              summary: A deadline forced a tenant's node off its host.
              description: In the last 30 minutes a node of UserCluster a/a was removed without regard to its budgets.
              runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatoruserclusterforced
      - eval_time: 40m
        alertname: EvacuatorUserClusterForced
        exp_alerts: []
