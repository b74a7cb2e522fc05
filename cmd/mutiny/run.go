package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/results"
	"github.com/mutiny/mutiny/systems"
)

func runCommand() *cobra.Command {
	flags := newScenarioFlags()
	var output outputFlags
	cmd := &cobra.Command{
		Use:   "run SYSTEM|FILE.yaml",
		Short: "Start a cluster, work it under faults, and judge its history",
		Long: `Start a cluster, work it under faults, heal it, and judge its history.

What the flags leave open takes the system's own defaults, under which it
promises to stay correct. Ctrl-C checks and saves the history so far.`,
		Example: `  mutiny run raft
  mutiny run raft --nodes 3 --faults partition,crash --duration 1m --seed 7
  mutiny run raft --bug leader-local-read --expect linearizable
  mutiny run bully --faults partition --runtime local`,
		Args: oneSystem,
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := newTrial(args[0], flags)
			if err != nil {
				return err
			}
			result, err := run.perform(cmd.Context(), newProgress(cmd.ErrOrStderr()), output.out)
			if err != nil {
				return err
			}
			return printResult(cmd.OutOrStdout(), result, output.json)
		},
	}
	flags.addTo(cmd)
	output.addTo(cmd)
	return cmd
}

// trial is a run together with what is expected of it.
type trial struct {
	name     string
	system   harness.System
	scenario harness.Scenario
	expect   string
}

func newTrial(system string, flags *scenarioFlags) (t trial, err error) {
	t.expect = flags.expect
	if t.system, err = systems.Find(system); err == nil {
		t.scenario, err = flags.scenario()
	}
	return t, err
}

func (t trial) perform(ctx context.Context, p *progress, out string) (results.Result, error) {
	defer p.clear()
	return harness.Run(ctx, t.system, t.scenario, t.options(p, out))
}

// options are those of a run that reports to p.
func (t trial) options(p *progress, out string) harness.Options {
	return harness.Options{
		Out: out, Name: t.name, Expect: t.expect,
		Say: p.say, Progress: func(now harness.Progress) { p.show(progressLine(now)) },
	}
}

// printResult prints how a run came out, and returns the error that ends the command accordingly.
func printResult(w io.Writer, result results.Result, asJSON bool) error {
	if asJSON {
		if err := printJSON(w, result); err != nil {
			return err
		}
	} else {
		describeResult(w, result)
	}
	return exitFor(result.Outcome())
}

func describeResult(w io.Writer, result results.Result) {
	verdict := strings.ToUpper(string(result.Verdict))
	if result.Expect != "" && result.Outcome() == checkers.Valid {
		verdict += ", as expected"
	}
	fmt.Fprintf(w, "\n%s  %s\n", paint(w, result.Outcome(), verdict), results.Headline(result))
	results.Explain(w, result)
}
