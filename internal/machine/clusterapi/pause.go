package clusterapi

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/lookup"
	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/pkg/pause"
)

// ClusterPause implements provider.Provider. A Cluster that is missing holds too: clusterctl move removes it while its nodes run on.
func (p Provider) ClusterPause(ctx context.Context, reader client.Reader, now time.Time) pause.State {
	cluster := &Cluster{}
	if err := reader.Get(ctx, p.Cluster, cluster); err != nil {
		return pause.Unknown("Cluster "+p.Cluster.String(), err)
	}
	if cluster.Spec.Paused {
		return pause.Paused("Cluster %s has spec.paused; unset it to resume, or on HyperShift the HostedCluster's spec.pausedUntil", p.Cluster)
	}
	return pause.First(annotated("Cluster", cluster.ObjectMeta), pause.AnnotatedAt("Cluster", cluster, now))
}

// MachinePause implements provider.Provider.
func (p Provider) MachinePause(ctx context.Context, reader client.Reader, m *machine.Machine, set *machine.Set, deployment *machine.Deployment) pause.State {
	var states []pause.State
	if deployment != nil {
		states = append(states, annotated(deployment.Kind(), deployment.ObjectMeta))
		if deployment.Paused {
			states = append(states, pause.Paused("MachineDeployment %s has spec.paused; unset it to resume", deployment.Name))
		}
	}
	if set != nil {
		states = append(states, annotated("MachineSet", set.ObjectMeta))
	}
	states = append(states, annotated("Machine", m.ObjectMeta))
	switch infrastructure, err := lookup.Find[KubevirtMachine](ctx, reader, p.key(m.VMIName)); {
	case err != nil:
		states = append(states, pause.Unknown(kubevirtMachineKind+" "+m.VMIName, err))
	case infrastructure != nil:
		states = append(states, annotated(kubevirtMachineKind, infrastructure.ObjectMeta))
	}
	return pause.First(states...)
}

// nodePoolAnnotation is on the Deployment or Set that HyperShift keeps for a NodePool.
const nodePoolAnnotation = "hypershift.openshift.io/nodePool"

func annotated(kind string, object metav1.ObjectMeta) pause.State {
	switch {
	case !metav1.HasAnnotation(object, clusterv1.PausedAnnotation):
		return pause.State{}
	case metav1.HasAnnotation(object, nodePoolAnnotation):
		return pause.Paused("%s %s has the annotation %s; unset its NodePool's spec.pausedUntil to resume", kind, object.Name, clusterv1.PausedAnnotation)
	default:
		return pause.Paused("%s %s has the annotation %s; remove it to resume", kind, object.Name, clusterv1.PausedAnnotation)
	}
}
