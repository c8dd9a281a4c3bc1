package fleet

import (
	"context"
	"reflect"
	"sync/atomic"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/api/v1alpha1"
	"github.com/evacuator/evacuator/controllers"
	"github.com/evacuator/evacuator/internal/process/kubeconfig"
	"github.com/evacuator/evacuator/pkg/pause"
)

// Member is one user cluster. Only one goroutine at a time may call its methods.
type Member struct {
	fleet *Fleet
	key   types.NamespacedName
	uid   types.UID
	log   logr.Logger

	link *link
	run  *run
	// lastRun outlasts run, so that two never act side by side.
	lastRun *task
	drifted atomic.Bool
}

// Connect keeps a link with this kubeconfig, in the place of any other, and returns its state.
func (m *Member) Connect(loaded *kubeconfig.Kubeconfig) State {
	if m.link == nil || m.link.fingerprint != loaded.Fingerprint {
		m.Disconnect()
		link, err := newLink(loaded, m.changed)
		if err != nil {
			return Statef(v1alpha1.UserClusterKubeconfigRefused, "The kubeconfig cannot be used: %v", err)
		}
		m.log.V(1).Info("Connecting")
		m.link, link.probing = link, m.fleet.spawn(link.probe)
	}
	state := m.link.read()
	if !state.Good() {
		// Its caches could only go stale, and its lease cannot be renewed.
		m.Stop()
	}
	return state
}

// Disconnect ends the run and the link.
func (m *Member) Disconnect() {
	m.Stop()
	link, lastRun := m.link, m.lastRun
	if m.link = nil; link == nil {
		return
	}
	link.probing.stop()
	go func() {
		if lastRun != nil {
			<-lastRun.done // It gives up the lease over this link.
		}
		link.transport.close()
	}()
}

// Client reads and writes the cluster with no cache. Connect must have returned a good state.
func (m *Member) Client() client.Client { return m.link.client }

// Run keeps Evacuator running with these options, in the place of any others, and
// returns its state. Connect must have returned a good state. A run keeps the
// pause sources that it began with.
func (m *Member) Run(options controllers.Options, pauseSources func() ([]pause.Source, error)) State {
	if m.run == nil || !reflect.DeepEqual(m.run.options, options) {
		m.Stop()
		r := &run{member: m, link: m.link, options: options, pauseSources: pauseSources, board: board{changed: m.changed}}
		r.show(starting)
		previous := m.lastRun
		m.run, m.lastRun = r, m.fleet.spawn(func(ctx context.Context) {
			if previous != nil {
				<-previous.done
			}
			r.keepUp(ctx)
		})
	}
	return m.run.read()
}

// Stop ends the run, if there is one. It takes no further step, and soon gives up the lease.
func (m *Member) Stop() {
	if m.run != nil {
		m.lastRun.stop()
		m.run = nil
	}
}

// Drifted reports whether a policy or CRD in the cluster may have changed since the last call.
func (m *Member) Drifted() bool { return m.drifted.Swap(false) }

func (m *Member) noteDrift() {
	if !m.drifted.Swap(true) {
		m.changed()
	}
}

func (m *Member) changed() { m.fleet.options.Changed(m.key) }

func (m *Member) registry() prometheus.Registerer {
	return prometheus.WrapRegistererWith(prometheus.Labels{Label: m.key.String()}, m.fleet.options.Registry)
}
