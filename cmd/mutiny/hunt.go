package main

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/results"
)

func huntCommand() *cobra.Command {
	flags := newScenarioFlags()
	var (
		output  outputFlags
		options harness.HuntOptions
		shard   string
	)
	cmd := &cobra.Command{
		Use:   "hunt SYSTEM|FILE.yaml",
		Short: "Make many varied runs until one fails, and shrink it",
		Long: `Make many runs, on the seeds from --seed up, until one fails or the budget ends.

Each run varies whatever the flags leave open, within what the system promises
to bear. A failure is shrunk before it is reported. Only runs that were not
valid keep their folders.`,
		Example: `  mutiny hunt raft --runtime sim --budget 30s
  mutiny hunt raft --runtime sim --bug commit-prior-term
  mutiny hunt raft --runtime sim --runs 10000 --seed 1 --shard 0/4 --keep-going`,
		Args: oneSystem,
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := newTrial(args[0], flags)
			if err != nil {
				return err
			}
			for _, name := range []string{"budget", "runs", "jobs"} {
				if value := cmd.Flag(name); value.Changed && value.Value.String() == value.DefValue {
					return fmt.Errorf("%s must be above 0", name)
				}
			}
			if cmd.Flag("shard").Changed {
				if options.Shard, options.Shards, err = parseShard(shard); err != nil {
					return err
				}
				if !flags.changed("seed") {
					run.scenario.Seed = 0 // Shards must count from the same seed.
				}
			}
			if err := results.CheckOut(output.out); err != nil {
				return err
			}
			p := newProgress(cmd.ErrOrStderr())
			options.Options, options.Tally = run.options(p, output.out), showTally(p)
			if run.scenario.Rate == 0 {
				defer debug.SetGCPercent(debug.SetGCPercent(harness.HuntGCPercent))
			}
			hunt, err := harness.Hunt(cmd.Context(), run.system, run.scenario, options)
			p.clear()
			if err != nil && len(hunt.Failures) == 0 {
				return err
			} else if err != nil {
				p.say("mutiny: the hunt ended early: " + err.Error())
			}
			if _, err := hunt.Save(output.out); err != nil && len(hunt.Failures) == 0 {
				return err
			} else if err != nil {
				p.say("mutiny: the hunt's summary was not saved: " + err.Error())
			}
			if output.json {
				err = printJSON(cmd.OutOrStdout(), hunt)
			} else {
				err = describeHunt(cmd.OutOrStdout(), hunt)
			}
			if err != nil {
				return err
			}
			return exitFor(hunt.Outcome())
		},
	}
	flags.addTo(cmd)
	set := cmd.Flags()
	set.DurationVar(&options.Budget, "budget", 0, "how long to hunt (default 1m, unless --runs is given)")
	set.IntVar(&options.Runs, "runs", 0, "`number` of runs after which to stop")
	set.IntVar(&options.Jobs, "jobs", 0, "`number` of runs at once (default: one a core, if the system is light enough)")
	set.StringVar(&shard, "shard", "", "take part `I/N` of the seeds, I from 0; --seed then defaults to 0")
	set.BoolVar(&options.KeepGoing, "keep-going", false, "go on after a failure")
	set.DurationVar(&options.ShrinkBudget, "shrink-budget", 0, "how long to shrink each failure (default 30s)")
	output.addTo(cmd)
	return cmd
}

func parseShard(text string) (shard, shards int, err error) {
	part, parts, _ := strings.Cut(text, "/")
	shard, partErr := strconv.Atoi(part)
	shards, partsErr := strconv.Atoi(parts)
	if errors.Join(partErr, partsErr) != nil || shard < 0 || shard >= shards {
		return 0, 0, fmt.Errorf("shard is %q; it must be I/N with I from 0 to N-1, such as 0/4", text)
	}
	return shard, shards, nil
}

// showTally shows a hunt's totals about ten times a second.
func showTally(p *progress) func(*results.Hunt) {
	var shown float64
	return func(hunt *results.Hunt) {
		if hunt.Seconds.Total-shown >= 0.1 {
			shown = hunt.Seconds.Total
			p.show(huntLine(hunt))
		}
	}
}

func huntLine(hunt *results.Hunt) string {
	line := fmt.Sprintf("%s in %.1f s", results.Plural(hunt.Runs, "run"), hunt.Seconds.Total)
	if hunt.SimulatedSeconds > 0 {
		line += fmt.Sprintf(" (%.0f s simulated)", hunt.SimulatedSeconds)
	}
	return line + fmt.Sprintf(", %d unknown; failures: %d", hunt.UnknownRuns, len(hunt.Failures))
}

func describeHunt(w io.Writer, hunt results.Hunt) error {
	for _, failure := range hunt.Failures {
		fmt.Fprintf(w, "\n== Seed %d, after %.1f s", failure.Seed, failure.FoundAfter)
		if failure.Duplicates > 0 {
			fmt.Fprintf(w, ", and %d more like it", failure.Duplicates)
		}
		fmt.Fprintln(w)
		if failure.Dir == "" {
			fmt.Fprintf(w, "%s: %s\n", failure.Check, results.OneLine(failure.Summary))
			continue
		}
		result, err := results.Folder{Dir: failure.Dir}.Load()
		if err == nil {
			err = printPlan(w, failure.Dir)
		}
		if err != nil {
			return err
		}
		results.Explain(w, result)
	}
	fmt.Fprintf(w, "\n%s  %s on %s from seed %d: %s\n", paint(w, hunt.Outcome(), strings.ToUpper(string(hunt.Verdict))),
		results.OneLine(hunt.System), hunt.Runtime, hunt.Seed, huntLine(&hunt))
	for _, reason := range hunt.Reasons {
		fmt.Fprintln(w, results.Printable(reason))
	}
	if hunt.Expect != "" && hunt.Outcome() == checkers.Invalid {
		fmt.Fprintf(w, "The %s check was expected to find something, and did not.\n", hunt.Expect)
	}
	return nil
}
