package bully

import (
	"cmp"
	"fmt"
	"time"

	"github.com/mutiny/mutiny/nodes"
)

// DefaultTimeout is the Timeout of a Config that gives none.
const DefaultTimeout = 400 * time.Millisecond

// Config holds the settings of a cluster. Every node must have the same.
type Config struct {
	// Timeout is how long a peer may stay silent before it counts as crashed.
	Timeout time.Duration
	// Bug, if set, switches on one of Bugs.
	Bug string
}

// Time-outs are counted in ticks, not read off the clock. A node that was held
// up, say by its disk, has then still asked each peer as often and waited as long.
const (
	// answerTicks make up one Timeout.
	answerTicks = 10
	// heartbeatTicks of silence make a follower doubt its leader. Doubting too soon is safe.
	heartbeatTicks = 5
	// announcementTicks allow for the higher node's own election.
	announcementTicks = 2 * answerTicks
)

func (c Config) tick() time.Duration { return cmp.Or(c.Timeout, DefaultTimeout) / answerTicks }

// MaxDelay is the longest that a message may take between running nodes if
// there is never to be a second leader. A question and its answer use up half
// a Timeout; the rest allows for reconnecting to a node that has just started.
func (c Config) MaxDelay() time.Duration { return answerTicks * c.tick() / 4 }

// Recovery bounds how long the nodes take to agree after the last crash: a
// wait for an announcement that never comes, an election, a wait for lower
// nodes that are down, and as long again as those two for slow starts.
func (c Config) Recovery() time.Duration { return (announcementTicks + 4*answerTicks) * c.tick() }

// Validate reports the first setting that no node can run with.
func (c Config) Validate() error {
	if c.tick() < time.Millisecond || c.Timeout > time.Hour {
		return fmt.Errorf("timeout is %v; it must be from 10ms to 1h", c.Timeout)
	}
	return nodes.CheckBug(c.Bug, Bugs)
}

const (
	skipsHalt    = "bully-skips-halt"
	waitsForever = "bully-waits-forever"
)

// Bugs are the flaws that Config.Bug may name.
var Bugs = []nodes.Bug{
	{Name: skipsHalt, Summary: "a winner acts at once, while the node that it replaces may still be acting"},
	{Name: waitsForever, Summary: "a node that was told OK never gives up waiting for the winner"},
}
