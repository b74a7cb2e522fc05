package results

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"al.essio.dev/pkg/shellescape"
)

// DefaultOut is where run folders go unless the user says otherwise.
const DefaultOut = "results/runs"

// The files of a run folder.
const (
	ScenarioFile = "scenario.json"
	HistoryFile  = "history.jsonl"
	ResultFile   = "result.json"
	ReportFile   = "report.html"
	JUnitFile    = "junit.xml"
	LogsDir      = "logs"
)

// Folder is the folder of one run.
type Folder struct {
	Dir string
}

// Create makes a new run folder inside out, or inside DefaultOut if out is empty.
func Create(out, system string, seed uint64) (Folder, error) {
	dir, err := createUnique(out, fmt.Sprintf("%s-%d", fileName(system), seed))
	return Folder{Dir: dir}, err
}

// CheckOut says why no folder can be made inside out, for a caller that will not need one until much later.
func CheckOut(out string) error {
	dir, err := createUnique(out, "probe")
	if err != nil {
		return err
	}
	return os.Remove(dir)
}

// createUnique makes a folder whose name sorts by time. Mkdir is atomic, so runs that start together never share one.
func createUnique(out, label string) (string, error) {
	if out == "" {
		out = DefaultOut
	}
	name := filepath.Join(out, time.Now().UTC().Format("20060102-150405")+"-"+label)
	dir := name
	err := os.MkdirAll(out, 0o755)
	if err == nil {
		err = os.Mkdir(dir, 0o755)
		for n := 2; errors.Is(err, fs.ErrExist); n++ {
			dir = fmt.Sprintf("%s.%d", name, n)
			err = os.Mkdir(dir, 0o755)
		}
	}
	if err != nil {
		return "", fmt.Errorf("cannot write results to %s (--out names another folder): %w", out, err)
	}
	return dir, nil
}

var unsafeInFileName = regexp.MustCompile(`[^\pL\pN_.-]+`)

func fileName(name string) string { return unsafeInFileName.ReplaceAllString(name, "_") }

func (f Folder) path(name string) string { return filepath.Join(f.Dir, name) }

func (f Folder) logPath(node string) string {
	return filepath.Join(f.Dir, LogsDir, fileName(node)+".log")
}

// CreateHistory creates the file to which the history is written as it happens.
func (f Folder) CreateHistory() (*os.File, error) { return os.Create(f.path(HistoryFile)) }

// CreateLog creates a node's log. Reports expect each line to begin with the driver's clock in seconds.
func (f Folder) CreateLog(node string) (*os.File, error) {
	if err := os.MkdirAll(f.path(LogsDir), 0o755); err != nil {
		return nil, err
	}
	return os.Create(f.logPath(node))
}

// SaveScenario writes all that a replay needs.
func (f Folder) SaveScenario(scenario any) error { return writeJSON(f.path(ScenarioFile), scenario) }

// LoadScenario reads a scenario's file. People edit those, so it refuses a key that into has no field for.
func LoadScenario(path string, into any) error { return readJSON(path, into, true) }

// ReplayCommand is the command that repeats the folder's run.
func (f Folder) ReplayCommand() string { return replayCommand + shellescape.Quote(f.Dir) }

const replayCommand = "mutiny replay "

// Save writes the result and its reports.
func (f Folder) Save(result Result, record Record) error {
	result.Dir = f.Dir
	if err := writeJSON(f.path(ResultFile), result); err != nil {
		return err
	}
	if err := writeFile(f.path(JUnitFile), func(w io.Writer) error { return writeJUnit(w, runTest(result)) }); err != nil {
		return err
	}
	return f.writeReport(result, record)
}

// Load reads the folder's result. Its Dir is where the folder is now.
func (f Folder) Load() (Result, error) {
	var result Result
	err := readJSON(f.path(ResultFile), &result, false)
	result.Dir = f.Dir
	return result, err
}
