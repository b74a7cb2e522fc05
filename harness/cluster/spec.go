package cluster

import (
	"context"
	"io"
	"net"
	"slices"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/nodes"
)

// MaxNodes is the size of the largest cluster. It is the highest id that the built-in Raft has room for.
const MaxNodes = 63

// Spec is what a live runtime needs to start a cluster.
type Spec struct {
	// Nodes[i] has id i+1.
	Nodes []NodeSpec
	// Faults are the kinds that the run will use, so that it asks for no rights beyond them.
	Faults []nemesis.Kind
	// Connect makes a client that asks the given node. Each of the driver's
	// clients gets its own for each node, on first use.
	Connect Connect
	// StartTimeout bounds the wait for every node to be ready.
	StartTimeout time.Duration
}

// Contained reports whether the role of every node is.
func (s Spec) Contained() bool {
	return !slices.ContainsFunc(s.Nodes, func(node NodeSpec) bool { return node.Role == nil || !node.Role.Contained })
}

// NodeSpec is one node to start.
type NodeSpec struct {
	Name string
	Role *Role
	// Log takes the node's standard output and error. Each line begins with
	// the driver's clock in seconds and a space: "12.403117 became leader".
	Log io.Writer
}

// Role is one kind of node in a system, such as its servers.
type Role struct {
	Name string
	// Count fixes how many nodes have this role. If 0, the scenario decides.
	Count int
	// Command returns the program and its arguments. No shell reads them. The
	// program Self is Mutiny's own binary.
	Command func(self Member, all []Member) []string
	// Env, if set, returns the node's environment variables.
	Env func(self Member, all []Member) map[string]string
	// Files, if set, returns text files by name. They are written into the
	// node's ConfigDir once, before it first starts.
	Files func(self Member, all []Member) map[string]string

	// Image names a Docker image to run the command in, and Dockerfile is the
	// path of a file to build one from, with its folder as the context. The
	// image's own entry point is not run. With neither, the command's program
	// is one on this machine, and Docker gets an image of it and its libraries.
	Image, Dockerfile string
	// Paths are more of this machine's files, folders and programs (by name, or
	// by path) that the node needs. Images get them at the same absolute paths.
	Paths []string
	// Contained says that the node leaves no state outside its Dir, ConfigDir and TMPDIR. If all
	// roles are, hunts and shrinking empty those folders between runs and keep the containers.
	Contained bool

	// Ports are the TCP ports that clients reach.
	Ports []int
	// Ready returns nil once a node serves. If unset, a node is ready when its first port accepts connections.
	// It is asked again after any error but one that wraps ErrClient.
	Ready func(ctx context.Context, node Endpoint) error
	// Observe, if set, makes the probe that asks a node who leads.
	Observe func(ctx context.Context, node Endpoint) (Observer, error)
	// Moments gives, for each moment at which a hunt may aim faults, a text that the node then logs.
	Moments map[nodes.Moment]string
}

// Self stands for the mutiny binary in a Role's command.
const Self = "mutiny:self"

// Member is a node as the other nodes see it.
type Member struct {
	// ID starts at 1.
	ID   int
	Name string
	Role string
	// IP is the node's address on the cluster's private network. It holds for the whole run.
	IP string
	// Dir is the node's data folder and working directory. It outlasts crashes.
	Dir string
	// ConfigDir holds the role's Files. The node may rewrite them, and no disk fault touches them.
	ConfigDir string
}

// Endpoint is a node as its clients see it. No fault touches the way there.
type Endpoint struct {
	Member
	// Addr returns a loopback address that leads to one of the role's ports.
	Addr func(port int) string
	// Dial connects to one of the role's ports by the shortest way.
	Dial func(ctx context.Context, port int) (net.Conn, error)
	// All lists every node of the cluster by id, this one included.
	All []Endpoint
}

// Observer asks one node for its view of the election. If it is also an io.Closer, it is closed at the end.
type Observer interface {
	Status(ctx context.Context) (history.Status, error)
}
