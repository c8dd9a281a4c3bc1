package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// HostMaintenance empties hosts of the infra cluster a few at a time, has work done on
// each, and puts each back into service. Whoever may create one with a Job is root on the hosts.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=hostmaint,categories=evacuator
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Hosts",type=integer,JSONPath=`.status.total`
// +kubebuilder:printcolumn:name="Done",type=integer,JSONPath=`.status.done`
// +kubebuilder:printcolumn:name="Failed",type=integer,JSONPath=`.status.failed`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="metadata.name may have at most 63 characters, because hosts carry it as a label"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.status) || !has(oldSelf.status.startedAt) || self.spec.hostSelector == oldSelf.spec.hostSelector",message="cannot change once the maintenance has started; make another HostMaintenance",fieldPath=".spec.hostSelector"
type HostMaintenance struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says which hosts to maintain, when, and how.
	// +required
	Spec HostMaintenanceSpec `json:"spec"`

	// status reports the progress and the history of each host.
	// +optional
	Status HostMaintenanceStatus `json:"status,omitzero"`
}

// HostMaintenanceList is a list of HostMaintenances.
//
// +kubebuilder:object:root=true
type HostMaintenanceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HostMaintenance `json:"items"`
}

// HostMaintenanceSpec says which hosts to maintain, when, and how.
type HostMaintenanceSpec struct {
	// hostSelector selects at most 1,000 hosts by label. An empty one selects every host.
	// The hosts are fixed in the status at the start.
	// +required
	// +kubebuilder:validation:XValidation:rule="!has(self.matchExpressions) || self.matchExpressions.all(e, (has(e.values) && size(e.values) > 0) ? e.operator in ['In', 'NotIn'] : e.operator in ['Exists', 'DoesNotExist'])",message="each operator must be In or NotIn with values, or Exists or DoesNotExist without",fieldPath=".matchExpressions"
	HostSelector metav1.LabelSelector `json:"hostSelector"`

	// startAt is when the first host may begin. The default is now. Tenants are told from the object's creation.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) == google.protobuf.Timestamp",message="must be an RFC 3339 time"
	StartAt *metav1.Time `json:"startAt,omitempty"`

	// windows are the times at which a host may begin. With none, it may begin at any time.
	// A host that has begun goes on when its window closes.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Windows []Window `json:"windows,omitempty"`

	// maxUnavailable is how many of the hosts may be out of service at once, as a number or a
	// percentage, which rounds up. A host that is cordoned or not Ready for another reason counts.
	// +kubebuilder:default=1
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 1000000 : self.matches('^(100|[1-9][0-9]?)%$')",message="must be a number from 1 to 1000000, without quotes, or a percentage from 1% to 100%; to begin no host, set paused"
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// maxFailures is how many hosts may fail. No host begins once more have failed.
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	MaxFailures int32 `json:"maxFailures,omitempty"`

	// paused lets no further host begin. Those that have begun go on to their end.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// drain says how each host is emptied.
	// +kubebuilder:default={}
	// +optional
	Drain HostDrainSettings `json:"drain,omitzero"`

	// work says what happens on each empty host, and how to tell that it is done.
	// +kubebuilder:default={}
	// +optional
	Work WorkSettings `json:"work,omitzero"`
}

// HostDrainSettings says how each host is emptied. The pods of DaemonSets always stay.
type HostDrainSettings struct {
	// deadline is how long a host may drain before the evacuations of its VMs are forced. With
	// none, they never are. It counts all attempts, but gives each at least half of skipAfter.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a positive duration such as 90s, 15m or 48h"
	// +optional
	Deadline *metav1.Duration `json:"deadline,omitempty"`

	// skipAfter is how long a host may wait for a person or a pause. It is then put back into
	// service, and tried again after the others, once as much time has passed or the pause has ended.
	// +kubebuilder:default="30m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a positive duration such as 90s, 15m or 48h"
	// +optional
	SkipAfter *metav1.Duration `json:"skipAfter,omitempty"`

	// force allows evicting a host's pods that no controller would recreate, as with kubectl drain.
	// +optional
	Force bool `json:"force,omitempty"`

	// deleteEmptyDirData allows evicting a host's pods that have emptyDir volumes, as with kubectl drain.
	// +optional
	DeleteEmptyDirData bool `json:"deleteEmptyDirData,omitempty"`
}

// WorkSettings says what happens on each empty host, and how to tell that it is done.
//
// +kubebuilder:validation:XValidation:rule="!has(self.doneWhen) || self.doneWhen != 'JobComplete' || has(self.job)",message="must be set when doneWhen is JobComplete",fieldPath=".job"
type WorkSettings struct {
	// doneWhen is Annotated, Rebooted or JobComplete. The default is JobComplete if there is a job, and otherwise Annotated.
	// +optional
	DoneWhen DoneWhen `json:"doneWhen,omitempty"`

	// job runs once on each empty host.
	// +optional
	Job *WorkJob `json:"job,omitempty"`

	// timeout is how long an empty host may take to finish its work and take VMs again. It has failed after that.
	// +kubebuilder:default="1h"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a positive duration such as 90s, 15m or 48h"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
}

// WorkJob is a Job to run on each empty host.
type WorkJob struct {
	// namespace must be the hub's --maintenance-namespace.
	// +required
	Namespace NamespaceName `json:"namespace"`

	// template has the Job's metadata and spec, as a CronJob's jobTemplate does. The hub binds its
	// pod to the host, lets it tolerate every taint, and drops ttlSecondsAfterFinished.
	// backoffLimit defaults to 0 and restartPolicy to Never, so that the work runs once.
	// +required
	// +kubebuilder:pruning:PreserveUnknownFields
	Template runtime.RawExtension `json:"template"`
}

// DoneWhen is the sign that the work on a host is done.
//
// +kubebuilder:validation:Enum=Annotated;Rebooted;JobComplete
type DoneWhen string

const (
	// DoneWhenAnnotated waits for the host's annotation evacuator.dev/maintenance-done to name the HostMaintenance.
	DoneWhenAnnotated DoneWhen = "Annotated"
	// DoneWhenRebooted waits for the host to have a new boot ID.
	DoneWhenRebooted DoneWhen = "Rebooted"
	// DoneWhenJobComplete waits for the host's Job to complete.
	DoneWhenJobComplete DoneWhen = "JobComplete"
)

// Sign returns doneWhen, or its default.
func (w WorkSettings) Sign() DoneWhen {
	switch {
	case w.DoneWhen != "":
		return w.DoneWhen
	case w.Job != nil:
		return DoneWhenJobComplete
	default:
		return DoneWhenAnnotated
	}
}
