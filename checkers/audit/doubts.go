package audit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mutiny/mutiny/checkers/history"
)

// failedProbes names the first fault that did not take effect: the run did not test what it claims.
func failedProbes(h *history.History) []string {
	for i := range h.Notes {
		if note := &h.Notes[i]; note.Kind == history.FaultFailed && note.Fault != nil {
			return []string{fmt.Sprintf("the fault %q failed its probe at %.2f s: %s", note.Fault.Summary, note.Time.Seconds(), note.Text)}
		}
	}
	if skipped := firstNote(h, history.FaultSkipped); skipped != nil && firstNote(h, history.FaultOpened) == nil {
		return []string{"no planned fault could be applied: " + skipped.Text}
	}
	return nil
}

func firstNote(h *history.History, kind history.NoteKind) *history.Note {
	if at := slices.IndexFunc(h.Notes, func(n history.Note) bool { return n.Kind == kind }); at >= 0 {
		return &h.Notes[at]
	}
	return nil
}

// unreadKeys names a key that could not be read back at the end, where a lost write would have shown.
func unreadKeys(h *history.History) []string {
	final := h.Phase(history.FinalReads)
	if final == nil {
		return nil
	}
	type key struct {
		workload uint8
		name     string
	}
	reads := h.Ops[firstOpFrom(h, final.Time):]
	answered := map[key]bool{}
	for i := range reads {
		if op := &reads[i]; op.Outcome == history.OK {
			answered[key{op.Workload, op.Key}] = true
		}
	}
	for i := range reads {
		if op := &reads[i]; op.Call > final.Index && !answered[key{op.Workload, op.Key}] {
			return []string{fmt.Sprintf("key %q could not be read back after healing: %s", op.Key, cmp.Or(op.Error, "no answer came"))}
		}
	}
	return nil
}

// unprovenRecovery covers a run whose wait for recovery ran out with too little evidence for a finding.
func unprovenRecovery(h *history.History) []string {
	if h.Header.Promises.Recovery == 0 || h.Phase(history.FinalReads) == nil || Recovered(h) {
		return nil
	}
	return []string{"the cluster was not seen to recover after healing"}
}
