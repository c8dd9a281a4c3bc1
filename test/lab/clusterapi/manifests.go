package clusterapi

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/yaml"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/lab/controlplane"
	"github.com/evacuator/evacuator/test/lab/crds"
)

// contractLabel, on a provider's CRD, names the version that fulfils Cluster API's v1beta1 contract.
const contractLabel = "cluster.x-k8s.io/v1beta1"

// served are the resources that the lab installs. Each of the others would only slow its start.
var served = []string{
	"clusters", "machines", "machinesets", "machinedeployments", "machinehealthchecks", "machinedrainrules",
	"kubevirtclusters", "kubevirtmachines", "kubevirtmachinetemplates",
}

// manifests are upstream's, before kustomize has completed them.
type manifests struct {
	crds     []*apiextensionsv1.CustomResourceDefinition
	webhooks []client.Object
}

// loadManifests reads the files that hack/lab-programs.sh puts next to the programs.
func loadManifests(programs ...string) (*manifests, error) {
	m := &manifests{crds: []*apiextensionsv1.CustomResourceDefinition{crds.ControlPlane(ControlPlaneKind), crds.ControlPlane(hostedControlPlaneKind)}}
	for _, program := range programs {
		path, err := controlplane.Program(program)
		if err != nil {
			return nil, err
		}
		if err := m.read(path + ".yaml"); err != nil {
			return nil, fmt.Errorf("reading the manifests of %s: %w", program, err)
		}
	}
	for _, crd := range m.crds {
		if crd.Spec.Group != clusterv1.GroupVersion.Group {
			metav1.SetMetaDataLabel(&crd.ObjectMeta, contractLabel, crd.Spec.Versions[0].Name)
		}
	}
	return m, nil
}

func (m *manifests) read(path string) error {
	content, err := os.ReadFile(path)
	scheme := runtime.NewScheme()
	if err := errors.Join(err, apiextensionsv1.AddToScheme(scheme), admissionv1.AddToScheme(scheme)); err != nil {
		return err
	}
	decoder := serializer.NewCodecFactory(scheme).UniversalDeserializer()
	documents := yaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(content)))
	for {
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		obj, _, err := decoder.Decode(document, nil, nil)
		if err != nil && !runtime.IsMissingKind(err) { // an empty document has none
			return err
		}
		switch obj := obj.(type) {
		case *apiextensionsv1.CustomResourceDefinition:
			if slices.Contains(served, obj.Spec.Names.Plural) {
				m.crds = append(m.crds, obj)
			}
		case client.Object:
			m.webhooks = append(m.webhooks, obj)
		}
	}
}

// pointWebhooksAt replaces upstream's Service by a URL, and has the same server convert between versions.
func (m *manifests) pointWebhooksAt(url string, authority []byte) {
	point := func(config *admissionv1.WebhookClientConfig) {
		*config = admissionv1.WebhookClientConfig{URL: new(url + *config.Service.Path), CABundle: authority}
	}
	for _, configuration := range m.webhooks {
		configuration.SetName("capi-" + configuration.GetName())
		switch configuration := configuration.(type) {
		case *admissionv1.MutatingWebhookConfiguration:
			for i := range configuration.Webhooks {
				point(&configuration.Webhooks[i].ClientConfig)
			}
		case *admissionv1.ValidatingWebhookConfiguration:
			for i := range configuration.Webhooks {
				point(&configuration.Webhooks[i].ClientConfig)
			}
		}
	}
	for _, crd := range m.crds {
		if len(crd.Spec.Versions) > 1 {
			crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{
				Strategy: apiextensionsv1.WebhookConverter,
				Webhook: &apiextensionsv1.WebhookConversion{
					ConversionReviewVersions: []string{"v1"},
					ClientConfig:             &apiextensionsv1.WebhookClientConfig{URL: new(url + "/convert"), CABundle: authority},
				},
			}
		}
	}
}
