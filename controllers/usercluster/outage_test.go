package usercluster

import (
	"cmp"
	"encoding/json"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/pkg/vmi"
)

func TestTheStatusAnnotationDuringAnOutage(t *testing.T) {
	now := time.Date(2027, 1, 9, 4, 0, 0, 0, time.UTC)
	ago := func(d time.Duration) metav1.Time { return metav1.NewTime(now.Add(-d)) }
	said := func(reason v1alpha1.Reason, age time.Duration) *v1alpha1.Answer {
		return &v1alpha1.Answer{Version: v1alpha1.AnswerVersion, VMIUID: "uid", ClusterName: "t1", Phase: v1alpha1.PhaseDraining, Reason: reason, Since: ago(time.Hour), Heartbeat: ago(age)}
	}
	const (
		leave, remove, write = "leave", "remove", "write"
		down, leaseHeld, up  = v1alpha1.UserClusterManagerUnavailable, v1alpha1.UserClusterLeaseHeld, ""
		unreachable, busy    = v1alpha1.ReasonUserClusterUnreachable, v1alpha1.ReasonPodsLeaving
	)
	for name, c := range map[string]struct {
		// The cluster has been in this state for ten minutes.
		cluster  v1alpha1.UserClusterReason
		unmarked bool
		current  *v1alpha1.Answer
		want     string
		reason   v1alpha1.Reason
		recheck  time.Duration
	}{
		"a new mark":                            {cluster: down, want: write, recheck: time.Minute},
		"a status from before the outage":       {cluster: down, current: said(busy, 11*time.Minute), want: write, recheck: time.Minute},
		"a manager that is at work":             {cluster: down, current: said(busy, time.Minute), want: leave, recheck: time.Minute},
		"a manager that has fallen silent":      {cluster: down, current: said(busy, 2*time.Minute), want: write, recheck: time.Minute},
		"a heartbeat that is not due":           {cluster: down, current: said(unreachable, 20*time.Second), want: leave, recheck: 40 * time.Second},
		"a heartbeat that is due":               {cluster: down, current: said(unreachable, time.Minute), want: write, recheck: time.Minute},
		"the rights were revoked":               {cluster: v1alpha1.UserClusterAccessDenied, current: said(unreachable, 0), want: write, reason: v1alpha1.ReasonRightsMissing, recheck: time.Minute},
		"the cluster is too large":              {cluster: v1alpha1.UserClusterTooLarge, want: write, reason: v1alpha1.ReasonNoRecord, recheck: time.Minute},
		"a mark that was cleared":               {cluster: down, unmarked: true, current: said(unreachable, 0), want: remove},
		"someone else holds the lease":          {cluster: leaseHeld, want: leave},
		"the cluster is back":                   {cluster: up, current: said(unreachable, time.Minute), want: leave, recheck: time.Minute},
		"the cluster has not taken the VMI":     {cluster: up, current: said(unreachable, 2*time.Minute), want: remove},
		"the cluster's own status, however old": {cluster: up, current: said(busy, time.Hour), want: leave},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			cluster := &v1alpha1.UserCluster{ObjectMeta: metav1.ObjectMeta{Name: "t1"}}
			if c.cluster != up {
				cluster.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionAvailable, Status: metav1.ConditionFalse, Reason: string(c.cluster), LastTransitionTime: ago(10 * time.Minute)}}
			}
			v := &vmi.VMI{ObjectMeta: metav1.ObjectMeta{UID: "uid"}, Host: "host"}
			if !c.unmarked {
				v.Mark = v.Host
			}
			if c.current != nil {
				text, err := json.Marshal(c.current)
				g.Expect(err).NotTo(HaveOccurred())
				v.Annotations = map[string]string{v1alpha1.StatusAnnotation: string(text)}
			}

			next, writes, recheck := outageStatus(v, cluster, now)
			g.Expect(writes).To(Equal(c.want != leave))
			g.Expect(recheck).To(Equal(c.recheck))
			if c.want != write {
				g.Expect(next).To(BeNil())
				return
			}
			since, reason := now, cmp.Or(c.reason, unreachable)
			if c.current != nil && c.current.Reason == reason {
				since = c.current.Since.Time
			}
			g.Expect(next).To(And(HaveField("Reason", reason), HaveField("Heartbeat.Time", now), HaveField("Since.Time", BeTemporally("==", since))))
		})
	}
}
