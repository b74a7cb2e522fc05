package results

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nodes"
)

const (
	// traceKept is how many messages and states a long trace keeps at least. It is more than a page has room for.
	traceKept = 30_000
	// tracedEntries is how much of the end of a node's log a state describes.
	tracedEntries = 64
)

// Trace is what only a simulator can see: the messages between nodes, and each
// node after each step. It keeps a bounded part of a run: that nearest to the
// findings, or else to the start.
type Trace struct {
	near focus
	// reach is the distance from near within which nothing was left out.
	reach, now time.Duration
	events     []traceEvent
	latest     map[int]nodeState
}

// TermLog is a node whose log entries have terms, which a report then draws.
type TermLog interface {
	// TermAt returns the term of the entry at index, or 0 if the node does not hold it.
	TermAt(index uint64) uint64
}

// traceEvent is a message from node to peer, or else a state of node.
type traceEvent struct {
	at, arrived time.Duration
	node, peer  int
	label       string
	dropped     bool
	state       nodeState
	// terms are the runs of equal terms at the end of the log, as first index and term.
	terms [][2]uint64
}

type nodeState struct {
	history.Status
	lastTerm uint64
}

// NewTrace returns an empty trace, to be filled by replaying the run that gave result.
func NewTrace(result Result) *Trace {
	return &Trace{near: focusOn(result.someFindings(pageFindings), 0), reach: math.MaxInt64, latest: map[int]nodeState{}}
}

// Message records a message, once its fate is known. For one that was dropped,
// arrived is when it would have arrived. Times are on the driver's clock.
func (t *Trace) Message(from, to int, sent, arrived time.Duration, message any, dropped bool) {
	if !t.admit(sent) {
		return
	}
	var label string
	if named, ok := message.(fmt.Stringer); ok {
		label = named.String()
	} else if value := reflect.Indirect(reflect.ValueOf(message)); value.IsValid() {
		label = fmt.Sprintf("%s %+v", value.Type().Name(), value)
	}
	t.events = append(t.events, traceEvent{at: sent, arrived: arrived, node: from, peer: to, label: clip(label, 2*shownChars), dropped: dropped})
}

// Step records a node as it is after its start or a step.
func (t *Trace) Step(at time.Duration, id int, node nodes.Node) {
	state := nodeState{Status: node.Status()}
	log, hasTerms := node.(TermLog)
	if hasTerms {
		state.lastTerm = log.TermAt(state.Last)
	}
	if state == t.latest[id] || !t.admit(at) {
		return
	}
	t.latest[id] = state
	event := traceEvent{at: at, node: id, state: state}
	for index := max(state.Last, tracedEntries) - tracedEntries + 1; hasTerms && index <= state.Last; index++ {
		if term := log.TermAt(index); len(event.terms) == 0 || event.terms[len(event.terms)-1][1] != term {
			event.terms = append(event.terms, [2]uint64{index, term})
		}
	}
	t.events = append(t.events, event)
}

// Full reports that the trace wants no more, so that the replay can stop.
func (t *Trace) Full() bool { return t.now-t.near[len(t.near)-1] > t.reach }

// admit reports whether an event at the given time is near enough to keep, and makes room for it.
func (t *Trace) admit(at time.Duration) bool {
	t.now = max(t.now, at)
	if len(t.events) >= 2*traceKept {
		distances := make([]time.Duration, len(t.events))
		for i := range t.events {
			distances[i] = t.near.distance(t.events[i].at, t.events[i].at)
		}
		t.reach = quantile(distances, 0.5)
		t.events = slices.DeleteFunc(t.events, func(e traceEvent) bool { return !t.covers(e.at) })
	}
	return t.covers(at)
}

func (t *Trace) covers(at time.Duration) bool { return t.near.distance(at, at) < t.reach }
