package harness

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/nodes"
	"github.com/mutiny/mutiny/workloads"
)

const (
	never time.Duration = math.MaxInt64
	// maxBacklog is how far behind its pace a workload may fall and still catch up.
	maxBacklog = 20 * time.Millisecond
	// retryRest spaces out the tries of a final read.
	retryRest = 20 * time.Millisecond
)

// clientPool hands the workloads' operations to free clients at the run's pace.
type clientPool struct {
	cluster           cluster.Cluster
	record            *recorder
	rand              *rand.Rand
	servers           []int
	timeout, failover time.Duration
	// homes, if the run is sticky, gives the node to which each key's operations go.
	homes map[string]int

	clients []client
	streams []stream
	resting []int
	busy    int
	mode    poolMode
	// due is when advance next has something to do.
	due time.Duration
	// spared is a node that an operator is restarting, and held are the calls that wait for it.
	spared int
	held   []cluster.Call
}

type poolMode uint8

const (
	holding poolMode = iota
	generating
	readingBack
)

// stream is one workload in a run. Each has its own clients and pace, so that
// one whose operations fail at once cannot crowd out one that is waiting.
type stream struct {
	generator workloads.Generator
	observer  workloads.Observer
	final     []history.Input
	// share is its part of the run's rate.
	share float64
	// gap is the mean time between operations, and slot the time of the next.
	gap, slot time.Duration
	// free is a ring of the clients that wait for a turn, longest first.
	free         []int
	first, count int
	// failingSince is when its reads, and its other operations, first failed after their last success, or 0.
	failingSince [2]time.Duration
}

type client struct {
	// stream is the client's workload, and seat its number within that.
	stream uint8
	seat   int
	// process changes after an unknown outcome, for that operation stays open.
	process int32
	// op is its open operation, and node the one that it asked first.
	op, node int
	wake     time.Duration
}

func newClientPool(p *prepared, c cluster.Cluster, record *recorder) *clientPool {
	pool := &clientPool{
		cluster: c, record: record, rand: p.random(clientsStream), servers: p.servers,
		timeout: p.system.OpTimeout, failover: 3 * p.system.FailureTimeout,
		streams: make([]stream, len(p.workloads)), due: never,
	}
	if p.Sticky {
		pool.homes = map[string]int{}
	}
	var total, before float64
	for _, workload := range p.workloads {
		total += weight(workload)
	}
	spare := float64(p.Clients - len(p.workloads))
	for i, workload := range p.workloads {
		s := &pool.streams[i]
		after := before + weight(workload)
		seats := 1 + int(spare*after/total) - int(spare*before/total)
		s.share, s.free, before = weight(workload)/total, make([]int, seats), after
		s.generator = workload.Start(workloads.Env{
			Rand: p.random(workloadStream + uint64(i)), Clients: seats, Nodes: p.servers, Timeout: p.system.FailureTimeout,
		})
		s.observer, _ = s.generator.(workloads.Observer)
		for seat := range seats {
			s.enqueue(len(pool.clients))
			pool.clients = append(pool.clients, client{stream: uint8(i), seat: seat, process: int32(len(pool.clients))})
		}
	}
	return pool
}

func weight(workload workloads.Workload) float64 {
	if workload.Light {
		return 1
	}
	return 4
}

// generate starts or goes on asking for the workloads' operations, at the given rate.
func (p *clientPool) generate(rate float64) {
	p.mode, p.due = generating, 0
	for i := range p.streams {
		s := &p.streams[i]
		if s.gap, s.slot = 0, p.cluster.Now(); rate != Unlimited {
			s.gap = time.Duration(float64(time.Second) / (rate * s.share))
		}
	}
}

// hold lets open operations end and starts no more.
func (p *clientPool) hold() { p.mode = holding }

// readBack starts the workloads' final reads.
func (p *clientPool) readBack() {
	p.generate(Unlimited)
	p.mode = readingBack
	for i := range p.streams {
		if finisher, ok := p.streams[i].generator.(workloads.Finisher); ok {
			p.streams[i].final = finisher.Final()
		}
	}
	for _, id := range p.resting {
		p.clients[id].wake = 0
	}
}

// idle reports whether no operation is open and no final read is left.
func (p *clientPool) idle() bool {
	return p.busy == 0 && !slices.ContainsFunc(p.streams, func(s stream) bool { return len(s.final) > 0 })
}

func (p *clientPool) advance(now time.Duration) {
	p.due = never
	if len(p.resting) > 0 {
		p.resting = slices.DeleteFunc(p.resting, func(id int) bool {
			c := &p.clients[id]
			if c.wake > now {
				p.due = min(p.due, c.wake)
				return false
			}
			p.streams[c.stream].enqueue(id)
			return true
		})
	}
	for i := range p.streams {
		s := &p.streams[i]
		for s.count > 0 && (p.mode == generating || p.mode == readingBack && len(s.final) > 0) {
			if s.slot > now {
				p.due = min(p.due, s.slot)
				break
			}
			p.start(s, now)
		}
	}
}

func (p *clientPool) start(s *stream, now time.Duration) {
	id := s.dequeue()
	c := &p.clients[id]
	var choice workloads.Choice
	if p.mode == generating {
		choice = s.generator.Next(c.seat)
	} else {
		choice.Input, s.final = s.final[0], s.final[1:]
	}
	call := cluster.Call{Client: id, Node: choice.Node, Input: choice.Input, Timeout: p.timeout, Routing: nodes.Pinned}
	switch {
	case choice.Node != 0:
	case p.homes != nil && p.mode == generating:
		if p.homes[choice.Key] == 0 {
			p.homes[choice.Key] = p.anyServer()
		}
		call.Node, call.Routing = p.homes[choice.Key], nodes.Sticky
	default:
		call.Node, call.Routing = p.anyServer(), nodes.Roaming
	}
	c.op = p.record.invoke(history.Op{Input: call.Input, Start: now, Process: c.process, Node: int16(call.Node), Workload: c.stream})
	p.busy++
	c.node = call.Node
	if call.Node == p.spared {
		p.held = append(p.held, call)
	} else {
		p.cluster.Submit(call)
	}
	if s.gap > 0 {
		s.slot = max(s.slot, now-maxBacklog) + time.Duration(p.rand.Int64N(2*int64(s.gap)))
	}
}

func (p *clientPool) anyServer() int { return p.servers[p.rand.IntN(len(p.servers))] }

// spare holds back the calls to a node, or to none, and sends those held so far.
func (p *clientPool) spare(node int) {
	for _, call := range p.held {
		p.cluster.Submit(call)
	}
	p.spared, p.held = node, nil
}

// askingSpared reports whether a call that went to the spared node is still open.
func (p *clientPool) askingSpared() bool {
	open := 0
	for _, c := range p.clients {
		if c.node == p.spared {
			open++
		}
	}
	return open > len(p.held)
}

// complete records how a client's operation ended, and returns it.
func (p *clientPool) complete(id int, end history.Completion) *history.Op {
	c := &p.clients[id]
	s := &p.streams[c.stream]
	op := p.record.complete(c.op, end)
	p.busy--
	c.node = 0
	if op.Outcome == history.Info {
		c.process += int32(len(p.clients))
	}
	s.track(op)
	var rest time.Duration
	switch {
	case p.mode == readingBack && op.Outcome != history.OK:
		s.final, rest = append(s.final, op.Input), retryRest
	case p.mode != readingBack && s.observer != nil:
		rest = s.observer.Done(c.seat, op)
	}
	if rest > 0 {
		c.wake, p.resting = op.End+rest, append(p.resting, id)
		p.due = min(p.due, c.wake)
	} else {
		s.enqueue(id)
	}
	p.due = min(p.due, s.slot)
	return op
}

// unserved reports whether the reads or the other operations of some workload have failed for longer than a failover takes.
func (p *clientPool) unserved(now time.Duration) bool {
	for i := range p.streams {
		for _, since := range p.streams[i].failingSince {
			if since != 0 && now-since > p.failover {
				return true
			}
		}
	}
	return false
}

func (s *stream) track(op *history.Op) {
	since := &s.failingSince[0]
	if !op.Reads() {
		since = &s.failingSince[1]
	}
	if op.Outcome == history.OK {
		*since = 0
	} else if *since == 0 {
		*since = op.End
	}
}

func (s *stream) enqueue(id int) {
	s.free[(s.first+s.count)%len(s.free)] = id
	s.count++
}

func (s *stream) dequeue() int {
	id := s.free[s.first]
	s.first, s.count = (s.first+1)%len(s.free), s.count-1
	return id
}
