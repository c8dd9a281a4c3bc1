// Command tutorial starts the lab that docs/tutorial.md describes, and opens a
// shell whose kubectl points at it. Run it with make tutorial.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/controlplane"
	"github.com/evacuator/evacuator/test/lab/knob"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "tutorial:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	fmt.Println("Starting the lab.")
	plugin, err := harness.Binary(ctx, "kubectl-evacuator")
	if err != nil {
		return err
	}
	rig, err := harness.StartRig(ctx, "--log-format=Console")
	if err != nil {
		return err
	}
	defer rig.Stop()
	if err := createPool(ctx, rig); err != nil {
		return err
	}
	fmt.Println("The lab is ready. Follow docs/tutorial.md in this shell, and type exit to stop.")
	return runShell(ctx, rig, plugin)
}

// createPool puts three of a pool's four nodes on the first of two hosts.
func createPool(ctx context.Context, rig *harness.Rig) error {
	scenario := rig.Scenario("lab")
	hosts, err := scenario.AddHosts(ctx, 2)
	if err != nil {
		return err
	}
	pool, err := scenario.Pool("web").On(hosts[0], 3).On(hosts[1], 1).Create(ctx)
	if err != nil {
		return err
	}
	if _, err := pool.App("shop").Replicas(4).MinAvailable(3).Create(ctx); err != nil {
		return err
	}
	// A boot that takes a moment lets the reader see a replacement being awaited.
	return pool.SetKnob(ctx, knob.BootDelay, "3s")
}

func runShell(ctx context.Context, rig *harness.Rig, plugin string) error {
	kubectl, err := controlplane.Program("kubectl")
	if err != nil {
		return err
	}
	// The reader's startup files could point kubectl at a real cluster.
	shell := exec.CommandContext(ctx, "bash", "--noprofile", "--norc")
	shell.Stdin, shell.Stdout, shell.Stderr = os.Stdin, os.Stdout, os.Stderr
	shell.Env = append(os.Environ(),
		"PATH="+joinPaths(filepath.Dir(kubectl), filepath.Dir(plugin), os.Getenv("PATH")),
		"KUBECACHEDIR="+filepath.Join(rig.Lab.Dir, "kubectl-cache"),
		"KUBERC=off",
		"BASH_ENV=",
		"HISTFILE="+filepath.Join(rig.Lab.Dir, "history"),
		"KUBECONFIG="+joinPaths(string(rig.UserAdmin), string(rig.InfraAdmin)),
		"INFRA_KUBECONFIG="+string(rig.InfraAdmin),
		"MANAGER_LOG="+rig.ManagerLog(),
		"PS1=lab$ ",
	)
	err = shell.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return nil // A shell exits with the status of its last command.
	}
	return err
}

func joinPaths(paths ...string) string {
	return strings.Join(paths, string(filepath.ListSeparator))
}
