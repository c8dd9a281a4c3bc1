package e2e

import (
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/test/harness"
)

func TestAccountsThatShareRolesCanBeCreatedAtTheSameTime(t *testing.T) {
	s := sharedScene(t)
	namespace := s.Name + "-accounts"
	s.must(s.Infra.Create(s.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))

	var scripts errgroup.Group
	for i := range 4 {
		access := harness.InfraAccess{Namespace: namespace, Account: fmt.Sprint("account-", i), Features: harness.AllFeatures}
		scripts.Go(func() error {
			return s.tenant.infraAdmin().CreateInfraKubeconfig(s.ctx, access, harness.Kubeconfig(s.file(".kubeconfig")))
		})
	}
	s.must(scripts.Wait())
}
