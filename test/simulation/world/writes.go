package world

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/test/faults/proxy"
)

// Write answers a request that changes something. Its body must be JSON.
func (s *Server) Write(r *proxy.Request, contentType string) proxy.Reply {
	written, err := s.write(r, types.PatchType(contentType))
	if failure, refused := errors.AsType[*apierrors.StatusError](err); refused {
		status := failure.ErrStatus
		status.APIVersion, status.Kind = "v1", "Status"
		return proxy.Reply{Status: int(status.Code), Body: must(json.Marshal(status))}
	}
	return proxy.Reply{Status: http.StatusOK, Body: must(written, err).JSON()}
}

func (s *Server) write(r *proxy.Request, patchType types.PatchType) (*Version, error) {
	if r.Verb == "create" && r.Subresource == "" {
		return s.create(r)
	}
	current := s.find(r.Resource, r.Name)
	switch {
	case current == nil:
		return nil, NotFound(r.Resource, r.Name)
	case r.Subresource == "eviction":
		if err := checkPreconditions(r, current, decode[policyv1.Eviction](r.Body).DeleteOptions); err != nil {
			return nil, err
		}
		return current, s.evict(current.Object.(*corev1.Pod))
	case r.Verb == "delete":
		if err := checkPreconditions(r, current, decode[metav1.DeleteOptions](r.Body)); err != nil {
			return nil, err
		}
		s.Delete(current.Object)
		return current, nil
	case r.Verb == "update":
		return s.update(r, current, r.Body)
	case patchType == types.StrategicMergePatchType:
		return s.update(r, current, must(strategicpatch.StrategicMergePatch(current.JSON(), r.Body, current.Object)))
	default:
		return s.update(r, current, must(jsonpatch.MergePatch(current.JSON(), r.Body)))
	}
}

func (s *Server) create(r *proxy.Request) (*Version, error) {
	object := decodeAs(r.Resource, r.Body)
	if s.find(r.Resource, object.GetName()) != nil {
		return nil, apierrors.NewAlreadyExists(schema.GroupResource{Resource: r.Resource}, object.GetName())
	}
	statusOf(object).SetZero()
	s.Create(object)
	return s.find(r.Resource, object.GetName()), nil
}

// update keeps the status and the rest apart, as for a kind with a status subresource. A write that changes
// nothing gets no new resource version.
func (s *Server) update(r *proxy.Request, current *Version, text []byte) (*Version, error) {
	updated := decodeAs(r.Resource, text)
	if updated.GetResourceVersion() != current.GetResourceVersion() || updated.GetUID() != current.GetUID() {
		return nil, conflict(r)
	}
	if r.Subresource == "status" {
		status := statusOf(updated)
		updated = current.DeepCopyObject().(client.Object)
		statusOf(updated).Set(status)
	} else {
		statusOf(updated).Set(statusOf(current.Object))
	}
	if bytes.Equal(must(json.Marshal(updated)), current.JSON()) {
		return current, nil
	}
	s.store(updated)
	return s.find(r.Resource, r.Name), nil
}

func checkPreconditions(r *proxy.Request, current *Version, options *metav1.DeleteOptions) error {
	if options == nil || options.Preconditions == nil {
		return nil
	}
	if p := options.Preconditions; p.UID != nil && *p.UID != current.GetUID() || p.ResourceVersion != nil && *p.ResourceVersion != current.GetResourceVersion() {
		return conflict(r)
	}
	return nil
}

func conflict(r *proxy.Request) error {
	return apierrors.NewConflict(schema.GroupResource{Resource: r.Resource}, r.Name, errors.New("the object has been modified"))
}

func statusOf(object client.Object) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName("Status")
}

func decode[T any](text []byte) *T {
	value := new(T)
	return must(value, json.Unmarshal(text, value))
}

func decodeAs(resource string, text []byte) client.Object {
	t := typesByResource[resource]
	object := reflect.New(t.Elem()).Interface().(client.Object)
	must(object, json.Unmarshal(text, object)).GetObjectKind().SetGroupVersionKind(kindsByType[t])
	return object
}
