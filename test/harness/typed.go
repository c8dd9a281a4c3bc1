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
