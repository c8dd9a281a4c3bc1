package cli

import (
	"testing"
	"time"
	_ "time/tzdata"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

func TestDurationsAsPeopleTypeThem(t *testing.T) {
	g := NewWithT(t)
	for text, want := range map[string]time.Duration{
		"0": 0, "90m": 90 * time.Minute, "1d": 24 * time.Hour, "1.5d": 36 * time.Hour, "4H": 4 * time.Hour, "30min": 30 * time.Minute, "30MIN": 30 * time.Minute,
		"1H30M": 90 * time.Minute, "1 day 6 hours": 30 * time.Hour, "2w": 14 * 24 * time.Hour, "500MS": 500 * time.Millisecond, "-1d": -24 * time.Hour,
	} {
		g.Expect(ParseDuration(text)).To(Equal(want), text)
	}
	for _, text := range []string{"", "4", "h", "1h30", "1,5h", "1.2.3h", "1mo", "1y", "in 4h", "4h-1m", "200000d", "100000d 100000d"} {
		g.Expect(ParseDuration(text)).Error().To(MatchError(errNoDuration), text)
	}
	for _, text := range []string{"1M", "1 M", "1M2d"} {
		g.Expect(ParseDuration(text)).Error().To(MatchError(errMonthsOrMinutes), text)
	}
}

func TestADurationMeansWhatItDoesInGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length := time.Duration(rapid.Int64Range(-1<<62, 1<<62).Draw(t, "length"))
		// The space keeps time.ParseDuration from taking the whole text.
		NewWithT(t).Expect(ParseDuration(length.String() + " ")).To(Equal(length))
	})
}

func TestTimesAsPeopleTypeThem(t *testing.T) {
	g := NewWithT(t)
	berlin, err := time.LoadLocation("Europe/Berlin")
	g.Expect(err).NotTo(HaveOccurred())
	// The clocks go forward in this night.
	now := time.Date(2027, 3, 27, 22, 0, 0, 1, berlin)
	for text, want := range map[string]string{
		"1d": "2027-03-28T21:00:01Z", "23:30": "2027-03-27T22:30:00Z", "06:00": "2027-03-28T04:00:00Z", "6:00": "2027-03-28T04:00:00Z",
		"22:00": "2027-03-28T20:00:00Z", "21:30 utc": "2027-03-27T21:30:00Z", "2027-12-28 06:00": "2027-12-28T05:00:00Z",
		"2027-12-28T06:00:30": "2027-12-28T05:00:30Z", "2027-12-28 06:00 UTC": "2027-12-28T06:00:00Z", "2027-12-28T06:00:00-05:00": "2027-12-28T11:00:00Z",
	} {
		at, err := parseFutureTime(text, now)
		g.Expect(err).NotTo(HaveOccurred(), text)
		g.Expect(at.UTC().Format(time.RFC3339)).To(Equal(want), text)
	}
	for text, problem := range map[string]string{
		"2027-03-27 06:00": "it is Sat 2027-03-27 06:00:00 CET (+01:00), and must be in the future", "1M": "months or minutes",
		"2027-12-28": "such as 06:00", "25:00": "such as 06:00", "06:00 EST": "such as 06:00", "2027-02-30 06:00": "such as 06:00",
	} {
		g.Expect(parseFutureTime(text, now)).Error().To(MatchError(ContainSubstring(problem)), text)
	}
}

func TestHostsAsPeopleTypeThem(t *testing.T) {
	g := NewWithT(t)
	for _, text := range []string{"eu-1", "EU-1", "node/eu-1", "nodes/eu-1", "no/eu-1", "Node/Eu-1"} {
		g.Expect(Host([]string{text})).To(Equal("eu-1"), text)
	}
	hosts := []string{"host-1", "host-2", "host-3", "host-4", "gpu-7.example.com", "gpu-7.example.com"}
	for typed, want := range map[string][]string{
		"host1": {"host-1"}, "hots-2": {"host-2"}, "gpu-7": {"gpu-7.example.com"}, "host-9": nil, "storage": nil,
	} {
		g.Expect(closest(typed, hosts)).To(Equal(want), typed)
	}
}
