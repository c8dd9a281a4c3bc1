package kubevirt

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

var reservedLabels = []string{
	kubevirtv1.CreatedByLabel,
	kubevirtv1.MigrationJobLabel,
	kubevirtv1.NodeNameLabel,
	kubevirtv1.MigrationTargetNodeNameLabel,
	kubevirtv1.NodeSchedulable,
	kubevirtv1.InstallStrategyLabel,
}

// admitFunc may edit obj, and returns an allowing response or a refusal. old is
// nil on creation. Objects are unstructured so that newer fields survive.
type admitFunc func(ctx context.Context, obj, old *unstructured.Unstructured) admission.Response

// Handle implements admission.Handler.
func (admit admitFunc) Handle(ctx context.Context, req admission.Request) admission.Response {
	obj := &unstructured.Unstructured{}
	if err := obj.UnmarshalJSON(req.Object.Raw); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	var old *unstructured.Unstructured
	if req.Operation == admissionv1.Update {
		old = &unstructured.Unstructured{}
		if err := old.UnmarshalJSON(req.OldObject.Raw); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
	}
	if response := admit(admission.NewContextWithRequest(ctx, req), obj, old); !response.Allowed {
		return response
	}
	edited, err := obj.MarshalJSON()
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(req.Object.Raw, edited)
}

func refuse(code int32, format string, args ...any) admission.Response {
	return admission.Errored(code, fmt.Errorf(format, args...))
}

// admitVMI sees every creation, and the updates of everyone but KubeVirt.
func (s *simulation) admitVMI(_ context.Context, vmi, old *unstructured.Unstructured) admission.Response {
	if old == nil {
		return s.defaultVMI(vmi)
	}
	if !reflect.DeepEqual(vmi.Object["spec"], old.Object["spec"]) {
		return refuse(http.StatusUnprocessableEntity, "update of VMI object is restricted")
	}
	for _, label := range reservedLabels {
		if vmi.GetLabels()[label] != old.GetLabels()[label] {
			return refuse(http.StatusUnprocessableEntity, "label %s is reserved for KubeVirt", label)
		}
	}
	vmi.Object["status"] = old.Object["status"] // the change is dropped without an error
	return admission.Allowed("")
}

func (s *simulation) defaultVMI(vmi *unstructured.Unstructured) admission.Response {
	spec, ok := vmi.Object["spec"].(map[string]any)
	if !ok {
		return refuse(http.StatusUnprocessableEntity, "spec is required")
	}
	if spec["evictionStrategy"] == nil {
		spec["evictionStrategy"] = string(s.DefaultEvictionStrategy)
	}
	if model, _, _ := unstructured.NestedString(spec, "domain", "cpu", "model"); model == "" {
		if err := unstructured.SetNestedField(spec, kubevirtv1.DefaultCPUModel, "domain", "cpu", "model"); err != nil {
			return admission.Errored(http.StatusUnprocessableEntity, err)
		}
	}
	vmi.Object["status"] = map[string]any{"phase": string(kubevirtv1.Pending)}
	controllerutil.AddFinalizer(vmi, vmiFinalizer)
	return admission.Allowed("")
}

// admitMigration sees every creation, and the updates of everyone but KubeVirt.
func (s *simulation) admitMigration(ctx context.Context, migration, old *unstructured.Unstructured) admission.Response {
	if old != nil {
		if !reflect.DeepEqual(migration.Object["spec"], old.Object["spec"]) {
			return refuse(http.StatusUnprocessableEntity, "update of Migration object's spec is restricted")
		}
		return admission.Allowed("")
	}
	spec, _ := migration.Object["spec"].(map[string]any)
	vmiName, _ := spec["vmiName"].(string)
	switch req, _ := admission.RequestFromContext(ctx); {
	case vmiName == "":
		return refuse(http.StatusUnprocessableEntity, "spec.vmiName is required")
	case spec["priority"] != nil && req.UserInfo.Username != user:
		return refuse(http.StatusUnprocessableEntity, "spec.priority is reserved for KubeVirt")
	}
	if response := s.admitMigrationOf(ctx, client.ObjectKey{Namespace: migration.GetNamespace(), Name: vmiName}); !response.Allowed {
		return response
	}
	migration.SetLabels(labels.Merge(migration.GetLabels(), labels.Set{kubevirtv1.MigrationSelectorLabel: vmiName}))
	controllerutil.AddFinalizer(migration, kubevirtv1.VirtualMachineInstanceMigrationFinalizer)
	return admission.Allowed("")
}

// admitMigrationOf refuses with 400 throughout, even where 409 would be expected.
func (s *simulation) admitMigrationOf(ctx context.Context, key client.ObjectKey) admission.Response {
	var vmi kubevirtv1.VirtualMachineInstance
	if err := s.Get(ctx, key, &vmi); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if vmi.IsFinal() {
		return refuse(http.StatusBadRequest, "VMI %s has ended", key)
	}
	for _, c := range vmi.Status.Conditions {
		if c.Type == kubevirtv1.VirtualMachineInstanceIsMigratable && c.Status == corev1.ConditionFalse {
			return refuse(http.StatusBadRequest, "Cannot migrate VMI, Reason: %s, Message: %s", c.Reason, c.Message)
		}
	}
	migrations, err := s.migrationsOf(ctx, &vmi)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if i := slices.IndexFunc(migrations, func(m kubevirtv1.VirtualMachineInstanceMigration) bool { return !m.IsFinal() }); i >= 0 {
		return refuse(http.StatusBadRequest, "in-flight migration detected. Migration %s has not finished", migrations[i].Name)
	}
	return admission.Allowed("")
}
