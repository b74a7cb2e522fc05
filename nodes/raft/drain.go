package raft

import (
	"fmt"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nodes"
)

// drain is a node's readiness to be stopped. It lapses, in case no one stops the node.
type drain struct {
	until   time.Duration
	tickets []uint64
}

func (s *server) draining() bool { return s.now.Mono < s.drain.until }

func (s *server) serveDrain(req *nodes.Request) {
	length := 20 * s.maxElectionTimeout()
	if ms, ok := req.Value.Int(); ok && ms >= 0 && ms <= maxDrain.Milliseconds() {
		length = time.Duration(ms) * time.Millisecond
	} else if !req.Value.IsNull() {
		s.decline(req.Ticket, nodes.Malformed, fmt.Sprintf("drain takes a number of milliseconds, up to %v", maxDrain))
		return
	}
	if length == 0 {
		s.endDrain("the drain was called off")
		s.answer(req.Ticket, history.Null)
		return
	}
	s.drain.until, s.drain.tickets = s.now.Mono+length, append(s.drain.tickets, req.Ticket)
	for _, r := range s.replicas {
		if r.role == leader {
			s.touch(r).wakeUp()
		}
	}
}

const maxDrain = 24 * time.Hour

// handOver is what a leader does while its node is draining.
func (r *replica) handOver() {
	if to := r.bestSuccessor(); to != 0 {
		r.beginTransfer(to)
	} else {
		r.endDrain(noSuccessor)
	}
}

// advanceDrain answers once the node leads no group and owes no client a reply.
func (s *server) advanceDrain() {
	if !s.draining() {
		s.endDrain("the drain lapsed before it was done")
		return
	}
	for _, r := range s.replicas {
		if r.role == leader || r.transfer.to != 0 || !r.forwarded.reads.empty() {
			return
		}
	}
	for _, ticket := range s.drain.tickets {
		s.answer(ticket, history.Null)
	}
	s.drain.tickets = nil
}

func (s *server) endDrain(reason string) {
	for _, ticket := range s.drain.tickets {
		s.decline(ticket, nodes.Refused, reason)
	}
	s.drain = drain{}
}
