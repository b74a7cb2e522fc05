package results

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mutiny/mutiny/checkers"
)

func collect(t *testing.T, dirs ...string) *Index {
	t.Helper()
	index, err := Collect(t.Context(), dirs...)
	if err != nil {
		t.Fatal(err)
	}
	return index
}

// saveShard saves one of three shards of a hunt, with 100 runs.
func saveShard(t *testing.T, out string, shard int, change func(*Hunt)) {
	t.Helper()
	hunt := NewHunt("raft", 0)
	hunt.Runtime, hunt.Shard, hunt.Shards, hunt.Runs, hunt.Faults["crash"] = "sim", shard, 3, 100, 5
	if change != nil {
		change(&hunt)
	}
	hunt.Conclude()
	if _, err := hunt.Save(out); err != nil {
		t.Fatal(err)
	}
}

func TestIndexGroupsFailuresAndPutsThemFirst(t *testing.T) {
	out := t.TempDir()
	h, report := staleRead("k")
	saveRun(t, out, Summarize(h, checkers.Report{}), h)
	for _, summary := range []string{`key "a": read 7 at 1.5 s`, "n1 died", `key "b": read 12 at 20.25 s`} {
		report.Findings[0].Summary = summary
		saveRun(t, out, Summarize(h, report), h)
	}
	expected := Summarize(h, report)
	expected.Expect = checkers.Linearizable
	saveRun(t, out, expected, h)

	index := collect(t, out, out)
	if index.Verdict != checkers.Invalid || index.Headline() != "5 runs: 3 failed in 2 ways, 0 unknown" || index.Failures[0].Count != 2 ||
		len(index.Expected) != 1 || index.tests[0].Outcome != checkers.Invalid || index.Faults["raft"]["partition"] != 5 || index.Faults["raft"]["crash"] != 0 {
		t.Errorf("got %s: %+v", index.Headline(), index)
	}
	if err := index.Save(out); err != nil {
		t.Fatal(err)
	}
	var file junitFile
	if err := xml.Unmarshal([]byte(readFile(t, out, JUnitFile)), &file); err != nil || file.Tests != 5 || file.Failures != 3 {
		t.Errorf("got %+v, %v", file.junitTotals, err)
	}
	if err := index.Save(index.Failures[0].Dirs[0]); err == nil {
		t.Error("the index overwrote a run's junit.xml")
	}
}

func TestShardsMerge(t *testing.T) {
	out := t.TempDir()
	saveShard(t, out, 0, nil)
	saveShard(t, out, 2, nil)
	saveShard(t, out, 2, nil)
	otherNight := t.TempDir()
	for shard := range 3 {
		saveShard(t, otherNight, shard, func(hunt *Hunt) { hunt.Seed = 1 })
	}
	if index := collect(t, out, otherNight); index.Verdict != checkers.Unknown || len(index.MissingShards) != 1 || !strings.HasSuffix(index.MissingShards[0], "shard 1/3") {
		t.Errorf("with a shard missing, got %+v", index)
	}

	// Two unknown runs are too many for their shard, but not for the whole hunt.
	h, report := staleRead("k")
	unknown := saveRun(t, out, Summarize(h, checkers.Report{Reasons: []string{"no read succeeded"}}), h)
	saveShard(t, out, 1, func(hunt *Hunt) { hunt.UnknownRuns, hunt.UnknownDirs = 2, []string{unknown.Dir} })
	if index := collect(t, out); index.Verdict != checkers.Valid || index.Runs != 400 || index.Faults["raft"]["crash"] != 20 || len(index.Unknown) != 1 {
		t.Errorf("with all shards, got %+v", index)
	}

	failed := saveRun(t, out, Summarize(h, report), h)
	saveShard(t, out, 1, func(hunt *Hunt) {
		hunt.Failures = []HuntFailure{{Check: checkers.Linearizable, Dir: `C:\elsewhere\` + filepath.Base(failed.Dir), Duplicates: 4}}
	})
	if index := collect(t, out); index.Verdict != checkers.Invalid || index.Runs != 500 || index.Failures[0].Count != 5 || index.Failures[0].Dirs[0] != failed.Dir {
		t.Errorf("with a failure, got %+v", index)
	}
}

func TestAGoodHuntHidesNoBadOne(t *testing.T) {
	found := []HuntFailure{{Check: checkers.Linearizable}, {Check: checkers.SetCheck}}
	for want, hunts := range map[checkers.Verdict][]Hunt{
		checkers.Unknown: {{Runs: 1000}, {Runs: 8, UnknownRuns: 8}},
		checkers.Invalid: {{Runs: 1, Expect: checkers.Linearizable, Failures: found}, {Runs: 1, Expect: checkers.Linearizable}},
		checkers.Valid:   {{Runs: 1, Expect: checkers.Linearizable, Failures: found}, {Runs: 1}},
	} {
		for seed := range uint64(2) {
			hunts[0].Shards, hunts[1].Shards, hunts[1].Seed = 1, 1, seed
			if index := newIndex(nil, hunts); index.Verdict != want || (len(index.Failures) > 0) != (want == checkers.Invalid) {
				t.Errorf("want %s, got %+v", want, index)
			}
		}
	}
}

func TestAFailedRehearsalOfAnyShardCounts(t *testing.T) {
	if index := newIndex(nil, []Hunt{{Runs: 9, Shards: 2}, {Runs: 9, Shard: 1, Shards: 2, SimulatedFailures: 1}}); index.Verdict != checkers.Unknown {
		t.Errorf("got %+v", index)
	}
}

func TestAShardThatWasStoppedAtOnceIsUnfinishedAndNotMissing(t *testing.T) {
	index := newIndex(nil, []Hunt{{Runs: 9, Shards: 2}, {Shard: 1, Shards: 2, CutShort: true}})
	if index.Verdict != checkers.Unknown || index.Unfinished != 1 || len(index.MissingShards) > 0 {
		t.Errorf("got %+v", index)
	}
}

func TestARehearsalIsNoRunOfItsOwn(t *testing.T) {
	out := t.TempDir()
	h, report := staleRead("k")
	hunt := NewHunt("raft", 1)
	hunt.Runs, hunt.SimulatedFailures = 9, 1
	hunt.RehearsalDir = filepath.Join("elsewhere", filepath.Base(saveRun(t, out, Summarize(h, report), h).Dir))
	if _, err := hunt.Save(out); err != nil {
		t.Fatal(err)
	}
	if index := collect(t, out); index.Verdict != checkers.Unknown || index.Runs != 9 {
		t.Errorf("got %+v", index)
	}
}

func TestLinkedRunsCountOnce(t *testing.T) {
	out := t.TempDir()
	h, report := staleRead("k")
	for name, target := range map[string]string{
		"failed": saveRun(t, t.TempDir(), Summarize(h, report), h).Dir, "latest": saveRun(t, out, Summarize(h, checkers.Report{}), h).Dir, "loop": out,
	} {
		if err := os.Symlink(target, filepath.Join(out, name)); err != nil {
			t.Fatal(err)
		}
	}
	if index := collect(t, out); index.Verdict != checkers.Invalid || index.Runs != 2 {
		t.Errorf("got %+v", index)
	}
}

func TestTheFolderAboveALinkIsThatAboveItsTarget(t *testing.T) {
	h, report := staleRead("k")
	link := filepath.Join(t.TempDir(), "latest")
	if err := os.Symlink(saveRun(t, t.TempDir(), Summarize(h, report), h).Dir, link); err != nil {
		t.Fatal(err)
	}
	t.Chdir(link)
	if index := collect(t, ".."); index.Verdict != checkers.Invalid || index.Runs != 1 {
		t.Errorf("got %+v", index)
	}
}

func TestKilledRunGetsItsReport(t *testing.T) {
	h, _ := staleRead("k")
	var text strings.Builder
	if _, err := h.WriteTo(&text); err != nil {
		t.Fatal(err)
	}
	for length, want := range map[int]checkers.Verdict{text.Len() - 20: checkers.Invalid, text.Len() / 2: checkers.Unknown} {
		folder := Folder{Dir: t.TempDir()}
		if err := os.WriteFile(folder.path(HistoryFile), []byte(text.String()[:length]), 0o600); err != nil {
			t.Fatal(err)
		}
		if index := collect(t, folder.Dir); index.Verdict != want || !strings.Contains(readFile(t, folder.Dir, ReportFile), "cut short") {
			t.Errorf("cut at %d: got %+v", length, index)
		}
	}
}

func TestWhatCannotBeReadIsNoPass(t *testing.T) {
	for name, text := range map[string]string{ResultFile: `{"version": 1, "verd`, HuntFile: `{"version": 1, "shards": 0}`, ScenarioFile: "{}"} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if index := collect(t, dir); index.Verdict != checkers.Unknown || len(index.Unknown) != 1 {
			t.Errorf("%s: got %+v", name, index)
		}
	}
	if _, err := Collect(t.Context(), t.TempDir()); err == nil {
		t.Error("an empty folder gave an index")
	}
}

func TestValuesStayTextInMarkdown(t *testing.T) {
	for text, want := range map[string]string{"*a* <b>": "`*a* <b>`", "`x`` y": "``` `x`` y ```", "a\n# b": "`a\\n# b`"} {
		if got := literal(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	out := t.TempDir()
	h, report := staleRead(hostile)
	h.Header.System = "a|b"
	saveRun(t, out, Summarize(h, report), h)
	if err := collect(t, out).Save(out); err != nil {
		t.Fatal(err)
	}
	if md := readFile(t, out, SummaryFile); !strings.Contains(md, literal("linearizable: read an old value "+hostile)) || !strings.Contains(md, "| `a_b` | 1 |") {
		t.Errorf("got:\n%s", md)
	}
}
