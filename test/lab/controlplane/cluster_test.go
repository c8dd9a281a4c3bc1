package controlplane_test

import (
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/test/lab/controlplane"
	"github.com/evacuator/evacuator/test/lab/crds"
)

func TestCluster(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	cluster, err := controlplane.Start(ctx, controlplane.Options{Controllers: true, CRDs: crds.KKP()})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(cluster.Stop)
	admin := corev1client.NewForConfigOrDie(cluster.Config)

	t.Run("service account tokens are authenticated and subject to RBAC", func(t *testing.T) {
		g := NewWithT(t)
		request, err := admin.ServiceAccounts("default").CreateToken(ctx, "default", &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
		g.Expect(err).NotTo(HaveOccurred())
		secret, err := admin.Secrets("default").Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: "legacy", Annotations: map[string]string{corev1.ServiceAccountNameKey: "default"}},
			Type:       corev1.SecretTypeServiceAccountToken,
		}, metav1.CreateOptions{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Eventually(func() (map[string][]byte, error) {
			secret, err = admin.Secrets("default").Get(ctx, "legacy", metav1.GetOptions{})
			return secret.Data, err
		}, 30*time.Second).Should(HaveKey("token"))

		for _, token := range []string{request.Status.Token, string(secret.Data["token"])} {
			config := &rest.Config{Host: cluster.Config.Host, BearerToken: token, TLSClientConfig: rest.TLSClientConfig{CAData: secret.Data["ca.crt"]}}
			_, err := corev1client.NewForConfigOrDie(config).Nodes().List(ctx, metav1.ListOptions{})
			g.Expect(err).To(And(MatchError(apierrors.IsForbidden, "forbidden"), MatchError(ContainSubstring("system:serviceaccount:default:default"))))
		}
	})

	t.Run("the API server comes back with its data", func(t *testing.T) {
		g := NewWithT(t)
		cluster.StopAPIServer()
		g.Expect(cluster.Kubectl(ctx, "get", "--raw=/readyz").Run()).NotTo(Succeed())
		g.Expect(cluster.StartAPIServer(ctx)).To(Succeed())
		g.Expect(cluster.Kubectl(ctx, "get", "crd", "--output=name").Output()).To(ContainSubstring("clusters.kubermatic.k8c.io"))
	})

	t.Run("a restore takes objects and resource versions back", func(t *testing.T) {
		g := NewWithT(t)
		maps := admin.ConfigMaps("default")
		g.Expect(cluster.RestoreBackup(ctx)).To(MatchError(ContainSubstring("has no backup")))
		before, err := maps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "restored"}}, metav1.CreateOptions{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(cluster.BackUp(ctx)).To(Succeed())
		g.Eventually(func() error { return maps.Delete(ctx, before.Name, metav1.DeleteOptions{}) }, time.Minute).Should(Succeed())
		for range 200 {
			g.Expect(cluster.Restore(ctx, "filler", []byte("{}"))).To(Succeed())
		}
		lost, err := maps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "lost"}}, metav1.CreateOptions{})
		g.Expect(err).NotTo(HaveOccurred())

		g.Expect(cluster.RestoreBackup(ctx)).To(Succeed())

		g.Expect(maps.Get(ctx, before.Name, metav1.GetOptions{})).To(HaveField("UID", before.UID))
		again, err := maps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: lost.Name}}, metav1.CreateOptions{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(resourceversion.CompareResourceVersion(again.ResourceVersion, lost.ResourceVersion)).To(Equal(-1))
	})

	cluster.Stop()
	g.Expect(admin.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()).To(HaveOccurred())
	g.Expect(filepath.Dir(cluster.Kubeconfig)).NotTo(BeADirectory())
}

func TestMissingProgramSaysWhatToDo(t *testing.T) {
	t.Setenv("LAB_PROGRAMS", t.TempDir())
	_, err := controlplane.Start(t.Context(), controlplane.Options{})
	NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("etcd is not in"), ContainSubstring("hack/lab-programs.sh"))))
}
