package progress

import (
	"fmt"
	"time"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/kubevirt/served"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/pkg/vmi"
)

// silences are the reasons that show no manager at work, each in few words.
var silences = map[v1alpha1.Reason]string{
	ReasonNoAnswer:                        "No manager has reported a status",
	ReasonHeartbeatStopped:                "The tenant's manager has stopped reporting",
	v1alpha1.ReasonUserClusterUnreachable: "Evacuator cannot reach the user cluster",
	v1alpha1.ReasonRightsMissing:          "Evacuator lacks a right that it needs",
	v1alpha1.ReasonNoRecord:               "Evacuator cannot create the Evacuation",
}

// WithProvider reports whether a mark has handed the VM to Cluster API's provider, whether or not Evacuator serves its cluster.
func WithProvider(v *vmi.VMI) bool {
	return v.Mark != "" && host.MoverOf(v, "") == host.ClusterAPI
}

// AtWork reports whether a manager is alive and has an open evacuation of the VM that it does not leave to the provider.
func AtWork(v *vmi.VMI, now time.Time) bool {
	e, _ := FromVMI(v, now)
	return e.Heartbeat != nil && !e.Phase.Finished() && silences[e.Reason] == "" && e.Reason != v1alpha1.ReasonManagedByClusterAPI
}

// HowToLeaveToProvider names the Lease that keeps drains waiting for the manager of the VM's cluster.
func HowToLeaveToProvider(v *vmi.VMI) string {
	return fmt.Sprintf("If Evacuator no longer serves the cluster, kubectl delete lease -n %s %s leaves its VMs to Cluster API's provider", v.Namespace, served.LeaseName(v.ClusterName))
}

// addProvider corrects the entry of a VM of Cluster API that is marked or requested.
// Its messages are short, so that a HostMaintenance has room for the Lease's name.
func (e *Entry) addProvider(v *vmi.VMI) {
	switch silence := silences[e.Reason]; {
	case host.MoverOf(v, "") != host.ClusterAPI:
	case e.Marked:
		// The provider needs no manager, and keeps no deadline of ours.
		if e.Heartbeat == nil || silence != "" {
			e.Phase, e.Reason, e.NeedsPerson, e.Message = "", v1alpha1.ReasonManagedByClusterAPI, false, Explain(v1alpha1.ReasonManagedByClusterAPI)
		}
		e.Deadline, e.ForceAt = nil, nil
	case silence != "":
		e.Message = silence + ". " + HowToLeaveToProvider(v) + ". Otherwise ask the tenant to run kubectl evacuator doctor"
	}
}
