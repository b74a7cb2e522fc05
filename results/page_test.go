package results

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/nodes"
)

const pageLimit = 5_000_000

// longRun has an operation each millisecond, a fault and an election each second, and a finding in the middle.
func longRun(ops int, text string) (*history.History, checkers.Report) {
	random := rand.New(rand.NewPCG(1, 2))
	var r recorder
	r.Header = history.Header{System: "raft", Workloads: []history.Workload{{Name: "register", Model: "cas-register"}}}
	for id := range 5 {
		r.Header.Nodes = append(r.Header.Nodes, history.Node{Name: fmt.Sprint("n", id+1)})
	}
	r.phase(0, history.Working)
	var fault *history.Fault
	for i := range ops {
		now, second := time.Duration(i)*ms, i/1000
		switch i % 1000 {
		case 0:
			kind := []string{"partition", "crash", "clock", "pause"}[second%4]
			fault = &history.Fault{ID: second, Kind: kind, Shape: "jump", Amount: 3, Summary: kind + text, Nodes: []int{1 + second%5}}
			r.fault(history.FaultOpened, now, fault)
		case 600:
			r.fault(history.FaultClosed, now, fault)
		}
		if i%20 == 0 {
			status := history.Status{Role: history.Follower, Term: uint64(second + 1), Leader: 1 + second%5, Commit: uint64(i), Last: uint64(i + 2)}
			node := 1 + i/20%5
			if node == status.Leader {
				status.Role = history.Leader
			}
			r.Note(history.Note{Kind: history.StatusChanged, Time: now, Node: node, Status: &status})
		}
		end := history.Completion{Outcome: history.OK}
		if random.IntN(10) == 0 {
			end = history.Completion{Outcome: history.Outcome(2 * random.IntN(2)), Error: "no leader" + text}
		}
		input := history.Input{F: history.Write, Key: fmt.Sprint(text, i/100), Value: history.Int(int64(i))}
		r.op(now, now+time.Duration(random.IntN(900_000)), int16(1+i%5), input, end)
	}
	r.phase(time.Duration(ops)*ms, history.Finished)
	proof := r.Ops[ops/2 : ops/2+3]
	return &r.History, checkers.Report{Findings: []checkers.Finding{{
		Check: checkers.Linearizable, Summary: "a stale read" + text, Detail: text, Ops: proof, At: int64(proof[2].End),
	}}}
}

type label string

func (l label) String() string { return string(l) }

// logged is a node whose log changes term at every tenth entry.
type logged struct {
	nodes.Node
	status history.Status
}

func (l logged) Status() history.Status     { return l.status }
func (l logged) TermAt(index uint64) uint64 { return 1 + index/10 }

// traceOf has a message and a step in every period.
func traceOf(result Result, length, period time.Duration, text string) *Trace {
	trace := NewTrace(result)
	for i := 0; time.Duration(i)*period < length && !trace.Full(); i++ {
		at := time.Duration(i) * period
		trace.Message(1, 2+i%2, at, at+period/2, label([]string{"Append ", "RequestVote "}[i%2]+text), i%7 == 0)
		trace.Step(at, 1, logged{status: history.Status{Role: history.Leader, Term: 1, Commit: uint64(i), Last: uint64(i + 1)}})
	}
	return trace
}

// saveWithAll saves a run with a trace and a log for each node.
func saveWithAll(t testing.TB, h *history.History, report checkers.Report, period time.Duration, text string) Folder {
	t.Helper()
	result := Summarize(h, report)
	length := lastTime(h)
	folder := Folder{Dir: t.TempDir()}
	result.Command = "mutiny replay " + text
	for _, node := range h.Header.Nodes {
		var log []byte
		for at := time.Duration(0); at < length; at += 2 * period {
			log = fmt.Appendf(log, "%.6f said %s\n", at.Seconds(), text)
		}
		file, err := folder.CreateLog(node.Name)
		if err == nil {
			_, err = file.Write(log)
			file.Close()
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := folder.Save(result, Record{History: h, Trace: traceOf(result, length, period, text)}); err != nil {
		t.Fatal(err)
	}
	return folder
}

func pageData(t *testing.T, page string) (data timeline) {
	t.Helper()
	_, text, _ := strings.Cut(page, `<script id="data" type="application/json">`)
	text, _, _ = strings.Cut(text, "</script>")
	if err := json.Unmarshal([]byte(text), &data); err != nil {
		t.Fatal(err)
	}
	return data
}

func TestPageStaysSmallAndKeepsWhatIsNearTheFinding(t *testing.T) {
	// Escaping makes each of these characters six bytes.
	text := strings.Repeat("<", 300)
	h, report := longRun(40_000, text)
	page := readFile(t, saveWithAll(t, h, report, 2*ms, text).Dir, ReportFile)
	if len(page) > pageLimit {
		t.Errorf("the page has %d bytes", len(page))
	}
	data := pageData(t, page)
	for name, part := range map[string]excerpt{"operations": data.Ops, "logs": data.Logs, "messages": data.Messages} {
		var first, last []any
		if part.Reach == nil || len(part.Rows) == 0 || json.Unmarshal(part.Rows[0], &first) != nil || json.Unmarshal(part.Rows[len(part.Rows)-1], &last) != nil {
			t.Fatalf("%s: %d rows, reach %v", name, len(part.Rows), part.Reach)
		}
		if from, to := first[0].(float64), last[0].(float64); from < 15 || from >= 20 || to <= 20 || to > 25 {
			t.Errorf("%s run from %v to %v s, and the finding is at 20 s", name, from, to)
		}
	}
	counted := 0.0
	for _, bucket := range data.Traffic.Buckets {
		counted += bucket[0] + bucket[1] + bucket[2]
	}
	if int(counted) != len(h.Ops) {
		t.Errorf("the plots count %v operations of %d", counted, len(h.Ops))
	}
}

func TestTraceKeepsBothEndsOfALongFinding(t *testing.T) {
	finding := checkers.Finding{At: int64(90 * time.Second), Ops: []history.Op{{Start: 10 * time.Second}}}
	trace := traceOf(Result{Findings: []checkers.Finding{finding}}, time.Hour, ms, "")
	bySecond := map[int]int{}
	for _, event := range trace.events {
		bySecond[int(event.at.Seconds())]++
	}
	if bySecond[10] != 2000 || bySecond[89] != 2000 || bySecond[50] != 0 || len(trace.events) > 2*traceKept || trace.now > 2*time.Minute {
		t.Errorf("stopped at %v with %d events: %v", trace.now, len(trace.events), bySecond)
	}
}

func TestFigures(t *testing.T) {
	h, _ := staleRead("k")
	// The successes end at 110, 610 and 705 ms of a run of one second, with too few operations to call any wait an outage.
	if got := measureWorkloads(h)[0]; got.Available != 1 || got.Median != 10*ms || got.Ops != (Tally{3, 1, 1}) {
		t.Errorf("got %+v", got)
	}
	want := faultFigures{Kind: "partition", Windows: 1, NewLeader: spread{300 * ms}, Success: spread{410 * ms}}
	if got := measureFaults(h)[1]; !reflect.DeepEqual(*got, want) {
		t.Errorf("got %#v", *got)
	}

	var busy recorder
	for at := time.Duration(0); at <= 10*time.Second; at += ms {
		end := history.Completion{Outcome: history.OK}
		if at > 2*time.Second && at < 4500*ms {
			end.Outcome = history.Fail
		}
		busy.op(at, at, 1, history.Input{F: history.Read}, end)
	}
	if got := measureWorkloads(&busy.History)[0]; got.Available != 0.75 || got.Outage != 2500*ms {
		t.Errorf("got %+v", got)
	}
}

func TestClockOffsets(t *testing.T) {
	clock := func(shape string, amount float64, node int, start, end time.Duration) window {
		return window{Fault: &history.Fault{Kind: "clock", Shape: shape, Amount: amount, Nodes: []int{node}}, start: start, end: end}
	}
	rows := clockOffsets([]window{clock("rate", 2, 1, 0, 500*ms), clock("jump", -30, 2, 200*ms, 400*ms)}, 2, 0, time.Second)
	for at, want := range map[int][]float64{300: {0.3, 0.3, -30}, 900: {0.9, 0.5, 0}} {
		if !reflect.DeepEqual(rows[at], want) {
			t.Errorf("got %v, want %v", rows[at], want)
		}
	}
}

func TestProofKeepsTheOrderOfEvents(t *testing.T) {
	result := Summarize(staleRead("k"))
	p := drawProof(result, result.Findings[0], nil)
	old, replacing, read, cut := p.Ops[0], p.Ops[1], p.Ops[2], p.Faults[0]
	places := []float64{old.Left, old.Left + old.Width, cut.Left, replacing.Left, p.Barrier, read.Left, read.Left + read.Width, cut.Left + cut.Width}
	for i := 1; i < len(places); i++ {
		if places[i] <= places[i-1] || math.IsNaN(places[i]) {
			t.Fatalf("out of order: %v", places)
		}
	}
	if read.Class != "culprit" || old.Note != "the value that ✗ saw" || replacing.Note != "done 90 ms before ✗ began" {
		t.Errorf("got %+v", p.Ops)
	}
}

func TestProofOfALostAddNamesIt(t *testing.T) {
	var r recorder
	add := r.op(ms, 2*ms, 1, history.Input{F: history.Add, Key: "s", Value: history.Int(7)}, history.Completion{Outcome: history.OK})
	read := r.op(3*ms, 4*ms, 1, history.Input{F: history.Read, Key: "s"}, history.Completion{Outcome: history.OK, Result: history.List(history.Int(6), history.Int(8))})
	if p := drawProof(Result{}, checkers.Finding{Check: checkers.SetCheck, Ops: []history.Op{add, read}}, nil); p.Ops[1].Text != `read "s" → 2 elements, without 7` {
		t.Errorf("got %+v", p.Ops)
	}
}

func TestAHistoryWithoutTimesIsNumberedByItsLines(t *testing.T) {
	for step, want := range map[int]float64{10: 40, 0: 3} {
		var h history.History
		for i := range 2 {
			h.NextOnLine(10 + 2*i*step)
			op := h.Invoke(history.Op{Input: history.Input{F: history.Read}})
			h.NextOnLine(10 + (2*i+1)*step)
			h.Complete(op, 0, history.Completion{Outcome: history.OK})
		}
		finding := checkers.Finding{Ops: h.Ops}
		ticks := drawProof(Result{}, finding, eventNumbers(&h)).Ticks
		if at := (Folder{}).timeline([]checkers.Finding{finding}, &h, nil).Findings[0].At; at != want || ticks[3].Label != fmt.Sprint("#", want) {
			t.Errorf("with lines %d apart, the finding is at %v and the ticks are %v", step, at, ticks)
		}
	}
}

func TestTimesTooFarApartAreRefused(t *testing.T) {
	h := &history.History{Ops: []history.Op{{Start: -9e18, End: 9e18, Return: 1}}}
	if err := (Folder{}).writePage(io.Discard, Result{}, Record{History: h}); err == nil {
		t.Error("a page was written")
	}
}

func TestValidPageSaysOnlyWhatWasChecked(t *testing.T) {
	h, _ := staleRead("k")
	h.Header.Promises.OnePerTerm = true
	page := readFile(t, saveWithAll(t, h, checkers.Report{}, 100*ms, "").Dir, ReportFile)
	if !strings.Contains(page, "fit the cas-register model") || !strings.Contains(page, "pause: no leader") || strings.Contains(page, "No two nodes") {
		t.Errorf("got %q", promisesOf(h.Header, checkers.Options{}, false))
	}
}

func BenchmarkReportOfAMillionOperations(b *testing.B) {
	h, report := longRun(1_000_000, "")
	folder := saveWithAll(b, h, report, 2*ms, "")
	record := Record{History: h, Trace: traceOf(Summarize(h, report), lastTime(h), 2*ms, "")}
	for b.Loop() {
		result := Summarize(h, report)
		if err := folder.Save(result, record); err != nil {
			b.Fatal(err)
		}
	}
	info, err := os.Stat(folder.path(ReportFile))
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(info.Size())/1e6, "MB")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/write")
}
