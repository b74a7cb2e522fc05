package main

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/results"
	"github.com/mutiny/mutiny/systems/suites"
)

const sampleSuite = `defaults:
  duration: 5s
  faults: &usual [crash, pause]

scenarios:
  - system: raft
    seed: 7
    rate: 0
    faults: partition, clock
    set: {heartbeat: 20ms}
  - name: second
    system: bully
    faults: *usual
    expect: single-leader
`

func TestSuiteFileAsPeopleSaveIt(t *testing.T) {
	want := harness.Scenario{
		Runtime: harness.Local, Seed: 7, Rate: harness.Unlimited, Duration: 5 * time.Second,
		Faults: []string{"partition", "clock"}, Settings: map[string]string{"heartbeat": "20ms"},
	}
	for name, text := range map[string]string{
		"clean":   sampleSuite,
		"Windows": "\ufeff" + strings.ReplaceAll(sampleSuite, "\n", "\r\n"),
		"marked":  "---\n" + sampleSuite + "---\n",
	} {
		trials, err := parseSuite("s.yaml", []byte(text), map[string]string{"runtime": "local"})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if second := trials[1]; !reflect.DeepEqual(trials[0].scenario, want) || trials[0].name != "raft" ||
			second.name != "second" || second.expect != checkers.SingleLeader || len(second.scenario.Faults) != 2 {
			t.Errorf("%s: got %+v and %+v", name, trials[0].scenario, second.scenario)
		}
	}
}

func TestSuiteFileMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "no scenarios",
		"- system: raft":                  "is not a suite",
		"scenarios:\n- bug: x":            "names no system",
		"scenarios:\n-\n":                 "names no system",
		sampleSuite + "    fautls: crash": `scenario 2: line 15: unknown key "fautls"`,
		sampleSuite + "    duration: 20":  "missing unit",
		sampleSuite + "    nodes: [3, 5]": "one plain value",
		sampleSuite + "\tnodes: 3":        "has a tab",
		sampleSuite + "    name: again":   "already defined",
		sampleSuite + "---\nscenarios: 1": "one list",
	} {
		if _, err := parseSuite("s.yaml", []byte(text), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestBuiltInSuiteParses(t *testing.T) {
	for _, name := range suites.Names() {
		text, _ := suites.Text(name)
		if trials, err := parseSuite(name, text, nil); err != nil || len(trials) < 5 {
			t.Errorf("the suite %s has %d scenarios: %v", name, len(trials), err)
		}
	}
}

func TestSuiteExit(t *testing.T) {
	came := func(verdict checkers.Verdict) suiteLine { return suiteLine{result: results.Result{Verdict: verdict}} }
	valid, broke, neverRan := came(checkers.Valid), suiteLine{err: errors.New("no engine")}, suiteLine{}
	for i, c := range []struct {
		lines []suiteLine
		want  error
	}{
		{[]suiteLine{valid, valid}, nil},
		{[]suiteLine{valid, neverRan}, exitUnknown},
		{[]suiteLine{came(checkers.Unknown), broke}, exitTrouble},
		{[]suiteLine{broke, came(checkers.Invalid)}, exitInvalid},
	} {
		if got := suiteExit(c.lines); !errors.Is(got, c.want) {
			t.Errorf("case %d: got %v, want %v", i, got, c.want)
		}
	}
}
