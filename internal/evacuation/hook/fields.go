// Package hook renders hooks, and creates and tracks their resources as each hook's own service account.
package hook

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/evacuator/evacuator/api/v1alpha1"
)

// Fields is all that a template can see. It has no annotations: a VMI's can hold boot secrets.
type Fields struct {
	Evacuation, VMI, Machine, Node Object
	Host, Outcome                  string
	Values                         map[string]value
}

// Object is empty where the VM has no such object.
type Object struct {
	Name, UID string
	Labels    map[string]string
}

// fieldsOf takes the fields from the Evacuation alone, so that they are the same after a crash.
func fieldsOf(record *v1alpha1.Evacuation, hook *v1alpha1.Hook) (Fields, error) {
	var values map[string]value
	raw, err := hook.AllValues()
	if raw != nil {
		err = json.Unmarshal(raw, &values)
	}
	labels := savedOf(record)
	return Fields{
		Evacuation: Object{Name: record.Name, UID: string(record.UID), Labels: record.Labels},
		VMI:        objectOf(&record.Spec.VMI, labels.VMI),
		Machine:    objectOf(record.Status.Machine, labels.Machine),
		Node:       objectOf(record.Status.Node, labels.Node),
		Host:       record.Spec.Host,
		Outcome:    string(record.Status.Outcome),
		Values:     values,
	}, err
}

func savedOf(record *v1alpha1.Evacuation) *v1alpha1.HookLabels {
	return cmp.Or(record.Status.HookLabels, &v1alpha1.HookLabels{})
}

func objectOf(reference *v1alpha1.Reference, labels map[string]string) Object {
	if reference == nil {
		return Object{}
	}
	return Object{Name: reference.Name, UID: string(reference.UID), Labels: labels}
}

// at returns the field at a path such as [Node Name], or nil. Any label may be asked for.
func (f Fields) at(path []string) value {
	object, isObject := map[string]Object{"Evacuation": f.Evacuation, "VMI": f.VMI, "Machine": f.Machine, "Node": f.Node}[path[0]]
	switch {
	case len(path) == 1:
		return map[string]value{"Host": f.Host, "Outcome": f.Outcome, "Values": f.Values}[path[0]]
	case len(path) == 2 && isObject:
		return map[string]value{"Name": object.Name, "UID": object.UID, "Labels": object.Labels}[path[1]]
	case path[0] == "Values":
		var found value = f.Values
		for _, key := range path[1:] {
			members, _ := found.(map[string]value)
			found = members[key]
		}
		return found
	case len(path) == 3 && isObject && path[1] == "Labels":
		return object.Labels[path[2]]
	}
	return nil
}
