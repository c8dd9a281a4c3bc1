package harness

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/evacuator/evacuator/test/fixture"
)

const userClusterFormat = `apiVersion: evacuator.dev/v1alpha1
kind: UserCluster
metadata: {name: %[1]s, namespace: %[2]s}
spec: {kubeconfigSecretRef: {name: %[1]s}, %[3]s}`

// AddUserCluster onboards the site's user cluster, and waits until a hub has made its UserCluster Ready.
// The rest of the spec is given as the inside of a YAML flow mapping. The hub's kubeconfig goes into dir.
func AddUserCluster(ctx context.Context, dir string, site *fixture.Site, spec string) error {
	admin, account := Kubeconfig(site.InfraKubeconfig), Kubeconfig(filepath.Join(dir, site.ClusterName+".kubeconfig"))
	if err := Kubeconfig(site.UserKubeconfig).Onboard(ctx, account); err != nil {
		return err
	}
	if err := admin.PutSecret(ctx, site.InfraNamespace, site.ClusterName, account); err != nil {
		return err
	}
	if _, err := admin.KubectlWithInput(ctx, fmt.Sprintf(userClusterFormat, site.ClusterName, site.InfraNamespace, spec), "apply", "--filename=-"); err != nil {
		return err
	}
	return AwaitUserCluster(ctx, site, "condition=Ready")
}

// AwaitUserCluster runs kubectl wait on the site's UserCluster.
func AwaitUserCluster(ctx context.Context, site *fixture.Site, condition string) error {
	_, err := Kubeconfig(site.InfraKubeconfig).Kubectl(ctx, "wait", "--namespace", site.InfraNamespace, "usercluster", site.ClusterName, "--for", condition, "--timeout=2m")
	return err
}
