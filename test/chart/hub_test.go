package chart

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/evacuator/evacuator/test/harness"
	"github.com/evacuator/evacuator/test/lab/controlplane"
	"github.com/evacuator/evacuator/test/lab/crds"
)

const everything = ` --values "$CHART/../../test/chart/testdata/hub-everything.yaml"`

func renderHub(t *testing.T, flags string) manifest {
	t.Helper()
	return parse(t, offline(t).run(t, `helm template "$RELEASE" "$CHART-hub" --namespace "$NAMESPACE" `+flags))
}

func TestTheHubChartGrantsWhatConfigDoes(t *testing.T) {
	want := parse(t, offline(t).run(t, `cd "$CHART/../../config"; kubectl kustomize crd/hub; echo ---; kubectl kustomize rbac/hub`))
	got := renderHub(t, "--namespace evacuator-system")
	delete(got, "Deployment/evacuator-hub")
	expectSame(t, want, got)
}

func TestEachOfTheHubsFeaturesGetsItsRoleFlagsAndFiles(t *testing.T) {
	g, objects := NewWithT(t), renderHub(t, everything)
	for _, feature := range []string{"restart", "delivery", "work-service", "commands", "maintenance", "cluster-api-discovery"} {
		g.Expect(typed[rbacv1.ClusterRoleBinding](t, objects, "ClusterRoleBinding/evacuator-hub-"+feature).Subjects).To(ConsistOf(HaveField("Namespace", namespace)))
	}
	for _, narrowed := range []string{"RoleBinding/evacuator-hub-secrets", "RoleBinding/evacuator-hub-cluster-api"} {
		g.Expect(objects).To(And(HaveKey(narrowed), Not(HaveKey("Cluster"+narrowed))))
	}
	g.Expect(renderHub(t, "--set clusterAPI.enabled=true")).To(
		And(HaveKey("ClusterRoleBinding/evacuator-hub-cluster-api"), Not(HaveKey("ClusterRole/evacuator-hub-cluster-api-discovery"))))
	g.Expect(typed[rbacv1.RoleBinding](t, objects, "RoleBinding/evacuator-hub-maintenance-jobs").Namespace).To(Equal("kube-public"))

	hub, err := harness.Binary(t.Context(), "hub")
	g.Expect(err).NotTo(HaveOccurred())
	for shard, own := range map[string]OmegaMatcher{
		"a":    ContainElements("--watch-label-selector=shard=a", HavePrefix("--command-subscription=")),
		"rest": And(ContainElement("--watch-label-selector=!shard"), Not(ContainElement(HavePrefix("--command-subscription=")))),
	} {
		container := typed[appsv1.Deployment](t, objects, "Deployment/evacuator-hub-"+shard).Spec.Template.Spec.Containers[0]
		g.Expect(container.Image).To(HavePrefix("evacuator-hub:devel@sha256:"))
		g.Expect(container.Args).To(And(own, ContainElements("--manager-image=evacuator:devel", "--enable-commands=true", "--discover-cluster-api=true", "--maintenance-namespace=kube-public", "--work-listen-address=:8090")))
		for _, arg := range container.Args {
			if _, file, found := strings.Cut(arg, "=/"); found {
				g.Expect(container.VolumeMounts).To(ContainElement(HaveField("MountPath", "/"+filepath.Dir(file))), arg)
			}
		}
		output, err := exec.CommandContext(t.Context(), hub, append(container.Args, "--version")...).CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), "the hub must know every flag: %s", output)
	}
}

func TestTheHubsAlertsAreThoseOfConfigMonitoring(t *testing.T) {
	g := NewWithT(t)
	rule := renderHub(t, "--set monitoring.prometheusRule.enabled=true,monitoring.prometheusRule.labels.release=prom")["PrometheusRule/evacuator-hub"]

	g.Expect(json.Marshal(rule.Object["spec"])).To(MatchYAML(readConfig(t, "monitoring/hub-alerts.yaml")))
	g.Expect(rule.GetLabels()).To(HaveKeyWithValue("release", "prom"))
}

func TestTheHubsDashboardIsThatOfConfigMonitoring(t *testing.T) {
	dashboard := typed[corev1.ConfigMap](t, renderHub(t, "--set monitoring.dashboard.enabled=true"), "ConfigMap/evacuator-hub-dashboard")

	NewWithT(t).Expect(dashboard.Data["evacuator-hub.json"]).To(MatchJSON(readConfig(t, "monitoring/hub-dashboard.json")))
	NewWithT(t).Expect(dashboard.Labels).To(HaveKeyWithValue("grafana_dashboard", "1"))
}

// OpenShift's restricted-v2 assigns each namespace its own IDs, and refuses a pod that names others.
func TestNeitherChartNamesAUser(t *testing.T) {
	rendered := offline(t).run(t, `helm template "$CHART"; helm template "$CHART-hub"`+everything)

	NewWithT(t).Expect(rendered).To(And(ContainSubstring("runAsNonRoot: true"), Not(MatchRegexp(`(runAsUser|runAsGroup|fsGroup):`))))
}

// With --reuse-values, Helm puts the old chart's defaults in place of the new chart's.
func TestTheHubChartWorksWithTheValuesOfV01(t *testing.T) {
	g, helm := NewWithT(t), offline(t)
	helm.run(t, `cp -R "$CHART-hub" reused; cp "$CHART/../../test/chart/testdata/hub-values-v0.1.yaml" reused/values.yaml`)

	g.Expect(parse(t, helm.run(t, `helm template reused`))).To(And(HaveKey("Deployment/evacuator-hub"), Not(HaveKey("PrometheusRule/evacuator-hub"))))
	g.Expect(parse(t, helm.run(t, `helm template reused --set maintenance.enabled=true,monitoring.prometheusRule.enabled=true`))).To(
		And(HaveKey("ClusterRole/evacuator-hub-maintenance"), HaveKey("PrometheusRule/evacuator-hub")))
}

func TestTheHubRunsAsItsChartInstallsIt(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	infra, err := controlplane.Start(ctx, controlplane.Options{CRDs: crds.KubeVirt()})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(infra.Stop)
	admin := newShell(t, harness.Kubeconfig(infra.Kubeconfig))
	output := admin.run(t, `
		kubectl create namespace "$NAMESPACE"
		kubectl label namespace "$NAMESPACE" pod-security.kubernetes.io/warn=restricted
		helm install "$RELEASE" "$CHART-hub" --namespace "$NAMESPACE" `+everything+`
		helm upgrade "$RELEASE" "$CHART-hub" --namespace "$NAMESPACE" --reset-values`)
	g.Expect(output).NotTo(ContainSubstring("would violate PodSecurity"))

	options := harness.HubOptions{Kubeconfig: harness.Kubeconfig(filepath.Join(admin.dir, "hub.kubeconfig")), LogFile: filepath.Join(admin.dir, "hub.log")}
	g.Expect(admin.kubeconfig.WriteAccountKubeconfig(ctx, namespace, harness.HubAccount, options.Kubeconfig)).To(Succeed())
	for _, arg := range typed[appsv1.Deployment](t, renderHub(t, ""), "Deployment/evacuator-hub").Spec.Template.Spec.Containers[0].Args {
		if !strings.Contains(arg, "-listen-address=") {
			options.Flags = append(options.Flags, arg)
		}
	}
	hub, err := harness.StartHub(ctx, options)
	g.Expect(err).NotTo(HaveOccurred())
	defer hub.Stop()
	admin.run(t, `
		kubectl apply --filename "$CHART/../../docs/examples/hub/usercluster.yaml" --dry-run=client --output yaml | sed s/cluster-t1/default/ | kubectl apply --filename -
		kubectl wait usercluster/t1 --for='jsonpath={.status.conditions[?(@.type=="Ready")].reason}=SecretUnavailable' --timeout=2m
		kubectl delete usercluster/t1 --timeout=2m
		helm uninstall "$RELEASE" --namespace "$NAMESPACE"
		kubectl get crd userclusters.evacuator.dev`)
}
