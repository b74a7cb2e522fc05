package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/mutiny/mutiny/checkers/audit"
	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/nodes"
)

const (
	// choreEvery is how often the history is flushed and progress shown.
	choreEvery = 100 * time.Millisecond
	// recoveryRate is the least rate while recovery is awaited, so that a slow run still sees it.
	recoveryRate = 100
	// repairTimeout bounds the wait for a runtime to carry out the last repairs.
	repairTimeout = time.Minute
	// A hasty run checks its history up to maxGlances times as it works, and holds the loop up for glanceTime at most.
	maxGlances, glanceTime = 20, 20 * time.Millisecond
)

// driver is the one loop that owns a run's workloads, fault plan and history.
// The order in which it sees events is the order of the history.
type driver struct {
	ctx     context.Context
	run     *prepared
	options Options
	cluster cluster.Cluster
	record  *recorder
	clients *clientPool
	faults  *injector

	progress  Progress
	began     time.Duration
	nextChore time.Duration
	roles     []string
	moments   map[string]int
	// proven says that a hasty run has seen a finding.
	proven bool
	// stopped ends every phase early, and err says that the harness is to blame.
	stopped bool
	err     error
}

func newDriver(ctx context.Context, run *prepared, c cluster.Cluster, record *recorder, options Options) *driver {
	record.now = c.Now
	clients := newClientPool(run, c, record)
	return &driver{
		ctx: ctx, run: run, options: options, cluster: c, record: record,
		clients:  clients,
		faults:   &injector{run: run, cluster: c, clients: clients, record: record, say: options.say, state: nemesis.Healthy(len(run.nodes)), due: never},
		progress: Progress{Phase: "start", Duration: run.Duration},
		roles:    make([]string, len(run.nodes)),
		moments:  map[string]int{},
	}
}

// drive takes the cluster through the phases of a run.
func (d *driver) drive() {
	defer d.faults.abandon()
	system := &d.run.system
	recovery := max(system.Promises.Recovery, system.OpTimeout)

	d.loop(recovery, every(d, 5*time.Millisecond, audit.Agreed))

	d.enter(history.Working, fmt.Sprintf("working for %v", d.run.Duration))
	d.began = d.cluster.Now()
	d.faults.begin(d.began)
	d.work()

	d.heal(4 * recovery)
	d.enter(history.Recovering, "healed; waiting for recovery")
	rate := d.run.Rate
	if rate != Unlimited {
		rate = max(rate, recoveryRate)
	}
	d.clients.generate(rate)
	due := d.cluster.Now() + recovery
	d.loop(2*(recovery+system.OpTimeout), every(d, choreEvery, func(h *history.History) bool {
		return audit.Recovered(h) || (d.proven || d.cluster.Now() > due) && audit.Overdue(h)
	}))

	d.enter(history.FinalReads, "final reads")
	d.clients.hold()
	d.loop(repairTimeout, d.clients.idle)
	if d.clients.idle() {
		d.clients.readBack()
		d.loop(recovery+2*system.OpTimeout, d.clients.idle)
	}
	d.enter(history.Finished, "")
	d.fail(d.record.flush(), "writing the history")
}

// close stops the cluster. A stall is reported only when it ends, so one that explains the end of the history may come now.
func (d *driver) close() error {
	err := d.cluster.Close()
	if err != nil {
		err = fmt.Errorf("stopping the cluster: %w", err)
	}
	for event := new(cluster.Event); d.cluster.Next(-1, event); {
		if event.Kind == cluster.Stalled {
			d.handle(event)
		}
	}
	d.fail(d.record.flush(), "writing the history")
	return errors.Join(d.err, err)
}

// work keeps the clients busy for the run's duration, but for its idle spells.
func (d *driver) work() {
	glance := every(d, max(d.run.system.FailureTimeout, d.run.Duration/maxGlances), d.glance)
	full := func() bool {
		d.proven = d.proven || d.options.hasty && glance()
		return d.proven || len(d.record.Ops) >= MaxOps
	}
	left := func() time.Duration { return d.began + d.run.Duration + d.faults.waited - d.cluster.Now() }
	for left() > 0 && !d.stopped && !full() {
		d.clients.generate(d.run.Rate)
		d.loop(min(left(), cmp.Or(d.run.Busy, never)), full)
		d.clients.hold()
		d.loop(min(left(), d.run.Idle), full)
	}
	if d.run.Linger > 0 && !full() && !audit.Exercised(d.record.History) {
		d.clients.generate(d.run.Rate)
		d.loop(d.run.Linger, every(d, d.run.system.FailureTimeout/2, audit.Exercised))
		d.clients.hold()
	}
}

// glance reports whether the history has a finding already.
func (d *driver) glance(h *history.History) bool {
	ctx, cancel := context.WithTimeout(d.ctx, glanceTime)
	defer cancel()
	return len(audit.Check(ctx, h, d.run.checkOptions()).Findings) > 0
}

// heal repairs every fault, and gives a procedure some time to tidy up.
func (d *driver) heal(patience time.Duration) {
	if d.stopped {
		return
	}
	d.faults.heal()
	d.loop(patience, d.faults.settled)
	if w := d.faults.abandon(); w != nil && !d.stopped {
		d.faults.finishProcedure(w)
	}
	d.loop(repairTimeout, d.faults.settled)
	if !d.stopped && !d.faults.settled() {
		d.fail(fmt.Errorf("the runtime did not finish within %v", repairTimeout), "healing the cluster")
	}
}

func (d *driver) enter(phase, announcement string) {
	if d.stopped {
		return
	}
	d.progress.Phase = phase
	d.record.note(history.Note{Kind: history.PhaseBegan, Text: phase})
	if announcement != "" {
		d.options.say("%6.2f s  %s", d.cluster.Now().Seconds(), announcement)
	}
}

// every asks a costly question of the history no more often than the given period.
func every(d *driver, period time.Duration, holds func(*history.History) bool) func() bool {
	var next time.Duration
	return func() bool {
		now := d.cluster.Now()
		if now < next {
			return false
		}
		next = now + period
		d.nextChore = min(d.nextChore, next)
		return holds(d.record.History)
	}
}

// loop runs the cluster for at most the given time, or until done.
func (d *driver) loop(limit time.Duration, done func() bool) {
	var event cluster.Event
	now := d.cluster.Now()
	for deadline := now + limit; !d.stopped && now < deadline; now = d.cluster.Now() {
		if now >= d.nextChore {
			d.chores(now)
		}
		if now >= d.faults.due {
			d.faults.advance(now)
		}
		if now >= d.clients.due {
			d.clients.advance(now)
		}
		if done() {
			return
		}
		if d.cluster.Next(min(deadline, d.nextChore, d.faults.due, d.clients.due), &event) {
			d.handle(&event)
		} else if d.ctx.Err() != nil {
			d.stopped = true
		}
	}
}

func (d *driver) chores(now time.Duration) {
	d.nextChore = now + choreEvery
	d.stopped = d.stopped || d.ctx.Err() != nil
	d.fail(d.record.flush(), "writing the history")
	if d.options.Progress == nil {
		return
	}
	d.progress.Elapsed, d.progress.Leader = now-d.began, ""
	d.progress.Faults, d.progress.Open = d.faults.opened, d.faults.openSummaries()
	if leader := d.faults.leader; leader != 0 {
		d.progress.Leader = d.run.nodes[leader-1].Name
	}
	d.options.Progress(d.progress)
}

func (d *driver) fail(err error, doing string) {
	if err != nil && d.err == nil {
		d.stopped, d.err = true, fmt.Errorf("%s: %w", doing, err)
	}
}

func (d *driver) handle(event *cluster.Event) {
	switch event.Kind {
	case cluster.Completed:
		d.completed(event)
	case cluster.Applied:
		d.faults.applied(event.Failures)
	case cluster.StatusChanged:
		d.statusChanged(event.Node, event.Status)
	case cluster.Happened:
		d.moments[string(event.Moment)]++
		if event.Moment != nodes.Elected { // Every runtime shows that as a change of status.
			d.faults.happened(event.Moment, event.Node)
		}
	case cluster.Died:
		d.record.note(history.Note{Kind: history.NodeDied, Node: event.Node, Text: event.Text})
		d.options.say("%6.2f s  %s died", d.cluster.Now().Seconds(), d.run.nodes[event.Node-1].Name)
	case cluster.Stalled:
		d.record.note(history.Note{Kind: history.Stalled, Node: event.Node, Length: event.Length})
	case cluster.InvariantBroken:
		d.record.note(history.Note{Kind: history.InvariantBroken, Node: event.Node, Text: event.Text})
	case cluster.Broke:
		// Ctrl-C reaches the runtime too, and what it then trips over is no failure.
		if d.stopped = true; d.ctx.Err() == nil {
			d.fail(event.Err, "running the cluster")
		}
	}
}

func (d *driver) completed(event *cluster.Event) {
	if event.Client >= d.run.Clients {
		d.faults.answered(event.Completion)
		return
	}
	switch op := d.clients.complete(event.Client, event.Completion); op.Outcome {
	case history.Info:
		d.progress.Info++
	case history.Fail:
		d.progress.Fail++
	default:
		d.progress.OK++
		if op.F == history.Lead && !d.run.observed {
			d.faults.follow(int(op.Node))
		} else if d.faults.armed > 0 && op.F != history.Lead && op.F != history.Read && d.faults.leader != 0 {
			d.faults.happened(nemesis.Acknowledged, d.faults.leader)
		}
	}
}

func (d *driver) statusChanged(node int, status history.Status) {
	d.record.note(history.Note{Kind: history.StatusChanged, Node: node, Status: &status})
	was := d.roles[node-1]
	d.roles[node-1] = status.Role
	if status.Role == history.Leader && (was != history.Leader || d.faults.leader == 0) {
		d.faults.follow(node)
	} else if status.Role != history.Leader && d.faults.leader == node {
		d.faults.follow(0)
		for i, role := range d.roles {
			if role == history.Leader {
				d.faults.follow(i + 1)
			}
		}
	}
}
