package main

import (
	"context"
	"errors"
	"flag"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers/maintenance"
	"github.com/evacuator/evacuator/internal/process/daemon"
)

const maintenanceRole = "config/rbac/hub/maintenance.yaml"

type maintenanceFlags struct {
	enabled, cancelOnUncordon bool
	namespace                 string
}

func (f *maintenanceFlags) bind(flags *flag.FlagSet) {
	flags.BoolVar(&f.enabled, "enable-maintenance", false, "Run HostMaintenances.")
	flags.StringVar(&f.namespace, "maintenance-namespace", "", "The only `namespace` in which a HostMaintenance may run Jobs. By default none may.")
	flags.BoolVar(&f.cancelOnUncordon, "cancel-on-uncordon", false, "Clear the marks on a host's VMs when someone uncordons it, as kured does when its drain times out.")
}

func (f *maintenanceFlags) validate() error {
	switch {
	case f.namespace == "":
		return nil
	case !f.enabled:
		return errors.New("--maintenance-namespace needs --enable-maintenance")
	default:
		return daemon.CheckNamespace("--maintenance-namespace", f.namespace)
	}
}

func (f *maintenanceFlags) add(ctx context.Context, mgr manager.Manager, hub *options) error {
	if f.enabled {
		if err := checkListable(ctx, mgr, &v1alpha1.HostMaintenanceList{}, "--enable-maintenance", "HostMaintenance", maintenanceRole); err != nil {
			return err
		}
		err := maintenance.Add(mgr, maintenance.Options{
			Shard: hub.selector, JobNamespace: f.namespace, DefaultEvictionStrategy: hub.DefaultEvictionStrategy, Paused: hub.Paused, DryRun: hub.DryRun,
		})
		if err != nil {
			return err
		}
	}
	if !f.enabled && !f.cancelOnUncordon {
		return nil
	}
	if err := checkListable(ctx, mgr, &corev1.NodeList{}, "the hub", "Node", maintenanceRole); err != nil || hub.DryRun {
		return err
	}
	return maintenance.AddMarks(ctx, mgr, maintenance.MarkOptions{CancelOnUncordon: f.cancelOnUncordon})
}
