package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/results"
)

func shrinkCommand() *cobra.Command {
	var (
		flags   savedRunFlags
		options harness.ShrinkOptions
	)
	cmd := &cobra.Command{
		Use:   "shrink RUN",
		Short: "Reduce a failed run to the least that still fails",
		Long: `Take faults, time, nodes and clients away from a failed run for as long as the
same check still fails, and save what is left as a run of its own.

Ctrl-C keeps the least found so far. The exit code is 1, as for any invalid run.`,
		Example: `  mutiny shrink results/runs/20270102-181815-bully-7
  mutiny shrink results/runs/20270102-181815-bully-7 --runtime sim`,
		Args: oneRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := knownCheck("check", options.Check); err != nil {
				return err
			}
			run, before, err := flags.load(args[0])
			if err != nil {
				return err
			}
			if finding, failed := before.MainFinding(); failed && options.Check == "" {
				options.Check = finding.Check
			}
			options.Options = run.options(newProgress(cmd.ErrOrStderr()), flags.output.out)
			result, err := harness.Shrink(cmd.Context(), run.system, run.scenario, options)
			if err != nil {
				return err
			}
			if !flags.output.json {
				if err := printPlan(cmd.OutOrStdout(), result.Dir); err != nil {
					return err
				}
			}
			return printResult(cmd.OutOrStdout(), result, flags.output.json)
		},
	}
	flags.addTo(cmd)
	cmd.Flags().StringVar(&options.Check, "check", "", "the `check` that must keep failing (default: the run's main finding)")
	cmd.Flags().DurationVar(&options.Budget, "budget", 0, "how long to search (default 1m simulated, 10m live)")
	return cmd
}

// printPlan lists the faults of the run in a folder.
func printPlan(w io.Writer, dir string) error {
	saved, err := harness.Load(dir)
	if err == nil {
		fmt.Fprintf(w, "\n%s\n", results.Printable(saved.Describe()))
	}
	return err
}
