package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/nemesis"
)

const (
	// orderPatience exceeds what all of an order's probes can take on a starved machine.
	orderPatience = time.Minute
	// closePatience bounds the wait for clients and observers that ignore their contexts.
	closePatience = time.Second
)

// liveCluster is a cluster.Cluster of real processes.
type liveCluster struct {
	spec      cluster.Spec
	site      Site
	endpoints []cluster.Endpoint
	nodes     []*node
	clients   []*client
	epoch     time.Time

	events *mailbox[cluster.Event]
	states *mailbox[nemesis.State]
	timer  *time.Timer

	// interrupted is closed when the run's context ends.
	interrupted <-chan struct{}
	// ctx ends when Close begins, and tasks are the goroutines that end with it.
	ctx    context.Context
	cancel context.CancelFunc
	tasks  sync.WaitGroup
	close  func() error
}

func newCluster(ctx context.Context, spec cluster.Spec, site Site) *liveCluster {
	c := &liveCluster{
		spec: spec, site: site, endpoints: endpoints(spec, site.Hosts), epoch: time.Now(),
		events: newMailbox[cluster.Event](), states: newMailbox[nemesis.State](),
		timer: time.NewTimer(time.Hour), interrupted: ctx.Done(),
	}
	c.ctx, c.cancel = context.WithCancel(context.WithoutCancel(ctx))
	c.close = sync.OnceValue(c.shutDown)
	return c
}

func (c *liveCluster) Now() time.Duration { return time.Since(c.epoch) }

func (c *liveCluster) Apply(state nemesis.State) { c.states.Put(state) }

func (c *liveCluster) Close() error { return c.close() }

func (c *liveCluster) Next(until time.Duration, event *cluster.Event) bool {
	if c.ctx.Err() != nil {
		return c.events.take(event)
	}
	for {
		select {
		case <-c.interrupted:
			return false
		default:
		}
		left := until - c.Now()
		if left <= 0 {
			return false
		}
		if c.events.take(event) {
			return true
		}
		c.timer.Reset(left)
		select {
		case <-c.events.Ready():
		case <-c.timer.C:
		case <-c.interrupted:
		}
	}
}

func (c *liveCluster) broke(err error) { c.events.Put(cluster.Event{Kind: cluster.Broke, Err: err}) }

// applyStates reaches each state in turn.
func (c *liveCluster) applyStates() {
	for c.ctx.Err() == nil {
		var state nemesis.State
		if !c.states.take(&state) {
			select {
			case <-c.states.Ready():
			case <-c.ctx.Done():
			}
			continue
		}
		failures, err := c.reach(c.ctx, state)
		if err != nil {
			c.broke(err)
			return
		}
		c.events.Put(cluster.Event{Kind: cluster.Applied, Failures: failures})
	}
}

// reach gives all agents their part of a state at once.
func (c *liveCluster) reach(ctx context.Context, state nemesis.State) ([]cluster.ProbeFailure, error) {
	ctx, cancel := context.WithTimeout(ctx, orderPatience)
	defer cancel()
	var (
		mu       sync.Mutex
		failures []cluster.ProbeFailure
	)
	group, ctx := errgroup.WithContext(ctx)
	for _, n := range c.nodes {
		group.Go(func() error {
			missed, err := n.apply(ctx, state)
			mu.Lock()
			defer mu.Unlock()
			failures = append(failures, missed...)
			return err
		})
	}
	err := group.Wait()
	return failures, err
}

func (c *liveCluster) shutDown() error {
	c.cancel()
	// Clients go first, while there are still nodes to say goodbye to.
	ended := make(chan struct{})
	go func() {
		c.tasks.Wait()
		close(ended)
	}()
	keep := c.site.Keep != nil
	select {
	case <-ended:
	case <-time.After(closePatience):
		keep = false // A client that is still at work could reach the next run's nodes.
	}
	errs := make([]error, len(c.nodes))
	var stopping sync.WaitGroup
	for i, n := range c.nodes {
		stopping.Go(func() { errs[i] = n.stop() })
	}
	stopping.Wait()
	if keep && !slices.ContainsFunc(c.nodes, func(n *node) bool { return !n.stopped }) {
		c.site.Keep()
		return errors.Join(errs...)
	}
	return errors.Join(errors.Join(errs...), c.site.Remove())
}

// safely turns a panic in a system's own code into an error.
func safely(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return f()
}
