package results

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
)

// This file finds the spans of time in a history: its faults, its reigns, and the whole.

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

func firstTime(h *history.History) time.Duration {
	if len(h.Header.Nodes) > 0 || len(h.Ops) == 0 {
		return 0
	}
	return slices.MinFunc(h.Ops, func(a, b history.Op) int { return cmp.Compare(a.Start, b.Start) }).Start
}
