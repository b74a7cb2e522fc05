package agent

import (
	"context"
	"fmt"
	"os"
	"time"
)

const (
	// starvationTick is the stretch in which a node counts as starved if it waited for a core for half of it.
	starvationTick = 4 * shortestStall
	// longWait is the least mean wait for a turn at which a thread counts. On a machine that is
	// merely busy, the many short waits of all threads add up too, and hold nothing up.
	longWait = 5 * time.Millisecond
)

// watchStarvation reports the stretches in which the node mostly waited for a core, until ctx ends.
// WatchStalls misses those: the kernel lets a process that mostly sleeps go first.
func watchStarvation(ctx context.Context, report func(length time.Duration)) {
	var hunger hunger
	for ; ctx.Err() == nil; time.Sleep(starvationTick) {
		if length := hunger.tick(coreTimes()); length > 0 {
			report(length)
		}
	}
}

// coreTime is how long a thread has had a core, and how long it has been ready with none to run on.
type coreTime struct {
	ran, waited time.Duration
	turns       int
}

type hunger struct {
	before map[int]coreTime
	length time.Duration
}

// tick takes the threads' totals, and returns how long the node has been starved without a break.
func (h *hunger) tick(now map[int]coreTime) time.Duration {
	// Work moves from thread to thread, so their times add up.
	var ran, waited time.Duration
	for id, total := range now {
		before := h.before[id]
		ran += total.ran - before.ran
		if wait := total.waited - before.waited; wait >= time.Duration(total.turns-before.turns)*longWait {
			waited += wait
		}
	}
	// A node that spins on many threads waits for itself, and must not be excused for it.
	if h.before = now; waited < starvationTick/2 || ran >= starvationTick/2 {
		h.length = 0
	} else {
		h.length += min(waited, starvationTick)
	}
	return h.length
}

func coreTimes() map[int]coreTime {
	times := map[int]coreTime{}
	for pid, id := range nodeThreadIDs {
		var t coreTime
		// A thread may have ended, and a kernel may keep no such figures.
		figures, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/schedstat", pid, id))
		if _, err := fmt.Sscan(string(figures), &t.ran, &t.waited, &t.turns); err == nil {
			times[id] = t
		}
	}
	return times
}
