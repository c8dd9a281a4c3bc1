package status

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

func TestWhichMaintenancesAndHostsAreShown(t *testing.T) {
	now := time.Date(2027, 1, 9, 22, 0, 0, 0, time.UTC)
	maintenance := func(name string, phase v1alpha1.MaintenancePhase, hosts ...v1alpha1.HostStatus) v1alpha1.HostMaintenance {
		return v1alpha1.HostMaintenance{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: v1alpha1.HostMaintenanceStatus{Phase: phase, Hosts: hosts}}
	}
	kernel := maintenance("kernel", v1alpha1.MaintenanceRunning,
		v1alpha1.HostStatus{Name: "paused", Phase: v1alpha1.HostDraining, Reason: v1alpha1.MaintenanceReasonPaused},
		v1alpha1.HostStatus{Name: "broken", Phase: v1alpha1.HostFailed, Reason: v1alpha1.MaintenanceReasonJobFailed})
	for i := range 20 {
		kernel.Status.Hosts = append(kernel.Status.Hosts, v1alpha1.HostStatus{Name: fmt.Sprint("next-", i), Phase: v1alpha1.HostPending})
	}
	past := maintenance("past", v1alpha1.MaintenanceSucceeded, v1alpha1.HostStatus{Name: "paused", Phase: v1alpha1.HostDone})

	for name, c := range map[string]struct {
		options
		shows, hides string
		needsPerson  bool
	}{
		"all hosts":         {options{}, "The other 20 are done or await their turn", "past|next-", true},
		"finished ones too": {options{all: true}, "HostMaintenance past: Succeeded", "next-", true},
		"one by name":       {options{maintenance: "kernel"}, "next-19", "The other", true},
		"a host at work":    {options{host: "paused"}, "kernel has host paused", "broken|past", false},
		"a failed host":     {options{host: "broken"}, "kernel has failed on host broken", "paused", true},
		"a host to do":      {options{host: "next-3"}, "will drain host next-3 when its turn comes", "broken", false},
		"another host":      {options{host: "other"}, "No evacuation is open", "HostMaintenance", false},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			s := &source{options: c.options, maintenances: maintenanceRead{at: now, items: []v1alpha1.HostMaintenance{kernel, past}, seenOpen: map[string]bool{}}}
			report := &Report{Host: c.host, now: now, everyHost: c.maintenance != ""}
			s.addMaintenances(t.Context(), report)
			var printed strings.Builder
			g.Expect(output.NewPrinter(&printed).Report("", report)).To(Succeed())
			g.Expect(printed.String()).To(And(ContainSubstring(c.shows), Not(MatchRegexp(c.hides))))
			g.Expect(report.needsPerson()).To(Equal(c.needsPerson))
		})
	}
}
