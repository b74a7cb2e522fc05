package audit

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/checkers/history"
)

// progressFindings reports the first stretch in which the system owed service or agreement and gave none.
func progressFindings(h *history.History) []checkers.Finding {
	bound := h.Header.Promises.Recovery
	if bound == 0 {
		return nil
	}
	for _, s := range stretches(h, bound) {
		owed := s.duty(&h.Header)
		if len(owed.nodes) == 0 {
			continue
		}
		if owed.agree {
			if finding := disagreement(h, &s, owed.nodes); finding != nil {
				return []checkers.Finding{*finding}
			}
		}
		if finding := churn(h, &s); finding != nil {
			return []checkers.Finding{*finding}
		}
		if finding := outage(h, &s, owed); finding != nil {
			return []checkers.Finding{*finding}
		}
	}
	return nil
}

// Overdue reports whether the history so far already shows a lack of progress.
func Overdue(h *history.History) bool { return progressFindings(h) != nil }

// service is a class of operations of which some must succeed. Reads stand
// apart, for a system can serve those and still refuse every write.
type service struct {
	workload uint8
	reads    bool
	// keyRange is the place of the operations' keys among the system's ranges.
	keyRange int
}

func serviceOf(op *history.Op) service {
	return service{workload: op.Workload, reads: op.Reads()}
}

func rangedServiceOf(op *history.Op, ranges []string) service {
	s := serviceOf(op)
	s.keyRange = sort.Search(len(ranges), func(i int) bool { return ranges[i] > op.Key })
	return s
}

// minRefusals is how many operations must fail past the bound before that counts as an outage.
const minRefusals = 3

// outage finds a service that kept failing, with no success between, later than the system's bound allows.
func outage(h *history.History, s *stretch, owed duty) *checkers.Finding {
	type wait struct {
		since   time.Duration
		refused []history.Op
		// idle says that a range has not been asked in vain since it last served.
		idle bool
	}
	bound, ranges := h.Header.Promises.Recovery, h.Header.Promises.Ranges
	waits := map[service]*wait{}
	for i := firstOpFrom(h, s.from); i < len(h.Ops) && h.Ops[i].Start < s.to; i++ {
		op := &h.Ops[i]
		class := rangedServiceOf(op, ranges)
		w := waits[class]
		if w == nil {
			w = &wait{since: s.from, idle: len(ranges) > 0}
			waits[class] = w
		}
		if op.Outcome == history.OK {
			w.since, w.refused, w.idle = max(w.since, op.End), nil, len(ranges) > 0
			continue
		}
		if w.idle && slices.Contains(owed.nodes, int(op.Node)) {
			w.since, w.idle = max(w.since, op.Start), false
		}
		if op.Start-w.since <= bound || op.Return == history.Never || op.ClientFailed() || op.End > s.to ||
			rightlyRefused(op) || !slices.Contains(owed.nodes, int(op.Node)) {
			continue
		}
		w.refused = append(w.refused, *op)
		if len(w.refused) < minRefusals || op.F == history.Lead && !everyLeaderRefused(h, s, w.refused) ||
			owed.shared && !allAsked(owed.nodes, w.refused) {
			continue
		}
		what := op.F
		if class.keyRange > 0 {
			what += fmt.Sprintf(" in the range of keys from %q", ranges[class.keyRange-1])
		}
		return &checkers.Finding{
			Check: checkers.Progress, At: int64(w.since + bound), Timed: true, Ops: w.refused[len(w.refused)-minRefusals:],
			Summary: fmt.Sprintf("no %s succeeded from %.2f s to %.2f s, %s; the system promises to serve again within %v",
				what, w.since.Seconds(), op.End.Seconds(), s.conditions(), bound),
		}
	}
	return nil
}

func allAsked(nodes []int, ops []history.Op) bool {
	return !slices.ContainsFunc(nodes, func(id int) bool {
		return !slices.ContainsFunc(ops, func(op history.Op) bool { return int(op.Node) == id })
	})
}

// everyLeaderRefused reports whether each node that clients ask to lead has
// refused twice, since all but one of them rightly refuse at any time.
func everyLeaderRefused(h *history.History, s *stretch, refused []history.Op) bool {
	last := refused[len(refused)-1]
	asked := map[int16]int{}
	for i := firstOpFrom(h, refused[0].Start); i < len(h.Ops) && h.Ops[i].Call <= last.Call; i++ {
		if op := &h.Ops[i]; op.Workload == last.Workload && op.Key == last.Key && op.End <= s.to {
			asked[op.Node]++
		}
	}
	role := h.Header.Nodes[last.Node-1].Role
	for i, node := range h.Header.Nodes {
		if node.Role == role && asked[int16(i+1)] < 2 {
			return false
		}
	}
	return true
}

func firstOpFrom(h *history.History, start time.Duration) int {
	return sort.Search(len(h.Ops), func(i int) bool { return h.Ops[i].Start >= start })
}

// Agreed reports whether, by the history so far, all nodes agree on a leader, or need not.
func Agreed(h *history.History) bool { return agreedAt(h, len(h.Notes)) }

func agreedAt(h *history.History, end int) bool {
	if h.Header.Promises.Elects == "" {
		return true
	}
	var alive []int
	for id := 1; id <= len(h.Header.Nodes); id++ {
		if !slices.ContainsFunc(h.Notes[:end], func(n history.Note) bool { return n.Kind == history.NodeDied && n.Node == id }) {
			alive = append(alive, id)
		}
	}
	return agreed(statusesAt(h, end), alive, h.Header.Promises.Elects)
}

// Recovered reports whether, since it was healed and before the final reads,
// the cluster has agreed on a leader and given every service that it gave before.
func Recovered(h *history.History) bool {
	healed := h.Phase(history.Recovering)
	if healed == nil {
		return false
	}
	end, now := len(h.Notes), healed.Time
	if len(h.Ops) > 0 {
		now = h.Ops[len(h.Ops)-1].Start
	}
	if final := h.Phase(history.FinalReads); final != nil {
		end = sort.Search(end, func(i int) bool { return h.Notes[i].Index >= final.Index })
		// The wait ended on what was known when the last operation before it began.
		if before := sort.Search(len(h.Ops), func(i int) bool { return h.Ops[i].Call > final.Index }); before > 0 {
			now = h.Ops[before-1].Start
		}
	}
	if !agreedAt(h, end) {
		return false
	}
	var owed []service
	for i := range h.Ops {
		op := &h.Ops[i]
		if op.Outcome != history.OK {
			continue
		}
		at := slices.Index(owed, serviceOf(op))
		if op.Call < healed.Index && at < 0 {
			owed = append(owed, serviceOf(op))
		} else if op.Call > healed.Index && at >= 0 {
			owed = slices.Delete(owed, at, at+1)
		}
	}
	return len(owed) == 0 && !rangeWaits(h, healed.Time, now)
}

// rangeWaits reports whether some range of keys was asked in vain of late, and has not served since healing.
func rangeWaits(h *history.History, healed, now time.Duration) bool {
	promises := h.Header.Promises
	if len(promises.Ranges) == 0 {
		return false
	}
	recent := now - promises.Recovery/2
	asked, served := map[service]bool{}, map[service]bool{}
	for i := firstOpFrom(h, min(healed, recent)); i < len(h.Ops) && h.Ops[i].Start < now; i++ {
		switch op := &h.Ops[i]; {
		case op.Outcome == history.OK && op.Start >= healed:
			served[rangedServiceOf(op, promises.Ranges)] = true
		case op.Outcome != history.OK && op.Start >= recent && !rightlyRefused(op):
			asked[rangedServiceOf(op, promises.Ranges)] = true
		}
	}
	maps.DeleteFunc(asked, func(s service, _ bool) bool { return served[s] })
	return len(asked) > 0
}

// rightlyRefused reports whether an operation failed in a way that a healthy system may fail it.
func rightlyRefused(op *history.Op) bool {
	return op.Outcome == history.Fail && (op.F == history.CAS || op.F == history.Acquire || op.F == history.Release)
}
