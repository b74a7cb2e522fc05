package results

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/checkers/history"
)

// What the terminal and the page both show of a finding.

// lastOps returns the operations that there is room for. The contradiction is at the end, so that is what stays.
func lastOps(ops []history.Op) []history.Op { return ops[max(0, len(ops)-shownOps):] }

// faultsAround returns the faults that were open during a finding, and how many
// more there were. Those that stay are the closest to one of its operations.
func (r Result) faultsAround(finding checkers.Finding) (faults []Fault, more int) {
	from, to := findingSpan(finding)
	for _, fault := range r.Faults {
		if fault.Start <= to.Seconds() && fault.End >= from.Seconds() {
			faults = append(faults, fault)
		}
	}
	distance := func(fault Fault) float64 {
		nearest := math.Inf(1)
		for _, op := range lastOps(finding.Ops) {
			nearest = min(nearest, max(0, fault.Start-op.End.Seconds(), op.Start.Seconds()-fault.End))
		}
		return nearest
	}
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Compare(distance(a), distance(b)) })
	more = max(0, len(faults)-shownFaults)
	faults = faults[:len(faults)-more]
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Compare(a.Start, b.Start) })
	return faults, more
}

// findingSpan is the stretch of time that a finding's evidence covers.
func findingSpan(finding checkers.Finding) (from, to time.Duration) {
	from, to = time.Duration(finding.At), time.Duration(finding.At)
	for _, op := range finding.Ops {
		from, to = min(from, op.Start), max(to, op.Start)
	}
	return from, to
}

func (r Result) nodeName(id int) string {
	switch {
	case id <= 0:
		return "-"
	case id <= len(r.Nodes):
		return r.Nodes[id-1]
	}
	return fmt.Sprintf("n%d", id)
}

// restsOnStamps reports whether the timestamps that writes return bear on a finding. Elsewhere they only distract.
func restsOnStamps(finding checkers.Finding) bool { return finding.Check == checkers.AsOfCheck }

// opText says what an operation asked and what came of it.
func opText(op history.Op, stamped bool) string {
	if !stamped && slices.Contains([]string{history.Write, history.CAS, history.Append, history.Add, history.Increment}, op.F) {
		op.Result = history.Null
	}
	switch {
	case op.F == history.Lead && op.Outcome == history.OK:
		return "acts as leader, reign " + op.Result.Brief()
	case op.Error != "":
		return op.Brief() + " (" + clip(op.Error, shownChars) + ")"
	}
	return op.Brief()
}
