package policy_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
)

func parse(t *testing.T, name, spec string) v1alpha1.EvacuationPolicy {
	object := v1alpha1.EvacuationPolicy{ObjectMeta: metav1.ObjectMeta{Name: name}}
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &object.Spec)).To(Succeed())
	return object
}

// The defaults are compared with the CRD's in package v1alpha1.
func TestResolveKeepsWhatIsSet(t *testing.T) {
	g := NewWithT(t)
	p := policy.Resolve(new(parse(t, "p", `priority: 7, strategies: [Restart], maxUnavailable: 0, maxSurge: 25%,
  migrate: {timeout: 1m}, replace: {timeout: 2m}, drain: {volumeDetachTimeout: 3m}, notice: 4m, deadline: 5m, onDeadline: Force,
  windows: [{start: "02:00", duration: 1h}]`)))

	g.Expect(p).To(And(
		HaveField("Fault", BeNil()), HaveField("Priority", int32(7)), HaveField("Forces", true), HaveField("Windows", HaveLen(1)),
		HaveField("MaxUnavailable", intstr.FromInt32(0)), HaveField("MaxSurge", intstr.FromString("25%")),
	))
	g.Expect([]time.Duration{p.MigrateTimeout, p.ReplaceTimeout, p.VolumeDetachTimeout, p.Notice, p.Deadline}).To(
		HaveExactElements(time.Minute, 2*time.Minute, 3*time.Minute, 4*time.Minute, 5*time.Minute))
	g.Expect([]bool{p.Lists(v1alpha1.StrategyRestart), p.Lists(v1alpha1.StrategyDelete)}).To(HaveExactElements(true, false))
}

func TestHighestPriorityGovernsThenTheFirstName(t *testing.T) {
	g := NewWithT(t)
	set := policy.NewSet([]v1alpha1.EvacuationPolicy{
		parse(t, "a-fallback", `priority: -2147483648, nodeSelector: {matchExpressions: [{key: tier, operator: Exists}]}`),
		parse(t, "web-2", `nodeSelector: {matchLabels: {tier: web}}`),
		parse(t, "web-1", `nodeSelector: {matchLabels: {tier: web}}`),
		parse(t, "z-gpu", `priority: 2147483647, nodeSelector: {matchLabels: {gpu: ""}}`),
	})
	for want, nodeLabels := range map[string]map[string]string{"a-fallback": {"tier": "db"}, "web-1": {"tier": "web"}, "z-gpu": {"tier": "web", "gpu": ""}} {
		g.Expect(set.For(nodeLabels)).To(And(HaveField("Name", want), BeIdenticalTo(set.Named(want))))
	}
	g.Expect(set.For(nil)).To(BeNil())
	g.Expect(set.Named("removed").Lists(v1alpha1.StrategyDelete)).To(BeFalse())
}

func TestFaultyPolicyHoldsTheNodesItMayMean(t *testing.T) {
	for spec, fault := range map[string]string{
		`nodeSelector: {matchLabels: {tier: web, "no key": x}}`:                                      `spec.nodeSelector: key: Invalid value: "no key": `,
		`nodeSelector: {matchLabels: {tier: web, zone: "a, b"}}`:                                     `spec.nodeSelector: values[0][zone]: Invalid value: "a, b": `,
		`nodeSelector: {matchLabels: {tier: web}}, windows: [{start: "02:00", timeZone: Mars/Base}]`: `spec.windows[0].timeZone: "Mars/Base" is not a known time zone`,
	} {
		g, set := NewWithT(t), policy.NewSet([]v1alpha1.EvacuationPolicy{parse(t, "p", spec)})
		g.Expect(set.For(map[string]string{"tier": "web"})).To(HaveField("Fault", MatchError(HavePrefix(fault))))
		g.Expect(set.For(map[string]string{"tier": "db"})).To(BeNil())
	}
}

func TestValidSelectorMeansWhatItDoesInKubernetes(t *testing.T) {
	key, value := rapid.SampledFrom([]string{"a", "b", "c"}), rapid.SampledFrom([]string{"", "x", "y"})
	term := rapid.Custom(func(t *rapid.T) metav1.LabelSelectorRequirement {
		values, operators := rapid.SliceOfN(value, 0, 2).Draw(t, "values"), []metav1.LabelSelectorOperator{"In", "NotIn"}
		if len(values) == 0 {
			operators = []metav1.LabelSelectorOperator{"Exists", "DoesNotExist"}
		}
		return metav1.LabelSelectorRequirement{Key: key.Draw(t, "key"), Operator: rapid.SampledFrom(operators).Draw(t, "operator"), Values: values}
	})
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		selector := metav1.LabelSelector{MatchLabels: rapid.MapOfN(key, value, 0, 1).Draw(t, "labels"), MatchExpressions: rapid.SliceOfN(term, 0, 2).Draw(t, "terms")}
		reference, err := metav1.LabelSelectorAsSelector(&selector)
		g.Expect(err).NotTo(HaveOccurred())
		set, node := policy.NewSet([]v1alpha1.EvacuationPolicy{{Spec: v1alpha1.EvacuationPolicySpec{NodeSelector: selector}}}), rapid.MapOf(key, value).Draw(t, "node")
		g.Expect(set.For(node) != nil).To(Equal(reference.Matches(labels.Set(node))))
	})
}
