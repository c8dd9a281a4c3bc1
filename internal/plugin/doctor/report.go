package doctor

import (
	"fmt"
	"strings"

	"github.com/evacuator/evacuator/internal/plugin/output"
)

// Report is the output of doctor.
type Report struct {
	Clusters []*Section `json:"clusters"`
}

// Section is the checks of one cluster.
type Section struct {
	// Role is "user", "infra" or "management".
	Role string `json:"role"`
	// Via says where the credentials came from.
	Via    string  `json:"via,omitempty"`
	Checks []Check `json:"checks"`

	forManager bool
}

// Check is one finding.
type Check struct {
	Name    string `json:"name"`
	Result  Result `json:"result"`
	Message string `json:"message"`
	// Fix is empty if nothing is wrong, or if Message ends with the fix.
	Fix string `json:"fix,omitempty"`
}

// Result is how a check came out.
type Result string

// The results.
const (
	Pass Result = "Pass"
	Skip Result = "Skip"
	Warn Result = "Warn"
	Fail Result = "Fail"
)

var styles = map[Result]output.Style{Pass: output.Good, Skip: output.Faint, Warn: output.Warn, Fail: output.Bad}

func (s *Section) add(name string, result Result, message, fix string) {
	s.Checks = append(s.Checks, Check{name, result, message, fix})
}

func (s *Section) count(result Result) int {
	n := 0
	for _, check := range s.Checks {
		if check.Result == result {
			n++
		}
	}
	return n
}

func (r *Report) count(result Result) int {
	n := 0
	for _, section := range r.Clusters {
		n += section.count(result)
	}
	return n
}

// Draw implements output.Report.
func (r *Report) Draw(page *output.Page) {
	for _, section := range r.Clusters {
		title := strings.ToUpper(section.Role[:1]) + section.Role[1:] + " cluster"
		if section.Via != "" {
			title += " (" + section.Via + ")"
		}
		page.Heading(title)
		for _, check := range section.Checks {
			page.Item(styles[check.Result].Text(fmt.Sprintf("  %s  %-17s", strings.ToLower(string(check.Result)), check.Name)), check.Message)
			switch {
			case check.Fix == "":
			case check.Result == Skip:
				page.Item(output.Faint.Text(fmt.Sprintf("%35s", "to check:")), check.Fix)
			default:
				page.Item(output.Bold.Text(fmt.Sprintf("%30s", "fix:")), check.Fix)
			}
		}
	}
	page.Heading(fmt.Sprintf("%s, %s.", output.Count(r.count(Fail), "failure"), output.Count(r.count(Warn), "warning")))
}
