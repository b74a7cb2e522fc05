package raft

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nodes"
)

func TestFreshKeyIsNullUntilWritten(t *testing.T) {
	for _, size := range []int{1, 2, 3} {
		c := newCluster(t, size, Config{})
		id := c.leader()
		c.expectValue(id, "x", history.Null)
		c.must(id, write("x", 20))
		c.expectValue(id, "x", num(20))
		for _, other := range c.others(id) {
			if reply := c.expect(c.submit(other, write("x", 1)), nodes.Elsewhere); reply.Leader != id {
				t.Errorf("a follower points to node %d, want %d", reply.Leader, id)
			}
		}
	}
}

func TestStepMakesOneSyncAndOneAppendForEachFollower(t *testing.T) {
	c := newCluster(t, 5, Config{})
	id := c.leader()
	var inputs []nodes.Input
	for i := range 32 {
		w, r := write("x", i), read("x")
		inputs = append(inputs, nodes.Input{Request: &w}, nodes.Input{Request: &r})
	}
	out := c.step(id, inputs...)
	if len(out.Early) != 4 || len(out.Sends) != 0 || len(out.Disk) != 2 || out.Disk[1].Kind != nodes.Sync || len(out.Replies) != 0 {
		t.Errorf("got %d early messages, %d others, %d disk operations and %d replies", len(out.Early), len(out.Sends), len(out.Disk), len(out.Replies))
	}
}

func TestDeposedLeaderLosesItsUncommittedEntries(t *testing.T) {
	c := newCluster(t, 3, Config{Batch: 2})
	old := c.leader()
	c.isolate(old)
	for i := range 50 {
		c.submit(old, write("lost", i))
	}
	id := c.leader(old)
	for i := range 100 {
		c.must(id, write("kept", i))
	}
	c.isolate()
	c.run(time.Second)
	c.start(old)
	c.run(time.Second)
	if s := &c.replica(old).store; !s.read("lost").IsNull() || s.read("kept") != num(99) {
		t.Errorf("the old leader has lost=%v kept=%v", s.read("lost"), s.read("kept"))
	}
}

func TestEveryWriteAppliesOnceWhenMessagesAreLostRepeatedAndReordered(t *testing.T) {
	c := newCluster(t, 5, Config{Batch: 3})
	id := c.leader()
	random := rand.New(rand.NewPCG(1, 2))
	var old []packet
	c.drop = func(p packet) bool {
		old = append(old, p)
		if random.IntN(4) == 0 {
			c.inFlight = append(c.inFlight, old[random.IntN(len(old))])
		}
		return random.IntN(5) == 0
	}
	for range 500 {
		c.submit(id, request(history.Increment, "n", num(1)))
		c.tick()
	}
	c.run(2 * time.Second)
	for _, each := range c.ids {
		if got := c.replica(each).store.read("n"); got != num(500) {
			t.Errorf("node %d counts %v", each, got)
		}
	}
}

func TestResentWriteAppliesOnceAcrossLeaders(t *testing.T) {
	c := newCluster(t, 3, Config{})
	old := c.leader()
	add := inSession(7, 1, request(history.Append, "log", history.String("a")))
	c.drop = func(p packet) bool { return p.to == old }
	c.expect(c.submit(old, add), nodes.Uncertain)
	id := c.leader(old)
	c.must(id, add)
	c.expectValue(id, "log", history.String("a"))
}

func TestIsolatedLeaderAnswersOnlyWithABug(t *testing.T) {
	for _, test := range []struct {
		bug         string
		read, write bool
	}{{"", false, false}, {leaderLocalRead, true, false}, {ackBeforeQuorum, false, true}} {
		c := newCluster(t, 3, Config{Bug: test.bug})
		id := c.leader()
		c.isolate(id)
		r, w := c.submit(id, read("x")), c.submit(id, write("x", 1))
		if gotRead, gotWrite := c.await(r).Code == nodes.Done, c.await(w).Code == nodes.Done; gotRead != test.read || gotWrite != test.write {
			t.Errorf("with bug %q: read done %v, write done %v", test.bug, gotRead, gotWrite)
		}
	}
}
