package harness

import (
	"cmp"
	"slices"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/nodes"
)

// injector opens and closes the plan's windows and keeps the cluster in the state that they add up to.
type injector struct {
	run     *prepared
	cluster cluster.Cluster
	clients *clientPool
	record  *recorder
	say     func(format string, args ...any)

	// leader is the node that took the lead most recently and has not been seen to lose it.
	leader int
	state  nemesis.State
	// windows are those whose start has come and that are not yet over, and future the rest, by their starts.
	windows, future []*window
	// orders are the states that the cluster has yet to reach, oldest first.
	orders []order
	// armed counts the windows that wait for a moment.
	armed  int
	opened int
	// used are the kinds of which a window has opened.
	used []nemesis.Kind
	due  time.Duration
	// waited is how much of the run's Patience is spent.
	waited time.Duration
}

type window struct {
	nemesis.Window
	id    int
	stage stage
	// next is when its stage next changes, and end when it closes.
	next, end time.Duration
	subject   int
	fault     *nemesis.Fault
	procedure *procedure
	// missed says why it could not open when it last tried.
	missed string
}

type stage uint8

const (
	scheduled stage = iota
	awaitingMoment
	lagging
	awaitingLeader
	open
	over
)

// order is one change of state on its way to the cluster.
type order struct {
	cause *history.Fault
	// opens says that the change first puts its cause into effect.
	opens bool
}

// begin schedules the plan from the given time.
func (j *injector) begin(now time.Duration) {
	for id, w := range j.run.Plan {
		j.future = append(j.future, &window{Window: w, id: id, next: now + w.Start})
	}
	slices.SortStableFunc(j.future, func(a, b *window) int { return cmp.Compare(a.next, b.next) })
	j.due = now
}

func (j *injector) advance(now time.Duration) {
	if len(j.future) > 0 && j.future[0].next <= now && j.waited < j.run.Patience && j.clients.unserved(now) {
		j.postpone(j.run.system.FailureTimeout / 2)
	}
	for len(j.future) > 0 && j.future[0].next <= now {
		j.windows, j.future = append(j.windows, j.future[0]), j.future[1:]
	}
	for _, w := range j.windows {
		for w.next <= now && w.stage != over {
			j.step(w, now)
		}
	}
	j.windows = slices.DeleteFunc(j.windows, func(w *window) bool { return w.stage == over })
	if j.due = never; len(j.future) > 0 {
		j.due = j.future[0].next
	}
	for _, w := range j.windows {
		j.due = min(j.due, w.next)
	}
}

// postpone holds back the windows whose starts have yet to come.
func (j *injector) postpone(by time.Duration) {
	j.waited += by
	for _, w := range j.future {
		w.next += by
	}
}

func (j *injector) step(w *window, now time.Duration) {
	switch {
	case w.stage == scheduled && w.After != "":
		w.stage, w.next = awaitingMoment, never
		j.armed++
	case w.stage == scheduled || w.stage == lagging:
		w.end = now + w.Length
		if j.leader == 0 && (w.Target == nemesis.Leader || w.Target == nemesis.LeaderSide) {
			w.stage, w.next = awaitingLeader, w.end
			return
		}
		j.open(w, now)
	case w.stage == awaitingLeader:
		j.open(w, now)
	case w.procedure != nil:
		j.resume(w)
	case now >= w.end:
		j.close(w)
	default:
		w.fault.Resting, w.next = !w.fault.Resting, min(w.end, now+w.Period)
		j.apply(order{cause: w.fault.Record})
	}
}

func (j *injector) open(w *window, now time.Duration) {
	fault, err := nemesis.Open(w.id, w.Window, nemesis.View{Nodes: j.run.nodes, State: j.state, Leader: j.leader, Subject: w.subject})
	w.fault = fault
	if err != nil {
		j.miss(w, err.Error())
		return
	}
	if !w.Kind.BuiltIn() {
		j.startProcedure(w)
		return
	}
	if w.next = w.end; w.Shape == nemesis.Flap {
		w.next = min(w.end, now+w.Period)
	}
	j.noteOpen(w)
	j.apply(order{cause: fault.Record, opens: true})
}

func (j *injector) noteOpen(w *window) {
	w.stage = open
	if j.opened++; !slices.Contains(j.used, w.Kind) {
		j.used = append(j.used, w.Kind)
	}
	j.record.note(history.Note{Kind: history.FaultOpened, Fault: w.fault.Record})
	j.say("%6.2f s  %s", j.cluster.Now().Seconds(), w.fault.Record.Summary)
}

func (j *injector) close(w *window) {
	w.stage = over
	j.record.note(history.Note{Kind: history.FaultClosed, Fault: w.fault.Record})
	j.apply(order{cause: w.fault.Record})
}

// miss deals with a window that cannot open now. It comes again a little later if the run has yet to use its kind.
func (j *injector) miss(w *window, reason string) {
	if slices.Contains(j.used, w.Kind) || w.After != "" {
		j.skip(w, reason)
		return
	}
	w.stage, w.next, w.missed = scheduled, j.cluster.Now()+j.run.system.FailureTimeout/2, reason
}

func (j *injector) skip(w *window, reason string) {
	w.stage = over
	record := &history.Fault{ID: w.id, Kind: string(w.Kind), Summary: string(w.Kind)}
	j.record.note(history.Note{Kind: history.FaultSkipped, Fault: record, Text: reason})
	j.say("%6.2f s  skip %s: %s", j.cluster.Now().Seconds(), w.Kind, reason)
}

func (j *injector) apply(o order) {
	var faults []*nemesis.Fault
	for _, w := range j.windows {
		if w.stage == open {
			faults = append(faults, w.fault)
		}
	}
	j.state = nemesis.Fold(len(j.run.nodes), faults)
	if w := j.running(); w != nil && w.procedure.holdsDown != 0 {
		j.state.Node(w.procedure.holdsDown).Down = true
	}
	if j.leader != 0 && j.state.Node(j.leader).Down {
		j.leader = 0
	}
	j.orders = append(j.orders, o)
	j.cluster.Apply(j.state)
}

// applied takes the cluster's word that it reached the oldest outstanding state.
func (j *injector) applied(failures []cluster.ProbeFailure) {
	o := j.orders[0]
	j.orders = j.orders[1:]
	for _, failure := range failures {
		j.record.note(history.Note{Kind: history.FaultFailed, Fault: j.blame(failure.Kind, o.cause), Text: failure.Text})
	}
	if o.opens && len(failures) == 0 {
		j.record.note(history.Note{Kind: history.FaultVerified, Fault: o.cause})
	}
	if len(j.orders) > 0 {
		return
	}
	j.record.note(history.Note{Kind: history.Settled})
	if w := j.running(); w != nil && w.procedure.waits == forState {
		j.wake(w, j.cluster.Now())
	}
}

// blame returns the fault whose probe failed: mostly the cause of the order, but an order probes the others too.
func (j *injector) blame(kind nemesis.Kind, cause *history.Fault) *history.Fault {
	for _, w := range j.windows {
		if cause.Kind != string(kind) && w.stage == open && w.Kind == kind {
			return w.fault.Record
		}
	}
	return cause
}

// happened sets off the first window that waits for this moment. Later ones
// wait for the next, so that a plan can hit one leader after another.
func (j *injector) happened(moment nodes.Moment, node int) {
	if j.armed == 0 {
		return
	}
	for _, w := range j.windows {
		if w.stage == awaitingMoment && (w.After == string(moment) || w.After == nemesis.AnyMoment && moment != nemesis.Acknowledged) {
			w.stage, w.subject = lagging, node
			j.armed--
			j.wake(w, j.cluster.Now()+w.Lag)
			return
		}
	}
}

// follow takes a node for the leader, or none.
func (j *injector) follow(leader int) {
	if leader == j.leader || leader != 0 && j.state.Node(leader).Down {
		return
	}
	if j.leader = leader; leader == 0 {
		return
	}
	j.happened(nodes.Elected, leader)
	for _, w := range j.windows {
		if w.stage == awaitingLeader {
			j.wake(w, j.cluster.Now())
		}
	}
}

func (j *injector) wake(w *window, at time.Duration) {
	w.next, j.due = at, min(j.due, at)
}

// heal closes every window. Procedures go on, since only they can undo their work.
func (j *injector) heal() {
	j.windows, j.future = append(j.windows, j.future...), nil
	for _, w := range j.windows {
		switch {
		case w.stage == over:
		case w.procedure != nil:
			w.procedure.ending = true
		case w.stage == open:
			j.close(w)
		case w.stage == awaitingMoment:
			j.skip(w, "no "+w.After+" came for it to follow")
		default:
			j.skip(w, cmp.Or(w.missed, "the run ended first"))
		}
	}
	j.armed, j.due = 0, 0
}

// settled reports whether every window is over and its repair carried out.
func (j *injector) settled() bool { return len(j.windows) == 0 && len(j.orders) == 0 }

func (j *injector) openSummaries() []string {
	var summaries []string
	for _, w := range j.windows {
		if w.stage == open {
			summaries = append(summaries, w.fault.Record.Summary)
		}
	}
	return summaries
}
