package watcher

import (
	"fmt"
	"testing"
	"time"

	kubevirtv1 "kubevirt.io/api/core/v1"
)

// cordonOnNotice returns a script that cordons this long after the start, under a day's notice.
func cordonOnNotice(deadline, onDeadline string, after time.Duration) func(*fakeRun) {
	return func(s *fakeRun) {
		s.editPolicy(fmt.Sprintf(`{"notice":"24h","deadline":%q,"onDeadline":%q}`, deadline, onDeadline))
		s.store("pool-a-1", `{}`)
		s.clock = s.clock.Add(after)
		s.cordon("pool-a")
	}
}

// forceAfterPause returns a script with a request whose deadline is 10 minutes after the start, a pause
// from the start, and the deletion of a pod. Both durations count from the start.
func forceAfterPause(pause, after time.Duration, shown string) func(*fakeRun) {
	return func(s *fakeRun) {
		s.deploy("pool-a")
		edit(s, &s.infra.VMIs, "pool-a", func(v *kubevirtv1.VirtualMachineInstance) {
			v.Annotations = map[string]string{RequestAnnotation: `{"deadline":"2027-01-09T04:10:00Z"}`}
		})
		edit(s, &s.user.Machines, "pool-a", func(m *Machine) { m.Annotations[PausedAnnotation] = "" })
		s.store("pool-a-1", `{"pausedSince":"2027-01-09T04:00:00Z","deadline":"2027-01-09T04:10:00Z"}`)
		edit(s, &s.user.Machines, "pool-a", func(m *Machine) { delete(m.Annotations, PausedAnnotation) })
		s.store("pool-a-1", fmt.Sprintf(`{"pausedMilliseconds":%d,"deadline":"2027-01-09T%s:00Z"}`, pause.Milliseconds(), shown))
		s.clock = s.clock.Add(after)
		s.call("delete", "pods", "shop-0", pinned, "")
	}
}

func TestDeadlines(t *testing.T) {
	const early, unforced = "within the notice period", "no forcing deadline"
	expectViolations(t, map[string]scriptedRun{
		"notice ends half way to a near deadline":    {cordonOnNotice("10m", "Force", 5*time.Minute), ""},
		"notice ends before half way":                {cordonOnNotice("10m", "Force", 4*time.Minute), early},
		"notice ends 15 minutes ahead of a far one":  {cordonOnNotice("2h", "Force", 105*time.Minute), ""},
		"notice ends 16 minutes ahead of a far one":  {cordonOnNotice("2h", "Force", 104*time.Minute), early},
		"notice ends at one that does not force":     {cordonOnNotice("10m", "Wait", 10*time.Minute), ""},
		"notice ends ahead of one that does not":     {cordonOnNotice("10m", "Wait", 9*time.Minute), early},
		"force on time, after a short pause":         {forceAfterPause(time.Minute, 10*time.Minute, "04:10"), ""},
		"force ahead of a request's deadline":        {forceAfterPause(time.Minute, 9*time.Minute, "04:10"), unforced},
		"force with the lead, after a long pause":    {forceAfterPause(20*time.Minute, 25*time.Minute, "04:25"), ""},
		"force without the lead, after a long pause": {forceAfterPause(20*time.Minute, 24*time.Minute, "04:25"), unforced},
		"a deadline postponed by more than the lead": {forceAfterPause(20*time.Minute, 26*time.Minute, "04:26"), "showed the deadline"},
		"a pause in the middle of a forced drain": {func(s *fakeRun) {
			forceAfterPause(time.Minute, 10*time.Minute, "04:10")(s)
			const forced = `"steps":[{"name":"Forced"}],"deadline":"2027-01-09T04:10:00Z"`
			s.store("pool-a-1", `{"pausedMilliseconds":60000,"pausedSince":"2027-01-09T04:11:00Z",`+forced+`}`)
			s.store("pool-a-1", `{"pausedMilliseconds":120000,`+forced+`}`)
		}, ""},
	})
}

func TestAForceMayRestOnAnEvacuationThatHasJustBeenDeleted(t *testing.T) {
	forceAfterDeletion := func(wait time.Duration) func(*fakeRun) {
		return func(s *fakeRun) {
			forceAfterPause(time.Minute, 10*time.Minute, "04:10")(s)
			s.user.Evacuations = nil
			s.tick()
			s.clock = s.clock.Add(wait)
			s.call("delete", "pods", "shop-0", pinned, "")
		}
	}
	expectViolations(t, map[string]scriptedRun{
		"a second later": {forceAfterDeletion(time.Second), ""},
		"a minute later": {forceAfterDeletion(time.Minute), "no forcing deadline"},
	})
}
