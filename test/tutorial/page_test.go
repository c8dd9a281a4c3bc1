package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// step is an sh block of the page, with the text block that follows it, if any.
type step struct {
	commands, output string
}

var stepPattern = regexp.MustCompile("(?s)```sh\n(.*?)\n```(?:\n\n```text\n(.*?)\n```)?")

func parseSteps(page string) []step {
	var steps []step
	for _, match := range stepPattern.FindAllStringSubmatch(page, -1) {
		steps = append(steps, step{commands: match[1], output: match[2]})
	}
	return steps
}

var readCommand = regexp.MustCompile(`^kubectl (get|evacuator (status|plan)) .*$`)

// onlyReads reports whether the step is safe to repeat.
func (s step) onlyReads() bool {
	return readCommand.MatchString(s.commands)
}

// missingLines returns the lines that the page shows and the actual output lacks.
// Rows are sorted by random names, so order does not count, but each actual line
// matches only once. In the page, "…" stands for any text.
func missingLines(shown, actual string) []string {
	var missing []string
	unmatched := lines(actual)
	for _, line := range lines(shown) {
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*") + "$")
		if i := slices.IndexFunc(unmatched, pattern.MatchString); i >= 0 {
			unmatched = slices.Delete(unmatched, i, i+1)
		} else {
			missing = append(missing, line)
		}
	}
	return missing
}

// lines returns the lines that are not blank, without the padding of their columns.
func lines(text string) []string {
	var result []string
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 {
			result = append(result, strings.Join(words, " "))
		}
	}
	return result
}

func TestShownOutputIsComparedLineByLine(t *testing.T) {
	for name, c := range map[string]struct {
		shown, actual string
		missing       []string
	}{
		"padding, order and extra lines do not count": {shown: "a  1\n\nb 2", actual: "head\nb   2\na 1\n"},
		"an ellipsis stands for any text":             {shown: "web-… Ready", actual: "web-x7 Ready"},
		"a line must match whole":                     {shown: "web Ready", actual: "web Ready,SchedulingDisabled", missing: []string{"web Ready"}},
		"a row that is shown twice must occur twice":  {shown: "web-…\nweb-…", actual: "web-1", missing: []string{"web-…"}},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(missingLines(c.shown, c.actual)).To(Equal(c.missing))
		})
	}
}
