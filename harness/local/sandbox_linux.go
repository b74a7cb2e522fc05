package local

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/mutiny/mutiny/harness/agent"
	"github.com/mutiny/mutiny/harness/internal/binary"
)

// doorFD is the first descriptor after the standard three.
const doorFD = 3

// sandboxPlan is what the harness tells the sandbox on its standard input.
type sandboxPlan struct {
	Dir   string
	Nodes int
	Token string
	// ForNode is set when the sandbox passes the plan on to a node's first process.
	ForNode bool
}

// Sandbox is the first process in a run's namespaces. It returns once its harness is gone.
func Sandbox() error {
	if os.Getpid() != 1 {
		return errors.New("a sandbox runs only where Mutiny starts it, as the first process of new namespaces")
	}
	var plan sandboxPlan
	if err := json.NewDecoder(os.Stdin).Decode(&plan); err != nil {
		return fmt.Errorf("read the plan: %w", err)
	}
	if plan.ForNode {
		return becomeAgent(plan)
	}
	unix.CloseOnExec(doorFD)
	if err := confineWrites(plan.Dir); err != nil {
		return err
	}
	bridge, err := newBridge(plan.Nodes)
	if err != nil {
		return fmt.Errorf("make a bridge: %w", err)
	}
	for i := range plan.Nodes {
		pid, err := startAgent(plan)
		if err != nil {
			return fmt.Errorf("start an agent: %w", err)
		}
		if err := bridge.attach(i, pid); err != nil {
			return fmt.Errorf("connect a node to the bridge: %w", err)
		}
	}
	err = serveDoor(doorFD)

	// Only a harness that was killed gets here, and it cannot remove the nodes' data.
	_ = unix.Kill(-1, unix.SIGKILL)
	for _, waitErr := unix.Wait4(-1, nil, 0, nil); !errors.Is(waitErr, unix.ECHILD); {
		_, waitErr = unix.Wait4(-1, nil, 0, nil)
	}
	// The folder itself is a mount point here, so it stays for the next sweep.
	_ = os.RemoveAll(plan.Dir)
	return err
}

// confineWrites makes every file outside the run's folder read-only to the nodes.
func confineWrites(dir string) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make mounts private: %w", err)
	}
	if err := unix.Mount(dir, dir, "", unix.MS_BIND, ""); err != nil {
		return fmt.Errorf("mount %s: %w", dir, err)
	}
	err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	if err == nil {
		err = unix.MountSetattr(unix.AT_FDCWD, dir, 0, &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY})
	}
	// Linux before 5.12 has no such call.
	if err != nil && !errors.Is(err, unix.ENOSYS) {
		return fmt.Errorf("make mounts read-only: %w", err)
	}
	return mountProc()
}

const procFlags = unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC

// mountProc makes /proc show this PID namespace.
func mountProc() error {
	if err := unix.Mount("proc", "/proc", "proc", procFlags, ""); err != nil {
		return fmt.Errorf("mount /proc: %w", err)
	}
	return nil
}

func startAgent(plan sandboxPlan) (pid int, err error) {
	// Mounts must be made from inside, so the agent starts out as a sandbox too.
	process := exec.Command(binary.Running(), "sandbox")
	plan.ForNode = true
	input, _ := json.Marshal(plan)
	process.Env = []string{agent.TokenVariable + "=" + plan.Token}
	process.Stdin, process.Stderr = bytes.NewReader(input), os.Stderr
	process.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWIPC}
	if err := process.Start(); err != nil {
		return 0, err
	}
	return process.Process.Pid, nil
}

func becomeAgent(plan sandboxPlan) error {
	if err := mountProc(); err != nil {
		return err
	}
	// If Mutiny runs as root, the kernel would let a node's script change the machine through these.
	for _, path := range []string{"/proc/sys", "/proc/sysrq-trigger"} {
		err := unix.Mount(path, path, "", unix.MS_BIND, "")
		if err == nil {
			err = unix.Mount("", path, "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY|procFlags, "")
		}
		if err != nil && !errors.Is(err, unix.ENOENT) {
			return fmt.Errorf("make %s read-only: %w", path, err)
		}
	}
	// Programs keep semaphores and shared memory here, and each node needs its own.
	const shared = "/dev/shm"
	if !strings.HasPrefix(plan.Dir, shared+"/") {
		if err := unix.Mount("tmpfs", shared, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, ""); err != nil && !errors.Is(err, unix.ENOENT) {
			return fmt.Errorf("mount %s: %w", shared, err)
		}
	}
	return agent.Serve(context.Background())
}
