package main

import (
	"context"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/metrics"
	"github.com/evacuator/evacuator/internal/process/health"
	"github.com/evacuator/evacuator/pkg/pause"
)

// busyCluster has an Evacuation that gives every metric a series.
type busyCluster []v1alpha1.Evacuation

func (b busyCluster) OpenRecords(context.Context) ([]v1alpha1.Evacuation, error) { return b, nil }
func (busyCluster) ClusterPause(context.Context) pause.State                     { return pause.State{} }

// metricTable describes what a scrape of a leader shows.
func metricTable() (table, error) {
	registry, monitor := prometheus.NewRegistry(), health.NewConnectionMonitor(logr.Discard())
	monitor.Watch("user", &rest.Config{})
	measured, err := metrics.Register(registry)
	if err != nil {
		return nil, err
	}
	descs := make(chan *prometheus.Desc, 1000)
	measured.Describe(descs)
	monitor.Describe(descs)
	registry.MustRegister(monitor)

	cluster := busyCluster{{Status: v1alpha1.EvacuationStatus{Blocker: &v1alpha1.Blocker{}, Steps: []v1alpha1.StepTime{{Name: v1alpha1.StepFinished}}}}}
	measured.Finished(&cluster[0])
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	go measured.Serve(ctx, cluster)

	var rows table
	err = wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) {
		families, err := registry.Gather()
		rows = table{{"Metric", "Type", "Labels", "Meaning"}}
		for _, family := range families {
			var labels []string
			for _, label := range family.GetMetric()[0].GetLabel() {
				labels = append(labels, label.GetName())
			}
			rows = append(rows, []string{code(family.GetName()), strings.ToLower(family.GetType().String()), code(labels...), family.GetHelp()})
		}
		return len(families) == len(descs), err
	})
	return rows, err
}
