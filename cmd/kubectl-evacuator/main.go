// Command kubectl-evacuator is the kubectl plugin. See docs/plugin.md.
package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // The same auth providers as kubectl.
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evacuator/evacuator/internal/plugin"
)

func main() {
	// Discard the libraries' logs, which would print a server's text to the terminal unescaped.
	klog.SetLogger(logr.Discard())
	log.SetLogger(logr.Discard())

	args := os.Args[1:]
	if filepath.Base(os.Args[0]) == plugin.CompleterName {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the plugin at once.
	context.AfterFunc(ctx, stop)
	os.Exit(int(plugin.Run(ctx, args, os.Stdout, os.Stderr)))
}
