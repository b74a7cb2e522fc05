// Package nodes is the contract between a distributed algorithm and whatever
// runs it. An algorithm is a step function: time and inputs go in; writes,
// messages and replies come out. It holds no goroutine, clock, socket or global
// randomness and never depends on map order, so the gRPC host and the simulator
// run the very same code.
package nodes

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
)

// Algorithm says how to make the nodes of one kind of cluster.
type Algorithm struct {
	// Start makes a node, at first boot and after each crash. It may leave
	// effects in out, as Step does. An error means that it refuses to start.
	Start func(boot Boot, out *Output) (Node, error)
	// Watch, if set, makes the invariant check for one simulated cluster.
	Watch func() Watcher
	// Moments lists those that its nodes report and that faults are worth aiming at, elections aside.
	Moments []Moment
	// Terms names the settings, if any, on which nodes must agree to be safe together.
	Terms string
	// Sessions says that nodes apply a Request at most once, however often it
	// is sent and to whom, so that clients may resend it.
	Sessions bool
}

// Boot is all that a node knows when it starts.
type Boot struct {
	// ID is the node's own id. Ids start at 1, and 0 means no node.
	ID int
	// Peers are the ids of the cluster's first members in rising order. A node that joins later is not among them.
	Peers []int
	Now   Time
	// Rand is the node's only source of randomness.
	Rand *rand.Rand
	// Files is what the node's disk holds, by name, all of it synced. The node may keep the bytes.
	Files map[string][]byte
}

// Node is one member of a cluster.
type Node interface {
	// Step takes the inputs that have arrived, in order, or none if only a timer
	// is due, and adds its effects to out. All of them are carried out before
	// the next Step. It must not keep the slice inputs.
	Step(now Time, inputs []Input, out *Output)
	// Status is the node's view of the election. It must be cheap.
	Status() history.Status
}

// Watcher holds an algorithm's invariants across all nodes of a simulated cluster.
type Watcher interface {
	// Observe sees a node once its start or step has had all its effects, and
	// returns an error if an invariant is broken. It misses a step that a crash
	// cut short, although some of that step's messages may have gone out.
	Observe(id int, node Node) error
}

// Time is a node's two clocks. Jumps and strobes move only Wall; a changed
// rate moves both. Timers and leases use Mono.
type Time struct {
	// Mono never runs backwards while a node lives. It means nothing across restarts.
	Mono time.Duration
	// Wall is the time since the Unix epoch.
	Wall time.Duration
}

// NoWake is the Output.Wake of a node that has no timer.
const NoWake time.Duration = math.MaxInt64

// Input is a message from a peer or a request from a client.
type Input struct {
	// From and Message are set for a message. Messages may be lost, delayed,
	// repeated and reordered. Neither sender nor receiver may change one once it is sent.
	From    int
	Message any
	// Request is set for a request. The node may keep it, but not change it.
	Request *Request
}
