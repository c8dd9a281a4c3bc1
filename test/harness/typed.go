package harness

import (
	"context"
	"os/exec"
	"strings"
)

// Typed prepares a command line as a user would type it, with no quoting. "kubectl evacuator" is the built plugin.
func (k Kubeconfig) Typed(ctx context.Context, line string) (*exec.Cmd, error) {
	if args, isPlugin := strings.CutPrefix(line, "kubectl evacuator "); isPlugin {
		plugin, err := Binary(ctx, "kubectl-evacuator")
		if err != nil {
			return nil, err
		}
		return k.Command(ctx, plugin, strings.Fields(args)...)
	}
	words := strings.Fields(line)
	return k.Command(ctx, words[0], words[1:]...)
}

// RunTyped runs a command line as Typed prepares it. An error quotes its standard error.
func (k Kubeconfig) RunTyped(ctx context.Context, line string) error {
	cmd, err := k.Typed(ctx, line)
	if err == nil {
		_, err = output(cmd)
	}
	return err
}
