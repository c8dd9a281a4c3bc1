package metrics_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/metrics"
	"github.com/evacuator/evacuator/pkg/pause"
)

type state struct {
	records []v1alpha1.Evacuation
	err     error
	pause   pause.State
}

func (s *state) OpenRecords(context.Context) ([]v1alpha1.Evacuation, error) { return s.records, s.err }
func (s *state) ClusterPause(context.Context) pause.State                   { return s.pause }

func register(t *testing.T) (*metrics.Metrics, *prometheus.Registry) {
	registry := prometheus.NewPedanticRegistry()
	m, err := metrics.Register(registry)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return m, registry
}

// scrape returns gauges, the sums of histograms, and counters above zero, each under its name and label values.
func scrape(t *testing.T, registry *prometheus.Registry) map[string]float64 {
	families, err := registry.Gather()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	values := map[string]float64{}
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			key := strings.TrimPrefix(family.GetName(), "evacuator_")
			for _, label := range metric.GetLabel() {
				key += " " + label.GetValue()
			}
			if metric.Counter == nil || metric.GetCounter().GetValue() > 0 {
				values[key] = metric.GetGauge().GetValue() + metric.GetCounter().GetValue() + metric.GetHistogram().GetSampleSum()
			}
		}
	}
	return values
}

func waiting(age time.Duration, reason v1alpha1.Reason, condition string) v1alpha1.Evacuation {
	var record v1alpha1.Evacuation
	record.Spec.StartedAt = v1alpha1.NewInstant(time.Now().Add(-age))
	if reason != "" {
		record.Status.Phase = v1alpha1.PhaseDraining
		record.Status.Blocker = &v1alpha1.Blocker{Reason: reason, Since: metav1.NewTime(time.Now().Add(-age / 2))}
		record.Status.Conditions = []metav1.Condition{{Type: condition, Status: metav1.ConditionTrue}}
	}
	return record
}

func TestGaugesAreServedOnlyWhileLeading(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		m, registry := register(t)
		g.Expect(scrape(t, registry)).To(BeEmpty())

		served := &state{records: []v1alpha1.Evacuation{
			waiting(time.Second, "", ""),
			waiting(4*time.Second, "MadeUp", v1alpha1.ConditionReconciling),
			waiting(2*time.Minute, v1alpha1.ReasonPDBBlocked, v1alpha1.ConditionDeadlineExceeded),
			waiting(time.Minute, v1alpha1.ReasonPDBBlocked, v1alpha1.ConditionDeadlineExceeded),
			waiting(10*time.Second, v1alpha1.ReasonPDBNeverAllows, v1alpha1.ConditionStalled),
		}}
		ctx, resign := context.WithCancel(t.Context())
		go m.Serve(ctx, served)
		synctest.Wait()
		g.Expect(scrape(t, registry)).To(Equal(map[string]float64{
			"evacuations Waiting None":             1,
			"evacuations Draining Other":           1,
			"longest_wait_seconds Other":           2,
			"evacuations Draining PDBBlocked":      2,
			"evacuations Draining PDBNeverAllows":  1,
			"longest_wait_seconds PDBBlocked":      60,
			"longest_wait_seconds PDBNeverAllows":  5,
			"oldest_evacuation_age_seconds":        120,
			"evacuations_overdue":                  2,
			"evacuations_unrecorded NoRecord":      0,
			"evacuations_unrecorded RightsMissing": 0,
			"evacuations_stalled":                  1,
			"paused":                               0,
		}))

		// Zeros would silence the alerts just when nothing is known.
		served.err = errors.New("no cache")
		served.pause = pause.Unknown("the seed", served.err)
		g.Expect(scrape(t, registry)).To(Equal(map[string]float64{"paused": 1, "evacuations_unrecorded NoRecord": 0, "evacuations_unrecorded RightsMissing": 0}))

		resign()
		synctest.Wait()
		g.Expect(scrape(t, registry)).To(BeEmpty())
	})
}

func TestFinishedRecordsAreCountedAcrossReconnects(t *testing.T) {
	g, start := NewWithT(t), time.Now()
	finished := func(outcome v1alpha1.Outcome, cordoned, ended time.Duration) *v1alpha1.Evacuation {
		record := &v1alpha1.Evacuation{Spec: v1alpha1.EvacuationSpec{StartedAt: v1alpha1.NewInstant(start)}, Status: v1alpha1.EvacuationStatus{Outcome: outcome}}
		record.Status.Reach(v1alpha1.StepCordoned, start.Add(cordoned))
		record.Status.Reach("MadeUp", start.Add(cordoned))
		record.Status.Reach(v1alpha1.StepFinished, start.Add(ended))
		return record
	}
	m, registry := register(t)
	m.Finished(finished(v1alpha1.OutcomeReplaced, 10*time.Second, 25*time.Second))
	again, err := metrics.Register(registry)
	g.Expect(err).NotTo(HaveOccurred())
	// A new leader's clock is behind.
	again.Finished(finished(v1alpha1.OutcomeReplaced, -time.Second, -time.Second))

	g.Expect(scrape(t, registry)).To(Equal(map[string]float64{
		"evacuations_finished_total Replaced":  2,
		"evacuation_duration_seconds Replaced": 25,
		"step_duration_seconds Cordoned":       10,
		"step_duration_seconds Finished":       15,
	}))
}
