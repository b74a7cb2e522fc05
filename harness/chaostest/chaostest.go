// Package chaostest runs chaos from go test: one scenario with Run, or many as a
// rapid property with Check. Both work on every runtime.
//
// A failed test keeps its run's folder, under $MUTINY_OUT or else in the
// system's temporary folder. With MUTINY_REPLAY set to that folder, the same
// test repeats the saved run in place of its own.
package chaostest

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/results"
)

// Run carries out a scenario, and fails the test unless it is valid.
func Run(t testing.TB, system harness.System, scenario harness.Scenario) results.Result {
	t.Helper()
	return Expect(t, system, scenario, "")
}

// Expect carries out a scenario, and fails the test unless the named check finds something.
func Expect(t testing.TB, system harness.System, scenario harness.Scenario, check string) results.Result {
	t.Helper()
	if saved, replaying := savedScenario(t, system); replaying {
		scenario = saved
	}
	options := options(t)
	options.Expect = check
	result, err := harness.Try(t.Context(), system, scenario, options)
	if err == nil && result.Dir == "" && result.Runtime == harness.Sim && result.Outcome() != checkers.Valid {
		result, err = harness.Run(t.Context(), system, scenario, options)
	}
	if err != nil {
		t.Fatal(err)
	}
	if result.Outcome() != checkers.Valid {
		t.Error(explain(result))
		return result
	}
	t.Log(strings.TrimSpace(results.Headline(result) + "\n" + results.OneLine(result.Gist())))
	if err := os.RemoveAll(result.Dir); err != nil {
		t.Error(err)
	}
	result.Dir, result.Command = "", ""
	return result
}

func savedScenario(t testing.TB, system harness.System) (harness.Scenario, bool) {
	t.Helper()
	path := os.Getenv("MUTINY_REPLAY")
	if path == "" {
		return harness.Scenario{}, false
	}
	saved, err := harness.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return saved.Scenario, saved.System == cmp.Or(system.File, system.Name)
}

func options(t testing.TB) harness.Options {
	return harness.Options{
		Out: cmp.Or(os.Getenv("MUTINY_OUT"), filepath.Join(os.TempDir(), "mutiny-runs-"+strconv.Itoa(os.Getuid()))),
		Replay: func(dir string) string {
			levels := strings.Split(t.Name(), "/")
			for i, level := range levels {
				levels[i] = "^" + regexp.QuoteMeta(level) + "$"
			}
			return "MUTINY_REPLAY=" + shellescape.Quote(dir) + " go test -count=1 -run " + shellescape.Quote(strings.Join(levels, "/"))
		},
	}
}

// explain says what a run came to, with its faults, its counterexample and the command that repeats it.
func explain(result results.Result) string {
	var text strings.Builder
	text.WriteString(string(result.Verdict) + ": " + results.Headline(result) + "\n")
	if saved, err := harness.Load(result.Dir); err == nil && len(saved.Plan) <= shortPlan {
		text.WriteString(saved.Describe() + "\n")
	}
	results.Explain(&text, result)
	return text.String()
}

// shortPlan is the most faults that are worth listing in a test's output.
const shortPlan = 10

func failed(result results.Result, check string) bool {
	return slices.ContainsFunc(result.Findings, func(f checkers.Finding) bool { return f.Check == check })
}
