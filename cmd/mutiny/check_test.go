package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	writtenOnce = "0 :invoke :write 1\n0 :ok :write 1\n"
	savedRun    = `{"format":"mutiny-history","version":1,"system":"raft","workloads":[{"name":"register","model":"cas-register"},{"name":"leader","model":"leader"}],"promises":{"one_per_term":true}}
{"type":"invoke","op":0,"time":1,"f":"read","key":"k"}
{"type":"ok","op":0,"time":2}
{"type":"invoke","op":1,"time":3,"node":1,"workload":1,"f":"lead"}
{"type":"ok","op":1,"time":4,"result":1}
{"type":"invoke","op":2,"time":5,"node":2,"workload":1,"f":"lead"}
{"type":"ok","op":2,"time":6,"result":1}
{"note":"died","time":7,"node":1,"text":"panic"}
`
)

func saveHistories(t *testing.T, files map[string]string) {
	t.Helper()
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestCheckEndsAsItsHistoriesDeserve(t *testing.T) {
	t.Chdir(t.TempDir())
	saveHistories(t, map[string]string{
		"good":                      writtenOnce,
		"stale":                     writtenOnce + "1 :invoke :read nil\n1 :ok :read nil\n",
		"idle":                      "0 :invoke :write 1\n",
		"cut":                       writtenOnce + "1 :inv",
		"orphan":                    writtenOnce + "1 :ok :read 1\n",
		"word":                      "0 :invoke :read nil\n0 :ok :read \"x\"\n",
		"run/history.jsonl":         savedRun,
		"runs/hunt/7/history.jsonl": savedRun,
		"runs/summary.md":           "# Runs",
		"trimmed/7/result.json":     "{}",
		"trimmed/8/history.jsonl":   savedRun,
	})
	if err := errors.Join(os.Mkdir("links", 0o755), os.Symlink("../run", "links/latest"), os.Symlink(".", "links/loop"),
		os.Symlink("porcupine.html", "link.html"), os.Symlink("good", "good.html")); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]struct {
		code int
		says string
	}{
		"good --model register":                     {0, "VALID  good: 1 ok"},
		"cut --model register":                      {0, "cut off in line 3"},
		"word --model register --initial x":         {0, "VALID"},
		"good idle --model register":                {3, "no operation succeeded"},
		"idle stale good --model register":          {1, "read null at line 4, but 1 had replaced it by line 2"},
		"stale --model register --engine porcupine": {1, "#3"},
		"run":                                    {1, "node-health"},
		"run/history.jsonl":                      {1, "did not reach its end"},
		"good --model register --html good.html": {2, "would overwrite good;"},
		"runs":                                   {1, "INVALID  runs/hunt/7"},
		"good --model register --html good":      {2, "would overwrite good"},
		"word idle good --model register --initial x": {3, "no read succeeded"},
		"trimmed":                                 {2, "trimmed/7/history.jsonl"},
		"stale --model register --html runs":      {2, "INVALID  stale"},
		"links":                                   {1, "INVALID  links/latest"},
		"orphan stale --model register":           {2, "orphan: line 3: process 1 completes a read that it never invoked"},
		"good --model mutex":                      {2, `good: line 1: the mutex model has no operation "write"`},
		"good":                                    {2, "give --model"},
		"missing --model set":                     {2, "missing"},
		"good --model queue":                      {2, "choose from register"},
		"good --model kv --engine knossos":        {2, "fast or porcupine"},
		"good --model kv --max-memory lots":       {2, "such as 512MB"},
		"good --model kv --timeout 0s":            {2, "positive time"},
		"good --model set --initial 1":            {2, "takes no initial value"},
		"stale --model register --html link.html": {1, "INVALID"},
		"stale --model register --html new.html":  {1, "INVALID"},
	} {
		code, stdout, stderr := typed(t.Context(), strings.Fields("check "+line)...)
		if code != want.code || !strings.Contains(stdout+stderr, want.says) {
			t.Errorf("check %s: exit %d, want %d and %q in\n%s%s", line, code, want.code, want.says, stdout, stderr)
		}
	}
	for _, name := range []string{"new.html", "porcupine.html"} {
		if page, err := os.ReadFile(name); err != nil || !strings.Contains(string(page), "write 1") {
			t.Errorf("no visualization in %s: %v", name, err)
		}
	}
}

func TestAnExportGetsTheVerdictOfItsRun(t *testing.T) {
	t.Chdir(t.TempDir())
	saveHistories(t, map[string]string{"run/history.jsonl": savedRun})
	_, whole, _ := typed(t.Context(), "export", "run")
	_, part, _ := typed(t.Context(), "export", "run", "--workload", "register")
	saveHistories(t, map[string]string{"whole.edn": whole, "part.edn": part})
	_, stdout, stderr := typed(t.Context(), "check", "run", "whole.edn", "part.edn", "--model", "cas-register", "--json")
	var got []string
	for line := range strings.Lines(stdout) {
		var out checked
		if err := json.Unmarshal([]byte(line), &out); err != nil {
			t.Fatal(err)
		}
		got = append(got, string(out.Verdict))
		for _, finding := range out.Findings {
			got = append(got, finding.Check)
		}
	}
	if want := "invalid single-leader node-health invalid single-leader node-health valid"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s\n%s", got, want, stderr)
	}
}
