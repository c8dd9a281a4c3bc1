package history_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/maintenance/history"
	"github.com/evacuator/evacuator/internal/maintenance/host"
	"github.com/evacuator/evacuator/pkg/vmi"
)

var start = time.Date(2027, 1, 9, 22, 0, 0, 0, time.UTC)

// reporting returns a requested VMI on host-1 whose manager has written this status.
func reporting(status v1alpha1.Answer) *vmi.VMI {
	status.Version, status.VMIUID, status.Heartbeat = 1, "uid", metav1.NewTime(start)
	answer, _ := json.Marshal(status)
	request, _ := json.Marshal(v1alpha1.Request{VMIUID: "uid", Host: "host-1", At: metav1.NewTime(start)})
	v := running("host-1", kubevirtv1.EvictionStrategyExternal)
	v.Annotations = map[string]string{v1alpha1.StatusAnnotation: string(answer), v1alpha1.RequestAnnotation: string(request)}
	return v
}

func running(hostName string, strategy kubevirtv1.EvictionStrategy) *vmi.VMI {
	return &vmi.VMI{ObjectMeta: metav1.ObjectMeta{Namespace: "t1", Name: "w1", UID: "uid"}, Host: hostName, EvictionStrategy: strategy}
}

// replay observes each state of one VMI in turn, ten seconds apart. Nil means that it is gone.
func replay(forced bool, states ...*vmi.VMI) *v1alpha1.HostStatus {
	h := &v1alpha1.HostStatus{Name: "host-1", Drain: &v1alpha1.HostDrainStatus{}}
	for i, v := range states {
		o := history.Observation{
			Now: start.Add(time.Duration(i) * 10 * time.Second), Find: func(types.NamespacedName) *vmi.VMI { return v },
			MoverOf: func(v *vmi.VMI) host.Mover { return host.MoverOf(v, "") }, Forced: func(types.UID) bool { return forced },
		}
		if v != nil && v.Host == h.Name {
			o.OnHost = []*vmi.VMI{v}
		}
		history.Update(h, o)
	}
	return h
}

func TestAMoveSaysHowTheVMLeft(t *testing.T) {
	replacing, draining := v1alpha1.Answer{Phase: v1alpha1.PhaseReplacing}, v1alpha1.Answer{Phase: v1alpha1.PhaseDraining}
	drainingFor := func(strategy v1alpha1.Strategy) *vmi.VMI {
		return reporting(v1alpha1.Answer{Phase: v1alpha1.PhaseDraining, Strategy: strategy})
	}
	marked := drainingFor(v1alpha1.StrategyReplace)
	marked.ClusterAPI, marked.Mark = true, "host-1"
	unserved := running("host-1", "External")
	unserved.ClusterAPI = true
	for name, test := range map[string]struct {
		states []*vmi.VMI
		forced bool
		want   v1alpha1.Outcome
	}{
		"with no policy":                {states: []*vmi.VMI{running("host-1", "External"), nil}, want: v1alpha1.OutcomeDeleted},
		"replaced, by a v0.1 manager":   {states: []*vmi.VMI{reporting(replacing), reporting(draining), nil}, want: v1alpha1.OutcomeReplaced},
		"after Replace has given way":   {states: []*vmi.VMI{reporting(replacing), drainingFor(v1alpha1.StrategyDelete), nil}, want: v1alpha1.OutcomeDeleted},
		"restarted":                     {states: []*vmi.VMI{drainingFor(v1alpha1.StrategyRestart), nil}, want: v1alpha1.OutcomeRestarted},
		"no longer served":              {states: []*vmi.VMI{reporting(replacing), marked, nil}, want: v1alpha1.OutcomeRestarted},
		"found to be served":            {states: []*vmi.VMI{unserved, running("host-1", "External"), nil}, want: v1alpha1.OutcomeDeleted},
		"forced":                        {states: []*vmi.VMI{reporting(replacing), nil}, forced: true, want: v1alpha1.OutcomeForced},
		"migrated, though late":         {states: []*vmi.VMI{reporting(draining), running("host-2", "External")}, forced: true, want: v1alpha1.OutcomeMigrated},
		"shut down by its own eviction": {states: []*vmi.VMI{running("host-1", "None"), nil}, want: v1alpha1.OutcomeStopped},
	} {
		t.Run(name, func(t *testing.T) {
			h := replay(test.forced, test.states...)
			NewWithT(t).Expect(h.Moves).To(ConsistOf(And(HaveField("VM", "w1"), HaveField("Outcome", test.want))))
			NewWithT(t).Expect(h.Drain.VMs).To(BeEmpty())
		})
	}
}

func TestAMigrationThatCutsItsNodeOffIsCorrected(t *testing.T) {
	h := replay(false, running("host-1", "External"), running("host-2", "External"))
	cutOff := reporting(v1alpha1.Answer{Phase: v1alpha1.PhaseSucceeded, Outcome: v1alpha1.OutcomeCutOff})
	cutOff.Host = "host-2"
	history.NoteCutOffs(h, func(types.NamespacedName) *vmi.VMI { return cutOff }, start.Add(time.Minute))
	NewWithT(t).Expect(h.Moves).To(ConsistOf(HaveField("Outcome", v1alpha1.OutcomeCutOff)))
}

func TestWaitsAddUpByReason(t *testing.T) {
	paused := reporting(v1alpha1.Answer{Phase: v1alpha1.PhaseWaiting, Reason: v1alpha1.ReasonPaused})
	blocked := reporting(v1alpha1.Answer{Phase: v1alpha1.PhaseDraining, Reason: v1alpha1.ReasonPDBBlocked})
	h := replay(false, paused, paused, blocked, paused)
	history.EndDrain(h, start.Add(time.Minute))
	NewWithT(t).Expect(h.Waits).To(Equal([]v1alpha1.Wait{
		{Namespace: "t1", Reason: v1alpha1.ReasonPaused, Seconds: 50}, {Namespace: "t1", Reason: v1alpha1.ReasonPDBBlocked, Seconds: 10},
	}))
}

func TestTheHistoryOfTheMostHostsFitsAndKeepsItsSums(t *testing.T) {
	g, random, at := NewWithT(t), rand.New(rand.NewPCG(1, 0)), new(v1alpha1.NewInstant(start.Add(time.Millisecond)))
	outcomes := []v1alpha1.Outcome{v1alpha1.OutcomeMigrated, v1alpha1.OutcomeReplaced, v1alpha1.OutcomeDeleted, v1alpha1.OutcomeRestarted}
	reasons := []v1alpha1.Reason{v1alpha1.ReasonReplacementPending, v1alpha1.ReasonBudgetExhausted, v1alpha1.ReasonPodsLeaving}
	hosts := make([]v1alpha1.HostStatus, v1alpha1.MaxMaintenanceHosts)
	for i := range hosts {
		h := &hosts[i]
		*h = v1alpha1.HostStatus{
			Name: strings.Repeat("h", 63), Phase: v1alpha1.HostDone, StartedAt: at, EmptyAt: at, FinishedAt: at,
			Skipped: &v1alpha1.SkippedAttempts{Count: 2, Seconds: 3600, StartedAt: *at, EndedAt: *at},
			Moves:   []v1alpha1.Move{{Namespace: "unlucky", VM: "db", Count: 1, Outcome: v1alpha1.OutcomeForced, At: at}},
		}
		for range 19 {
			tenant := fmt.Sprint("cluster-tenant-", random.IntN(200))
			h.Moves = append(h.Moves, v1alpha1.Move{Namespace: tenant, VM: strings.Repeat("v", 40), Count: 1, Outcome: outcomes[random.IntN(4)], At: at})
			h.Waits = append(h.Waits, v1alpha1.Wait{Namespace: tenant, Reason: reasons[random.IntN(3)], Seconds: 100})
		}
		history.Fit(h, len(hosts))

		var moves, seconds int32
		for _, move := range h.Moves {
			moves += move.Count
		}
		for _, wait := range h.Waits {
			seconds += wait.Seconds
		}
		g.Expect([]int32{moves, seconds}).To(Equal([]int32{20, 1900}))
		g.Expect(h.Moves).To(ContainElement(v1alpha1.Move{Namespace: "unlucky", Count: 1, Outcome: v1alpha1.OutcomeForced}))
	}
	text, err := json.Marshal(hosts)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(len(text)).To(BeNumerically("<=", history.MaxBytes))
}

func TestASmallHistoryKeepsEveryName(t *testing.T) {
	h := replay(false, running("host-1", "External"), running("host-2", "External"))
	history.Fit(h, 8)
	NewWithT(t).Expect(h.Moves).To(ConsistOf(And(HaveField("VM", "w1"), HaveField("To", "host-2"))))
}
