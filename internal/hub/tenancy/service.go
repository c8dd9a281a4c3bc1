package tenancy

import (
	"cmp"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// QualifyService makes a Cluster's kubeconfig work outside the Cluster's namespace. HyperShift writes it for
// controllers that run in that namespace, with the bare name of a Service: https://kube-apiserver:6443.
// The server's certificate is still checked against the name that the kubeconfig has.
func QualifyService(cluster *v1alpha1.UserCluster, config *rest.Config) {
	server, err := url.Parse(config.Host)
	if err != nil || cluster.Spec.ClusterAPI == nil {
		return
	}
	service := server.Hostname()
	if service == "localhost" || len(validation.IsDNS1035Label(service)) > 0 {
		return
	}
	server.Host = service + "." + cluster.Namespace + ".svc" + strings.TrimPrefix(server.Host, service)
	config.Host, config.ServerName = server.String(), cmp.Or(config.ServerName, service)
}
