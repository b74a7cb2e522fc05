package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/harness/docker"
	"github.com/mutiny/mutiny/harness/local"
	"github.com/mutiny/mutiny/harness/sim"
	"github.com/mutiny/mutiny/nemesis"
)

// runtime is one way to run a cluster.
type runtime struct {
	name string
	// usable says why it cannot run a system on this machine.
	usable func(ctx context.Context, system *System) error
	// unsupported gives the faults that it cannot do, with the causes.
	unsupported func(ctx context.Context, spec cluster.Spec) map[nemesis.Kind]string
	start       starter
	// series, if set, returns a start that keeps what it can from one run for the next, until end is called.
	series func(faults []nemesis.Kind) (start starter, end func() error)
}

type starter func(ctx context.Context, run *prepared, sinks sinks) (cluster.Cluster, error)

// runtimes are in the order in which Auto tries them.
var runtimes = []*runtime{
	{name: Docker, usable: canRunLive(docker.Available), unsupported: docker.Unsupported, start: startLive(docker.Start), series: inOneYard},
	{name: Local, usable: canRunLive(local.Available), unsupported: local.Unsupported, start: startLive(local.Start)},
	{name: Sim, usable: canSimulate, start: simulate},
}

func canSimulate(_ context.Context, system *System) error {
	if system.Algorithm == nil {
		return errors.New(system.Name + " is a program, and only an algorithm written to the node contract can be simulated")
	}
	return nil
}

func simulate(_ context.Context, run *prepared, sinks sinks) (cluster.Cluster, error) {
	config := sim.Config{
		Algorithm: *run.system.Algorithm, Nodes: len(run.nodes), Rand: run.random(simulatorStream),
		Timeout: run.system.FailureTimeout, BoundedDelay: run.system.MaxDelay > 0, Logs: sinks.logs, Tracer: sinks.tracer,
	}
	if run.NoInvariants {
		config.Algorithm.Watch = nil
	}
	return sim.Start(config), nil
}

func canRunLive(available func(context.Context) error) func(context.Context, *System) error {
	return func(ctx context.Context, system *System) error {
		if len(system.Roles) == 0 || system.Connect == nil {
			return errors.New(system.Name + " does not say how to start and reach real nodes")
		}
		return available(ctx)
	}
}

func startLive(start func(context.Context, cluster.Spec) (cluster.Cluster, error)) starter {
	return func(ctx context.Context, run *prepared, sinks sinks) (cluster.Cluster, error) {
		spec := run.spec(run.kinds())
		for i, log := range sinks.logs {
			spec.Nodes[i].Log = log
		}
		return start(ctx, spec)
	}
}

func inOneYard(faults []nemesis.Kind) (starter, func() error) {
	yard := &docker.Yard{Faults: faults}
	return startLive(yard.Start), yard.Close
}

// inSeries returns options for runs like this one that follow each other, and what ends them.
func (p *prepared) inSeries(options Options) (_ Options, end func() error) {
	if p.runtime.series == nil {
		return options, func() error { return nil }
	}
	options.start, end = p.runtime.series(p.offered)
	return options, end
}

func (p *prepared) spec(kinds []nemesis.Kind) cluster.Spec {
	spec := cluster.Spec{
		Faults:  slices.DeleteFunc(kinds, func(kind nemesis.Kind) bool { return !kind.BuiltIn() }),
		Connect: p.system.Connect, StartTimeout: p.system.StartTimeout,
	}
	for i, node := range p.nodes {
		spec.Nodes = append(spec.Nodes, cluster.NodeSpec{Name: node.Name, Role: p.roles[i], Log: io.Discard})
	}
	return spec
}

func (p *prepared) chooseRuntime(ctx context.Context) error {
	if p.Runtime != "" && p.Runtime != Auto {
		chosen, err := find("runtime", p.Runtime, runtimes, func(r *runtime) string { return r.name })
		if err != nil {
			return fmt.Errorf("%w, or %s", err, Auto)
		}
		if err := chosen.usable(ctx, &p.system); err != nil {
			return fmt.Errorf("the %s runtime cannot run here: %w", chosen.name, err)
		}
		p.use(chosen)
		return nil
	}
	var passed []string
	for _, candidate := range runtimes {
		err := candidate.usable(ctx, &p.system)
		if err != nil {
			passed = append(passed, fmt.Sprintf("not %s: %v", candidate.name, err))
			continue
		}
		if len(passed) == 0 {
			passed = []string{"an engine answers"}
		}
		p.use(candidate)
		p.remarks = append(p.remarks, fmt.Sprintf("taking the %s runtime (%s)", candidate.name, strings.Join(passed, "; ")))
		return nil
	}
	return fmt.Errorf("no runtime can run %s here:\n  %s", p.system.Name, strings.Join(passed, "\n  "))
}

func (p *prepared) use(r *runtime) {
	p.runtime, p.Runtime = r, r.name
	p.observed = p.observed || r.name == Sim
}
