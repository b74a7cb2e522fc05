package local

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mutiny/mutiny/harness/cluster"
	"github.com/mutiny/mutiny/harness/internal/binary"
	"github.com/mutiny/mutiny/harness/internal/live"
)

// namespaceAdvice says how to mend the most likely reason why a sandbox cannot start.
func namespaceAdvice() string {
	for _, setting := range []struct{ name, forbids, allows string }{
		{"user.max_user_namespaces", "0", "15000"},
		{"kernel.unprivileged_userns_clone", "0", "1"},
		{"kernel.apparmor_restrict_unprivileged_userns", "1", "0"},
	} {
		value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(setting.name, ".", "/"))
		if strings.TrimSpace(string(value)) == setting.forbids {
			return fmt.Sprintf("allow user namespaces with `sudo sysctl %s=%s`", setting.name, setting.allows)
		}
	}
	return "it needs user namespaces, which containers usually forbid, and the kernel modules bridge and veth"
}

// Available returns nil if this runtime works here, or else why not and how to mend it.
func Available(ctx context.Context) error {
	site, err := buildSite(ctx, 1)
	if err != nil {
		return err
	}
	return site.Remove()
}

// Start starts a cluster, and returns once all its nodes are ready.
func Start(ctx context.Context, spec cluster.Spec) (cluster.Cluster, error) {
	if err := live.Validate(spec); err != nil {
		return nil, err
	}
	programs := make([]string, len(spec.Nodes))
	for i, node := range spec.Nodes {
		if node.Role.Image != "" || node.Role.Dockerfile != "" {
			return nil, fmt.Errorf("%s runs in an image, which only the docker runtime can start", node.Name)
		}
		var err error
		if programs[i], err = live.FindProgram(spec, i); err != nil {
			return nil, err
		}
	}
	// What another run left must not stop this one.
	_, _ = Sweep(ctx)
	site, err := buildSite(ctx, len(spec.Nodes))
	if err != nil {
		return nil, err
	}
	for i := range site.Hosts {
		site.Hosts[i].Program = programs[i]
	}
	return live.Start(ctx, spec, site)
}

func buildSite(ctx context.Context, nodes int) (live.Site, error) {
	mutiny, err := binary.Linux(ctx, runtime.GOARCH)
	if err != nil {
		return live.Site{}, err
	}
	dir, err := newRunDir()
	if err != nil {
		return live.Site{}, err
	}
	plan := sandboxPlan{Dir: dir.Name(), Nodes: nodes, Token: rand.Text()}
	door, stop, err := startSandbox(ctx, mutiny, plan)
	if err != nil {
		return live.Site{}, errors.Join(err, removeRunDir(dir))
	}
	site := live.Site{Token: plan.Token, Remove: func() error {
		stop()
		return removeRunDir(dir)
	}}
	for i := range nodes {
		ip, home := nodeIP(i).String(), filepath.Join(plan.Dir, strconv.Itoa(i+1))
		address := func(port int) string { return net.JoinHostPort(ip, strconv.Itoa(port)) }
		site.Hosts = append(site.Hosts, live.Host{
			IP: ip, Home: home,
			// As in a container, nothing else of the user's environment reaches a node.
			Env:  []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(home, "tmp")},
			Addr: func(port int) string { return door.forward(address(port)) },
			Dial: func(ctx context.Context, port int) (net.Conn, error) { return door.dial(ctx, address(port)) },
		})
	}
	return site, nil
}

// startSandbox returns once the sandbox has built its network and started its agents.
func startSandbox(ctx context.Context, mutiny string, plan sandboxPlan) (_ *door, stop func(), _ error) {
	door, farSide, err := newDoor()
	if err != nil {
		return nil, nil, err
	}
	input, _ := json.Marshal(plan)
	var complaints bytes.Buffer
	sandbox := exec.Command(mutiny, "sandbox")
	sandbox.Stdin, sandbox.Stderr = bytes.NewReader(input), &complaints
	sandbox.ExtraFiles = []*os.File{farSide}
	sandbox.Env = []string{}
	sandbox.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNET | unix.CLONE_NEWPID | unix.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		// Ctrl-C must reach only the harness, or nodes would seem to die by themselves.
		Setsid: true,
	}
	err = sandbox.Start()
	farSide.Close()
	if err != nil {
		door.close()
		return nil, nil, fmt.Errorf("cannot start a sandbox (%w); %s", err, namespaceAdvice())
	}
	stop = func() {
		door.close()
		_ = sandbox.Process.Kill()
		_ = sandbox.Wait()
	}

	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	defer context.AfterFunc(ctx, door.close)()
	socket, err := door.socket()
	if err != nil {
		stop()
		if ctx.Err() != nil {
			return nil, nil, fmt.Errorf("start the sandbox: %w", context.Cause(ctx))
		}
		return nil, nil, fmt.Errorf("the sandbox failed (%s); %s", strings.TrimPrefix(strings.TrimSpace(complaints.String()), "mutiny: "), namespaceAdvice())
	}
	_ = unix.Close(socket)
	return door, stop, nil
}
