// Package monitoring tests config/monitoring with the real promtool and the built manager and hub.
package monitoring

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

// ruleFile is the name of a file of alerts in config/monitoring, without its extension.
type ruleFile string

const (
	managerRules ruleFile = "alerts"
	hubRules     ruleFile = "hub-alerts"
)

// ruleFiles are in the order of the runbook.
var ruleFiles = []ruleFile{managerRules, hubRules}

func (f ruleFile) tests() string { return "testdata/" + string(f) + "_test.yaml" }

type alert struct {
	Alert       string            `json:"alert"`
	Expr        string            `json:"expr"`
	Annotations map[string]string `json:"annotations"`
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func (f ruleFile) alerts(t *testing.T) (all []alert) {
	t.Helper()
	var file struct {
		Groups []struct{ Rules []alert }
	}
	NewWithT(t).Expect(yaml.Unmarshal([]byte(read(t, "../../config/monitoring/"+string(f)+".yaml")), &file)).To(Succeed())
	for _, group := range file.Groups {
		all = append(all, group.Rules...)
	}
	NewWithT(t).Expect(all).NotTo(BeEmpty())
	return all
}

func promtoolTest(t *testing.T, file string) {
	t.Helper()
	promtool, err := exec.CommandContext(t.Context(), "../../hack/tool.sh", "promtool").Output()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	if output, err := exec.CommandContext(t.Context(), strings.TrimSpace(string(promtool)), "test", "rules", file).CombinedOutput(); err != nil {
		t.Errorf("promtool: %v:\n%s", err, output)
	}
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	for _, file := range ruleFiles {
		promtoolTest(t, file.tests())
	}
}

func TestEachAlertHasATestAndARunbookEntry(t *testing.T) {
	g, runbook := NewWithT(t), read(t, "../../docs/monitoring.md")
	var names []string
	for _, file := range ruleFiles {
		tests := read(t, file.tests())
		for _, alert := range file.alerts(t) {
			names = append(names, "### "+alert.Alert)
			g.Expect(alert.Annotations["runbook_url"]).To(HaveSuffix("/docs/monitoring.md#" + strings.ToLower(alert.Alert)))
			g.Expect(strings.Contains(tests, "alertname: "+alert.Alert+"\n")).To(BeTrue(), "%s has no test", alert.Alert)
		}
	}
	g.Expect(regexp.MustCompile(`(?m)^### Evacuator\w+$`).FindAllString(runbook, -1)).To(Equal(names))
}
