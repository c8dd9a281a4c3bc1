package chart

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/harness"
)

// manifest holds objects by "Kind/name".
type manifest map[string]*unstructured.Unstructured

func parse(t *testing.T, text string) manifest {
	t.Helper()
	objects := manifest{}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		if object.Object != nil {
			objects[object.GetKind()+"/"+object.GetName()] = object
		}
	}
}

// typed also fails on a field that the type does not have.
func typed[T any](t *testing.T, objects manifest, key string) *T {
	t.Helper()
	g, object := NewWithT(t), new(T)
	g.Expect(objects).To(HaveKey(key))
	g.Expect(runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(objects[key].Object, object, true)).To(Succeed())
	return object
}

func offline(t *testing.T) *shell {
	return newShell(t, harness.Kubeconfig(filepath.Join(t.TempDir(), "no-cluster")))
}

func render(t *testing.T, flags string) manifest {
	t.Helper()
	return parse(t, offline(t).run(t, `helm template "$RELEASE" "$CHART" --namespace "$NAMESPACE" `+flags))
}

func readConfig(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../../config", name))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func TestTheChartInstallsWhatConfigDoes(t *testing.T) {
	want := parse(t, offline(t).run(t, `kubectl kustomize "$CHART/../../config/default"`))
	got := render(t, "--namespace evacuator-system")

	wantPod := typed[appsv1.Deployment](t, want, "Deployment/evacuator").Spec.Template.Spec
	gotPod := typed[appsv1.Deployment](t, got, "Deployment/evacuator").Spec.Template.Spec
	gotPod.TopologySpreadConstraints, gotPod.Volumes[0].Secret.Items, gotPod.Containers[0].ImagePullPolicy = nil, nil, ""
	gotPod.Containers[0].Args = gotPod.Containers[0].Args[:len(wantPod.Containers[0].Args)]
	if diff := cmp.Diff(wantPod, gotPod); diff != "" {
		t.Errorf("change the chart's values or Deployment along with config/manager (-config +chart):\n%s", diff)
	}

	delete(want, "Namespace/evacuator-system")
	delete(want, "Deployment/evacuator")
	delete(got, "Deployment/evacuator")
	expectSame(t, want, got)
}

// expectSame ignores labels and annotations, since the chart adds its own.
func expectSame(t *testing.T, want, got manifest) {
	t.Helper()
	for _, objects := range []manifest{want, got} {
		for _, object := range objects {
			object.SetLabels(nil)
			object.SetAnnotations(nil)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("run make generate (-config +chart):\n%s", diff)
	}
}

func TestRightsFollowTheNamespaces(t *testing.T) {
	g, objects := NewWithT(t), render(t, "--set machineNamespace=machines")

	g.Expect(objects["ServiceAccount/evacuator"].GetNamespace()).To(Equal(namespace))
	for name, want := range map[string]string{"evacuator-machines": "machines", "evacuator-lease": "kube-system"} {
		binding := typed[rbacv1.RoleBinding](t, objects, "RoleBinding/"+name)
		g.Expect([]string{binding.Namespace, objects["Role/"+name].GetNamespace()}).To(HaveEach(want))
		g.Expect(binding.Subjects).To(ConsistOf(HaveField("Namespace", namespace)))
	}
}

func TestImpersonationIsGrantedOnlyInTheHookNamespaces(t *testing.T) {
	g, objects := NewWithT(t), render(t, "--set hookNamespaces={storage}")
	binding := typed[rbacv1.RoleBinding](t, objects, "RoleBinding/evacuator-hooks")
	g.Expect([]string{binding.Namespace, objects["Role/evacuator-hooks"].GetNamespace()}).To(HaveEach("storage"))
	g.Expect(binding.Subjects).To(ConsistOf(HaveField("Namespace", namespace)))
	g.Expect(render(t, "")).NotTo(HaveKey("Role/evacuator-hooks"))
}

func TestValuesBecomeFlagsThatTheManagerKnows(t *testing.T) {
	g := NewWithT(t)
	pod := typed[appsv1.Deployment](t, render(t, `--values "$CHART/../../test/chart/testdata/every-flag.yaml"`), "Deployment/evacuator").Spec.Template.Spec

	g.Expect(pod.Containers[0].Args).To(ConsistOf(
		"--infra-kubeconfig=/etc/evacuator/infra/kubeconfig", "--seed-kubeconfig=/etc/evacuator/seed/kubeconfig",
		"--metrics-listen-address=:8085", "--health-listen-address=:8086",
		"--cluster-name=t1", "--default-eviction-strategy=External", "--dry-run=true", "--hook-namespaces=storage,db",
		"--infra-namespace=vms", "--log-debug=true", "--log-format=Console", "--machine-namespace=machines",
		"--max-delay=6h", "--paused=true", "--require-policy=true", "--retention=1h30m", "--version",
	))
	g.Expect(pod.Volumes).To(ConsistOf(HaveField("Secret.SecretName", "evacuator-infra"), HaveField("Secret.SecretName", "seed")))
	g.Expect(pod.Containers[0].VolumeMounts).To(ContainElement(HaveField("MountPath", "/etc/evacuator/seed")))

	expectKnownFlags(t, pod)
}

// expectKnownFlags runs the manager with the pod's arguments, of which one must be --version.
func expectKnownFlags(t *testing.T, pod corev1.PodSpec) {
	t.Helper()
	manager, err := harness.Binary(t.Context(), "manager")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	output, err := exec.CommandContext(t.Context(), manager, pod.Containers[0].Args...).CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), string(output))
}

func TestAManagementClusterTakesThePlaceOfMachineControllersRole(t *testing.T) {
	g := NewWithT(t)
	objects := render(t, "--set 'clusterName=t1,management.kubeconfigSecret.name=capi,management.namespace=clusters,extraArgs={--version}'")
	pod := typed[appsv1.Deployment](t, objects, "Deployment/evacuator").Spec.Template.Spec

	g.Expect(pod.Containers[0].Args).To(ContainElements(
		"--management-kubeconfig=/etc/evacuator/management/kubeconfig", "--management-namespace=clusters", "--cluster-name=t1"))
	g.Expect(pod.Volumes).To(ConsistOf(HaveField("Secret.SecretName", "evacuator-infra"), HaveField("Secret.SecretName", "capi")))
	g.Expect(objects).NotTo(Or(HaveKey("Role/evacuator-machines"), HaveKey("RoleBinding/evacuator-machines")))
	expectKnownFlags(t, pod)
}

func TestTheValuesOfAReleaseThatKnewNoManagementClusterStillRender(t *testing.T) {
	expectSame(t, render(t, ""), render(t, "--set management=null"))
}

func TestNoValueTakesAwayTheLabelThatDrainsLookFor(t *testing.T) {
	deployment := typed[appsv1.Deployment](t, render(t, `--set-json 'podLabels={"app.kubernetes.io/name": "other", "team": "ops"}'`), "Deployment/evacuator")

	NewWithT(t).Expect(deployment.Spec.Template.Labels).To(And(HaveKeyWithValue("app.kubernetes.io/name", "evacuator"), HaveKeyWithValue("team", "ops")))
}

func TestThePolicyIsTheGeneralSampleWithOverrides(t *testing.T) {
	want := typed[v1alpha1.EvacuationPolicy](t, parse(t, readConfig(t, "samples/general.yaml")), "EvacuationPolicy/default").Spec
	want.Strategies = []v1alpha1.Strategy{v1alpha1.StrategyDelete}
	want.Drain.LocalVolumes = v1alpha1.LocalVolumesDiscard

	objects := render(t, "--set 'policy.enabled=true,policy.spec.strategies={Delete},policy.spec.drain.localVolumes=Discard'")

	NewWithT(t).Expect(typed[v1alpha1.EvacuationPolicy](t, objects, "EvacuationPolicy/default").Spec).To(Equal(want))
}

func TestMonitoringObjectsCarryConfigMonitoring(t *testing.T) {
	g := NewWithT(t)
	objects := render(t, "--set monitoring.podMonitor.enabled=true,monitoring.podMonitor.labels.release=prom,monitoring.prometheusRule.enabled=true,monitoring.dashboard.enabled=true")

	g.Expect(json.Marshal(objects["PrometheusRule/evacuator"].Object["spec"])).To(MatchYAML(readConfig(t, "monitoring/alerts.yaml")))
	g.Expect(typed[corev1.ConfigMap](t, objects, "ConfigMap/evacuator-dashboard").Data["evacuator.json"]).To(MatchJSON(readConfig(t, "monitoring/dashboard.json")))
	g.Expect(objects["PodMonitor/evacuator"].GetLabels()).To(HaveKeyWithValue("release", "prom"))
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	helm := offline(t)
	for value, want := range map[string]string{
		"policy.enable=true":                    "'enable' not allowed",
		"policy.spec.maxUnavailable=2":          "set policy.enabled=true",
		"maxDelay=2d":                           "/maxDelay",
		"machineNamespace=Kube_System":          "/machineNamespace",
		"defaultEvictionStrategy=Migrate":       "must be one of",
		"seed.kubeconfigSecret.name=seed":       "set clusterName",
		"management.kubeconfigSecret.name=capi": "set clusterName",
		"management.namespace=clusters":         "set management.kubeconfigSecret.name",
		"management.kubeconfigSecret.name=capi,clusterName=t1,seed.kubeconfigSecret.name=seed": "set only one",
		"management.kubeconfigSecret.name=capi,clusterName=t1,machineNamespace=clusters":       "set management.namespace",
		"hookNamespaces[0]=own --namespace own":                                                "the release's own namespace",
	} {
		t.Run(value, func(t *testing.T) {
			output, err := helm.try(t, `helm template "$CHART" --set `+value)
			NewWithT(t).Expect(err).To(HaveOccurred())
			NewWithT(t).Expect(output).To(ContainSubstring(want))
		})
	}
}
