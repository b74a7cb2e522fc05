package results

import (
	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/checkers/history"
)

// Summarize fills in all of a Result that a history and its check tell. That
// leaves Runtime, Seed, Bug, Dir, Command and Seconds to the caller.
func Summarize(h *history.History, report checkers.Report) Result {
	result := Result{
		Version:       FormatVersion,
		Verdict:       report.Verdict(),
		Reasons:       report.Reasons,
		Remarks:       report.Remarks,
		System:        h.Header.System,
		CutShort:      h.Header.System != "" && h.Phase(history.Finished) == nil,
		Nodes:         []string{},
		Faults:        []Fault{},
		Skipped:       []Skip{},
		LeaderChanges: max(0, len(reigns(h))-1),
		Findings:      append([]checkers.Finding{}, report.Findings...),
		HistoryHash:   h.Hash(),
	}
	for _, node := range h.Header.Nodes {
		result.Nodes = append(result.Nodes, node.Name)
	}
	for i := range h.Ops {
		result.Ops.count(h.Ops[i].Outcome)
	}
	for _, w := range faultWindows(h) {
		result.Faults = append(result.Faults, Fault{
			Kind: w.Kind, Summary: w.Summary, Start: w.start.Seconds(), End: w.end.Seconds(), Verified: w.verified,
		})
	}
	for _, note := range h.Notes {
		if note.Kind == history.FaultSkipped && note.Fault != nil {
			result.Skipped = append(result.Skipped, Skip{Kind: note.Fault.Kind, Reason: note.Text})
		}
	}
	for i := range result.Findings {
		if result.Findings[i].Ops == nil {
			result.Findings[i].Ops = []history.Op{}
		}
	}
	return result
}

func (t *Tally) count(outcome history.Outcome) {
	switch outcome {
	case history.OK:
		t.OK++
	case history.Fail:
		t.Fail++
	case history.Info:
		t.Info++
	}
}

func (t Tally) total() int { return t.OK + t.Fail + t.Info }
