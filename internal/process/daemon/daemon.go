// Package daemon starts the manager and the hub. It parses their shared flags, sets up
// logging and probes, runs them under a supervisor, and picks the exit code.
package daemon

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/go-logr/logr"

	"github.com/evacuator/evacuator/internal/process/logging"
	"github.com/evacuator/evacuator/internal/process/version"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// Program is the manager or the hub: its options, and how it runs. An implementation embeds Flags.
type Program interface {
	Bind(*flag.FlagSet)
	Validate() error
	Run(context.Context, logr.Logger) error
	Common() *Flags
}

// Main runs the program and returns its exit code. The introduction is printed at the top of --help.
func Main(ctx context.Context, name, introduction string, program Program, args []string) int {
	flags, err := Parse(name, program, args)
	common := program.Common()
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Print(introduction, "\n\nFlags take one dash or two.\n")
		flags.SetOutput(os.Stdout)
		flags.PrintDefaults()
		return 0
	case err != nil:
		fmt.Fprintf(os.Stderr, "evacuator: %v (see --help)\n", err)
		return exitUsage
	case common.Version:
		fmt.Println("evacuator", version.String())
		return 0
	}
	log := logging.Setup(os.Stderr, common.LogFormat, common.LogDebug)
	tuneGarbageCollector(ctx, log, memlimit.FromCgroup)
	if err := program.Run(ctx, log); err != nil {
		fmt.Fprintf(os.Stderr, "evacuator: %v\n", err)
		return exitFailure
	}
	return 0
}

// Parse fills in the program's options and checks them.
func Parse(name string, program Program, args []string) (*flag.FlagSet, error) {
	flags := flag.NewFlagSet(name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	program.Bind(flags)
	switch err := flags.Parse(args); {
	case err != nil:
		return flags, explain(flags, err)
	case flags.NArg() > 0:
		return flags, fmt.Errorf("unexpected argument %q: the %s takes only flags, and a switch is turned off as --name=false", flags.Arg(0), name)
	case program.Common().Version:
		return flags, nil
	default:
		return flags, program.Validate()
	}
}

// explain replaces the flag package's bare "parse error" with an example of a valid value.
func explain(flags *flag.FlagSet, err error) error {
	message, bare := strings.CutSuffix(err.Error(), "parse error")
	if !bare {
		return err
	}
	fix := "use true or false"
	flags.VisitAll(func(f *flag.Flag) {
		if value, isGetter := f.Value.(flag.Getter); isGetter && strings.HasSuffix(message, " -"+f.Name+": ") {
			switch value.Get().(type) {
			case time.Duration:
				fix = "use a duration such as 90s, 15m or 48h"
			case int:
				fix = "use a whole number such as " + f.DefValue
			}
		}
	})
	return errors.New(message + fix)
}
