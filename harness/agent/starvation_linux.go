package agent

import (
	"context"
	"fmt"
	"os"
	"time"
)

// starvationTick is the stretch in which a node counts as starved if it waited for a core for half of it.
const starvationTick = 4 * shortestStall

// watchStarvation reports the stretches in which the node mostly waited for a core, until ctx ends.
// WatchStalls misses those: the kernel lets a process that mostly sleeps go first.
func watchStarvation(ctx context.Context, report func(length time.Duration)) {
	for before := map[int]time.Duration{}; ctx.Err() == nil; time.Sleep(starvationTick) {
		now := coreWaits()
		var waited time.Duration
		for id, total := range now {
			waited += max(total-before[id], 0)
		}
		// Work moves from thread to thread, so their waits add up, but several may wait at once.
		if before = now; waited >= starvationTick/2 {
			report(min(waited, starvationTick))
		}
	}
}

// coreWaits returns how long each thread of the node has been ready to run with no core to run on.
func coreWaits() map[int]time.Duration {
	waits := map[int]time.Duration{}
	for pid, id := range nodeThreadIDs {
		var ran, waited int64
		// A thread may have ended, and a kernel may keep no such figures.
		figures, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/schedstat", pid, id))
		if _, err := fmt.Sscan(string(figures), &ran, &waited); err == nil {
			waits[id] = time.Duration(waited)
		}
	}
	return waits
}
