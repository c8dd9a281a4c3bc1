package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// EvacuationPolicy says how the nodes that it selects leave a host. A node with
// no policy has its Machine deleted at once.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=evacpol,categories=evacuator
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Priority",type=integer,JSONPath=`.spec.priority`
// +kubebuilder:printcolumn:name="Strategies",type=string,JSONPath=`.spec.strategies`
// +kubebuilder:printcolumn:name="Nodes",type=integer,JSONPath=`.status.nodes`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type EvacuationPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the rules.
	// +kubebuilder:default={}
	// +optional
	// ---
	// These rules would be too costly for a UserCluster's list of policies, so they are not on the type.
	// +kubebuilder:validation:XValidation:rule="!has(self.nodeSelector) || !has(self.nodeSelector.matchExpressions) || self.nodeSelector.matchExpressions.all(e, (has(e.values) && size(e.values) > 0) ? e.operator in ['In', 'NotIn'] : e.operator in ['Exists', 'DoesNotExist'])",message="each operator must be In or NotIn with values, or Exists or DoesNotExist without",fieldPath=".nodeSelector.matchExpressions"
	// +kubebuilder:validation:XValidation:rule="!has(self.maxUnavailable) || type(self.maxUnavailable) == int || self.maxUnavailable.matches('^(100|[1-9]?[0-9])%$')",message="must be a number from 0 to 1000000, without quotes, or a percentage from 0% to 100%",fieldPath=".maxUnavailable"
	// +kubebuilder:validation:XValidation:rule="!has(self.maxSurge) || type(self.maxSurge) == int || self.maxSurge.matches('^(100|[1-9][0-9]?)%$')",message="must be a number from 1 to 1000000, without quotes, or a percentage from 1% to 100%; for no surge, leave Replace out of strategies",fieldPath=".maxSurge"
	Spec EvacuationPolicySpec `json:"spec,omitzero"`

	// status says whether the policy is valid and how many nodes it governs.
	// +optional
	Status EvacuationPolicyStatus `json:"status,omitzero"`
}

// EvacuationPolicyList is a list of EvacuationPolicies.
//
// +kubebuilder:object:root=true
type EvacuationPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []EvacuationPolicy `json:"items"`
}

// EvacuationPolicySpec holds the rules of a policy.
//
// +kubebuilder:validation:XValidation:rule="!has(self.onDeadline) || self.onDeadline != 'Force' || has(self.deadline)",message="must be set when onDeadline is Force",fieldPath=".deadline"
type EvacuationPolicySpec struct {
	// nodeSelector selects nodes by label. An empty one selects every node.
	// +optional
	NodeSelector metav1.LabelSelector `json:"nodeSelector,omitzero"`

	// priority settles which policy governs a node that several select: the
	// highest, then the first by name.
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=-2147483648
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	Priority int32 `json:"priority,omitempty"`

	// strategies are tried in order: the next when one cannot apply, fails or times out.
	// +kubebuilder:default={Migrate,Replace,Delete}
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=4
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a == b))",message="must not name a strategy twice"
	// +listType=atomic
	// +optional
	Strategies []Strategy `json:"strategies,omitempty"`

	// maxUnavailable is how far Delete and Restart may take a pool below its
	// size, as a number or a percentage. Percentages round up, so that 10% of
	// four nodes lets one go rather than none.
	// +kubebuilder:default=1
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) != int || self >= 0 && self <= 1000000",message="must be a number from 0 to 1000000, without quotes, or a percentage from 0% to 100%"
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// maxSurge is how many replacements may boot at once in a pool, as a number
	// or a percentage of its size. Percentages round up.
	// +kubebuilder:default="100%"
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) != int || self >= 1 && self <= 1000000",message="must be a number from 1 to 1000000, without quotes, or a percentage from 1% to 100%; for no surge, leave Replace out of strategies"
	// +optional
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`

	// migrate tunes the Migrate strategy.
	// +kubebuilder:default={}
	// +optional
	Migrate MigrateSettings `json:"migrate,omitzero"`

	// replace tunes the Replace strategy.
	// +kubebuilder:default={}
	// +optional
	Replace ReplaceSettings `json:"replace,omitzero"`

	// drain tunes the drain.
	// +kubebuilder:default={}
	// +optional
	Drain DrainSettings `json:"drain,omitzero"`

	// notice is how long the Node carries its warning before the drain begins.
	// +kubebuilder:default="0s"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$') && duration(self) >= duration('0s')",message="must be a duration such as 0s, 15m or 48h"
	// +optional
	Notice *metav1.Duration `json:"notice,omitempty"`

	// windows are the times at which a replacement or a drain may begin. With
	// none, they may begin at any time.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Windows []Window `json:"windows,omitempty"`

	// deadline counts from the record's start, less the time spent paused.
	// Notice, holds and windows end at it. If it forces, they end ahead of it, by half
	// of its length and at most 15 minutes, so that a graceful drain comes first.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a positive duration such as 90s, 15m or 48h"
	// +optional
	Deadline *metav1.Duration `json:"deadline,omitempty"`

	// onDeadline is Wait, to warn and still honour budgets and
	// PodDisruptionBudgets, or Force, to skip every wait.
	// +kubebuilder:default=Wait
	// +optional
	OnDeadline DeadlineAction `json:"onDeadline,omitempty"`

	// hooks create the tenant's own resources around each evacuation.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=name
	// +optional
	Hooks []Hook `json:"hooks,omitempty"`
}

// MigrateSettings tunes the Migrate strategy.
type MigrateSettings struct {
	// timeout is how long a migration may take before it is aborted.
	// +kubebuilder:default="15m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a positive duration such as 90s, 15m or 48h"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
}

// ReplaceSettings tunes the Replace strategy.
type ReplaceSettings struct {
	// timeout is how long to wait for a replacement to serve, or for a rollout to end.
	// +kubebuilder:default="20m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a positive duration such as 90s, 15m or 48h"
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
}

// DrainSettings tunes the drain.
type DrainSettings struct {
	// volumeDetachTimeout is how long to wait for volumes to detach from the drained node.
	// +kubebuilder:default="5m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a positive duration such as 90s, 15m or 48h"
	// +optional
	VolumeDetachTimeout *metav1.Duration `json:"volumeDetachTimeout,omitempty"`

	// localVolumes says what to do with data that only this node has: a bound PersistentVolume
	// that no other node can reach, or a root disk that a restart would wipe. Wait uses no
	// strategy that would destroy it. Discard lets it be destroyed.
	// +kubebuilder:default=Wait
	// +optional
	LocalVolumes LocalVolumesAction `json:"localVolumes,omitempty"`

	// podReadyTimeout is how long the next eviction from a workload with no PodDisruptionBudget
	// waits for the successors of the last ones to be Ready. 0s turns that pacing off. The last
	// Ready replica of several is never evicted, whatever this says.
	// +kubebuilder:default="5m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$') && duration(self) >= duration('0s')",message="must be a duration such as 0s, 90s or 5m"
	// +optional
	PodReadyTimeout *metav1.Duration `json:"podReadyTimeout,omitempty"`

	// surge is Never, or SingleReplica to start a second pod for a Deployment of one replica, and
	// wait until it is Ready, before the first is evicted. That is done only where the Deployment's
	// own rolling update would do so, and no volume forbids it.
	// +kubebuilder:default=Never
	// +optional
	Surge PodSurge `json:"surge,omitempty"`
}

// LocalVolumesAction is what happens to data that only the evacuated node has.
//
// +kubebuilder:validation:Enum=Wait;Discard
type LocalVolumesAction string

const (
	// LocalVolumesWait uses no strategy that would destroy the data.
	LocalVolumesWait LocalVolumesAction = "Wait"
	// LocalVolumesDiscard lets the data be destroyed.
	LocalVolumesDiscard LocalVolumesAction = "Discard"
)

// PodSurge says which workloads get an extra pod ahead of an eviction.
//
// +kubebuilder:validation:Enum=Never;SingleReplica
type PodSurge string

const (
	// SurgeNever starts no extra pod.
	SurgeNever PodSurge = "Never"
	// SurgeSingleReplica starts one for each Deployment of one replica that allows it.
	SurgeSingleReplica PodSurge = "SingleReplica"
)

// Window is a time of the week.
type Window struct {
	// days are the days on which the window opens. With none, it opens every day.
	// +kubebuilder:validation:MaxItems=7
	// +listType=set
	// +optional
	Days []Weekday `json:"days,omitempty"`

	// start is the time of day at which the window opens, as HH:MM.
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:XValidation:rule="self.matches('^([01]?[0-9]|2[0-3]):[0-5][0-9]$')",message="must be a time of day from 00:00 to 23:59"
	Start string `json:"start"`

	// duration is how long the window stays open, in elapsed time.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a positive duration such as 90s, 15m or 48h"
	Duration metav1.Duration `json:"duration"`

	// timeZone is an IANA name such as Europe/Berlin.
	// +kubebuilder:default=UTC
	// +kubebuilder:validation:MaxLength=64
	// +optional
	TimeZone string `json:"timeZone,omitempty"`
}

// Weekday is a day of the week.
//
// +kubebuilder:validation:Enum=Mon;Tue;Wed;Thu;Fri;Sat;Sun
type Weekday string

// Strategy is a way to get a VMI off its host.
//
// +kubebuilder:validation:Enum=Migrate;Replace;Delete;Restart
type Strategy string

const (
	// StrategyMigrate live-migrates the VMI.
	StrategyMigrate Strategy = "Migrate"
	// StrategyReplace waits for a replacement, drains the node and deletes the Machine.
	StrategyReplace Strategy = "Replace"
	// StrategyDelete drains the node and deletes the Machine.
	StrategyDelete Strategy = "Delete"
	// StrategyRestart drains the node and deletes the VMI, which its VM starts anew.
	StrategyRestart Strategy = "Restart"
)

// DeadlineAction is what happens at a policy's deadline.
//
// +kubebuilder:validation:Enum=Wait;Force
type DeadlineAction string

const (
	// DeadlineWait warns, and still honours budgets and PodDisruptionBudgets.
	DeadlineWait DeadlineAction = "Wait"
	// DeadlineForce skips every wait.
	DeadlineForce DeadlineAction = "Force"
)

// EvacuationPolicyStatus says whether a policy is valid and how many nodes it governs.
type EvacuationPolicyStatus struct {
	// observedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// nodes is the number of nodes that the policy governs.
	// +optional
	Nodes int32 `json:"nodes"`

	// conditions are Ready, Stalled, RestartsMachines and SettingsConflict.
	// +listType=map
	// +listMapKey=type
	// +optional
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="self.all(c, type(c.lastTransitionTime) == google.protobuf.Timestamp)",message="each lastTransitionTime must be an RFC 3339 time"
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
