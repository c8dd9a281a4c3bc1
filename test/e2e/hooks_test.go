package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/knob"
)

// hookNamespace is the namespace that the examples in docs/examples use.
const hookNamespace = "evacuator-hooks"

// allowHooks sets the shared tenant up as the manual says, with its two examples.
func allowHooks(ctx context.Context, admin harness.Kubeconfig) error {
	role, roleErr := harness.Path("config/rbac/hooks")
	examples, examplesErr := harness.Path("docs/examples")
	_, namespaceErr := admin.Kubectl(ctx, "create", "namespace", hookNamespace)
	_, applyErr := admin.Kubectl(ctx, "apply", "--namespace", hookNamespace, "--filename", role, "--filename", examples)
	return errors.Join(roleErr, examplesErr, namespaceErr, applyErr)
}

// hookedPool creates a pool with one node to evacuate, and a policy with one BeforeDrain hook. The
// hook's service account may create Jobs and nothing else.
func (s *scene) hookedPool(settings, resource string) (*pool, fixture.Member) {
	s.t.Helper()
	workers := s.create(s.workers(1, 1))
	s.policy(fmt.Sprintf(`{strategies: [Delete], hooks: [{name: gate, when: BeforeDrain, %s, serviceAccount: {namespace: %s, name: chat-hook}, resources: [%s]}]}`,
		settings, hookNamespace, resource))
	return workers, workers.leaving[0]
}

// job returns the manifest of a Job that runs on the scenario's own nodes.
func (s *scene) job(suspended bool, exitCode int) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, spec: {suspend: %t, backoffLimit: 0, template: {metadata: {annotations: {%s: "%d"}}, `+
		`spec: {nodeSelector: {%s: %s}, restartPolicy: Never, containers: [{name: gate, image: gate, args: ["{{ .Node.Name }}"]}]}}}}`,
		suspended, knob.ExitCode, exitCode, fixture.ScenarioLabel, s.Name)
}

func (s *scene) jobsOf(evacuation v1alpha1.Evacuation) ([]batchv1.Job, error) {
	var jobs batchv1.JobList
	err := s.User.List(s.ctx, &jobs, client.InNamespace(hookNamespace), client.MatchingLabels{v1alpha1.EvacuationLabel: string(evacuation.UID)})
	return jobs.Items, err
}

func (s *scene) awaitHooks(member fixture.Member, states ...v1alpha1.HookState) v1alpha1.Evacuation {
	s.t.Helper()
	return s.awaitEvacuations([]fixture.Member{member}, func(g Gomega, evacuations []v1alpha1.Evacuation) {
		g.Expect(evacuations[0].Status.Hooks).To(HaveLen(len(states)))
		for i, state := range states {
			g.Expect(evacuations[0].Status.Hooks[i]).To(And(HaveField("State", state), HaveField("Resources", Not(BeEmpty()))))
		}
	})[0]
}

func TestAHookJobHoldsTheDrainAndIsDeletedWithItsEvacuation(t *testing.T) {
	s := sharedScene(t)
	workers, member := s.hookedPool("timeout: 1h", s.job(true, 0))
	s.mark(member)
	evacuation := s.awaitHooks(member, v1alpha1.HookStateRunning)
	s.awaitStatusAnnotation(member, v1alpha1.ReasonHookRunning)
	s.Expect(s.node(member).Spec.Unschedulable).To(BeFalse())

	jobs, err := s.jobsOf(evacuation)
	s.must(err)
	s.Expect(jobs).To(ConsistOf(HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Args", []string{member.Node})))))
	s.patch(&jobs[0], `{"spec":{"suspend":false}}`)
	s.awaitEnd(workers, v1alpha1.OutcomeDeleted)

	s.must(s.User.Delete(s.ctx, &evacuation))
	s.Eventually(s.jobsOf).WithArguments(evacuation).Should(BeEmpty())
}

func TestAHookThatFailsOrTimesOut(t *testing.T) {
	for _, state := range []v1alpha1.HookState{v1alpha1.HookStateFailed, v1alpha1.HookStateTimedOut} {
		for _, onFailure := range []v1alpha1.FailureAction{v1alpha1.FailureWait, v1alpha1.FailureContinue} {
			t.Run(fmt.Sprint(state, "/", onFailure), func(t *testing.T) {
				s := sharedScene(t)
				timeout := map[v1alpha1.HookState]string{v1alpha1.HookStateFailed: "1h", v1alpha1.HookStateTimedOut: "1s"}[state]
				workers, member := s.hookedPool(fmt.Sprintf("timeout: %s, onFailure: %s", timeout, onFailure), s.job(state == v1alpha1.HookStateTimedOut, 1))
				s.mark(member)
				s.awaitHooks(member, state)
				if onFailure == v1alpha1.FailureContinue {
					s.awaitEnd(workers, v1alpha1.OutcomeDeleted)
					return
				}
				s.awaitStatusAnnotation(member, v1alpha1.ReasonHookBlocked)
				s.Expect(s.node(member).Spec.Unschedulable).To(BeFalse())
				s.clearMark(member)
				s.awaitOutcome(v1alpha1.OutcomeCancelled, member)
			})
		}
	}
}

func TestAHookCannotEscalatePrivileges(t *testing.T) {
	s := sharedScene(t)
	_, member := s.hookedPool("onFailure: Wait", fmt.Sprintf(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %s}, `+
		`roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: chat-hook}]}`, s.Name))
	s.kubectl("create", "role", s.Name+"-binder", "--namespace", hookNamespace, "--verb=create,get", "--resource=rolebindings")
	s.kubectl("create", "rolebinding", s.Name+"-binder", "--namespace", hookNamespace, "--role", s.Name+"-binder", "--serviceaccount", hookNamespace+":chat-hook")
	s.mark(member)
	s.awaitEvacuations([]fixture.Member{member}, func(g Gomega, evacuations []v1alpha1.Evacuation) {
		g.Expect(evacuations[0].Status.Blocker).To(And(Not(BeNil()), HaveField("Reason", v1alpha1.ReasonHookBlocked),
			HaveField("Message", ContainSubstring("is attempting to grant RBAC permissions not currently held"))))
	})
	s.Expect(s.kubectl("get", "rolebinding", s.Name, "--namespace", hookNamespace, "--ignore-not-found")).To(BeEmpty())
	s.clearMark(member)
	s.awaitOutcome(v1alpha1.OutcomeCancelled, member)
}

func TestTheManualsChatHook(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 0).NodeLabel("announce", "true"))
	s.policy(`strategies: [Replace]`)
	s.mark(workers.leaving...)
	s.awaitEnd(workers, v1alpha1.OutcomeReplaced)
	s.awaitHooks(workers.leaving[0], v1alpha1.HookStateSucceeded)
}

// The lab runs no containers, so the test runs each Job's command itself.
func TestTheManualsLoadBalancerHooks(t *testing.T) {
	s := sharedScene(t)
	workers := s.create(s.workers(1, 1).NodeLabel("workload", "ingress"))
	member := workers.leaving[0]
	s.policy(`strategies: [Delete]`)
	_, err := workers.App("ingress").Replicas(2).MinAvailable(2).Create(s.ctx)
	s.must(err)
	infra := harness.Kubeconfig(s.InfraKubeconfig)
	// This is the selector that cloud-provider-kubevirt gives a load balancer.
	backends := func() (string, error) {
		return infra.Kubectl(s.ctx, "get", "pods", "--namespace", s.InfraNamespace, "--output=name", "--selector=cluster.x-k8s.io/role=worker,cluster.x-k8s.io/cluster-name="+s.ClusterName)
	}
	s.Expect(backends()).To(ContainSubstring(member.VMI))

	s.mark(member)
	s.runJob(s.awaitHooks(member, v1alpha1.HookStateSucceeded), "leave-load-balancers", infra)
	s.Expect(backends()).NotTo(ContainSubstring(member.VMI))

	s.clearMark(member)
	s.runJob(s.awaitHooks(member, v1alpha1.HookStateSucceeded, v1alpha1.HookStateSucceeded), "rejoin-load-balancers", infra)
	s.Expect(backends()).To(ContainSubstring(member.VMI))
}

// runJob runs the command of a hook's Job with its variables, against the VMs' namespace, and without its delay.
func (s *scene) runJob(evacuation v1alpha1.Evacuation, hook string, infra harness.Kubeconfig) {
	s.t.Helper()
	jobs, err := s.jobsOf(evacuation)
	s.must(err)
	container := jobs[slices.IndexFunc(jobs, func(job batchv1.Job) bool { return job.Labels[v1alpha1.HookLabel] == hook })].Spec.Template.Spec.Containers[0]
	script := `kubectl() { command kubectl --namespace ` + s.InfraNamespace + ` "$@"; }; sleep() { [ "$1" -gt 0 ]; }; ` + container.Command[2]
	command, err := infra.Command(s.ctx, container.Command[0], container.Command[1], script)
	s.must(err)
	for _, variable := range container.Env {
		if variable.Name != "KUBECONFIG" {
			command.Env = append(command.Env, variable.Name+"="+variable.Value)
		}
	}
	output, err := command.CombinedOutput()
	s.Expect(err).NotTo(HaveOccurred(), "%s", output)
}
