package bully

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nodes"
)

// cluster runs nodes a millisecond at a time, and notes whether two ever lead at once.
type cluster struct {
	t       *testing.T
	config  Config
	rand    *rand.Rand
	now     time.Duration
	members []*member
	flying  []packet
	cut     func(from, to int) bool
	overlap bool
}

type member struct {
	id    int
	node  nodes.Node
	wake  time.Duration
	files map[string][]byte
}

type packet struct {
	at time.Duration
	to int
	nodes.Input
}

func newCluster(t *testing.T, size int, config Config, seed uint64) *cluster {
	c := &cluster{t: t, config: config, rand: rand.New(rand.NewPCG(seed, 0)), cut: func(int, int) bool { return false }}
	for id := range size {
		c.members = append(c.members, &member{id: id + 1, files: map[string][]byte{}})
	}
	for _, m := range c.members {
		c.start(m.id)
	}
	return c
}

func (c *cluster) start(id int) {
	m, out := c.members[id-1], nodes.Output{}
	boot := nodes.Boot{ID: id, Now: nodes.Time{Mono: c.now}, Files: m.files}
	for _, peer := range c.members {
		boot.Peers = append(boot.Peers, peer.id)
	}
	var err error
	if m.node, err = Algorithm(c.config).Start(boot, &out); err != nil {
		c.t.Fatal(err)
	}
	c.carryOut(m, &out)
}

func (c *cluster) crash(id int) { c.members[id-1].node = nil }

func (c *cluster) carryOut(m *member, out *nodes.Output) {
	m.wake = out.Wake
	for _, op := range out.Disk {
		switch op.Kind {
		case nodes.AppendFile:
			m.files[op.File] = append(m.files[op.File], op.Data...)
		case nodes.RenameFile:
			m.files[op.To] = m.files[op.File]
			delete(m.files, op.File)
		case nodes.RemoveFile:
			delete(m.files, op.File)
		default:
		}
	}
	for _, send := range out.Sends {
		if !c.cut(m.id, send.To) {
			delay := time.Duration(c.rand.Int64N(int64(c.config.MaxDelay())))
			c.flying = append(c.flying, packet{c.now + delay, send.To, nodes.Input{From: m.id, Message: send.Message}})
		}
	}
}

func (c *cluster) step(id int, inputs ...nodes.Input) []nodes.Reply {
	m, out := c.members[id-1], nodes.Output{}
	if m.node != nil {
		m.node.Step(nodes.Time{Mono: c.now}, inputs, &out)
		c.carryOut(m, &out)
		c.overlap = c.overlap || len(c.leaders()) > 1
	}
	return out.Replies
}

func (c *cluster) run(length time.Duration) {
	for end := c.now + length; c.now < end; c.now += time.Millisecond {
		flying := c.flying
		c.flying = nil
		for _, p := range flying {
			if p.at > c.now {
				c.flying = append(c.flying, p)
			} else {
				c.step(p.to, p.Input)
			}
		}
		for _, m := range c.members {
			if m.wake <= c.now {
				c.step(m.id)
			}
		}
	}
}

func (c *cluster) leaders() (ids []int) {
	for _, m := range c.members {
		if m.node != nil && m.node.Status().Role == history.Leader {
			ids = append(ids, m.id)
		}
	}
	return ids
}

func (c *cluster) agreesOnHighest() bool {
	highest := 0
	for _, m := range slices.Backward(c.members) {
		if m.node != nil {
			if highest = max(highest, m.id); m.node.Status().Leader != highest {
				return false
			}
		}
	}
	return true
}

func (c *cluster) ask(id int, f string) nodes.Reply {
	return c.step(id, nodes.Input{Request: &nodes.Request{Input: history.Input{F: f}}})[0]
}

// churn crashes and restarts nodes, often in mid-election, and reports what went wrong.
func churn(t *testing.T, bug string, seed uint64) (overlap, stuck bool) {
	c := newCluster(t, 2+int(seed%4), Config{Bug: bug}, seed)
	for range 12 {
		c.run(time.Duration(c.rand.Int64N(int64(2 * DefaultTimeout))))
		if id := 1 + c.rand.IntN(len(c.members)); c.members[id-1].node == nil {
			c.start(id)
		} else {
			c.crash(id)
		}
	}
	c.run(c.config.Recovery())
	return c.overlap, !c.agreesOnHighest()
}

func TestCrashesLeaveOneLeaderUnlessThereIsABug(t *testing.T) {
	for bug, want := range map[string][2]bool{"": {false, false}, skipsHalt: {true, false}, waitsForever: {false, true}} {
		var got [2]bool
		for seed := range uint64(150) {
			overlap, stuck := churn(t, bug, seed)
			if got = [2]bool{got[0] || overlap, got[1] || stuck}; bug != "" && got == want {
				break
			}
		}
		if got != want {
			t.Errorf("with bug %q, two leaders and no agreement were %v, want %v", bug, got, want)
		}
	}
}

func TestPartitionMakesTwoLeadersUntilItHeals(t *testing.T) {
	c := newCluster(t, 5, Config{}, 1)
	c.cut = func(from, to int) bool { return from%2 != to%2 }
	c.run(c.config.Recovery())
	if leaders := c.leaders(); !slices.Equal(leaders, []int{4, 5}) {
		t.Errorf("the leaders are %v, want one on each side", leaders)
	}
	c.cut = func(int, int) bool { return false }
	c.run(c.config.Recovery())
	if !c.agreesOnHighest() {
		t.Errorf("after healing, the leaders are %v", c.leaders())
	}
}

func TestReignsAreNeverReused(t *testing.T) {
	c := newCluster(t, 2, Config{}, 1)
	for reign := range int64(3) {
		if reply := c.ask(2, history.Lead); reply.Code != nodes.Elsewhere {
			t.Fatalf("n2 acted before n1 yielded: %+v", reply)
		}
		c.run(DefaultTimeout)
		if reply := c.ask(2, history.Lead); reply.Code != nodes.Done || reply.Result != history.Int(reign+1) {
			t.Fatalf("n2 answered %+v, want reign %d", reply, reign+1)
		}
		c.members[1].files[newWinsFile] = []byte("left by a crash")
		c.start(2)
	}
	if reply := c.ask(1, history.Lead); reply.Code != nodes.Elsewhere || reply.Leader != 2 {
		t.Errorf("n1 answered %+v, want to be sent to n2", reply)
	}
	if reply := c.ask(1, history.Read); reply.Code != nodes.Malformed {
		t.Errorf("a read got %+v", reply)
	}
}

func TestAWinnerHeldUpByItsDiskStillWaitsForTheIncumbent(t *testing.T) {
	c := newCluster(t, 2, Config{}, 1)
	c.crash(2)
	c.run(c.config.Recovery())
	c.start(2)
	c.now += 10 * DefaultTimeout
	if reply := c.ask(2, history.Lead); reply.Code == nodes.Done {
		t.Errorf("n2 acted beside %v", c.leaders())
	}
}

func TestDamagedWinsAreRefused(t *testing.T) {
	for _, data := range []string{"", "bully 1\nwins x\n", "bully 2\nwins 3\n"} {
		boot := nodes.Boot{ID: 1, Peers: []int{1}, Files: map[string][]byte{winsFile: []byte(data)}}
		if _, err := Algorithm(Config{}).Start(boot, &nodes.Output{}); !strings.Contains(fmt.Sprint(err), `"wins"`) {
			t.Errorf("starting from %q gave %v", data, err)
		}
	}
}
