package world

import (
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Read answers a get.
func (s *Server) Read(resource string, key client.ObjectKey, into client.Object) error {
	v := s.find(resource, key.Name)
	if v == nil || v.GetNamespace() != "" && v.GetNamespace() != key.Namespace {
		return NotFound(resource, key.Name)
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(v.As(reflect.TypeOf(into))).Elem())
	return nil
}

// ReadAll answers a list. It ignores a limit, as the API allows a server to.
func (s *Server) ReadAll(resource string, options *client.ListOptions, into client.ObjectList) error {
	var items []runtime.Object
	for _, v := range s.objects[resource] {
		selected, err := hasFields(v.Object, options.FieldSelector)
		if err != nil {
			return err
		}
		if selected && InScope(v, options) {
			items = append(items, v.As(itemType(into)))
		}
	}
	into.SetResourceVersion(fmt.Sprint(s.Revision))
	return meta.SetList(into, items)
}

// InScope reports whether an object has a list's namespace and labels.
func InScope(object metav1.Object, options *client.ListOptions) bool {
	return (options.Namespace == "" || object.GetNamespace() == "" || object.GetNamespace() == options.Namespace) &&
		(options.LabelSelector == nil || options.LabelSelector.Matches(labels.Set(object.GetLabels())))
}

func hasFields(object client.Object, selector fields.Selector) (bool, error) {
	if selector == nil {
		return true, nil
	}
	selectable := fields.Set{metav1.ObjectNameField: object.GetName(), "metadata.namespace": object.GetNamespace()}
	if pod, isPod := object.(*corev1.Pod); isPod {
		selectable["spec.nodeName"], selectable["status.phase"] = pod.Spec.NodeName, string(pod.Status.Phase)
	}
	for _, requirement := range selector.Requirements() {
		if !selectable.Has(requirement.Field) {
			return false, apierrors.NewBadRequest("field label not supported: " + requirement.Field)
		}
	}
	return selector.Matches(selectable), nil
}

func itemType(list client.ObjectList) reflect.Type {
	items, _ := reflect.TypeOf(list).Elem().FieldByName("Items")
	return reflect.PointerTo(items.Type.Elem())
}

// NotFound is the error for a missing object.
func NotFound(resource, name string) error {
	return apierrors.NewNotFound(schema.GroupResource{Resource: resource}, name)
}
