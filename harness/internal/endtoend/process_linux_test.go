package endtoend

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/harness/chaostest"
	"github.com/mutiny/mutiny/harness/internal/binary"
	"github.com/mutiny/mutiny/results"
)

// patience tells a hang from a busy machine.
const patience = 3 * time.Minute

// Exit codes of mutiny.
const (
	valid   = 0
	invalid = 1
	trouble = 2
	unknown = 3
)

var liveRuntimes = []string{harness.Local, harness.Docker}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// need skips a test for want of something that CI must have.
func need(t *testing.T, what string, err error) {
	t.Helper()
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("no %s: %v", what, err)
	} else if err != nil {
		t.Skipf("no %s: %v", what, err)
	}
}

func eachRuntime(t *testing.T, names []string, test func(*testing.T, *user)) {
	for _, name := range names {
		t.Run(name, func(t *testing.T) { test(t, newUser(t, name)) })
	}
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// user runs mutiny on one runtime, with folders that no one else uses.
type user struct {
	t       *testing.T
	runtime string
	// command is mutiny, perhaps behind programs that exec it.
	command []string
	// temp is its TMPDIR, and out holds its results. The test sees both under root.
	temp, out, root string
	runs            []*process
}

func newUser(t *testing.T, on string) *user {
	chaostest.Need(t, on)
	mutiny := must(binary.Static(t.Context(), runtime.GOARCH))
	return &user{t: t, runtime: on, command: []string{mutiny}, temp: t.TempDir(), out: t.TempDir()}
}

// process is one mutiny command.
type process struct {
	*exec.Cmd
	*user
	// out holds this run's folder and no other.
	out    string
	output bytes.Buffer
	ended  chan struct{}
}

func (u *user) start(args ...string) *process {
	line := slices.Concat(u.command, args)
	p := &process{Cmd: exec.CommandContext(u.t.Context(), line[0], line[1:]...), user: u, ended: make(chan struct{})}
	p.Env, p.Stdout, p.Stderr = append(os.Environ(), "TMPDIR="+u.temp), &p.output, &p.output
	check(p.Start())
	go func() {
		_ = p.Wait()
		close(p.ended)
	}()
	u.t.Cleanup(func() { <-p.ended })
	return p
}

// run starts three Raft nodes for longer than any test waits, unless the flags say otherwise.
func (u *user) run(flags ...string) *process { return u.runSystem("raft", flags...) }

func (u *user) runSystem(system string, flags ...string) *process {
	out := filepath.Join(u.out, strconv.Itoa(len(u.runs)))
	p := u.start(append([]string{"run", system, "--runtime", u.runtime, "--out", out, "--nodes=3", "--duration=10m"}, flags...)...)
	p.out, u.runs = out, append(u.runs, p)
	return p
}

// nextRun is the run that must work after a mishap, and clear up after it.
func (u *user) nextRun() {
	u.t.Helper()
	u.run("--nodes=1", "--duration=300ms", "--faults=none").exits("", valid, unknown)
}

// folder is the run's folder, or empty if it has none yet.
func (p *process) folder() string {
	entries, _ := os.ReadDir(p.root + p.out)
	if len(entries) == 0 {
		return ""
	}
	return filepath.Join(p.out, entries[0].Name())
}

// succeeded counts the successful operations that have reached the disk.
func (p *process) succeeded() int {
	history, _ := os.ReadFile(filepath.Join(p.root, p.folder(), results.HistoryFile))
	return bytes.Count(history, []byte(`{"type":"ok"`))
}

// working returns once the run has done some more work.
func (p *process) working() *process {
	p.t.Helper()
	before := p.succeeded()
	eventually(p.t, "operations to succeed", func() bool {
		select {
		case <-p.ended:
			p.t.Fatalf("the run ended by itself:\n%s", &p.output)
		default:
		}
		return p.succeeded() >= before+50
	})
	return p
}

// exits waits for the end, and wants one of the exit codes and a message.
func (p *process) exits(saying string, codes ...int) {
	p.t.Helper()
	hung := time.AfterFunc(patience, func() { _ = p.Process.Kill() })
	<-p.ended
	if !hung.Stop() {
		p.t.Fatalf("%v hung:\n%s", p.Args, &p.output)
	}
	if code := p.ProcessState.ExitCode(); !slices.Contains(codes, code) || !strings.Contains(p.output.String(), saying) {
		p.t.Errorf("%v: exit code %d, want one of %v and %q in:\n%s", p.Args, code, codes, saying, &p.output)
	}
}

func (p *process) kill() {
	_ = p.Process.Kill()
	<-p.ended
}

// checkable wants the saved history to be readable, and to hold nothing against a correct system.
func (p *process) checkable() {
	p.t.Helper()
	p.start("check", p.folder()).exits("", valid, unknown)
}
