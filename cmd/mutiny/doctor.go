package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/harness/docker"
	"github.com/mutiny/mutiny/harness/local"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/results"
)

// diagnosis is what one runtime can do on this machine.
type diagnosis struct {
	Runtime string `json:"runtime"`
	Works   bool   `json:"works"`
	// Problem says why it does not work, and how to mend that.
	Problem string `json:"problem,omitempty"`
	// Unsupported has the cause for each fault that it cannot apply to Mutiny's
	// own nodes, and UnsupportedForOthers for other programs.
	Unsupported          map[nemesis.Kind]string `json:"unsupported,omitempty"`
	UnsupportedForOthers map[nemesis.Kind]string `json:"unsupported_for_other_programs,omitempty"`
}

func doctorCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "doctor",
		Short:   "Show which runtimes and faults work on this machine, and how to mend the rest",
		Example: "  mutiny doctor\n  mutiny doctor --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			all := []diagnosis{
				diagnose(ctx, harness.Docker, docker.Available, docker.Unsupported),
				diagnose(ctx, harness.Local, local.Available, local.Unsupported),
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if !asJSON {
				return printDiagnoses(cmd.OutOrStdout(), all)
			}
			for _, d := range all {
				if err := printJSON(cmd.OutOrStdout(), d); err != nil {
					return err
				}
			}
			return nil
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each live runtime")
	return command
}

// agentFaults are the kinds that runtimes apply, rather than systems.
func agentFaults() (kinds []nemesis.Kind) {
	for _, definition := range nemesis.Kinds() {
		kinds = append(kinds, definition.Kind)
	}
	return kinds
}

func diagnose(
	ctx context.Context, runtime string,
	available func(context.Context) error,
	unsupported func(context.Context, cluster.Spec) map[nemesis.Kind]string,
) diagnosis {
	if err := available(ctx); err != nil {
		return diagnosis{Runtime: runtime, Problem: err.Error()}
	}
	running := func(program string) cluster.Spec {
		role := &cluster.Role{Command: func(cluster.Member, []cluster.Member) []string { return []string{program} }}
		return cluster.Spec{Nodes: []cluster.NodeSpec{{Role: role}}, Faults: agentFaults()}
	}
	return diagnosis{
		Runtime: runtime, Works: true,
		Unsupported:          unsupported(ctx, running(cluster.Self)),
		UnsupportedForOthers: unsupported(ctx, running("any-other-program")),
	}
}

func printDiagnoses(w io.Writer, all []diagnosis) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	var notes []string
	heading, works := "", "runs"
	for _, d := range all {
		heading += "\t" + d.Runtime
		if d.Works {
			works += "\tyes"
			continue
		}
		works += "\tno"
		notes = append(notes, d.Runtime+": "+d.Problem)
	}
	fmt.Fprintf(table, "%s\n%s\n", heading, works)
	for _, kind := range agentFaults() {
		row := string(kind)
		for _, d := range all {
			cell, cause := d.judge(kind)
			row += "\t" + cell
			if cause != "" {
				notes = append(notes, fmt.Sprintf("%s on %s: %s", kind, d.Runtime, cause))
			}
		}
		fmt.Fprintln(table, row)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	notes = append(notes, "The sim runtime needs nothing of the machine.")
	_, err := fmt.Fprintf(w, "\n%s\n", results.Printable(strings.Join(notes, "\n")))
	return err
}

func (d diagnosis) judge(kind nemesis.Kind) (cell, cause string) {
	switch {
	case !d.Works:
		return "-", ""
	case d.Unsupported[kind] != "":
		return "no", d.Unsupported[kind]
	case d.UnsupportedForOthers[kind] != "":
		return "built-in nodes only", d.UnsupportedForOthers[kind]
	}
	return "yes", ""
}
