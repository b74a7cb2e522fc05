package live

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/nodes"
)

// overrun is how long past its time-out a client may take to notice, before it is given up on.
const overrun = 250 * time.Millisecond

// client is the goroutine behind one of the driver's clients. It alone uses
// its connections. Once it hangs or panics, a new one takes its place.
type client struct {
	cluster *liveCluster
	id      int
	calls   chan cluster.Call
	// byNode[i] asks the node with id i+1.
	byNode []cluster.Client
	// watchdog runs during a call. Whoever stops it, or is run by it, completes the call.
	watchdog *time.Timer
	retired  atomic.Bool
}

func (c *liveCluster) Submit(call cluster.Call) {
	for len(c.clients) <= call.Client {
		c.clients = append(c.clients, nil)
	}
	if old := c.clients[call.Client]; old == nil || old.retired.Load() {
		fresh := &client{cluster: c, id: call.Client, calls: make(chan cluster.Call, 1), byNode: make([]cluster.Client, len(c.endpoints))}
		c.clients[call.Client] = fresh
		c.tasks.Go(fresh.serve)
	}
	c.clients[call.Client].calls <- call
}

func (c *client) serve() {
	c.watchdog = time.AfterFunc(time.Hour, func() { c.retire("the client overran its time-out") })
	c.watchdog.Stop()
	defer func() {
		// The watchdog is running only if a call panicked or ended this goroutine.
		if cause := recover(); c.watchdog.Stop() {
			c.retire(fmt.Sprintf("the client panicked: %v", cause))
		}
		for _, connection := range c.byNode {
			closeIfCloser(connection)
		}
	}()
	// With a context of its own, a client shares no lock with the others.
	ctx, cancel := context.WithCancel(c.cluster.ctx)
	defer cancel()
	for {
		select {
		case call := <-c.calls:
			c.watchdog.Reset(call.Timeout + overrun)
			completion := c.perform(ctx, call)
			if !c.watchdog.Stop() {
				return
			}
			c.complete(completion)
		case <-ctx.Done():
			return
		}
	}
}

func (c *client) perform(ctx context.Context, call cluster.Call) history.Completion {
	ctx, cancel := context.WithTimeout(ctx, call.Timeout)
	defer cancel()
	if call.Routing != nodes.Roaming {
		ctx = cluster.WithRouting(ctx, call.Routing)
	}
	if c.byNode[call.Node-1] == nil {
		connection, err := c.cluster.spec.Connect(ctx, c.cluster.endpoints[call.Node-1])
		if err != nil {
			return history.Completion{Outcome: history.Fail, Error: "connect: " + err.Error()}
		}
		c.byNode[call.Node-1] = connection
	}
	result, err := c.byNode[call.Node-1].Do(ctx, call.Input)
	switch {
	case err == nil:
		return history.Completion{Outcome: history.OK, Result: result}
	case errors.Is(err, cluster.ErrRefused):
		return history.Completion{Outcome: history.Fail, Error: err.Error()}
	}
	return history.Completion{Outcome: history.Info, Error: err.Error()}
}

func (c *client) retire(why string) {
	c.retired.Store(true)
	c.complete(history.Completion{Outcome: history.Info, Error: history.ClientFailure + ": " + why})
}

func (c *client) complete(completion history.Completion) {
	c.cluster.events.Put(cluster.Event{Kind: cluster.Completed, Client: c.id, Completion: completion})
}
