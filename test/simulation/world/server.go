package world

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	machinev1 "github.com/kubermatic/machine-controller/pkg/apis/cluster/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	kubevirtv1 "kubevirt.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// Mapper knows the kinds that a Server can store.
var Mapper = meta.NewDefaultRESTMapper(nil)

var (
	kindsByType     = map[reflect.Type]schema.GroupVersionKind{}
	resourcesByType = map[reflect.Type]string{}
	typesByResource = map[string]reflect.Type{}
)

func init() {
	add := func(version schema.GroupVersion, scope meta.RESTScope, objects ...client.Object) {
		for _, object := range objects {
			t := reflect.TypeOf(object)
			kind := version.WithKind(t.Elem().Name())
			Mapper.Add(kind, scope)
			kindsByType[t], resourcesByType[t], typesByResource[ResourceOf(kind)] = kind, ResourceOf(kind), t
		}
	}
	add(corev1.SchemeGroupVersion, meta.RESTScopeRoot, &corev1.Namespace{}, &corev1.Node{}, &corev1.PersistentVolume{})
	add(corev1.SchemeGroupVersion, meta.RESTScopeNamespace, &corev1.Pod{}, &corev1.PersistentVolumeClaim{})
	add(appsv1.SchemeGroupVersion, meta.RESTScopeNamespace, &appsv1.Deployment{})
	add(policyv1.SchemeGroupVersion, meta.RESTScopeNamespace, &policyv1.PodDisruptionBudget{})
	add(machinev1.SchemeGroupVersion, meta.RESTScopeNamespace, &machinev1.Machine{}, &machinev1.MachineSet{}, &machinev1.MachineDeployment{})
	add(kubevirtv1.GroupVersion, meta.RESTScopeNamespace, &kubevirtv1.VirtualMachine{}, &kubevirtv1.VirtualMachineInstance{}, &kubevirtv1.VirtualMachineInstanceMigration{})
	add(v1alpha1.GroupVersion, meta.RESTScopeRoot, &v1alpha1.Evacuation{}, &v1alpha1.EvacuationPolicy{}, &v1alpha1.EvacuationHook{})
}

// ResourceOf returns the resource of a kind, or of a list of it.
func ResourceOf(kind schema.GroupVersionKind) string {
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	return plural.Resource
}

// Version is an object as one write left it. It never changes.
type Version struct {
	client.Object
	text []byte
}

// JSON returns the object's text.
func (v *Version) JSON() []byte {
	if v.text == nil {
		v.text = must(json.Marshal(v.Object))
	}
	return v.text
}

// As returns a copy of the object, in a client's own type for its kind.
func (v *Version) As(t reflect.Type) client.Object {
	if t == reflect.TypeOf(v.Object) {
		return v.DeepCopyObject().(client.Object)
	}
	object := reflect.New(t.Elem()).Interface().(client.Object)
	return must(object, json.Unmarshal(v.JSON(), object))
}

// Change is an event of a watch. Version is nil if the object is gone.
type Change struct {
	Resource, Name string
	Version        *Version
	Revision       int64
}

// Server is an API server's storage. Each resource has its objects in one namespace.
type Server struct {
	Name     string
	Revision int64
	// objects are by resource, in order of name.
	objects  map[string][]*Version
	watchers []func(Change)
}

// Watch passes on the objects that there are, and then each change.
func (s *Server) Watch(receive func(Change)) {
	var present []Change
	for resource, versions := range s.objects {
		for _, v := range versions {
			present = append(present, Change{resource, v.GetName(), v, must(strconv.ParseInt(v.GetResourceVersion(), 10, 64))})
		}
	}
	slices.SortFunc(present, func(a, b Change) int { return int(a.Revision - b.Revision) })
	for _, change := range present {
		receive(change)
	}
	s.watchers = append(s.watchers, receive)
}

// Versions returns the objects of a resource, in order of name.
func (s *Server) Versions(resource string) []*Version { return s.objects[resource] }

func (s *Server) position(resource, name string) (int, bool) {
	return slices.BinarySearchFunc(s.objects[resource], name, func(v *Version, name string) int { return strings.Compare(v.GetName(), name) })
}

func (s *Server) find(resource, name string) *Version {
	if i, found := s.position(resource, name); found {
		return s.objects[resource][i]
	}
	return nil
}

// Create takes the object over. Its name must be free.
func (s *Server) Create(object client.Object) {
	object.GetObjectKind().SetGroupVersionKind(kindsByType[reflect.TypeOf(object)])
	object.SetUID(types.UID(fmt.Sprint(s.Name, "-", s.Revision+1)))
	object.SetCreationTimestamp(now())
	s.store(object)
}

// store removes an object that is being deleted, once it has no finalizer and no grace period left.
func (s *Server) store(object client.Object) {
	s.Revision++
	object.SetResourceVersion(strconv.FormatInt(s.Revision, 10))
	change := Change{resourcesByType[reflect.TypeOf(object)], object.GetName(), &Version{Object: object}, s.Revision}
	versions := s.objects[change.Resource]
	switch i, found := s.position(change.Resource, change.Name); {
	case object.GetDeletionTimestamp() != nil && len(object.GetFinalizers()) == 0 && *object.GetDeletionGracePeriodSeconds() == 0:
		versions, change.Version = slices.Delete(versions, i, i+1), nil
	case found:
		versions[i] = change.Version
	default:
		versions = slices.Insert(versions, i, change.Version)
	}
	s.objects[change.Resource] = versions
	for _, receive := range s.watchers {
		receive(change)
	}
}

// Delete gives a pod on a node its grace period. It does nothing to an object that is being deleted.
func (s *Server) Delete(object client.Object) {
	if object.GetDeletionTimestamp() != nil {
		return
	}
	var grace int64
	if pod, isPod := object.(*corev1.Pod); isPod && pod.Spec.NodeName != "" {
		grace = *pod.Spec.TerminationGracePeriodSeconds
	}
	Edit(s, object, func(object client.Object) {
		object.SetDeletionTimestamp(new(metav1.NewTime(now().Add(time.Duration(grace) * time.Second))))
		object.SetDeletionGracePeriodSeconds(&grace)
	})
}

// Edit stores a changed copy of the current version of an object.
func Edit[T client.Object](s *Server, current T, change func(T)) {
	edited := current.DeepCopyObject().(T)
	change(edited)
	s.store(edited)
}

// Get returns nil if there is no such object. The result must not be changed.
func Get[T any](s *Server, name string) *T {
	if v := s.find(resourcesByType[reflect.TypeFor[*T]()], name); v != nil {
		return any(v.Object).(*T)
	}
	return nil
}

// All returns the objects of a type in order of name. They must not be changed.
func All[T any](s *Server) []*T {
	versions := s.objects[resourcesByType[reflect.TypeFor[*T]()]]
	objects := make([]*T, len(versions))
	for i, v := range versions {
		objects[i] = any(v.Object).(*T)
	}
	return objects
}

// now has the precision of the API's times.
func now() metav1.Time { return metav1.NewTime(time.Now().Truncate(time.Second)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
