package clusterapi_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/evacuator/evacuator/test/fixture"
)

func TestSkipRemediationWithdrawsNoVerdict(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	name := w.create()
	w.must(w.pool.HealthCheck(w.ctx, time.Minute))
	w.pauseSetOf(name)
	w.must(fixture.Silence(w.ctx, w.User, name, time.Hour))
	w.Eventually(w.machine).WithArguments(name).Should(haveCondition(clusterv1.MachineOwnerRemediatedCondition, metav1.ConditionFalse))

	w.annotate(w.machine(name), clusterv1.MachineSkipRemediationAnnotation, "true")
	w.annotate(w.setOf(name), clusterv1.PausedAnnotation, "")
	w.Eventually(w.machines).ShouldNot(ContainElement(And(named(name), Not(deleting()))))
}

func TestAVerdictOnADetachedMachineTakesEffectWhenItIsGivenBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, plain)
	name := w.create()
	w.must(w.pool.HealthCheck(w.ctx, time.Minute))
	replacement := w.detach(name)
	w.must(fixture.Silence(w.ctx, w.User, name, time.Hour))
	w.Eventually(w.machine).WithArguments(name).Should(haveCondition(clusterv1.MachineOwnerRemediatedCondition, metav1.ConditionFalse))
	w.Consistently(w.machines).ShouldNot(ContainElement(deleting()))

	w.annotate(w.machine(replacement), clusterv1.DeleteMachineAnnotation, "yes")
	w.reattach(name)
	w.Eventually(w.machines).ShouldNot(ContainElement(And(named(name), Not(deleting()))))
}
