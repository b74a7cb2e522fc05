package harness_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/nemesis"
	"github.com/mutiny/mutiny/results"
	"github.com/mutiny/mutiny/systems/bully"
	"github.com/mutiny/mutiny/systems/raft"
)

func into(t *testing.T) harness.Options { return harness.Options{Out: t.TempDir()} }

func run(t *testing.T, system harness.System, scenario harness.Scenario) (results.Result, *history.History) {
	t.Helper()
	scenario.Runtime = harness.Sim
	result, err := harness.Run(t.Context(), system, scenario, into(t))
	if err != nil {
		t.Fatal(err)
	}
	h, err := history.Load(filepath.Join(result.Dir, results.HistoryFile))
	if err != nil {
		t.Fatal(err)
	}
	return result, h
}

func TestBadScenariosAreRefusedBeforeAnythingStarts(t *testing.T) {
	for says, scenario := range map[string]harness.Scenario{
		"choose from: docker, local, sim": {Runtime: "podman"},
		"choose from: register":           {Workloads: []string{"bank"}},
		"named twice":                     {Workloads: []string{"set", "set"}},
		"choose from: partition":          {Faults: []string{"partitoin"}},
		"cannot go with":                  {Faults: []string{"none", "crash"}},
		"not a setting of raft":           {Settings: map[string]string{"heartbeet": "1s"}},
		"must be a duration":              {Settings: map[string]string{"heartbeat": "fast"}},
		"not a bug of raft":               {Bug: "y2k"},
		"nodes must be":                   {Nodes: harness.MaxNodes + 1},
		"one for each workload":           {Clients: 1},
		"duration must be":                {Duration: -time.Second},
		"passes the limit":                {Duration: time.Hour, Rate: 1e6},
		"clock drift":                     {ClockDrift: 0.5},
		"window 1 of the plan":            {Plan: nemesis.Plan{{Kind: nemesis.Crash, Target: "everyone"}}},
	} {
		options := into(t)
		_, err := harness.Run(t.Context(), raft.System(), scenario, options)
		if left, _ := os.ReadDir(options.Out); err == nil || !strings.Contains(err.Error(), says) || len(left) > 0 {
			t.Errorf("want an error with %q and no folder, got %v and %v", says, err, left)
		}
	}
}

func TestASavedRunRepeatsExactly(t *testing.T) {
	first, h := run(t, raft.System(), harness.Scenario{Seed: 3, Duration: 10 * time.Second, Faults: []string{harness.AllFaults}})
	saved, err := harness.Load(first.Dir)
	if err != nil {
		t.Fatal(err)
	}
	again, _ := run(t, raft.System(), saved.Scenario)
	other, _ := run(t, raft.System(), harness.Scenario{Seed: 4, Duration: 10 * time.Second, Plan: saved.Plan})
	if first.Verdict != checkers.Valid || again.HistoryHash != first.HistoryHash || h.Hash() != first.HistoryHash || other.HistoryHash == first.HistoryHash {
		t.Errorf("%s; hashes of the run %s, its file %s, its replay %s, another seed %s", first.Verdict, first.HistoryHash, h.Hash(), again.HistoryHash, other.HistoryHash)
	}
	for _, kind := range saved.Faults {
		applied := slices.ContainsFunc(first.Faults, func(f results.Fault) bool { return f.Kind == kind && f.Verified })
		if !applied && nemesis.Kind(kind).BuiltIn() {
			t.Errorf("the run had no %s", kind)
		}
	}
}

func TestDamagedScenariosNameTheCause(t *testing.T) {
	for text, says := range map[string]string{
		`{"version": 2, "plan": "anew"}`:                   "format version 2",
		`{"system": "raft"}`:                               "no format version",
		"{\"version\": 1,\n\"system\": \"ra":               "damaged at line 2",
		`{"version": 1, "system": "raft", "sead": 1}`:      `unknown field "sead"`,
		`{"version": 1, "system": "raft", "nodes": "5"}`:   "nodes",
		`{"version": 1}`:                                   "names no system",
		"\ufeff{\"version\": 1,\r\n\"system\": \"x\"}\r\n": "",
	} {
		path := filepath.Join(t.TempDir(), results.ScenarioFile)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := harness.Load(path); (err == nil) != (says == "") || err != nil && !strings.Contains(err.Error(), says) {
			t.Errorf("%s gave %v, want %q", text, err, says)
		}
	}
}

func TestTheRateHoldsAndIdleSpellsAreSilent(t *testing.T) {
	_, h := run(t, raft.System(), harness.Scenario{Rate: 500, Duration: 8 * time.Second, Busy: time.Second, Idle: time.Second, Plan: nemesis.Plan{}})
	var perSecond [8]int
	for _, op := range h.Ops {
		if second := int((op.Start - h.Ops[0].Start) / time.Second); second < len(perSecond) {
			perSecond[second]++
		}
	}
	for second, ops := range perSecond {
		if want := 500 * (1 - second%2); ops < want-50 || ops > want+50 {
			t.Fatalf("operations in each second: %v", perSecond)
		}
	}
}

func TestWindowsWaitForTheirMomentOrAreSkipped(t *testing.T) {
	result, h := run(t, raft.System(), harness.Scenario{Duration: 8 * time.Second, Plan: nemesis.Plan{
		{Kind: nemesis.Crash, Target: nemesis.Leader, Start: time.Second, Length: 2 * time.Second},
		{Kind: nemesis.Pause, Target: nemesis.Subject, Start: time.Second, After: "election", Length: time.Second},
		{Kind: nemesis.Crash, Target: nemesis.All, Start: 6 * time.Second, Length: time.Second},
		{Kind: nemesis.Pause, Target: nemesis.Leader, Start: 6100 * time.Millisecond, Length: 100 * time.Millisecond},
		{Kind: nemesis.Pause, Target: nemesis.Subject, After: "eclipse"},
	}})
	var leaders, hit []int
	for _, note := range h.Notes {
		if note.Kind == history.StatusChanged && note.Status.Role == history.Leader && !slices.Contains(leaders, note.Node) {
			leaders = append(leaders, note.Node)
		} else if note.Kind == history.FaultOpened {
			hit = append(hit, note.Fault.Nodes[0])
		}
	}
	if len(hit) != 3 || !slices.Equal(hit[:2], leaders[:2]) || len(result.Skipped) != 2 || result.Verdict != checkers.Valid {
		t.Errorf("%s: leaders %v, hit %v, skipped %v", result.Verdict, leaders, hit, result.Skipped)
	}
}

func TestProcedures(t *testing.T) {
	for name, c := range map[string]struct {
		run      func(cluster.Operator) error
		verdict  checkers.Verdict
		verified bool
	}{
		"done": {func(op cluster.Operator) error {
			old := op.Leader()
			op.Restart(old)
			if end := op.Call(old, history.Input{F: history.Lead}); end.Outcome == history.OK {
				return errors.New("it still leads")
			}
			op.Sleep(2 * time.Second)
			if end := op.Call(op.Leader(), history.Input{F: history.Lead}); end.Outcome != history.OK {
				return errors.New("no one leads")
			}
			return nil
		}, checkers.Valid, true},
		"tidies up at the end": {func(op cluster.Operator) error {
			for !op.Ending() {
				op.Sleep(time.Second)
			}
			return nil
		}, checkers.Valid, true},
		"refused": {func(cluster.Operator) error { return fmt.Errorf("too few nodes: %w", cluster.ErrRefused) }, checkers.Valid, false},
		"failed":  {func(cluster.Operator) error { return errors.New("no effect") }, checkers.Unknown, false},
		"endless": {func(op cluster.Operator) error {
			for {
				op.Sleep(time.Second)
			}
		}, checkers.Unknown, false},
	} {
		system := bully.System()
		system.Procedures = []cluster.Procedure{{Kind: "meddle", Run: c.run}}
		if name == "done" {
			procedures := system.Procedures
			system = raft.System()
			system.Configure, system.Procedures = nil, procedures
		}
		result, _ := run(t, system, harness.Scenario{Duration: 4 * time.Second, Plan: nemesis.Plan{{Kind: "meddle", Start: time.Second}}})
		verified := len(result.Faults) == 1 && result.Faults[0].Verified
		if result.Verdict != c.verdict || verified != c.verified || (name == "refused") != (len(result.Skipped) == 1) {
			t.Errorf("%s: %s %v, faults %v, skipped %v", name, result.Verdict, result.Reasons, result.Faults, result.Skipped)
		}
	}
}

func TestAnInterruptedRunIsSavedAndJudged(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	options := into(t)
	options.Progress = func(p harness.Progress) {
		if p.Elapsed > 20*time.Second {
			stop()
		}
	}
	result, err := harness.Run(ctx, bully.System(), harness.Scenario{Runtime: harness.Sim, Duration: time.Hour, Rate: 100, Faults: []string{"partition"}}, options)
	if err != nil || !result.CutShort || result.Verdict != checkers.Invalid || result.Seconds.Simulated > 22 {
		t.Fatalf("got %s after %v s, cut short: %t, %v", result.Verdict, result.Seconds.Simulated, result.CutShort, err)
	}
	if _, err := (results.Folder{Dir: result.Dir}).Load(); err != nil {
		t.Error(err)
	}
}

func TestShrink(t *testing.T) {
	for seed := range uint64(5) {
		options := harness.ShrinkOptions{Options: into(t)}
		scenario := harness.Scenario{Runtime: harness.Sim, Seed: seed, Faults: []string{"partition", "crash", "clock"}}
		result, err := harness.Shrink(t.Context(), bully.System(), scenario, options)
		if err != nil {
			t.Fatal(err)
		}
		saved, err := harness.Load(result.Dir)
		folders, _ := os.ReadDir(options.Out)
		if err != nil || len(folders) != 1 || result.Findings[0].Check != checkers.SingleLeader ||
			len(saved.Plan) != 1 || saved.Plan[0].Kind != nemesis.Partition || saved.Nodes > 3 || saved.Duration > 5*time.Second {
			t.Errorf("seed %d left %d folders (%v) and: %s", seed, len(folders), err, saved.Describe())
		}
	}
	healthy := harness.Scenario{Runtime: harness.Sim, Duration: 2 * time.Second}
	if _, err := harness.Shrink(t.Context(), bully.System(), healthy, harness.ShrinkOptions{Options: into(t)}); !errors.Is(err, harness.ErrNotReproduced) {
		t.Errorf("shrinking a valid run gave %v", err)
	}
}

func TestAnUnusedKindWaitsForATarget(t *testing.T) {
	result, err := harness.Try(t.Context(), raft.System(), harness.Scenario{Runtime: harness.Sim, Duration: 5 * time.Second, Plan: nemesis.Plan{
		{Kind: nemesis.Crash, Target: nemesis.All, Length: time.Second},
		{Kind: nemesis.Pause, Target: nemesis.One, Start: time.Second / 2, Length: time.Second / 10},
	}}, into(t))
	if err != nil || len(result.Faults) != 2 || len(result.Skipped) != 0 {
		t.Errorf("applied %v and skipped %v: %v", result.Faults, result.Skipped, err)
	}
}

func TestALingeringRunEndsOnceEveryOperationHasSucceeded(t *testing.T) {
	scenario := harness.Scenario{Duration: 2 * time.Second, Plan: nemesis.Plan{{Kind: nemesis.Crash, Target: nemesis.All, Length: 2 * time.Second}}}
	if result, _ := run(t, raft.System(), scenario); result.Verdict != checkers.Unknown {
		t.Errorf("with no time to linger it was %s", result.Verdict)
	}
	scenario.Linger = time.Minute
	if result, h := run(t, raft.System(), scenario); result.Verdict != checkers.Valid || h.Phase(history.Recovering).Time > 6*time.Second {
		t.Errorf("it was %s, and healed at %v", result.Verdict, h.Phase(history.Recovering).Time)
	}
}

func TestAPatientPlanWaitsForService(t *testing.T) {
	for patience, want := range map[time.Duration][2]float64{0: {4, 5}, time.Second: {5, 6}, time.Minute: {8, 11}} {
		result, _ := run(t, raft.System(), harness.Scenario{Duration: 10 * time.Second, Patience: patience, Plan: nemesis.Plan{
			{Kind: nemesis.Crash, Target: nemesis.Majority, Length: 8 * time.Second},
			{Kind: nemesis.Clock, Shape: nemesis.Jump, Target: nemesis.All, Amount: 1, Start: 4 * time.Second, Length: time.Second},
		}})
		if len(result.Faults) != 2 || result.Faults[1].Start < want[0] || result.Faults[1].Start > want[1] {
			t.Errorf("a patience of %v gave %+v", patience, result.Faults)
		}
	}
}

func TestARepairedDiskEndsTheSyncThatItHeld(t *testing.T) {
	plan := nemesis.Plan{{Kind: nemesis.SlowDisk, Target: nemesis.All, Amount: 60, Start: time.Second, Length: time.Second}}
	if result, _ := run(t, raft.System(), harness.Scenario{Duration: 5 * time.Second, Plan: plan}); result.Verdict != checkers.Valid {
		t.Error(result.Gist())
	}
}
