package raft

import (
	"cmp"
	"fmt"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nodes"
)

// Leadership transfer (thesis §3.10).

// transfer is a handover under way, if to is not 0. Meanwhile the leader takes no writes and uses no lease.
type transfer struct {
	to       int
	term     uint64
	deadline time.Duration
	// called says that msgTimeoutNow has been sent.
	called  bool
	tickets []uint64
}

func (r *replica) serveTransfer(req *nodes.Request) {
	id, isInt := req.Value.Int()
	if !req.Value.IsNull() && (!isInt || id < 1 || id > maxID) {
		r.decline(req.Ticket, nodes.Malformed, fmt.Sprintf("%.40v is not a node id from 1 to %d", req.Value, maxID))
		return
	}
	if r.role != leader {
		r.redirect(req.Ticket, notLeader)
		return
	}
	to := int(id)
	if to == 0 {
		to = cmp.Or(r.transfer.to, r.bestSuccessor())
	}
	switch {
	case r.transfer.to != 0 && r.transfer.to != to && !r.log.members.all().has(r.id):
		// A leader that was removed hands over unasked, which is no reason to refuse an operator.
		r.redirect(req.Ticket, handingOver)
	case r.transfer.to != 0 && r.transfer.to != to:
		r.decline(req.Ticket, nodes.Refused, "another transfer is under way")
	case to == r.id:
		r.answer(req.Ticket, history.Int(int64(to)))
	case to == 0:
		r.decline(req.Ticket, nodes.Refused, noSuccessor)
	case !r.log.members.voters.has(to):
		r.decline(req.Ticket, nodes.Refused, fmt.Sprintf("node %d is not a voter", to))
	default:
		if r.transfer.to == 0 {
			r.beginTransfer(to)
		}
		r.transfer.tickets = append(r.transfer.tickets, req.Ticket)
	}
}

const (
	noSuccessor = "there is no other voter to lead"
	handingOver = "the leader is handing over"
)

// bestSuccessor picks among the voters that hold all that is committed and answer
// now, differently for each group. Failing those it takes the longest log.
func (r *replica) bestSuccessor() (best int) {
	var fit []int
	for id := range (r.log.members.voters & r.followers).each {
		if r.matchIndex[id] >= r.commitIndex && r.ackedRound[id] >= r.lastBeat {
			fit = append(fit, id)
		}
		if best == 0 || cmp.Or(cmp.Compare(r.matchIndex[id], r.matchIndex[best]), cmp.Compare(r.ackedRound[id], r.ackedRound[best])) > 0 {
			best = id
		}
	}
	if len(fit) > 0 {
		return fit[int(r.group)%len(fit)]
	}
	return best
}

func (r *replica) beginTransfer(to int) {
	r.transfer = transfer{to: to, term: r.term, deadline: r.now.Mono + r.maxElectionTimeout()}
}

func (r *replica) advanceTransfer() {
	t := &r.transfer
	switch last := r.log.lastIndex(); {
	case r.leader == t.to:
		for _, ticket := range t.tickets {
			r.answer(ticket, history.Int(int64(t.to)))
		}
		*t = transfer{}
		r.note(Transferred)
	case r.now.Mono >= t.deadline || r.term > t.term && r.leader != 0:
		r.abortTransfer()
	case r.role == leader && !t.called && r.commitIndex == last && r.matchIndex[t.to] == last:
		// Every write has had its answer, so the handover leaves none in doubt.
		t.called = true
		r.send(t.to, msgTimeoutNow)
	}
}

func (r *replica) abortTransfer() {
	t := r.transfer
	code, reason := nodes.Refused, fmt.Sprintf("node %d did not take over in time", t.to)
	if t.called {
		code = nodes.Uncertain
	}
	for _, ticket := range t.tickets {
		r.decline(ticket, code, reason)
	}
	r.transfer = transfer{}
	if r.Bug == transferFlagStuck && r.role == leader {
		r.transfer = transfer{to: t.to, term: r.term, deadline: nodes.NoWake, called: true}
		return
	}
	if r.role != leader || r.term != t.term {
		return
	}
	r.endDrain(reason)
	switch {
	case !r.log.members.all().has(r.id):
		r.becomeFollower(r.term, 0)
	case t.called && r.Reads == LeaseReads:
		// The call may still arrive and override the followers' promises, so no lease of this term is safe.
		r.becomeFollower(r.term, 0)
		r.campaign(msgTransferVote)
	}
}

func (r *replica) onTimeoutNow() {
	if r.role != leader && r.mayCampaign() && !r.draining() {
		r.campaign(msgTransferVote)
	}
}
