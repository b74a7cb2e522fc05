package endtoend

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/moby/moby/client"

	"github.com/mutiny/mutiny/checkers/history"
	"github.com/mutiny/mutiny/harness"
	"github.com/mutiny/mutiny/results"
)

// mishap befalls a run, and looks at how that ends.
type mishap func(*testing.T, *user) *process

// survive holds a run to what every mishap must leave: a history to check, and nothing else.
func survive(t *testing.T, on string, mishaps map[string]mishap) {
	for name, befall := range mishaps {
		t.Run(on+"/"+name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, on)
			p := befall(t, u)
			if p.succeeded() == 0 {
				t.Error("the history has lost its operations")
			}
			p.checkable()
			u.leftNothing()
		})
	}
}

func TestMishaps(t *testing.T) {
	survive(t, harness.Local, map[string]mishap{
		"Ctrl-C": signalled(syscall.SIGINT), "killed": killed, "suspended and swept": suspendedAndSwept,
		"agent killed": agentKilled, "agent thawed at the end": agentThawed, "node killed": nodeKilled,
		"results disk full": resultsDiskFull, "data disk full": dataDiskFull, "results read-only": resultsReadOnly,
	})
	survive(t, harness.Docker, map[string]mishap{"killed": killed, "container removed": containerRemoved})
}

func signalled(signal syscall.Signal) mishap {
	return func(t *testing.T, u *user) *process {
		p := u.run("--json").working()
		check(p.Process.Signal(signal))
		p.exits(`"cut_short":true`, valid, unknown)
		return p
	}
}

// agentThawed wants the stall in the history, where it excuses the node's silence.
func agentThawed(t *testing.T, u *user) *process {
	const frozen = time.Second
	p := u.run("--faults=none").working()
	agent := p.localAgent()
	check(errors.Join(syscall.Kill(agent, syscall.SIGSTOP), p.Process.Signal(syscall.SIGINT)))
	time.Sleep(frozen)
	check(syscall.Kill(agent, syscall.SIGCONT))
	p.exits("", valid, unknown)
	notes := must(history.Load(filepath.Join(p.folder(), results.HistoryFile))).Notes
	if !slices.ContainsFunc(notes, func(n history.Note) bool { return n.Kind == history.Stalled && n.Node != 0 && n.Length > frozen/2 }) {
		t.Errorf("no stall is among %+v", notes)
	}
	return p
}

func killed(t *testing.T, u *user) *process {
	p := u.run("--faults=all").working() // Where disk faults work, this mounts a file system too.
	p.kill()
	eventually(t, "the agents to exit by themselves", func() bool {
		return len(u.sandboxed("")) == 0 && (u.runtime != harness.Docker || len(p.containers()) == 0)
	})
	u.nextRun()
	return p
}

// suspendedAndSwept is Ctrl-Z. The run looks dead, and its operations all time out at once.
func suspendedAndSwept(t *testing.T, u *user) *process {
	p := u.run().working()
	check(p.Process.Signal(syscall.SIGSTOP))
	u.nextRun()
	time.Sleep(time.Second)
	check(p.Process.Signal(syscall.SIGCONT))
	check(p.working().Process.Signal(syscall.SIGTERM))
	p.exits("", valid, unknown)
	return p
}

func agentKilled(t *testing.T, u *user) *process {
	p := u.run().working()
	if u.runtime == harness.Docker {
		must(engine().ContainerKill(t.Context(), p.containers()[0], client.ContainerKillOptions{}))
	} else {
		check(syscall.Kill(p.localAgent(), syscall.SIGKILL))
	}
	p.exits("something outside Mutiny", trouble)
	return p
}

// containerRemoved is `docker rm -f`, which leaves the container's volume.
func containerRemoved(t *testing.T, u *user) *process {
	p := u.run().working()
	must(engine().ContainerRemove(t.Context(), p.containers()[0], client.ContainerRemoveOptions{Force: true}))
	p.exits("removed its container", trouble)
	return p
}

// nodeKilled is what the kernel does when memory runs out.
func nodeKilled(_ *testing.T, u *user) *process {
	p := u.run("--faults=none").working()
	check(syscall.Kill(u.sandboxed("\x00node\x00raft\x00")[0], syscall.SIGKILL))
	p.exits("a SIGKILL that Mutiny did not send", trouble)
	return p
}

// mountSmallDisk puts a tmpfs on dir, in a namespace that only this user's commands enter.
func (u *user) mountSmallDisk(dir string) (fill func()) {
	holder := exec.CommandContext(u.t.Context(), "unshare", "--map-root-user", "--mount",
		"sh", "-c", `mount -t tmpfs -o size=16m small "$0" && echo && exec sleep 3600`, dir)
	mounted := must(holder.StdoutPipe())
	need(u.t, "unshare", holder.Start())
	u.t.Cleanup(func() { _ = holder.Wait() })
	_, err := bufio.NewReader(mounted).ReadByte()
	need(u.t, "tmpfs", err)
	pid := strconv.Itoa(holder.Process.Pid)
	u.root = "/proc/" + pid + "/root"
	u.command = slices.Concat([]string{"nsenter", "--target", pid, "--user", "--mount", "--preserve-credentials"}, u.command)
	filler := filepath.Join(u.root, dir, "filler")
	return func() {
		// More than the whole disk, since a run that notices at once gives its own space back.
		if err := os.WriteFile(filler, make([]byte, 17<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			u.t.Fatalf("filling the disk gave %v", err)
		}
	}
}

func resultsDiskFull(_ *testing.T, u *user) *process {
	fill := u.mountSmallDisk(u.out)
	p := u.run().working()
	fill()
	p.exits("no space left on device", trouble)
	return p
}

func dataDiskFull(_ *testing.T, u *user) *process {
	fill := u.mountSmallDisk(u.temp)
	p := u.run("--faults=none", "--rate=0").working()
	fill()
	p.exits("is full (that of TMPDIR", trouble)
	check(os.Remove(filepath.Join(u.root, u.temp, "filler")))
	return p
}

func resultsReadOnly(t *testing.T, u *user) *process {
	if os.Geteuid() == 0 {
		u.command = slices.Concat([]string{"setpriv", "--bounding-set=-dac_override"}, u.command)
	}
	p := u.run().working()
	for _, dir := range []string{u.out, p.folder()} {
		check(os.Chmod(dir, 0o500))
		t.Cleanup(func() { check(os.Chmod(dir, 0o700)) })
	}
	u.run().exits("cannot write results to", trouble)
	check(p.Process.Signal(syscall.SIGINT))
	p.exits("permission denied", trouble)
	return p
}
