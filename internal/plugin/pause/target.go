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
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/phrase"
	"github.com/evacuator/evacuator/internal/plugin/connect"
	"github.com/evacuator/evacuator/pkg/pause"
)

// kind is something that can be paused. The first of its names is the one to show.
type kind struct {
	apiKind string
	names   []string
	// ofMachines is true for a kind of the Machine API.
	ofMachines bool
}

var (
	wholeCluster   = kind{"Namespace", []string{"cluster"}, false}
	nodeKind       = kind{"Node", []string{"node", "nodes", "no"}, false}
	machineKind    = kind{"Machine", []string{"machine", "machines", "ma"}, true}
	deploymentKind = kind{"MachineDeployment", []string{"machinedeployment", "machinedeployments", "md"}, true}
	// setKind can be paused only where a set has no deployment, and is a pool of its own.
	setKind = kind{"MachineSet", []string{"machineset", "machinesets", "ms"}, true}

	parts = []kind{nodeKind, machineKind, deploymentKind, setKind}
)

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
	kindName, _, _ = strings.Cut(strings.ToLower(kindName), ".")
	i := slices.IndexFunc(parts, func(k kind) bool { return slices.Contains(k.names, kindName) })
	if i < 0 || len(validation.IsDNS1123Subdomain(name)) > 0 {
		return target{}, fmt.Errorf("%q is not a target; use node/NAME, machine/NAME, machinedeployment/NAME or machineset/NAME, or none for the whole cluster", strings.Join(args, " "))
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
	object.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(t.apiKind))
	switch {
	case t.name == "":
		object.Name = tenant.MachineNamespace
	case t.ofMachines:
		object.APIVersion, object.Namespace = tenant.Machines.API().GroupVersion.String(), tenant.Machines.Namespace
	}
	return object
}

// clientFor returns the client of the cluster that has the target. It refuses one whose pause no manager of this cluster would see.
func (t target) clientFor(ctx context.Context, tenant *connect.Tenant) (client.Client, error) {
	machines := tenant.Machines
	switch {
	case !t.ofMachines:
		return tenant.Client, nil
	case tenant.Unmanaged != nil:
		return nil, tenant.Unmanaged
	case !machines.Installed:
		return nil, errors.New("this cluster has no Machines; name a node/NAME instead")
	case !machines.Managed() && t.apiKind != setKind.apiKind:
		return machines.Client, nil
	}
	found := false
	if err := visitMachines(ctx, machines, func(part target, _ metav1.Object) { found = found || part.String() == t.String() }); err != nil || found {
		return machines.Client, err
	}
	if t.apiKind == setKind.apiKind {
		return nil, fmt.Errorf("this cluster has no MachineSet %s that is a pool of its own; for a set of a MachineDeployment, name that", t.name)
	}
	return nil, fmt.Errorf("%s not found in Cluster %s", t, machines.Cluster)
}

// set pauses the target, or resumes it if no pause is wanted. It reports whether it was paused before.
func (t target) set(ctx context.Context, tenant *connect.Tenant, wanted *Pause) (wasPaused bool, err error) {
	objects, err := t.clientFor(ctx, tenant)
	if err != nil {
		return false, err
	}
	object := t.object(tenant)
	if err := objects.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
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
	return wasPaused, objects.Patch(ctx, t.object(tenant), client.RawPatch(types.MergePatchType, patch))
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
	state := pause.AnnotatedAt(t.apiKind, object, time.Now())
	if !state.Holds() {
		return nil
	}
	p := &Pause{Target: t.String(), Reason: object.GetAnnotations()[v1alpha1.PausedAnnotation]}
	if !state.Until.IsZero() {
		p.Until = new(metav1.NewTime(state.Until))
	}
	return p
}
