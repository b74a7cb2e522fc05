package results

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mutiny/mutiny/checkers"
)

// HuntFile is the summary that a hunt leaves beside the run folders that it kept.
const HuntFile = "hunt.json"

// Hunt is what a hunt, or one shard of it, came to. It is saved as hunt.json and printed by --json.
type Hunt struct {
	Version int              `json:"version"`
	Verdict checkers.Verdict `json:"verdict"`
	// Reasons say why the verdict is unknown.
	Reasons []string `json:"reasons,omitempty"`
	System  string   `json:"system"`
	Bug     string   `json:"bug,omitempty"`
	Runtime string   `json:"runtime"`
	// Expect is the check that was expected to find something, if any.
	Expect string `json:"expect,omitempty"`
	// Seed is the hunt's own seed, from which those of its runs follow.
	Seed uint64 `json:"seed"`
	// Shard counts from 0. A hunt that was not split is shard 0 of 1.
	Shard  int `json:"shard"`
	Shards int `json:"shards"`
	// SeedsTaken counts the seeds that this shard has used up. A resumed hunt goes on after them.
	SeedsTaken int `json:"seeds_taken"`
	// CutShort says that it was stopped with time left, and Error why Mutiny could not go on with it.
	CutShort bool   `json:"cut_short,omitempty"`
	Error    string `json:"error,omitempty"`

	Runs        int `json:"runs"`
	UnknownRuns int `json:"unknown_runs"`
	// Doubt says why the last unknown run was.
	Doubt string `json:"doubt,omitempty"`
	// SimulatedFailures counts the runs that failed when a live hunt rehearsed them in the simulator.
	SimulatedFailures int `json:"simulated_failures,omitempty"`
	// RehearsalDir is the folder of the first of them, if no live run failed.
	RehearsalDir string `json:"rehearsal_dir,omitempty"`
	// SimulatedSeconds is the runs' length on their own clocks, summed.
	SimulatedSeconds float64 `json:"simulated_seconds"`
	// Faults counts the windows of each kind that were applied and verified.
	Faults map[string]int `json:"faults"`
	// Moments counts what happened in the nodes, which shows what the runs really exercised.
	Moments  map[string]int `json:"moments"`
	Failures []HuntFailure  `json:"failures"`
	// UnknownDirs are the folders of the unknown runs that were kept.
	UnknownDirs []string    `json:"unknown_dirs,omitempty"`
	Seconds     HuntSeconds `json:"seconds"`
}

// HuntFailure is an invalid run that a hunt found.
type HuntFailure struct {
	Seed    uint64 `json:"seed"`
	Check   string `json:"check"`
	Summary string `json:"summary"`
	Dir     string `json:"dir"`
	// FoundAfter is the seconds of hunting that it took, and Faults the windows left in its plan after shrinking.
	FoundAfter float64 `json:"found_after"`
	Faults     int     `json:"faults"`
	// Duplicates counts the further runs that failed in the same way.
	Duplicates int `json:"duplicates,omitempty"`
	// Likeness is that of the finding before it was shrunk, by which duplicates are known.
	Likeness string `json:"likeness"`
}

// HuntSeconds is how long a hunt took.
type HuntSeconds struct {
	Total float64 `json:"total"`
}

// NewHunt returns the summary of a hunt that has made no run yet.
func NewHunt(system string, seed uint64) Hunt {
	return Hunt{Version: FormatVersion, System: system, Seed: seed, Shards: 1, Faults: map[string]int{}, Moments: map[string]int{}, Failures: []HuntFailure{}}
}

// Count adds a run to the totals. Failures are left to the caller.
func (h *Hunt) Count(result Result) {
	h.Runs++
	h.SimulatedSeconds += result.Seconds.Simulated
	for moment, count := range result.Moments {
		h.Moments[moment] += count
	}
	if result.Verdict == checkers.Unknown {
		h.UnknownRuns, h.Doubt = h.UnknownRuns+1, result.Gist()
	}
	for _, fault := range result.Faults {
		if fault.Verified {
			h.Faults[fault.Kind]++
		}
	}
}

// Conclude sets the verdict from the totals.
func (h *Hunt) Conclude() {
	const unknownShare = 0.01
	switch h.Verdict, h.Reasons = checkers.Unknown, nil; {
	case len(h.Failures) > 0:
		h.Verdict = checkers.Invalid
	case h.Error != "":
		h.Reasons = []string{"Mutiny could not go on: " + h.Error}
	case h.SimulatedFailures > 0:
		h.Reasons = []string{fmt.Sprintf("no live run failed, but %s did in the simulator; see %s",
			Plural(h.SimulatedFailures, "rehearsal"), h.RehearsalDir)}
	case h.CutShort:
		h.Reasons = []string{"the hunt was stopped before its budget was spent"}
	case h.Runs == 0:
		h.Reasons = []string{"the hunt ended before any run did"}
	case float64(h.UnknownRuns) > unknownShare*float64(h.Runs):
		h.Reasons = []string{fmt.Sprintf("%d of %d runs were unknown, the last because %s", h.UnknownRuns, h.Runs, h.Doubt)}
	default:
		h.Verdict = checkers.Valid
	}
}

// particulars are the parts of a finding's summary that differ between two failures of one cause.
var particulars = regexp.MustCompile(`"[^"]*"|\([^)]*\)|\[[^]]*\]|[a-z]*-?[0-9][0-9.]*|null`)

// Likeness is the same for two findings that seem to have one cause.
func Likeness(check, summary string) string {
	return clip(check+" "+particulars.ReplaceAllString(summary, ""), shownChars)
}

// Outcome is the verdict as measured against Expect, as for a Result.
func (h Hunt) Outcome() checkers.Verdict {
	whole := Result{Verdict: h.Verdict, Expect: h.Expect}
	for _, failure := range h.Failures {
		whole.Findings = append(whole.Findings, checkers.Finding{Check: failure.Check})
	}
	return whole.Outcome()
}

// Save writes the summary to a new folder inside out, and returns that folder.
func (h Hunt) Save(out string) (string, error) {
	dir, err := createUnique(out, fmt.Sprintf("hunt-%s-%d-%dof%d", fileName(h.System), h.Seed, h.Shard, h.Shards))
	if err != nil {
		return "", err
	}
	return dir, h.SaveIn(dir)
}

// SaveIn replaces the summary in a folder that lies beside those of the hunt's runs.
func (h Hunt) SaveIn(dir string) error { return writeJSON(filepath.Join(dir, HuntFile), h) }

// LoadHunt reads the summary in a folder. It finds the hunt's runs beside that folder, wherever the two have been moved.
func LoadHunt(dir string) (Hunt, error) {
	hunt, path := NewHunt("", 0), filepath.Join(dir, HuntFile)
	if err := readJSON(path, &hunt, false); err != nil {
		return hunt, err
	}
	if hunt.Shard < 0 || hunt.Shard >= hunt.Shards {
		return hunt, fmt.Errorf("%s is damaged: it is shard %d of %d", path, hunt.Shard, hunt.Shards)
	}
	moveBeside := func(run *string) {
		if *run != "" {
			*run = filepath.Join(dir, "..", (*run)[strings.LastIndexAny(*run, `/\`)+1:])
		}
	}
	moveBeside(&hunt.RehearsalDir)
	for i := range hunt.Failures {
		moveBeside(&hunt.Failures[i].Dir)
	}
	for i := range hunt.UnknownDirs {
		moveBeside(&hunt.UnknownDirs[i])
	}
	return hunt, nil
}
