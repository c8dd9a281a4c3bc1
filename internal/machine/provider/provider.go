// Package provider has the interface that a Machine API implements.
package provider

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/machine"
	"github.com/evacuator/evacuator/pkg/pause"
)

// Provider reads and changes the Machines of one user cluster. The caller passes
// the reader of the cluster that has them, and so chooses between a cache and the API server.
type Provider interface {
	// API returns the names that this API uses.
	API() machine.API
	// Kinds returns empty objects of the kinds to watch: the Machine's, and the others that it reads from a cache.
	Kinds() (machineKind client.Object, ownerKinds []client.Object)
	// Convert turns an object of the Machine's kind, as a watch delivers it, into a Machine.
	Convert(client.Object) *machine.Machine

	// Find returns the Machine of a VMI, or nil if it has none.
	Find(ctx context.Context, reader client.Reader, vmiName string) (*machine.Machine, error)
	// OwnersOf returns the Machine's Set and Deployment. Each is nil if there is none.
	OwnersOf(ctx context.Context, reader client.Reader, m *machine.Machine) (*machine.Set, *machine.Deployment, error)
	// ListMachines and ListSets may share memory with a cache, so their results must not be changed.
	ListMachines(ctx context.Context, reader client.Reader, options ...client.ListOption) ([]machine.Machine, error)
	ListSets(ctx context.Context, reader client.Reader) ([]machine.Set, error)

	// ClusterPause returns the API's own pause of the whole cluster.
	ClusterPause(ctx context.Context, reader client.Reader, now time.Time) pause.State
	// MachinePause returns the API's own pause of one Machine, or of its owners, which may be nil.
	MachinePause(ctx context.Context, reader client.Reader, m *machine.Machine, set *machine.Set, deployment *machine.Deployment) pause.State
	// DrainRules returns the API's rules for the pods of a node, or nil if it has none. m is nil for a
	// node without a Machine. Both readers must be live, and user is the user cluster's.
	DrainRules(ctx context.Context, reader, user client.Reader, m *machine.Machine) (DrainRules, error)

	// Update stores the changes to Labels, Annotations and DeleteFirst in one write.
	// It fails with a conflict if the Machine has changed since before was read.
	Update(ctx context.Context, writer client.Writer, before, after *machine.Machine) error
	// Delete deletes the Machine. It fails with a conflict if the Machine has changed since it was read.
	Delete(ctx context.Context, writer client.Writer, m *machine.Machine) error
}

// DrainRules returns the rule for one pod. It must not be called concurrently.
type DrainRules func(context.Context, *corev1.Pod) (machine.DrainRule, error)
