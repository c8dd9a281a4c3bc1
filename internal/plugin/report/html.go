package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/summary"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/plugin/output"
	"github.com/evacuator/evacuator/internal/plugin/render"
	"github.com/evacuator/evacuator/internal/process/version"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle template.CSS
)

const (
	// denseFrom is the number of hosts from which the timeline's rows are thin.
	denseFrom = 40
	// maxListed keeps the lists of trouble short enough to be read. The hosts' own sections have the rest.
	maxListed = 20
)

var styleClasses = map[output.Style]string{output.Good: "good", output.Warn: "warn", output.Bad: "bad"}

var meanings = map[v1alpha1.Outcome]string{
	v1alpha1.OutcomeMigrated:          "The VM was live-migrated, and kept running.",
	v1alpha1.OutcomeReplaced:          "The node was drained and deleted after its replacement was Ready.",
	v1alpha1.OutcomeDeleted:           "The node's Machine was deleted without waiting for a replacement.",
	v1alpha1.OutcomeRestarted:         "The VM was shut down, to start again on another host.",
	v1alpha1.OutcomeForced:            "The VM was still on the host at the deadline, which overrode its tenant's budgets.",
	v1alpha1.OutcomeCutOff:            "The VM was migrated, and its node lost its connection.",
	v1alpha1.OutcomeStopped:           "The drain shut the VM down, as its eviction strategy allows.",
	v1alpha1.OutcomeRemovedExternally: "Someone else removed the VM.",
}

// document is what page.html shows.
type document struct {
	*Report
	Style    template.CSS
	Version  string
	Timeline *timeline
	Dense    bool
	// LongestName sets the width of the first column, which all tables share.
	LongestName int
	// Troubled are the hosts that have failed, are held up, or were skipped.
	Troubled  shortList[*summary.Host]
	Disrupted shortList[disruption]
	Settings  []setting
}

// shortList has the first items of a list, and the number of the others.
type shortList[T any] struct {
	First []T
	More  int
}

func shorten[T any](items []T) shortList[T] {
	kept := min(len(items), maxListed)
	return shortList[T]{items[:kept], len(items) - kept}
}

type setting struct{ Name, Value string }

// writeHTML relies on html/template to keep text from becoming markup, and on the
// output.Printer to spell out control and invisible characters.
func (r *Report) writeHTML(printer io.Writer) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"count": output.Count, "length": render.Length, "seconds": render.Seconds, "blocker": render.Blocker, "explains": render.Explains,
		"tenant": tenantName, "reason": reasonName, "vm": vmName, "disrupts": summary.Disrupts, "dateTime": dateTime,
		"meaning":   func(outcome v1alpha1.Outcome) string { return meanings[outcome] },
		"hostClass": func(h *summary.Host) string { return styleClasses[render.HostStyle(h)] },
		"skipped":   describeSkipped,
		"percent":   func(value float64) string { return strconv.FormatFloat(value, 'f', 3, 64) + "%" },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	troubled := slices.DeleteFunc(slices.Clone(r.Hosts), func(h *summary.Host) bool { return render.HostStyle(h) < output.Warn && h.Skipped == nil })
	slices.SortStableFunc(troubled, func(a, b *summary.Host) int { return cmp.Compare(render.HostStyle(b), render.HostStyle(a)) })
	var text bytes.Buffer
	if err := page.Execute(&text, document{
		Report: r, Style: pageStyle, Version: version.String(), Timeline: newTimeline(r.Maintenance), Dense: len(r.Hosts) >= denseFrom,
		LongestName: r.longestName(), Troubled: shorten(troubled), Disrupted: shorten(r.disruptions()), Settings: settingsOf(&r.spec),
	}); err != nil {
		return err
	}
	_, err = printer.Write(text.Bytes())
	return err
}

// longestName counts characters, within bounds that leave room for the heading and for the other columns.
func (r *Report) longestName() int {
	longest := 15
	for _, h := range r.Hosts {
		longest = max(longest, len(h.Name))
	}
	for _, t := range r.Tenants {
		longest = max(longest, len(t.Namespace))
	}
	return min(longest, 32)
}

func describeSkipped(skipped *v1alpha1.SkippedAttempts) string {
	return fmt.Sprintf("Skipped %s, after %s of draining in all.", output.Count(int(skipped.Count), "time"), render.Seconds(int64(skipped.Seconds)))
}

// settingsOf leaves out what is not set.
func settingsOf(spec *v1alpha1.HostMaintenanceSpec) []setting {
	length := func(d *metav1.Duration) string {
		if d == nil {
			return ""
		}
		return render.Seconds(int64(d.Seconds()))
	}
	var startAt, maxUnavailable, job string
	if spec.StartAt != nil {
		startAt = dateTime(spec.StartAt.Time)
	}
	if spec.MaxUnavailable != nil {
		maxUnavailable = spec.MaxUnavailable.String()
	}
	if spec.Work.Job != nil {
		job = "in namespace " + string(spec.Work.Job.Namespace)
	}
	var windows []string
	for _, w := range spec.Windows {
		days := strings.Trim(fmt.Sprint(w.Days), "[]")
		windows = append(windows, fmt.Sprintf("%s from %s %s for %s", cmp.Or(days, "Daily"), w.Start, cmp.Or(w.TimeZone, "UTC"), length(&w.Duration)))
	}
	selector := metav1.FormatLabelSelector(&spec.HostSelector)
	if selector == "<none>" {
		selector = "every host"
	}
	return slices.DeleteFunc([]setting{
		{"hostSelector", phrase.Shorten(selector, 300)}, {"startAt", startAt}, {"windows", strings.Join(windows, "; ")},
		{"maxUnavailable", maxUnavailable}, {"maxFailures", strconv.Itoa(int(spec.MaxFailures))},
		{"drain.deadline", cmp.Or(length(spec.Drain.Deadline), "none")}, {"drain.skipAfter", length(spec.Drain.SkipAfter)},
		{"drain.force", strconv.FormatBool(spec.Drain.Force)}, {"drain.deleteEmptyDirData", strconv.FormatBool(spec.Drain.DeleteEmptyDirData)},
		{"work.doneWhen", string(spec.Work.Sign())}, {"work.job", job}, {"work.timeout", length(spec.Work.Timeout)},
	}, func(s setting) bool { return s.Value == "" })
}
