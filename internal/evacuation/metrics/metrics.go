// Package metrics reports evacuations to Prometheus. Every label takes its values from a fixed list.
package metrics

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/pkg/pause"
)

const readTimeout = 5 * time.Second

var (
	openDesc    = prometheus.NewDesc("evacuator_evacuations", "Open evacuations, by phase and blocker reason.", []string{"phase", "reason"}, nil)
	oldestDesc  = prometheus.NewDesc("evacuator_oldest_evacuation_age_seconds", "Age of the oldest open evacuation, or 0.", nil, nil)
	blockedDesc = prometheus.NewDesc("evacuator_longest_wait_seconds", "Longest current wait, by blocker reason.", []string{"reason"}, nil)
	overdueDesc = prometheus.NewDesc("evacuator_evacuations_overdue", "Open evacuations that are past a deadline.", nil, nil)
	stalledDesc = prometheus.NewDesc("evacuator_evacuations_stalled", "Open evacuations that need a person.", nil, nil)
	pausedDesc  = prometheus.NewDesc("evacuator_paused", "1 while the whole cluster is paused or its pause state is unknown, else 0.", nil, nil)
)

var outcomes = []v1alpha1.Outcome{
	v1alpha1.OutcomeMigrated, v1alpha1.OutcomeReplaced, v1alpha1.OutcomeDeleted, v1alpha1.OutcomeRestarted,
	v1alpha1.OutcomeForced, v1alpha1.OutcomeCancelled, v1alpha1.OutcomeRemovedExternally, v1alpha1.OutcomeCutOff,
}

// UnrecordedReasons are the causes, other than an outage, for which an Evacuation cannot be written.
var UnrecordedReasons = []v1alpha1.Reason{v1alpha1.ReasonNoRecord, v1alpha1.ReasonRightsMissing}

// steps lists the steps that are measured. Anyone in the user cluster may have written an Evacuation,
// so its step names cannot be trusted as label values.
var steps = []v1alpha1.StepName{
	v1alpha1.StepNotified, v1alpha1.StepMigrationStarted, v1alpha1.StepRolloutAwaited, v1alpha1.StepDetached, v1alpha1.StepReplaced,
	v1alpha1.StepCordoned, v1alpha1.StepDrained, v1alpha1.StepForced, v1alpha1.StepDeleted, v1alpha1.StepCancelStarted,
	v1alpha1.StepLeftHost, v1alpha1.StepFinished,
}

// State is where the gauges come from. They are read at each scrape, so they cannot go stale.
type State interface {
	OpenRecords(ctx context.Context) ([]v1alpha1.Evacuation, error)
	ClusterPause(ctx context.Context) pause.State
}

// Metrics is a prometheus.Collector.
type Metrics struct {
	finished   *prometheus.CounterVec
	durations  *prometheus.HistogramVec
	steps      *prometheus.HistogramVec
	unrecorded *prometheus.GaugeVec
	state      atomic.Pointer[State]
}

// Register returns the registry's Metrics, adding them if need be, so that counters outlive a reconnect.
func Register(registry prometheus.Registerer) (*Metrics, error) {
	m := newMetrics()
	err := Adopt(registry, &m)
	return m, err
}

// Adopt registers a collector, or replaces it with the one that the registry has already.
func Adopt[C prometheus.Collector](registry prometheus.Registerer, collector *C) error {
	err := registry.Register(*collector)
	if earlier, found := errors.AsType[prometheus.AlreadyRegisteredError](err); found {
		if existing, alike := earlier.ExistingCollector.(C); alike {
			*collector = existing
			return nil
		}
	}
	return err
}

// Unregister removes the registry's Metrics, if it has any.
func Unregister(registry prometheus.Registerer) { registry.Unregister(newMetrics()) }

func newMetrics() *Metrics {
	// From a second to a day and a half: a window may be that far away.
	buckets := prometheus.ExponentialBuckets(1, 2, 18)
	m := &Metrics{
		finished: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "evacuator_evacuations_finished_total", Help: "Finished evacuations, by outcome.",
		}, []string{"outcome"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "evacuator_evacuation_duration_seconds", Help: "Time from the start of an evacuation to its end, by outcome.", Buckets: buckets,
		}, []string{"outcome"}),
		steps: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "evacuator_step_duration_seconds", Help: "Time to reach a step from the one before it, counted when the evacuation ends.", Buckets: buckets,
		}, []string{"step"}),
		unrecorded: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "evacuator_evacuations_unrecorded", Help: "VMIs whose Evacuation the user cluster refuses to create or update, by reason.",
		}, []string{"reason"}),
	}
	m.SetUnrecorded(nil)
	for _, outcome := range outcomes {
		// increase() cannot see a series' first event unless it began at zero.
		m.finished.WithLabelValues(string(outcome))
	}
	return m
}

// Serve reports the state until ctx ends. Only the leader calls it, so that sums over replicas are right.
func (m *Metrics) Serve(ctx context.Context, state State) {
	m.state.Store(&state)
	<-ctx.Done()
	m.state.CompareAndSwap(&state, nil)
}

// SetUnrecorded takes the number of VMIs whose Evacuation cannot be written, for each reason.
func (m *Metrics) SetUnrecorded(counts map[v1alpha1.Reason]int) {
	for _, reason := range UnrecordedReasons {
		m.unrecorded.WithLabelValues(string(reason)).Set(float64(counts[reason]))
	}
}

// Finished counts an evacuation that has just ended.
func (m *Metrics) Finished(record *v1alpha1.Evacuation) {
	// Leaders' clocks may differ, and one negative value would look like a reset of the sum.
	outcome, previous := string(record.Status.Outcome), record.Spec.StartedAt.Time
	for _, step := range record.Status.Steps {
		if slices.Contains(steps, step.Name) {
			m.steps.WithLabelValues(string(step.Name)).Observe(max(step.Time.Sub(previous), 0).Seconds())
		}
		previous = step.Time.Time
	}
	m.finished.WithLabelValues(outcome).Inc()
	m.durations.WithLabelValues(outcome).Observe(max(previous.Sub(record.Spec.StartedAt.Time), 0).Seconds())
}

// Describe implements prometheus.Collector.
func (m *Metrics) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{openDesc, oldestDesc, blockedDesc, overdueDesc, stalledDesc, pausedDesc} {
		descs <- desc
	}
	m.finished.Describe(descs)
	m.durations.Describe(descs)
	m.steps.Describe(descs)
	m.unrecorded.Describe(descs)
}

// Collect implements prometheus.Collector.
func (m *Metrics) Collect(metrics chan<- prometheus.Metric) {
	m.finished.Collect(metrics)
	m.durations.Collect(metrics)
	m.steps.Collect(metrics)
	state := m.state.Load()
	if state == nil {
		return
	}
	m.unrecorded.Collect(metrics)
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	gauge(pausedDesc, count((*state).ClusterPause(ctx).Holds()))
	if records, err := (*state).OpenRecords(ctx); err == nil {
		collectOpen(records, gauge)
	}
}

func collectOpen(records []v1alpha1.Evacuation, gauge func(*prometheus.Desc, float64, ...string)) {
	type kind struct{ phase, reason string }
	open, longest := map[kind]float64{}, map[string]float64{}
	var oldest, overdue, stalled float64
	for i := range records {
		status, reason := &records[i].Status, "None"
		if status.Blocker != nil {
			if reason = string(status.Blocker.Reason); !status.Blocker.Reason.Known() {
				reason = "Other"
			}
			longest[reason] = max(longest[reason], time.Since(status.Blocker.Since.Time).Seconds())
		}
		open[kind{string(cmp.Or(status.Phase, v1alpha1.PhaseWaiting)), reason}]++
		oldest = max(oldest, time.Since(records[i].Spec.StartedAt.Time).Seconds())
		overdue += count(meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionDeadlineExceeded))
		stalled += count(meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionStalled))
	}
	for kind, number := range open {
		gauge(openDesc, number, kind.phase, kind.reason)
	}
	for reason, seconds := range longest {
		gauge(blockedDesc, seconds, reason)
	}
	gauge(oldestDesc, oldest)
	gauge(overdueDesc, overdue)
	gauge(stalledDesc, stalled)
}

func count(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
