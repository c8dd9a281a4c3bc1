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
	"github.com/evacuator/evacuator/internal/process/kubeconfig"
)

// Cluster is one user cluster. Only one goroutine at a time may call its methods.
type Cluster struct {
	fleet *Fleet
	key   types.NamespacedName
	uid   types.UID
	log   logr.Logger

	connection *connection
	manager    *clusterManager
	// lastManager is the goroutine of the latest manager, even after Stop. The next manager waits for it,
	// so that two never act at once.
	lastManager *task
	errand      *errand
	drifted     atomic.Bool
}

// Connect connects with this kubeconfig, closing any connection that uses another, and returns the
// connection's state.
func (c *Cluster) Connect(loaded *kubeconfig.Kubeconfig) State {
	if c.connection == nil || c.connection.fingerprint != loaded.Fingerprint {
		c.Disconnect()
		connection, err := newConnection(loaded, c.changed)
		if err != nil {
			return Statef(v1alpha1.UserClusterKubeconfigRefused, "The kubeconfig cannot be used: %v", err)
		}
		c.log.V(1).Info("Connecting")
		c.connection, connection.probing = connection, c.fleet.spawn(connection.probe)
		connection.leaveFleet = context.AfterFunc(c.fleet.stopped, connection.transport.close)
	}
	state := c.connection.getState()
	if !state.Good() {
		// Without the API server, the manager's caches go stale and its lease cannot be renewed.
		c.Stop()
	}
	return state
}

// Disconnect stops the controllers and any other work, and closes the connection.
func (c *Cluster) Disconnect() {
	c.Stop()
	c.cancelErrand()
	connection, lastManager := c.connection, c.lastManager
	if c.connection = nil; connection == nil {
		return
	}
	connection.probing.stop()
	go func() {
		if lastManager != nil {
			<-lastManager.done // The manager needs the connection to release the lease.
		}
		connection.leaveFleet()
		connection.transport.close()
	}()
}

// Client reads and writes the cluster with no cache. Connect must have returned a good state.
func (c *Cluster) Client() client.Client { return c.connection.client }

// Run keeps the evacuation controllers running, and returns their state. It restarts them if their
// options have changed, but not for a change of pause sources alone. Connect must have returned a good
// state.
func (c *Cluster) Run(wanted Controllers) State {
	if c.manager == nil || !reflect.DeepEqual(c.manager.Options, wanted.Options) {
		c.Stop()
		m := &clusterManager{Controllers: wanted, cluster: c, connection: c.connection, sharedState: sharedState{changed: c.changed}}
		m.setState(starting)
		previous := c.lastManager
		c.manager, c.lastManager = m, c.fleet.spawn(func(ctx context.Context) {
			if previous != nil {
				<-previous.done
			}
			m.keepRunning(ctx)
		})
	}
	return c.manager.getState()
}

// Running reports whether Run has been called since the last Stop.
func (c *Cluster) Running() bool { return c.manager != nil }

// Stop stops the controllers, if they run. It does not wait for them to release the lease.
func (c *Cluster) Stop() {
	if c.manager != nil {
		c.lastManager.stop()
		c.manager = nil
	}
}

// Retry has the next Run start the controllers at once if they have failed, however long their backoff.
func (c *Cluster) Retry() {
	if c.manager != nil && c.manager.getState().Reason.NeedsPerson() {
		c.Stop()
	}
}

// Drifted reports whether a policy or CRD in the cluster may have changed since the last call.
func (c *Cluster) Drifted() bool { return c.drifted.Swap(false) }

func (c *Cluster) noteDrift() {
	if !c.drifted.Swap(true) {
		c.changed()
	}
}

func (c *Cluster) changed() { c.fleet.options.Changed(c.key) }

func (c *Cluster) registry() prometheus.Registerer {
	return prometheus.WrapRegistererWith(prometheus.Labels{Label: c.key.String()}, c.fleet.options.Registry)
}
