package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mutiny/mutiny/harness/agent"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/proto/agentpb"
)

const (
	defaultStartTimeout = 30 * time.Second
	// readyPatience bounds one try, so that a question lost in start-up is asked again.
	readyPatience = 2 * time.Second
)

// Start starts the nodes of a site and returns once all are ready. It takes the
// site over, and removes it on failure.
func Start(ctx context.Context, spec cluster.Spec, site Site) (cluster.Cluster, error) {
	c := newCluster(ctx, spec, site)
	err := c.boot(ctx)
	c.epoch = time.Now()
	for _, n := range c.nodes {
		n.log.begin(c.epoch)
	}
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, errors.Join(err, c.Close())
	}
	c.tasks.Go(c.applyStates)
	c.tasks.Go(func() {
		agent.WatchStalls(c.ctx, func(length time.Duration) {
			c.events.Put(cluster.Event{Kind: cluster.Stalled, Length: length})
		})
	})
	for _, n := range c.nodes {
		n.started.Store(true)
		if n.role.Observe != nil {
			c.tasks.Go(func() { n.status.poll(c.ctx, n.role, n.endpoint) })
		}
	}
	return c, nil
}

func (c *liveCluster) boot(ctx context.Context) error {
	for i := range c.spec.Nodes {
		c.nodes = append(c.nodes, newNode(c, i))
	}
	eachNode := func(do func(*node, context.Context) error) error {
		group, ctx := errgroup.WithContext(ctx)
		for _, n := range c.nodes {
			group.Go(func() error { return do(n, ctx) })
		}
		return group.Wait()
	}
	if err := eachNode((*node).attend); err != nil {
		return err
	}
	failures, err := c.reach(ctx, nemesis.Healthy(len(c.nodes)))
	if err != nil {
		return err
	}
	if len(failures) > 0 {
		return fmt.Errorf("the cluster's network is broken before any fault: %s", failures[0].Text)
	}
	if err := eachNode((*node).awaitReady); err != nil {
		return err
	}
	return eachNode((*node).settle)
}

// settle lets the first boot reach the disk, as it would long before a real loss of power.
func (n *node) settle(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, orderPatience)
	defer cancel()
	if _, err := n.agent.Settle(ctx, &agentpb.Done{}); err != nil {
		return agentError(n.name, err)
	}
	return nil
}

// awaitReady asks the node until it serves, dies or runs out of time.
func (n *node) awaitReady(ctx context.Context) error {
	timeout := cmp.Or(n.cluster.spec.StartTimeout, defaultStartTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// The asking has its own goroutine, in case Ready ignores its context.
	answers := make(chan error)
	go func() {
		for pause := 2 * time.Millisecond; ; pause = min(pause*3/2, 50*time.Millisecond) {
			err := safely(func() error { return n.ready(ctx) })
			select {
			case answers <- err:
			case <-ctx.Done():
				return
			}
			if err == nil {
				return
			}
			time.Sleep(pause)
		}
	}()
	last := errors.New("no answer")
	for {
		select {
		case err := <-answers:
			if err == nil {
				return nil
			}
			if errors.Is(err, cluster.ErrClient) {
				return fmt.Errorf("asking whether %s is ready: %w", n.name, err)
			}
			if ctx.Err() == nil {
				last = err
			}
		case err := <-n.failedToStart:
			return err
		case <-ctx.Done():
			return fmt.Errorf("%s was not ready within %v: %w\nIts log ends:\n%s", n.name, timeout, last, n.log.lastLines())
		}
	}
}

func (n *node) ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readyPatience)
	defer cancel()
	switch {
	case n.role.Ready != nil:
		return n.role.Ready(ctx, n.endpoint)
	case len(n.role.Ports) > 0:
		// Docker's published ports accept connections whether or not the node does.
		return n.listening(ctx, n.role.Ports[0])
	}
	return nil
}
