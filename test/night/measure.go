package night

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
)

// Result is a night as watches of hosts, VMIs and pods showed it. Nothing in it comes from Evacuator's own status.
type Result struct {
	Commands int
	// Began is when the first command was started.
	Began time.Time
	// Hosts are in the order in which they were cordoned.
	Hosts []*Outage
	// MostOut is the highest number of hosts that were cordoned or not Ready at once.
	MostOut int
	Moves   []Move
	Apps    []App
}

// App is what one Deployment went through.
type App struct {
	Name     string
	Tenant   *Tenant
	Replicas int
	harness.WorkloadReport
}

// Measure reboots all hosts by the method, and waits until the tenants are whole again.
func (s *Site) Measure(ctx context.Context, method Method, terminal io.Writer) (*Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	infra, hosts, vms := s.Tenants[0].Infra, &hostRecorder{}, &moveRecorder{tenants: s.Tenants}
	hostWatch, hostErr := harness.Follow(ctx, infra, &corev1.NodeList{}, hosts.see, client.MatchingLabels{"rack": rack})
	vmWatch, vmErr := harness.Follow(ctx, infra, &kubevirtv1.VirtualMachineInstanceList{}, vms.see)
	if err := errors.Join(hostErr, vmErr); err != nil {
		return nil, err
	}
	watchers := map[*Tenant]*harness.Watcher{}
	for _, t := range s.Tenants {
		own := client.MatchingLabels{fixture.ScenarioLabel: t.Name}
		var err error
		if watchers[t], err = harness.Watch(ctx, t.User, harness.Subject{Pods: own, VMIs: own, Infra: infra}); err != nil {
			return nil, err
		}
	}

	result, shell := &Result{Began: time.Now()}, &Shell{Site: s, Terminal: terminal}
	if err := method(ctx, shell); err != nil {
		return nil, err
	}

	for _, t := range s.Tenants {
		apps, err := t.appsSeenBy(ctx, watchers[t])
		if err != nil {
			return nil, err
		}
		result.Apps = append(result.Apps, apps...)
	}
	// The hub lifts the last cordon just after it has said that it is done.
	for _, host := range s.Hosts {
		if err := s.Tenants[0].WaitHostUsable(ctx, host); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(hostWatch.Stop(ctx), vmWatch.Stop(ctx)); err != nil {
		return nil, err
	}
	result.Commands, result.Hosts, result.MostOut, result.Moves = shell.commands, hosts.outages, hosts.mostOut, vms.moves
	return result, result.checkComplete(s.Hosts)
}

func (t *Tenant) appsSeenBy(ctx context.Context, watcher *harness.Watcher) ([]App, error) {
	if err := t.awaitWhole(ctx); err != nil {
		return nil, err
	}
	report, err := watcher.Report(ctx)
	if err != nil {
		return nil, err
	}
	var apps []App
	for _, app := range t.apps {
		seen, found := report.Workloads[app.Name]
		if !found {
			return nil, fmt.Errorf("the watcher saw no pod of %s", app.Name)
		}
		apps = append(apps, App{Name: app.Name, Tenant: t, Replicas: app.replicas, WorkloadReport: seen})
	}
	return apps, nil
}

// checkComplete fails unless each host was rebooted once, while it was cordoned and empty. No figure means anything otherwise.
func (r *Result) checkComplete(hosts []string) error {
	for _, host := range hosts {
		if count := harness.Count(r.Hosts, func(o *Outage) bool { return o.Host == host && o.Rebooted }); count != 1 {
			return fmt.Errorf("host %s was cordoned and rebooted %d times, and not once", host, count)
		}
	}
	for _, outage := range r.Hosts {
		if outage.Rebooted && r.EmptyAt(outage).After(outage.DownAt) {
			return fmt.Errorf("host %s went down with a VM on it", outage.Host)
		}
	}
	return nil
}

// EmptyAt returns when the last VM left during the outage.
func (r *Result) EmptyAt(outage *Outage) time.Time {
	last := outage.CordonedAt
	for _, move := range r.Moves {
		if move.From == outage.Host && move.At.After(last) && move.At.Before(outage.BackAt) {
			last = move.At
		}
	}
	return last
}

// Length is the time from the first command until the last host was back in service.
func (r *Result) Length() time.Duration {
	return slices.MaxFunc(r.Hosts, byReturn).BackAt.Sub(r.Began)
}

func byReturn(a, b *Outage) int { return a.BackAt.Compare(b.BackAt) }

// VMsOfFirstHosts counts the VMs that began the night on a host that was cordoned before any had come
// back. They have no finished host to go to, and so must move twice.
func (r *Result) VMsOfFirstHosts() int {
	firstReturn := slices.MinFunc(r.Hosts, byReturn).BackAt
	return harness.Count(r.Moves, func(move Move) bool {
		return move.First && slices.ContainsFunc(r.Hosts, func(o *Outage) bool { return o.Host == move.From && o.CordonedAt.Before(firstReturn) })
	})
}

// MostEvictionsOfAnOnlyPod returns the most pods that one Deployment of one replica lost.
func (r *Result) MostEvictionsOfAnOnlyPod() (most int) {
	for _, app := range r.Apps {
		if app.Replicas == 1 {
			most = max(most, app.PodsLost())
		}
	}
	return most
}

// EverDown returns the applications that were without a Ready pod at some moment.
func (r *Result) EverDown() (names []string) {
	for _, app := range r.Apps {
		if app.FewestReady == 0 {
			names = append(names, app.Name)
		}
	}
	return names
}

// PodsLost counts the pods that were evicted, or that ended in any other way.
func (a *App) PodsLost() int {
	return harness.Count(a.Pods, func(pod harness.PodHistory) bool { return !pod.DeletedAt.IsZero() || !pod.EndedAt.IsZero() })
}
