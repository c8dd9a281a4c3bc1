// Package wire reads and writes the CloudEvents of Open Cluster Management's
// work protocol, as its agents carry them over gRPC.
package wire

// DataType is what an agent subscribes to, and starts the type of every event but the heartbeat.
const DataType = "io.open-cluster-management.works.v1alpha1.manifestbundles"

const (
	// MaxEventBytes is the size of the largest event that is received.
	MaxEventBytes = 4 << 20
	// MaxWorks is the largest number of works that an agent may claim to hold.
	MaxWorks = 10_000

	// These two limit the memory that each of those works takes.
	maxUIDBytes  = 128
	maxNameBytes = 253
)

// Action is the end of the type of an event that carries a work.
type Action string

// The actions. Whichever it is, agents take an event with a deletion timestamp for a deletion.
const (
	Create         Action = "spec.create_request"
	Update         Action = "spec.update_request"
	Delete         Action = "spec.delete_request"
	ResyncResponse Action = "spec.resync_response"
)

const (
	typeSpecResync           = DataType + ".spec.resync_request"
	typeStatusUpdate         = DataType + ".status.update_request"
	typeStatusResync         = DataType + ".status.resync_request"
	typeStatusResyncResponse = DataType + ".status.resync_response"
	typeHeartbeat            = "io.open-cluster-management.cloudevents.heartbeat"
)

const (
	extensionCluster        = "clustername"
	extensionOriginalSource = "originalsource"
	extensionUID            = "resourceid"
	extensionGeneration     = "resourceversion"
	extensionDeletion       = "deletiontimestamp"
	extensionMetadata       = "metadata"
)
