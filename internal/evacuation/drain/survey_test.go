package drain_test

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/evacuator/evacuator/internal/evacuation/drain"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

var (
	web   = workload.Ref{Kind: "Deployment", Namespace: "shop", Name: "web"}
	agent = &appsv1.DaemonSet{ObjectMeta: inShop("agent")}
)

// deployment has one replica and the default rolling update.
func deployment(documents ...string) *appsv1.Deployment {
	return with(with(&appsv1.Deployment{ObjectMeta: inShop("web")}, "spec: {replicas: 1, strategy: {rollingUpdate: {maxSurge: 25%}}}"), documents...)
}

func TestWhichPodsAreEvictedAndWhichHoldTheDrain(t *testing.T) {
	const (
		job          = "spec: {restartPolicy: Never}"
		doNotDisrupt = "metadata: {annotations: {karpenter.sh/do-not-disrupt: 'true'}}"
		hold         = "metadata: {annotations: {evacuator.dev/hold-until: '2027-01-09T04:00:00Z'}}"
	)
	for name, test := range map[string]struct {
		objects          objects
		evictable, holds bool
	}{
		"a Deployment's pod":                 {objects{pod("p", ofWeb)}, true, false},
		"a bare pod":                         {objects{pod("p")}, true, false},
		"another node's pod":                 {objects{pod("p", onOtherNode)}, false, false},
		"a static pod":                       {objects{pod("p", "metadata: {annotations: {kubernetes.io/config.mirror: x}}")}, false, false},
		"a DaemonSet's pod":                  {objects{pod("p", ofDaemonSet), agent}, false, false},
		"one whose DaemonSet is gone":        {objects{pod("p", ofDaemonSet)}, true, false},
		"a finished pod with a finalizer":    {objects{pod("p", terminating, "status: {phase: Succeeded}")}, false, false},
		"a DaemonSet's pod with a hold":      {objects{pod("p", ofDaemonSet, hold), agent}, false, true},
		"a terminating pod with a hold":      {objects{pod("p", terminating, hold)}, true, false},
		"a Job with Karpenter's annotation":  {objects{pod("p", job, doNotDisrupt)}, true, true},
		"a Job with the autoscaler's":        {objects{pod("p", job, "metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'}}")}, true, true},
		"a pod that has one, and never ends": {objects{pod("p", doNotDisrupt)}, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			g, found := NewWithT(t), survey(t, cluster(test.objects...))
			g.Expect(len(found.Evictable) == 1).To(Equal(test.evictable), "evictable")
			g.Expect(len(found.Holding) == 1).To(Equal(test.holds), "holds")
		})
	}
}

func TestWhatIsKnownOfAPod(t *testing.T) {
	const machineController = "metadata: {labels: {app: machine-controller}}"
	for name, test := range map[string]struct {
		objects objects
		want    types.GomegaMatcher
	}{
		"its ReplicaSet stands for its Deployment": {objects{pod("p", ofWeb)}, HaveField("Workload", web)},
		"a surged pod still belongs to it":         {objects{pod("p", surged)}, HaveField("Workload", web)},
		"a plain ReplicaSet is a workload itself": {
			objects{pod("p", "metadata: {ownerReferences: [{kind: ReplicaSet, name: web-abc, controller: true}]}")}, HaveField("Workload.String()", "ReplicaSet shop/web-abc"),
		},
		"tolerating every taint ignores the cordon": {objects{pod("p", "spec: {tolerations: [{operator: Exists}]}")}, HaveField("IgnoresCordon", true)},
		"tolerating another taint does not":         {objects{pod("p", "spec: {tolerations: [{key: gpu, operator: Exists}]}")}, HaveField("IgnoresCordon", false)},
		"machine-controller's only replica":         {objects{pod("p", machineController)}, HaveField("LastOf", workload.MachineController)},
		"one that has a sibling elsewhere": {
			objects{pod("p", machineController), pod("q", machineController, onOtherNode), readyNode("node-2")}, HaveField("LastOf", BeEmpty()),
		},
		"one whose sibling's node is cordoned": {
			objects{pod("p", machineController), pod("q", machineController, onOtherNode), readyNode("node-2", "spec: {unschedulable: true}")},
			HaveField("LastOf", workload.MachineController),
		},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(survey(t, cluster(test.objects...)).Evictable).To(ConsistOf(test.want))
		})
	}
}

func TestASurveyListsOnlyThePodsThatAWorkloadSelects(t *testing.T) {
	const selecting = "spec: {selector: {matchLabels: {app: web}}}"
	for name, test := range map[string]struct {
		controller objects
		listed     []string
	}{
		"by its labels":       {objects{deployment(selecting)}, []string{"p", "q", "r"}},
		"by an expression":    {objects{deployment("spec: {selector: {matchExpressions: [{key: app, operator: Exists}]}}")}, []string{"p", "q", "r", "unrelated"}},
		"with no Deployment":  {nil, []string{"p", "q", "r", "unrelated"}},
		"by the surged label": {objects{deployment("spec: {selector: {matchLabels: {app: web, pod-template-hash: abc}}}")}, []string{"p", "q", "r"}},
	} {
		t.Run(name, func(t *testing.T) {
			g, listed := NewWithT(t), sets.New[string]()
			c := cluster(append(test.controller, pod("p", ofWeb), pod("q", ofWeb, onOtherNode), pod("r", surged, onOtherNode), pod("unrelated", onOtherNode))...)
			reader := interceptor.NewClient(c, interceptor.Funcs{List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
				err := c.List(ctx, list, options...)
				if pods, arePods := list.(*corev1.PodList); arePods {
					for i := range pods.Items {
						listed.Insert(pods.Items[i].Name)
					}
				}
				return err
			}})
			g.Expect(survey(t, reader).Workloads[web].Pods).To(HaveLen(3))
			g.Expect(sets.List(listed)).To(Equal(test.listed))
		})
	}
}

func TestWhichDeploymentsCanSurge(t *testing.T) {
	for name, test := range map[string]struct {
		objects objects
		want    bool
	}{
		"one replica":                              {objects{deployment(), pod("p", ofWeb)}, true},
		"two replicas":                             {objects{deployment("spec: {replicas: 2}"), pod("p", ofWeb)}, false},
		"the strategy Recreate":                    {objects{deployment("spec: {strategy: {type: Recreate, rollingUpdate: null}}"), pod("p", ofWeb)}, false},
		"maxSurge 0":                               {objects{deployment("spec: {strategy: {rollingUpdate: {maxSurge: 0}}}"), pod("p", ofWeb)}, false},
		"a ReadWriteOnce volume":                   {objects{deployment(), pod("p", ofWeb, mountsData), claim("spec: {accessModes: [ReadWriteOnce]}")}, false},
		"a ReadWriteMany volume":                   {objects{deployment(), pod("p", ofWeb, mountsData), claim("spec: {accessModes: [ReadWriteMany]}")}, true},
		"a second pod runs already":                {objects{deployment(), pod("p", ofWeb), pod("q", ofWeb, onOtherNode)}, false},
		"the pod before it is still shutting down": {objects{deployment(), pod("p", ofWeb), pod("q", surged, onOtherNode, terminating)}, true},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(survey(t, cluster(test.objects...)).Workloads[web].CanSurge).To(Equal(test.want))
		})
	}
}

func TestAWorkloadsSizeIsReadIfTheManagerMay(t *testing.T) {
	g := NewWithT(t)
	c := cluster(deployment("spec: {replicas: 3}"), pod("p", ofWeb), pod("q", ofWeb, onOtherNode), pod("unrelated", onOtherNode))
	g.Expect(survey(t, c).Workloads[web]).To(And(HaveField("Pods", HaveLen(2)), HaveField("Replicas", HaveValue(Equal(3)))))
	g.Expect(survey(t, forbidding[*appsv1.DeploymentList](c)).Workloads[web]).To(And(HaveField("Pods", HaveLen(2)), HaveField("Replicas", BeNil()), HaveField("Gone", false)))
	g.Expect(survey(t, cluster(pod("p", ofWeb))).Workloads[web].Gone).To(BeTrue())

	_, err := drain.Survey(t.Context(), forbidding[*policyv1.PodDisruptionBudgetList](c), "node-1", drain.Options{})
	g.Expect(err).To(MatchError("listing the PodDisruptionBudgets of namespace shop: forbidden: no such right"))
}

func TestWhatAPodDisruptionBudgetAllows(t *testing.T) {
	pdb := func(documents ...string) *policyv1.PodDisruptionBudget {
		return with(with(&policyv1.PodDisruptionBudget{ObjectMeta: inShop("web")}, "spec: {selector: {matchLabels: {app: web}}}"), documents...)
	}
	const (
		hasRoom    = "status: {expectedPods: 3, desiredHealthy: 2, currentHealthy: 3, disruptionsAllowed: 1}"
		atItsLimit = "status: {expectedPods: 3, desiredHealthy: 2, currentHealthy: 2}"
		allCrash   = "status: {expectedPods: 3, desiredHealthy: 2}"
		needsAll   = "status: {expectedPods: 1, desiredHealthy: 1, currentHealthy: 1}"
	)
	for name, test := range map[string]struct {
		objects objects
		// want is nil if no budget has a say.
		want *workload.PDB
	}{
		"it has room":                 {objects{pod("p", ofWeb), pdb(hasRoom)}, &workload.PDB{Allows: true, Disruptions: 1}},
		"it is at its limit":          {objects{pod("p", ofWeb), pdb(atItsLimit)}, &workload.PDB{}},
		"its status is out of date":   {objects{pod("p", ofWeb), pdb(hasRoom, "metadata: {generation: 2}")}, &workload.PDB{}},
		"it selects other pods":       {objects{pod("p"), pdb(atItsLimit)}, nil},
		"the pod is Pending":          {objects{pod("p", ofWeb, "status: {phase: Pending}"), pdb(atItsLimit)}, nil},
		"only this pod is unready":    {objects{pod("p", ofWeb, unready), pdb(atItsLimit)}, &workload.PDB{Allows: true}},
		"all its pods are unready":    {objects{pod("p", ofWeb, unready), pdb(allCrash)}, &workload.PDB{}},
		"but it has AlwaysAllow":      {objects{pod("p", ofWeb, unready), pdb(allCrash, "spec: {unhealthyPodEvictionPolicy: AlwaysAllow}")}, &workload.PDB{Allows: true}},
		"it needs every replica":      {objects{pod("p", ofWeb), deployment(), pdb(needsAll)}, &workload.PDB{NeverAllows: true}},
		"more replicas are to come":   {objects{pod("p", ofWeb), deployment("spec: {replicas: 2}"), pdb(needsAll)}, &workload.PDB{}},
		"a surge is bringing another": {objects{pod("p", surged), deployment(), pdb(needsAll)}, &workload.PDB{}},
		"a rollout has brought another": {
			objects{pod("p", ofWeb), deployment(), pdb(needsAll, "status: {currentHealthy: 2, disruptionsAllowed: 1}")}, &workload.PDB{Allows: true, Disruptions: 1},
		},
		"an operator controls it": {
			objects{pod("p", ofWeb), pdb(needsAll, "metadata: {ownerReferences: [{kind: Cluster, name: db, controller: true}]}")}, &workload.PDB{NeverAllows: true, Operator: "Cluster db"},
		},
		"Kubernetes cannot work it out": {
			objects{pod("p", ofWeb), pdb("status: {conditions: [{type: DisruptionAllowed, reason: SyncFailed, message: no scale subresource}]}")},
			&workload.PDB{Broken: "no scale subresource"},
		},
		"maxUnavailable for a bare pod": {
			objects{pod("p", "metadata: {labels: {app: web}}"), pdb("spec: {maxUnavailable: 1}")}, &workload.PDB{Broken: "the pod has no controller"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var want []workload.PDB
			if test.want != nil {
				test.want.Name = "shop/web"
				want = append(want, *test.want)
			}
			NewWithT(t).Expect(survey(t, cluster(test.objects...)).Evictable[0].PDBs).To(Equal(want))
		})
	}
}

func attachment(volume, node string) *storagev1.VolumeAttachment {
	return with(&storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{Name: "csi-" + volume}}, "spec: {nodeName: "+node+", source: {persistentVolumeName: "+volume+"}}")
}

func TestWhichVolumesMustStillDetach(t *testing.T) {
	for name, test := range map[string]struct {
		objects objects
		want    []string
	}{
		"those of this node":              {objects{attachment("pv-2", "node-2")}, []string{"pv-1"}},
		"none while pods are still there": {objects{pod("p")}, nil},
		"not that of a pod that stays":    {objects{pod("p", ofDaemonSet, mountsData), agent, claim("spec: {volumeName: pv-1}")}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(survey(t, cluster(append(test.objects, attachment("pv-1", "node-1"))...)).Attached).To(ConsistOf(test.want))
		})
	}
}

func TestAllAttachmentsAreListedOnlyOnceTheLastSeenAreGone(t *testing.T) {
	g := NewWithT(t)
	first, second := attachment("pv-1", "node-1"), attachment("pv-2", "node-1")
	c, wholeLists := cluster(first, attachment("pv-3", "node-2")), 0
	reader := interceptor.NewClient(c, interceptor.Funcs{List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
		if _, ofAttachments := list.(*storagev1.VolumeAttachmentList); ofAttachments && len(options) == 0 {
			wholeLists++
		}
		return c.List(ctx, list, options...)
	}})
	options := drain.Options{Attached: true}
	poll := func() []string {
		found, err := drain.Survey(t.Context(), reader, "node-1", options)
		g.Expect(err).NotTo(HaveOccurred())
		options.LastAttachments = found.Attachments
		return found.Attached
	}
	for range 3 {
		g.Expect(poll()).To(ConsistOf("pv-1"))
	}
	g.Expect(wholeLists).To(Equal(1))

	g.Expect(c.Create(t.Context(), second)).To(Succeed())
	g.Expect(c.Delete(t.Context(), first)).To(Succeed())
	g.Expect(poll()).To(ConsistOf("pv-2"))
	g.Expect(c.Delete(t.Context(), second)).To(Succeed())
	g.Expect(poll()).To(BeEmpty())
}
