package results

import (
	"slices"
	"time"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nemesis"
)

// timeline is the data behind a page's scripts. web/data.js names the columns of its rows.
type timeline struct {
	From float64 `json:"from"`
	To   float64 `json:"to"`
	// Untimed says that the history has no times, so that these count its events.
	Untimed bool           `json:"untimed"`
	Nodes   []history.Node `json:"nodes"`
	// Exclusive says that two leaders are wrong even in different terms.
	Exclusive bool      `json:"exclusive"`
	Focus     []float64 `json:"focus"`
	Findings  []marker  `json:"findings"`
	Phases    []marker  `json:"phases"`

	Faults   excerpt     `json:"faults"`
	Roles    excerpt     `json:"roles"`
	States   excerpt     `json:"states"`
	Ops      excerpt     `json:"ops"`
	Logs     excerpt     `json:"logs"`
	Messages excerpt     `json:"messages"`
	Traffic  traffic     `json:"traffic"`
	Clocks   [][]float64 `json:"clocks"`
}

// marker is a named time. For a finding, From is when its evidence begins and Cause is the moment most worth a look.
type marker struct {
	Name  string  `json:"name"`
	From  float64 `json:"from"`
	At    float64 `json:"at"`
	Cause float64 `json:"cause"`
}

func (f Folder) timeline(findings []checkers.Finding, h *history.History, trace *Trace) timeline {
	t := timeline{Untimed: untimed(h.Ops), Exclusive: h.Header.Promises.Exclusive, Findings: []marker{}, Phases: []marker{}}
	if t.Untimed {
		findings = slices.Clone(findings)
		for i := range findings {
			if ops := timedByOrder(h, findings[i].Ops); len(ops) > 0 {
				findings[i].Ops, findings[i].At = ops, int64(ops[len(ops)-1].End)
			}
		}
		h = &history.History{Header: h.Header, Ops: timedByOrder(h, h.Ops)}
	}
	from := firstTime(h)
	to := max(lastTime(h), from+time.Millisecond)
	t.From, t.To = inSeconds(from), inSeconds(to)

	near := focusOn(findings, from)
	proves := map[int32]bool{}
	for _, finding := range findings {
		start, _ := findingSpan(finding)
		cause := time.Duration(finding.At)
		if finding.Check == checkers.SetCheck && len(finding.Ops) > 0 {
			// A lost add shows only in the final read, long after it was lost.
			cause = max(finding.Ops[0].Start, finding.Ops[0].End)
		}
		t.Findings = append(t.Findings, marker{OneLine(finding.Check), inSeconds(start), inSeconds(time.Duration(finding.At)), inSeconds(cause)})
		for _, op := range lastOps(finding.Ops) {
			proves[op.Call] = true
		}
	}
	for _, at := range near {
		t.Focus = append(t.Focus, inSeconds(at))
	}
	t.Nodes = []history.Node{}
	for _, node := range h.Header.Nodes {
		t.Nodes = append(t.Nodes, history.Node{Name: shortText(node.Name), Role: shortText(node.Role)})
	}
	for _, note := range h.Notes {
		if note.Kind == history.PhaseBegan {
			t.Phases = append(t.Phases, marker{Name: shortText(note.Text), At: inSeconds(note.Time)})
		}
	}

	stamped := slices.ContainsFunc(findings, restsOnStamps)
	windows := faultWindows(h)
	t.Faults = excerptOf(near, faultsBudget, windows, func(w *window) (_, _ time.Duration) { return w.start, w.end }, faultRow)
	t.Ops = excerptOf(near, opsBudget, h.Ops,
		func(op *history.Op) (_, _ time.Duration) { return op.Start, max(op.Start, op.End) },
		func(op *history.Op) any { return opRow(op, proves[op.Call], stamped) })
	t.Logs = f.logExcerpt(h, near, findings)
	t.addStates(h, trace, near)
	t.Traffic = measureTraffic(h.Ops, from, to)
	t.Clocks = clockOffsets(windows, len(h.Header.Nodes), from, to)
	return t
}

func shortText(text string) string { return OneLine(clip(text, shownChars)) }

func untimed(ops []history.Op) bool {
	return len(ops) > 0 && !slices.ContainsFunc(ops, func(op history.Op) bool { return op.Start != 0 || op.End != 0 })
}

// eventNumbers numbers the events of a history without times by their lines, as
// findings do. Where events share lines, only their order tells them apart.
func eventNumbers(h *history.History) func(position int32) int {
	if n := len(h.Ops); n > 0 && h.Line(h.Ops[n-1].Call)-h.Line(0) >= int(h.Ops[n-1].Call) {
		return h.Line
	}
	return func(position int32) int { return int(position) }
}

// timedByOrder returns copies of ops in which each event's number is its time in seconds.
func timedByOrder(h *history.History, ops []history.Op) []history.Op {
	ops, number := slices.Clone(ops), eventNumbers(h)
	for i := range ops {
		ops[i].Start = time.Duration(number(ops[i].Call)) * time.Second
		if ops[i].Return != history.Never {
			ops[i].End = time.Duration(number(ops[i].Return)) * time.Second
		}
	}
	return ops
}

func opRow(op *history.Op, proves, stamped bool) any {
	var end any
	if op.Return != history.Never {
		end = inSeconds(op.End)
	}
	row := []any{inSeconds(op.Start), end, op.Process, op.Node, op.Outcome, OneLine(opText(*op, stamped))}
	if proves {
		row = append(row, true)
	}
	return row
}

func faultRow(w *window) any {
	return []any{
		inSeconds(w.start), inSeconds(w.end), shortText(w.Kind), effectOf(w.Kind), OneLine(clip(w.Summary, 4*shownChars)),
		append([]int{}, w.Nodes...), append([][2]int{}, w.Links...), inSeconds(w.Period),
	}
}

// effectOf asks the nemesis what a kind of fault does to the nodes or links that it hits.
func effectOf(kind string) string {
	state := nemesis.Fold(2, []*nemesis.Fault{{
		Window: nemesis.Window{Kind: nemesis.Kind(kind), Amount: 0.5},
		Record: &history.Fault{Nodes: []int{1}, Links: [][2]int{{1, 2}}},
	}})
	switch node, link := state.Node(1), state.Link(1, 2); {
	case node.Down:
		return "down"
	case node.Paused:
		return "paused"
	case link.Cut:
		return "cut"
	case *link != nemesis.LinkState{}:
		return "degraded"
	}
	return ""
}

// addStates fills in the changes of role, which lanes need for the whole run,
// and the finer states and messages, which playback needs near the focus.
func (t *timeline) addStates(h *history.History, trace *Trace, near focus) {
	var roles, states, messages []traceEvent
	latest := map[int]history.Status{}
	for _, note := range h.Notes {
		if note.Kind != history.StatusChanged || note.Status == nil {
			continue
		}
		event := traceEvent{at: note.Time, node: note.Node, state: nodeState{Status: *note.Status}}
		was, now := latest[note.Node], *note.Status
		latest[note.Node] = now
		if was.Role != now.Role || was.Term != now.Term || was.Leader != now.Leader {
			roles = append(roles, event)
		} else if trace == nil || !trace.covers(note.Time) {
			states = append(states, event)
		}
	}
	if trace != nil {
		for _, event := range trace.events {
			if event.peer == 0 {
				states = append(states, event)
			} else {
				messages = append(messages, event)
			}
		}
	}
	at := func(e *traceEvent) (_, _ time.Duration) { return e.at, e.at }
	t.Roles = excerptOf(near, rolesBudget, roles, at, stateRow)
	t.States = excerptOf(near, statesBudget, states, at, stateRow)
	t.Messages = excerptOf(near, messagesBudget, messages, at, func(e *traceEvent) any {
		row := []any{inSeconds(e.at), inSeconds(e.arrived), e.node, e.peer, OneLine(e.label)}
		if e.dropped {
			row = append(row, true)
		}
		return row
	})
	if trace != nil {
		t.Messages.within(trace.reach)
	}
}

func stateRow(e *traceEvent) any {
	s := e.state
	row := []any{inSeconds(e.at), e.node, shortText(s.Role), s.Term, s.Leader, s.Commit, s.Last}
	if e.terms != nil {
		row = append(row, e.terms)
	}
	return row
}
