package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/results"
)

// answer runs a command with --json, and reads what it prints.
func answer[T any](t *testing.T, wantCode int, args ...string) T {
	t.Helper()
	code, stdout, stderr := typed(t.Context(), append(args, "--json", "--out", t.TempDir())...)
	var printed T
	if err := json.Unmarshal([]byte(stdout), &printed); err != nil || code != wantCode {
		t.Fatalf("%v: exit %d, want %d (%v):\n%s%s", args, code, wantCode, err, stdout, stderr)
	}
	return printed
}

func TestOneSeedGivesOneHistoryInAnyProcess(t *testing.T) {
	const child = "MUTINY_TEST_SYSTEM"
	hashOf := func(system string) string {
		return answer[results.Result](t, 0, "run", system, "--runtime", "sim", "--seed", "11", "--faults", "all", "--duration", "10s").HistoryHash
	}
	if system := os.Getenv(child); system != "" {
		t.Log("hash=" + hashOf(system) + ".")
		return
	}
	for _, system := range []string{"raft", "bully"} {
		want := hashOf(system)
		for _, cores := range []string{"1", "8"} {
			cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
			cmd.Env = append(os.Environ(), child+"="+system, "GOMAXPROCS="+cores)
			if output, err := cmd.CombinedOutput(); err != nil || want == "" || !strings.Contains(string(output), "hash="+want+".") {
				t.Errorf("%s at GOMAXPROCS=%s: want the hash %s (%v):\n%s", system, cores, want, err, output)
			}
		}
	}
}

func TestHuntThenReplayThenShrink(t *testing.T) {
	hunt := answer[results.Hunt](t, 1, "hunt", "raft", "--runtime", "sim", "--seed", "1", "--runs", "500", "--jobs", "1", "--bug", "leader-local-read", "--no-invariants")
	if len(hunt.Failures) != 1 || hunt.Failures[0].Check != "linearizable" || hunt.SimulatedSeconds == 0 {
		t.Fatalf("got %+v", hunt)
	}
	found, err := results.Folder{Dir: hunt.Failures[0].Dir}.Load()
	if err != nil {
		t.Fatal(err)
	}
	for _, run := range []string{found.Dir, filepath.Join(found.Dir, results.ScenarioFile)} {
		if again := answer[results.Result](t, 1, "replay", run); again.HistoryHash != found.HistoryHash {
			t.Errorf("the replay of %s has another history", run)
		}
	}

	long := answer[results.Result](t, 1, "run", "bully", "--runtime", "sim", "--seed", "1", "--faults", "partition,crash")
	least, err := harness.Load(answer[results.Result](t, 1, "shrink", long.Dir).Dir)
	if err != nil || len(long.Faults) < 10 || len(least.Plan) != 1 {
		t.Errorf("%d faults shrank to %v (%v)", len(long.Faults), least.Plan, err)
	}
}

func TestAHuntMeetsOrMissesWhatIsExpected(t *testing.T) {
	hunt := []string{"hunt", "bully", "--runtime", "sim", "--seed", "1", "--runs", "5"}
	answer[results.Hunt](t, 0, hunt...)
	answer[results.Hunt](t, 1, append(hunt, "--expect", "single-leader")...)
	answer[results.Hunt](t, 0, append(hunt, "--expect", "single-leader", "--faults", "partition")...)
}

func TestBadHuntsAndReplaysAreRefused(t *testing.T) {
	for line, want := range map[string]string{
		"hunt raft --shard 2/2":                "I from 0 to N-1",
		"hunt raft --shard 1":                  "I/N",
		"hunt raft --runs 0":                   "above 0",
		"hunt raft --runtime sim --budget -1s": "negative",
		"hunt raft --faults meteor":            "partition",
		"replay":                               "name one run",
		"replay no-such-run":                   "no-such-run",
		"shrink .":                             results.ScenarioFile,
	} {
		if code, _, stderr := typed(t.Context(), append(strings.Fields(line), "--out", t.TempDir())...); code != 2 || !strings.Contains(stderr, want) {
			t.Errorf("%q: exit %d, want 2 and %q in: %s", line, code, want, stderr)
		}
	}
}

func TestAHuntThatCouldSaveNothingDoesNotBegin(t *testing.T) {
	code, _, stderr := typed(t.Context(), "hunt", "raft", "--runtime", "sim", "--runs", "1", "--bug", "ack-before-quorum", "--seed", "1", "--out", "hunt_test.go/x")
	if code != 2 || !strings.HasPrefix(stderr, "mutiny: cannot write results") {
		t.Errorf("exit %d: %s", code, stderr)
	}
}
