package agent

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mutiny/mutiny/harness/agent/internal/trace"
)

// everyOther is the pid that stands for all processes but the agent. Signals
// sent to it reach the node's children too, even those that left its group.
const everyOther = -1

// process is one life of a node.
type process struct {
	killed atomic.Bool
	// tracer is nil unless the run's faults need one.
	tracer *trace.Tracer
	// gone is closed once all its processes are reaped and its output is read.
	gone chan struct{}
}

// startProcess starts the program, and calls died if it ends of its own accord.
func startProcess(program *program, log *nodeLog, died func(how string, lastLines []byte)) (*process, error) {
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	lastLines := make(chan []byte, 1)
	go func() {
		defer output.Close()
		lastLines <- log.follow(output)
	}()

	p := &process{gone: make(chan struct{})}
	forkExec, wait := syscall.ForkExec, waitForAny
	if program.hooks.Exec != nil || program.hooks.Sync != nil {
		p.tracer = trace.New(program.hooks)
		forkExec, wait = p.tracer.Start, p.tracer.Wait
	}
	started := make(chan error)
	go func() {
		defer close(p.gone)
		// One thread starts the node and waits for it, as a tracer must. It
		// takes on the node's restrictions, so it is not used again.
		runtime.LockOSThread()
		if err := giveUpMounting(); err != nil {
			started <- err
			return
		}
		pid, err := forkExec(program.path, program.args, &syscall.ProcAttr{
			Dir:   program.dir,
			Env:   os.Environ(),
			Files: []uintptr{os.Stdin.Fd(), input.Fd(), input.Fd()},
			Sys:   &syscall.SysProcAttr{Setpgid: true, Credential: program.owner},
		})
		started <- err
		if err != nil {
			return
		}
		status := reapAll(pid, wait)
		lines := <-lastLines
		// A node may have died just before it was to be killed.
		if !p.killed.Load() || status.Signal() != unix.SIGKILL {
			died(describeEnd(status), lines)
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start %s: %w", program.path, err)
	}
	return p, nil
}

// reapAll waits until the agent has no child left, and returns how the first one ended. The rest end with it.
func reapAll(first int, wait func() (int, unix.WaitStatus, error)) (end unix.WaitStatus) {
	for {
		pid, status, err := wait()
		switch {
		case errors.Is(err, unix.ECHILD):
			return end
		case pid == first:
			end = status
			signalAll(unix.SIGKILL)
		}
	}
}

func waitForAny() (pid int, status unix.WaitStatus, err error) {
	pid, err = unix.Wait4(-1, &status, unix.WALL, nil)
	return pid, status, err
}

// giveUpMounting takes CAP_SYS_ADMIN from this thread and all that it starts.
// The agent may have it for a disk, in this run or another.
func giveUpMounting() error {
	header, sets := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	sets[0].Effective &^= 1 << unix.CAP_SYS_ADMIN
	sets[0].Permitted &^= 1 << unix.CAP_SYS_ADMIN
	sets[0].Inheritable &^= 1 << unix.CAP_SYS_ADMIN
	// Otherwise root would get it back with the next program.
	return errors.Join(unix.Capset(&header, &sets[0]), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}

func describeEnd(status unix.WaitStatus) string {
	if status.Signaled() {
		return "ended by " + unix.SignalName(status.Signal())
	}
	return fmt.Sprintf("exited with status %d", status.ExitStatus())
}

// signalAll can fail only for want of a process, and probes judge the outcome.
func signalAll(signal unix.Signal) { _ = unix.Kill(everyOther, signal) }

// kill ends the node, and returns an error if the kernel still lists a process of it.
// Once the node is doomed, release lets go of whatever keeps it from dying.
func (p *process) kill(release func()) error {
	p.killed.Store(true)
	signalAll(unix.SIGKILL)
	release()
	select {
	case <-p.gone:
	case <-time.After(probePatience):
		return fmt.Errorf("is still there %v after SIGKILL", probePatience)
	}
	return awaitThreads("outlived SIGKILL", func(t thread) bool { return t.ended() })
}

// isPaused reports whether a signal has stopped a thread.
func (p *process) isPaused(t thread) bool {
	return t.state == 'T' || t.stopped() && p.tracer != nil && p.tracer.Paused(t.id)
}

func (p *process) pause() error {
	signalAll(unix.SIGSTOP)
	return awaitThreads("still runs after SIGSTOP", func(t thread) bool {
		if t.ended() || p.isPaused(t) {
			return true
		}
		// The thread that was given the signal may be stuck in a sync, and the
		// others would run on meanwhile. So each gets its own, and one that is
		// in the kernel or held by the tracer will stop before it runs any more of the node's code.
		_ = unix.Tgkill(t.pid, t.id, unix.SIGSTOP)
		return t.state == 'D' || t.stopped()
	})
}

func (p *process) resume() error {
	signalAll(unix.SIGCONT)
	return awaitThreads("is still stopped after SIGCONT", func(t thread) bool { return !p.isPaused(t) })
}
