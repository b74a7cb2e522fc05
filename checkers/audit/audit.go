// Package audit judges a whole run from its history: the operations by their
// models, and the notes for progress, node health and the worth of the run itself.
package audit

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/checkers/history"
)

// Check gives the verdict on a run. Findings about safety come first.
func Check(ctx context.Context, h *history.History, options checkers.Options) checkers.Report {
	report := checkers.Check(ctx, h, options)
	stuck := progressFindings(h)
	report.Findings = slices.Concat(report.Findings, nodeFindings(h), stuck)
	report.Reasons = slices.Concat(report.Reasons, failedProbes(h), idleOperations(h))
	if stuck == nil {
		report.Reasons = append(report.Reasons, unprovenRecovery(h)...)
	}
	report.Reasons = append(report.Reasons, unreadKeys(h)...)

	kept := report.Findings[:0]
	for _, finding := range report.Findings {
		if stall := stallBehind(h, finding); stall != nil {
			report.Reasons = append(report.Reasons, fmt.Sprintf(
				"the machine stood still for %v by %.2f s, longer than the %v that the system bears, so this proves nothing: %s",
				stall.Length.Round(time.Millisecond), stall.Time.Seconds(), h.Header.Promises.MaxStall, finding.Summary))
			continue
		}
		kept = append(kept, finding)
	}
	report.Findings = kept
	return report
}

// dataChecks are those that judge what a system stores.
var dataChecks = []string{checkers.Linearizable, checkers.SetCheck, checkers.CounterCheck, checkers.AsOfCheck}

// stallBehind returns a stall of the machine that could explain a finding that rests on timing.
func stallBehind(h *history.History, finding checkers.Finding) *history.Note {
	promises := h.Header.Promises
	lostData := promises.Timed && slices.Contains(dataChecks, finding.Check)
	if !finding.Timed && !lostData {
		return nil
	}
	first, last := time.Duration(finding.At), time.Duration(finding.At)
	for _, op := range finding.Ops {
		first, last = min(first, op.Start), max(last, op.End)
	}
	if lostData {
		first = 0 // The loss may lie long before the read that shows it.
	}
	// lost is the time up to counted in which some agent was stalled.
	var lost, counted time.Duration
	for i := range h.Notes {
		// The system is over an earlier stall within its recovery time.
		note := &h.Notes[i]
		if note.Kind != history.Stalled || note.Time < first-promises.Recovery || note.Time-note.Length > last {
			continue
		}
		if note.Length > promises.MaxStall {
			return note
		}
		// Where an idle agent waits this much for a core, a node that has to start or catch up waits many times longer.
		lost, counted = lost+min(note.Length, note.Time-counted), note.Time
		if finding.Check == checkers.Progress && lost > max(promises.MaxStall, promises.Recovery/10) {
			return &history.Note{Time: note.Time, Length: lost}
		}
	}
	return nil
}

func nodeName(h *history.History, id int) string {
	if id < 1 || id > len(h.Header.Nodes) {
		return "a node"
	}
	return h.Header.Nodes[id-1].Name
}
