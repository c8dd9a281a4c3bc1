package status

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/node"
	"github.com/evacuator/evacuator/internal/kubevirt/annotation"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

// Planned is a tenant's node or VM that a maintenance will move, and whose evacuation has not begun.
type Planned struct {
	// Name is that of the Node or the VM.
	Name    string `json:"name"`
	Message string `json:"message"`
	// These are known only from the infra cluster.
	Host        string       `json:"host,omitempty"`
	Maintenance string       `json:"maintenance,omitempty"`
	NotBefore   *metav1.Time `json:"notBefore,omitempty"`
}

// plannedNodes is the latest read of the user cluster's Nodes.
type plannedNodes struct {
	at    time.Time
	nodes []Planned
}

// addPlanned lists a tenant's notices. An admin who sees all namespaces has the maintenance's hosts instead.
func (s *source) addPlanned(ctx context.Context, report *Report, vmis vmisByUID) {
	if s.maintenance != "" {
		return
	}
	listed := map[string]bool{}
	for _, entry := range report.Evacuations {
		if isOpen(entry) {
			listed[entry.VMI], listed[entry.Node] = true, true
		}
	}
	candidates := s.plannedVMs(vmis)
	// A Node's condition does not name the host in a field, so it cannot be filtered by one.
	if report.SeesUser && s.host == "" {
		candidates = append(candidates, s.readPlannedNodes(ctx, report.now)...)
	}
	for _, planned := range candidates {
		if !listed[planned.Name] {
			report.Planned, listed[planned.Name] = append(report.Planned, planned), true
		}
	}
	slices.SortFunc(report.Planned, func(a, b Planned) int { return cmp.Compare(a.Name, b.Name) })
}

func (s *source) plannedVMs(vmis vmisByUID) []Planned {
	if s.Infra == nil || s.Infra.Namespace == "" {
		return nil
	}
	var found []Planned
	for _, v := range vmis {
		if notice := annotation.Planned(v); notice != nil && (s.host == "" || v.Host == s.host) {
			found = append(found, Planned{
				Name: v.Name, Host: v.Host, Maintenance: notice.Maintenance, NotBefore: &notice.NotBefore,
				Message: "HostMaintenance " + notice.Maintenance + " will move the VM off host " + v.Host + ", not before " + phrase.Time(notice.NotBefore.Time),
			})
		}
	}
	return found
}

// readPlannedNodes returns none if the Nodes cannot be listed, since status needs only the right to list Evacuations.
func (s *source) readPlannedNodes(ctx context.Context, now time.Time) []Planned {
	if now.Sub(s.planned.at) < notesEvery {
		return s.planned.nodes
	}
	s.planned = plannedNodes{at: now}
	nodes, err := s.Tenant.Clientset.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	for i := range nodes.Items {
		c := node.Condition(&nodes.Items[i], corev1.NodeMaintenancePlanned)
		if c != nil && c.Status == corev1.ConditionTrue && c.Reason == v1alpha1.CauseHostMaintenance {
			s.planned.nodes = append(s.planned.nodes, Planned{Name: nodes.Items[i].Name, Message: c.Message})
		}
	}
	return s.planned.nodes
}

func (r *Report) drawPlanned(page *output.Page) {
	var rows [][]output.Cell
	for _, planned := range r.Planned {
		rows = append(rows, output.Cells(planned.Name, planned.Message))
	}
	page.Table([]string{"WILL MOVE", "WHY AND WHEN"}, rows)
	if len(rows) > 0 {
		page.Gap()
		page.Paragraph(output.Cell{}, "To postpone that, run kubectl evacuator pause --until TIME --reason TEXT in the user cluster.")
	}
}
