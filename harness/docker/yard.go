package docker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/containerd/errdefs"
	"golang.org/x/sync/errgroup"

	"github.com/mutiny/mutiny/harness/agent"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/harness/internal/live"
	"github.com/mutiny/mutiny/nemesis"
)

// Yard starts one cluster after another in the same containers, which cost more
// to make than a short run does. It does so only for roles that are Contained.
type Yard struct {
	// Faults are the kinds that its clusters may use. One that uses others gets new containers.
	Faults []nemesis.Kind

	engine *engine
	// run is nil while it has nothing in the engine.
	run *run
	// hosts has its containers by the names of their nodes.
	hosts map[string]*host
	// images are those that it has found or built since it was last closed.
	images map[contents]nodeImage
}

type host struct {
	live.Host
	image string
	ports []int
	// idleSince is when its agent began to wait for a harness.
	idleSince time.Time
}

// Start is like the function Start. The last cluster must have been closed.
func (y *Yard) Start(ctx context.Context, spec cluster.Spec) (cluster.Cluster, error) {
	return y.start(ctx, spec, spec.Contained())
}

// Close removes the containers that were kept.
func (y *Yard) Close() error {
	r := y.run
	if y.run, y.hosts, y.images = nil, nil, nil; r == nil {
		return nil
	}
	return r.removeRun(context.Background(), r.name)
}

func (y *Yard) start(ctx context.Context, spec cluster.Spec, keep bool) (cluster.Cluster, error) {
	if err := live.Validate(spec); err != nil {
		return nil, err
	}
	if y.engine == nil {
		var err error
		if y.engine, err = connect(ctx); err != nil {
			return nil, err
		}
	}
	hosts, err := y.provide(ctx, spec, keep)
	// The engine has no locks, so a sweep may remove an old image just as this run takes it up again.
	if errdefs.IsNotFound(err) {
		hosts, err = y.provide(ctx, spec, keep)
	}
	if err != nil {
		return nil, err
	}
	site := live.Site{Token: y.run.token, Remove: y.Close}
	for _, h := range hosts {
		site.Hosts = append(site.Hosts, h.Host)
	}
	if keep {
		site.Keep = func() {
			for _, h := range hosts {
				h.idleSince = time.Now()
			}
		}
	}
	return live.Start(ctx, spec, site)
}

// provide returns a container for each node, and makes those that the yard lacks.
func (y *Yard) provide(interrupt context.Context, spec cluster.Spec, keep bool) ([]*host, error) {
	e := y.engine
	images, err := y.imagesFor(interrupt, spec)
	if err != nil {
		return nil, err
	}
	if !keep || !y.fits(spec, images) {
		if err := y.Close(); err != nil {
			return nil, err
		}
	}
	faults := spec.Faults
	if keep {
		y.Faults = slices.Compact(slices.Sorted(slices.Values(slices.Concat(y.Faults, faults))))
		faults = y.Faults
	}
	if y.run == nil {
		// What another run left must not stop this one.
		_, _ = e.sweep(interrupt)
	}
	// The engine finishes a call that is cancelled, so what it made would be missed by the removal.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(interrupt), workPatience)
	defer cancel()
	if y.run == nil {
		if y.run, err = e.newRun(ctx); err != nil {
			return nil, err
		}
		y.hosts = map[string]*host{}
	}

	hosts := make([]*host, len(spec.Nodes))
	var group errgroup.Group
	group.SetLimit(16)
	for i, node := range spec.Nodes {
		if hosts[i] = y.hosts[node.Name]; hosts[i] != nil {
			continue
		}
		hosts[i] = &host{image: images[i].name, ports: node.Role.Ports}
		y.hosts[node.Name] = hosts[i]
		group.Go(func() (err error) {
			if interrupt.Err() != nil {
				return context.Cause(interrupt)
			}
			if hosts[i].Host, err = y.run.startHost(ctx, node, images[i], faults); err != nil {
				return fmt.Errorf("start the container of %s: %w", node.Name, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, errors.Join(err, y.Close())
	}
	return hosts, nil
}

// fits reports whether the kept containers have the rights, images and ports that a
// cluster needs, and agents that are not about to give up.
func (y *Yard) fits(spec cluster.Spec, images []nodeImage) bool {
	for i, node := range spec.Nodes {
		h := y.hosts[node.Name]
		if h != nil && (h.image != images[i].name || !slices.Equal(h.ports, node.Role.Ports) || time.Since(h.idleSince) > agent.Patience/2) {
			return false
		}
	}
	return !slices.ContainsFunc(spec.Faults, func(kind nemesis.Kind) bool { return !slices.Contains(y.Faults, kind) })
}
