// Package agent supervises one node, as the first process of its container or
// namespace. It starts, kills and pauses the node, applies packet, clock
// and disk faults to it, and probes that each took effect, on orders over gRPC.
package agent

import (
	"path"
	"slices"
	"time"

	"github.com/mutiny/mutiny/harness/cluster"
)

const (
	// Port is where an agent takes orders (TCP) and probes links (UDP). It lies
	// above the ports that Linux hands out by itself.
	Port = 61001
	// TokenVariable is the environment variable that gives an agent the run's token.
	TokenVariable = "MUTINY_AGENT_TOKEN"
	// TokenKey is the gRPC metadata key under which each order carries it.
	TokenKey = "mutiny-token"
	// Patience is how long an agent waits for a harness to attend before it exits.
	Patience = 2 * time.Minute
)

// IdleCommand starts a node that does nothing, and stands in for any program when a fault is tried.
func IdleCommand() []string { return []string{cluster.Self, "agent", "idle"} }

// builtIn reports whether a command starts one of Mutiny's own nodes. They read
// their clocks from the agent and never call syncfs, so they need no tracing.
func builtIn(command []string) bool {
	return len(command) > 0 && command[0] == cluster.Self && !slices.Equal(command, IdleCommand())
}

// DataDir is the node's data folder in an agent's home.
func DataDir(home string) string { return path.Join(home, "data") }

// ConfigDir is the folder of the node's config files in an agent's home.
func ConfigDir(home string) string { return path.Join(home, "config") }
