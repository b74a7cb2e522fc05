// Package cluster is the seam between the driver and the runtimes: what a
// running cluster looks like from the driver's loop, and what a runtime must be
// told about a system in order to start one.
package cluster

import (
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/nodes"
)

// Cluster is a set of running nodes with their clients. One goroutine uses it,
// and only Next and Close ever block.
type Cluster interface {
	// Now is the driver's clock: the time since the cluster came up.
	Now() time.Duration
	// Submit starts an operation. Exactly one Completed event follows, within about its time-out.
	Submit(call Call)
	// Apply moves the cluster to a state, which the caller then leaves
	// unchanged. States are reached in order and none is skipped; one Applied
	// event follows for each.
	Apply(state nemesis.State)
	// Next fills in the next event and returns true, or returns false once Now
	// has reached until or the run's context has ended. After Close, an until
	// below 0 gives the events that are left.
	Next(until time.Duration, event *Event) bool
	// Close stops the nodes and removes all that the runtime made. Node logs are complete once it returns.
	Close() error
}

// Call is one operation for one client.
type Call struct {
	// Client is a small number, from 0. A client has one call open at a time.
	Client int
	// Node is the id of the node to ask.
	Node    int
	Input   history.Input
	Timeout time.Duration
	// Routing restrains a client that would try other nodes.
	Routing nodes.Routing
}

// EventKind says what an Event reports, and so which of its fields are set.
type EventKind uint8

const (
	// Completed gives the Completion of the call of Client.
	Completed EventKind = iota
	// Applied says that the oldest outstanding state was reached and probed. Failures has what the probes missed.
	Applied
	// StatusChanged gives the new Status of Node: at once for a new role, term
	// or leader, and at most ten times a second for the rest.
	StatusChanged
	// Happened reports a Moment in Node, where the runtime can see those.
	Happened
	// Died says that Node ended of its own accord, with its last log lines or
	// stack in Text. It stays down until a state takes it down and up again.
	Died
	// Stalled says that the machine stood still for Length with no fault to blame.
	Stalled
	// InvariantBroken says, in Text, which rule Node broke.
	InvariantBroken
	// Broke says that the harness itself failed with Err. The run has no verdict.
	Broke
)

// Event is something that the driver must know.
type Event struct {
	Kind       EventKind
	Client     int
	Node       int
	Completion history.Completion
	Status     history.Status
	Moment     nodes.Moment
	Failures   []ProbeFailure
	Length     time.Duration
	Text       string
	Err        error
}

// ProbeFailure is a fault, or its repair, that a probe did not find in effect.
type ProbeFailure struct {
	Kind nemesis.Kind
	// Text says what the probe saw: "n2 still reaches n3".
	Text string
}
