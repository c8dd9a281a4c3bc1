package monitoring

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

var (
	sampleLine    = regexp.MustCompile(`(?m)^((?:evacuator|leader_election)_\S+) (\S+)$`)
	selector      = regexp.MustCompile(`((?:evacuator|leader_election)_\w+)(\{[^}]*\})?`)
	labelMatcher  = regexp.MustCompile(`(\w+)(?:=|!=|=~|!~)"([^"]*)"`)
	groupedLabels = regexp.MustCompile(`\b(?:by|on) \(([^)]*)\)`)
	legendLabel   = regexp.MustCompile(`\{\{(\w+)\}\}`)

	// targetLabels are added by Prometheus, so Evacuator must not use them.
	targetLabels = []string{"cluster", "namespace", "job", "instance", "pod"}
)

type target struct{ Expr, LegendFormat string }

func TestQueriesFitTheMetrics(t *testing.T) {
	s := startScene(t)
	ofManager := s.scrapeManager()
	ofHub := s.scrapeHub()
	t.Run("manager", func(t *testing.T) { checkQueries(t, ofManager, managerRules, "dashboard.json") })
	t.Run("hub", func(t *testing.T) { checkQueries(t, ofHub, hubRules, "hub-dashboard.json") })
}

func checkQueries(t *testing.T, metrics string, rules ruleFile, dashboardFile string) {
	samples := sampleLine.FindAllStringSubmatch(metrics, -1)
	labelsOf := map[string][]string{}
	for _, sample := range samples {
		name, labels, _ := strings.Cut(sample[1], "{")
		labelsOf[name] = submatches(labelMatcher, labels)
		NewWithT(t).Expect(labelsOf[name]).NotTo(ContainElement(BeElementOf(targetLabels)), name)
	}
	variables, targets := dashboard(t, dashboardFile)

	t.Run("every name, label and value exists", func(t *testing.T) {
		queries := append([]string{read(t, rules.tests())}, variables...)
		for _, alert := range rules.alerts(t) {
			queries = append(queries, alert.Expr)
		}
		for _, target := range targets {
			queries = append(queries, target.Expr)
		}
		for _, query := range queries {
			checkNames(t, query, labelsOf)
		}
	})
	t.Run("every panel has data", func(t *testing.T) { checkForData(t, targets, samples) })
}

// dashboard returns the queries of the variables and of the panels.
func dashboard(t *testing.T, name string) (variables []string, targets []target) {
	var file struct {
		Templating struct{ List []struct{ Query string } }
		Panels     []struct {
			Title   string
			Targets []target
		}
	}
	g := NewWithT(t)
	g.Expect(json.Unmarshal([]byte(read(t, "../../config/monitoring/"+name)), &file)).To(Succeed())
	g.Expect(file.Panels).NotTo(BeEmpty())
	for _, variable := range file.Templating.List {
		variables = append(variables, variable.Query)
	}
	for _, panel := range file.Panels {
		g.Expect(panel.Targets).NotTo(BeEmpty(), panel.Title)
		targets = append(targets, panel.Targets...)
	}
	return variables, targets
}

// checkNames finds a metric, label or value that never occurs, which PromQL would accept without an
// error.
func checkNames(t *testing.T, query string, labelsOf map[string][]string) {
	api := read(t, "../../api/v1alpha1/reasons.go") + read(t, "../../api/v1alpha1/evacuation_values.go") + read(t, "../../api/v1alpha1/hostmaintenance_values.go")
	available := slices.Clone(targetLabels)
	for _, match := range selector.FindAllStringSubmatch(query, -1) {
		labels, found := labelsOf[match[1]]
		if !found {
			t.Errorf("%s: there is no such metric", match[0])
		}
		available = append(available, labels...)
		for _, matcher := range labelMatcher.FindAllStringSubmatch(match[2], -1) {
			label := matcher[1]
			if !slices.Contains(labels, label) && !slices.Contains(targetLabels, label) {
				t.Errorf("%s: the metric has no label %s", match[0], label)
			}
			apiType, typed := map[string]string{"reason": "Reason", "outcome": "Outcome", "phase": "Phase"}[label]
			for value := range strings.SplitSeq(matcher[2], "|") {
				if typed && !strings.Contains(api, fmt.Sprintf("%s = %q", apiType, value)) {
					t.Errorf("%s: the API has no %s %s", match[0], label, value)
				}
			}
		}
	}
	for label := range strings.SplitSeq(strings.Join(submatches(groupedLabels, query), ", "), ", ") {
		if label != "" && !slices.Contains(available, label) {
			t.Errorf("%s: none of its metrics has the label %s", query, label)
		}
	}
}

// checkForData has promtool evaluate each query over series that rise from zero to the scraped values.
func checkForData(t *testing.T, targets []target, samples [][]string) {
	type object = map[string]any
	var series, tests []object
	for _, sample := range samples {
		series = append(series, object{"series": sample[1], "values": "0 " + sample[2]})
	}
	for _, target := range targets {
		query := strings.NewReplacer("$cluster", ".*", "$user_cluster", ".+", "$maintenance", ".*", "$__range", "5m").Replace(target.Expr)
		for _, label := range submatches(legendLabel, target.LegendFormat) {
			// Drops the series that would have no legend.
			query = fmt.Sprintf("(%s) unless on (%s) vector(0)", query, label)
		}
		// The comparison drops NaN.
		tests = append(tests, object{"expr": fmt.Sprintf("group((%s) >= 0)", query), "eval_time": "1m", "exp_samples": []object{{"value": 1}}})
	}
	text, err := json.Marshal(object{"tests": []object{{"input_series": series, "promql_expr_test": tests}}})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	file := filepath.Join(t.TempDir(), "dashboard_test.json")
	NewWithT(t).Expect(os.WriteFile(file, text, 0o600)).To(Succeed())
	promtoolTest(t, file)
}

func submatches(pattern *regexp.Regexp, text string) (firsts []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		firsts = append(firsts, match[1])
	}
	return firsts
}
