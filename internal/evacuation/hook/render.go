package hook

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/policy"
	"github.com/evacuator/evacuator/internal/evacuation/record"
	"github.com/evacuator/evacuator/internal/phrase"
)

// Resources are of any kind, so this file works on unstructured objects.

// Render returns the hook's resource of that index, named, labelled and owned.
// With an error it returns as much of the kind and name as is known.
func Render(evacuation *v1alpha1.Evacuation, hook *v1alpha1.Hook, index int) (*unstructured.Unstructured, error) {
	// The name is a digest and not random, so that a retry after a crash cannot create a second copy.
	name := hook.Name + "-" + record.Digest(fmt.Sprint(evacuation.UID, hook.Name, index))
	object := &unstructured.Unstructured{}
	fields, err := fieldsOf(evacuation, hook)
	if err == nil {
		err = fill(object, hook.Resources[index].Raw, fields)
	}
	if err == nil {
		err = checkMetadata(object, hook.ServiceAccount.Namespace)
	}
	if err != nil {
		stub := &unstructured.Unstructured{}
		stub.SetKind(phrase.Shorten(object.GetKind(), content.LabelValueMaxLength))
		stub.SetName(name)
		return stub, err
	}
	if keys, saved := hook.CopyFromNode, savedOf(evacuation); keys != nil {
		object.SetLabels(labels.Merge(policy.Copied(saved.Node, keys.Labels), object.GetLabels()))
		object.SetAnnotations(labels.Merge(policy.Copied(saved.NodeAnnotations, keys.Annotations), object.GetAnnotations()))
	}
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{v1alpha1.EvacuationLabel: string(evacuation.UID), v1alpha1.HookLabel: hook.Name}))
	object.SetName(cmp.Or(object.GetName(), name))
	object.SetNamespace(hook.ServiceAccount.Namespace)
	// blockOwnerDeletion is not set, since the service account would need rights on Evacuations for it.
	object.SetOwnerReferences([]metav1.OwnerReference{{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: "Evacuation", Name: evacuation.Name, UID: evacuation.UID, Controller: new(true),
	}})
	return object, nil
}

// fill parses first and then renders each string value, so that no field's text can change the structure.
func fill(object *unstructured.Unstructured, raw []byte, fields Fields) error {
	if len(raw) > MaxTemplateBytes {
		return fmt.Errorf("it has %d bytes, and the limit is %d KiB", len(raw), MaxTemplateBytes>>10)
	}
	if err := json.Unmarshal(raw, &object.Object); err != nil {
		return errors.New("it is not an object")
	}
	groupVersion, err := schema.ParseGroupVersion(object.GetAPIVersion())
	if err != nil || groupVersion.Version == "" || object.GetKind() == "" || strings.Contains(object.GetAPIVersion()+object.GetKind(), "{{") {
		return errors.New("it needs an apiVersion and a kind, with no template in them")
	}
	_, err = newRenderer(fields).walk(object.Object, "")
	return err
}

func (r *renderer) walk(value any, path string) (filled any, err error) {
	switch value := value.(type) {
	case string:
		if filled, err = r.fill(value); err != nil {
			return nil, fmt.Errorf("%s: %w", phrase.Quote(strings.TrimPrefix(path, ".")), err)
		}
		return filled, nil
	case []any:
		for i := 0; i < len(value) && err == nil; i++ {
			value[i], err = r.walk(value[i], fmt.Sprintf("%s[%d]", path, i))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if strings.Contains(key, "{{") {
				return nil, fmt.Errorf("the key %s has a template, and only values are rendered", phrase.Quote(key))
			}
			if value[key], err = r.walk(value[key], path+"."+key); err != nil {
				break
			}
		}
	}
	return value, err
}

func checkMetadata(object *unstructured.Unstructured, namespace string) error {
	var typed metav1.PartialObjectMetadata
	switch err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed); {
	case err != nil:
		return errors.New("its metadata has a value of the wrong type; put names, labels and annotations in quotes")
	case typed.Namespace != "" && typed.Namespace != namespace:
		return fmt.Errorf("metadata.namespace must be that of the service account, %s, or be left out", namespace)
	case typed.GenerateName != "":
		return errors.New("metadata.generateName could make a second copy; leave the name out to get a unique one")
	case len(typed.OwnerReferences) > 0:
		return errors.New("metadata.ownerReferences must be left out, since the Evacuation is the owner")
	case len(typed.Name) > content.DNS1123SubdomainMaxLength || len(content.IsPathSegmentName(typed.Name)) > 0:
		return fmt.Errorf("metadata.name %s is not a valid name", phrase.Quote(typed.Name))
	default:
		return nil
	}
}

// Check renders the hook for an example evacuation, and returns the first error. That names a field below the path.
func Check(hook *policy.Hook, path string, namespaces []string) error {
	reference := v1alpha1.Reference{Name: "example", UID: "00000000-0000-0000-0000-000000000000"}
	example := &v1alpha1.Evacuation{
		ObjectMeta: metav1.ObjectMeta{Name: reference.Name + "-1", UID: reference.UID},
		Spec:       v1alpha1.EvacuationSpec{VMI: reference, Host: "host"},
		Status:     v1alpha1.EvacuationStatus{Machine: &reference, Node: &reference},
	}
	if hook.Fault != nil {
		return hook.Fault
	}
	if err := checkNamespace(&hook.Hook, namespaces); err != nil {
		return fmt.Errorf("%s.serviceAccount: %w", path, err)
	}
	for i := range hook.Resources {
		if _, err := Render(example, &hook.Hook, i); err != nil {
			return fmt.Errorf("%s.resources[%d]: %w", path, i, err)
		}
	}
	return nil
}

// checkNamespace does not leave this to RBAC, since the manager's kubeconfig may be an admin's.
func checkNamespace(hook *v1alpha1.Hook, namespaces []string) error {
	if !slices.Contains(namespaces, hook.ServiceAccount.Namespace) {
		return fmt.Errorf("hooks may not act in namespace %s; add it to the manager's --hook-namespaces", hook.ServiceAccount.Namespace)
	}
	return nil
}
