// Package client talks to nodes that serve the contracts in proto/nodepb, and
// is exact about which failures leave an operation's outcome unknown.
package client

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nodes"
	"github.com/mutiny/mutiny/nodes/host/wire"
)

// Client performs one operation at a time. Many may share their Conns.
type Client struct {
	conns    []*Conn
	sessions bool
	request  nodes.Request
	attempt  attempt
	timer    *time.Timer
}

// New returns a client of the nodes behind conns. With sessions it resends an
// operation that may have happened, so the nodes must apply each at most once.
func New(conns []*Conn, sessions bool) *Client {
	c := &Client{conns: conns, sessions: sessions, timer: time.NewTimer(time.Hour)}
	c.attempt.reply = make(chan nodes.Reply, 1)
	return c
}

var lastSession atomic.Uint64

// newSession returns an id above any that was made a while ago, which lets nodes
// forget old sessions. The random part tells apart processes with a coarse clock.
func newSession() uint64 {
	for {
		last := lastSession.Load()
		if id := max(last+1, uint64(time.Now().UnixNano())+rand.Uint64N(1<<20)); lastSession.CompareAndSwap(last, id) {
			return id
		}
	}
}

// Error says why an operation did not end well.
type Error struct {
	// Code is Uncertain if the operation may have happened or may yet, and
	// Elsewhere if it did not only because no node that was asked would serve it.
	Code   nodes.Code
	Reason string
}

// Error returns the reason.
func (e *Error) Error() string { return e.Reason }

// Do takes an operation to conns[first] and then, as routing allows, wherever
// nodes.Call says, until ctx ends. Any error is an *Error.
func (c *Client) Do(ctx context.Context, first int, routing nodes.Routing, input history.Input) (history.Value, error) {
	c.request.Input = input
	if c.sessions {
		if c.request.Session == 0 {
			c.request.Session, c.request.Seq = newSession(), 0
		}
		c.request.Seq++
	}
	op := wire.EncodeRequest(&c.request)
	if err := wire.CheckOperation(op); err != nil {
		return history.Null, &Error{Code: nodes.Malformed, Reason: err.Error()}
	}
	call := nodes.Call{Node: first + 1, Nodes: len(c.conns), Routing: routing, Sessions: c.sessions}
	var patience time.Duration
	if deadline, ok := ctx.Deadline(); ok && c.sessions && routing != nodes.Pinned {
		patience = call.Patience(time.Until(deadline))
	}
	for {
		reply := c.conns[call.Node-1].ask(ctx, c, op, patience)
		named := reply.Leader
		reply.Leader = 1 + slices.IndexFunc(c.conns, func(conn *Conn) bool { return conn.ID == named })
		if named != 0 && reply.Leader == 0 {
			reply.Reason += fmt.Sprintf("; n%d leads, but is not among the nodes given", named)
		}
		end, over := call.After(&reply)
		if !over && ctx.Err() != nil {
			end, over = call.Abandon(reply.Reason), true
		}
		switch {
		case !over:
			op = wire.EncodeRequest(&c.request) // The last one may still be on its way out.
		case end.Outcome == history.OK:
			return end.Result, nil
		case end.Outcome == history.Info:
			c.request.Session = 0 // The nodes may have forgotten it.
			return history.Null, &Error{Code: nodes.Uncertain, Reason: end.Error}
		default:
			return history.Null, &Error{Code: reply.Code, Reason: end.Error}
		}
	}
}
