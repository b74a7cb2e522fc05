package agent

import (
	"testing"
	"time"
)

func TestStarvationGrowsUntilTheNodeGetsItsCore(t *testing.T) {
	const ms = time.Millisecond
	var h hunger
	var total coreTime
	for i, step := range []struct{ ran, waited, want time.Duration }{
		{5 * ms, 10 * ms, 0}, {5 * ms, 60 * ms, 120 * ms}, {0, 400 * ms, 320 * ms}, {150 * ms, 400 * ms, 0}, {0, 50 * ms, 100 * ms},
	} {
		total.ran, total.waited = total.ran+step.ran, total.waited+step.waited
		if got := h.tick(map[int]coreTime{7: total, 8: total}); got != step.want {
			t.Errorf("tick %d gave %v, want %v", i, got, step.want)
		}
	}
}
