package harness

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/nodes"
)

func (p *prepared) knownFaults() (known []nemesis.Kind) {
	for _, definition := range nemesis.Kinds() {
		known = append(known, definition.Kind)
	}
	for _, procedure := range p.system.Procedures {
		known = append(known, procedure.Kind)
	}
	return known
}

// possibleFaults names the known faults that the runtime can do here.
func (p *prepared) possibleFaults(ctx context.Context) []string {
	unsupported := p.runtime.unsupported(ctx, p.spec(p.knownFaults()))
	return convert[string](slices.DeleteFunc(p.knownFaults(), func(kind nemesis.Kind) bool { return unsupported[kind] != "" }))
}

// namedFaults returns the kinds of fault that the scenario insists on, by name or through its plan.
func (p *prepared) namedFaults() ([]nemesis.Kind, error) {
	var named []nemesis.Kind
	known := p.knownFaults()
	add := func(name string) error {
		kind, err := find("fault of "+p.system.Name, name, known, func(k nemesis.Kind) string { return string(k) })
		if err == nil && !slices.Contains(named, kind) {
			named = append(named, kind)
		}
		return err
	}

	if len(p.Plan) > MaxWindows {
		return nil, fmt.Errorf("the plan has %d windows, past the limit of %d", len(p.Plan), MaxWindows)
	}
	for i, w := range p.Plan {
		err := add(string(w.Kind))
		if err == nil {
			err = w.Validate()
		}
		if err != nil {
			return nil, fmt.Errorf("window %d of the plan: %w", i+1, err)
		}
	}
	if p.Plan != nil {
		return named, nil
	}
	for _, name := range p.Faults {
		if name == NoFaults && len(p.Faults) > 1 {
			return nil, fmt.Errorf("%q cannot go with other faults", NoFaults)
		}
		if name == AllFaults || name == NoFaults {
			continue
		}
		if err := add(name); err != nil {
			return nil, fmt.Errorf("%w, or %s or %s", err, AllFaults, NoFaults)
		}
	}
	return named, nil
}

// chooseFaults refuses a named fault that the runtime cannot do, and leaves such a one out of a default or of "all".
func (p *prepared) chooseFaults(ctx context.Context, named []nemesis.Kind) error {
	var implied []nemesis.Kind
	switch {
	case p.Plan != nil:
	case len(p.Faults) == 0:
		implied = p.system.DefaultFaults
	case slices.Contains(p.Faults, AllFaults):
		implied = p.system.Faults
	}
	var unsupported map[nemesis.Kind]string
	if len(named)+len(implied) > 0 && p.runtime.unsupported != nil {
		unsupported = p.runtime.unsupported(ctx, p.spec(slices.Concat(named, implied)))
	}
	for _, kind := range named {
		if why, cannot := unsupported[kind]; cannot {
			return fmt.Errorf("the %s runtime cannot do the fault %s: %s; choose from %s", p.Runtime, kind, why, strings.Join(p.possibleFaults(ctx), ", "))
		}
	}
	kinds := named
	for _, kind := range implied {
		if why, cannot := unsupported[kind]; cannot {
			p.remarks = append(p.remarks, fmt.Sprintf("leaving out the fault %s: %s", kind, why))
		} else if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	p.useFaults(kinds)
	return nil
}

func (p *prepared) useFaults(kinds []nemesis.Kind) {
	p.Faults = []string{NoFaults}
	if len(kinds) > 0 {
		p.Faults = convert[string](kinds)
	}
}

// kinds are the faults that the run uses.
func (p *prepared) kinds() []nemesis.Kind {
	if p.Faults[0] == NoFaults {
		return nil
	}
	return convert[nemesis.Kind](p.Faults)
}

func (p *prepared) profile() nemesis.Profile {
	moments := []nodes.Moment{nodes.Elected, nemesis.Acknowledged}
	provoked := map[nemesis.Kind][]string{}
	if reported := p.reportedMoments(); len(reported) > 0 || p.system.Algorithm != nil {
		moments = slices.Concat(moments, []nodes.Moment{nemesis.AnyMoment}, reported)
		for _, procedure := range p.system.Procedures {
			provoked[procedure.Kind] = convert[string](procedure.Moments)
		}
	}
	var unled []string
	for _, role := range p.system.Roles {
		if p.observed && role.Observe == nil && len(p.system.Roles) > 1 {
			unled = append(unled, role.Name)
		}
	}
	return nemesis.Profile{
		Kinds: p.kinds(), Duration: p.Duration, Nodes: len(p.nodes), Roles: p.system.FaultRoles,
		Leaderless: !p.observed && !slices.Contains(p.Workloads, "leader"),
		Timeout:    p.system.FailureTimeout, Recovery: p.system.Promises.Recovery + p.system.OpTimeout,
		ClockDrift: p.ClockDrift, MaxDelay: p.system.MaxDelay, Moments: convert[string](moments),
		Provoked: provoked, First: p.system.FirstFaults, Unled: unled, Callers: p.system.CallerRoles,
	}
}

// reportedMoments are those that the nodes tell of.
func (p *prepared) reportedMoments() []nodes.Moment {
	if p.system.Algorithm != nil {
		return p.system.Algorithm.Moments
	}
	logged := map[nodes.Moment]string{}
	for _, role := range p.system.Roles {
		maps.Copy(logged, role.Moments)
	}
	return slices.Sorted(maps.Keys(logged))
}

func convert[To, From ~string](from []From) []To {
	to := make([]To, len(from))
	for i, item := range from {
		to[i] = To(item)
	}
	return to
}
