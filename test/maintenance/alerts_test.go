package maintenance_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// PromQL accepts a metric, label or value that never occurs, and the alert would then never fire.
func TestTheHubServesWhatItsAlertsAskFor(t *testing.T) {
	s := newScene(t, 0)
	s.maintain("", "no-such-host")
	s.await(stalled(v1alpha1.MaintenanceReasonNoHosts, ""))
	rules, err := os.ReadFile("../../config/monitoring/hub-alerts.yaml")
	s.Expect(err).NotTo(HaveOccurred())

	selectors := regexp.MustCompile(`(evacuator_\w+)\{(\w+)(=|!~)"([^"]+)"\}`).FindAllStringSubmatch(string(rules), -1)
	s.Expect(selectors).To(HaveLen(strings.Count(string(rules), "evacuator_")))
	for _, selector := range selectors {
		metric, label, operator, value := selector[1], selector[2], selector[3], selector[4]
		if operator == "!~" {
			s.Expect(strings.Split(value, "|")).To(HaveEach(BeElementOf(
				string(v1alpha1.ReasonPaused), string(v1alpha1.ReasonDryRun), string(v1alpha1.MaintenanceReasonSkipped), string(v1alpha1.MaintenanceReasonHostsFailed))))
			value = string(v1alpha1.MaintenanceReasonNoHosts)
		}
		s.Eventually(hub.Metrics).WithArguments(t.Context()).Should(ContainSubstring(`%s{maintenance=%q,%s=%q}`, metric, s.Name, label, value))
	}
}
