package harness

import (
	"fmt"
	"time"

	"github.com/mutiny/mutiny/results"
)

// Options say what becomes of a run's output. They do not change what it does.
type Options struct {
	// Out is the folder in which the run's own folder is made. It defaults to results/runs.
	Out string
	// Name, if set, is what reports call the run.
	Name string
	// Expect, if set, is the check that should fail. A hunt ends only at such a failure: it reports others, and goes on.
	Expect string
	// Say, if set, is told each step in a line of plain words: the runtime
	// taken and why, each phase, each fault.
	Say func(line string)
	// Progress, if set, is called about ten times a second.
	Progress func(Progress)
	// Replay, if set, gives the command that repeats the run in a folder, in place of "mutiny replay".
	Replay func(dir string) string

	// start, if set, is that of a series of runs, in place of the runtime's.
	start starter
	// hasty ends the work of a live run once its history has a finding.
	hasty bool
}

// quiet returns the options for the many runs of a search.
func (o Options) quiet() Options {
	o.Say, o.Progress = nil, nil
	return o
}

// Progress is a run's state so far.
type Progress struct {
	Phase             string
	Elapsed, Duration time.Duration
	OK, Fail, Info    int
	// Faults counts the windows opened so far, and Open describes those still open.
	Faults int
	Open   []string
	// Leader is the name of the node that seems to lead, if any.
	Leader string
}

func (o Options) say(format string, args ...any) {
	if o.Say != nil {
		o.Say(fmt.Sprintf(format, args...))
	}
}

func (o Options) replayCommand(folder results.Folder) string {
	if o.Replay != nil {
		return o.Replay(folder.Dir)
	}
	return folder.ReplayCommand()
}
