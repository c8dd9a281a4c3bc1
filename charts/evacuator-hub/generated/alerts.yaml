# Prometheus rules for a hub. Each alert has an entry in docs/monitoring.md.
#
# Only the leader reports these gauges, and the lead moves when its own host is drained.
# Every rule therefore drops the pod's labels, so that an alert outlives a change of leader.
groups:
  - name: evacuator-hub
    rules:
      - alert: EvacuatorHubDown
        # Each shard has a lease of its own, whose name is in the label.
        expr: |
          max by (cluster, namespace, name) (leader_election_master_status{job="evacuator-hub", name=~"evacuator-hub.*"}) == 0
          or absent(up{job="evacuator-hub"} == 1)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: No replica of the hub is leading.
          description: Its clusters get no response to a host drain, and the other alerts cannot fire.
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorhubdown

      - alert: EvacuatorHubCutOff
        expr: |
          min by (cluster, namespace) (evacuator_cluster_reachable{job="evacuator-hub"}) == 0
          or max by (cluster, namespace) (evacuator_rights_missing{job="evacuator-hub"}) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The hub cannot use the infra cluster or the seed.
          description: An API server does not respond, or forbids requests that all evacuations depend on.
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatorhubcutoff

      - alert: EvacuatorUserClusterNotReady
        expr: max by (cluster, namespace, user_cluster) (evacuator_user_cluster_ready) == 0
        for: 15m
        keep_firing_for: 2m
        labels:
          severity: warning
        annotations:
          summary: The hub does not serve a user cluster.
          description: UserCluster {{ $labels.user_cluster }} is not Ready, so a drain may wait for its VMs.
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatoruserclusternotready

      - alert: EvacuatorManyUserClustersNotReady
        # So many at once usually share a cause on the hub's side.
        expr: |
          count by (cluster, namespace) (max by (cluster, namespace, user_cluster) (evacuator_user_cluster_ready) == 0) >= 3
          and avg by (cluster, namespace) (evacuator_user_cluster_ready) < 0.75
        for: 10m
        keep_firing_for: 2m
        labels:
          severity: critical
        annotations:
          summary: The hub does not serve over a quarter of its clusters.
          description: Of the UserClusters, {{ $value }} are not Ready.
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatormanyuserclustersnotready

      - alert: EvacuatorUserClusterStuck
        # As in the manager's alerts, waits that someone chose do not count, nor do waits in line.
        expr: |
          group by (cluster, namespace, user_cluster) (
            evacuator_evacuations_stalled{user_cluster!=""} > 0
            or evacuator_evacuations_overdue{user_cluster!=""} > 0
            or evacuator_evacuations_unrecorded{user_cluster!=""} > 0
            or evacuator_longest_wait_seconds{user_cluster!="", reason!~"Paused|DryRun|OutsideWindow|NoticePeriod|Held|BudgetExhausted|SurgeExhausted|ControlPlaneGuard"} > 3600
          )
        for: 10m
        keep_firing_for: 2m
        labels:
          severity: warning
        annotations:
          summary: A host cannot empty because a tenant's evacuation is stuck.
          description: An evacuation of UserCluster {{ $labels.user_cluster }} needs a person, is overdue, or has waited for an hour.
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatoruserclusterstuck

      - alert: EvacuatorUserClusterForced
        expr: sum by (cluster, namespace, user_cluster) (increase(evacuator_evacuations_finished_total{user_cluster!="", outcome="Forced"}[30m])) > 0
        labels:
          severity: warning
        annotations:
          summary: A deadline forced a tenant's node off its host.
          description: In the last 30 minutes a node of UserCluster {{ $labels.user_cluster }} was removed without regard to its budgets.
          runbook_url: https://github.com/evacuator/evacuator/blob/main/docs/monitoring.md#evacuatoruserclusterforced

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
