//go:build nightly

package endtoend

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/moby/moby/client"

	"github.com/mutiny/mutiny/checkers"
	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/results"
	"github.com/mutiny/mutiny/systems/raft"
)

func TestSlowMishaps(t *testing.T) {
	// Under nohup, mutiny would inherit the order to ignore a closed terminal. A signal that is caught here is not inherited.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	survive(t, harness.Local, map[string]mishap{"terminal closed": signalled(syscall.SIGHUP), "agent frozen": agentFrozen})
	survive(t, harness.Docker, map[string]mishap{
		"Ctrl-C": signalled(syscall.SIGINT), "suspended and swept": suspendedAndSwept,
		"agent killed": agentKilled, "agent frozen": agentFrozen,
		"results disk full": resultsDiskFull, "results read-only": resultsReadOnly,
	})
}

// agentFrozen has no faults, so that no order finds the agent out.
func agentFrozen(t *testing.T, u *user) *process {
	p := u.run("--faults=none").working()
	if u.runtime == harness.Docker {
		must(engine().ContainerPause(t.Context(), p.containers()[0], client.ContainerPauseOptions{}))
	} else {
		check(syscall.Kill(p.localAgent(), syscall.SIGSTOP))
	}
	check(p.Process.Signal(syscall.SIGINT))
	p.exits("has frozen it", trouble)
	return p
}

// TestSignalledAtRandomMoments covers a run from its first instant to its last.
func TestSignalledAtRandomMoments(t *testing.T) {
	for signal, times := range map[syscall.Signal]int{syscall.SIGKILL: 50, syscall.SIGINT: 10} {
		t.Run(signal.String(), func(t *testing.T) {
			eachRuntime(t, liveRuntimes, func(t *testing.T, u *user) {
				const short = "--duration=1s"
				u.nextRun() // This builds the image.
				began := time.Now()
				u.run(short).exits("", valid, unknown)
				whole, random := time.Since(began), rand.New(rand.NewPCG(1, 2))
				for range times {
					p := u.run(short)
					time.Sleep(time.Duration(random.Float64() * float64(whole)))
					_ = p.Process.Signal(signal)
					p.exits("", -1, valid, unknown, trouble)
					if _, err := os.Stat(filepath.Join(p.folder(), results.HistoryFile)); err == nil {
						p.checkable()
					}
					if signal == syscall.SIGINT {
						u.leftNothing()
					}
				}
				u.nextRun()
				u.leftNothing()
			})
		})
	}
}

func TestEightRunsAtOnce(t *testing.T) {
	eachRuntime(t, liveRuntimes, func(t *testing.T, u *user) {
		for range 8 {
			u.run("--duration=5s", "--seed=1")
		}
		for _, p := range u.runs {
			p.exits("", valid, unknown)
			p.checkable()
			t.Log(must(results.Folder{Dir: p.folder()}.Load()).Verdict)
		}
		u.leftNothing()
	})
}

// TestStarvedOfCPU runs Bully too, whose one leader rests on timing.
func TestStarvedOfCPU(t *testing.T) {
	for _, system := range []string{"raft", "bully"} {
		t.Run(system, func(t *testing.T) {
			eachRuntime(t, liveRuntimes, func(t *testing.T, u *user) {
				p := u.runSystem(system, "--duration=6s").working()
				ctx, stop := context.WithTimeout(t.Context(), 8*time.Second)
				defer stop()
				// Where Linux shares the cores out by session, each needs its own to count.
				for range 4 * runtime.NumCPU() {
					hog := exec.CommandContext(ctx, "sh", "-c", "while :; do :; done")
					hog.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
					check(hog.Start())
					t.Cleanup(func() { _ = hog.Wait() })
				}
				p.exits("", valid, unknown)
				stop()
				result := must(results.Folder{Dir: p.folder()}.Load())
				t.Log(result.Verdict, result.Reasons)
				p.checkable()
				u.leftNothing()
			})
		})
	}
}

func TestNodesFloodTheirLogs(t *testing.T) {
	eachRuntime(t, liveRuntimes, func(t *testing.T, u *user) {
		system := raft.System()
		system.Configure = nil
		role := &system.Roles[0]
		quiet := role.Command
		role.Paths = []string{"yes", "head"}
		role.Command = func(self cluster.Member, all []cluster.Member) []string {
			return append([]string{"sh", "-c", `yes "a line that says nothing" | head -c 300M & exec "$@"`, "sh"}, quiet(self, all)...)
		}
		scenario := harness.Scenario{Runtime: u.runtime, Nodes: 3, Duration: 5 * time.Second, Faults: []string{"partition"}}
		result, err := harness.Run(t.Context(), system, scenario, harness.Options{Out: u.out})
		if err != nil || result.Verdict == checkers.Invalid || result.Ops.OK == 0 {
			t.Fatalf("got %+v, %v", result, err)
		}
		log := must(os.ReadFile(filepath.Join(result.Dir, results.LogsDir, "n1.log")))
		report := must(os.Stat(filepath.Join(result.Dir, results.ReportFile)))
		t.Logf("%s, with a log of %d bytes and a report of %d", result.Verdict, len(log), report.Size())
		if len(log) > 10<<20 || report.Size() > 10<<20 || !strings.Contains(string(log), "[mutiny] dropped") {
			t.Fail()
		}
		u.start("check", result.Dir).exits("", valid, unknown)
	})
}

// peakMemory watches a process until it ends, and returns KiB. Rusage would count the memory of this test, which forked it.
func (p *process) peakMemory(limit time.Duration) (kib int) {
	for giveUp := time.After(limit); ; {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
		if _, peak, found := strings.Cut(string(status), "VmHWM:"); found {
			must(fmt.Sscan(peak, &kib))
		}
		select {
		case <-p.ended:
			return kib
		case <-giveUp:
			return kib
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// TestTenTimesTheUsual bounds the harness's memory. It only logs times, which depend on the machine's load.
func TestTenTimesTheUsual(t *testing.T) {
	u := newUser(t, harness.Local)
	peak := func(flags ...string) int {
		p := u.run(append([]string{"--nodes=5", "--clients=16", "--duration=30s"}, flags...)...)
		kib := p.peakMemory(5*time.Minute + patience)
		if p.exits("", valid, unknown); p.ProcessState.ExitCode() == trouble {
			return 0
		}
		result := must(results.Folder{Dir: p.folder()}.Load())
		t.Logf("%v: %s %q, %+v, %+v, %v of CPU, %d MiB", flags, result.Verdict, result.Reasons, result.Ops, result.Seconds,
			p.ProcessState.UserTime()+p.ProcessState.SystemTime(), kib>>10)
		return kib
	}
	usual := peak()
	for _, flags := range [][]string{{"--clients=160", "--rate=3000"}, {"--nodes=50"}, {"--duration=5m"}} {
		if peak(flags...) > 10*usual {
			t.Errorf("%v took over ten times the memory", flags)
		}
	}
	u.leftNothing()
}
