package forecast

import (
	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// EffectType is a kind of thing that an evacuation does to a workload.
type EffectType string

const (
	// EffectLost means that data is destroyed, or a pod that nothing recreates.
	EffectLost EffectType = "Lost"
	// EffectForced means that a deadline deletes the pods, whatever guards them.
	EffectForced EffectType = "Forced"
	// EffectDown means that the workload has no Ready pod for a time.
	EffectDown EffectType = "Down"
	// EffectPending means that one of its pods finds no node, while others keep serving.
	EffectPending EffectType = "Pending"
	// EffectHolds means that the evacuation waits for the workload.
	EffectHolds EffectType = "Holds"
	// EffectSurged means that its only pod leaves once a second one is Ready.
	EffectSurged EffectType = "Surged"
	// EffectPaced means that its pods leave a few at a time.
	EffectPaced EffectType = "Paced"
	// EffectMoves means that its pods are evicted, and start on other nodes.
	EffectMoves EffectType = "Moves"
)

// Harms reports whether the tenant loses data or service.
func (t EffectType) Harms() bool {
	return t == EffectLost || t == EffectForced || t == EffectDown || t == EffectPending
}

// These reasons of effects are not those of blockers.
const (
	ReasonDataLoss     v1alpha1.Reason = "DataLoss"
	ReasonLocalData    v1alpha1.Reason = "LocalData"
	ReasonBarePods     v1alpha1.Reason = "BarePods"
	ReasonDoNotDisrupt v1alpha1.Reason = "DoNotDisrupt"
)

// Effect is one thing that an evacuation would do to a workload.
type Effect struct {
	Type EffectType `json:"type"`
	// Reason is set for what holds the evacuation or deserves a warning.
	Reason      v1alpha1.Reason `json:"reason,omitempty"`
	Message     string          `json:"message,omitempty"`
	NeedsPerson bool            `json:"needsPerson"`
}

// Workload is what an evacuation would do to one workload. A bare pod, a
// claim that no pod uses and a Node whose disk would be wiped each count as a workload.
type Workload struct {
	workload.Ref
	// Pods is the number of its pods on the node, and Replicas the number that it should have in all, if it has replicas.
	Pods, Replicas int
	Effects        []Effect
}
