package maintain

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/plugin/cli"
)

var signs = []string{string(v1alpha1.DoneWhenAnnotated), string(v1alpha1.DoneWhenRebooted), string(v1alpha1.DoneWhenJobComplete)}

// specFlags are the flags that set a field of the spec. A field whose flag is not given is left to the CRD's default.
type specFlags struct {
	spec                  v1alpha1.HostMaintenanceSpec
	jobFile, jobNamespace string
	flags                 *pflag.FlagSet
}

func (s *specFlags) addTo(cmd *cobra.Command) {
	flags, spec := cmd.Flags(), &s.spec
	s.flags = flags
	cli.AddFutureTime(cmd, "start-at", &spec.StartAt, "Begin after a duration, or at a `time` such as 06:00; tenants are told at once")
	cli.AddMaxUnavailable(cmd, &spec.MaxUnavailable)
	flags.Int32Var(&spec.MaxFailures, "max-failures", 0, "Begin no further host once more than this `number` have failed")
	flags.Func("deadline", "Force a host's evacuations after it has drained for this `duration` (default: never)", durationInto(&spec.Drain.Deadline))
	flags.Func("skip-after", "Come back later to a host that has waited this `duration` for a person or a pause (default 30m)", durationInto(&spec.Drain.SkipAfter))
	flags.BoolVar(&spec.Drain.Force, "force", false, "Evict pods that no controller will recreate; this does not force any evacuation")
	flags.BoolVar(&spec.Drain.DeleteEmptyDirData, "delete-emptydir-data", false, "Evict pods whose emptyDir data is then lost, such as that of a VM that gets shut down")
	flags.Func("done-when", "The `sign` that a host's work is done: Annotated, Rebooted or JobComplete (default: JobComplete with --job, else Annotated)", func(text string) error {
		i := slices.IndexFunc(signs, func(sign string) bool { return strings.EqualFold(sign, text) })
		if i < 0 {
			return errors.New("use Annotated, Rebooted or JobComplete")
		}
		spec.Work.DoneWhen = v1alpha1.DoneWhen(signs[i])
		return nil
	})
	cli.CompleteFlag(cmd, "done-when", cobra.FixedCompletions(signs, cobra.ShellCompDirectiveNoFileComp))
	flags.Func("work-timeout", "Fail an empty host that is not done and back after this `duration` (default 1h)", durationInto(&spec.Work.Timeout))
	flags.StringVar(&s.jobFile, "job", "", "Run the Job in this manifest `file` on each empty host")
	flags.StringVar(&s.jobNamespace, "job-namespace", "", "The Job's `namespace`, which must be the hub's --maintenance-namespace (default: the manifest's)")
}

func durationInto(field **metav1.Duration) func(string) error {
	return func(text string) error {
		length, err := cli.ParseDuration(text)
		if err == nil && length <= 0 {
			err = errors.New("use a positive duration")
		}
		*field = &metav1.Duration{Duration: length}
		return err
	}
}

func (s *specFlags) readJob() (err error) {
	// An empty --job is most likely a shell variable that is not set.
	switch given := s.flags.Changed("job"); {
	case given:
		s.spec.Work.Job, err = readJob(s.jobFile, s.jobNamespace)
		return err
	case s.jobNamespace != "":
		return errors.New("--job-namespace needs --job")
	default:
		return nil
	}
}

// differences names the flags that were given and that the existing spec does not follow.
func (s *specFlags) differences(existing *v1alpha1.HostMaintenanceSpec) []string {
	wanted, equal := &s.spec, equality.Semantic.DeepEqual
	var names []string
	for name, same := range map[string]bool{
		"start-at":             wanted.StartAt.Equal(existing.StartAt),
		"max-unavailable":      equal(wanted.MaxUnavailable, existing.MaxUnavailable),
		"max-failures":         wanted.MaxFailures == existing.MaxFailures,
		"deadline":             equal(wanted.Drain.Deadline, existing.Drain.Deadline),
		"skip-after":           equal(wanted.Drain.SkipAfter, existing.Drain.SkipAfter),
		"force":                wanted.Drain.Force == existing.Drain.Force,
		"delete-emptydir-data": wanted.Drain.DeleteEmptyDirData == existing.Drain.DeleteEmptyDirData,
		"done-when":            wanted.Work.Sign() == existing.Work.Sign(),
		"work-timeout":         equal(wanted.Work.Timeout, existing.Work.Timeout),
		"job":                  sameJob(wanted.Work.Job, existing.Work.Job),
	} {
		if s.flags.Changed(name) && !same {
			names = append(names, "--"+name)
		}
	}
	slices.Sort(names)
	return names
}
