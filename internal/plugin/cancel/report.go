package cancel

import (
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/internal/maintenance/hostdrain"
	"github.com/evacuator/evacuator/internal/maintenance/progress"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

// Report is the output of cancel.
type Report struct {
	Host       string   `json:"host"`
	Uncordoned bool     `json:"uncordoned"`
	VMs        []VM     `json:"vms"`
	Notes      []string `json:"notes,omitempty"`
}

// VM is what was done for one VM. Request, Mark and Migration are nil where it had none.
type VM struct {
	Namespace string   `json:"namespace"`
	VMI       string   `json:"vmi"`
	Request   *Attempt `json:"request,omitempty"`
	Mark      *Attempt `json:"mark,omitempty"`
	// Migration is the one that KubeVirt itself made for the mark.
	Migration *Attempt `json:"migration,omitempty"`
	// TooLate is true if the VM or its Machine is already being deleted.
	TooLate bool `json:"tooLate,omitempty"`
}

// Attempt is how the removal of a request, mark or migration went.
type Attempt struct {
	Result  Result `json:"result"`
	Message string `json:"message,omitempty"`
}

// Result is a stable name for scripts.
type Result string

// The results.
const (
	Withdrawn   Result = "Withdrawn"
	Cleared     Result = "Cleared"
	Unsupported Result = "Unsupported"
	Failed      Result = "Failed"

	// These are only for a migration.
	Aborted    Result = "Aborted"
	Aborting   Result = "Aborting"
	Migrated   Result = "Migrated"
	NotAllowed Result = "NotAllowed"
)

func newVM(hostName string, done hostdrain.Cancellation) VM {
	vm := VM{Namespace: done.VM.Namespace, VMI: done.VM.Name, TooLate: done.TooLate, Migration: migrationAttempt(done)}
	if done.Requested {
		vm.Request = newAttempt(Withdrawn, done.RequestErr)
	}
	if errors.Is(done.MarkErr, hostdrain.ErrHostGone) {
		vm.Mark = &Attempt{Result: Unsupported, Message: progress.StaleMarkOfDeletedHost(hostName)}
	} else if done.Marked {
		vm.Mark = newAttempt(Cleared, done.MarkErr)
	}
	return vm
}

func migrationAttempt(done hostdrain.Cancellation) *Attempt {
	switch {
	case apierrors.IsForbidden(done.MigrationErr):
		return &Attempt{Result: NotAllowed, Message: "a live migration that KubeVirt has queued or begun for the mark goes on. " +
			"To abort it needs the right to list and delete migrations, as in this release's ClusterRoles " + connect.InfraViewer + " and " + connect.InfraDrainer}
	case done.MigrationErr != nil:
		return &Attempt{Result: Failed, Message: done.MigrationErr.Error()}
	case done.Migration == hostdrain.Aborting:
		return &Attempt{Result: Aborting, Message: "KubeVirt has not ended its live migration yet, so the VM may still move. That can take six minutes; run this again to see"}
	case done.Migration == hostdrain.Migrated:
		return &Attempt{Result: Migrated, Message: "its live migration finished first, and the VM has left the host"}
	case done.Migration == hostdrain.Aborted:
		return &Attempt{Result: Aborted}
	default:
		return nil
	}
}

func newAttempt(success Result, err error) *Attempt {
	switch {
	case err == nil:
		return &Attempt{Result: success}
	case errors.Is(err, host.ErrCannotClearMark):
		return &Attempt{Result: Unsupported, Message: err.Error()}
	case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err): // KubeVirt's own authorization check returns 401.
		return &Attempt{Result: Failed, Message: fmt.Sprintf("%v; ask for the ClusterRole %s", err, connect.InfraDrainer)}
	default:
		return &Attempt{Result: Failed, Message: err.Error()}
	}
}

func (a *Attempt) is(result Result) bool { return a != nil && a.Result == result }

func (a *Attempt) cell() output.Cell {
	switch {
	case a == nil:
		return output.Cell{}
	case a.Message != "":
		return output.Bad.Text(string(a.Result))
	default:
		return output.Good.Text(string(a.Result))
	}
}

// troubles are the reasons for which the VM may leave all the same.
func (v VM) troubles() []string {
	var troubles []string
	for _, attempt := range []*Attempt{v.Request, v.Mark, v.Migration} {
		if attempt != nil && attempt.Message != "" {
			troubles = append(troubles, attempt.Message)
		}
	}
	if v.TooLate {
		troubles = append(troubles, "the VM or its Machine is already being deleted")
	}
	return troubles
}

func (r *Report) result() error {
	if slices.ContainsFunc(r.VMs, func(v VM) bool { return v.Request.is(Failed) || v.Mark.is(Failed) || v.Migration.is(Failed) }) {
		return &exit.Error{Code: exit.Failed}
	}
	return exit.AttentionIf(slices.ContainsFunc(r.VMs, func(v VM) bool { return len(v.troubles()) > 0 }))
}

// Draw implements output.Report.
func (r *Report) Draw(page *output.Page) {
	var rows [][]output.Cell
	var remarks []output.Remark
	cancelled := 0
	for _, v := range r.VMs {
		rows = append(rows, []output.Cell{output.Plain.Text(v.Namespace), output.Plain.Text(v.VMI), v.Request.cell(), v.Mark.cell(), v.Migration.cell()})
		if len(v.troubles()) == 0 {
			cancelled++
		}
		for _, trouble := range v.troubles() {
			remarks = append(remarks, output.Remark{About: v.VMI, Label: "Not cancelled", Message: trouble, Style: output.Bad})
		}
	}
	summary := fmt.Sprintf("Cancelled %d of %s on host %s.", cancelled, output.Count(len(r.VMs), "evacuation"), r.Host)
	if len(r.VMs) == 0 {
		summary = "No VM has a request or a mark for host " + r.Host + "."
	}
	if r.Uncordoned {
		summary += " The host is uncordoned."
	}
	page.Heading(summary)
	page.Table([]string{"NAMESPACE", "VM", "REQUEST", "MARK", "MIGRATION"}, rows)
	page.Remarks(remarks)
	page.Notes(r.Notes)
}
