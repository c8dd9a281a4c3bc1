package usercluster

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/internal/hub/tenancy"
)

func TestWhatIsDelivered(t *testing.T) {
	g := NewWithT(t)
	cluster := &v1alpha1.UserCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "edge", Name: "t1"}, Spec: v1alpha1.UserClusterSpec{
		ManifestWork: &v1alpha1.ManifestWorkDelivery{InfraKubeconfigSecretName: "infra"}, MachineNamespace: "pools", Paused: true,
		Policies: []v1alpha1.NamedPolicy{{Name: "default"}}, HookNamespaces: []v1alpha1.NamespaceName{"hooks"},
	}}
	hub := &reconciler{Options: Options{ManagerImage: "evacuator:v1", Evacuation: controllers.Options{Retention: time.Hour, MaxDelay: time.Minute, HookNamespaces: []string{"hooks"}}}}
	neighbour := v1alpha1.UserCluster{ObjectMeta: metav1.ObjectMeta{Name: "t2"}}

	delivered, err := (&scope{reconciler: hub, cluster: cluster, neighbours: tenancy.Neighbours{*cluster, neighbour}}).objectsOf(delivery)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(inventoryOf(delivered)).To(HaveLen(len(delivered)), "no object travels twice")
	g.Expect(inventoryOf(delivered)).To(ContainElements(
		HaveField("ID", "pools_evacuator-machines_rbac.authorization.k8s.io_RoleBinding"),
		HaveField("ID", "hooks_evacuator-hooks_rbac.authorization.k8s.io_Role"),
	))
	g.Expect(delivered).NotTo(ContainElement(HaveField("GetKind()", "Secret")))

	var deployment appsv1.Deployment
	g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructured(delivered[len(delivered)-1].Object, &deployment)).To(Succeed())
	pod := deployment.Spec.Template.Spec
	g.Expect(pod.Volumes[0].Secret.SecretName).To(Equal("infra"))
	g.Expect(pod.Containers[0].Image).To(Equal("evacuator:v1"))
	g.Expect(pod.Containers[0].Args).To(ContainElements(
		"--infra-namespace=edge", "--cluster-name=t1", "--machine-namespace=pools", "--retention=1h0m0s", "--max-delay=1m0s",
		"--paused", "--require-cluster-label", "--expect-policies=default", "--hook-namespaces=hooks",
	))

	work, err := workFor(cluster, delivered)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(work.Spec.DeleteOption.SelectivelyOrphan.OrphaningRules).To(ConsistOf(
		workv1.OrphaningRule{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions", Name: "evacuations.evacuator.dev"},
		workv1.OrphaningRule{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions", Name: "evacuationpolicies.evacuator.dev"},
		workv1.OrphaningRule{Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions", Name: hooksCRD},
		workv1.OrphaningRule{Group: "rbac.authorization.k8s.io", Resource: "clusterroles", Name: "evacuator-work-agent"},
		workv1.OrphaningRule{Resource: "namespaces", Name: "evacuator-system"},
	))
}

func TestReadyMeansThatTheCurrentManagerIsAvailable(t *testing.T) {
	type report struct {
		generation int64
		applied    metav1.ConditionStatus
		revision   string
		numbers    map[string]int64
	}
	for name, c := range map[string]struct {
		edit func(*report)
		want v1alpha1.UserClusterReason
	}{
		"all is well":                 {func(*report) {}, v1alpha1.UserClusterSucceeded},
		"no word":                     {func(r *report) { r.applied = "" }, v1alpha1.UserClusterAwaitingAgent},
		"word of an earlier work":     {func(r *report) { r.generation = 1 }, v1alpha1.UserClusterAwaitingAgent},
		"not applied":                 {func(r *report) { r.applied = metav1.ConditionFalse }, v1alpha1.UserClusterApplyFailed},
		"feedback of an earlier spec": {func(r *report) { r.revision = "old" }, v1alpha1.UserClusterProgressing},
		"a rollout not yet begun":     {func(r *report) { r.numbers[feedbackGeneration] = 4 }, v1alpha1.UserClusterProgressing},
		"an earlier pod left":         {func(r *report) { r.numbers[feedbackReplicas] = 2 }, v1alpha1.UserClusterProgressing},
		"no pod":                      {func(r *report) { delete(r.numbers, feedbackAvailableReplicas) }, v1alpha1.UserClusterManagerUnavailable},
	} {
		r := report{2, metav1.ConditionTrue, "new", map[string]int64{
			feedbackGeneration: 3, feedbackObservedGeneration: 3, feedbackReplicas: 1, feedbackUpdatedReplicas: 1, feedbackAvailableReplicas: 1,
		}}
		c.edit(&r)
		work := &workv1.ManifestWork{ObjectMeta: metav1.ObjectMeta{Generation: 2}}
		if r.applied != "" {
			work.Status.Conditions = []metav1.Condition{{Type: workv1.WorkApplied, Status: r.applied, ObservedGeneration: r.generation}}
		}
		deployment := workv1.ManifestCondition{ResourceMeta: workv1.ManifestResourceMeta{Kind: "Deployment"}}
		deployment.StatusFeedbacks.Values = []workv1.FeedbackValue{{Name: feedbackRevision, Value: workv1.FieldValue{String: &r.revision}}}
		for name, number := range r.numbers {
			deployment.StatusFeedbacks.Values = append(deployment.StatusFeedbacks.Values, workv1.FeedbackValue{Name: name, Value: workv1.FieldValue{Integer: &number}})
		}
		work.Status.ResourceStatus.Manifests = []workv1.ManifestCondition{deployment}
		conditions := conditionsOf(work, "new")
		NewWithT(t).Expect(conditions.summary().Reason).To(Equal(c.want), name)
	}
}
