package v1alpha1_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

const userClusters = "namespaces/default/userclusters"

func userCluster(t *testing.T, name, spec string) []byte {
	return toJSON(t, fmt.Sprintf("{apiVersion: evacuator.dev/v1alpha1, kind: UserCluster, metadata: {name: %s}, spec: %s}", name, spec))
}

func TestAUserClustersDefaults(t *testing.T) {
	g := NewWithT(t)
	stored, err := send(t, dryRun(at(server.Post(), userClusters)), userCluster(t, "t1", `{kubeconfigSecretRef: {name: s}, policies: [{name: p}]}`))
	g.Expect(err).NotTo(HaveOccurred())
	cluster := decode[v1alpha1.UserCluster](t, stored)
	g.Expect(cluster.ClusterName()).To(Equal("t1"))
	g.Expect(cluster.Spec.KubeconfigSecretRef.Key).To(Equal("kubeconfig"))
	g.Expect(cluster.Spec.MachineNamespace).To(BeEquivalentTo("kube-system"))
	g.Expect(cluster.Spec.Policies[0].Spec.Strategies).To(HaveLen(3))
	g.Expect(cluster.Status.ObservedGeneration).To(BeEquivalentTo(-1), "kstatus must not take a new one for ready")
}

func TestAWrongUserClusterIsRefused(t *testing.T) {
	const dialled = `{kubeconfigSecretRef: {name: s}`
	for _, wrong := range []struct{ name, spec, message string }{
		{"neither", `{}`, "set one of kubeconfigSecretRef and manifestWork"},
		{"both", dialled + `, manifestWork: {infraKubeconfigSecretName: s}}`, "set one of kubeconfigSecretRef and manifestWork"},
		{"delivered", `{clusterAPI: {clusterName: t1}, manifestWork: {infraKubeconfigSecretName: s}}`, "remove manifestWork"},
		{"two-names", `{clusterAPI: {clusterName: t1}, clusterName: t2}`, "remove clusterName"},
		{"foreign", `{clusterAPI: {clusterName: other/t1}}`, "spec.clusterAPI.clusterName"},
		{strings.Repeat("n", 64), dialled + `}`, "use at most 63 characters"},
		{"elsewhere", `{kubeconfigSecretRef: {name: other/s}}`, "spec.kubeconfigSecretRef.name"},
		{"twice", dialled + `, policies: [{name: p}, {name: p}]}`, "Duplicate value"},
		{"policy", dialled + `, policies: [{name: p, spec: {notice: 1d}}]}`, "spec.policies[0].spec.notice"},
	} {
		_, err := send(t, dryRun(at(server.Post(), userClusters)), userCluster(t, wrong.name, wrong.spec))
		NewWithT(t).Expect(refusal(err)).To(ContainSubstring(wrong.message), wrong.name)
	}
}

func TestAUserClusterCannotSwitchBetweenKubeconfigAndManifestWork(t *testing.T) {
	g := NewWithT(t)
	g.Expect(send(t, at(server.Post(), userClusters), userCluster(t, "kept", `{kubeconfigSecretRef: {name: s}}`))).NotTo(BeEmpty())
	_, err := send(t, at(server.Patch(types.MergePatchType), userClusters, "kept"), toJSON(t, `spec: {kubeconfigSecretRef: null, manifestWork: {infraKubeconfigSecretName: s}}`))
	g.Expect(refusal(err)).To(ContainSubstring("delete the UserCluster and make a new one"))
}

func TestClusterAPICanBeAddedToAUserClusterButNotChanged(t *testing.T) {
	g := NewWithT(t)
	patch := func(spec string) ([]byte, error) {
		return send(t, at(server.Patch(types.MergePatchType), userClusters, "managed"), toJSON(t, "spec: "+spec))
	}
	g.Expect(send(t, at(server.Post(), userClusters), userCluster(t, "managed", `{kubeconfigSecretRef: {name: s}}`))).NotTo(BeEmpty())
	for _, step := range []struct {
		spec   string
		secret v1alpha1.SecretKeyReference
	}{
		{`{clusterAPI: {clusterName: t1}}`, v1alpha1.SecretKeyReference{Name: "s", Key: "kubeconfig"}},
		{`{kubeconfigSecretRef: null}`, v1alpha1.SecretKeyReference{Name: "t1-kubeconfig", Key: "value"}},
	} {
		stored, err := patch(step.spec)
		g.Expect(err).NotTo(HaveOccurred())
		cluster := decode[v1alpha1.UserCluster](t, stored)
		g.Expect(cluster.ClusterName()).To(Equal("t1"))
		g.Expect(cluster.KubeconfigSecret()).To(HaveValue(Equal(step.secret)))
	}
	for _, spec := range []string{`{clusterAPI: {clusterName: t2}}`, `{clusterAPI: null, kubeconfigSecretRef: {name: s}}`} {
		_, err := patch(spec)
		g.Expect(refusal(err)).To(ContainSubstring("clusterAPI cannot be changed or removed"))
	}
}
