// Command bugtable measures how soon blind hunts find each planted bug. `make bugs` runs it.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/results"
	"github.com/mutiny/mutiny/systems"
)

var (
	runtime  = flag.String("runtime", harness.Sim, "where nodes run")
	only     = flag.String("only", "", "measure only the bugs whose names match this pattern")
	seeds    = flag.Int("seeds", 10, "hunts for each bug")
	first    = flag.Uint64("seed", rand.Uint64N(1e9), "seed of the first hunt")
	budget   = flag.Duration("budget", time.Minute, "time for each hunt")
	jobs     = flag.Int("jobs", 0, "runs at once")
	compare  = flag.Int("compare", 9, "simulated hunts for each bug with no invariants, and with plain random faults")
	briefly  = flag.Duration("compare-budget", 10*time.Second, "time for each of those")
	shrink   = flag.Duration("shrink", 10*time.Second, "time to shrink the first failure of each bug")
	scouting = flag.Bool("scouting", true, "let live hunts use the simulator to choose their runs")
	save     = flag.String("save", "", "folder in which to save each bug's shrunk scenario")
)

func main() {
	flag.Parse()
	debug.SetGCPercent(harness.HuntGCPercent)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := printTable(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bugtable:", err)
		os.Exit(2)
	}
}

const row = "%-32s %7s %8s %8s  %-28s %6s  %10s  %10s\n"

func printTable(ctx context.Context) error {
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	if *seeds < 1 {
		return errors.New("-seeds must be at least 1")
	}
	if *runtime != harness.Sim {
		*compare = 0
	}
	fmt.Printf("Hunts on %s from seed %d, %v each. Times are seconds to the first failure, before shrinking.\n\n", *runtime, *first, *budget)
	fmt.Printf(row, "BUG", "FOUND", "MEDIAN", "WORST", "CHECK", "FAULTS", "HISTORIES", "PLAIN")
	var ours, histories, plain times
	for _, system := range systems.All() {
		for _, bug := range system.Bugs {
			if !wanted.MatchString(bug.Name) || *runtime == harness.Sim && system.Algorithm == nil {
				continue
			}
			m, err := measure(ctx, system, bug.Name)
			if err != nil {
				return fmt.Errorf("%s: %w", bug.Name, err)
			}
			fmt.Printf(row, bug.Name, fmt.Sprintf("%d/%d", m.ours.found(), len(m.ours)), seconds(m.ours.median()), seconds(slices.Max(m.ours)),
				strings.Join(m.checks, ","), m.faults, seconds(m.histories.median()), seconds(m.plain.median()))
			ours, histories, plain = append(ours, m.ours.median()), append(histories, m.histories.median()), append(plain, m.plain.median())
		}
	}
	fmt.Printf("\nFound %d of %d bugs; the median over bugs is %s s.\n", ours.found(), len(ours), seconds(ours.median()))
	if *compare > 0 {
		var ratios times
		for i := range ours {
			if ratio := plain[i] / ours[i]; ours[i] < missed && plain[i] < missed {
				ratios = append(ratios, ratio)
			}
		}
		soon := slices.DeleteFunc(ours, func(s float64) bool { return s > briefly.Seconds() })
		fmt.Printf("Within %v hunts find %d, and %d from client histories alone. Plain random faults find %d; those that both find, in a median of %.1f times as long.\n",
			*briefly, len(soon), histories.found(), plain.found(), ratios.median())
	}
	return nil
}

// times are seconds to a failure.
type times []float64

var missed = math.Inf(1)

func (t times) found() int {
	return len(slices.DeleteFunc(slices.Clone(t), func(s float64) bool { return s == missed }))
}

func (t times) misses() int { return len(t) - t.found() }

func (t times) median() float64 {
	if len(t) == 0 {
		return missed
	}
	return slices.Sorted(slices.Values(t))[len(t)/2]
}

func seconds(s float64) string {
	if s == missed {
		return "-"
	}
	return fmt.Sprintf("%.3f", s)
}

type measurement struct {
	ours, histories, plain times
	checks                 []string
	// faults is the size of the shrunk plan.
	faults string
}

func measure(ctx context.Context, system harness.System, bug string) (m measurement, err error) {
	out, err := os.MkdirTemp("", "mutiny-bugs")
	if err != nil {
		return m, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(out)) }()
	hunt := func(n int, into *times, noInvariants bool, options harness.HuntOptions) *results.HuntFailure {
		options.Out, options.Budget, options.Jobs, options.ShrinkBudget = out, cmp.Or(options.Budget, *budget), *jobs, cmp.Or(options.ShrinkBudget, -1)
		options.NoScouting = !*scouting
		scenario := harness.Scenario{Runtime: *runtime, Bug: bug, Seed: *first + uint64(n)*1e9, NoInvariants: noInvariants}
		var found results.Hunt
		if err = cmp.Or(err, ctx.Err()); err == nil {
			found, err = harness.Hunt(ctx, system, scenario, options)
		}
		if len(found.Failures) == 0 {
			*into = append(*into, missed)
			return nil
		}
		*into = append(*into, found.Failures[0].FoundAfter)
		return &found.Failures[0]
	}

	for n := range *seeds {
		var options harness.HuntOptions
		if m.faults == "" {
			options.ShrinkBudget = *shrink
		}
		failure := hunt(n, &m.ours, false, options)
		if failure == nil || err != nil {
			continue
		}
		if !slices.Contains(m.checks, failure.Check) {
			m.checks = append(m.checks, failure.Check)
		}
		if m.faults == "" {
			m.faults, err = fmt.Sprint(failure.Faults), saveScenario(failure.Dir, bug)
		}
	}
	// Once most hunts have missed, so has their median.
	for n := range *compare {
		if m.histories.misses() <= *compare/2 {
			hunt(n, &m.histories, true, harness.HuntOptions{Budget: *briefly})
		}
		if m.plain.misses() <= *compare/2 {
			hunt(n, &m.plain, false, harness.HuntOptions{Budget: *briefly, Vary: plainRandomFaults})
		}
	}
	return m, err
}

// plainRandomFaults is the yardstick: a minute of one random fault at a time,
// changed every ten seconds and judged at the end, as in Jepsen's defaults. All
// else varies as in any hunt, so that each bug's setting comes up.
func plainRandomFaults(ctx context.Context, system harness.System, scenario harness.Scenario) (harness.Scenario, error) {
	scenario.Duration, scenario.Faults = time.Minute, []string{harness.AllFaults}
	scenario, err := harness.Vary(ctx, system, scenario)
	if err != nil {
		return scenario, err
	}
	scenario.Plan, scenario.Linger, scenario.Patience = nil, 0, 0
	profile, err := harness.Profile(ctx, system, scenario)
	scenario.Plan = nemesis.Sparse(profile, 10*time.Second, rand.New(rand.NewPCG(scenario.Seed, 0)))
	return scenario, err
}

func saveScenario(dir, bug string) error {
	if *save == "" {
		return nil
	}
	scenario, err := os.ReadFile(filepath.Join(dir, results.ScenarioFile))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(*save, bug+".json"), scenario, 0o644)
}
