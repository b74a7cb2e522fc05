package results

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/checkers/audit"
	"github.com/mutiny/mutiny/checkers/history"
)

// Collect reads every run and hunt in or below the given folders. A run that
// was killed before it had a result is checked now, and gets its report.html.
func Collect(ctx context.Context, dirs ...string) (*Index, error) {
	var runs []Result
	var hunts []Hunt
	err := Walk(dirs, func(dir string, err error) error {
		folder := Folder{Dir: dir}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			runs = append(runs, folder.unreadable(err))
			return fs.SkipDir
		case folder.has(HuntFile):
			if hunt, err := LoadHunt(dir); err != nil {
				runs = append(runs, folder.unreadable(err))
			} else {
				hunts = append(hunts, hunt)
			}
		case folder.IsRun():
			runs = append(runs, folder.loadOrRecover(ctx))
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(runs)+len(hunts) == 0 {
		return nil, fmt.Errorf("found no run or hunt in %s", strings.Join(dirs, ", "))
	}
	return newIndex(runs, hunts), nil
}

// IsRun reports whether the folder is that of a run, finished or not.
func (f Folder) IsRun() bool { return f.has(ResultFile) || f.has(ScenarioFile) || f.has(HistoryFile) }

func (f Folder) has(name string) bool {
	_, err := os.Stat(f.path(name))
	return err == nil
}

func (f Folder) loadOrRecover(ctx context.Context) Result {
	result, err := f.Load()
	if errors.Is(err, fs.ErrNotExist) {
		result, err = f.recoverResult(ctx)
	}
	if err != nil {
		return f.unreadable(err)
	}
	return result
}

// recoverResult writes no result.json, since the run may still be going on.
func (f Folder) recoverResult(ctx context.Context) (Result, error) {
	h, err := history.Load(f.path(HistoryFile))
	if err != nil {
		return Result{}, fmt.Errorf("the run ended before it had a history: %w", err)
	}
	report := audit.Check(ctx, h, checkers.Options{})
	report.Reasons = append([]string{"the run ended before it had a result: it was killed, or Mutiny failed, or it is still going on"}, report.Reasons...)
	result := Summarize(h, report)
	f.describe(&result)
	if err := f.writeReport(result, Record{History: h}); err != nil {
		result.Remarks = append(result.Remarks, "Its report could not be written: "+err.Error())
	}
	return result, nil
}

func (f Folder) unreadable(err error) Result {
	result := Result{Verdict: checkers.Unknown, Reasons: []string{err.Error()}}
	f.describe(&result)
	return result
}

// describe fills in what the folder's scenario tells of a run, as far as it can be read.
func (f Folder) describe(result *Result) {
	var scenario struct {
		System, Runtime, Bug string
		Seed                 uint64
	}
	if readJSON(f.path(ScenarioFile), &scenario, false) == nil {
		result.Command = f.ReplayCommand()
	}
	result.Dir, result.System = f.Dir, cmp.Or(scenario.System, result.System, filepath.Base(f.Dir))
	result.Runtime, result.Bug, result.Seed = scenario.Runtime, scenario.Bug, scenario.Seed
}
