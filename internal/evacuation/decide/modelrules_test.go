package decide_test

import (
	"fmt"
	"slices"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide"
	"github.com/evacuator/evacuator/internal/evacuation/decide/step"
	"github.com/evacuator/evacuator/internal/evacuation/snapshot"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// This file has what a model check requires. The numbers are those of docs/guarantees.md.

// judgeDecision goes by what was read, since no program can know of a change between its last read and its write.
func judgeDecision(s *snapshot.Snapshot, decision decide.Decision) string {
	name, disrupts, advances := s.Record.Spec.VMI.Name, false, false
	switch taken := decision.Step.(type) {
	case nil:
		if !decision.StoreFirst && decision.Status.Blocker == nil && !decision.Status.Phase.Finished() {
			return "6: " + name + " waits, and names no blocker"
		}
	case step.PatchNode:
		disrupts = taken.After.Spec.Unschedulable && !taken.Before.Spec.Unschedulable
	case step.DeleteMachine:
		if disrupts = true; !taken.Machine.Alive() {
			return "1: " + name + " is deleted twice"
		}
	case step.DeleteVMI:
		if disrupts = true; taken.VMI.DeletionTimestamp != nil || taken.VMI.UID != s.Record.Spec.VMI.UID {
			return "1: " + name + " is restarted twice"
		}
	case step.EvictPods, step.DeletePods:
		disrupts = true
	case step.UpdateMachine:
		advances = len(taken.After.Labels) < len(taken.Before.Labels)
	case step.CreateMigration:
		advances = true
	}
	if !disrupts && !advances {
		return ""
	}
	return judgeProgress(s, disrupts)
}

func judgeProgress(s *snapshot.Snapshot, disrupts bool) string {
	switch name := s.Record.Spec.VMI.Name; {
	case s.VMI == nil || s.VMI.Mark != s.VMI.Host:
		return "1: " + name + " goes forward with no mark"
	case disrupts && s.VMI.Migrating:
		return "1: " + name + " is disrupted while it migrates"
	case s.Pause.Holds():
		return "2: " + name + " goes forward during a pause"
	default:
		return ""
	}
}

// faultIn goes by the truth, and not by what any reconcile has read.
func (m *model) faultIn(s stage) string {
	forced := s.used.waited && s.policies[0].Spec.OnDeadline == v1alpha1.DeadlineForce
	if serving := s.serving(); serving < m.floor && (!forced || m.shape.controlPlane) {
		return fmt.Sprintf("3: %d nodes serve, and the pool must keep %d", serving, m.floor)
	}
	for _, a := range s.apps {
		if s.ready(a) == 0 && !forced {
			return "11: no replica of " + a.name + " is Ready"
		}
	}
	for i, v := range s.all() {
		if i < m.shape.size && slices.Contains(s.scaledAway, v.name) {
			return "4: a cancel has cost the Machine of " + v.name + ", which was no replacement"
		}
		if i < m.shape.size && (i >= marks || !s.used.marked[i]) && !v.serves() {
			return "1: " + v.name + " was never marked, and does not serve"
		}
		if fault := s.faultOf(v, forced); fault != "" {
			return fault
		}
	}
	return ""
}

func (w *world) faultOf(v *vm, forced bool) string {
	e := w.records[v.name]
	if e != nil && e.Status.Phase == v1alpha1.PhaseSucceeded && v.vmi != nil && v.vmi.UID == e.Spec.VMI.UID && v.vmi.Host == e.Spec.Host {
		return "7: " + e.Name + " has succeeded, and its VMI is still on the host"
	}
	deleted := w.set != nil && !v.machine.Alive()
	switch {
	case forced || len(w.policies) == 0 || slices.Contains(w.scaledAway, v.name):
		return ""
	case deleted && len(v.storage.Volumes) > 0:
		return "9: the Machine of " + v.name + " is deleted with a local volume"
	case (deleted || v.vmi.DeletionTimestamp != nil) && slices.ContainsFunc(v.pods, func(pod workload.Pod) bool { return pod.Bare() || !pod.Terminating }):
		return "11: " + v.name + " goes down under a pod"
	default:
		return ""
	}
}

// unfinishedIn is empty once each mark has been served or cleared, and all that was done for it has been undone.
func (m *model) unfinishedIn(s stage) string {
	if s.setLags() {
		return fmt.Sprintf("the pool has %d of %d Machines", len(s.counted()), s.size())
	}
	for _, v := range s.all() {
		if e := s.openRecord(v); e != nil {
			return e.Name + " is " + describeStatus(e.Status)
		}
		switch n := v.node; {
		case v.marked():
			return v.name + " is marked"
		case v.machine != nil && (len(v.machine.Labels) == 0 || len(v.machine.Annotations) > 0 || v.machine.DeleteFirst):
			return fmt.Sprintf("the Machine of %s is left with %v", v.name, v.machine.Annotations)
		case n != nil && (!v.serves() || len(n.Spec.Taints)+len(n.Annotations) > 0 || len(n.Status.Conditions) > 1):
			return fmt.Sprintf("Node %s is left with %+v and %v", n.Name, n.Spec, n.Annotations)
		}
	}
	return ""
}

func migrationRuns(m snapshot.Migration) bool { return !m.Ended() }
