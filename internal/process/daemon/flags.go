package daemon

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"net"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/internal/kubevirt/eviction"
	"github.com/evacuator/evacuator/internal/process/logging"
)

// Off is the listen address that turns a server off.
const Off = "0"

// Flags are the flags that the manager and the hub share.
type Flags struct {
	// Each program copies these into the fields of the same names in controllers.Options.
	DefaultEvictionStrategy kubevirtv1.EvictionStrategy
	DryRun, RequirePolicy   bool
	MaxDelay, Retention     time.Duration
	HookNamespaces          []string

	SeedKubeconfig                string
	MetricsAddress, HealthAddress string
	Paused, LogDebug, Version     bool
	LogFormat                     logging.Format
}

// Common implements Program.
func (f *Flags) Common() *Flags { return f }

// Bind defines the flags. The caller passes controllers.DefaultRetention, which this package may not import.
func (f *Flags) Bind(flags *flag.FlagSet, defaultRetention time.Duration) {
	flags.StringVar(&f.SeedKubeconfig, "seed-kubeconfig", "", "The kubeconfig `file` of a KKP seed. With it, evacuations also wait while the KKP Cluster is paused or missing.")
	flags.Func("default-eviction-strategy", "The infra cluster's default `strategy`, for VMIs that have none: External, LiveMigrate, LiveMigrateIfPossible or None.", eviction.Into(&f.DefaultEvictionStrategy))
	flags.BoolVar(&f.DryRun, "dry-run", false, "Record what would happen, and change nothing else.")
	flags.DurationVar(&f.MaxDelay, "max-delay", 0, "Force an evacuation once it has lasted this `duration`. 0 means no limit.")
	flags.BoolVar(&f.RequirePolicy, "require-policy", false, "If no policy selects a node, wait instead of deleting its Machine at once.")
	flags.BoolVar(&f.Paused, "paused", false, "Pause all evacuations. Their status is still updated, and a cancelled one is still rolled back.")
	flags.DurationVar(&f.Retention, "retention", defaultRetention, "Keep finished Evacuations, and a hub's Commands, for this `duration`.")
	flags.Func("hook-namespaces", "The `namespaces` in which hooks may act, separated by commas. Without it, every hook fails.", AppendTo(&f.HookNamespaces))
	flags.StringVar(&f.MetricsAddress, "metrics-listen-address", "127.0.0.1:8085", "The `address` for /metrics. 0 turns it off.")
	flags.StringVar(&f.HealthAddress, "health-listen-address", "127.0.0.1:8086", "The `address` for /healthz and /readyz. 0 turns it off.")
	flags.BoolVar(&f.LogDebug, "log-debug", false, "Log in more detail.")
	f.LogFormat = logging.JSON
	flags.Var(&f.LogFormat, "log-format", "The log's `format`: JSON or Console.")
	flags.BoolVar(&f.Version, "version", false, "Print the version and exit.")
}

// AppendTo returns the setter of a flag that takes a comma-separated list, and may be repeated.
func AppendTo(items *[]string) func(string) error {
	return func(list string) error {
		*items = append(*items, strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })...)
		return nil
	}
}

// Validate returns an error for the first flag that is wrong.
func (f *Flags) Validate() error {
	switch {
	case f.MaxDelay < 0:
		return errors.New("--max-delay is negative; use a duration such as 2h, or 0 for no limit")
	case f.Retention <= 0:
		return errors.New("--retention is not positive; use a duration such as 24h")
	}
	errs := []error{CheckAddress("--metrics-listen-address", f.MetricsAddress), CheckAddress("--health-listen-address", f.HealthAddress)}
	for _, namespace := range f.HookNamespaces {
		errs = append(errs, CheckNamespace("--hook-namespaces", namespace))
	}
	return cmp.Or(errs...)
}

// CheckNamespace checks a flag that names a namespace.
func CheckNamespace(flagName, namespace string) error {
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return fmt.Errorf("%s %q is not a namespace's name; use up to 63 lower-case letters, digits and dashes", flagName, namespace)
	}
	return nil
}

// CheckAddress checks a flag that gives a listen address.
func CheckAddress(flagName, address string) error {
	if _, _, err := net.SplitHostPort(address); err != nil && address != Off {
		return fmt.Errorf("%s %q is not an address; use host:port, or 0 to turn it off", flagName, address)
	}
	return nil
}
