package decide_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/internal/evacuation/workload"
)

// This file keeps each distinct world of a model check once, so that a state needs only its number.

// stage is a world that never changes, with what has happened in it that may happen only once.
type stage struct {
	*world
	used script
	// content is the same for stages that differ in nothing that the parts of a snapshot show.
	content int32
}

// script is the part of a scenario that has been played.
type script struct {
	marked            [marks]bool
	cancelled, waited bool
}

// objectSet has a bit for each object that a write can have a precondition on.
type objectSet uint64

const objectsPerVM = 4

// objectsOf returns a VM's objects in the order of their bits. A missing one is nil.
func (w *world) objectsOf(v *vm) (objects [objectsPerVM]metav1.Object) {
	if e := w.records[v.name]; e != nil {
		objects[0] = e
	}
	if v.vmi != nil {
		objects[1] = v.vmi
	}
	if v.machine != nil {
		objects[2] = v.machine
	}
	if v.node != nil {
		objects[3] = v.node
	}
	return objects
}

func recordOf(index int) objectSet { return 1 << (index * objectsPerVM) }

func allObjectsOf(index int) objectSet { return (1<<objectsPerVM - 1) << (index * objectsPerVM) }

// fixedVersions are the resource versions of a stage's objects, by bit. Versions that counted writes would
// make every state a new one. All that a precondition asks is whether the object was written since
// the read, and the model keeps track of that itself.
var fixedVersions = func() (versions [64]string) {
	for bit := range versions {
		versions[bit] = fmt.Sprint("bit-", bit)
	}
	return versions
}()

func bitOf(object metav1.Object) objectSet {
	return 1 << slices.Index(fixedVersions[:], object.GetResourceVersion())
}

// resetVersions returns the objects that have been written or removed since the world was copied.
func (w *world) resetVersions(before *world) (written objectSet) {
	for i, v := range w.all() {
		var earlier [objectsPerVM]metav1.Object
		if old := before.vms[v.name]; old != nil {
			earlier = before.objectsOf(old)
		}
		for j, object := range w.objectsOf(v) {
			bit := i*objectsPerVM + j
			if object != nil && object.GetResourceVersion() != fixedVersions[bit] {
				object.SetResourceVersion(fixedVersions[bit])
			} else if object != nil || earlier[j] == nil {
				continue
			}
			written |= 1 << bit
		}
	}
	return written
}

// copyToChange returns a world in which these VMs may be changed, and any record may be replaced.
func (w *world) copyToChange(vms []*vm) *world {
	copied := *w
	copied.vms, copied.records, copied.apps = maps.Clone(w.vms), maps.Clone(w.records), nil
	copied.unscheduled, copied.scaledAway = slices.Clone(w.unscheduled), slices.Clone(w.scaledAway)
	for _, v := range vms {
		twin := *v
		twin.machine, twin.node, twin.pods, twin.migrations = v.machine.DeepCopy(), v.node.DeepCopy(), slices.Clone(v.pods), slices.Clone(v.migrations)
		if v.vmi != nil {
			twin.vmi = v.vmi.DeepCopy()
		}
		copied.vms[v.name] = &twin
	}
	for _, a := range w.apps {
		copied.apps = append(copied.apps, new(*a))
	}
	return &copied
}

// catalog numbers values by their text, from 1.
type catalog[T any] struct {
	numbers map[string]int32
	values  []T
}

func (c *catalog[T]) add(text string, value T) (int32, T) {
	if c.numbers == nil {
		c.numbers, c.values = map[string]int32{}, make([]T, 1)
	}
	number, known := c.numbers[text]
	if !known {
		number = int32(len(c.values))
		c.numbers[text], c.values = number, append(c.values, value)
	}
	return number, c.values[number]
}

// stages lets worlds share the VMs and records that they have in common.
type stages struct {
	catalog[stage]
	contents catalog[struct{}]
	vms      catalog[*vm]
	records  catalog[*v1alpha1.Evacuation]
}

// keep takes over a changed copy of before, and returns its number and the objects that were written.
func (s *stages) keep(after stage, before *world) (int32, objectSet) {
	written := after.resetVersions(before)
	text := fmt.Append(nil, after.now.Unix(), podsText(after.unscheduled))
	for _, v := range after.all() {
		if v != before.vms[v.name] {
			_, after.vms[v.name] = s.vms.add(jsonOf(v.name, v.vmi, v.machine, v.node, v.migrations, v.joined, v.address, v.cutOffAt)+podsText(v.pods), v)
		}
		if e := after.records[v.name]; e != before.records[v.name] {
			_, after.records[v.name] = s.records.add(jsonOf(e), e)
		}
		text = fmt.Appendf(text, " %p %p", after.vms[v.name], after.records[v.name])
	}
	after.content, _ = s.contents.add(string(text), struct{}{})
	text = fmt.Append(nil, after.content, after.used, after.paused, after.scaledAway)
	for _, a := range after.apps {
		text = fmt.Append(text, " ", a.created)
	}
	number, _ := s.add(string(text), after)
	return number, written
}

func podsText(pods []workload.Pod) (text string) {
	for _, pod := range pods {
		text += fmt.Sprint(pod.Name, pod.Ready, pod.Terminating, pod.Unschedulable, pod.Created.Unix(), pod.ReadinessSince.Unix(), pod.GraceEnds.Unix(), ";")
	}
	return text
}

func jsonOf(values ...any) string {
	text, err := json.Marshal(values)
	if err != nil {
		panic(err)
	}
	return string(text)
}
