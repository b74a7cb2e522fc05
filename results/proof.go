package results

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/checkers/history"
)

// proof is the drawing of a finding. Its axis keeps the order of events but not
// their distances, for a proof often sets microseconds beside seconds. Positions are percentages.
type proof struct {
	Check, Summary, Detail string
	// Hidden and MoreFaults count what there was no room for.
	Hidden, MoreFaults int
	Ops, Faults        []bar
	Ticks              []tick
	// Barrier, if not 0, is the end of the last operation that finished before the contradicting one began.
	Barrier float64
	Untimed bool
}

type bar struct {
	Who, Text, Note string
	// Class is the outcome of an operation or "culprit", or the kind of a fault.
	Class       string
	Left, Width float64
	// Open marks an operation that may take effect at any later time.
	Open bool
}

type tick struct {
	Left  float64
	Label string
}

// edge is the start or end of a bar.
type edge struct {
	bar   *bar
	end   bool
	at    time.Duration
	event int32
}

func drawProof(result Result, finding checkers.Finding, number func(position int32) int) proof {
	const detailChars = 8000
	ops := lastOps(finding.Ops)
	faults, more := result.faultsAround(finding)
	p := proof{
		Check: OneLine(finding.Check), Summary: OneLine(clip(finding.Summary, 1000)), Detail: Printable(clip(finding.Detail, detailChars)),
		Hidden: len(finding.Ops) - len(ops), MoreFaults: more, Ops: make([]bar, len(ops)), Faults: make([]bar, len(faults)),
	}
	var edges []edge
	for i, op := range ops {
		b := &p.Ops[i]
		*b = bar{Who: result.asker(op), Text: OneLine(opText(op, restsOnStamps(finding))), Class: op.Outcome.String(), Open: op.Outcome == history.Info}
		if op.F == history.Lead && op.Outcome == history.OK {
			b.Text = shortText(result.nodeName(int(op.Node))) + " " + b.Text
		}
		if edges = append(edges, edge{b, false, op.Start, op.Call}); !b.Open {
			edges = append(edges, edge{b, true, op.End, op.Return})
		}
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.event, b.event) })
	for i, fault := range faults {
		p.Faults[i] = bar{Who: shortText(fault.Kind), Text: OneLine(clip(fault.Summary, 4*shownChars)), Class: fault.Kind}
		for side, seconds := range []float64{fault.Start, fault.End} {
			at := time.Duration(seconds * 1e9)
			place := sort.Search(len(edges), func(i int) bool { return edges[i].at > at })
			edges = slices.Insert(edges, place, edge{bar: &p.Faults[i], end: side == 1, at: at})
		}
	}
	p.Untimed = untimed(ops)
	p.layOut(edges, number)
	if len(ops) > 0 {
		p.markContradiction(finding.Check, ops)
	}
	return p
}

func (p *proof) layOut(edges []edge, number func(position int32) int) {
	const margin, mostTicks = 3.0, 14
	for i, e := range edges {
		x := margin + (100-2*margin)*float64(i)/float64(max(1, len(edges)-1))
		if e.end {
			e.bar.Width = x - e.bar.Left
		} else {
			e.bar.Left, e.bar.Width = x, 100-x
		}
		label := fmt.Sprintf("%.4f", e.at.Seconds())
		if p.Untimed {
			label = fmt.Sprintf("#%d", number(e.event))
		}
		if i%(1+(len(edges)-1)/mostTicks) == 0 {
			p.Ticks = append(p.Ticks, tick{x, label})
		}
	}
}

// markContradiction says how each operation bears on the last, which the checker found impossible.
func (p *proof) markContradiction(check string, ops []history.Op) {
	last := len(ops) - 1
	culprit := ops[last]
	p.Ops[last].Class, p.Ops[last].Note = "culprit", "cannot follow from the others"
	switch {
	case check == checkers.Progress:
		p.Ops[last].Note = "still not served"
		return
	case last == 0:
		p.Ops[last].Note = "nothing in the history explains this"
	}
	held, isList := culprit.Result.List()
	source, witness := -1, -1
	var lost []string
	for i, op := range ops[:last] {
		switch {
		case culprit.F == history.Read && op.F == history.Add && (isList || culprit.Result.IsNull()) && !slices.Contains(held, op.Value):
			p.Ops[i].Note, p.Ops[last].Note = "added, then lost", "lacks what was added before"
			lost = append(lost, op.Value.Brief())
		case op.F != history.Write && op.F != history.CAS:
		case culprit.F == history.Read && op.Value == culprit.Result, culprit.F == history.CAS && op.Value == culprit.Old:
			source, p.Ops[i].Note = i, "the value that ✗ saw"
		}
		if op.Outcome == history.OK && op.Return < culprit.Call && (witness < 0 || op.Return > ops[witness].Return) {
			witness = i
		}
	}
	if len(lost) > 0 {
		// A long list is cut in the middle, which would hide what it lacks.
		p.Ops[last].Text = OneLine(fmt.Sprintf("read %q → %s, without %s", clip(culprit.Key, shownChars), Plural(len(held), "element"), clip(strings.Join(lost, ", "), shownChars)))
	}
	if witness < 0 {
		return
	}
	switch before := ops[witness]; {
	case culprit.F == history.Lead && before.Node != culprit.Node:
		p.Ops[last].Note = "leads on, after another took over"
	case source >= 0 && ops[source].Outcome == history.OK && ops[source].Return < before.Call && before.Value != ops[source].Value &&
		(before.F == history.Write || before.F == history.CAS):
		p.Ops[last].Note = "saw a value that was gone by then"
	}
	b := &p.Ops[witness]
	p.Barrier = b.Left + b.Width
	if b.Note == "" {
		b.Note = "done before ✗ began"
		if gap := culprit.Start - ops[witness].End; gap > 0 {
			b.Note = "done " + brief(gap) + " before ✗ began"
		}
	}
}

func (r Result) asker(op history.Op) string {
	if op.Node == 0 {
		return fmt.Sprintf("client %d", op.Process)
	}
	return fmt.Sprintf("client %d via %s", op.Process, shortText(r.nodeName(int(op.Node))))
}
