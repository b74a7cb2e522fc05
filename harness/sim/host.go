package sim

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/nodes"
	"github.com/mutiny/mutiny/nodes/clock"
)

const (
	// epoch is the wall time at which every simulation begins: the start of 2026.
	epoch = 1_767_225_600 * time.Second
	// shortestTimer moves time on even for a node that always asks to be woken at once.
	shortestTimer = 20 * time.Microsecond
	// statusEvery is how often a status is reported whose role, term and leader are unchanged.
	statusEvery = 100 * time.Millisecond
)

// host is the machine of one node.
type host struct {
	*world
	id   int
	disk disk
	warp clock.Warp
	// uptime differs at each boot, so that no node can rely on Mono across restarts.
	uptime time.Duration

	// node is nil while it is down, and life counts its boots.
	node  nodes.Node
	life  uint32
	inbox []nodes.Input
	out   nodes.Output
	// busy says that out has yet to be carried out, and overdue that only a pause holds that up.
	busy, overdue bool
	// timer is when the earliest timer event on the agenda fires, and due when a busy node's effects end.
	timer, due time.Duration

	status     history.Status
	reportedAt time.Duration
}

func (h *host) clocks() nodes.Time {
	now := h.warp.At(nodes.Time{Mono: h.now, Wall: epoch + h.now})
	now.Mono += h.uptime
	return now
}

func (h *host) paused() bool { return h.state.Node(h.id).Paused }

// change moves the host from one state to the next.
func (h *host) change(before, after *nemesis.NodeState) {
	if skew := after.Clock; skew != before.Clock {
		h.warp = h.warp.WithRate(h.now, skew.Rate)
		h.warp.Offset, h.warp.Strobe, h.warp.StrobePeriod = skew.Offset, skew.Strobe, skew.StrobePeriod
		if h.node != nil && !h.busy {
			h.setTimer()
		}
	}
	if after.Down && h.node != nil {
		h.crash()
	}
	if synced := h.now + h.syncTime + after.SyncDelay; h.busy && after.SyncDelay < before.SyncDelay && synced < h.due {
		h.endEffectsAt(synced)
	}
	if after.PowerLost && !before.PowerLost {
		h.disk.losePower(h.Rand)
	}
	if after.Corrupt != 0 && after.Corrupt != before.Corrupt {
		h.disk.corrupt(after.Corrupt)
	}
	switch {
	case before.Down && !after.Down:
		h.boot()
	case !before.Paused || after.Paused || h.node == nil:
	case h.overdue:
		h.finish()
	case !h.busy:
		h.step()
	}
}

func (h *host) boot() {
	h.life++
	h.uptime, h.timer = h.upTo(time.Hour), nodes.NoWake
	boot := nodes.Boot{ID: h.id, Now: h.clocks(), Rand: rand.New(rand.NewPCG(h.Rand.Uint64(), 0)), Files: h.disk.open()}
	for id := 1; id <= h.Nodes; id++ {
		boot.Peers = append(boot.Peers, id)
	}
	h.log("started")
	h.out.Reset()
	if h.callStart(boot) {
		h.begin()
	}
}

func (h *host) receive(input nodes.Input) {
	h.inbox = append(h.inbox, input)
	if !h.busy && !h.paused() {
		h.step()
	}
}

func (h *host) step() {
	h.out.Reset()
	if h.callStep() {
		h.inbox = h.inbox[:0]
		h.begin()
	}
}

// begin starts on a step's effects. They take time if there is a sync to wait
// for, or a moment at which the driver may want to crash the node half-way.
func (h *host) begin() {
	for _, moment := range h.out.Moments {
		h.log(string(moment))
		h.tell(cluster.Event{Kind: cluster.Happened, Node: h.id, Moment: moment})
	}
	if h.send(h.out.Early); h.node == nil {
		return
	}
	takes := time.Duration(len(h.out.Moments))
	for i := range h.out.Disk {
		if h.out.Disk[i].Kind == nodes.Sync {
			takes += h.syncTime + h.upTo(h.syncTime) + h.state.Node(h.id).SyncDelay
		}
	}
	if takes == 0 {
		h.finish()
		return
	}
	h.endEffectsAt(h.now + takes)
}

func (h *host) endEffectsAt(due time.Duration) {
	h.busy, h.due = true, due
	h.agenda.push(due, event{kind: effectsEnd, to: int32(h.id), stamp: h.life})
}

func (h *host) effectsEnded(e *event) {
	if e.stamp != h.life || !h.busy || h.now != h.due {
		return
	}
	if h.overdue = h.paused(); !h.overdue {
		h.finish()
	}
}

func (h *host) finish() {
	h.busy, h.overdue = false, false
	if h.carryOut(h.effects()); h.node == nil {
		return
	}
	if !h.observe() {
		return
	}
	if h.setTimer(); len(h.inbox) > 0 && !h.paused() {
		h.step()
	}
}

func (h *host) effects() int { return len(h.out.Disk) + len(h.out.Sends) + len(h.out.Replies) }

// carryOut has the first count of a step's effects, after its early messages.
func (h *host) carryOut(count int) {
	out := &h.out
	for i := range min(count, len(out.Disk)) {
		if err := h.disk.do(&out.Disk[i]); err != nil {
			h.die(err.Error())
			return
		}
	}
	count = max(0, count-len(out.Disk))
	h.send(out.Sends[:min(count, len(out.Sends))])
	for i := range min(max(0, count-len(out.Sends)), len(out.Replies)) {
		h.reply(&out.Replies[i])
	}
}

// setTimer leaves an earlier timer event alone: when that fires, it sets the next.
func (h *host) setTimer() {
	if at := max(h.wakeTime(), h.now+shortestTimer); at < h.timer {
		h.timer = at
		h.agenda.push(at, event{kind: timerFires, to: int32(h.id), stamp: h.life})
	}
}

func (h *host) wakeTime() time.Duration {
	if h.out.Wake == nodes.NoWake {
		return nodes.NoWake
	}
	if h.warp.Drift == 0 {
		return h.out.Wake - h.uptime - h.warp.Gained
	}
	return h.warp.When(h.out.Wake - h.uptime)
}

func (h *host) timerFired(e *event) {
	if e.stamp != h.life || h.node == nil || h.now != h.timer {
		return
	}
	switch h.timer = nodes.NoWake; {
	case h.busy || h.paused():
	case h.wakeTime() <= h.now:
		h.step()
	default:
		h.setTimer()
	}
}

// crash kills the node, at any point of the effects that it has under way.
func (h *host) crash() {
	if h.busy {
		// The disk operations are few beside the sends, and deserve as many of the crashes.
		limit := [2]int{len(h.out.Disk), h.effects()}[h.Rand.IntN(2)]
		h.carryOut(h.Rand.IntN(limit + 1))
	}
	h.log("killed")
	h.halt()
}

// die ends a node that failed of its own accord.
func (h *host) die(cause string) {
	h.log(cause)
	h.tell(cluster.Event{Kind: cluster.Died, Node: h.id, Text: cause})
	h.halt()
}

func (h *host) halt() {
	h.node, h.inbox, h.busy, h.overdue = nil, h.inbox[:0], false, false
	h.report(history.Status{})
	h.breakConnections(h.id)
}

func (h *host) report(status history.Status) {
	last := &h.status
	elected := status.Term != last.Term || status.Leader != last.Leader || status.Role != last.Role
	if !elected && (h.now-h.reportedAt < statusEvery || status == *last) {
		return
	}
	if elected && h.Logs != nil && status.Role != "" {
		h.log(fmt.Sprintf("%s in term %d, leader %d, log to %d, committed to %d", status.Role, status.Term, status.Leader, status.Last, status.Commit))
	}
	h.status, h.reportedAt = status, h.now
	h.tell(cluster.Event{Kind: cluster.StatusChanged, Node: h.id, Status: status})
}

func (h *host) log(line string) {
	if h.Logs == nil {
		return
	}
	if _, err := fmt.Fprintf(h.Logs[h.id-1], "%.6f %s\n", h.now.Seconds(), line); err != nil {
		h.tell(cluster.Event{Kind: cluster.Broke, Err: err})
	}
}
