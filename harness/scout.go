package harness

import (
	"cmp"
	"context"
	"time"

	"github.com/mutiny/mutiny/checkers"
)

const (
	// scoutTime is spent before each live run. It buys about a hundred simulated ones.
	scoutTime = 500 * time.Millisecond
	// scoutedFrom is where the scouted seeds begin, far past those that a live hunt can reach in order.
	scoutedFrom = 1 << 20
	// A lead must fail again in steadyFailures of steadyTries other timings, or it would hardly fail in the live one.
	steadyFailures, steadyTries = 2, 4
)

// scout rehearses live runs in the simulator, and returns the seed of one that fails there.
func (h *hunter) scout(ctx context.Context) (seed uint64, found bool) {
	search, cancel := context.WithTimeout(ctx, scoutTime)
	defer cancel()
	scenario := h.base
	scenario.Runtime, scenario.NoInvariants = Sim, true
	for search.Err() == nil {
		h.mu.Lock()
		scenario.Seed = h.seeds.nth(scoutedFrom + h.scouted)
		h.scouted++
		h.mu.Unlock()
		run, err := varyAs(ctx, h.system, scenario, true)
		if err != nil || !failsSimulated(search, run) {
			continue
		}
		h.mu.Lock()
		h.hunt.SimulatedFailures++
		h.lead = cmp.Or(h.lead, run)
		h.mu.Unlock()
		if failsSteadily(ctx, *run) {
			return scenario.Seed, true
		}
	}
	return 0, false
}

func failsSteadily(ctx context.Context, run prepared) bool {
	ctx, cancel := context.WithTimeout(ctx, scoutTime)
	defer cancel()
	failures := 0
	for try := 0; failures < steadyFailures && try-failures <= steadyTries-steadyFailures; try++ {
		if run.Seed++; failsSimulated(ctx, &run) {
			failures++
		}
	}
	return failures == steadyFailures
}

// keepLead saves the first rehearsal that failed, if no live run did.
func (h *hunter) keepLead(ctx context.Context) error {
	if h.lead == nil || len(h.hunt.Failures) > 0 {
		return nil
	}
	result, err := h.lead.save(ctx, h.options.quiet(), time.Now())
	h.hunt.RehearsalDir = result.Dir
	return err
}

func failsSimulated(ctx context.Context, run *prepared) bool {
	result, err := run.try(ctx, Options{})
	return err == nil && result.Verdict == checkers.Invalid
}
