package cli

import (
	"errors"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

var (
	durationForm = regexp.MustCompile(`^[-+]?(?:[\d.]+ *\pL+ *)+$`)
	durationPart = regexp.MustCompile(`([\d.]+) *(\pL+)`)
	// Elsewhere 1M is a month, and a deadline of one minute would force every VM.
	monthsOrMinutes = regexp.MustCompile(`^[-+]?[\d.]+ *M(?:\PL|$)`)

	errNoDuration      = errors.New("use a duration such as 30min, 4h or 1d")
	errMonthsOrMinutes = errors.New("a capital M may mean months or minutes; use m for minutes, or d for days")
)

// unit is a multiple of one that time.ParseDuration knows.
type unit struct {
	base  string
	times int64
}

func unitOf(word string) unit {
	switch word = strings.ToLower(word); word {
	case "w", "week", "weeks":
		return unit{"h", 7 * 24}
	case "d", "day", "days":
		return unit{"h", 24}
	case "hr", "hrs", "hour", "hours":
		return unit{"h", 1}
	case "min", "mins", "minute", "minutes":
		return unit{"m", 1}
	case "sec", "secs", "second", "seconds":
		return unit{"s", 1}
	default:
		return unit{word, 1}
	}
}

// ParseDuration takes what time.ParseDuration does, and days, weeks, words for units, capitals and spaces.
func ParseDuration(text string) (time.Duration, error) {
	if length, err := time.ParseDuration(text); err == nil {
		return length, nil
	}
	switch text = strings.TrimSpace(text); {
	case !durationForm.MatchString(text):
		return 0, errNoDuration
	case monthsOrMinutes.MatchString(text):
		return 0, errMonthsOrMinutes
	}
	var sum time.Duration
	for _, part := range durationPart.FindAllStringSubmatch(text, -1) {
		u := unitOf(part[2])
		length, err := time.ParseDuration(part[1] + u.base)
		if err != nil || int64(length) > int64(math.MaxInt64-sum)/u.times {
			return 0, errNoDuration
		}
		sum += time.Duration(int64(length) * u.times)
	}
	if strings.HasPrefix(text, "-") {
		return -sum, nil
	}
	return sum, nil
}

// DurationVar adds a flag that takes what ParseDuration does. Its default is the duration's present value.
func DurationVar(flags *pflag.FlagSet, length *time.Duration, name, usage string) {
	flags.Var((*durationValue)(length), name, usage)
}

type durationValue time.Duration

func (d *durationValue) Set(text string) error {
	length, err := ParseDuration(text)
	*d = durationValue(length)
	return err
}

// String returns "0" for zero, which pflag then leaves out of the help.
func (d *durationValue) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

func (*durationValue) Type() string { return "duration" }
