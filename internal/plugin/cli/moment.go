package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/internal/plugin/output"
)

var errNoMoment = errors.New("use a duration such as 30min, 4h or 1d, or a time such as 06:00, '2027-01-09 06:00' or 2027-01-09T04:00:00Z")

// AddDeadline adds --deadline. The deadline stays nil unless it is given.
func AddDeadline(cmd *cobra.Command, deadline **metav1.Time, usage string) {
	AddFutureTime(cmd, "deadline", deadline, usage)
}

// AddFutureTime adds a flag that takes a duration from now, or a time.
func AddFutureTime(cmd *cobra.Command, name string, at **metav1.Time, usage string) {
	cmd.Flags().Var(&momentValue{at: at}, name, usage)
}

// SayMoments tells how each time on the command line was understood.
func SayMoments(cmd *cobra.Command, printer *output.Printer) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if m, isMoment := flag.Value.(*momentValue); isMoment {
			at := (*m.at).Time
			printer.Say(output.Faint.Text("Note:"), fmt.Sprintf("--%s is %s, %s.", flag.Name, output.Moment(at), output.Relative(at, m.typedAt)))
		}
	})
}

type momentValue struct {
	at      **metav1.Time
	typedAt time.Time
}

func (m *momentValue) Set(text string) (err error) {
	m.typedAt = time.Now()
	*m.at, err = parseFutureTime(text, m.typedAt)
	return err
}

func (*momentValue) String() string { return "" }

func (*momentValue) Type() string { return "time" }

// parseFutureTime refuses a time in the past, because a mistyped date would force every VM at once, or void a pause.
func parseFutureTime(text string, now time.Time) (*metav1.Time, error) {
	delay, err := ParseDuration(text)
	at := now.Add(delay)
	if errors.Is(err, errNoDuration) {
		at, err = parseTime(strings.TrimSpace(text), now)
	}
	switch {
	case err != nil:
		return nil, err
	case !at.After(now):
		return nil, fmt.Errorf("it is %s, and must be in the future; the soonest is 1s", output.Moment(at))
	default:
		// Annotations store whole seconds, so round up.
		return new(metav1.NewTime(at.Add(time.Second - 1).Truncate(time.Second))), nil
	}
}

// parseTime takes a time without a zone to be in that of now, and a time of day to be the next such.
func parseTime(text string, now time.Time) (time.Time, error) {
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, nil
	}
	if rest, found := strings.CutSuffix(strings.ToUpper(text), "UTC"); found {
		text, now = strings.TrimSpace(rest), now.UTC()
	}
	for _, clock := range []string{"15:04", time.TimeOnly} {
		if at, err := time.ParseInLocation(time.DateOnly+" "+clock, strings.Replace(text, "T", " ", 1), now.Location()); err == nil {
			return at, nil
		}
		if at, err := time.Parse(clock, text); err == nil {
			return nextTimeOfDay(at, now), nil
		}
	}
	return time.Time{}, errNoMoment
}

func nextTimeOfDay(clock, now time.Time) time.Time {
	for day := now.Day(); ; day++ {
		if at := time.Date(now.Year(), now.Month(), day, clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location()); at.After(now) {
			return at
		}
	}
}
