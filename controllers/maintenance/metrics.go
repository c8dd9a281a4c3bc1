package maintenance

import (
	"context"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/ptr"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

var (
	hostsDesc = prometheus.NewDesc("evacuator_maintenance_hosts",
		"Hosts of a HostMaintenance, by phase.", []string{"maintenance", "phase"}, nil)
	stalledDesc = prometheus.NewDesc("evacuator_maintenance_stalled",
		"1 while a HostMaintenance needs a person, with the reason.", []string{"maintenance", "reason"}, nil)
	movesDesc = prometheus.NewDesc("evacuator_maintenance_vm_moves",
		"VMs that have left the hosts of a HostMaintenance, by outcome.", []string{"maintenance", "outcome"}, nil)

	hostPhases = []v1alpha1.HostPhase{v1alpha1.HostPending, v1alpha1.HostDraining, v1alpha1.HostEmpty, v1alpha1.HostDone, v1alpha1.HostFailed}

	measured collector
)

func init() { ctrlmetrics.Registry.MustRegister(&measured) }

// collector reports on the maintenances of the last reconcile, so a deleted one leaves no series behind.
type collector struct {
	maintenances atomic.Pointer[[]*v1alpha1.HostMaintenance]
}

// measure takes objects that nothing changes any more.
func measure(maintenances []*v1alpha1.HostMaintenance) { measured.maintenances.Store(&maintenances) }

// resetMetricsOnStop drops the series when this replica stops leading, so that sums over replicas are right.
func resetMetricsOnStop(ctx context.Context) error {
	<-ctx.Done()
	measure(nil)
	return nil
}

// Describe implements prometheus.Collector.
func (*collector) Describe(descs chan<- *prometheus.Desc) {
	descs <- hostsDesc
	descs <- stalledDesc
	descs <- movesDesc
}

// Collect implements prometheus.Collector.
func (c *collector) Collect(metrics chan<- prometheus.Metric) {
	for _, m := range ptr.Deref(c.maintenances.Load(), nil) {
		gauge := func(desc *prometheus.Desc, value int32, label string) {
			metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), m.Name, label)
		}
		for _, phase := range hostPhases {
			gauge(hostsDesc, countHosts(&m.Status, phase), string(phase))
		}
		if isStalled(m) {
			gauge(stalledDesc, 1, string(readyReason(&m.Status)))
		}
		// A series that began at 1 would hide the first forced move from increase().
		moves := map[v1alpha1.Outcome]int32{v1alpha1.OutcomeForced: 0}
		for i := range m.Status.Hosts {
			for _, move := range m.Status.Hosts[i].Moves {
				moves[move.Outcome] += move.Count
			}
		}
		for outcome, count := range moves {
			gauge(movesDesc, count, string(outcome))
		}
	}
}
