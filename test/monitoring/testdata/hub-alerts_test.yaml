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
