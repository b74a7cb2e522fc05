package harness_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/results"
	"github.com/mutiny/mutiny/systems/raft"
)

// BenchmarkSimulator reports simulated seconds for each real one: five Raft
// nodes, 100 operations a second, faults, invariants and checks.
func BenchmarkSimulator(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(harness.HuntGCPercent))
	for _, faults := range [][]string{nil, {harness.AllFaults}, {harness.NoFaults}} {
		for _, cores := range []int{1, 2} {
			b.Run(fmt.Sprintf("faults=%v/cores=%d", faults, cores), func(b *testing.B) {
				defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
				scenario := harness.Scenario{Runtime: harness.Sim, Seed: rand.Uint64N(1e9), Rate: 100, Workloads: []string{"register"}, Faults: faults}
				found, err := harness.Hunt(b.Context(), raft.System(), scenario, harness.HuntOptions{
					Options: harness.Options{Out: b.TempDir()}, Runs: b.N, Vary: harness.Prepare,
				})
				if err != nil || len(found.Failures) > 0 {
					b.Fatal(err, found.Failures)
				}
				b.ReportMetric(found.SimulatedSeconds/b.Elapsed().Seconds(), "x-real-time")
			})
		}
	}
}

// BenchmarkHuntMemory reports the live heap after 1,000 varied runs and after 10,000.
func BenchmarkHuntMemory(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(harness.HuntGCPercent))
	options := harness.HuntOptions{Options: harness.Options{Out: b.TempDir()}, Runs: 10_000, Jobs: 1, Tally: func(h *results.Hunt) {
		if h.Runs == 1000 || h.Runs == 10_000 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // The checker's pooled buffers outlive one collection.
			runtime.ReadMemStats(&stats)
			b.ReportMetric(float64(stats.HeapAlloc)/1e6, fmt.Sprintf("MB-after-%d", h.Runs))
		}
	}}
	for b.Loop() {
		if _, err := harness.Hunt(b.Context(), raft.System(), harness.Scenario{Runtime: harness.Sim, Duration: 5 * time.Second}, options); err != nil {
			b.Fatal(err)
		}
	}
}
