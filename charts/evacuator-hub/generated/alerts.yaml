# Prometheus rules for a hub with --enable-maintenance. Each alert has an entry in docs/monitoring.md.
#
# Only the leader reports these gauges, and the lead moves when its own host is drained.
# Every rule therefore drops the pod's labels, so that an alert outlives a change of leader.
groups:
  - name: evacuator-hub
    rules:
      - alert: EvacuatorMaintenanceStalled
        # Someone has chosen a pause or a dry run. A host is Skipped after those too, and any other
        # cause has fired before the skip. Failed hosts have their own alert.
        # The reason is dropped, so that a stall whose reason keeps changing still fires.
        expr: |
          max by (cluster, namespace, maintenance) (
            evacuator_maintenance_stalled{reason!~"Paused|DryRun|Skipped|HostsFailed"}
          ) > 0
        for: 10m
        keep_firing_for: 2m
        labels:
          severity: warning
        annotations:
          summary: A host maintenance cannot go on until a person acts.
          description: HostMaintenance {{ $labels.maintenance }} has been stalled for ten minutes.
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatormaintenancestalled

      - alert: EvacuatorMaintenanceHostFailed
        expr: max by (cluster, namespace, maintenance) (evacuator_maintenance_hosts{phase="Failed"}) > 0
        keep_firing_for: 2m
        labels:
          severity: warning
        annotations:
          summary: A host has failed during its maintenance.
          description: HostMaintenance {{ $labels.maintenance }} has {{ $value }} failed host(s).
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatormaintenancehostfailed

      - alert: EvacuatorMaintenanceForced
        # A new leader's series starts at the stored count, so increase() would miss a move at the change.
        expr: |
          max by (cluster, namespace, maintenance) (evacuator_maintenance_vm_moves{outcome="Forced"})
          - min by (cluster, namespace, maintenance) (min_over_time(evacuator_maintenance_vm_moves{outcome="Forced"}[30m]))
          > 0
        keep_firing_for: 2m
        labels:
          severity: warning
        annotations:
          summary: A deadline has forced a tenant's VM off a host.
          description: In the last 30 minutes, {{ $value }} VM(s) were forced off the hosts of HostMaintenance {{ $labels.maintenance }}.
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatormaintenanceforced
