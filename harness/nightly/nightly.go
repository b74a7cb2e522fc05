// Package nightly shares a time budget among hunts of several systems. It saves
// their totals as it goes, so that a night which was stopped or killed resumes,
// and it keeps its folder under a size.
package nightly

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/results"
)

// Defaults of Options.
const (
	DefaultOut     = "results/nightly"
	DefaultBudget  = time.Hour
	DefaultMaxDisk = 2 << 30
)

// longestTurn is how long a simulated hunt goes on between saves, and so the most that a kill loses.
const longestTurn = 20 * time.Second

// Options adjust Run.
type Options struct {
	// Out holds a folder for each night, and that a folder for each shard.
	Out string
	// Night names the night, and decides its seeds. If it is empty, a night that
	// was stopped in the last 12 hours, with the same hunts, is resumed, or else one is named by the date.
	Night string
	// Budget is the hunting time of all hunts together, over all stops and starts.
	Budget time.Duration
	// Runtimes default to the simulator and harness.Auto. Each system is hunted on those that suit it.
	Runtimes []string
	// Bug is a planted bug to switch on, which every system must have.
	Bug string
	// Shard and Shards are as for harness.Hunt.
	Shard, Shards int
	// MaxDisk bounds the bytes of this shard's folders in Out, over all nights.
	MaxDisk int64
	// Say and Tally are as for harness.Hunt.
	Say   func(line string)
	Tally func(*results.Hunt)
}

// Night is what one shard of a night came to.
type Night struct {
	// Dir is the folder of the night, and ShardDir that of this shard within it.
	Dir, ShardDir string
	Hunts         []results.Hunt
}

// quarry is one system on one runtime, with its hunt so far.
type quarry struct {
	system harness.System
	hunt   results.Hunt
	// givenUp lasts until the night is resumed.
	givenUp bool
}

// Run hunts until the budget is spent or ctx ends. Where Mutiny fails at one
// hunt, that hunt's Error says so and the others share its time.
func Run(ctx context.Context, systems []harness.System, o Options) (Night, error) {
	if err := o.fillIn(); err != nil {
		return Night{}, err
	}
	quarries, err := o.quarries(ctx, systems)
	if err != nil {
		return Night{}, err
	}
	o.Night = cmp.Or(o.Night, o.defaultNight(quarries, time.Now()))
	lock, err := o.lock()
	if err != nil {
		return Night{}, err
	}
	defer lock.Close()
	if err := o.resume(ctx, quarries); err != nil {
		return Night{}, err
	}
	for {
		next, left := o.next(quarries)
		if err := errors.Join(o.save(quarries, next != nil), o.trim()); err != nil {
			return Night{}, err
		}
		if next == nil || ctx.Err() != nil {
			break
		}
		o.takeTurn(ctx, next, min(longestTurn, left, o.Budget/time.Duration(len(quarries))))
	}
	night := Night{Dir: filepath.Join(o.Out, o.Night), ShardDir: o.shardDir()}
	for _, q := range quarries {
		night.Hunts = append(night.Hunts, q.hunt)
	}
	return night, nil
}

func (o *Options) fillIn() error {
	o.Out, o.Budget = cmp.Or(o.Out, DefaultOut), cmp.Or(o.Budget, DefaultBudget)
	o.Shards, o.MaxDisk = cmp.Or(o.Shards, 1), cmp.Or(o.MaxDisk, DefaultMaxDisk)
	if len(o.Runtimes) == 0 {
		o.Runtimes = []string{harness.Sim, harness.Auto}
	}
	if o.Say == nil {
		o.Say = func(string) {}
	}
	switch {
	case o.Budget < 0 || o.MaxDisk < 0:
		return errors.New("a night's budget and disk limit cannot be negative")
	case o.Shard < 0 || o.Shard >= o.Shards:
		return fmt.Errorf("shard %d/%d does not exist: shards count from 0", o.Shard, o.Shards)
	case o.Night != "" && (len(o.Night) > 100 || !nightName.MatchString(o.Night)):
		return fmt.Errorf("a night's name has up to 100 letters, digits, dots, - and _, and starts with a letter or digit; %q does not", o.Night)
	}
	return nil
}

// quarries pairs the systems with the runtimes, and refuses at once what cannot run.
func (o *Options) quarries(ctx context.Context, systems []harness.System) ([]*quarry, error) {
	var all []*quarry
	for _, system := range systems {
		for _, runtime := range o.Runtimes {
			if runtime == harness.Sim && system.Algorithm == nil && len(o.Runtimes) > 1 {
				continue
			}
			scenario, err := harness.Vary(ctx, system, harness.Scenario{Runtime: runtime, Bug: o.Bug})
			if err != nil {
				return nil, err
			}
			hunt := results.NewHunt(system.Name, 0)
			hunt.Runtime, hunt.Bug, hunt.Shard, hunt.Shards = scenario.Runtime, o.Bug, o.Shard, o.Shards
			if !slices.ContainsFunc(all, func(q *quarry) bool { return huntName(q.hunt) == huntName(hunt) }) {
				all = append(all, &quarry{system: system, hunt: hunt})
			}
		}
	}
	if len(all) == 0 {
		return nil, errors.New("there is no system to hunt")
	}
	return all, nil
}

// resume takes up the saved totals.
func (o *Options) resume(ctx context.Context, quarries []*quarry) error {
	var spent time.Duration
	for _, q := range quarries {
		q.hunt.Seed = seedOf(o.Night)
		saved, err := results.LoadHunt(o.huntDir(q.hunt))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		q.hunt, spent = saved, spent+timeOf(saved)
	}
	o.Say(fmt.Sprintf("night %s, shard %d/%d: %v of %v spent", o.Night, o.Shard, o.Shards, spent.Round(time.Second), o.Budget))
	return removeLeftovers(ctx, o.shardDir())
}

func timeOf(hunt results.Hunt) time.Duration {
	return time.Duration(hunt.Seconds.Total * float64(time.Second))
}

// next returns the hunt that has had the least time, and what is left of the
// budget. However little that is, a hunt with no run or with an error is owed a turn.
func (o *Options) next(quarries []*quarry) (next *quarry, left time.Duration) {
	left = o.Budget
	for _, q := range quarries {
		left -= timeOf(q.hunt)
	}
	for _, q := range quarries {
		owed := q.hunt.Runs == 0 || q.hunt.Error != ""
		if !q.givenUp && (left > 0 || owed) && (next == nil || timeOf(q.hunt) < timeOf(next.hunt)) {
			next = q
		}
	}
	return next, left
}

func (o *Options) takeTurn(ctx context.Context, q *quarry, length time.Duration) {
	options := harness.HuntOptions{
		Options: harness.Options{Out: o.shardDir(), Say: func(line string) { o.Say(q.hunt.System + " on " + q.hunt.Runtime + ": " + line) }},
		Shard:   o.Shard, Shards: o.Shards, KeepGoing: true, Resume: &q.hunt, Tally: o.Tally,
	}
	// A run that a turn's end cuts short is wasted, and a live one is long.
	switch {
	case q.hunt.Runs == 0 || length <= 0:
		options.Runs = 1
	case q.hunt.Runtime == harness.Sim:
		options.Budget = length
	default:
		options.Runs = max(1, int(length.Seconds()/q.hunt.Seconds.Total*float64(q.hunt.Runs)))
	}
	taken := q.hunt.SeedsTaken
	hunt, err := harness.Hunt(ctx, q.system, harness.Scenario{Runtime: q.hunt.Runtime, Bug: o.Bug, Seed: q.hunt.Seed}, options)
	if hunt.System != "" {
		q.hunt = hunt
	}
	switch {
	case ctx.Err() != nil:
	case err != nil:
		// The error may lie in a seed, which a resumed night must not skip.
		q.hunt.Error, q.hunt.SeedsTaken, q.givenUp = err.Error(), taken, true
		options.Say("giving up: " + q.hunt.Error)
	default:
		q.hunt.Error = ""
	}
}

func (o *Options) save(quarries []*quarry, unfinished bool) error {
	for _, q := range quarries {
		q.hunt.CutShort = unfinished
		q.hunt.Conclude()
		dir := o.huntDir(q.hunt)
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if err := q.hunt.SaveIn(dir); err != nil {
			return err
		}
	}
	return nil
}
