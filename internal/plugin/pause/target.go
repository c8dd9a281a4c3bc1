package pause

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/machine/machinecontroller"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/pkg/pause"
)

// kind is something that can be paused. The first of its names is the one to show.
type kind struct {
	schema.GroupVersionKind
	names []string
}

var (
	wholeCluster = kind{corev1.SchemeGroupVersion.WithKind("Namespace"), []string{"cluster"}}
	parts        = []kind{
		{machinecontroller.GroupVersion.WithKind("MachineDeployment"), []string{"machinedeployment", "machinedeployments", "md"}},
		{machinecontroller.GroupVersion.WithKind("Machine"), []string{"machine", "machines", "ma"}},
		{corev1.SchemeGroupVersion.WithKind("Node"), []string{"node", "nodes", "no"}},
	}
)

func (k kind) ofMachines() bool { return k.Group == machinecontroller.GroupVersion.Group }

// target has no name if it is the whole cluster.
type target struct {
	kind
	name string
}

// parseTarget takes KIND/NAME or KIND NAME, as kubectl does.
func parseTarget(args []string) (target, error) {
	if len(args) == 0 {
		return target{kind: wholeCluster}, nil
	}
	kindName, name, _ := strings.Cut(strings.Join(args, "/"), "/")
	name = strings.ToLower(name)
	// `kubectl get -o name` adds the group.
	kindName = strings.TrimSuffix(strings.ToLower(kindName), "."+machinecontroller.GroupVersion.Group)
	i := slices.IndexFunc(parts, func(k kind) bool { return slices.Contains(k.names, kindName) })
	if i < 0 || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return target{}, fmt.Errorf("%q is not a target; use node/NAME, machine/NAME or machinedeployment/NAME, or none for the whole cluster", strings.Join(args, " "))
	}
	return target{parts[i], name}, nil
}

func (t target) String() string {
	if t.name == "" {
		return t.names[0]
	}
	return t.names[0] + "/" + t.name
}

func (t target) object(tenant *connect.Tenant) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Name: t.name}}
	object.SetGroupVersionKind(t.GroupVersionKind)
	switch {
	case t.name == "":
		object.Name = tenant.MachineNamespace
	case t.ofMachines():
		object.Namespace = tenant.MachineNamespace
	}
	return object
}

// set pauses the target, or resumes it if no pause is wanted. It reports whether it was paused before.
func (t target) set(ctx context.Context, tenant *connect.Tenant, wanted *Pause) (wasPaused bool, err error) {
	if t.ofMachines() && !tenant.HasMachines {
		return false, errors.New("this cluster has no Machines; name a node/NAME instead")
	}
	object := t.object(tenant)
	if err := tenant.Client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return false, err
	}
	wasPaused = t.pauseOf(object) != nil
	// An end that is left over from an earlier pause would void the next, so it is always set or removed.
	annotations := map[string]*string{v1alpha1.PausedAnnotation: nil, v1alpha1.PausedUntilAnnotation: nil}
	switch {
	case wanted != nil:
		annotations[v1alpha1.PausedAnnotation] = &wanted.Reason
		if wanted.Until != nil {
			annotations[v1alpha1.PausedUntilAnnotation] = new(phrase.Time(wanted.Until.Time))
		}
	case !metav1.HasAnnotation(object.ObjectMeta, v1alpha1.PausedAnnotation) && !metav1.HasAnnotation(object.ObjectMeta, v1alpha1.PausedUntilAnnotation):
		return false, nil
	}
	patch, err := json.Marshal(map[string]map[string]map[string]*string{"metadata": {"annotations": annotations}})
	if err != nil {
		return false, err
	}
	return wasPaused, tenant.Client.Patch(ctx, t.object(tenant), client.RawPatch(types.MergePatchType, patch))
}

// visit calls back with the whole cluster and each of its parts.
func visit(ctx context.Context, tenant *connect.Tenant, visitor func(target, metav1.Object)) error {
	whole := target{kind: wholeCluster}
	namespace := whole.object(tenant)
	if err := tenant.Client.Get(ctx, client.ObjectKeyFromObject(namespace), namespace); err != nil {
		return err
	}
	visitor(whole, namespace)
	for _, part := range parts {
		if part.ofMachines() && !tenant.HasMachines {
			continue
		}
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(part.GroupVersion().WithKind(part.Kind + "List"))
		if err := tenant.Client.List(ctx, list, client.InNamespace(tenant.MachineNamespace)); err != nil {
			return err
		}
		for i := range list.Items {
			visitor(target{part, list.Items[i].Name}, &list.Items[i])
		}
	}
	return nil
}

// Pause is one paused annotation.
type Pause struct {
	// Target is "cluster", or KIND/NAME.
	Target string `json:"target"`
	Reason string `json:"reason"`
	// Until is nil for a pause that does not end by itself.
	Until *metav1.Time `json:"until,omitempty"`
}

// pauseOf returns nil if the target's object is not paused, or its pause has ended.
func (t target) pauseOf(object metav1.Object) *Pause {
	state := pause.AnnotatedAt(t.Kind, object, time.Now())
	if !state.Holds() {
		return nil
	}
	p := &Pause{Target: t.String(), Reason: object.GetAnnotations()[v1alpha1.PausedAnnotation]}
	if !state.Until.IsZero() {
		p.Until = new(metav1.NewTime(state.Until))
	}
	return p
}

// List returns all that is paused by annotation in a user cluster.
func List(ctx context.Context, tenant *connect.Tenant) ([]Pause, error) {
	pauses := []Pause{}
	err := visit(ctx, tenant, func(t target, object metav1.Object) {
		if p := t.pauseOf(object); p != nil {
			pauses = append(pauses, *p)
		}
	})
	return pauses, err
}
