// Package results is the run folder and its reports.
package results

import (
	"fmt"
	"slices"

	"github.com/mutiny/mutiny/checkers"
)

// FormatVersion is that of scenario.json, result.json and hunt.json.
const FormatVersion = 1

// Result is what a run came to. It is saved as result.json and printed by --json.
type Result struct {
	Version int              `json:"version"`
	Verdict checkers.Verdict `json:"verdict"`
	// Reasons say why the verdict is unknown.
	Reasons []string `json:"reasons,omitempty"`
	// Remarks are facts that do not bear on the verdict.
	Remarks []string `json:"remarks,omitempty"`
	System  string   `json:"system"`
	Runtime string   `json:"runtime"`
	Seed    uint64   `json:"seed"`
	// Bug is the planted bug that was switched on, if any.
	Bug string `json:"bug,omitempty"`
	// Name is the scenario's name in its suite, if it has one.
	Name string `json:"name,omitempty"`
	// Expect is the check that was expected to find something, if any.
	Expect string `json:"expect,omitempty"`
	// CutShort says that the run was stopped before its end.
	CutShort bool `json:"cut_short,omitempty"`
	// Nodes[i] is the name of the node with id i+1.
	Nodes []string `json:"nodes"`
	// Dir is the run's folder, if it was kept.
	Dir string `json:"dir"`
	// Command repeats the run.
	Command       string             `json:"command"`
	Ops           Tally              `json:"ops"`
	Faults        []Fault            `json:"faults"`
	Skipped       []Skip             `json:"skipped"`
	LeaderChanges int                `json:"leader_changes"`
	Findings      []checkers.Finding `json:"findings"`
	HistoryHash   string             `json:"history_hash"`
	Seconds       Seconds            `json:"seconds"`
	// Moments counts what happened in the nodes, such as snapshots, where the runtime can see that.
	Moments map[string]int `json:"moments,omitempty"`
}

// Outcome is the verdict as measured against Expect: Valid if the run came out
// as it should, Invalid if it did not, and Unknown if it could not tell. A
// finding of another check does not stand in for the expected one.
func (r Result) Outcome() checkers.Verdict {
	switch {
	case r.Expect == "" || r.Verdict == checkers.Unknown:
		return r.Verdict
	case slices.ContainsFunc(r.Findings, func(f checkers.Finding) bool { return f.Check == r.Expect }):
		return checkers.Valid
	}
	return checkers.Invalid
}

// Tally counts operations by outcome.
type Tally struct {
	OK   int `json:"ok"`
	Fail int `json:"fail"`
	Info int `json:"info"`
}

// Fault is one fault that was applied. Start and End are seconds on the driver's clock.
type Fault struct {
	Kind     string  `json:"kind"`
	Summary  string  `json:"summary"`
	Start    float64 `json:"start"`
	End      float64 `json:"end"`
	Verified bool    `json:"verified"`
}

// Skip is a window of the plan that could not be applied.
type Skip struct {
	Kind   string `json:"kind"`
	Reason string `json:"reason"`
}

// Seconds is how long the parts of a run took.
type Seconds struct {
	Setup float64 `json:"setup"`
	Run   float64 `json:"run"`
	Check float64 `json:"check"`
	Total float64 `json:"total"`
	// Simulated is how much time passed in a simulated run.
	Simulated float64 `json:"simulated,omitempty"`
}

// subject names what was tested.
func (r Result) subject() string {
	if r.Bug != "" {
		return r.System + " with bug " + r.Bug
	}
	return r.System
}

func (r Result) title() string {
	if r.Runtime == "" {
		return r.subject()
	}
	return fmt.Sprintf("%s on %s, seed %d", r.subject(), r.Runtime, r.Seed)
}

// Gist says in one line why a run came out as it did. It is empty for a valid run of which nothing else was expected.
func (r Result) Gist() string {
	finding, found := r.MainFinding()
	switch {
	case found && r.Expect != "" && finding.Check != r.Expect:
		return fmt.Sprintf("expected a %s finding, but got %s: %s", r.Expect, finding.Check, finding.Summary)
	case found:
		return finding.Check + ": " + finding.Summary
	case len(r.Reasons) > 0:
		return r.Reasons[0]
	case r.Expect != "":
		return "expected a " + r.Expect + " finding, and there was none"
	}
	return ""
}

// MainFinding returns the expected finding if there is one, and else the first.
func (r Result) MainFinding() (checkers.Finding, bool) {
	if len(r.Findings) == 0 {
		return checkers.Finding{}, false
	}
	return r.Findings[max(0, slices.IndexFunc(r.Findings, func(f checkers.Finding) bool { return f.Check == r.Expect }))], true
}

// someFindings returns up to limit findings. The first of each check comes before the second of any.
func (r Result) someFindings(limit int) []checkers.Finding {
	var firsts, others []checkers.Finding
	for _, finding := range r.Findings {
		if slices.ContainsFunc(firsts, func(f checkers.Finding) bool { return f.Check == finding.Check }) {
			others = append(others, finding)
		} else {
			firsts = append(firsts, finding)
		}
	}
	return slices.Concat(firsts, others)[:min(len(r.Findings), limit)]
}
