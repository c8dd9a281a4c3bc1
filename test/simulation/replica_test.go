package simulation

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/recorder"

	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/test/simulation/world"
)

// replica is one process of the operator, wired by its own code. Only the evacuation reconciler
// runs, and this file stands in for its watches and its queue, whose timing no seed could fix.
type replica struct {
	*run
	name       string
	ctx        context.Context
	crash      context.CancelFunc
	reconciler reconcile.Reconciler
	work       map[string]*work
	backoff    workqueue.TypedRateLimiter[string]
}

// work is a VMI's entry in the queue.
type work struct {
	// due is zero if no reconcile is planned.
	due           time.Time
	active, again bool
	// open is true while the reconciler asks to be called again.
	open  bool
	begin chan struct{}
}

func (r *run) startReplica() {
	p := &replica{
		run: r, name: fmt.Sprint("replica-", len(r.replicas)+1), work: map[string]*work{},
		backoff: workqueue.NewTypedItemExponentialFailureRateLimiter[string](50*time.Millisecond, 10*time.Second),
	}
	p.ctx, p.crash = context.WithCancel(logr.NewContext(context.Background(), logr.Discard()))
	r.replicas = append(r.replicas, p)
	r.note(line{text: p.name + " begins to act"})

	user, infra := p.connect(r.User, r.schemes.user), p.connect(r.Infra, r.schemes.infra)
	shared, err := controllers.NewSharedInfra(p.ctx, infra)
	if err == nil {
		err = shared.Add(p.ctx, user, controllers.Options{InfraNamespace: world.InfraNamespace, Registry: prometheus.NewRegistry()})
	}
	if err != nil {
		panic(err)
	}
	user.cache.follow(r.User)
	infra.cache.follow(r.Infra)
}

// notice wakes the VMI that a change is about. The other open evacuations follow within a second, unless
// the change is of another VMI.
func (p *replica) notice(change world.Change) {
	name := change.Name
	if i := strings.LastIndexByte(name, '-'); change.Resource == "evacuations" {
		name = name[:i]
	}
	for _, vmi := range slices.Concat(p.vmis, p.newAndMarked) {
		if w := p.work[vmi]; vmi == name {
			p.enqueue(vmi, p.Between(0, 20*time.Millisecond))
		} else if w != nil && w.open && change.Resource != "virtualmachineinstances" {
			p.enqueue(vmi, p.Between(0, time.Second))
		}
	}
}

// enqueue keeps the earlier of two times, and runs one reconcile of a VMI at a time, as the real queue does.
func (p *replica) enqueue(vmi string, delay time.Duration) {
	if p.work[vmi] == nil {
		p.work[vmi] = &work{begin: make(chan struct{}, 1)}
		go p.serve(vmi, p.work[vmi])
	}
	w, due := p.work[vmi], time.Now().Add(delay)
	if !w.due.IsZero() && !due.Before(w.due) {
		return
	}
	w.due = due
	p.After(delay, func() {
		if !w.due.Equal(due) || p.ctx.Err() != nil {
			return
		}
		if w.due, w.again = (time.Time{}), w.active; !w.active {
			w.active = true
			p.reconciles++
			w.begin <- struct{}{}
		}
	})
}

// serve keeps one goroutine for each VMI, since growing a new one's stack would take a tenth of a run.
func (p *replica) serve(vmi string, w *work) {
	for {
		select {
		case <-p.ctx.Done():
			return
		case <-w.begin:
		}
		result, err := p.reconciler.Reconcile(p.ctx, reconcile.Request{NamespacedName: client.ObjectKey{Name: vmi}})
		p.inbox.leave(p.name+vmi, func() { p.requeue(vmi, w, result, err) })
	}
}

func (p *replica) requeue(vmi string, w *work, result reconcile.Result, err error) {
	delay := result.RequeueAfter
	if err != nil || result.Requeue { //nolint:staticcheck // The reconciler uses it.
		delay = p.backoff.When(vmi)
	} else {
		p.backoff.Forget(vmi)
	}
	if err != nil && strings.HasPrefix(err.Error(), "panic") {
		p.faults = append(p.faults, err.Error())
	}
	if w.active, w.open = false, delay > 0; w.again {
		p.enqueue(vmi, 0)
	} else if w.open {
		p.enqueue(vmi, delay)
	}
}

// cluster is as much of a manager.Manager as the operator's wiring asks for.
type cluster struct {
	manager.Manager
	connection *connection
	cache      *laggingCache
	client     client.Client
}

func (p *replica) connect(server *world.Server, scheme *runtime.Scheme) *cluster {
	c := &cluster{
		connection: &connection{replica: p, server: server, scheme: scheme, reading: map[string]*readGroup{}},
		cache:      &laggingCache{replica: p, scheme: scheme, informers: map[string]*informer{}},
	}
	var err error
	if c.client, err = client.New(c.GetConfig(), client.Options{Scheme: scheme, Mapper: world.Mapper, Cache: &client.CacheOptions{Reader: c.cache}}); err != nil {
		panic(err)
	}
	return c
}

func (c *cluster) Add(runnable manager.Runnable) error {
	if controller, is := runnable.(reconcile.Reconciler); is && reflect.ValueOf(runnable).Elem().FieldByName("name").String() == "evacuation" {
		c.connection.reconciler = controller
	}
	return nil
}

func (c *cluster) GetConfig() *rest.Config {
	return &rest.Config{Host: "memory.invalid", Transport: c.connection, QPS: -1, ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON}}
}

func (c *cluster) GetHTTPClient() *http.Client                  { return &http.Client{Transport: c.connection} }
func (c *cluster) GetScheme() *runtime.Scheme                   { return c.connection.scheme }
func (c *cluster) GetAPIReader() client.Reader                  { return c.connection }
func (c *cluster) GetClient() client.Client                     { return c.client }
func (c *cluster) GetCache() cache.Cache                        { return c.cache }
func (c *cluster) GetFieldIndexer() client.FieldIndexer         { return c.cache }
func (*cluster) GetRESTMapper() meta.RESTMapper                 { return world.Mapper }
func (*cluster) GetEventRecorder(string) recorder.EventRecorder { return &events.FakeRecorder{} }
func (*cluster) GetLogger() logr.Logger                         { return logr.Discard() }
func (*cluster) GetControllerOptions() config.Controller {
	return config.Controller{Logger: logr.Discard()}
}
