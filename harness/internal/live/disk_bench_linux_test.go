package live_test

import (
	"testing"
	"time"

	"github.com/mutiny/mutiny/nemesis"
)

// BenchmarkDiskFault times applying, probing and repairing one fault of a node that has a small file to lose.
func BenchmarkDiskFault(b *testing.B) {
	scribe := buildScribe(b)
	benchEachRuntime(b, func(b *testing.B, on runtime) {
		on.requireFUSE(b)
		r := on.rig(b, specOf(programRole(scribe), 1, nemesis.Power, nemesis.SlowDisk, nemesis.Corrupt))
		for kind, state := range map[nemesis.Kind]nemesis.NodeState{
			nemesis.Power:    {Down: true, PowerLost: true},
			nemesis.SlowDisk: {SyncDelay: 10 * time.Millisecond},
			nemesis.Corrupt:  {Down: true, Corrupt: 1},
		} {
			b.Run(string(kind), func(b *testing.B) {
				for r.t = b; b.Loop(); {
					b.StopTimer()
					r.run("empty .", "create a", "write a plain 0 100 1")
					b.StartTimer()
					r.restart(state)
				}
			})
		}
	})
}
