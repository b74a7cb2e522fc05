package agent

import (
	"testing"
	"time"
)

func TestStarvationGrowsUntilTheNodeGetsItsCore(t *testing.T) {
	const ms = time.Millisecond
	var h hunger
	var total coreTime
	for i, step := range []struct {
		coreTime
		want time.Duration
	}{
		{coreTime{5 * ms, 10 * ms, 1}, 0},
		{coreTime{5 * ms, 60 * ms, 3}, 120 * ms},
		{coreTime{0, 400 * ms, 1}, 320 * ms},
		{coreTime{150 * ms, 400 * ms, 9}, 0}, // It spins.
		{coreTime{0, 50 * ms, 2}, 100 * ms},
		{coreTime{20 * ms, 90 * ms, 100}, 0}, // Its waits are short.
	} {
		total = coreTime{total.ran + step.ran, total.waited + step.waited, total.turns + step.turns}
		if got := h.tick(map[int]coreTime{7: total, 8: total}); got != step.want {
			t.Errorf("tick %d gave %v, want %v", i, got, step.want)
		}
	}
}
