package formats

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/checkers/audit"
	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/checkers/internal/synth"
)

func read(t testing.TB, text string) (*history.History, error) {
	return Read(t.Context(), strings.NewReader(text), math.MaxInt64)
}

func briefs(h *history.History) string {
	var ops []string
	for _, op := range h.Ops {
		ops = append(ops, op.Brief())
	}
	return strings.Join(ops, "; ")
}

const wantOps = "write 1; change from 1 to 2, outcome unknown; read → 2; read, outcome unknown"

var samples = map[string]string{
	"a map a line": `{:type :invoke, :f :write, :value 1, :process 0, :time 9, :index 0}
{:type :ok, :f :write, :value 1, :process 0, :time 5, :index 1}
{:type :invoke, :f :cas, :value [1 2], :process 0}
{:type :info, :f :start, :value #object[java.lang.Thread 0x1f "a}"], :process :nemesis}
{:type :info, :f :cas, :value :timed-out, :process 0, :exception {:via [{:at #object[X 0xa "]"]}], :c \}}}
{:type :invoke, :f :read, :value nil, :process 1}
{:type :ok, :f :read, :value 2, :process 1}
{:type :invoke, :f :read, :process 1}
`,
	"a list with comments and tags": `; {:process 7
(#jepsen.history.Op{:process 0 :value 1N :f :put :type :invoke} #jepsen.history.Op {:process 0
   :type :ok ; ]
   :f :put}
 #_{:process 9 :type :ok :f :read}
 {:process 0 :type :invoke :f :cas #_ :junk :value (1 #_3 2)},
 {:process 1 :type :invoke :f :get :value 4}{:process 1 :type :ok :f :get :value +2}
 {:process 1 :type :invoke :f :get})
; The end.
`,
	"JSON": `[ {"type":"invoke","f":"write","value":1,"process":0},{"type":"ok","f":"write","value":1,"process":0},
  {"type": "info", "f": "start", "value": {"a;": "}"}, "process": "nemesis"},
  {"type":"invoke","f":"cas","value":[1.0,2e0],"process":0},{"type":"invoke","f":"read","value":null,"process":1},
  {"type":"ok","f":"read","value":2.0,"process":1},
  {"type":"invoke","f":"read","process":1}]
`,
	"history.txt": "0\t:invoke\t:write\t1\n0\t:ok\t:write\t1\n:nemesis\t:info\t:start\t\"Cut {\n0   :invoke :cas [1 2]\n" +
		"0\t:info\t:cas\t[1 2]\tindeterminate: timed out\n1\t:invoke\t:read\tnil\n1\t:ok\t:read\t2\n1\t:invoke\t:read\tnil\n",
	"a log": "2020-01-01 10:00:00,1{GMT}\tINFO\t[main] jepsen.core: Test version\n{:concurrency 5\n :nodes []}\n" +
		"INFO  jepsen.util - 0\t:invoke\t:write\t1\n" +
		"2020-01-01 10:00:00,2{GMT}\tINFO\t[jepsen worker 0] jepsen.util: 0\t:ok\t:write\t1\n" +
		"INFO [2020-01-01 10:00:00,3] jepsen worker 0 - jepsen.util 0\t:invoke\t:cas\t[1 2]\n" +
		"WARN  jepsen.core - Process 0 indeterminate\njava.net.SocketTimeoutException\n\tat java.net.Socket\n" +
		"INFO  jepsen.util - 1\t:invoke\t:read\tnil\nINFO  jepsen.print - 1\t:ok\t:read\t2\nINFO  jepsen.util - 1\t:invoke\t:read\tnil\n",
	"history.jsonl": `{"format":"mutiny-history","version":1}
{"type":"invoke","op":0,"f":"write","value":1}
{"type":"ok","op":0}
{"type":"invoke","op":1,"f":"cas","old":1,"value":2}
{"type":"invoke","op":2,"f":"read"}
{"type":"ok","op":2,"result":2}
{"type":"invoke","op":3,"f":"read"}
`,
}

func TestEveryFormReadsAlikeHoweverItWasSaved(t *testing.T) {
	for name, text := range samples {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		for how, in := range map[string]io.Reader{
			"as it is":        strings.NewReader(text),
			"through a pipe":  iotest.OneByteReader(strings.NewReader(text)),
			"with CRLF":       strings.NewReader("\ufeff\r\n" + strings.ReplaceAll(text, "\n", "\r\n")),
			"with no newline": strings.NewReader(strings.TrimSpace(text)),
			"in UTF-16":       strings.NewReader(wide),
		} {
			if h, err := Read(t.Context(), in, math.MaxInt64); err != nil {
				t.Errorf("%s, %s: %v", name, how, err)
			} else if briefs(h) != wantOps || h.CutOff != 0 {
				t.Errorf("%s, %s: got %s, cut off at %d", name, how, briefs(h), h.CutOff)
			}
		}
	}
}

func TestACutInTheLastLineIsNoticed(t *testing.T) {
	for _, name := range []string{"a map a line", "JSON", "history.txt", "a log", "history.jsonl"} {
		text := strings.TrimSpace(samples[name])
		last := strings.LastIndexByte(text, '\n') + 1
		for end := len(text) - 1; strings.TrimSpace(text[last:end]) != ""; end-- {
			h, err := read(t, text[:end])
			if err != nil || h.CutOff != strings.Count(text, "\n")+1 || len(h.Ops) < 3 {
				t.Fatalf("%s cut after %q: got %+v, %v", name, text[last:end], h, err)
			}
		}
	}
}

func op(kind, f, value string) string {
	return fmt.Sprintf("{:process 0 :type :%s :f :%s :value %s}\n", kind, f, value)
}

func TestKeysAndValues(t *testing.T) {
	done := func(f, asked, answered string) string { return op("invoke", f, asked) + op("ok", f, answered) }
	for text, want := range map[string]string{
		done("write", "[1 2]", "[1 2]") + done("read", "[1 nil]", "[1 2]"): `write 2 to "1"; read "1" → 2`,
		done("cas", "[:x [1 2]]", "[:x [1 2]]"):                            `change ":x" from 1 to 2`,
		done("write", "[1 2]", "[1 2]") + done("read", "nil", "[1 2]"):     `write [1,2]; read → [1,2]`,
		done("write", "[1 2]", "[1 2]") + done("cas", "[1 2]", "[1 2]"):    `write [1,2]; change from 1 to 2`,
		done("append", `"a\"\n" :key "k"`, `"a\"\n"`):                      `append "a\"\n" to "k"`,
		done("read", "nil", `#{3 1 [2 :a] {:b 1.5}}`):                      `read → [1,3,[2,":a"],{":b":1.5}]`,
		done("acquire", "nil", "7"):                                        `acquire → 7`,
		"[]":                                                               "",
		"":                                                                 "",
	} {
		if h, err := read(t, text); err != nil || briefs(h) != want {
			t.Errorf("%s: got %+v, %v; want %s", text, h, err, want)
		}
	}
}

func TestFaultsNameTheirLineAndCause(t *testing.T) {
	start, more := op("invoke", "read", "[1 nil]"), op("invoke", "read", "[1 nil]")
	deep := strings.Repeat("[", 100_000)
	for text, cause := range map[string]string{
		start + "{:process 1 :type :ok :f :read}":                "never invoked",
		start + op("ok", "write", "1"):                           "invoked a read",
		start + op("okay", "read", "1"):                          `"okay", not invoke`,
		start + op("ok", "read", "[2 1]"):                        "must return [key value]",
		start + op("invoke", "read", "nil"):                      "the other operations have",
		start + op("invoke", "cas", "[1 2]"):                     "must be [old new]",
		start + op("ok", "read", "1x"):                           `cannot read "1x"`,
		start + op("ok", "read", "[1 2)"):                        "closes nothing",
		start + op("ok", "read", ""):                             "has no value",
		start + op("ok", "read", deep):                           "nested deeper",
		start + op("ok", "read", strings.Repeat("#a ", 100_000)): "nested deeper",
		start + "{:process 0 :type :ok\n" + more:                 "never closed",
		start + op("ok", "read", `"open`) + more:                 "never closed",
		start + "{:type :ok :f :read}":                           "no process",
		start + `{:process "0" :type :ok :f :read}`:              "whole number",
		start + `{:process "c1" :type :ok :f :read :value 1}`:    "whole number",
		start + "{:process 0 :type :ok :f :read :val 1}":         "no :value",
		start + op("ok", "read", "[1 \"\xe9\"]"):                 "not UTF-8",
		"[\n{\"value\":\"\xe9\"}]":                               "not UTF-8",
		"0 :invoke :read nil\n0 :OK :read \"ERROR\"\n":           "expected a process",
		start + op("ok", "read", `[1 "\ud800\u0041"]`):           "half of a character",
		start + "garbage\n" + more:                               "must be a map",
		"[\n" + `{"process":0,"type":1}]`:                        "type cannot be a JSON number",
		"0 :invoke :read nil\n0 :ok :read 1,000\n":               "follows the value",
		"\n0 :invoke :read nil\r0 :ok :read 1\r":                 "CR alone",
		start + "{:process 0 :f :read}":                          "no type",
		"0 :invoke :read nil\n0 :ok\n":                           "expected a process",
		"0 :invoke :read nil\n1 :ok :read 1":                     "never invoked",
		"INFO jepsen.util - 0\t:invoke\t:read\tnil\ngarbage\n":   "expected a process",
		"INFO x - y\nINFO jepsen.util - 0\t:okay\t:read\tnil\n":  "expected a process",
	} {
		_, err := read(t, text)
		if fault, ok := errors.AsType[*history.LineError](err); !ok || fault.Line != 2 || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.150s: got %.200v, want line 2 and %q", text, err, cause)
		}
	}
}

// endless repeats its text for ever.
type endless string

func (e endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat(string(e), max(1, len(p)/len(e)))), nil
}

func TestEndlessInputIsRefused(t *testing.T) {
	if _, err := Read(t.Context(), endless("0 :invoke :read nil\n"), 1<<20); !errors.Is(err, ErrMemory) {
		t.Errorf("endless operations: %v", err)
	}
	in := io.MultiReader(strings.NewReader(`{:value "`), endless("x"))
	if _, err := Read(t.Context(), in, math.MaxInt64); err == nil || !strings.Contains(err.Error(), "longer than the limit") {
		t.Errorf("an endless string: %v", err)
	}
}

func TestAnExportReadsBackAsItWas(t *testing.T) {
	odd, err := history.Parse(`{"a\b\f<":[true,1.5,1e30,123456789012345678901234567890,-3,"\u0000é😀",{}]}`)
	if err != nil {
		t.Fatal(err)
	}
	for n, m := range checkers.Models() {
		h := synth.Shape{Model: m.Name, Ops: 1000, Clients: 5, Keys: 1 + n%3, Unknown: 0.1}.History(1)
		h.Note(history.Note{Kind: history.FaultOpened, Fault: &history.Fault{Summary: `cut "n1"`}})
		h.Invoke(history.Op{Input: history.Input{F: "odd one", Value: odd}})
		var file bytes.Buffer
		if err := WriteEDN(&file, h); err != nil {
			t.Fatal(err)
		}
		back, err := Read(t.Context(), &file, math.MaxInt64)
		if err != nil || len(back.Ops) != len(h.Ops) || len(back.Notes) != 1 || back.Header.Workloads[0].Model != m.Name {
			t.Fatalf("%s: %v", m.Name, err)
		}
		retired := map[int32]bool{}
		for i, op := range back.Ops[:len(h.Ops)-1] {
			if retired[op.Process] {
				t.Fatalf("%s: process %d goes on after an unknown outcome", m.Name, op.Process)
			}
			retired[op.Process] = op.Outcome == history.Info
			if op.Process %= 5; op != h.Ops[i] {
				t.Fatalf("%s: %#v came back as %#v", m.Name, h.Ops[i], op)
			}
		}
		if got := back.Ops[len(h.Ops)-1].Value; got != odd {
			t.Fatalf("%s came back as %s", odd, got)
		}
	}
}

func TestPublicHistoriesGetTheirPublishedVerdicts(t *testing.T) {
	folder := os.Getenv("MUTINY_PUBLIC_HISTORIES")
	if folder == "" {
		t.Skip("MUTINY_PUBLIC_HISTORIES does not name a folder with an expected.tsv")
	}
	table, err := os.ReadFile(filepath.Join(folder, "expected.tsv"))
	if err != nil || len(table) == 0 {
		t.Fatalf("no expected verdicts: %v", err)
	}
	for rows := bufio.NewScanner(bytes.NewReader(table)); rows.Scan(); {
		row := strings.Split(rows.Text(), "\t")
		text, err := os.ReadFile(filepath.Join(folder, row[0]))
		if err != nil {
			t.Fatal(err)
		}
		for _, form := range []string{"as published", "exported"} {
			h, err := read(t, string(text))
			if err != nil {
				t.Fatalf("%s, %s: %v", row[0], form, err)
			}
			if report := checkers.Check(t.Context(), h, checkers.Options{Model: row[1]}); string(report.Verdict()) != row[2] || report.Err != nil {
				t.Errorf("%s, %s: got %+v, want %s", row[0], form, report, row[2])
			}
			var export bytes.Buffer
			if err := WriteEDN(&export, h); err != nil {
				t.Fatal(err)
			}
			text = export.Bytes()
		}
	}
}

// FuzzRead also checks and exports whatever reads, since no file may crash those either.
func FuzzRead(f *testing.F) {
	for _, text := range samples {
		f.Add(text)
	}
	for _, m := range checkers.Models() {
		var file strings.Builder
		if err := WriteEDN(&file, synth.Shape{Model: m.Name, Ops: 6, Clients: 3, Unknown: 0.2}.History(2)); err != nil {
			f.Fatal(err)
		}
		f.Add(file.String())
	}
	f.Add(`{"format":"mutiny-history","version":1,"system":"s","nodes":[{"name":"a"},{"name":"b"}],"workloads":[{"name":"w","model":"leader"}],"promises":{"elects":"majority","recovery_ns":1}}
{"note":"phase","time":0,"text":"work"}
{"note":"status","time":1,"node":1,"status":{"role":"leader","leader":1}}
{"note":"fault-opened","time":2,"fault":{"kind":"crash","nodes":[2]}}
{"note":"settled","time":3}
{"type":"invoke","op":0,"time":7,"node":1,"f":"lead"}
{"type":"fail","op":0,"time":8}
{"note":"phase","time":9,"text":"final"}
`)
	f.Fuzz(func(t *testing.T, text string) {
		h, err := read(t, text)
		if err != nil {
			return
		}
		for _, m := range checkers.Models() {
			if err := checkers.Check(t.Context(), h, checkers.Options{Model: m.Name, Workers: 1}).Err; err != nil && strings.Contains(err.Error(), "a bug in the checker") {
				t.Fatal(err)
			}
		}
		audit.Check(t.Context(), h, checkers.Options{Workers: 1})
		if err := WriteEDN(io.Discard, h); err != nil {
			t.Fatal(err)
		}
	})
}
