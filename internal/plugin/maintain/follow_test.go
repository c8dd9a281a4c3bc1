package maintain

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/plugin/exit"
	"github.com/evacuator/evacuator/internal/plugin/output"
)

// read is the result of one read of the maintenance.
type read struct {
	m   *v1alpha1.HostMaintenance
	err error
}

func inPhase(phase v1alpha1.MaintenancePhase, reason v1alpha1.MaintenanceReason, edits ...func(*v1alpha1.HostMaintenance)) read {
	m := &v1alpha1.HostMaintenance{ObjectMeta: metav1.ObjectMeta{Name: "kernel", UID: "1"}, Status: v1alpha1.HostMaintenanceStatus{Phase: phase}}
	m.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Reason: string(reason)}}
	if reason.NeedsPerson() {
		m.Status.Conditions = append(m.Status.Conditions, metav1.Condition{Type: v1alpha1.ConditionStalled, Status: metav1.ConditionTrue})
	}
	for _, edit := range edits {
		edit(m)
	}
	return read{m: m}
}

func TestFollowingEndsWithTheCodeThatTheHelpPromises(t *testing.T) {
	created, running := inPhase("", ""), inPhase(v1alpha1.MaintenanceRunning, v1alpha1.MaintenanceReasonProgressing)
	succeeded, failed := inPhase(v1alpha1.MaintenanceSucceeded, ""), inPhase(v1alpha1.MaintenanceFailed, v1alpha1.MaintenanceReasonHostsFailed)
	for name, c := range map[string]struct {
		// The last read repeats.
		reads  []read
		noWait bool
		code   exit.Code
		text   string
	}{
		"success":            {reads: []read{created, running, succeeded}, text: "kubectl evacuator report kernel"},
		"failure":            {reads: []read{running, failed}, code: exit.Attention, text: "kubectl evacuator report kernel"},
		"an outage":          {reads: []read{running, {err: errors.New("connection refused")}, succeeded}, text: "Retrying: connection refused"},
		"a wait for room":    {reads: []read{inPhase(v1alpha1.MaintenanceRunning, v1alpha1.MaintenanceReasonNoRoom), succeeded}, text: "NoRoom"},
		"a refused spec":     {reads: []read{inPhase(v1alpha1.MaintenancePending, v1alpha1.MaintenanceReasonInvalidJob)}, code: exit.Attention, text: "cannot start (InvalidJob)"},
		"a hub in a dry run": {reads: []read{inPhase(v1alpha1.MaintenancePending, v1alpha1.MaintenanceReasonDryRun)}, code: exit.Attention, text: "cannot start (DryRun)"},
		"a failure from before maxFailures was raised": {
			reads: []read{inPhase(v1alpha1.MaintenanceFailed, "", func(m *v1alpha1.HostMaintenance) { m.Generation++ }), succeeded}, text: "Done.",
		},
		"a deletion": {reads: []read{running, {}}, code: exit.CalledOff, text: "someone has deleted"},
		"another of the same name": {
			reads: []read{running, inPhase(v1alpha1.MaintenanceSucceeded, "", func(m *v1alpha1.HostMaintenance) { m.UID = "2" })}, code: exit.CalledOff, text: "someone has deleted",
		},
		"expired credentials": {reads: []read{running, {err: apierrors.NewUnauthorized("expired")}}, code: exit.Failed, text: "The maintenance goes on"},
		"the timeout":         {reads: []read{running}, code: exit.TimedOut, text: "maintain --name kernel, or stop it with kubectl delete hostmaintenance kernel"},
		"no hub":              {reads: []read{created}, code: exit.TimedOut, text: "No hub has picked up"},
		"no hub and no wait":  {reads: []read{created}, noWait: true, code: exit.Attention, text: "No hub has picked up"},
		"no wait":             {reads: []read{created, running}, noWait: true, text: "Running"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var printed strings.Builder
				next := 0
				f := &follower{printer: output.NewPrinter(&printed), latest: c.reads[0].m, noWait: c.noWait, timeout: time.Minute}
				f.find = func(context.Context, string) (*v1alpha1.HostMaintenance, error) {
					next = min(next+1, len(c.reads)-1)
					return c.reads[next].m, c.reads[next].err
				}
				err := f.follow(t.Context())
				if err != nil {
					printed.WriteString(err.Error())
				}
				g := NewWithT(t)
				g.Expect(printed.String()).To(ContainSubstring(c.text))
				g.Expect(exit.CodeOf(err)).To(Equal(c.code))
			})
		})
	}
}
