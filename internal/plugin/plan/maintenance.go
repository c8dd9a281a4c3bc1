package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/claim"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/hostdrain"
	"github.com/evacuator/evacuator/internal/maintenance/order"
	"github.com/evacuator/evacuator/internal/maintenance/room"
	"github.com/evacuator/evacuator/internal/plugin/cli"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/process/access"
)

// checksAtOnce bounds the hosts whose pods are read at the same time.
const checksAtOnce = 8

// runMaintenance plans several hosts. Their order is the hub's own order.Forecast, and each host is assessed as in a plan of its own.
func runMaintenance(ctx context.Context, env *cli.Env, opts options) error {
	if env.Namespace() != "" {
		return exit.Errorf(exit.Usage, "a maintenance empties whole hosts, not one namespace; leave out --infra-namespace")
	}
	ctx, stopCaches := context.WithCancel(ctx)
	defer stopCaches()
	clusters := env.Both(ctx)
	if clusters.Infra == nil {
		return cmp.Or(clusters.Failure(), clusters.InfraErr)
	}
	// The planner's report has the VMs of all hosts, so that each user cluster is read once.
	p := &planner{options: opts, flags: &env.Flags, infra: clusters.Infra, report: &Report{now: time.Now()}, hostReports: map[string]*Report{}}
	maintenance, err := p.forecast(ctx)
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w; ask for the ClusterRole %s", err, connect.InfraViewer)
	} else if err != nil {
		return err
	}
	tenantErr := p.planTenants(ctx, clusters)
	for _, h := range maintenance.Hosts {
		h.Plan.finish()
		for _, note := range h.Plan.Notes {
			p.report.note(note)
		}
		h.Plan.Notes, h.NeedsPerson = nil, h.Round == 0 || h.Plan.needingPerson() > 0
	}
	p.report.noteLimits()
	p.report.note("Each host is assessed with the VMs that it has now, as if it began now. The order changes if hosts take unequally long. For a host's details, run kubectl evacuator plan HOST.")
	maintenance.Notes = p.report.Notes
	return cmp.Or(env.Out.Report(opts.format, maintenance), tenantErr, maintenance.exitError())
}

// forecast works out all that the infra cluster alone can tell.
func (p *planner) forecast(ctx context.Context) (*Maintenance, error) {
	cluster, err := room.Read(ctx, p.infra.Clientset, room.Scope{}, room.Options{DefaultStrategy: p.DefaultEvictionStrategy, IgnoredTaints: order.SteeringTaints})
	if err != nil {
		return nil, err
	}
	hosts, err := p.hosts.Among(cluster.Hosts())
	if err != nil {
		return nil, err
	}
	in := order.Input{Cluster: cluster, MaxUnavailable: order.MaxUnavailable(p.maxUnavailable, len(hosts)), Now: p.report.now}
	if in.Obstacles, err = p.undrainable(ctx, hosts); err != nil {
		return nil, err
	}
	for i := range hosts {
		name := hosts[i].Name
		in.Hosts = append(in.Hosts, v1alpha1.HostStatus{Name: name, Phase: v1alpha1.HostPending})
		p.hostReports[name] = &Report{Host: name, VMs: []*VM{}, now: p.report.now}
		if c := claim.Of(&hosts[i]); c != nil {
			p.report.note(fmt.Sprintf("HostMaintenance %s is at work on some of the hosts. This plan takes their cordons to last.", c.Name))
		}
	}
	if err := p.readVMIs(ctx); err != nil {
		return nil, err
	}
	for i := range p.vmis {
		if v, report := &p.vmis[i], p.hostReports[p.vmis[i].Host]; report != nil && host.Occupies(v, v.Host) {
			vm := p.fromInfra(v)
			report.VMs, p.report.VMs = append(report.VMs, vm), append(p.report.VMs, vm)
		}
	}

	m := &Maintenance{MaxUnavailable: in.MaxUnavailable, VMs: len(p.report.VMs)}
	for _, step := range order.Forecast(in) {
		h := &MaintainedHost{Name: step.Host, Round: step.Round, Reason: step.Obstacle.Reason, Message: step.Obstacle.Message, Plan: p.hostReports[step.Host]}
		if step.Moves != nil {
			h.Moves, h.Plan.Room = len(step.Moves.VMs), step.Moves
			for _, vm := range h.Plan.VMs {
				fit := step.Moves.VMs[client.ObjectKeyFromObject(vm.vmi)]
				vm.Size, vm.migrationProblem = fit.Size, fit.MigrationProblem
			}
		}
		m.Hosts, m.Rounds, m.Moves = append(m.Hosts, h), max(m.Rounds, h.Round), m.Moves+h.Moves
	}
	return m, nil
}

// undrainable makes the check that the hub makes before it begins a host.
func (p *planner) undrainable(ctx context.Context, hosts []corev1.Node) (map[string]order.Obstacle, error) {
	// Without this right, kubectl's rules would refuse the pod of every DaemonSet.
	missing, err := p.infra.Rights.Missing(ctx, []access.Right{{Verb: "get", Group: "apps", Resource: "daemonsets"}})
	if err != nil {
		return nil, err
	}
	obstacles := map[string]order.Obstacle{}
	if len(missing) > 0 {
		p.report.note("Whether a host has a pod that cannot be evicted is not known: that needs the right to get DaemonSets, as in this release's ClusterRole " + connect.InfraViewer + ".")
		return obstacles, nil
	}
	results := make([]error, len(hosts))
	var checks errgroup.Group
	checks.SetLimit(checksAtOnce)
	for i := range hosts {
		checks.Go(func() error {
			drainer := hostdrain.Drainer{Infra: p.infra.Clients(), Clock: clock.RealClock{}, Options: hostdrain.Options{
				Host: hosts[i].Name, DefaultStrategy: p.DefaultEvictionStrategy, Force: p.force, DeleteEmptyDirData: p.deleteEmptyDirData, IgnoreDaemonSets: true,
			}}
			err := drainer.Check(ctx)
			if _, blocked := errors.AsType[*hostdrain.BlockedError](err); blocked {
				results[i], err = err, nil
			}
			return err
		})
	}
	err = checks.Wait()
	for i, blocked := range results {
		if blocked != nil {
			obstacles[hosts[i].Name] = order.Obstacle{Reason: v1alpha1.MaintenanceReasonUndrainable, Message: "The host cannot be drained: " + blocked.Error()}
		}
	}
	return obstacles, err
}
