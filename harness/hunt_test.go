package harness_test

import (
	"context"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/harness/chaostest"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/nodes"
	"github.com/mutiny/mutiny/results"
	"github.com/mutiny/mutiny/systems/bully"
	"github.com/mutiny/mutiny/systems/raft"
)

func hunt(t *testing.T, system harness.System, scenario harness.Scenario, options harness.HuntOptions) (results.Hunt, int) {
	t.Helper()
	scenario.Runtime, options.Options = harness.Sim, into(t)
	found, err := harness.Hunt(t.Context(), system, scenario, options)
	if err != nil {
		t.Fatal(err)
	}
	folders, _ := os.ReadDir(options.Out)
	return found, len(folders)
}

func TestHuntsKeepOneShrunkFolderForEachKindOfFailure(t *testing.T) {
	split := harness.Scenario{Faults: []string{"partition"}}
	found, folders := hunt(t, bully.System(), split, harness.HuntOptions{Runs: 30, KeepGoing: true})
	if found.Verdict != checkers.Invalid || found.Runs != 30 || len(found.Failures) != 1 || folders != 1 ||
		found.Failures[0].Duplicates < 20 || found.Failures[0].Faults != 1 {
		t.Errorf("kept %d folders: %+v", folders, found)
	}
	if found, _ = hunt(t, bully.System(), split, harness.HuntOptions{Runs: 30, Jobs: 1}); found.Runs > 3 || len(found.Failures) != 1 {
		t.Errorf("it went on after a failure: %+v", found)
	}
}

func TestShardsSplitTheSeeds(t *testing.T) {
	whole, folders := hunt(t, bully.System(), harness.Scenario{}, harness.HuntOptions{Runs: 12})
	if whole.Verdict != checkers.Valid || folders != 0 {
		t.Errorf("kept %d folders: %+v", folders, whole)
	}
	sum := map[string]int{}
	for shard := range 3 {
		part, _ := hunt(t, bully.System(), harness.Scenario{}, harness.HuntOptions{Runs: 4, Shard: shard, Shards: 3})
		for moment, count := range part.Moments {
			sum[moment] += count
		}
	}
	if len(sum) == 0 || !reflect.DeepEqual(sum, whole.Moments) {
		t.Errorf("the shards saw %v, and the whole hunt %v", sum, whole.Moments)
	}
}

func TestAHuntInWhichNothingWorksIsUnknown(t *testing.T) {
	dead := harness.Scenario{Plan: nemesis.Plan{{Kind: nemesis.Crash, Target: nemesis.All, Length: time.Hour}}}
	if found, folders := hunt(t, raft.System(), dead, harness.HuntOptions{Runs: 3}); found.Verdict != checkers.Unknown || folders != 3 {
		t.Errorf("kept %d folders: %+v", folders, found)
	}
}

func TestAHuntIsBlindToTheBug(t *testing.T) {
	for _, system := range []harness.System{raft.System(), bully.System()} {
		for seed, bug := range system.Bugs {
			correct, err := harness.Vary(t.Context(), system, harness.Scenario{Runtime: harness.Sim, Seed: uint64(seed)})
			flawed, flawedErr := harness.Vary(t.Context(), system, harness.Scenario{Runtime: harness.Sim, Seed: uint64(seed), Bug: bug.Name})
			if flawed.Bug = ""; err != nil || flawedErr != nil || !reflect.DeepEqual(correct, flawed) {
				t.Errorf("%s changes the scenario (%v, %v)", bug.Name, err, flawedErr)
			}
		}
	}
}

func TestAStoppedHuntIsUnknown(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	found, err := harness.Hunt(ctx, bully.System(), harness.Scenario{Runtime: harness.Sim}, harness.HuntOptions{
		Options: into(t), Runs: 1000, Tally: func(*results.Hunt) { stop() },
	})
	if err != nil || found.Runs == 0 || found.Verdict != checkers.Unknown {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestAHuntFitsItsClientsToTheWorkloads(t *testing.T) {
	for _, scenario := range []harness.Scenario{{Clients: 1}, {Workloads: []string{"register", "leader", "set", "append", "counter"}}} {
		for scenario.Runtime = harness.Sim; scenario.Seed < 20; scenario.Seed++ {
			if _, err := harness.Vary(t.Context(), raft.System(), scenario); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestAHuntTakesEachSeedOnceAndShortRunsFirst(t *testing.T) {
	var seeds []uint64
	var lengths []time.Duration
	hunt(t, bully.System(), harness.Scenario{Seed: 1000}, harness.HuntOptions{
		Runs: 300, Jobs: 1, Shard: 1, Shards: 2,
		Vary: func(ctx context.Context, system harness.System, scenario harness.Scenario) (harness.Scenario, error) {
			scenario, err := harness.Vary(ctx, system, scenario)
			seeds, lengths = append(seeds, scenario.Seed), append(lengths, scenario.Duration)
			return scenario, err
		},
	})
	if first, later := slices.Max(lengths[:30]), slices.Min(lengths[200:230]); first >= later {
		t.Errorf("the first runs last up to %v, and later ones from %v", first, later)
	}
	for i, seed := range slices.Sorted(slices.Values(seeds)) {
		if len(seeds) != 300 || seed != uint64(1001+2*i) {
			t.Fatalf("it took the seeds %v", seeds)
		}
	}
}

func TestALiveHuntedRunEndsAtItsFinding(t *testing.T) {
	chaostest.Need(t, harness.Local)
	// Every later read shows a lost increment, whereas a lost write may be overwritten unseen.
	found, err := harness.Hunt(t.Context(), raft.System(), harness.Scenario{
		Runtime: harness.Local, Bug: "ack-before-quorum", Nodes: 3, Clients: 16, Workloads: []string{"counter"}, Duration: time.Minute,
		Plan: nemesis.Plan{
			{Kind: nemesis.Partition, Shape: nemesis.Isolate, Target: nemesis.Leader, Start: time.Second / 2, Length: time.Second},
			{Kind: nemesis.Crash, Target: nemesis.One, Start: 59 * time.Second, Length: time.Second},
		},
	}, harness.HuntOptions{Options: into(t), Runs: 1, ShrinkBudget: -1})
	if err != nil || found.Verdict != checkers.Invalid || !reflect.DeepEqual(found.Faults, map[string]int{"partition": 1}) {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestAFailedRehearsalGoesLiveAndIsNeverAPass(t *testing.T) {
	chaostest.Need(t, harness.Local)
	// Only its simulated nodes are flawed.
	system := bully.System()
	system.Configure = nil
	system.Algorithm = &nodes.Algorithm{Start: func(nodes.Boot, *nodes.Output) (nodes.Node, error) { return nil, errors.New("flawed") }}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	found, err := harness.Hunt(ctx, system, harness.Scenario{Runtime: harness.Local, Nodes: 2, Duration: time.Second, Faults: []string{harness.NoFaults}},
		harness.HuntOptions{Options: into(t), Jobs: 1, Tally: func(*results.Hunt) { stop() }})
	if err != nil || found.Runs != 1 || found.SeedsTaken != 0 || found.Verdict != checkers.Unknown || found.RehearsalDir == "" ||
		!strings.Contains(found.Reasons[0], "in the simulator; see "+found.RehearsalDir) {
		t.Errorf("got %+v, %v", found, err)
	}
}
