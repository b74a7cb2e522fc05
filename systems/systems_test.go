package systems_test

import (
	"testing"
	"time"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/systems"
)

func TestTheSmallestAndLargestClustersWork(t *testing.T) {
	for _, system := range systems.All() {
		if system.Algorithm == nil {
			continue
		}
		for _, nodes := range []int{1, harness.MaxNodes} {
			scenario := harness.Scenario{Runtime: harness.Sim, Nodes: nodes, Duration: 2 * time.Second, Faults: []string{harness.NoFaults}}
			if result, err := harness.Try(t.Context(), system, scenario, harness.Options{}); err != nil || result.Verdict != checkers.Valid {
				t.Errorf("%d nodes of %s: %s, %v", nodes, system.Name, result.Gist(), err)
			}
		}
	}
}
