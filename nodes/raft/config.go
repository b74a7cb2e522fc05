package raft

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mutiny/mutiny/nodes"
)

// Config holds the settings of a cluster. Every node must have the same. Fields
// left at zero take the values of DefaultConfig.
type Config struct {
	// Heartbeat is how often a leader speaks. Every other time-out is a multiple of it.
	Heartbeat time.Duration
	Reads     ReadMode
	// Batch is the most entries that one message carries.
	Batch int
	// SnapshotEvery is how many entries a node applies between snapshots, at least.
	SnapshotEvery int
	// Chunk is the most bytes of a snapshot that one message carries.
	Chunk int
	// Groups is how many Raft groups each node is a member of. They share its
	// log file and its syncs. With more than one, GroupOf says which holds a key, from 0.
	Groups  int
	GroupOf func(key string) int
	// Hibernate lets an idle group fall silent until its next request.
	Hibernate bool
	// Bug, if set, switches on one of Bugs or HibernationBugs.
	Bug string
}

// ReadMode says how a read is kept linearizable.
type ReadMode string

const (
	// LeaderReads has the leader confirm with a majority that it still leads.
	LeaderReads ReadMode = "leader"
	// LeaseReads has the leader answer from memory while it holds a lease.
	LeaseReads ReadMode = "lease"
	// FollowerReads has any node answer once it has applied the leader's commit index.
	FollowerReads ReadMode = "follower"
)

// Limits on what a request may carry, and on the groups of a node.
const (
	maxGroups    = 100_000
	MaxKeySize   = 1 << 10
	MaxValueSize = 1 << 20
)

// maxMessageSize bounds the entries or chunk in one message, though a single entry always goes.
const maxMessageSize = 1 << 20

// DefaultConfig returns the settings that a node has unless told otherwise.
func DefaultConfig() Config {
	return Config{Heartbeat: 50 * time.Millisecond, Reads: LeaderReads, Batch: 256, SnapshotEvery: 10_000, Chunk: 256 << 10, Groups: 1}
}

// ElectionTimeout is the longest that a follower waits for a silent leader. The shortest is half of it.
func (c Config) ElectionTimeout() time.Duration { return 10 * c.withDefaults().Heartbeat }

// Validate reports the first setting that no node can run with.
func (c Config) Validate() error {
	c = c.withDefaults()
	switch {
	case c.Heartbeat < time.Millisecond || c.Heartbeat > time.Minute:
		return fmt.Errorf("heartbeat is %v; it must be from 1ms to 1m", c.Heartbeat)
	case c.Reads != LeaderReads && c.Reads != LeaseReads && c.Reads != FollowerReads:
		return fmt.Errorf("reads is %q; it must be leader, lease or follower", c.Reads)
	case c.Batch < 1 || c.Batch > maxUncommitted:
		return fmt.Errorf("batch is %d; it must be from 1 to %d", c.Batch, maxUncommitted)
	case c.SnapshotEvery < 1:
		return fmt.Errorf("snapshot-every is %d; it must be at least 1", c.SnapshotEvery)
	case c.Chunk < 1 || c.Chunk > maxMessageSize:
		return fmt.Errorf("chunk is %d; it must be from 1 to %d", c.Chunk, maxMessageSize)
	case c.Groups < 1 || c.Groups > maxGroups:
		return fmt.Errorf("groups is %d; it must be from 1 to %d", c.Groups, maxGroups)
	case c.Groups > 1 && c.GroupOf == nil:
		return errors.New("several groups need a rule for which holds a key")
	}
	return nodes.CheckBug(c.Bug, slices.Concat(Bugs, HibernationBugs))
}

func (c Config) withDefaults() Config {
	d := DefaultConfig()
	c.Heartbeat = cmp.Or(c.Heartbeat, d.Heartbeat)
	c.Reads = cmp.Or(c.Reads, d.Reads)
	c.Batch = cmp.Or(c.Batch, d.Batch)
	c.SnapshotEvery = cmp.Or(c.SnapshotEvery, d.SnapshotEvery)
	c.Chunk = cmp.Or(c.Chunk, d.Chunk)
	c.Groups = cmp.Or(c.Groups, d.Groups)
	return c
}
