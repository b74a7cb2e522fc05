package raft

import (
	"testing"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nodes"
)

func TestClustersOfEverySizeElectOneLeaderAndKeepIt(t *testing.T) {
	for size := 1; size <= 7; size++ {
		c := newCluster(t, size, Config{})
		id := c.leader()
		term := c.replica(id).term
		c.run(5 * time.Second)
		for _, other := range c.ids {
			if status := c.nodes[other].node.Status(); status.Leader != id || status.Term != term {
				t.Errorf("of %d nodes, node %d has %+v, want leader %d in term %d", size, other, status, id, term)
			}
		}
		if got := c.must(id, request(history.Lead, "", history.Null)); got != num(int(term)) {
			t.Errorf("the leader names its reign %v, want %d", got, term)
		}
	}
}

func TestHalfOfAClusterElectsNoOne(t *testing.T) {
	c := newCluster(t, 4, Config{})
	c.isolate(1, 2)
	c.run(5 * time.Second)
	if c.moments[nodes.Campaigned] > 0 {
		t.Error("a node got past its pre-vote")
	}
}

func TestNodeThatCannotHearTheLeaderDoesNotDeposeIt(t *testing.T) {
	for bug, wantKept := range map[string]bool{"": true, disruptiveCandidate: false} {
		c := newCluster(t, 3, Config{Bug: bug})
		id := c.leader()
		term, deaf := c.replica(id).term, c.others(id)[0]
		c.drop = func(p packet) bool { return p.from == id && p.to == deaf }
		c.run(5 * time.Second)
		c.isolate()
		c.run(time.Second)
		if r := c.replica(deaf); (r.leader == id && r.term == term) != wantKept {
			t.Errorf("with bug %q, node %d leads term %d after node %d led term %d", bug, r.leader, r.term, id, term)
		}
	}
}

func TestLeaderThatHearsNoOneStepsDown(t *testing.T) {
	c := newCluster(t, 3, Config{})
	id := c.leader()
	c.drop = func(p packet) bool { return p.to == id }
	pending := c.submit(id, write("x", 1))
	c.run(2*Config{}.ElectionTimeout() + 100*time.Millisecond)
	if c.replica(id).role == leader {
		t.Fatal("it still leads")
	}
	c.expect(pending, nodes.Uncertain)
	c.expectValue(c.leader(id), "x", num(1))
}

func TestNodeWithAnOldLogIsNotElected(t *testing.T) {
	c := newCluster(t, 3, Config{})
	old := c.leader()
	c.isolate(old)
	for i := range 10 {
		c.submit(old, write("x", i))
	}
	successor := c.leader(old)
	c.must(successor, write("x", 100))
	c.crash(successor)
	c.isolate()
	c.run(2 * time.Second)
	id := c.leader()
	if id == old {
		t.Error("the longer log of an earlier term won")
	}
	c.expectValue(id, "x", num(100))
}

func TestVoteOutlastsARestart(t *testing.T) {
	c := newCluster(t, 3, Config{})
	granted := func(to int) bool {
		return !c.step(1, nodes.Input{From: to, Message: &Message{Type: msgVote, Term: 5}}).Sends[0].Message.(*Message).Reject
	}
	if !granted(2) {
		t.Fatal("the first candidate was refused")
	}
	c.start(1)
	if granted(3) || !granted(2) {
		t.Error("the vote changed")
	}
}
