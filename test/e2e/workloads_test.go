package e2e

import (
	"fmt"
	"slices"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/fixture"
	"github.com/evacuator/evacuator/test/harness"
)

// deployWithoutWaiting is deploy for an application whose pods will not all be Ready.
func (s *scene) deployWithoutWaiting(builder *fixture.AppBuilder) *fixture.App {
	s.t.Helper()
	app, err := builder.CreateWithoutWaiting(s.ctx)
	s.must(err)
	s.t.Cleanup(func() { s.must(app.Delete(s.ctx)) })
	return app
}

// createObject creates an object in the user cluster, and deletes it when the test ends.
func (s *scene) createObject(obj client.Object) {
	s.t.Helper()
	s.must(s.User.Create(s.ctx, obj))
	s.t.Cleanup(func() { s.must(client.IgnoreNotFound(s.User.Delete(s.ctx, obj))) })
}

// barePod describes a pod without a controller that runs on any node of the pool.
func (s *scene) barePod(p *pool, name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: fixture.AppNamespace, Name: s.Name + "-" + name},
		Spec: corev1.PodSpec{
			NodeSelector: map[string]string{fixture.PoolLabel: p.Name},
			Containers:   []corev1.Container{{Name: "main", Image: fixture.AppImage}},
		},
	}
}

// awaitPod waits until a pod matches, and leaves its latest state in the argument.
func (s *scene) awaitPod(pod *corev1.Pod, matches OmegaMatcher) {
	s.t.Helper()
	s.Eventually(func() (*corev1.Pod, error) { return pod, s.User.Get(s.ctx, client.ObjectKeyFromObject(pod), pod) }).Should(matches)
}

// onlyPod waits until an application has exactly one pod, and returns it.
func (s *scene) onlyPod(app *fixture.App) *corev1.Pod {
	s.t.Helper()
	var pod corev1.Pod
	s.Eventually(app.Pods).WithArguments(s.ctx).Should(And(HaveLen(1), ContainElement(Not(BeZero()), &pod)))
	return &pod
}

func (s *scene) nodes(p *pool) []corev1.Node {
	s.t.Helper()
	var nodes corev1.NodeList
	s.must(s.User.List(s.ctx, &nodes, client.MatchingLabels{fixture.PoolLabel: p.Name}))
	return nodes.Items
}

// awaitNewNode waits until a Node has joined that the pool did not begin with, and returns it.
func (s *scene) awaitNewNode(p *pool) *corev1.Node {
	s.t.Helper()
	var original []string
	for _, member := range slices.Concat(p.leaving, p.staying) {
		original = append(original, member.Node)
	}
	var joined []corev1.Node
	s.Eventually(s.nodes).WithArguments(p).Should(ContainElement(HaveField("Name", Not(BeElementOf(original))), &joined))
	return &joined[0]
}

// watchWorkloads starts recording what each of the scenario's applications goes through.
func (s *scene) watchWorkloads() (report func(*fixture.App) harness.WorkloadReport) {
	s.t.Helper()
	inScenario := client.MatchingLabels{fixture.ScenarioLabel: s.Name}
	watcher, err := harness.Watch(s.ctx, s.User, harness.Subject{Pods: inScenario, VMIs: inScenario, Infra: s.Infra})
	s.must(err)
	return func(app *fixture.App) harness.WorkloadReport {
		s.t.Helper()
		report, err := watcher.Report(s.ctx)
		s.must(err)
		s.Expect(report.Workloads).To(HaveKey(app.Name))
		return report.Workloads[app.Name]
	}
}

// watchEvacuations starts recording the members' first Evacuations. The returned function
// stops that, and returns every status that they had.
func (s *scene) watchEvacuations(members ...fixture.Member) (statuses func() []v1alpha1.EvacuationStatus) {
	s.t.Helper()
	var followers []*harness.Follower[*v1alpha1.Evacuation]
	byMember := make([][]v1alpha1.EvacuationStatus, len(members))
	for i, member := range members {
		follower, err := harness.Follow(s.ctx, s.User, &v1alpha1.EvacuationList{}, func(evacuations []*v1alpha1.Evacuation) {
			for _, evacuation := range evacuations {
				byMember[i] = append(byMember[i], evacuation.Status)
			}
		}, client.MatchingFields{"metadata.name": member.VMI + "-1"})
		s.must(err)
		followers = append(followers, follower)
	}
	return func() []v1alpha1.EvacuationStatus {
		s.t.Helper()
		for _, follower := range followers {
			s.must(follower.Stop(s.ctx))
		}
		return slices.Concat(byMember...)
	}
}

// awaitStatus waits until the status of the member's Evacuation matches.
func (s *scene) awaitStatus(member fixture.Member, matches OmegaMatcher) {
	s.t.Helper()
	s.awaitEvacuations([]fixture.Member{member}, func(g Gomega, evacuations []v1alpha1.Evacuation) {
		if status := evacuations[0].Status; status.Phase.Finished() {
			if matched, _ := matches.Match(status); !matched {
				StopTrying(fmt.Sprintf("Evacuation %s has ended as %s", evacuations[0].Name, status.Outcome)).Now()
			}
		}
		g.Expect(evacuations[0].Status).To(matches)
	})
}

// waitFor matches an Evacuation's status if its blocker has the reason, and a message that names the subject.
func waitFor(reason v1alpha1.Reason, subject string) OmegaMatcher {
	return And(haveBlockerNaming(subject), HaveField("Blocker.Reason", reason))
}

func haveBlockerNaming(subject string) OmegaMatcher {
	return HaveField("Blocker", And(Not(BeNil()), HaveField("Message", ContainSubstring(subject))))
}

func haveCondition(conditionType string) OmegaMatcher {
	return Satisfy(func(status v1alpha1.EvacuationStatus) bool {
		return meta.IsStatusConditionTrue(status.Conditions, conditionType)
	})
}

func needAPerson() OmegaMatcher { return haveCondition(v1alpha1.ConditionStalled) }

// workloadState returns the state that an Evacuation's status.workloads gives an application, or "" if it is not listed.
func (s *scene) workloadState(evacuation v1alpha1.Evacuation, app *fixture.App) string {
	s.t.Helper()
	return s.kubectl("get", "evacuation", evacuation.Name, fmt.Sprintf(`--output=jsonpath={.status.workloads[?(@.name==%q)].state}`, app.Name))
}
