package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/harness/nightly"
	"github.com/mutiny/mutiny/nodes"
	"github.com/mutiny/mutiny/results"
	"github.com/mutiny/mutiny/systems"
)

func nightlyCommand() *cobra.Command {
	var (
		options        nightly.Options
		shard, maxDisk string
		asJSON         bool
	)
	cmd := &cobra.Command{
		Use:   "nightly [SYSTEM|FILE.yaml]...",
		Short: "Hunt over all systems for a time budget, and resume if stopped",
		Long: `Share a time budget among hunts of the named systems, or of all, in the
simulator and live. Failures are shrunk and grouped, and the hunts go on.

The totals are saved as it goes. After Ctrl-C, a kill or a reboot, the same
command resumes the night.`,
		Example: `  mutiny nightly --budget 8h
  mutiny nightly raft bully --runtime sim --budget 10m
  mutiny nightly --night build-1207 --shard 0/4`,
		ValidArgsFunction: completeSystem,
		RunE: func(cmd *cobra.Command, names []string) (err error) {
			if options.Budget <= 0 {
				return errors.New("budget must be a positive time, such as 1h")
			}
			if options.MaxDisk, err = units.RAMInBytes(maxDisk); err != nil || options.MaxDisk < 1<<20 {
				return fmt.Errorf("max-disk must be a size from 1MB up, such as 500MB or 2GB, not %q", maxDisk)
			}
			if options.Shard, options.Shards, err = parseShard(shard); err != nil {
				return err
			}
			options.Runtimes = trimmed(options.Runtimes)
			hunted, err := nightlySystems(names, options)
			if err != nil {
				return err
			}
			p := newProgress(cmd.ErrOrStderr())
			options.Say = p.say
			options.Tally = func(hunt *results.Hunt) { p.show(hunt.System + " on " + hunt.Runtime + ": " + huntLine(hunt)) }
			defer debug.SetGCPercent(debug.SetGCPercent(harness.HuntGCPercent))
			night, err := nightly.Run(cmd.Context(), hunted, options)
			p.clear()
			if err != nil {
				return err
			}
			// A night that was stopped gets its index too.
			return endNight(context.WithoutCancel(cmd.Context()), cmd.OutOrStdout(), night, asJSON)
		},
	}
	set := cmd.Flags()
	set.SortFlags = false
	set.DurationVar(&options.Budget, "budget", nightly.DefaultBudget, "hunting time of all systems together")
	set.StringSliceVar(&options.Runtimes, "runtime", []string{harness.Sim, harness.Auto}, "`where` nodes run, with commas between: auto, docker, local or sim")
	set.StringVar(&options.Night, "night", "", "`name` of the night, which decides its seeds (default: the one just stopped, or the date)")
	set.StringVar(&shard, "shard", "0/1", "take part `I/N` of the seeds, I from 0")
	set.StringVar(&maxDisk, "max-disk", units.BytesSize(nightly.DefaultMaxDisk), "`size` to keep this shard's folders under, over all nights")
	set.StringVar(&options.Bug, "bug", "", "switch on a planted bug, to rehearse a failing night; see 'mutiny list bugs'")
	set.StringVar(&options.Out, "out", nightly.DefaultOut, "`folder` in which each night's folder is made")
	set.BoolVar(&asJSON, "json", false, "print one JSON object for each hunt, and nothing else, on standard output")
	completeFlags(cmd)
	return cmd
}

// nightlySystems returns the named systems, or else all that the options suit.
func nightlySystems(names []string, options nightly.Options) ([]harness.System, error) {
	if len(names) == 0 {
		suited := slices.DeleteFunc(systems.All(), func(s harness.System) bool {
			return s.Algorithm == nil && slices.Equal(options.Runtimes, []string{harness.Sim}) ||
				options.Bug != "" && !slices.ContainsFunc(s.Bugs, func(b nodes.Bug) bool { return b.Name == options.Bug })
		})
		if len(suited) == 0 {
			return nil, fmt.Errorf("no system on these runtimes has the bug %q; see 'mutiny list bugs'", options.Bug)
		}
		return suited, nil
	}
	found := make([]harness.System, len(names))
	for i, name := range names {
		var err error
		if found[i], err = systems.Find(name); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// endNight prints the hunts, and returns the error that ends the command accordingly.
func endNight(ctx context.Context, w io.Writer, night nightly.Night, asJSON bool) error {
	text := w
	if asJSON {
		text = io.Discard
	}
	verdicts := []checkers.Verdict{}
	for _, hunt := range night.Hunts {
		verdicts = append(verdicts, hunt.Verdict)
		fmt.Fprintf(text, "%s  %s on %s: %s\n", paint(text, hunt.Verdict, fmt.Sprintf("%-7s", strings.ToUpper(string(hunt.Verdict)))),
			results.OneLine(hunt.System), hunt.Runtime, huntLine(&hunt))
		if asJSON {
			if err := printJSON(w, hunt); err != nil {
				return err
			}
		}
	}
	fmt.Fprintln(text)

	// A shard answers for itself alone, and writes no index where the others might.
	whole := night.Hunts[0].Shards == 1
	index, err := results.Collect(ctx, night.ShardDir)
	if err != nil {
		return err
	}
	if whole {
		err = saveIndex(text, index, outputFlags{out: night.Dir})
	} else {
		printGroups(text, "failed", index.Failures)
		printGroups(text, "unknown", index.Unknown)
		fmt.Fprintln(text, "\nTo merge the shards: mutiny report", results.OneLine(shellescape.Quote(night.Dir)))
	}
	if night.Hunts[0].CutShort {
		fmt.Fprintln(text, "\nThe night was stopped. The same command resumes it.")
	}
	switch {
	case err != nil:
		return err
	case len(index.Failures) > 0:
		return exitInvalid
	case slices.ContainsFunc(night.Hunts, func(hunt results.Hunt) bool { return hunt.Error != "" }):
		return exitTrouble
	case whole:
		return exitFor(index.Verdict)
	}
	return exitFor(verdicts...)
}
