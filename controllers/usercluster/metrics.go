package usercluster

import (
	"context"
	"time"

	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/hub/fleet"
)

var (
	readiness = prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "evacuator_user_cluster_ready", Help: "1 if the UserCluster is Ready, else 0.",
	}, []string{fleet.Label})
	reconciling = prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "evacuator_user_cluster_reconciling", Help: "1 if the UserCluster is not Ready and needs no person, else 0.",
	}, []string{fleet.Label})
	durations = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "evacuator_user_cluster_reconcile_duration_seconds", Help: "Time of one reconcile of the UserCluster.",
		Buckets: prometheus.ExponentialBuckets(0.01, 4, 7),
	}, []string{fleet.Label})
)

func init() { ctrlmetrics.Registry.MustRegister(readiness, reconciling, durations) }

// resetMetricsOnStop drops the series when this replica stops leading, so that sums over replicas are
// right.
func resetMetricsOnStop(ctx context.Context) error {
	<-ctx.Done()
	readiness.Reset()
	reconciling.Reset()
	durations.Reset()
	return nil
}

func measure(cluster *v1alpha1.UserCluster, took time.Duration) {
	key := client.ObjectKeyFromObject(cluster).String()
	for conditionType, gauge := range map[string]*prometheus.GaugeVec{v1alpha1.ConditionReady: readiness, fluxmeta.ReconcilingCondition: reconciling} {
		value := 0.0
		if meta.IsStatusConditionTrue(cluster.Status.Conditions, conditionType) {
			value = 1
		}
		gauge.WithLabelValues(key).Set(value)
	}
	durations.WithLabelValues(key).Observe(took.Seconds())
}

func dropMetrics(key types.NamespacedName) {
	readiness.DeleteLabelValues(key.String())
	reconciling.DeleteLabelValues(key.String())
	durations.DeleteLabelValues(key.String())
}
