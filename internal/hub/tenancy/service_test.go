package tenancy_test

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/hub/tenancy"
)

func TestOnlyABareServiceInAClustersKubeconfigIsQualified(t *testing.T) {
	g, cluster := NewWithT(t), &v1alpha1.UserCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "clusters-shop"}}
	qualified := func(server, serverName string) []string {
		config := &rest.Config{Host: server, TLSClientConfig: rest.TLSClientConfig{ServerName: serverName}}
		tenancy.QualifyService(cluster, config)
		return []string{config.Host, config.ServerName}
	}
	g.Expect(qualified("https://kube-apiserver:6443", "")).To(HaveExactElements("https://kube-apiserver:6443", ""), "without spec.clusterAPI")

	cluster.Spec.ClusterAPI = &v1alpha1.ClusterAPIReference{ClusterName: "shop-x7k2p"}
	g.Expect(qualified("https://kube-apiserver:6443", "")).To(HaveExactElements("https://kube-apiserver.clusters-shop.svc:6443", "kube-apiserver"))
	g.Expect(qualified("https://api/prefix", "kubernetes")).To(HaveExactElements("https://api.clusters-shop.svc/prefix", "kubernetes"))
	for _, server := range []string{"https://api.shop.example:6443", "https://127.0.0.1:6443", "https://[::1]:6443", "https://localhost:6443"} {
		g.Expect(qualified(server, "")).To(HaveExactElements(server, ""))
	}
}
