// Command manager is the Evacuator operator for one user cluster.
package main

import (
	"os"

	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/evacuator/evacuator/internal/process/daemon"
)

const introduction = `Evacuator moves a Kubernetes cluster's nodes off KubeVirt hosts that are being drained.

Usage: manager --infra-kubeconfig FILE [flags]`

func main() {
	os.Exit(daemon.Main(signals.SetupSignalHandler(), "manager", introduction, &options{}, os.Args[1:]))
}
