package watcher

import (
	"maps"
	"slices"
	"time"

	"github.com/evacuator/evacuator/test/faults/proxy"
)

// Recording has a Watcher's checks for clusters in memory, which tell it of each change and request at once.
// It is not safe for concurrent use.
type Recording struct {
	checker
}

// Stored is an object of such a cluster. Value must never change.
type Stored struct {
	Value any
	JSON  func() []byte
}

// NewRecording returns an empty Recording.
func NewRecording() *Recording {
	return &Recording{checker{users: timeline[User]{{}}, infras: timeline[Infra]{{}}}}
}

// Begin says that the clusters are now as they are at the start.
func (r *Recording) Begin() { r.first = r.users.last() }

// Note records the next change of a cluster. The object is nil if it is gone.
func (r *Recording) Note(revision int64, resource, name string, object *Stored) {
	u, i := r.users.last(), r.infras.last()
	switch resource {
	case "namespaces":
		record(&u.Namespaces, name, object)
	case "nodes":
		record(&u.Nodes, name, object)
	case "pods":
		record(&u.Pods, name, object)
	case "machines":
		record(&u.Machines, name, object)
	case "machinesets":
		record(&u.Sets, name, object)
	case "machinedeployments":
		record(&u.Deployments, name, object)
	case "evacuations":
		record(&u.Evacuations, name, object)
	case "evacuationpolicies":
		record(&u.Policies, name, object)
	case "deployments":
		record(&u.AppDeployments, name, object)
	case "poddisruptionbudgets":
		record(&u.DisruptionBudgets, name, object)
	case "persistentvolumes":
		record(&u.Volumes, name, object)
	case "virtualmachineinstances":
		record(&i.VMIs, name, object)
		r.infras = append(r.infras, moment[Infra]{i, revision, time.Now()})
		return
	case "virtualmachineinstancemigrations":
		record(&i.Migrations, name, object)
		r.infras = append(r.infras, moment[Infra]{i, revision, time.Now()})
		return
	default:
		return
	}
	r.users = append(r.users, moment[User]{u, revision, time.Now()})
}

// record makes a new map, since earlier states share the old.
func record[T any](field *map[string]*T, name string, object *Stored) {
	objects := map[string]*T{}
	maps.Copy(objects, *field)
	*field = objects
	if object == nil {
		delete(objects, name)
	} else if same, is := object.Value.(*T); is {
		objects[name] = same
	} else {
		objects[name] = decode[T](object.JSON())
	}
}

// Sent records that a request has left the operator. The returned function records the API server's
// reply, and the status that the operator got.
func (r *Recording) Sent(request *proxy.Request) (answered func(upstream proxy.Reply, told int)) {
	i := len(r.calls)
	r.calls = append(r.calls, call{
		Request: *request, at: time.Now(), step: StepOf(request),
		userRevision: r.users[len(r.users)-1].revision, infraRevision: r.infras[len(r.infras)-1].revision,
	})
	return func(upstream proxy.Reply, told int) { r.calls[i].Upstream, r.calls[i].told = upstream, told }
}

// Violations is Watcher.Violations. It may be called once.
func (r *Recording) Violations() []string { return r.checkAll() }

// Unsettled is Watcher.Unsettled.
func (r *Recording) Unsettled() error {
	return (&Watcher{first: r.first, user: history[User]{latest: r.users.last()}, infra: history[Infra]{latest: r.infras.last()}}).Unsettled()
}

// Outcomes returns those of a pool's Evacuations, sorted.
func (r *Recording) Outcomes(pool string) (outcomes []string) {
	for _, evacuation := range r.users.last().EvacuationsOf(pool) {
		outcomes = append(outcomes, evacuation.Status.Outcome)
	}
	slices.Sort(outcomes)
	return outcomes
}
