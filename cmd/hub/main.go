// Command hub is Evacuator for many user clusters, run in the infra cluster.
package main

import (
	"os"

	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/evacuator/evacuator/internal/process/daemon"
)

const introduction = `The hub moves the nodes of many Kubernetes clusters off KubeVirt hosts that are being drained.
It runs in the infra cluster, and serves each cluster that has a UserCluster there.

Usage: hub [flags]`

func main() {
	os.Exit(daemon.Main(signals.SetupSignalHandler(), "hub", introduction, &options{}, os.Args[1:]))
}
