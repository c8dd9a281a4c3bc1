package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/decide/forecast"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
	"github.com/evacuator/evacuator/pkg/pause"
)

// Workload is what would happen to one workload, on all the nodes that leave.
type Workload struct {
	Tenant string `json:"tenant"`
	// Kind may also be Pod for a bare pod, PersistentVolumeClaim for one that no pod uses, or Node for a root disk.
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Pods is the number of its pods on those nodes, and Replicas the number that it should have in all.
	Pods     int      `json:"pods"`
	Replicas int      `json:"replicas,omitempty"`
	VMIs     []string `json:"vmis"`
	// Effects has the worst first.
	Effects []forecast.Effect `json:"effects"`
}

// worstFirst orders effects, and the workloads that have them.
var worstFirst = []forecast.EffectType{
	forecast.EffectLost, forecast.EffectForced, forecast.EffectDown, forecast.EffectPending,
	forecast.EffectHolds, forecast.EffectSurged, forecast.EffectPaced, forecast.EffectMoves,
}

func compareEffects(a, b forecast.Effect) int {
	return cmp.Compare(slices.Index(worstFirst, a.Type), slices.Index(worstFirst, b.Type))
}

func compareWorkloads(a, b *Workload) int {
	return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), compareEffects(a.Effects[0], b.Effects[0]), a.ref().Compare(b.ref()))
}

func (w *Workload) ref() workload.Ref {
	return workload.Ref{Kind: w.Kind, Namespace: w.Namespace, Name: w.Name}
}

func (w *Workload) has(effectType forecast.EffectType) bool {
	return slices.ContainsFunc(w.Effects, func(effect forecast.Effect) bool { return effect.Type == effectType })
}

// foresee adds what each evacuation would do to workloads, given that all the others happen too.
func (p *planner) foresee(ctx context.Context, t *tenant, planned []*plannedEvacuation) error {
	var drafts []v1alpha1.Evacuation
	for _, e := range planned {
		if !record.Stored(e.record) {
			draft := *e.record
			draft.Status = e.unpaused
			drafts = append(drafts, draft)
		}
	}
	for _, e := range planned {
		foreseen, err := p.foreseeBeside(ctx, e, drafts)
		if err != nil {
			return fmt.Errorf("planning VM %s: %w", e.vm.VMI, err)
		}
		e.vm.addForecast(foreseen)
		for _, w := range foreseen.Workloads {
			p.report.addWorkload(e.vm, w)
		}
		e.vm.WorkloadsChecked = p.noteGaps(t, e)
	}
	return nil
}

func (p *planner) foreseeBeside(ctx context.Context, e *plannedEvacuation, drafts []v1alpha1.Evacuation) (forecast.Forecast, error) {
	actual, assumed := e.view.Cluster, *e.view.Cluster
	assumed.Records = slices.Concat(actual.Records, drafts)
	// Which nodes count as neighbours depends on the records.
	e.view.Cluster, e.view.Neighbours, e.view.Pause = &assumed, nil, pause.State{}
	defer func() { e.view.Cluster = actual }()
	for {
		foreseen := forecast.Foresee(&e.view.Snapshot, &e.unpaused, p.report.now)
		if foreseen.Needs == "" {
			return foreseen, nil
		}
		if err := p.fill(ctx, e.view, foreseen.Needs); err != nil {
			return forecast.Forecast{}, err
		}
	}
}

// noteGaps says what the forecast could not see, and reports whether it saw everything.
func (p *planner) noteGaps(t *tenant, e *plannedEvacuation) (complete bool) {
	if e.view.Node == nil || e.vm.Strategy == v1alpha1.StrategyMigrate {
		return true
	}
	gaps := slices.Clone(t.gaps)
	if storage := e.view.Storage; storage.Forbidden {
		gaps = append(gaps, "Local volumes were not checked, since you may not read the PersistentVolumes of "+e.vm.Tenant+". The drain may wait for one, or destroy it.")
	} else if storage.Failure != "" {
		gaps = append(gaps, "Local volumes were not checked: "+storage.Failure+".")
	}
	if e.vm.Strategy == v1alpha1.StrategyRestart && e.view.VM == assumedVM {
		gaps = append(gaps, "Whether a restart would wipe a VM's disks was not checked, since its VirtualMachine cannot be read.")
	}
	for _, gap := range gaps {
		p.report.note(gap)
	}
	return len(gaps) == 0
}

func (vm *VM) addForecast(foreseen forecast.Forecast) {
	if vm.Forced = foreseen.Forced; vm.Forced && vm.Reason.NeedsPerson() {
		vm.NeedsPerson = false
	}
	switch delay := foreseen.Delay; {
	case delay == nil || delay.Reason == vm.Reason:
	case vm.Reason == "" && !vm.UnderWay:
		vm.Reason, vm.Message, vm.Until = delay.Reason, delay.Message, delay.Until
		vm.NeedsPerson = delay.Reason.NeedsPerson() && delay.Until == nil
	default:
		vm.warn(delay.Reason, false, delay.Message)
	}
	for _, volume := range foreseen.StrandedVolumes {
		vm.warn(WarningLastNodeForVolume, false, fmt.Sprintf(
			"This is the last node that can use volume %s. Its Machine does not give a replacement the labels that the volume needs", volume))
	}
	for _, w := range foreseen.Workloads {
		for _, effect := range w.Effects {
			vm.harms = vm.harms || effect.Type.Harms()
			vm.NeedsPerson = vm.NeedsPerson || effect.NeedsPerson
			if effect.Reason != "" && effect.Reason != vm.Reason {
				vm.Warnings = append(vm.Warnings, Warning{Reason: effect.Reason, Message: effect.Message, NeedsPerson: effect.NeedsPerson, ofWorkload: true})
			}
		}
	}
}

func (r *Report) addWorkload(vm *VM, foreseen forecast.Workload) {
	i := slices.IndexFunc(r.Workloads, func(w *Workload) bool { return w.Tenant == vm.Tenant && w.ref() == foreseen.Ref })
	if i < 0 {
		i = len(r.Workloads)
		r.Workloads = append(r.Workloads, &Workload{Tenant: vm.Tenant, Kind: foreseen.Kind, Namespace: foreseen.Namespace, Name: foreseen.Name})
	}
	w := r.Workloads[i]
	w.Pods, w.Replicas, w.VMIs = w.Pods+foreseen.Pods, max(w.Replicas, foreseen.Replicas), append(w.VMIs, vm.VMI)
	for _, effect := range foreseen.Effects {
		if !slices.Contains(w.Effects, effect) {
			w.Effects = append(w.Effects, effect)
		}
	}
	slices.SortStableFunc(w.Effects, compareEffects)
	// That a workload moves is worth saying only if there is nothing else to say.
	if len(w.Effects) > 1 {
		w.Effects = slices.DeleteFunc(w.Effects, func(effect forecast.Effect) bool { return effect.Message == "" })
	}
}
