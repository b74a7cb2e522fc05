package harness

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/mutiny/mutiny/nemesis"
)

// Vary fills in what a scenario leaves open with choices drawn from its seed,
// where Prepare takes the defaults. The choices stay within what the system promises to bear.
func Vary(ctx context.Context, system System, scenario Scenario) (Scenario, error) {
	p, err := vary(ctx, system, scenario)
	if err != nil {
		return scenario, err
	}
	return p.Scenario, nil
}

func vary(ctx context.Context, system System, given Scenario) (*prepared, error) {
	var remarks []string
	if given.Runtime == "" || given.Runtime == Auto {
		probe, err := resolve(ctx, system, Scenario{Settings: given.Settings, Faults: []string{NoFaults}})
		if err != nil {
			return nil, err
		}
		given.Runtime, remarks = probe.Runtime, probe.remarks
	}
	p, err := varyAs(ctx, system, given, given.Runtime != Sim)
	if err == nil {
		p.remarks = append(remarks, p.remarks...)
	}
	return p, err
}

// varyAs makes the choices that suit a live run, or those that suit a simulated one, whatever the runtime.
func varyAs(ctx context.Context, system System, given Scenario, live bool) (*prepared, error) {
	random := rand.New(rand.NewPCG(given.Seed, variationStream))
	s := given
	s.Settings = map[string]string{}
	for _, setting := range system.Settings {
		choices := setting.Safe
		if live && len(setting.Quick) > 0 {
			choices = setting.Quick
		}
		if len(choices) > 0 {
			s.Settings[setting.Name] = pick(random, choices...)
		}
	}
	maps.Copy(s.Settings, given.Settings)

	// The defaults under these settings show what there is to choose from.
	if len(s.Faults) == 0 {
		s.Faults = []string{AllFaults}
	}
	s.Clients = MaxClients // Enough for the default workloads, which may not be the ones that run.
	usual, err := resolve(ctx, system, s)
	if err != nil {
		return nil, err
	}
	timeout := usual.system.FailureTimeout
	s.Faults = usual.Faults
	if len(given.Workloads) == 0 {
		count := pick(random, 1, 2, 2, 3)
		if live {
			count++ // Live runs are few, so each must be able to show more.
		}
		s.Workloads = some(random, usual.system.SafeWorkloads, min(count, cmp.Or(given.Clients, MaxClients)))
	}
	if len(usual.system.Roles) <= 1 {
		unusual := pick(random, 2, 6, 7)
		if live {
			unusual = 2 // More would crowd the other jobs' nodes.
		}
		s.Nodes = cmp.Or(given.Nodes, pick(random, 3, 3, 3, 4, 4, 5, 5, 5, unusual))
	}
	s.Clients = cmp.Or(given.Clients, max(pick(random, 4, 8, 16, 32), len(s.Workloads)))
	length := pick(random, 20*timeout, 30*timeout, 40*timeout)
	if !live && brief(s.Seed) {
		length /= 5
	} else if live && !usual.system.Heavy {
		length /= pick[time.Duration](random, 1, 2, 2)
	}
	s.Duration, s.Linger = cmp.Or(given.Duration, min(length, MaxDuration)), cmp.Or(given.Linger, 8*timeout)
	s.Patience = cmp.Or(given.Patience, 2*usual.system.Promises.Recovery)
	// Each operation takes the cores' time from other runs, and many flaws need few.
	rate := pick(random, 15.0, 30, 60, 150) / timeout.Seconds()
	if live {
		rate = pick[float64](random, defaultRate/2, defaultRate, defaultRate)
	}
	s.Rate = cmp.Or(given.Rate, rate)
	s.Sticky = given.Sticky || random.IntN(3) == 0 && usual.system.Redirects
	if given.Busy == 0 && random.IntN(4) == 0 {
		s.Busy, s.Idle = pick(random, 2*timeout, 5*timeout), pick(random, timeout, 3*timeout, 6*timeout)
	}

	p, err := resolve(ctx, system, s)
	if err != nil {
		return nil, err
	}
	if p.remarks, p.offered = usual.remarks, p.kinds(); p.Plan != nil {
		return p, nil
	}
	profile := p.profile()
	profile.Optional, profile.Mixed = len(given.Faults) == 0, p.system.Heavy
	p.Plan = nemesis.Vary(profile, p.random(planStream))
	p.useFaults(p.Plan.Kinds())
	return p, nil
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// some returns up to count of the choices.
func some(random *rand.Rand, choices []string, count int) []string {
	chosen := slices.Clone(choices)
	for len(chosen) > count {
		at := random.IntN(len(chosen))
		chosen = slices.Delete(chosen, at, at+1)
	}
	return chosen
}
