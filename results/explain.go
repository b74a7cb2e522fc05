package results

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/checkers/history"
)

// What a terminal shows of a result. result.json has it all.
const (
	shownFindings = 3
	shownReasons  = 5
	shownOps      = 12
	shownFaults   = 6
	shownChars    = 60
)

// Explain writes what went wrong in plain words, the operations that show it,
// the run's folder and the command that repeats it. It leaves the one-line
// verdict to the caller; see Headline.
func Explain(w io.Writer, result Result) {
	if result.Expect != "" && result.Outcome() == checkers.Invalid {
		fmt.Fprintf(w, "\nThe %s check was expected to find something, and did not.\n", OneLine(result.Expect))
	}
	for _, finding := range result.someFindings(shownFindings) {
		explainFinding(w, result, finding)
	}
	if more := len(result.Findings) - shownFindings; more > 0 {
		fmt.Fprintf(w, "\nAnd %s.\n", Plural(more, "more finding"))
	}
	for _, reason := range result.Reasons[:min(len(result.Reasons), shownReasons)] {
		fmt.Fprintf(w, "\nNot judged: %s\n  %s\n", OneLine(reason), adviceFor(reason))
	}
	if more := len(result.Reasons) - shownReasons; more > 0 {
		fmt.Fprintf(w, "\nAnd %s.\n", Plural(more, "more reason"))
	}
	for _, remark := range result.Remarks {
		fmt.Fprintf(w, "\n%s\n", OneLine(remark))
	}
	if result.Dir != "" || result.Command != "" {
		fmt.Fprintln(w)
	}
	if result.Dir != "" {
		fmt.Fprintf(w, "Folder: %s\nReport: %s\n", OneLine(result.Dir), OneLine(filepath.Join(result.Dir, ReportFile)))
	}
	if result.Command != "" {
		fmt.Fprintf(w, "Repeat: %s\n", OneLine(result.Command))
	}
}

// Headline sums up what a run did in one line, without its verdict.
func Headline(result Result) string {
	line := fmt.Sprintf("%s: %d ok, %d failed, %d unknown; %s", result.title(), result.Ops.OK, result.Ops.Fail,
		result.Ops.Info, Plural(len(result.Faults), "fault"))
	// A count of 0 may only mean that the system does not say who leads.
	if result.LeaderChanges > 0 {
		line += ", " + Plural(result.LeaderChanges, "leader change")
	}
	if result.CutShort {
		line += "; cut short"
	}
	return OneLine(line)
}

func explainFinding(w io.Writer, result Result, finding checkers.Finding) {
	fmt.Fprintf(w, "\n%s: %s\n", OneLine(finding.Check), OneLine(finding.Summary))
	if len(finding.Ops) > 0 {
		fmt.Fprintln(w)
		explainOps(w, result, finding)
	}
	if finding.Detail != "" {
		fmt.Fprintln(w)
		for line := range strings.SplitSeq(strings.TrimRight(finding.Detail, "\n"), "\n") {
			fmt.Fprintln(w, "  |", Printable(line))
		}
	}
	faults, _ := result.faultsAround(finding)
	if len(faults) > 0 {
		fmt.Fprintln(w, "\n  Faults at the time:")
	}
	for _, fault := range faults {
		fmt.Fprintf(w, "    %.3fs to %.3fs  %s\n", fault.Start, fault.End, OneLine(fault.Summary))
	}
}

func explainOps(w io.Writer, result Result, finding checkers.Finding) {
	ops := finding.Ops
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "  from\tto\tclient\tasked first\toperation")
	timed := !untimed(ops)
	when := func(t time.Duration, event int32) string {
		switch {
		case event == history.Never:
			return "never"
		case timed:
			return fmt.Sprintf("%.4fs", t.Seconds())
		}
		return fmt.Sprintf("#%d", event)
	}
	if hidden := len(ops) - len(lastOps(ops)); hidden > 0 {
		fmt.Fprintf(table, "  …\t\t\t\t%d earlier\n", hidden)
	}
	for _, op := range lastOps(ops) {
		fmt.Fprintf(table, "  %s\t%s\t%d\t%s\t%s\n", when(op.Start, op.Call), when(op.End, op.Return), op.Process,
			OneLine(result.nodeName(int(op.Node))), OneLine(opText(op, restsOnStamps(finding))))
	}
	table.Flush()
}
