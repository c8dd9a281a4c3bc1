package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"text/tabwriter"
	"time"

	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/night"
)

const nightTimeout = 10 * time.Minute

func runNight(ctx context.Context) error {
	heading("Starting the lab")
	fmt.Println(fleetLab)
	site, err := night.Start(ctx, "")
	if err != nil {
		return err
	}
	defer site.Stop()
	ctx, cancel := context.WithTimeout(ctx, nightTimeout)
	defer cancel()
	introduce(site)

	heading("1. One command reboots every host")
	result, err := site.Measure(ctx, night.ByMaintenance, os.Stdout)
	if err != nil {
		return err
	}

	heading("2. The report")
	shell := &night.Shell{Site: site, Terminal: os.Stdout}
	if err := shell.Run(ctx, "kubectl evacuator report "+night.Name); err != nil {
		return err
	}
	page, err := savePage(ctx, shell)
	if err != nil {
		return err
	}

	heading("3. What the applications went through, as a watch of their pods saw it")
	err = errors.Join(printApps(site, result), checkServed(result))
	fmt.Printf("\nThe report with its timeline, for a change ticket: %s\n", page)
	return err
}

func introduce(site *night.Site) {
	fmt.Printf("\nThe hub is running. %d hosts need a reboot, and %d VMs are spread evenly over them:\n\n", len(site.Hosts), site.VMs())
	for _, t := range site.Tenants {
		fmt.Printf("  %s  %2d nodes, strategies: [%s]", t.Name, t.Nodes, t.Strategy)
		if t.PlainVMs > 0 {
			fmt.Printf(", and %d plain VMs that KubeVirt migrates", t.PlainVMs)
		}
		fmt.Println()
	}
	fmt.Printf(`
Each tenant runs %d Deployments of %d replicas and %d of a single pod, with no PodDisruptionBudget.
Its policy has maxUnavailable: 1 and surge: SingleReplica. A new node boots in %.0f s, a VM migrates
in %.0f s, and the Job in reboot.yaml takes its host down for %.0f s.
`, night.ReplicatedApps, night.Replicas, night.SingleApps, night.BootTime.Seconds(), night.MigrationTime.Seconds(), night.RebootTime.Seconds())
}

func savePage(ctx context.Context, shell *night.Shell) (string, error) {
	line := "kubectl evacuator report " + night.Name + " -o html"
	file := filepath.Join("bin", night.Name+".html")
	fmt.Printf("\n$ %s > %s\n", line, file)
	page, err := shell.Output(ctx, line)
	path, pathErr := harness.Path(file)
	if err := errors.Join(err, pathErr, os.MkdirAll(filepath.Dir(path), 0o750)); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, page, 0o600)
}

func printApps(site *night.Site, r *night.Result) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 4, ' ', 0)
	_, _ = fmt.Fprintln(table, "  APPLICATION\tSTRATEGY\tFEWEST READY PODS\tEVICTIONS\tTIME DOWN")
	for _, app := range r.Apps {
		_, _ = fmt.Fprintf(table, "  %s\t%s\t%d of %d\t%d\t%s\n",
			app.Name, app.Tenant.Strategy, app.FewestReady, app.Replicas, app.PodsLost(), result{WorkloadReport: app.WorkloadReport}.describeDowntime())
	}
	if err := table.Flush(); err != nil {
		return err
	}
	fmt.Printf(`
%d hosts were rebooted in %s, at most %d at a time. %d of %d applications were ever down.
%d VMs made %d moves: the %d on the first hosts had no finished host to go to.
`, len(r.Hosts), seconds(r.Length()), r.MostOut, len(r.EverDown()), len(r.Apps), site.VMs(), len(r.Moves), r.VMsOfFirstHosts())
	return nil
}

// checkServed fails if the night broke a promise to the tenants or to the admin.
func checkServed(r *night.Result) error {
	if down := r.EverDown(); len(down) > 0 {
		return fmt.Errorf("these applications were without a Ready pod: %v", down)
	}
	if r.MostOut > night.MaxUnavailable {
		return fmt.Errorf("%d hosts were out of service at once, and maxUnavailable is %d", r.MostOut, night.MaxUnavailable)
	}
	return nil
}
