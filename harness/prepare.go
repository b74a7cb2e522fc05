package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/workloads"
)

// Limits of one run.
const (
	MaxNodes    = cluster.MaxNodes
	MaxClients  = 4096
	MaxDuration = 24 * time.Hour
	// MaxOps ends the work of an Unlimited run early, for the history is checked in memory.
	MaxOps = 20_000_000
	// MaxWindows bounds a plan.
	MaxWindows = 200_000
)

// Defaults of a scenario.
const (
	defaultClients  = 16
	defaultRate     = 300
	defaultDuration = 30 * time.Second
)

// Each part of a run draws from its own stream of the seed, so that a change to
// one, as in shrinking, leaves the others as they were.
const (
	lengthStream uint64 = iota
	planStream
	clientsStream
	simulatorStream
	variationStream
	// workloadStream is the first of one for each workload.
	workloadStream
)

// prepared is a scenario that has been filled in, checked and resolved against its system.
type prepared struct {
	Scenario
	system    System
	runtime   *runtime
	workloads []workloads.Workload
	nodes     []history.Node
	roles     []*cluster.Role
	// servers are the ids of the nodes that clients ask.
	servers []int
	// observed says that nodes report their own view of who leads.
	observed bool
	// offered are the kinds of fault from which a varied run took its own.
	offered []nemesis.Kind
	// remarks are choices made on the user's behalf.
	remarks []string
}

// Prepare fills in a scenario's defaults and its plan, and refuses one that cannot run. It starts nothing.
func Prepare(ctx context.Context, system System, scenario Scenario) (Scenario, error) {
	p, err := prepare(ctx, system, scenario)
	if err != nil {
		return scenario, err
	}
	return p.Scenario, nil
}

// Profile returns the limits within which a scenario's faults are drawn, for a caller that makes its own plans.
func Profile(ctx context.Context, system System, scenario Scenario) (nemesis.Profile, error) {
	p, err := resolve(ctx, system, scenario)
	if err != nil {
		return nemesis.Profile{}, err
	}
	return p.profile(), nil
}

func prepare(ctx context.Context, system System, scenario Scenario) (*prepared, error) {
	p, err := resolve(ctx, system, scenario)
	if err == nil && p.Plan == nil {
		if p.Plan = nemesis.Draw(p.profile(), p.random(planStream)); len(p.Plan) > MaxWindows {
			return nil, fmt.Errorf("%v of faults would take %d windows, past the limit of %d", p.Duration, len(p.Plan), MaxWindows)
		}
	}
	return p, err
}

// resolve is prepare but for the plan.
func resolve(ctx context.Context, system System, scenario Scenario) (*prepared, error) {
	p := &prepared{Scenario: scenario}
	var err error
	if p.system, p.Settings, err = system.Configured(scenario.Settings, scenario.Bug); err != nil {
		return nil, err
	}
	for _, step := range []func() error{p.chooseWorkloads, p.chooseSizes, p.layOutNodes} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	// Names are checked first, so that a typo is refused without waiting for an engine.
	named, err := p.namedFaults()
	if err != nil {
		return nil, err
	}
	if err := p.chooseRuntime(ctx); err != nil {
		return nil, err
	}
	if err := p.chooseFaults(ctx, named); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *prepared) random(stream uint64) *rand.Rand {
	return rand.New(rand.NewPCG(p.Seed, stream))
}

func (p *prepared) chooseWorkloads() error {
	if len(p.Workloads) == 0 {
		p.Workloads = p.system.DefaultWorkloads
	}
	served := p.system.servedWorkloads()
	for i, name := range p.Workloads {
		workload, err := find("workload of "+p.system.Name, name, served, func(w workloads.Workload) string { return w.Name })
		if err != nil {
			return err
		}
		if slices.Contains(p.Workloads[:i], name) {
			return fmt.Errorf("the workload %s is named twice", name)
		}
		p.workloads = append(p.workloads, workload)
	}
	return nil
}

func (p *prepared) chooseSizes() error {
	p.Nodes = cmp.Or(p.Nodes, p.system.Nodes)
	p.Clients = cmp.Or(p.Clients, defaultClients)
	p.Rate = cmp.Or(p.Rate, defaultRate)
	p.Duration = cmp.Or(p.Duration, defaultDuration)
	p.ClockDrift = cmp.Or(p.ClockDrift, p.system.ClockDrift, 1)
	switch {
	case p.Nodes < 1 || p.Nodes > MaxNodes:
		return fmt.Errorf("nodes must be from 1 to %d, not %d", MaxNodes, p.Nodes)
	case p.Clients < len(p.workloads) || p.Clients > MaxClients:
		return fmt.Errorf("clients must be from %d, one for each workload, to %d, not %d", len(p.workloads), MaxClients, p.Clients)
	case p.Duration < 0 || p.Duration > MaxDuration:
		return fmt.Errorf("the duration must be above 0 and at most %v, not %v", MaxDuration, p.Duration)
	case min(p.Linger, p.Patience) < 0 || max(p.Linger, p.Patience) > MaxDuration:
		return fmt.Errorf("linger and patience must be from 0s to %v, not %v and %v", MaxDuration, p.Linger, p.Patience)
	case p.Rate != Unlimited && !(p.Rate >= 0.001):
		return fmt.Errorf("the rate must be at least 0.001 operations a second, not %v", p.Rate)
	case p.Rate*p.Duration.Seconds() > MaxOps:
		return fmt.Errorf("%v at %v operations a second passes the limit of %d operations in a run", p.Duration, p.Rate, MaxOps)
	case p.Idle < 0 || p.Busy < 0 || p.Busy > 0 && p.Busy < time.Millisecond:
		return fmt.Errorf("busy spells must last at least 1ms and idle ones at least 0s, not %v and %v", p.Busy, p.Idle)
	case !(p.ClockDrift >= 1 && p.ClockDrift <= nemesis.MaxRate):
		return fmt.Errorf("the clock drift must be from 1 to %d, not %v", nemesis.MaxRate, p.ClockDrift)
	}
	return nil
}

func (p *prepared) layOutNodes() error {
	roles := p.system.Roles
	if len(roles) == 0 {
		roles = []cluster.Role{{}}
	}
	clientRole := cmp.Or(p.system.ClientRole, roles[0].Name)
	for i := range roles {
		role, prefix := &roles[i], "n"
		if len(roles) > 1 {
			prefix = role.Name
		}
		p.observed = p.observed || role.Observe != nil
		for n := range min(cmp.Or(role.Count, p.Nodes), MaxNodes+1) {
			p.nodes = append(p.nodes, history.Node{Name: prefix + strconv.Itoa(n+1), Role: role.Name})
			p.roles = append(p.roles, role)
			if role.Name == clientRole {
				p.servers = append(p.servers, len(p.nodes))
			}
		}
	}
	if len(p.nodes) > MaxNodes {
		return fmt.Errorf("the roles of %s add up to more than the limit of %d nodes", p.system.Name, MaxNodes)
	}
	if len(p.servers) == 0 {
		return errors.New("no node has the role that clients ask, " + strconv.Quote(clientRole))
	}
	return nil
}

func (p *prepared) header() history.Header {
	header := history.Header{System: p.system.Name, Nodes: p.nodes, Promises: p.system.Promises}
	for _, workload := range p.workloads {
		header.Workloads = append(header.Workloads, history.Workload{Name: workload.Name, Model: workload.Model})
	}
	if !p.observed {
		header.Promises.Elects = ""
	}
	return header
}
