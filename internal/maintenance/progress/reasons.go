package progress

import "github.com/evacuator/evacuator/api/v1alpha1"

// explanations replace the Evacuation's own message, which may name the tenant's workloads and so is hidden from the infra admin.
var explanations = map[v1alpha1.Reason]string{
	ReasonNoAnswer: "No manager has reported a status. The tenant may have none, or it is down, runs with --dry-run, or lacks the right to annotate the VMI; " +
		"ask the tenant to run kubectl evacuator doctor",

	v1alpha1.ReasonPaused:                  "Evacuations are paused, by the tenant or in its UserCluster, and no deadline overrides that; ask the tenant to resume",
	v1alpha1.ReasonPauseUnknown:            "The tenant's manager cannot read whether it is paused, so it does nothing until it can",
	v1alpha1.ReasonDryRun:                  "The tenant's manager runs with --dry-run and will not move the VM",
	v1alpha1.ReasonNotExternal:             "The VM's eviction strategy is not External, so it is left to KubeVirt",
	v1alpha1.ReasonEvictionStrategyUnknown: "The VM has no eviction strategy; the tenant's manager needs the infra default as --default-eviction-strategy",
	v1alpha1.ReasonManagedByClusterAPI:     "Cluster API's KubeVirt provider drains and restarts the VM once it is marked",
	v1alpha1.ReasonUnreadableVMI:           "The tenant's manager cannot decode the VMI; move or stop the VM by hand",
	v1alpha1.ReasonInvalidAnnotation:       "The request on the VMI, or an annotation in the user cluster, is malformed; kubectl evacuator drain rewrites a malformed request",
	v1alpha1.ReasonInvalidPolicy:           "The tenant's policy is invalid, and the tenant must correct it",
	v1alpha1.ReasonPolicyRemoved:           "The tenant's policy was removed during the evacuation, and the tenant must apply one",
	v1alpha1.ReasonNoPolicy:                "None of the tenant's policies selects the node, and the tenant must apply one",
	v1alpha1.ReasonNoMachine:               "The VM has no Machine to delete; the tenant must allow Restart in a policy, or you must move the VM by hand",
	v1alpha1.ReasonMachineRecreated:        "The VM's Machine was recreated during the evacuation, and the tenant must confirm that the new one may be deleted",
	v1alpha1.ReasonLocalVolumes:            "The VM holds data that the tenant's strategies would destroy; the tenant must move the data or change the policy",
	v1alpha1.ReasonNoRoomForPods:           "The node's pods fit on no other node of the user cluster; the tenant must make room, or a deadline must force the evacuation",
	v1alpha1.ReasonMigrationUnsafe:         "Moving another of the tenant's VMs has cut its node off; check that the VMs' network keeps their addresses, and the tenant must then allow it again",
	v1alpha1.ReasonNoStrategy:              "None of the tenant's strategies can apply; the tenant must change the policy, or you must move the VM by hand",

	v1alpha1.ReasonOutsideWindow:     "The tenant's maintenance window is closed",
	v1alpha1.ReasonNoticePeriod:      "The tenant's workloads are being given notice",
	v1alpha1.ReasonHeld:              "The tenant has postponed the node's drain until a set time, or until a Job has finished",
	v1alpha1.ReasonBudgetExhausted:   "The tenant cannot spare another node of this pool yet",
	v1alpha1.ReasonSeveralNodesDown:  "Several of the tenant's nodes are down at once, so none is taken for dead; check the network between the VMs and the tenant's control plane",
	v1alpha1.ReasonSurgeExhausted:    "Other replacements for this pool must finish booting first",
	v1alpha1.ReasonControlPlaneGuard: "A control-plane node is taken down only while all the others are available, and no deadline overrides that",
	v1alpha1.ReasonRolloutInProgress: "The tenant is rolling out this pool, so a replacement must wait",

	v1alpha1.ReasonMigrationInProgress: "The VM is live-migrating",
	v1alpha1.ReasonMigrationQueued:     "The live migration waits for its turn, because KubeVirt runs only a few at a time",
	v1alpha1.ReasonMigrationAborting:   "The live migration was called off, and KubeVirt may need about six minutes to end it",
	v1alpha1.ReasonHeartbeatAwaited:    "The VM has migrated, and Evacuator checks that its node still reaches the user cluster",
	v1alpha1.ReasonNoRoom:              "No other host has room for the VM or its replacement, or the tenant's quota is full; uncordon or add a host, or raise the quota",
	v1alpha1.ReasonMigrationBackoff:    "A live migration failed and will be tried again; check that another host has room",
	v1alpha1.ReasonReplacementPending:  "A replacement VM is starting",
	v1alpha1.ReasonReplacementTimedOut: "The replacement VM has not come up in time; check the tenant's quota, and that another host has room",
	v1alpha1.ReasonHookRunning:         "One of the tenant's hooks is running, and the node waits for it",
	v1alpha1.ReasonHookBlocked:         "One of the tenant's hooks has failed; the tenant must fix it, or a deadline must force the evacuation",
	v1alpha1.ReasonPodsLeaving:         "The node's pods are moving away",
	v1alpha1.ReasonWorkloadsRecovering: "The next eviction waits until the pods that have moved are Ready again",
	v1alpha1.ReasonPodSurging:          "A workload with a single pod is starting a second one before the first is evicted",
	v1alpha1.ReasonWorkloadUnhealthy:   "A workload in the user cluster does not become Ready, so it cannot spare a pod; the tenant must fix it, or a deadline must force the evacuation",
	v1alpha1.ReasonPodsStuck:           "A pod does not finish shutting down; the tenant must remove it, or a deadline must force the evacuation",
	v1alpha1.ReasonPDBBlocked:          "A PodDisruptionBudget in the user cluster allows no eviction for now",
	v1alpha1.ReasonPDBNeverAllows:      "A PodDisruptionBudget in the user cluster can never allow an eviction; the tenant must relax it, or a deadline must force the evacuation",
	v1alpha1.ReasonEvictionRefused:     "Something in the user cluster refuses to evict a pod",
	v1alpha1.ReasonVolumesAttached:     "The node is drained and its volumes are detaching",
	v1alpha1.ReasonVMILeaving:          "The VM is being removed",
	v1alpha1.ReasonHostDown:            "The host does not answer, so the VM cannot be removed; bring the host back, or make sure that it is powered off and taint it with node.kubernetes.io/out-of-service=nodeshutdown:NoExecute",
	v1alpha1.ReasonNodeRestarting:      "The VM has restarted and its node is not back yet",
	v1alpha1.ReasonRollingBack:         "The evacuation was cancelled and the replacement VM is being removed",
	v1alpha1.ReasonRollbackBlocked:     "The evacuation was cancelled, and the tenant must fix a Machine before the replacement VM can be removed",

	v1alpha1.ReasonStepFailed:             "An API call by the tenant's manager has failed and is being retried",
	v1alpha1.ReasonStepStuck:              "An API call by the tenant's manager has been refused for a long time; the tenant finds the error in the Evacuation",
	v1alpha1.ReasonRightsMissing:          "The tenant's manager lacks a right that it needs; ask the tenant to run kubectl evacuator doctor. With a hub, kubectl get usercluster says why",
	v1alpha1.ReasonNoRecord:               "The tenant's manager cannot create the Evacuation, so it does nothing; ask the tenant to read its log and run kubectl evacuator doctor. With a hub, kubectl get usercluster says why",
	v1alpha1.ReasonInfraUnreachable:       "The tenant's manager cannot read the infra cluster",
	v1alpha1.ReasonManagementUnreachable:  "The tenant's manager cannot read Cluster API's management cluster",
	v1alpha1.ReasonUserClusterUnreachable: "Evacuator cannot reach the user cluster; with a hub, kubectl get usercluster says why",
}

// Explain says what a reason means for the infra admin.
func Explain(reason v1alpha1.Reason) string {
	if text, known := explanations[reason]; known || reason == "" {
		return text
	}
	return "This reason is new to the plugin; a later release explains it"
}
