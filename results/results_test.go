package results

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/checkers/history"
)

const ms = time.Millisecond

// hostile would act in a terminal, a page, an XML file or Markdown if it did not stay text.
const hostile = "</script><img src=x onerror=alert(1)>]]>\x1b[2J\x00\u202e|`[a](b)\n# forged"

type recorder struct{ history.History }

func (r *recorder) op(start, end time.Duration, node int16, input history.Input, completion history.Completion) history.Op {
	i := r.Invoke(history.Op{Input: input, Start: start, Node: node, Process: int32(node)})
	r.Complete(i, end, completion)
	return r.Ops[i]
}

func (r *recorder) status(at time.Duration, node int, role string, term uint64) {
	r.Note(history.Note{Kind: history.StatusChanged, Time: at, Node: node, Status: &history.Status{Role: role, Term: term}})
}

func (r *recorder) fault(kind history.NoteKind, at time.Duration, fault *history.Fault) {
	r.Note(history.Note{Kind: kind, Time: at, Fault: fault})
}

func (r *recorder) phase(at time.Duration, name string) {
	r.Note(history.Note{Kind: history.PhaseBegan, Time: at, Text: name})
}

// staleRead is a small run in which a leader that is cut off returns an old value. Text goes wherever users' text can.
func staleRead(text string) (*history.History, checkers.Report) {
	var r recorder
	r.Header = history.Header{
		System: "raft", Nodes: []history.Node{{Name: "n1"}, {Name: "n2"}, {Name: "n3"}},
		Workloads: []history.Workload{{Name: "register", Model: "cas-register"}},
	}
	write := func(v history.Value) history.Input { return history.Input{F: history.Write, Key: text, Value: v} }
	ok := history.Completion{Outcome: history.OK}
	cut := &history.Fault{ID: 0, Kind: "partition", Summary: "cut n1 off " + text, Nodes: []int{1}, Links: [][2]int{{1, 2}, {2, 1}, {1, 3}, {3, 1}}}

	r.phase(0, history.Working)
	r.status(0, 1, history.Leader, 1)
	r.status(0, 2, history.Follower, 1)
	r.status(0, 3, history.Follower, 1)
	first := r.op(100*ms, 110*ms, 1, write(history.String(text)), ok)
	r.fault(history.FaultOpened, 200*ms, cut)
	r.fault(history.FaultVerified, 201*ms, cut)
	r.op(210*ms, 400*ms, 1, write(history.Int(8)), history.Completion{Outcome: history.Info, Error: text})
	r.op(410*ms, 420*ms, 3, write(history.Int(7)), history.Completion{Outcome: history.Fail, Error: text})
	r.status(500*ms, 2, history.Leader, 2)
	second := r.op(600*ms, 610*ms, 2, write(history.Int(9)), ok)
	r.status(650*ms, 1, history.Leader, 1)
	read := r.op(700*ms, 705*ms, 1, history.Input{F: history.Read, Key: text}, history.Completion{Outcome: history.OK, Result: history.String(text)})
	r.fault(history.FaultClosed, 900*ms, cut)
	r.status(920*ms, 1, history.Follower, 2)
	r.Note(history.Note{Kind: history.FaultSkipped, Time: 950 * ms, Text: "no leader", Fault: &history.Fault{ID: 1, Kind: "pause"}})
	r.fault(history.FaultOpened, 960*ms, &history.Fault{ID: 2, Kind: "crash", Summary: "kill n3", Nodes: []int{3}})
	r.phase(1000*ms, history.Finished)
	return &r.History, checkers.Report{Findings: []checkers.Finding{{
		Check: checkers.Linearizable, Summary: "read an old value " + text, Detail: text, Model: "cas-register",
		Ops: []history.Op{first, second, read}, At: int64(read.End),
	}}}
}

func saveRun(t testing.TB, out string, result Result, h *history.History) Folder {
	t.Helper()
	folder, err := Create(out, result.System, result.Seed)
	if err == nil {
		err = folder.Save(result, Record{History: h})
	}
	if err != nil {
		t.Fatal(err)
	}
	return folder
}

func readFile(t testing.TB, parts ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(parts...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestSummarize(t *testing.T) {
	result := Summarize(staleRead("k"))
	wantFaults := []Fault{{"partition", "cut n1 off k", 0.2, 0.9, true}, {"crash", "kill n3", 0.96, 1, false}}
	if result.Verdict != checkers.Invalid || result.CutShort || result.Ops != (Tally{OK: 3, Fail: 1, Info: 1}) || result.LeaderChanges != 1 ||
		!reflect.DeepEqual(result.Faults, wantFaults) || !reflect.DeepEqual(result.Skipped, []Skip{{"pause", "no leader"}}) {
		t.Errorf("got %+v", result)
	}
}

func TestListsAreNeverNull(t *testing.T) {
	for _, report := range []checkers.Report{{}, {Findings: []checkers.Finding{{Check: checkers.NodeHealth}}}} {
		text, err := json.Marshal(Summarize(&history.History{}, report))
		if err != nil || strings.Contains(string(text), "null") {
			t.Errorf("got %s, %v", text, err)
		}
	}
}

func TestOutcome(t *testing.T) {
	found := []checkers.Finding{{Check: checkers.Progress}, {Check: checkers.Linearizable}}
	for _, c := range []struct {
		result Result
		want   checkers.Verdict
	}{
		{Result{Verdict: checkers.Invalid, Findings: found}, checkers.Invalid},
		{Result{Verdict: checkers.Invalid, Findings: found, Expect: checkers.Linearizable}, checkers.Valid},
		{Result{Verdict: checkers.Invalid, Findings: found, Expect: checkers.SingleLeader}, checkers.Invalid},
		{Result{Verdict: checkers.Valid, Expect: checkers.Linearizable}, checkers.Invalid},
		{Result{Verdict: checkers.Unknown, Expect: checkers.Linearizable}, checkers.Unknown},
	} {
		if got := c.result.Outcome(); got != c.want {
			t.Errorf("%s expecting %q: got %s, want %s", c.result.Verdict, c.result.Expect, got, c.want)
		}
	}
}

func TestRunsAtOnceGetFoldersOfTheirOwn(t *testing.T) {
	out := t.TempDir()
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			if _, err := Create(out, "../raft", 7); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if entries, _ := os.ReadDir(out); len(entries) != 16 {
		t.Errorf("16 runs made %d folders", len(entries))
	}
}

func TestCreateNamesTheFolderItCannotWrite(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Create(file, "raft", 1); err == nil || !strings.Contains(err.Error(), "cannot write results to "+file) {
		t.Errorf("got %v", err)
	}
}

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "x.json")
	if err := writeJSON(path, 1); err != nil {
		t.Fatal(err)
	}
	full := errors.New("disk full")
	err := writeFile(path, func(w io.Writer) error {
		_, err := w.Write(make([]byte, 1<<16))
		return errors.Join(err, full)
	})
	if entries, _ := os.ReadDir(dir); !errors.Is(err, full) || readFile(t, path) != "1\n" || len(entries) != 1 {
		t.Errorf("got %v, and files %v", err, entries)
	}
}

func TestResultSurvivesSaving(t *testing.T) {
	h, report := staleRead(hostile)
	want := Summarize(h, report)
	folder := saveRun(t, t.TempDir(), want, h)
	got, err := folder.Load()
	if want.Dir = folder.Dir; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestLoadRefusesWhatItCannotRead(t *testing.T) {
	for text, want := range map[string]string{`{"version": 2, "ops": []}`: "version 2", `{"version": 1, "ver`: "is damaged"} {
		folder := Folder{Dir: t.TempDir()}
		if err := os.WriteFile(folder.path(ResultFile), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := folder.Load(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestExplain(t *testing.T) {
	result := Summarize(staleRead("k"))
	result.Dir, result.Command = "runs/x", "mutiny run raft --seed 7"
	var text strings.Builder
	Explain(&text, result)
	for _, want := range []string{"linearizable: read an old value", `write 9 to "k"`, `read "k" → "k"`, "cut n1 off", "runs/x", result.Command} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("no %q in:\n%s", want, &text)
		}
	}
	if strings.Contains(text.String(), "kill n3") {
		t.Errorf("a later fault is blamed:\n%s", &text)
	}
}

func TestValuesStayTextInATerminal(t *testing.T) {
	var text strings.Builder
	Explain(&text, Summarize(staleRead(hostile)))
	if strings.ContainsAny(text.String(), "\x1b\x00\u202e") || strings.Contains(text.String(), "\n# forged") || !strings.Contains(text.String(), `\x1b[2J`) {
		t.Errorf("got %q", &text)
	}
}

func TestJUnit(t *testing.T) {
	h, report := staleRead(hostile)
	invalid := Summarize(h, report)
	expected := invalid
	expected.Expect = checkers.Linearizable
	for name, c := range map[string]struct {
		result           Result
		failures, errors int
	}{
		"invalid":  {invalid, 1, 0},
		"expected": {expected, 0, 0},
		"valid":    {Summarize(h, checkers.Report{}), 0, 0},
		"unknown":  {Summarize(h, checkers.Report{Reasons: []string{hostile}}), 0, 1},
	} {
		var file junitFile
		if err := xml.Unmarshal([]byte(readFile(t, saveRun(t, t.TempDir(), c.result, h).Dir, JUnitFile)), &file); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		test := file.Suites[0].Cases[0]
		if file.Tests != 1 || file.Failures != c.failures || file.Errors != c.errors || (test.Failure != nil) != (c.failures == 1) {
			t.Errorf("%s: got %+v", name, file)
		}
	}
}

func TestEveryCheckThatFailedIsShown(t *testing.T) {
	findings := append(slices.Repeat([]checkers.Finding{{Check: checkers.Linearizable}}, 9), checkers.Finding{Check: checkers.Progress, Summary: "stuck"})
	var text strings.Builder
	if Explain(&text, Result{Findings: findings}); !strings.Contains(text.String(), "progress: stuck") || !strings.Contains(text.String(), "7 more findings") {
		t.Error(&text)
	}
}
