package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/results"
)

// ShrinkOptions adjust Shrink.
type ShrinkOptions struct {
	Options
	// Check is the check that must keep failing. It defaults to the first that the scenario fails.
	Check string
	// Budget bounds the search: by default a minute in the simulator and ten on a live runtime.
	Budget time.Duration
}

// ErrNotReproduced says that a scenario did not fail as it was said to.
var ErrNotReproduced = errors.New("the failure did not appear")

// Shrink looks for the least scenario that still fails the same check: fewest
// faults, then least time, nodes and clients. It saves that as a run of its own.
// When the budget or ctx ends, it returns the least so far.
func Shrink(ctx context.Context, system System, scenario Scenario, options ShrinkOptions) (_ results.Result, err error) {
	run, err := prepare(ctx, system, scenario)
	if err != nil {
		return results.Result{}, err
	}
	series, end := run.inSeries(options.Options)
	defer func() { err = errors.Join(err, end()) }()
	budget := 10 * time.Minute
	if run.Runtime == Sim {
		budget = time.Minute
	}
	s := newShrinker(system, run, options.Check, series)
	budget = cmp.Or(options.Budget, budget)
	search, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	started := time.Now()
	// A scenario from another runtime, or a live one, may need some luck.
	if !s.attempt(search, run.Scenario, s.tries[len(s.tries)-1]+4) {
		hint := ""
		if run.Runtime != Sim && run.system.Algorithm != nil {
			hint = "; the runtime sim makes far more tries"
		}
		return results.Result{}, cmp.Or(s.err, ctx.Err(),
			fmt.Errorf("%w on %s (runs made: %d), so there is nothing to shrink%s", ErrNotReproduced, run.Runtime, s.runs, hint))
	}
	return s.shrink(ctx, budget-time.Since(started))
}

// shrinker holds the least failing run so far.
type shrinker struct {
	system  System
	options Options
	// say tells of trouble, even where options are quiet.
	say   func(format string, args ...any)
	check string
	// tries is how often a candidate is run before it is given up, in each round of the search.
	tries []int
	best  *prepared
	// result is that of best, and failedAt when its finding came.
	result   results.Result
	failedAt time.Duration
	runs     int
	err      error
}

func newShrinker(system System, run *prepared, check string, options Options) *shrinker {
	s := &shrinker{system: system, options: options, say: options.say, check: check, best: run, tries: []int{2}}
	if run.Runtime == Sim {
		s.tries = []int{1, 4, 16}
	}
	return s
}

// fewEnough is the size of plan past which more effort does not pay.
const fewEnough = 2

func (s *shrinker) shrink(ctx context.Context, budget time.Duration) (results.Result, error) {
	search, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	seed := s.best.Seed
	for round, tries := range s.tries {
		if round > 1 && len(s.best.Plan) <= fewEnough {
			break
		}
		for improved := true; improved; {
			improved = false
			for _, pass := range []func() iter.Seq[Scenario]{s.shorter, s.fewerFaults, s.sooner, s.smaller, s.merged, s.plainer} {
				for s.improve(search, pass(), tries) {
					improved = true
				}
			}
		}
	}
	if s.err != nil {
		s.say("seed %d was not shrunk to the end: %v", seed, s.err)
	}
	return s.best.keep(ctx, s.options.quiet(), s.result)
}

// improve takes the first of the candidates that still fails.
func (s *shrinker) improve(ctx context.Context, candidates iter.Seq[Scenario], tries int) bool {
	for candidate := range candidates {
		if ctx.Err() != nil || s.err != nil {
			break
		}
		if s.attempt(ctx, candidate, tries) {
			s.options.say("still fails with %s, after %s", s.best.size(), results.Plural(s.runs, "run"))
			return true
		}
	}
	return false
}

// attempt makes a scenario the best if it fails within the given tries. Any
// change shifts the timing of all that follows, so each further try has a new seed.
func (s *shrinker) attempt(ctx context.Context, scenario Scenario, tries int) bool {
	for try := 0; try < tries && ctx.Err() == nil; try, scenario.Seed = try+1, scenario.Seed+1 {
		run, err := prepare(ctx, s.system, scenario)
		if err != nil {
			return false // The system cannot run that small.
		}
		if s.runs++; run.Runtime != Sim {
			s.options.say("run %d: %s", s.runs, run.size())
		}
		result, err := run.try(ctx, s.options.quiet())
		if err == nil && !result.CutShort && s.accept(run, result) {
			return true
		}
		if err == nil || ctx.Err() != nil {
			err = discard(&result)
		}
		if err != nil {
			s.err = err
			return false
		}
	}
	return false
}

func (s *shrinker) accept(run *prepared, result results.Result) bool {
	at := slices.IndexFunc(result.Findings, func(f checkers.Finding) bool { return s.check == "" || f.Check == s.check })
	if at < 0 {
		return false
	}
	s.err = discard(&s.result)
	s.best, s.result = run, result
	s.check, s.failedAt = result.Findings[at].Check, time.Duration(result.Findings[at].At)
	return true
}

// with returns the best scenario after a change, less the windows that no longer fit into it.
func (s *shrinker) with(change func(*Scenario)) Scenario {
	scenario := s.best.Scenario
	change(&scenario)
	scenario.Plan = slices.DeleteFunc(slices.Clone(scenario.Plan), func(w nemesis.Window) bool { return w.Start >= scenario.Duration })
	return scenario
}

func (s *shrinker) withEach(plans iter.Seq[nemesis.Plan]) iter.Seq[Scenario] {
	return func(yield func(Scenario) bool) {
		for plan := range plans {
			if !yield(s.with(func(c *Scenario) { c.Plan = plan })) {
				return
			}
		}
	}
}

func (s *shrinker) fewerFaults() iter.Seq[Scenario] { return s.withEach(s.best.Plan.Subsets()) }

func (s *shrinker) merged() iter.Seq[Scenario] { return s.withEach(s.best.Plan.Mergers()) }

func (s *shrinker) plainer() iter.Seq[Scenario] {
	return s.withEach(s.best.Plan.Simplifications(s.best.system.FailureTimeout))
}

func (s *shrinker) shorter() iter.Seq[Scenario] {
	timeout, now := s.best.system.FailureTimeout, s.best.Duration
	var candidates []Scenario
	for _, duration := range []time.Duration{s.failedAt + timeout/2, s.failedAt + 4*timeout, now / 2, now * 3 / 4} {
		if duration = duration.Round(10 * time.Millisecond); duration >= timeout && duration <= now-timeout {
			candidates = append(candidates, s.with(func(c *Scenario) { c.Duration = duration }))
		}
	}
	return slices.Values(candidates)
}

// sooner closes the gaps that dropped windows left.
func (s *shrinker) sooner() iter.Seq[Scenario] {
	timeout, plan := s.best.system.FailureTimeout, s.best.Plan
	var candidates []Scenario
	var quietFrom time.Duration
	for i, w := range plan {
		gap := w.Start - quietFrom
		for _, by := range []time.Duration{gap - timeout, gap / 2} {
			if by >= timeout && by < s.best.Duration {
				candidates = append(candidates, s.with(func(c *Scenario) { c.Plan, c.Duration = plan.Advanced(i, by), c.Duration-by }))
			}
		}
		// A window that lasts to the end is background, and must not hide the gaps after it.
		if quietFrom = max(quietFrom, w.Start); w.Start+w.Length < s.best.Duration {
			quietFrom = max(quietFrom, w.Start+w.Length)
		}
	}
	return slices.Values(candidates)
}

func (s *shrinker) smaller() iter.Seq[Scenario] {
	best := s.best
	var candidates []Scenario
	add := func(applies bool, change func(*Scenario)) {
		if applies {
			candidates = append(candidates, s.with(change))
		}
	}
	for i := range best.Workloads {
		add(len(best.Workloads) > 1, func(c *Scenario) { c.Workloads = slices.Delete(slices.Clone(c.Workloads), i, i+1) })
	}
	add(best.Idle > 0, func(c *Scenario) { c.Busy, c.Idle = 0, 0 })
	add(best.Linger+best.Patience > 0, func(c *Scenario) { c.Linger, c.Patience = 0, 0 })
	add(best.Sticky, func(c *Scenario) { c.Sticky = false })
	add(best.Nodes > 3, func(c *Scenario) { c.Nodes = 3 })
	add(best.Nodes > 2 && best.Nodes != 4, func(c *Scenario) { c.Nodes-- })
	add(best.Clients > 1, func(c *Scenario) { c.Clients /= 2 })
	return slices.Values(candidates)
}
