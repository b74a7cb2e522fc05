package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	goruntime "runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/results"
)

// HuntOptions adjust Hunt.
type HuntOptions struct {
	Options
	// Budget and Runs end the hunt, whichever comes first. With neither, it lasts a minute.
	Budget time.Duration
	Runs   int
	// Jobs is how many runs go on at once: by default one for each core. Of a live
	// system that is four at most, and one if it is Heavy or has a role that is not Contained.
	Jobs int
	// Shard and Shards make it take only every Shards-th seed, from the Shard-th. Shard counts from 0.
	Shard, Shards int
	// KeepGoing goes on after a failure.
	KeepGoing bool
	// NoScouting keeps a live hunt from using the simulator to choose its runs.
	NoScouting bool
	// ShrinkBudget bounds the shrinking of each failure: 30 s if 0, and none at all if negative.
	ShrinkBudget time.Duration
	// Vary, if set, makes each run's scenario in place of the function Vary. It cannot change the runtime.
	Vary func(ctx context.Context, system System, scenario Scenario) (Scenario, error)
	// Resume, if set, is an earlier hunt of the same scenario and shard, which this one takes over and adds to.
	// Budget and Runs then count from now. Both hunts must have KeepGoing, which takes the seeds in order.
	Resume *results.Hunt
	// Tally, if set, is shown the totals after each run. It must not keep them.
	Tally func(*results.Hunt)
}

// HuntGCPercent is a setting for debug.SetGCPercent that trades some megabytes
// for speed: short runs leave a tiny live heap, which would be collected all the time.
const HuntGCPercent = 1000

// maxLiveJobs is low because an engine may have fewer cores than this machine, as in Docker Desktop.
const maxLiveJobs = 4

// maxKept bounds the folders of each of the two kinds, failed and unknown, that one hunt keeps.
const maxKept = 20

// Hunt makes many varied runs of a system, on the seeds from scenario.Seed up.
// What the scenario leaves open differs in each run. It shrinks the failures,
// groups those that are alike, and keeps folders only for runs that were not valid.
// If it fails after it has begun, it returns what it had found along with the error.
func Hunt(ctx context.Context, system System, scenario Scenario, options HuntOptions) (results.Hunt, error) {
	h := &hunter{system: system, base: scenario, options: options, started: time.Now(), groups: map[string]int{}}
	if err := h.setUp(ctx); err != nil {
		return results.Hunt{}, err
	}
	search, stop := context.WithCancel(ctx)
	defer stop()
	if h.options.Budget > 0 {
		defer time.AfterFunc(h.options.Budget, stop).Stop()
	}
	var jobs errgroup.Group
	for range h.options.Jobs {
		jobs.Go(func() error {
			err := h.work(ctx, search, stop)
			if err != nil {
				stop()
			}
			return err
		})
	}
	err := jobs.Wait()
	if err == nil {
		err = h.keepLead(ctx)
	}
	h.hunt.Seconds.Total = time.Since(h.started).Seconds()
	if h.hunt.CutShort = ctx.Err() != nil; err != nil && !h.hunt.CutShort {
		h.hunt.Error = err.Error()
	}
	h.hunt.Conclude()
	return h.hunt, err
}

type hunter struct {
	system  System
	base    Scenario
	options HuntOptions
	started time.Time
	// first is the run of the base's own seed, which stands for them all.
	first *prepared
	seeds seedOrder
	// scouts says that it looks for promising live runs by simulating them first.
	scouts bool

	mu              sync.Mutex
	hunt            results.Hunt
	claims, scouted int
	// groups gives the position in hunt.Failures of each kind of failure seen.
	groups   map[string]int
	finished bool
	// lead is the first rehearsal that failed.
	lead *prepared
}

func (h *hunter) setUp(ctx context.Context) error {
	o := &h.options
	o.Shards = cmp.Or(o.Shards, 1)
	switch {
	case o.Shard < 0 || o.Shard >= o.Shards:
		return fmt.Errorf("shard %d/%d does not exist: shards count from 0", o.Shard, o.Shards)
	case o.Budget < 0 || o.Runs < 0 || o.Jobs < 0:
		return errors.New("a hunt's budget, runs and jobs cannot be negative")
	case o.Budget == 0 && o.Runs == 0:
		o.Budget = time.Minute
	}
	first, err := vary(ctx, h.system, h.base)
	if err != nil {
		return err
	}
	for _, remark := range first.remarks {
		o.say("%s", remark)
	}
	h.first, h.base.Runtime = first, first.Runtime
	o.Jobs = cmp.Or(o.Jobs, first.runsAtOnce())
	h.seeds = seedOrder{first: h.base.Seed + uint64(o.Shard), step: uint64(o.Shards)}
	if first.Runtime == Sim && !o.KeepGoing && (o.Runs == 0 || o.Runs >= openingSeeds) {
		h.seeds = h.seeds.shortRunsFirst()
	}
	h.scouts = first.Runtime != Sim && first.system.Algorithm != nil && !o.KeepGoing && o.Runs == 0 && o.Vary == nil && !o.NoScouting
	h.hunt = results.NewHunt(h.system.Name, h.base.Seed)
	h.hunt.Runtime, h.hunt.Bug, h.hunt.Expect, h.hunt.Shard, h.hunt.Shards = first.Runtime, h.base.Bug, o.Expect, o.Shard, o.Shards
	if o.Resume != nil {
		h.hunt, h.started = *o.Resume, h.started.Add(-time.Duration(o.Resume.Seconds.Total*float64(time.Second)))
		for group, failure := range h.hunt.Failures {
			h.groups[failure.Likeness], h.groups[failure.Check] = group, group
		}
	}
	return nil
}

// runsAtOnce is how many runs like this one the machine has room for.
func (p *prepared) runsAtOnce() int {
	switch cores := goruntime.GOMAXPROCS(0); {
	case p.Runtime == Sim:
		return cores
	case p.spec(nil).Contained() && !p.system.Heavy:
		return min(cores, maxLiveJobs)
	}
	return 1
}

// work makes runs until the search is over. A failure is still shrunk after that, unless ctx ends too.
func (h *hunter) work(ctx, search context.Context, stop func()) (err error) {
	quiet, end := h.first.inSeries(h.options.quiet())
	defer func() { err = errors.Join(err, end()) }()
	hunted := quiet
	hunted.hasty = h.base.Runtime != Sim && h.options.Expect == ""
	for search.Err() == nil {
		scenario := h.base
		var more bool
		if h.scouts {
			scenario.Seed, more = h.scout(search)
		}
		if !more {
			if scenario.Seed, more = h.claim(); !more {
				break
			}
		}
		run, err := h.vary(search, scenario)
		var result results.Result
		if err == nil {
			result, err = run.try(search, hunted)
		}
		if search.Err() != nil && (err != nil || result.CutShort && result.Verdict != checkers.Invalid) {
			return discard(&result)
		}
		if err != nil {
			return fmt.Errorf("seed %d: %w", scenario.Seed, err)
		}

		switch group, keep := h.count(result, stop); {
		case !keep:
			err = discard(&result)
		case result.Verdict == checkers.Unknown:
			if result, err = run.keep(ctx, quiet, result); err == nil {
				h.options.say("seed %d is unknown: %s; see %s", run.Seed, result.Gist(), result.Dir)
				h.mu.Lock()
				h.hunt.UnknownDirs = append(h.hunt.UnknownDirs, result.Dir)
				h.mu.Unlock()
			}
		default:
			err = h.report(ctx, run, result, group, quiet)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (h *hunter) vary(ctx context.Context, scenario Scenario) (*prepared, error) {
	if h.options.Vary == nil {
		return vary(ctx, h.system, scenario)
	}
	scenario, err := h.options.Vary(ctx, h.system, scenario)
	if err != nil {
		return nil, err
	}
	scenario.Runtime = h.base.Runtime
	return prepare(ctx, h.system, scenario)
}

func (h *hunter) claim() (seed uint64, ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.options.Runs > 0 && h.claims == h.options.Runs {
		return 0, false
	}
	h.claims++
	h.hunt.SeedsTaken++
	return h.seeds.nth(h.hunt.SeedsTaken - 1), true
}

// count adds a run to the totals, and reports whether it is new enough to keep.
func (h *hunter) count(result results.Result, stop func()) (group int, keep bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.hunt.Count(result)
	h.hunt.Seconds.Total = time.Since(h.started).Seconds()
	if h.options.Tally != nil {
		defer h.options.Tally(&h.hunt)
	}
	finding, failed := result.MainFinding()
	if !failed {
		return 0, result.Verdict == checkers.Unknown && h.hunt.UnknownRuns <= maxKept
	}

	likeness := results.Likeness(finding.Check, finding.Summary)
	group, seen := h.groups[likeness]
	if !seen && (h.finished || len(h.hunt.Failures) >= maxKept) {
		group, seen = h.groups[finding.Check]
	}
	if seen {
		h.hunt.Failures[group].Duplicates++
		return group, false
	}
	group = len(h.hunt.Failures)
	h.groups[likeness], h.groups[finding.Check] = group, group
	h.hunt.Failures = append(h.hunt.Failures, results.HuntFailure{
		Seed: result.Seed, Check: finding.Check, Summary: finding.Summary, FoundAfter: h.hunt.Seconds.Total, Likeness: likeness,
	})
	if !h.options.KeepGoing && (h.options.Expect == "" || h.options.Expect == finding.Check) {
		h.finished = true
		stop()
	}
	return group, true
}

// report shrinks a failure and saves it.
func (h *hunter) report(ctx context.Context, run *prepared, result results.Result, group int, quiet Options) error {
	finding, _ := result.MainFinding()
	h.options.say("seed %d fails the %s check with %s", run.Seed, finding.Check, results.Plural(len(run.Plan), "fault"))
	s := newShrinker(h.system, run, finding.Check, quiet)
	s.say = h.options.say
	s.accept(run, result)
	result, err := s.shrink(ctx, cmp.Or(h.options.ShrinkBudget, 30*time.Second))
	result.Expect = finding.Check
	finding, _ = result.MainFinding()

	h.mu.Lock()
	defer h.mu.Unlock()
	failure := &h.hunt.Failures[group]
	failure.Summary, failure.Dir, failure.Faults = cmp.Or(finding.Summary, failure.Summary), result.Dir, len(s.best.Plan)
	return err
}
