// Package provider has the interface that a Machine API implements.
package provider

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evacuator/evacuator/internal/machine"
)

// Provider reads and changes the Machines of one user cluster. The caller passes
// the reader, and so chooses between a cache and the API server. A cluster
// without the API's CRDs reads as one with no Machines.
type Provider interface {
	// API returns the names that this API uses.
	API() machine.API
	// Kinds returns empty objects of the kinds to watch: the Machine's, and those that own Machines.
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

	// Update stores the changes to Annotations, TemplateHash and DeleteFirst in one write. Clearing
	// TemplateHash detaches the Machine from its Set, and setting it reattaches the Machine.
	// It fails with a conflict if the Machine has changed since before was read.
	Update(ctx context.Context, writer client.Writer, before, after *machine.Machine) error
	// Delete deletes the Machine. It fails with a conflict if the Machine has changed since it was read.
	Delete(ctx context.Context, writer client.Writer, m *machine.Machine) error
}
