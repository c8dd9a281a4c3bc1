package undo

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/machine"
)

// Changes is what Evacuator has done to the Node that it evacuates.
type Changes struct {
	Owner
	// Policy names the policy that the Node was given notice under. Release v0.1 did not note it.
	Policy string `json:"policy,omitempty"`
	// Draining is true once the budget has let the drain begin, even if someone else had cordoned the
	// Node.
	Draining bool `json:"draining,omitempty"`
	// Each of these is true if Evacuator made the change, and false if it found the Node that way.
	Cordoned     bool `json:"cordoned,omitempty"`
	NoScaleDown  bool `json:"noScaleDown,omitempty"`
	SkipEviction bool `json:"skipEviction,omitempty"`
	// Surges is true if a pod of the Node may have been taken out of its ReplicaSet.
	Surges bool `json:"surges,omitempty"`
	// Evictions has the latest claim for each workload.
	Evictions map[string]EvictionClaim `json:"evictions,omitempty"`
	// RestartFrom is the boot ID that the Node had when its restart was about to begin.
	RestartFrom *string `json:"restartFrom,omitempty"`
}

// ChangesOf returns the zero Changes for a Node that is missing or untouched.
func ChangesOf(n *corev1.Node) Changes {
	if n != nil {
		if changes := read[Changes](n, changesAnnotation); changes != nil {
			return *changes
		}
	}
	return Changes{}
}

func change(n *corev1.Node, owner Owner, edit func(*corev1.Node, *Changes)) *corev1.Node {
	changed, changes := n.DeepCopy(), ChangesOf(n)
	if changes.VMIUID != owner.VMIUID {
		changes.RestartFrom = nil
	}
	changes.Owner = owner
	edit(changed, &changes)
	write(&changed.ObjectMeta, changesAnnotation, &changes)
	return changed
}

// Taint steers new pods away from a Node that is waiting to be drained.
func Taint(n *corev1.Node, owner Owner) *corev1.Node {
	return change(n, owner, func(n *corev1.Node, _ *Changes) {
		if !node.HasTaint(n, v1alpha1.EvacuatingTaint) {
			n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: v1alpha1.EvacuatingTaint, Effect: corev1.TaintEffectPreferNoSchedule})
		}
	})
}

// NotePolicy saves the name of the Node's policy where it outlasts the policy and the Evacuation.
func NotePolicy(n *corev1.Node, owner Owner, name string) *corev1.Node {
	return change(n, owner, func(_ *corev1.Node, changes *Changes) { changes.Policy = name })
}

// OnNotice reports whether Evacuator has tainted the Node, which it does only under a policy.
func OnNotice(n *corev1.Node) bool {
	return n != nil && node.HasTaint(n, v1alpha1.EvacuatingTaint) && ChangesOf(n).VMI != ""
}

// ExemptFromScaleDown keeps the cluster autoscaler off a Node whose Machine is
// detached: it would lower the replicas, and the set would delete another Machine.
func ExemptFromScaleDown(n *corev1.Node, owner Owner) *corev1.Node {
	return change(n, owner, func(n *corev1.Node, changes *Changes) {
		changes.NoScaleDown = addIfAbsent(&n.ObjectMeta, noScaleDownAnnotation) || changes.NoScaleDown
	})
}

// Cordon begins the drain.
func Cordon(n *corev1.Node, owner Owner) *corev1.Node {
	return change(n, owner, func(n *corev1.Node, changes *Changes) {
		changes.Draining = true
		changes.Cordoned = changes.Cordoned || !n.Spec.Unschedulable
		n.Spec.Unschedulable = true
	})
}

// StopDrain notes that the Node's drain has yet to begin.
func StopDrain(n *corev1.Node, owner Owner) *corev1.Node {
	return change(n, owner, func(_ *corev1.Node, changes *Changes) { changes.Draining = false })
}

// SkipEviction tells machine-controller not to wait for the Node's pods.
func SkipEviction(n *corev1.Node, owner Owner, api machine.API) *corev1.Node {
	return change(n, owner, func(n *corev1.Node, changes *Changes) {
		changes.SkipEviction = addIfAbsent(&n.ObjectMeta, api.SkipDrainAnnotation) || changes.SkipEviction
	})
}

// AllowEviction takes SkipEviction back.
func AllowEviction(n *corev1.Node, owner Owner, api machine.API) *corev1.Node {
	return change(n, owner, func(n *corev1.Node, changes *Changes) {
		if changes.SkipEviction {
			delete(n.Annotations, api.SkipDrainAnnotation)
		}
		changes.SkipEviction = false
	})
}

// NoteBootID saves the Node's boot ID. A different one later shows that the Node is really back from its
// restart.
func NoteBootID(n *corev1.Node, owner Owner) *corev1.Node {
	return change(n, owner, func(n *corev1.Node, changes *Changes) {
		changes.RestartFrom = &n.Status.NodeInfo.BootID
	})
}

// Restore undoes the Changes.
func Restore(n *corev1.Node, api machine.API) *corev1.Node {
	restored, changes := Abandon(n), ChangesOf(n)
	if changes.Cordoned {
		restored.Spec.Unschedulable = false
	}
	if changes.NoScaleDown {
		delete(restored.Annotations, noScaleDownAnnotation)
	}
	if changes.SkipEviction {
		delete(restored.Annotations, api.SkipDrainAnnotation)
	}
	return restored
}

// Abandon removes the undo note and the taint from a Node whose Machine is deleted. The Node stays
// cordoned, since no VM will come back to it.
func Abandon(n *corev1.Node) *corev1.Node {
	abandoned := n.DeepCopy()
	delete(abandoned.Annotations, changesAnnotation)
	abandoned.Spec.Taints = slices.DeleteFunc(abandoned.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Key == v1alpha1.EvacuatingTaint && taint.Effect == corev1.TaintEffectPreferNoSchedule
	})
	return abandoned
}

// Replaces is the undo note on a new Node that replaces one detached Machine. It keeps a second Machine
// from counting on the same Node.
type Replaces struct {
	Owner
	NoScaleDown bool `json:"noScaleDown,omitempty"`
	// Candidate is true while the Node does not serve yet. It is then only kept from the autoscaler, and free for any evacuation to take.
	Candidate bool `json:"candidate,omitempty"`
}

// PairedWith returns the name of the VMI whose node this one replaces, or "".
func PairedWith(n *corev1.Node) string {
	if replaces := ReplacesOf(n); !replaces.Candidate {
		return replaces.VMI
	}
	return ""
}

// ReplacesOf returns the zero Replaces for a Node that is missing or has no such note.
func ReplacesOf(n *corev1.Node) Replaces {
	if n != nil {
		if replaces := read[Replaces](n, replacesAnnotation); replaces != nil {
			return *replaces
		}
	}
	return Replaces{}
}

// Pair makes a Node the owner's replacement, and keeps the autoscaler off it while it is still idle.
func Pair(n *corev1.Node, owner Owner) *corev1.Node { return protect(n, Replaces{Owner: owner}) }

// ProtectCandidate keeps the autoscaler off a new Node that may become a replacement.
func ProtectCandidate(n *corev1.Node, owner Owner) *corev1.Node {
	return protect(n, Replaces{Owner: owner, Candidate: true})
}

func protect(n *corev1.Node, note Replaces) *corev1.Node {
	protected := n.DeepCopy()
	note.NoScaleDown = addIfAbsent(&protected.ObjectMeta, noScaleDownAnnotation) || ReplacesOf(n).NoScaleDown
	write(&protected.ObjectMeta, replacesAnnotation, &note)
	return protected
}

// Unpair undoes Pair and ProtectCandidate.
func Unpair(n *corev1.Node) *corev1.Node {
	unpaired := n.DeepCopy()
	if ReplacesOf(n).NoScaleDown {
		delete(unpaired.Annotations, noScaleDownAnnotation)
	}
	delete(unpaired.Annotations, replacesAnnotation)
	return unpaired
}
