package watcher

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	kubevirtv1 "kubevirt.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/evacuator/evacuator/test/faults/proxy"
)

// Step is a kind of write that the invariants restrict.
type Step string

// The steps. All but the last two advance an evacuation, so they need a mark or a request, and no pause.
const (
	Migrate       Step = "migration"
	Detach        Step = "detachment"
	Cordon        Step = "cordon"
	SurgePod      Step = "surge"
	EvictPod      Step = "eviction"
	DeletePod     Step = "pod deletion"
	Shield        Step = "exemption from remediation"
	DeleteMachine Step = "Machine deletion"
	DeleteVMI     Step = "VMI deletion"
	Unannotate    Step = "removal of an annotation"
	ReportSuccess Step = "report of success"
)

var deletions = map[string]Step{"pods": DeletePod, "machines": DeleteMachine, "virtualmachineinstances": DeleteVMI}

// StepOf returns the step that a request takes, or "".
func StepOf(r *proxy.Request) Step {
	says := func(resource, text string) bool {
		return r.Resource == resource && bytes.Contains(r.Body, []byte(text))
	}
	switch {
	case r.Verb == "delete":
		return deletions[r.Resource]
	case r.Subresource == "eviction":
		return EvictPod
	case r.Verb == "create" && r.Resource == "virtualmachineinstancemigrations":
		return Migrate
	case r.Resource == "machines" && removesLabel(r.Body):
		return Detach
	case says("machines", `"`+clusterv1.MachineSkipRemediationAnnotation+`":"`):
		return Shield
	case r.Group == clusterv1.GroupVersion.Group && says("machines", `":null`):
		return Unannotate
	case says("nodes", `"unschedulable":true`):
		return Cordon
	case says("pods", `"`+podHashLabel+`":null`):
		return SurgePod
	case says("evacuations", `"phase":"Succeeded"`):
		return ReportSuccess
	default:
		return ""
	}
}

func removesLabel(patch []byte) bool {
	labels := decode[struct {
		Metadata struct{ Labels map[string]*string }
	}](patch).Metadata.Labels
	return slices.Contains(slices.Collect(maps.Values(labels)), nil)
}

// Removes reports whether the step is the one that cannot be undone.
func (s Step) Removes() bool { return s == DeleteMachine || s == DeleteVMI }

// call is one of the operator's requests.
type call struct {
	proxy.Request
	// at is when it left the operator, however late it reached the API server.
	at time.Time
	// told is the status that the operator got, or 0.
	told int

	step Step
	// For a step, these are the clusters' revisions just after the request left the operator.
	userRevision, infraRevision int64
}

func (c *call) describe() string {
	line := fmt.Sprintf("%s %s: %s: %d", c.at.Format("15:04:05.000"), c.Client, &c.Request, c.Upstream.Status)
	if c.told != c.Upstream.Status {
		line += fmt.Sprintf(", told %d", c.told)
	}
	if c.Resource == "evacuations" {
		evacuation := decode[Evacuation](c.Body)
		line += fmt.Sprintf(" %s %s", evacuation.Status.Phase, cmp.Or(evacuation.Status.Outcome, evacuation.Status.Blocker.Reason))
	} else if c.step != "" {
		line += " " + string(c.step)
	}
	return line
}

// subject returns the name of the VMI that a write is about, or "".
func (c *call) subject(users timeline[User]) (vmi string) {
	switch c.Resource {
	case "evacuations":
		return decode[Evacuation](c.Body).Spec.VMI.Name
	case "virtualmachineinstancemigrations":
		return decode[kubevirtv1.VirtualMachineInstanceMigration](c.Body).Spec.VMIName
	case "machines", "virtualmachineinstances":
		return c.Name
	}
	users.ever(func(u User) bool {
		node := u.Nodes[c.Name]
		if pod := u.Pods[c.Name]; pod != nil {
			node = u.Nodes[pod.Spec.NodeName]
		}
		if node != nil {
			vmi = GuestOf(node)
		}
		return node != nil
	})
	return vmi
}

// readsLive is false for a read that allows the API server to answer from a stale cache.
func (c *call) readsLive(resource string) bool {
	return c.Reads() && c.Resource == resource && c.Query.Get("resourceVersion") == "" && c.Upstream.OK()
}

// deleteOptions returns those of a deletion or an eviction.
func (c *call) deleteOptions() *metav1.DeleteOptions {
	if c.step == EvictPod {
		return cmp.Or(decodeBuiltIn(c.Body, &policyv1.Eviction{}).DeleteOptions, &metav1.DeleteOptions{})
	}
	return decodeBuiltIn(c.Body, &metav1.DeleteOptions{})
}

// preconditionUID returns the UID that a deletion or an eviction is limited to, or "".
func (c *call) preconditionUID() types.UID {
	if preconditions := c.deleteOptions().Preconditions; preconditions != nil && preconditions.UID != nil {
		return *preconditions.UID
	}
	return ""
}

// deleted returns the UID that a deletion hit. The response is the object, or a Status if it had no finalizer.
func (c *call) deleted() types.UID {
	response := decode[struct{ Metadata, Details struct{ UID types.UID } }](c.Upstream.Body)
	return cmp.Or(response.Metadata.UID, response.Details.UID)
}

// decode returns the zero value for text that it cannot read. No check passes because of that.
func decode[T any](text []byte) *T {
	value := new(T)
	_ = json.Unmarshal(text, value)
	return value
}

// decodeBuiltIn is decode for the kinds that may come as protobuf.
func decodeBuiltIn[T runtime.Object](body []byte, into T) T {
	if json.Unmarshal(body, into) != nil {
		_, _, _ = scheme.Codecs.UniversalDeserializer().Decode(body, nil, into)
	}
	return into
}
