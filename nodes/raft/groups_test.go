package raft

import (
	"strconv"
	"testing"
	"time"

	"github.com/mutiny/mutiny/nodes"
)

// sharded puts the key "7" in group 7.
func sharded(groups int) Config {
	return Config{Groups: groups, Hibernate: true, GroupOf: func(key string) int {
		n, _ := strconv.Atoi(key)
		return n % groups
	}}
}

func (c *cluster) leaderOf(group int) int {
	for _, id := range c.ids {
		if s, up := c.nodes[id].node.(*server); up && s.replicas[group].role == leader {
			return id
		}
	}
	return 0
}

func TestGroupsSpreadTheirLeadersAndShareASync(t *testing.T) {
	c := newCluster(t, 3, sharded(30))
	c.run(500 * time.Millisecond)
	var inputs []nodes.Input
	for group := range 30 {
		if req := write(strconv.Itoa(group), group); c.leaderOf(group) == 1 {
			inputs = append(inputs, nodes.Input{Request: &req})
		}
	}
	if out := c.step(1, inputs...); len(inputs) != 10 || len(out.Disk) != 2 {
		t.Errorf("node 1 leads %d groups and writes to them with %d disk operations", len(inputs), len(out.Disk))
	}
}

func TestIdleGroupsCostNothingAndWakeOneByOne(t *testing.T) {
	for _, reads := range []ReadMode{LeaderReads, LeaseReads, FollowerReads} {
		config := sharded(100)
		config.Reads = reads
		c := newCluster(t, 3, config)
		c.run(2 * time.Second)
		sent := c.sent
		c.run(5 * time.Second)
		if c.sent != sent || c.nodes[1].wake != nodes.NoWake || c.moments[Slept] != 100 {
			t.Fatalf("idle groups sent %d messages and want a step at %v, after %v", c.sent-sent, c.nodes[1].wake, c.moments)
		}
		c.must(c.leaderOf(7), write("7", 1))
		c.run(2 * time.Second)
		if c.moments[Woke] != 1 || c.moments[Slept] != 101 || c.moments[nodes.Elected] != 100 {
			t.Errorf("after one write: %v", c.moments)
		}
	}
}

func TestGroupWakesThoughItsLeaderDied(t *testing.T) {
	c := newCluster(t, 3, sharded(1))
	old := c.leader()
	c.must(old, write("x", 1))
	c.run(3 * time.Second)
	c.crash(old)
	c.run(3 * time.Second)
	asked := c.now
	c.submit(c.others(old)[0], read("x"))
	c.expectValue(c.leader(), "x", num(1))
	if took := c.now - asked; took > (Config{}).ElectionTimeout()+50*time.Millisecond {
		t.Errorf("it took %v", took)
	}
}

func TestCallForVotesWakesASleeper(t *testing.T) {
	for bug, wantLeader := range map[string]bool{"": true, sleeperIgnoresVote: false} {
		config := sharded(1)
		config.Bug = bug
		c := newCluster(t, 3, config)
		old := c.leader()
		behind := c.others(old)[0]
		c.isolate(behind)
		c.must(old, write("x", 1))
		c.until("the rest sleep", func() bool { return c.moments[Slept] > 0 })
		c.crash(old)
		c.isolate()
		c.run(3 * time.Second)
		if got := c.leaderOf(0) != 0; got != wantLeader {
			t.Errorf("with bug %q, there is a leader: %v", bug, got)
		}
	}
}
