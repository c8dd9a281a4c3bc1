package policy_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
)

const day = 24 * time.Hour

func opens(zone, start string, duration time.Duration, days ...v1alpha1.Weekday) v1alpha1.Window {
	return v1alpha1.Window{TimeZone: zone, Start: start, Duration: metav1.Duration{Duration: duration}, Days: days}
}

func TestNextOpen(t *testing.T) {
	const open = ""
	weekend := opens("Europe/Berlin", "02:30", time.Hour, "Sat", "Sun")
	for name, test := range map[string]struct {
		window    v1alpha1.Window
		now, next string
	}{
		"before the opening":            {weekend, "2027-01-09T02:29:59+01:00", "2027-01-09T02:30:00+01:00"},
		"at the opening":                {weekend, "2027-01-09T02:30:00+01:00", open},
		"at the close":                  {weekend, "2027-01-10T03:30:00+01:00", "2027-01-16T02:30:00+01:00"},
		"a skipped start moves on":      {weekend, "2027-03-28T01:00:00+01:00", "2027-03-28T03:30:00+02:00"},
		"and keeps its length":          {weekend, "2027-03-28T04:29:00+02:00", open},
		"a repeated start is the first": {weekend, "2027-10-31T01:00:00+02:00", "2027-10-31T02:30:00+02:00"},
		"and does not open again":       {weekend, "2027-10-31T02:30:00+01:00", "2027-11-06T02:30:00+01:00"},
		"across midnight":               {opens("", "22:00", 4*time.Hour, "Fri"), "2027-01-09T01:59:00Z", open},
		"the day is the zone's":         {opens("Pacific/Kiritimati", "1:00", time.Hour, "Sat"), "2027-01-08T00:00:00Z", "2027-01-09T01:00:00+14:00"},
		"a skipped midnight":            {opens("America/Havana", "00:00", time.Hour, "Sun"), "2025-03-08T12:00:00-05:00", "2025-03-09T01:00:00-04:00"},
		"a skipped half hour":           {opens("Australia/Lord_Howe", "02:15", time.Hour), "2025-10-05T01:00:00+10:30", "2025-10-05T02:45:00+11:00"},
		"a week, in one an hour longer": {opens("Europe/Berlin", "12:00", 7*day, "Mon"), "2027-11-01T11:30:00+01:00", "2027-11-01T12:00:00+01:00"},
		"longer than a week":            {opens("Europe/Berlin", "12:00", 30*day, "Mon"), "2027-11-01T11:30:00+01:00", open},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			now, err := time.Parse(time.RFC3339, test.now)
			g.Expect(err).NotTo(HaveOccurred())
			schedule, err := policy.ParseWindows([]v1alpha1.Window{test.window})
			g.Expect(err).NotTo(HaveOccurred())
			if test.next == open {
				test.next = test.now
			}
			// The offset matters too: people are shown the opening in the window's zone.
			g.Expect(schedule.NextOpen(now).Format(time.RFC3339)).To(Equal(test.next))
		})
	}
}

func TestNoWindowsAreAlwaysOpen(t *testing.T) {
	now := time.Now()
	NewWithT(t).Expect(policy.Schedule(nil).NextOpen(now)).To(Equal(now))
}

func TestParseWindowsNamesTheField(t *testing.T) {
	const unknown = " is not a known time zone; use an IANA name such as Europe/Berlin"
	for message, wrong := range map[string]v1alpha1.Window{
		`timeZone: "Europe/Belrin"` + unknown:            opens("Europe/Belrin", "02:00", time.Hour),
		`timeZone: "Europe"` + unknown:                   opens("Europe", "02:00", time.Hour),
		`timeZone: "+01:00"` + unknown:                   opens("+01:00", "02:00", time.Hour),
		`timeZone: "Local"` + unknown:                    opens("Local", "02:00", time.Hour),
		`start: "24:00" is not a time of day; use HH:MM`: opens("UTC", "24:00", time.Hour),
		`days: use Mon, Tue, Wed, Thu, Fri, Sat or Sun`:  opens("UTC", "02:00", time.Hour, "Saturday"),
	} {
		_, err := policy.ParseWindows([]v1alpha1.Window{opens("UTC", "02:00", time.Hour), wrong})
		NewWithT(t).Expect(err).To(MatchError("spec.windows[1]." + message))
	}
}

// Every offset and start below is a multiple of tick.
const tick = 15 * time.Minute

// changes are days on which a zone changed its offset, or has an odd one.
var changes = [][2]string{
	{"Europe/Berlin", "2025-03-30"}, {"Europe/Berlin", "2025-10-26"},
	{"America/Santiago", "2025-04-06"}, {"America/Santiago", "2025-09-07"}, // at midnight
	{"Australia/Lord_Howe", "2025-04-06"}, {"Australia/Lord_Howe", "2025-10-05"}, // by half an hour
	{"Antarctica/Troll", "2025-03-30"}, {"Antarctica/Troll", "2025-10-26"}, // by two hours
	{"America/Nuuk", "2025-03-30"}, {"Pacific/Chatham", "2025-09-28"},
	{"Pacific/Apia", "2011-12-30"}, // by a whole day
	{"Asia/Kathmandu", "2025-01-01"}, {"Pacific/Kiritimati", "2024-02-29"}, {"Etc/GMT+12", "2025-01-01"},
}

func TestNextOpenAgreesWithWatchingTheClock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		change := rapid.SampledFrom(changes).Draw(t, "change")
		around, err := time.Parse(time.DateOnly, change[1])
		g.Expect(err).NotTo(HaveOccurred())
		windows := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) v1alpha1.Window {
			start := fmt.Sprintf("%02d:%02d", rapid.SampledFrom([]int{0, 1, 2, 3, 12, 23}).Draw(t, "hour"), 15*rapid.IntRange(0, 3).Draw(t, "quarter"))
			duration := rapid.SampledFrom([]time.Duration{time.Minute, time.Hour, 5 * time.Hour, day, 7 * day, 7*day + time.Hour, 10 * day}).Draw(t, "duration")
			days := rapid.SliceOfN(rapid.SampledFrom([]v1alpha1.Weekday{"Sun", "Sat", "Fri", "Mon", "Wed"}), 0, 2).Draw(t, "days")
			return opens(change[0], start, duration, days...)
		}), 1, 2).Draw(t, "windows")
		schedule, err := policy.ParseWindows(windows)
		g.Expect(err).NotTo(HaveOccurred())

		var spans []span
		for _, w := range windows {
			spans = append(spans, watchClock(g, w, around.Add(-20*day), around.Add(20*day))...)
		}
		for now := around.Add(-8 * day); now.Before(around.Add(9 * day)); now = now.Add(2 * tick) {
			if got, want := schedule.NextOpen(now), firstOpen(spans, now); !got.Equal(want) {
				t.Fatalf("at %s it opens at %s, want %s", now, got.UTC(), want)
			}
		}
	})
}

type span struct{ from, to time.Time }

func firstOpen(spans []span, now time.Time) time.Time {
	var candidates []time.Time
	for _, s := range spans {
		if s.from.After(now) {
			candidates = append(candidates, s.from)
		} else if s.to.After(now) {
			return now
		}
	}
	return slices.MinFunc(candidates, time.Time.Compare)
}

// watchClock reads a wall clock every tick, and opens the window whenever it shows the start for the first time.
func watchClock(g Gomega, w v1alpha1.Window, from, to time.Time) []span {
	location, err := time.LoadLocation(w.TimeZone)
	g.Expect(err).NotTo(HaveOccurred())
	wall := func(t time.Time) time.Time {
		_, offset := t.In(location).Zone()
		return t.Add(time.Duration(offset) * time.Second)
	}
	var spans []span
	for now, latest := from, wall(from); now.Before(to); now = now.Add(tick) {
		// After a jump ahead, each skipped reading comes when it would have without the jump.
		for moment := now; latest.Before(wall(now)); moment = moment.Add(tick) {
			latest = latest.Add(tick)
			if latest.Format("15:04") == w.Start && (len(w.Days) == 0 || slices.Contains(w.Days, v1alpha1.Weekday(latest.Format("Mon")))) {
				opening := moment
				if latest.Equal(wall(now)) {
					opening = now
				}
				spans = append(spans, span{opening, opening.Add(w.Duration.Duration)})
			}
		}
	}
	return spans
}
