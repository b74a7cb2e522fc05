package raft

import (
	"bytes"
	"math/rand/v2"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nodes"
)

// cluster runs nodes in memory. A message takes one millisecond, and the test decides which arrive.
type cluster struct {
	t         tester
	algorithm nodes.Algorithm
	watcher   nodes.Watcher
	peers     []int
	now       time.Duration
	nodes     map[int]*testNode
	ids       []int
	inFlight  []packet
	replies   map[uint64]nodes.Reply
	moments   map[nodes.Moment]int
	tickets   uint64
	sent      int
	// drop, if set, says which messages are lost.
	drop func(p packet) bool
}

// tester is what *testing.T and *rapid.T have in common.
type tester interface {
	Helper()
	Fatal(args ...any)
	Fatalf(format string, args ...any)
}

type packet struct {
	from, to int
	*Message
}

type testNode struct {
	node  nodes.Node
	files files
	wake  time.Duration
	// skew is added to the wall clock, and lost is how far both clocks have fallen behind.
	skew, lost time.Duration
}

type files map[string][]byte

func (f files) apply(op nodes.DiskOp) {
	switch op.Kind {
	case nodes.AppendFile:
		f[op.File] = append(f[op.File], op.Data...)
	case nodes.TruncateFile:
		f[op.File] = f[op.File][:op.Size]
	case nodes.RenameFile:
		f[op.To] = f[op.File]
		delete(f, op.File)
	case nodes.RemoveFile:
		delete(f, op.File)
	case nodes.Sync:
	}
}

func (f files) clone() files {
	copied := files{}
	for name, data := range f {
		copied[name] = bytes.Clone(data)
	}
	return copied
}

func newCluster(t tester, size int, config Config) *cluster {
	return newClusterOf(t, size, Algorithm(config))
}

// newClusterOfThreeVoters has its other nodes wait outside.
func newClusterOfThreeVoters(t tester, size int, config Config) *cluster {
	c := newCluster(t, 3, config)
	for id := 4; id <= size; id++ {
		c.start(id)
	}
	return c
}

func newClusterOf(t tester, size int, algorithm nodes.Algorithm) *cluster {
	c := &cluster{t: t, algorithm: algorithm, nodes: map[int]*testNode{}, replies: map[uint64]nodes.Reply{}, moments: map[nodes.Moment]int{}}
	if algorithm.Watch != nil {
		c.watcher = algorithm.Watch()
	}
	for id := 1; id <= size; id++ {
		c.peers = append(c.peers, id)
	}
	for _, id := range c.peers {
		c.start(id)
	}
	return c
}

func (c *cluster) clock(id int) nodes.Time {
	n := c.nodes[id]
	return nodes.Time{Mono: c.now - n.lost, Wall: 1000*time.Hour + c.now - n.lost + n.skew}
}

func (c *cluster) tryStart(id int) error {
	if c.nodes[id] == nil {
		c.nodes[id], c.ids = &testNode{files: files{}}, append(c.ids, id)
	}
	n, out := c.nodes[id], nodes.Output{Wake: nodes.NoWake}
	boot := nodes.Boot{ID: id, Peers: c.peers, Now: c.clock(id), Rand: rand.New(rand.NewPCG(uint64(id), uint64(c.now))), Files: n.files.clone()}
	var err error
	if n.node, err = c.algorithm.Start(boot, &out); err == nil {
		c.carryOut(id, &out)
	}
	return err
}

func (c *cluster) start(id int) {
	c.t.Helper()
	if err := c.tryStart(id); err != nil {
		c.t.Fatal(err)
	}
}

func (c *cluster) crash(id int) { c.nodes[id].node = nil }

func (c *cluster) replica(id int) *replica { return c.nodes[id].node.(*server).replicas[0] }

func (c *cluster) step(id int, inputs ...nodes.Input) *nodes.Output {
	out := &nodes.Output{Wake: nodes.NoWake}
	c.nodes[id].node.Step(c.clock(id), inputs, out)
	c.carryOut(id, out)
	return out
}

func (c *cluster) carryOut(id int, out *nodes.Output) {
	n := c.nodes[id]
	n.wake = out.Wake
	for _, op := range out.Disk {
		n.files.apply(op)
	}
	for _, sends := range [][]nodes.Send{out.Early, out.Sends} {
		for _, send := range sends {
			c.inFlight = append(c.inFlight, packet{id, send.To, send.Message.(*Message)})
			c.sent++
		}
	}
	for _, reply := range out.Replies {
		c.replies[reply.Ticket] = reply
	}
	for _, moment := range out.Moments {
		c.moments[moment]++
	}
	if c.watcher != nil {
		if err := c.watcher.Observe(id, n.node); err != nil {
			c.t.Fatalf("at %v, node %d: %v", c.now, id, err)
		}
	}
}

func (c *cluster) tick() {
	c.now += time.Millisecond
	arriving := c.inFlight
	c.inFlight = nil
	for _, id := range c.ids {
		var inputs []nodes.Input
		for _, p := range arriving {
			if p.to == id && (c.drop == nil || !c.drop(p)) {
				inputs = append(inputs, nodes.Input{From: p.from, Message: p.Message})
			}
		}
		if n := c.nodes[id]; n.node != nil && (len(inputs) > 0 || c.clock(id).Mono >= n.wake) {
			c.step(id, inputs...)
		}
	}
}

func (c *cluster) run(length time.Duration) {
	for end := c.now + length; c.now < end; {
		c.tick()
	}
}

func (c *cluster) until(what string, done func() bool) {
	c.t.Helper()
	for end := c.now + 20*time.Second; !done(); c.tick() {
		if c.now > end {
			c.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// isolate cuts the given nodes off from the rest. With none, it heals.
func (c *cluster) isolate(ids ...int) {
	side, _ := setOf(ids...)
	c.drop = func(p packet) bool { return side.has(p.from) != side.has(p.to) }
}

// leader waits for a node, other than those given, to lead and commit an entry of its own.
func (c *cluster) leader(except ...int) (found int) {
	c.t.Helper()
	excluded, _ := setOf(except...)
	c.until("a leader is elected", func() bool {
		for _, found = range c.ids {
			if c.nodes[found].node != nil && !excluded.has(found) {
				if r := c.replica(found); r.role == leader && r.commitIndex >= r.termStart {
					return true
				}
			}
		}
		return false
	})
	return found
}

func (c *cluster) others(id int) (others []int) {
	for _, other := range c.ids {
		if other != id {
			others = append(others, other)
		}
	}
	return others
}

func (c *cluster) submit(id int, req nodes.Request) uint64 {
	c.tickets++
	req.Ticket = c.tickets
	c.step(id, nodes.Input{Request: &req})
	return req.Ticket
}

func (c *cluster) answered(ticket uint64) bool {
	_, ok := c.replies[ticket]
	return ok
}

func (c *cluster) await(ticket uint64) nodes.Reply {
	c.t.Helper()
	c.until("the request is answered", func() bool { return c.answered(ticket) })
	return c.replies[ticket]
}

func (c *cluster) do(id int, req nodes.Request) nodes.Reply {
	c.t.Helper()
	return c.await(c.submit(id, req))
}

func (c *cluster) must(id int, req nodes.Request) history.Value {
	c.t.Helper()
	return c.expect(c.submit(id, req), nodes.Done).Result
}

func (c *cluster) expect(ticket uint64, code nodes.Code) nodes.Reply {
	c.t.Helper()
	reply := c.await(ticket)
	if reply.Code != code {
		c.t.Fatalf("got %+v, want code %v", reply, code)
	}
	return reply
}

func (c *cluster) expectValue(id int, key string, want history.Value) {
	c.t.Helper()
	if got := c.must(id, read(key)); got != want {
		c.t.Fatalf("node %d reads %s as %v, want %v", id, key, got, want)
	}
}

func request(f, key string, value history.Value) nodes.Request {
	return nodes.Request{Input: history.Input{F: f, Key: key, Value: value}}
}

func read(key string) nodes.Request { return request(history.Read, key, history.Null) }

func write(key string, n int) nodes.Request { return request(history.Write, key, num(n)) }

func num(n int) history.Value { return history.Int(int64(n)) }

func inSession(session, seq uint64, req nodes.Request) nodes.Request {
	req.Session, req.Seq = session, seq
	return req
}
