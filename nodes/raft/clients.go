package raft

import (
	"fmt"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nodes"
)

// Client interaction (§8).

// maxUncommitted bounds what a leader that cannot commit takes on.
const maxUncommitted = 1 << 16

const notLeader = "not the leader"

type pendingWrite struct{ index, ticket uint64 }

func (s *server) serve(req *nodes.Request) {
	switch {
	case len(req.Key) > MaxKeySize:
		s.decline(req.Ticket, nodes.Malformed, fmt.Sprintf("the key has %d bytes; the limit is %d", len(req.Key), MaxKeySize))
	case req.F == Drain:
		s.serveDrain(req)
	case s.Groups > 1:
		s.touch(s.replicas[s.GroupOf(req.Key)]).serve(req)
	default:
		s.touch(s.replicas[0]).serve(req)
	}
}

func (r *replica) serve(req *nodes.Request) {
	r.wakeGroup()
	if r.draining() && req.F != Members {
		r.redirect(req.Ticket, "the node is draining")
		return
	}
	switch req.F {
	case history.Read:
		r.serveRead(req)
	case history.ReadAt:
		r.serveReadAt(req)
	case history.Lead:
		r.serveLead(req)
	case Members:
		r.serveMembers(req)
	case Reconfigure:
		r.serveReconfigure(req)
	case Transfer:
		r.serveTransfer(req)
	default:
		r.serveWrite(req)
	}
}

func (r *replica) serveLead(req *nodes.Request) {
	switch {
	case r.role != leader:
		r.redirect(req.Ticket, notLeader)
	case r.Reads == LeaseReads && !r.holdsLease():
		r.redirect(req.Ticket, "the leader holds no lease")
	default:
		r.answer(req.Ticket, history.Int(int64(r.term)))
	}
}

func (r *replica) serveWrite(req *nodes.Request) {
	f, err := checkWrite(&req.Input)
	switch {
	case err != nil:
		r.decline(req.Ticket, nodes.Malformed, err.Error())
	case req.Session != 0 && req.Seq == 0:
		r.decline(req.Ticket, nodes.Malformed, "a session numbers its operations from 1")
	case r.role != leader:
		r.redirect(req.Ticket, notLeader)
	case r.transfer.to != 0:
		r.redirect(req.Ticket, handingOver)
	case r.log.lastIndex()-r.commitIndex >= maxUncommitted:
		r.redirect(req.Ticket, "too many writes are waiting to commit")
	default:
		index := r.propose(appendCommand(r.newEntry(commandEntry), f, req))
		if r.Bug == ackBeforeQuorum && f.unconditional() {
			r.answer(req.Ticket, history.Int(int64(r.clock)))
			return
		}
		r.writes.push(pendingWrite{index, req.Ticket})
	}
}

// answerWrite replies to the client, if any, that waits at this node for the entry at index.
func (r *replica) answerWrite(index uint64, result outcome) {
	switch {
	case r.writes.empty() || r.writes.front().index != index:
	case result.refusal == accepted:
		r.answer(r.writes.pop().ticket, result.value)
	default:
		r.decline(r.writes.pop().ticket, result.refusal.code(), result.refusal.String())
	}
}

// abandonRequests answers for a leader that has stepped down. Its successor may yet commit its writes.
func (r *replica) abandonRequests() {
	code := nodes.Uncertain
	if r.Bug == unknownReportedAsFailed {
		code = nodes.Refused
	}
	for _, write := range r.writes.all() {
		r.decline(write.ticket, code, "the leader was deposed before the write committed")
	}
	for _, read := range r.reads.all() {
		if read.from == 0 {
			r.redirect(read.ticket, notLeader)
		}
	}
	r.failChange(nodes.Uncertain, "the leader was deposed before the change was done")
}

func (s *server) answer(ticket uint64, result history.Value) {
	s.out.Replies = append(s.out.Replies, nodes.Reply{Ticket: ticket, Code: nodes.Done, Result: result})
}

func (s *server) decline(ticket uint64, code nodes.Code, reason string) {
	s.out.Replies = append(s.out.Replies, nodes.Reply{Ticket: ticket, Code: code, Reason: reason})
}

func (r *replica) redirect(ticket uint64, reason string) {
	to := r.leader
	if r.role == leader && r.transfer.to != 0 {
		to = r.transfer.to
	}
	r.out.Replies = append(r.out.Replies, nodes.Reply{Ticket: ticket, Code: nodes.Elsewhere, Leader: to, Reason: reason})
}
