package hook

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

func TestAssess(t *testing.T) {
	const job, pod, custom = "apiVersion: batch/v1\nkind: Job\n", "apiVersion: v1\nkind: Pod\n", "apiVersion: example.com/v1\nkind: Move\n"
	for text, want := range map[string]v1alpha1.HookState{
		job + "status: {active: 1, startTime: '2027-01-09T04:00:00Z'}":                v1alpha1.HookStateRunning,
		job + "status: {conditions: [{type: Complete, status: 'False'}]}":             v1alpha1.HookStateRunning,
		job + "status: {conditions: [{type: Complete, status: 'True'}]}":              v1alpha1.HookStateSucceeded,
		job + "status: {conditions: [{type: Failed, status: 'True'}]}":                v1alpha1.HookStateFailed,
		pod + "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}": v1alpha1.HookStateRunning,
		pod + "status: {phase: Succeeded}":                                            v1alpha1.HookStateSucceeded,
		pod + "status: {phase: Failed}":                                               v1alpha1.HookStateFailed,
		"apiVersion: v1\nkind: ConfigMap":                                             v1alpha1.HookStateSucceeded,
		custom + "status: {conditions: [{type: Ready, status: 'False'}]}":             v1alpha1.HookStateRunning,
		custom + "status: {conditions: [{type: Stalled, status: 'True'}]}":            v1alpha1.HookStateFailed,
		custom + "status: {conditions: 7}":                                            v1alpha1.HookStatePending,
	} {
		g, object := NewWithT(t), &unstructured.Unstructured{}
		g.Expect(yaml.Unmarshal([]byte(text), object)).To(Succeed())
		state, _ := assess(object)
		g.Expect(state).To(Equal(want), text)
	}
}
