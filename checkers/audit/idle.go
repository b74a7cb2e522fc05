package audit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mutiny/mutiny/checkers/history"
)

// fairTries is how often an operation must fail under faults for its success before them not to count.
const fairTries = 20

// Exercised reports whether, by the history so far, each kind of operation has succeeded while faults were injected.
func Exercised(h *history.History) bool { return idleOperations(h) == nil }

// idleOperations names each kind of operation that never succeeded under
// faults. A system that refuses all writes would pass every other check.
func idleOperations(h *history.History) []string {
	if h.Phase(history.Working) == nil {
		return []string{"the run ended before any work was done"}
	}
	var reasons []string
	for i, tallies := range tallyWork(h) {
		workload := h.Header.Workloads[i].Name
		if len(tallies) == 0 {
			reasons = append(reasons, fmt.Sprintf("the %s workload got no turn; run for longer or raise the rate", workload))
		}
		for _, t := range tallies {
			if doubt := t.doubt(workload); doubt != "" {
				reasons = append(reasons, doubt)
			}
		}
	}
	return reasons
}

// tally sums up one kind of operation in one workload.
type tally struct {
	f         string
	tried, ok int
	// triedLate and okLate count only from the first fault.
	triedLate, okLate int
	lastError         string
	// botched counts failures of the client, and firstBotch is the one that the others may follow from.
	botched    int
	firstBotch string
}

// tallyWork returns each workload's tallies, up to the healing.
func tallyWork(h *history.History) [][]tally {
	firstFault, end := int32(0), int32(history.Never)
	if opened := firstNote(h, history.FaultOpened); opened != nil {
		firstFault = opened.Index
	}
	if healed := h.Phase(history.Recovering); healed != nil {
		end = healed.Index
	}
	workloads := make([][]tally, len(h.Header.Workloads))
	for i := range h.Ops {
		op := &h.Ops[i]
		if op.Call > end || int(op.Workload) >= len(workloads) {
			continue
		}
		tallies := &workloads[op.Workload]
		at := slices.IndexFunc(*tallies, func(t tally) bool { return t.f == op.F })
		if at < 0 {
			at, *tallies = len(*tallies), append(*tallies, tally{f: op.F})
		}
		(*tallies)[at].add(op, op.Call > firstFault)
	}
	return workloads
}

func (t *tally) add(op *history.Op, late bool) {
	if t.tried++; late {
		t.triedLate++
	}
	if op.Outcome == history.OK {
		if t.ok++; late {
			t.okLate++
		}
		return
	}
	if t.lastError = cmp.Or(op.Error, t.lastError); op.ClientFailed() {
		t.botched, t.firstBotch = t.botched+1, cmp.Or(t.firstBotch, op.Error)
	}
}

// doubt says why the operation proves nothing, if that is so.
func (t *tally) doubt(workload string) string {
	if t.botched > t.ok {
		return fmt.Sprintf("the client failed in %d of %d tries to %s in the %s workload, and only %d succeeded (first error: %s)",
			t.botched, t.tried, t.f, workload, t.ok, t.firstBotch)
	}
	if t.okLate > 0 || t.ok > 0 && t.triedLate < fairTries {
		return ""
	}
	doubt := fmt.Sprintf("no %s of the %s workload succeeded while faults were injected, of %d tried", t.f, workload, t.tried)
	if t.lastError != "" {
		doubt += " (last error: " + t.lastError + ")"
	}
	return doubt
}
