package render

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

func TestEvacuations(t *testing.T) {
	now := time.Date(2027, 1, 9, 4, 0, 0, 0, time.UTC)
	forceAt := new(metav1.NewTime(now.Add(2 * time.Hour)))
	requested := progress.Entry{
		Host: "host-7", Namespace: "shop", VMI: "web-1", Phase: "Waiting", Reason: "BudgetExhausted", Message: progress.Explain("BudgetExhausted"),
		StartedAt: new(metav1.NewTime(now.Add(-time.Hour))), Deadline: forceAt, ForceAt: forceAt,
	}
	window := progress.Entry{
		Host: "host-7", Namespace: "shop", VMI: "db-1", Node: "db-1", Phase: "Waiting", Reason: "OutsideWindow", Message: "Closed",
		Until: new(metav1.NewTime(now.Add(5 * time.Hour))), Deadline: new(metav1.NewTime(now.Add(-time.Minute))),
	}
	var text strings.Builder
	g := NewWithT(t)
	g.Expect(output.NewPrinter(&text).Print(func(page *output.Page) {
		Evacuations(page, []progress.Entry{requested, window}, Columns{Host: true}, now)
	})).To(Succeed())
	g.Expect("\n" + text.String()).To(Equal(`
HOST     NAMESPACE   VM      PHASE     BLOCKER                    AGE   DEADLINE
host-7   shop        web-1   Waiting   BudgetExhausted            60m   in 120m (forces)
host-7   shop        db-1    Waiting   OutsideWindow (up to 5h)   -     60s ago

OutsideWindow (db-1): Closed
BudgetExhausted (web-1): The tenant cannot spare another node of this pool yet
`))
}
