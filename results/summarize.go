package results

import (
	"math"
	"time"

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

// window is a fault from its opening to its repair.
type window struct {
	*history.Fault
	start, end time.Duration
	verified   bool
}

// faultWindows lists the faults that were applied. One that was never repaired lasts to the end of the history.
func faultWindows(h *history.History) []window {
	var windows []window
	end := lastTime(h)
	byID := map[int]int{}
	for _, note := range h.Notes {
		if note.Fault == nil {
			continue
		}
		i, opened := byID[note.Fault.ID]
		switch {
		case note.Kind == history.FaultOpened:
			byID[note.Fault.ID] = len(windows)
			windows = append(windows, window{Fault: note.Fault, start: note.Time, end: end})
		case !opened:
		case note.Kind == history.FaultVerified:
			windows[i].verified = true
		case note.Kind == history.FaultFailed:
			windows[i].verified = false
		case note.Kind == history.FaultClosed:
			windows[i].end = note.Time
		case note.Kind == history.FaultSkipped:
			// The system refused it after it was ordered.
			windows[i].Fault = nil
		}
	}
	applied := windows[:0]
	for _, w := range windows {
		if w.Fault != nil {
			applied = append(applied, w)
		}
	}
	return applied
}

// reign is one node's time as leader, as its own status told it.
type reign struct {
	node       int
	term       uint64
	start, end time.Duration
}

// reigns lists the reigns in order of their starts.
func reigns(h *history.History) []reign {
	var all []reign
	ongoing := map[int]int{}
	lastTerm := map[int]uint64{}
	for _, note := range h.Notes {
		if note.Kind != history.StatusChanged || note.Status == nil {
			continue
		}
		leads, term := note.Status.Role == history.Leader, note.Status.Term
		if i, ok := ongoing[note.Node]; ok && (!leads || all[i].term != term) {
			all[i].end = note.Time
			delete(ongoing, note.Node)
		}
		if _, ok := ongoing[note.Node]; ok || !leads {
			continue
		}
		// A leader may claim its old term again, as after a pause. Without terms, only a change of node shows.
		if term != 0 && lastTerm[note.Node] == term || term == 0 && len(all) > 0 && all[len(all)-1].node == note.Node {
			continue
		}
		ongoing[note.Node], lastTerm[note.Node] = len(all), term
		all = append(all, reign{note.Node, term, note.Time, math.MaxInt64})
	}
	return all
}

func lastTime(h *history.History) time.Duration {
	var last time.Duration
	for i := range h.Ops {
		last = max(last, h.Ops[i].Start, h.Ops[i].End)
	}
	for i := range h.Notes {
		last = max(last, h.Notes[i].Time)
	}
	return last
}
