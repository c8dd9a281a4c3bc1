package v1alpha1_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/yaml"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/test/lab/controlplane"
)

const (
	policies    = "evacuationpolicies"
	evacuations = "evacuations"
)

var (
	// server takes raw JSON, since our own types could not say what these tests send.
	server rest.Interface
	crds   []*apiextensionsv1.CustomResourceDefinition
)

func TestMain(m *testing.M) {
	if err := runWithAPIServer(m); err != nil {
		log.Fatal(err)
	}
}

func runWithAPIServer(m *testing.M) error {
	ours := envtest.CRDInstallOptions{Paths: []string{"../../config/crd/bases", "../../config/crd/hub/bases"}, ErrorIfPathMissing: true}
	if err := envtest.ReadCRDFiles(&ours); err != nil {
		return err
	}
	crds = ours.CRDs
	cluster, err := controlplane.Start(context.Background(), controlplane.Options{Name: "api", CRDs: crds})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	if server, err = rest.UnversionedRESTClientFor(dynamic.ConfigFor(cluster.Config)); err != nil {
		return err
	}
	m.Run()
	return nil
}

func at(request *rest.Request, path ...string) *rest.Request {
	return request.AbsPath("apis", v1alpha1.GroupVersion.String()).Suffix(path...).Param("fieldValidation", metav1.FieldValidationStrict)
}

func dryRun(request *rest.Request) *rest.Request { return request.Param("dryRun", metav1.DryRunAll) }

// send returns the object as the API server has it.
func send(t *testing.T, request *rest.Request, body []byte) ([]byte, error) {
	result := request.Body(body).Do(t.Context())
	stored, _ := result.Raw()
	return stored, result.Error()
}

func toJSON(t *testing.T, document string) []byte {
	data, err := yaml.YAMLToJSON([]byte(document))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return data
}

func tryPolicy(t *testing.T, rest string) ([]byte, error) {
	return send(t, dryRun(at(server.Post(), policies)),
		toJSON(t, fmt.Sprintf("{apiVersion: evacuator.dev/v1alpha1, kind: EvacuationPolicy, metadata: {name: p}, %s}", rest)))
}

func decode[T any](t *testing.T, data []byte) *T {
	object := new(T)
	NewWithT(t).Expect(json.Unmarshal(data, object)).To(Succeed())
	return object
}

// refusal returns what kubectl prints for a refused object, less a remark that the API server adds to many.
func refusal(err error) string {
	status, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus || status.ErrStatus.Details == nil {
		return fmt.Sprint(err)
	}
	var causes []string
	for _, cause := range status.ErrStatus.Details.Causes {
		if !strings.Contains(cause.Message, "some validation rules were not checked") {
			causes = append(causes, cause.Field+": "+cause.Message)
		}
	}
	return strings.Join(causes, "\n")
}
