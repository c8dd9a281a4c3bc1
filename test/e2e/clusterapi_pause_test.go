package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/lab/clusterapi"
)

func TestClusterAPIEveryFormOfPauseHolds(t *testing.T) {
	s := ownScene(t, hosted)
	s.startManager(s.tenant.credentials)
	workers := s.create(s.workers(1, 0))
	member := workers.leaving[0]
	s.policy(`strategies: [Replace]`)
	report := s.watch(workers, nil)

	type pause struct {
		// says is in the blocker's message under this pause, and not under the one before.
		says string
		set  func(paused bool)
	}
	field := func(obj client.Object) pause {
		return pause{obj.GetName() + " has spec.paused", func(paused bool) { s.patchManaged(obj, `{"spec":{"paused":%t}}`, paused) }}
	}
	annotation := func(says string, cluster client.Writer, obj client.Object, key string) pause {
		return pause{says, func(paused bool) {
			s.must(fixture.Annotate(s.ctx, cluster, obj, key, map[bool]string{true: says}[paused]))
		}}
	}
	theirs := func(kind string, obj client.Object) pause {
		return annotation(kind+" "+obj.GetName()+" has the annotation", s.Management, obj, clusterv1.PausedAnnotation)
	}
	cluster, deployment, machine := s.cluster(), managed[clusterv1.MachineDeployment](s, workers.Name), s.managedMachine(member)
	pauses := []pause{
		field(cluster), // as a HostedCluster's pausedUntil sets it
		field(deployment),
		theirs("Cluster", cluster),
		theirs("MachineDeployment", deployment), // as a NodePool's pausedUntil sets it
		theirs("KubevirtMachine", clusterapi.Object(clusterapi.KubevirtMachineKind, s.Managed.Namespace, member.VMI)),
		theirs("MachineSet", s.setOf(member)),
		theirs("Machine", machine),
		annotation("a freeze", s.User, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: metav1.NamespaceSystem}}, v1alpha1.PausedAnnotation),
		annotation("an upgrade", s.Management, cluster, v1alpha1.PausedAnnotation),
		annotation("a backup", s.Management, deployment, v1alpha1.PausedAnnotation),
		annotation("a repair", s.Management, machine, v1alpha1.PausedAnnotation),
		annotation("a benchmark", s.User, s.node(member), v1alpha1.PausedAnnotation),
	}

	// Each pause begins before the last one ends, and is then the only one.
	for i, next := range pauses {
		next.set(true)
		if i == 0 {
			s.request(member)
		} else {
			pauses[i-1].set(false)
		}
		s.awaitStatus(member, waitFor(v1alpha1.ReasonPaused, next.says))
		if i > 0 {
			s.awaitStatus(member, Not(haveBlockerNaming(pauses[i-1].says)))
		}
		s.Expect(workers.ListMachines(s.ctx)).To(ConsistOf(HaveField("Detached", false)), next.says)
	}
	s.Expect(report()).To(And(HaveField("FewestServing", 1), HaveField("CreatedMachines", BeEmpty()), HaveField("DeletedMachines", BeEmpty())))
	pauses[len(pauses)-1].set(false)

	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
}
