package raft

import (
	"slices"
	"testing"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nodes"
)

func reconfigure(voters ...int) nodes.Request {
	var ids []history.Value
	for _, id := range voters {
		ids = append(ids, num(id))
	}
	return request(Reconfigure, "", history.List(ids...))
}

func (c *cluster) report(id int) Report {
	c.t.Helper()
	report, err := ParseReport(c.must(id, request(Members, "", history.Null)))
	if err != nil {
		c.t.Fatal(err)
	}
	return report
}

func TestEveryVoterIsReplacedAtOnce(t *testing.T) {
	c := newClusterOfThreeVoters(t, 6, Config{SnapshotEvery: 10})
	old := c.leader()
	for i := range 100 {
		c.must(old, write("x", i))
	}
	c.must(old, reconfigure(4, 5, 6))
	c.run(100 * time.Millisecond)
	if c.moments[nodes.Elected] != 2 || c.moments[nodes.InstalledSnapshot] != 3 {
		t.Errorf("want a prompt election and three snapshots installed, got %v", c.moments)
	}
	c.run(3 * time.Second)
	for id := 1; id <= 3; id++ {
		if role := c.nodes[id].node.Status().Role; role != history.Outsider {
			t.Errorf("node %d is a %s", id, role)
		}
		c.crash(id)
	}
	c.expectValue(c.leader(), "x", num(99))
}

func TestJointConfigurationNeedsBothMajorities(t *testing.T) {
	c := newClusterOfThreeVoters(t, 5, Config{})
	id := c.leader()
	c.submit(id, reconfigure(id, 4, 5))
	c.until("it is joint", func() bool { return c.moments[EnteredJoint] > 0 })
	c.isolate(id, 4, 5)
	c.expect(c.submit(id, write("x", 1)), nodes.Uncertain)
	successor := c.leader(id, 4, 5)
	c.must(successor, write("x", 2))
	c.isolate()
	c.run(2 * time.Second)
	if report := c.report(id); !slices.Equal(report.Voters, []int{1, 2, 3}) || report.Changing {
		t.Errorf("the old leader has %+v", report)
	}
}

func TestNewLeaderFinishesAChange(t *testing.T) {
	c := newClusterOfThreeVoters(t, 5, Config{})
	old := c.leader()
	c.submit(old, reconfigure(3, 4, 5))
	c.until("it is joint", func() bool { return c.moments[EnteredJoint] > 0 })
	c.crash(old)
	c.run(3 * time.Second)
	if report := c.report(c.leader()); !slices.Equal(report.Voters, []int{3, 4, 5}) || report.Changing || c.moments[InterruptedJoint] == 0 {
		t.Errorf("got %+v after %v", report, c.moments)
	}
}

func TestChangesThatAreRefusedChangeNothing(t *testing.T) {
	c := newClusterOfThreeVoters(t, 4, Config{})
	id := c.leader()
	c.crash(4)
	for _, bad := range []nodes.Request{reconfigure(), reconfigure(0), reconfigure(1, maxID+1), request(Reconfigure, "", num(1))} {
		c.expect(c.submit(id, bad), nodes.Malformed)
	}
	first := c.submit(id, reconfigure(1, 2, 3, 4))
	if reply := c.expect(c.submit(id, reconfigure(1, 2)), nodes.Refused); reply.Reason != changeUnderWay {
		t.Errorf("the reason is %q", reply.Reason)
	}
	if learners := c.report(id).Learners; !slices.Equal(learners, []int{4}) {
		t.Errorf("the learners are %v", learners)
	}
	c.expect(first, nodes.Refused)
	if report := c.report(id); len(report.Voters) != 3 || report.Changing || len(report.Followers) != 2 {
		t.Errorf("got %+v", report)
	}
}

func TestNodeRemovedWhileDownLearnsOfIt(t *testing.T) {
	c := newCluster(t, 3, Config{})
	id := c.leader()
	gone, stays := c.others(id)[0], c.others(id)[1]
	c.crash(gone)
	c.must(id, reconfigure(id, stays))
	c.run(3 * time.Second)
	c.start(gone)
	c.run(3 * time.Second)
	if role := c.nodes[gone].node.Status().Role; role != history.Outsider || c.moments[nodes.Elected] != 1 {
		t.Errorf("it is a %s, after %v", role, c.moments)
	}
}

func TestReportShowsWhoIsHealthy(t *testing.T) {
	c := newCluster(t, 3, Config{})
	id := c.leader()
	down := c.others(id)[0]
	c.crash(down)
	c.run(200 * time.Millisecond)
	for _, follower := range c.report(id).Followers {
		if follower.Healthy != (follower.ID != down) {
			t.Errorf("node %d is down, and the leader reports %+v", down, follower)
		}
	}
}

func TestTransferToADeadNodeEndsAndWritesResume(t *testing.T) {
	for _, reads := range []ReadMode{LeaderReads, LeaseReads} {
		c := newCluster(t, 3, Config{Reads: reads})
		id := c.leader()
		dead := c.others(id)[0]
		c.crash(dead)
		transfer := c.submit(id, request(Transfer, "", num(dead)))
		c.expect(c.submit(id, write("x", 1)), nodes.Elsewhere)
		c.expect(transfer, nodes.Uncertain)
		c.must(c.leader(), write("x", 2))
	}
}

func TestDrainFinishesWritesAndHandsOver(t *testing.T) {
	c := newCluster(t, 3, Config{})
	id := c.leader()
	began, pending := c.now, c.submit(id, write("x", 1))
	c.must(id, request(Drain, "", history.Null))
	c.expect(pending, nodes.Done)
	c.expect(c.submit(id, read("x")), nodes.Elsewhere)
	c.crash(id)
	c.expectValue(c.leader(), "x", num(1))
	if took := c.now - began; took > 50*time.Millisecond {
		t.Errorf("the handover took %v", took)
	}
}

func TestOnlyVoterRefusesToDrain(t *testing.T) {
	c := newCluster(t, 1, Config{})
	c.expect(c.submit(c.leader(), request(Drain, "", history.Null)), nodes.Refused)
	c.must(1, write("x", 1))
}

func TestDeposedLeaderDoesNotVouchForItsVoters(t *testing.T) {
	c := newCluster(t, 3, Config{})
	id := c.leader()
	c.must(id, reconfigure(1, 2, 3))
	c.isolate(id)
	c.expect(c.submit(id, reconfigure(1, 2, 3)), nodes.Uncertain)
}

func TestLeaderInAMinorityCannotShrinkItsWayToAQuorum(t *testing.T) {
	for bug, wantSplit := range map[string]bool{"": false, overlappingConfChanges: true} {
		c := newCluster(t, 5, Config{Bug: bug})
		c.watcher = nil
		old := c.leader()
		others := c.others(old)
		c.run(time.Second)
		c.isolate(old, others[0])
		c.submit(old, reconfigure(old, others[0], others[1]))
		c.submit(old, reconfigure(old, others[0]))
		lost := c.submit(old, write("x", 1))
		c.expectValue(c.leader(old, others[0]), "x", history.Null)
		if split := c.await(lost).Code == nodes.Done; split != wantSplit {
			t.Errorf("with bug %q, the minority took a write: %v", bug, split)
		}
	}
}
